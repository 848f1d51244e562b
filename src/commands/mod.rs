//! The commands. Each turns its arguments into a call to the service, and prints the result.

mod apply;
mod arguments;
mod browse;
mod changes;
mod check;
mod connector;
mod contract;
mod curation;
mod entry;
mod glossary;
mod init;
mod inputs;
mod insights;
mod join;
mod lineage;
mod link;
mod mcp;
mod past;
mod progress;
mod push;
mod search;
mod serve;
mod store;
mod sync;
mod transfer;
mod types;
mod upkeep;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use tributary_server::RemoteCommand;
use tributary_service::{Config, Service};

use inputs::{Inputs, attachments};

use crate::cli::{Cli, Command, Source};
use crate::exit::{Exit, Usage, conclude};
use crate::render::Out;

/// Gives the exit status.
pub(crate) fn run(cli: Cli) -> u8 {
    let out = &mut Out { program: cli.program(), ..Out::terminal(cli.json) };
    let Cli { config: path, server, command, .. } = cli;
    let result = run_here(&path, server.as_deref().filter(|url| !url.is_empty()), command, out);
    conclude(result, out)
}

fn run_here(path: &Path, server: Option<&str>, command: Command, out: &mut Out) -> Result<Exit> {
    match (command, server) {
        (Command::Changes(arguments), _) => changes::run(path, server, arguments, out)?,
        (Command::Mcp, _) => mcp::run(path, server)?,
        (command, Some(url)) if !command.is_local() => {
            return crate::remote::run(url, || attachments(&command), out);
        }
        (Command::Init { url, sample }, _) => init::run(path, url.as_deref(), sample, out)?,
        (Command::Check { sources }, _) => return check::run(&open(path)?, &sources, out),
        (Command::Serve { listen, flight }, _) => {
            serve::run(Config::load(path)?, listen, flight, run_remote, out)?
        }
        (Command::Backup { file }, _) => store::back_up(&open(path)?, &file, out)?,
        (Command::Migrate { to: None, .. }, _) => store::undo_migration(&open(path)?, out)?,
        (Command::Migrate { to: Some(to), .. }, _) => store::migrate(&open(path)?, &to, out)?,
        (Command::Connector(command), _) => return connector::run(path, command, out),
        (Command::Completions { shell }, _) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tributary", &mut script);
            out.writer.write_all(&script)?;
        }
        (command, _) => return dispatch(&open(path)?, &Inputs::OwnFiles, command, out),
    }
    Ok(Exit::Done)
}

/// The service of the configuration at `path`, for whoever runs this process.
fn open(path: &Path) -> Result<Service> {
    Ok(Service::new(Arc::new(Config::load(path)?), local_user()))
}

fn local_user() -> String {
    ["USER", "USERNAME", "LOGNAME"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or_else(|| "local".into())
}

/// Runs a command that was sent to the daemon with `--server`.
fn run_remote(RemoteCommand { request, service, out, errors }: RemoteCommand) -> u8 {
    let words = ["tributary"].into_iter().chain(request.arguments.iter().map(String::as_str));
    let parsed = Cli::try_parse_from(words);
    let out = &mut Out::new(parsed.as_ref().is_ok_and(|cli| cli.json), out, errors);
    let result = match parsed {
        Ok(cli) => {
            out.program = cli.program();
            dispatch(&service, &Inputs::Attached(request.files), cli.command, out)
        }
        Err(error) => Err(Usage(error.to_string().trim_start_matches("error: ").into()).into()),
    };
    conclude(result, out)
}

/// Runs a command that works the same on a store and through a daemon.
fn dispatch(service: &Service, inputs: &Inputs, command: Command, out: &mut Out) -> Result<Exit> {
    // A sync brings insights up to date itself, and reports that with its runs.
    let result = match command {
        Command::Sync(arguments) => return sync::run(service, &arguments, out),
        Command::Import(arguments) => match &arguments.source {
            Some(source) => return push::run(service, inputs, source, &arguments, out),
            None => transfer::import(service, inputs, &arguments, out).map(|()| Exit::Done),
        },
        Command::Insights(arguments) => insights::run(service, &arguments, out),
        Command::Verify => store::verify(service, out),
        other => run_plain(service, inputs, other, out).map(|()| Exit::Done),
    };
    insights::catch_up(service, out);
    result
}

/// The commands whose status is 0 unless they fail.
fn run_plain(service: &Service, inputs: &Inputs, command: Command, out: &mut Out) -> Result<()> {
    match command {
        Command::Join(command) => join::run(service, &command, out),
        Command::Ls { entry, removed } => browse::ls(service, entry.as_ref(), removed, out),
        Command::Show { entry, removed } => browse::show(service, &entry, removed, out),
        Command::Lineage(arguments) => lineage::run(service, &arguments, out),
        Command::Search(arguments) => search::run(service, &arguments, out),
        Command::Types { id } => types::run(service, id.as_deref(), out),
        Command::History { entry, limit } => past::history(service, &entry, limit, out),
        Command::Runs { which, limit } => past::runs(service, which.as_deref(), limit, out),
        Command::Apply { dry_run, prune } => apply::run(service, prune, dry_run, out),
        Command::Entry(command) => entry::run(service, inputs, &command, out),
        Command::Aspect(command) => entry::aspect(service, inputs, &command, out),
        Command::Link(command) => link::run(service, inputs, &command, out),
        Command::Curation(command) => curation::run(service, &command, out),
        Command::Glossary(command) => glossary::run(service, inputs, &command, out),
        Command::Export(arguments) => transfer::export(service, &arguments, out),
        Command::Source(Source::Rename { old, new }) => upkeep::rename(service, &old, &new, out),
        Command::Purge(arguments) => upkeep::purge(service, &arguments, out),
        // No wildcard, so that a new command can't be forgotten. `run_here` and `dispatch` take these.
        Command::Init { .. }
        | Command::Check { .. }
        | Command::Serve { .. }
        | Command::Backup { .. }
        | Command::Migrate { .. }
        | Command::Connector(_)
        | Command::Completions { .. }
        | Command::Changes(_)
        | Command::Mcp
        | Command::Sync(_)
        | Command::Import(_)
        | Command::Insights(_)
        | Command::Verify => Err(Usage("this command does not go through a daemon".into()).into()),
    }
}
