//! `import --source`: files as one run of a source that has no connector.

use anyhow::Result;
use tributary_catalog::{Error, ImportFile};
use tributary_ingest::{Push, Removals};
use tributary_model::{GroupName, SourceName, Stopped};
use tributary_service::{Service, SyncOptions};

use super::inputs::Inputs;
use super::progress::SyncBars;
use super::sync;
use crate::cli::{Import, Mode};
use crate::exit::{Exit, Usage};
use crate::render::Out;

pub(super) fn run(
    service: &Service,
    inputs: &Inputs,
    source: &SourceName,
    arguments: &Import,
    out: &mut Out,
) -> Result<Exit> {
    if let Mode::None = arguments.mode {
        let why = "--source takes whole entries, so it can't go with --mode none";
        return Err(Usage(why.into()).into());
    }
    let options = SyncOptions {
        full: false,
        removals: Removals::new(arguments.allow_mass_delete, None),
        is_dry_run: arguments.dry_run,
    };
    let read = |group| {
        let (files, _copies) = inputs.import_files(arguments)?;
        anyhow::Ok(gather(group, &files, matches!(arguments.mode, Mode::Full)))
    };
    let bars = SyncBars::new(out, 0);
    let synced = service.push(source, options, read, &|source| bars.watch(source))?;
    sync::report(service, &synced, None, out)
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
