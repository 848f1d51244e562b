//! `import --source`: files as one run of a source that has no connector.

use anyhow::Result;
use tributary_catalog::{Error, ImportFile, Permission};
use tributary_ingest::Push;
use tributary_model::{GroupName, SourceName, Stopped};
use tributary_server::Pushed;

use super::inputs::{is_pipe, label};
use super::{Opened, sync};
use crate::cli::{Import, Mode, Sync};
use crate::exit::{Exit, Usage};
use crate::render::Out;

/// Refuses what a push can't mean. It runs where the files are.
pub(super) fn check(arguments: &Import) -> Result<(), Usage> {
    let pipe = arguments.files.iter().find(|path| is_pipe(path));
    match (&arguments.source, arguments.mode, pipe) {
        (Some(_), Mode::None, _) => {
            Err(Usage("--source takes whole entries, so it can't go with --mode none".into()))
        }
        (Some(_), Mode::Full, Some(pipe)) => Err(Usage(format!(
            "--mode full can't tell whether {} ended or broke off; leave it out, and have the last line be {{\"complete\": true}}",
            label(pipe)
        ))),
        _ => Ok(()),
    }
}

pub(super) fn run(
    opened: &Opened,
    source: &SourceName,
    arguments: &Import,
    out: &mut Out,
) -> Result<Exit> {
    check(arguments)?;
    let (config, session) = (&opened.config, opened.session.as_ref());
    let sources = vec![source.clone()];
    if let Some(session) = session {
        session.require_turn(source, true)?;
        // Its diff shows links to any group.
        if arguments.dry_run {
            session.catalog.rights()?.require_anywhere(Permission("entries", "get"))?;
        }
    }
    config.select(&sources)?;
    Pushed::check(source, config.is_pushed(source), true).map_err(|why| Usage(why.to_string()))?;
    let (files, _copies) = opened.import_files(&arguments.files)?;
    let pushed = gather(config.group(source)?, &files, matches!(arguments.mode, Mode::Full));
    let Import { dry_run, allow_mass_delete, .. } = *arguments;
    let allow_mass_delete = allow_mass_delete.then_some(None);
    let arguments = Sync { sources, dry_run, allow_mass_delete, full: false, verbose: 0 };
    sync::run_chosen(config, session, &arguments, Some(pushed.into()), out)
}

fn gather(group: GroupName, files: &[ImportFile], is_complete: bool) -> Result<Push, Stopped> {
    let mut push = Push::new(group)?;
    for file in files {
        let taken = file.each_line(|number, line| {
            let place = format!("{}:{number}", file.label);
            let line = line.map_err(|why| Error::Conflict(format!("{place}: {why}")))?;
            push.add(&place, line).map_err(|Stopped(why)| Error::Conflict(why))
        });
        taken.map_err(|error| Stopped(error.to_string()))?;
    }
    if is_complete {
        push.complete();
    }
    Ok(push)
}
