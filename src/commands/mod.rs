//! The commands.

mod browse;
mod check;
mod curate;
mod dry_run;
mod init;
mod past;
mod sync;

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use tributary_catalog::{Catalog, Found, Reader};
use tributary_model::{Selector, Target};

use crate::cli::{Aspect, Cli, Command, Source};
use crate::config::Config;
use crate::exit::Exit;
use crate::render::Out;

pub(crate) fn run(cli: Cli) -> Result<Exit> {
    let mut out = Out::new(cli.json);
    let exit = dispatch(cli, &mut out);
    let flushed = out.writer.flush();
    // What a sync did matters more than whether anyone read of it.
    exit.and_then(|exit| if exit == Exit::Done { Ok(flushed.map(|()| exit)?) } else { Ok(exit) })
}

fn dispatch(Cli { config: path, command, .. }: Cli, out: &mut Out) -> Result<Exit> {
    let config = || Config::load(&path);
    let open = || Opened::new(config()?);
    match command {
        Command::Check { sources } => return check::run(&config()?, &sources, out),
        Command::Sync(arguments) => return sync::run(&config()?, &arguments, out),
        Command::Init { url, sample } => init::run(&path, url.as_deref(), sample, out),
        Command::Ls { entry, removed } => browse::ls(&open()?, entry.as_ref(), removed, out),
        Command::Show { entry, removed } => browse::show(&open()?, &entry, removed, out),
        Command::Search { query, limit } => browse::search(&open()?, &query.join(" "), limit, out),
        Command::History { entry, limit } => past::history(&open()?, &entry, limit, out),
        Command::Runs { which, limit } => past::runs(&open()?, which.as_deref(), limit, out),
        Command::Export { sources } => open()?.catalog.read()?.export(&sources, &mut out.writer),
        Command::Aspect(Aspect::Set { entry, aspect_type, data }) => {
            curate::aspect(&open()?, &entry, &aspect_type, Some(&data), out)
        }
        Command::Aspect(Aspect::Rm { entry, aspect_type }) => {
            curate::aspect(&open()?, &entry, &aspect_type, None, out)
        }
        Command::Source(Source::Rename { old, new }) => curate::rename(&open()?, &old, &new, out),
        Command::Purge(arguments) => curate::purge(&open()?, &arguments, out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tributary", &mut script);
            Ok(out.writer.write_all(&script)?)
        }
    }?;
    Ok(Exit::Done)
}

/// A configuration with its catalog, which is empty if nothing was synced yet.
struct Opened {
    config: Config,
    catalog: Catalog,
}

impl Opened {
    fn new(config: Config) -> Result<Self> {
        Ok(Self { catalog: Catalog::open_existing(&config.store()?)?, config })
    }

    /// Takes a snapshot, and finds in it what a selector names.
    fn find(&self, selector: &Selector) -> Result<(Reader, Found)> {
        let reader = self.catalog.read()?;
        let error = match reader.resolve(selector) {
            Ok(found) => return Ok((reader, found)),
            Err(error) => error,
        };
        let named = |name: &&tributary_model::SourceName| matches!(&selector.target, Target::Dotted(names) if names[0] == name.as_str());
        match self
            .config
            .source_names()
            .find(named)
            .filter(|name| !reader.source_names().any(|known| known == **name))
        {
            Some(name) => {
                anyhow::bail!("the source `{name}` was never synced; run `tributary sync {name}`")
            }
            None if reader.source_names().next().is_none() => {
                anyhow::bail!("the catalog is empty; run `tributary sync`")
            }
            None => Err(error.into()),
        }
    }
}
