//! The commands.

mod apply;
mod arguments;
mod browse;
mod changes;
mod check;
mod connector;
mod contract;
mod curation;
mod dry_run;
mod entry;
mod glossary;
mod init;
mod inputs;
mod insights;
mod join;
mod link;
mod mcp;
mod opened;
mod past;
mod progress;
mod push;
mod search;
mod store;
mod sync;
mod transfer;
mod types;
mod upkeep;

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use tributary_server::{Channel, Session};

pub(crate) use apply::declare;
pub(crate) use inputs::attachments;
use opened::Opened;

use crate::cli::{Cli, Command, Glossary, Source};
use crate::config::Config;
use crate::exit::{Exit, Usage, conclude};
use crate::render::Out;

/// Gives the exit status.
pub(crate) fn run(Cli { config: path, json, server, command }: Cli) -> u8 {
    let out = &mut Out::new(json, Box::new(io::stdout()), Box::new(io::stderr()));
    let config = || Config::load(&path);
    let result = match (command, server.filter(|url| !url.is_empty())) {
        (Command::Changes(arguments), url) => {
            changes::run(&path, url.as_deref(), arguments, out).map(|()| Exit::Done)
        }
        (Command::Mcp, url) => mcp::run(&path, url.as_deref()).map(|()| Exit::Done),
        (command, Some(url)) if !command.is_local() => crate::remote::run(&url, &command, out),
        (Command::Init { url, sample }, _) => {
            init::run(&path, url.as_deref(), sample, out).map(|()| Exit::Done)
        }
        (Command::Check { sources }, _) => {
            config().and_then(|config| check::run(&config, &sources, out))
        }
        (Command::Serve { listen, flight }, _) => {
            config().and_then(|config| crate::daemon::run(config, listen, flight, out))
        }
        (Command::Backup { file }, _) => {
            config().and_then(|config| store::back_up(&config, &file, out))
        }
        (Command::Migrate { to: None, .. }, _) => {
            config().and_then(|config| store::undo_migration(&config, out))
        }
        (Command::Migrate { to: Some(to), .. }, _) => {
            config().and_then(|config| store::migrate(&config, &to, out))
        }
        (Command::Connector(command), _) => connector::run(&path, command, out),
        (Command::Completions { shell }, _) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tributary", &mut script);
            out.writer.write_all(&script).map(|()| Exit::Done).map_err(Into::into)
        }
        (Command::Sync(arguments), _) => {
            config().and_then(|config| sync::run(&config, None, &arguments, out))
        }
        (command, _) => config()
            .and_then(|config| Opened::local(config, may_make_store(&command)))
            .and_then(|opened| dispatch(&opened, command, out)),
    };
    conclude(result, out)
}

/// Runs a command within the daemon, with its caller's rights.
pub(crate) fn run_for(config: Arc<Config>, session: Session) -> u8 {
    let parsed = Cli::try_parse_from(
        ["tributary"].into_iter().chain(session.request.arguments.iter().map(String::as_str)),
    );
    let out = &mut Out::new(
        parsed.as_ref().is_ok_and(|cli| cli.json),
        session.writer(Channel::Out),
        session.writer(Channel::Errors),
    );
    let result = match parsed {
        Ok(cli) => dispatch(&Opened::remote(config, session), cli.command, out),
        Err(error) => Err(Usage(error.to_string().trim_start_matches("error: ").into()).into()),
    };
    conclude(result, out)
}

fn may_make_store(command: &Command) -> bool {
    match command {
        Command::Apply { dry_run, .. } | Command::Glossary(Glossary::Import { dry_run, .. }) => {
            !dry_run
        }
        Command::Import(arguments) => !arguments.dry_run && arguments.source.is_none(),
        other => matches!(other, Command::Glossary(Glossary::Add(_))),
    }
}

fn dispatch(opened: &Opened, command: Command, out: &mut Out) -> Result<Exit> {
    match command {
        Command::Sync(arguments) => {
            return sync::run(&opened.config, opened.session.as_ref(), &arguments, out);
        }
        Command::Insights(arguments) => return insights::run(opened, &arguments, out),
        Command::Verify => return store::verify(opened, out),
        Command::Join(command) => join::run(opened, &command, out),
        Command::Ls { entry, removed } => browse::ls(opened, entry.as_ref(), removed, out),
        Command::Show { entry, removed } => browse::show(opened, &entry, removed, out),
        Command::Search(arguments) => search::run(opened, &arguments, out),
        Command::Types { id } => types::run(opened, id.as_deref(), out),
        Command::History { entry, limit } => past::history(opened, &entry, limit, out),
        Command::Runs { which, limit } => past::runs(opened, which.as_deref(), limit, out),
        Command::Apply { dry_run, prune } => apply::run(opened, prune, dry_run, out),
        Command::Entry(command) => entry::run(opened, &command, out),
        Command::Aspect(command) => entry::aspect(opened, &command, out),
        Command::Link(command) => link::run(opened, &command, out),
        Command::Curation(command) => curation::run(opened, &command, out),
        Command::Glossary(command) => glossary::run(opened, &command, out),
        Command::Import(arguments) => match &arguments.source {
            Some(source) => return push::run(opened, source, &arguments, out),
            None => transfer::import(opened, &arguments, out),
        },
        Command::Export(arguments) => transfer::export(opened, &arguments, out),
        Command::Source(Source::Rename { old, new }) => upkeep::rename(opened, &old, &new, out),
        Command::Purge(arguments) => upkeep::purge(opened, &arguments, out),
        Command::Init { .. }
        | Command::Check { .. }
        | Command::Serve { .. }
        | Command::Changes(_)
        | Command::Mcp
        | Command::Backup { .. }
        | Command::Migrate { .. }
        | Command::Connector(_)
        | Command::Completions { .. } => {
            Err(Usage("this command does not go through a daemon".into()).into())
        }
    }?;
    Ok(Exit::Done)
}
