//! `verify`, `backup` and `migrate`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tributary_service::{Moved, Service};

use crate::exit::Exit;
use crate::render::Out;
use crate::render::text::counted;

pub(super) fn verify(service: &Service, out: &mut Out) -> Result<Exit> {
    let found = service.verify()?;
    let count = found.problems.len() as u64 + found.more_problems;
    if out.json {
        out.value(&found)?;
    } else if count > 0 {
        found.problems.iter().try_for_each(|problem| out.line(problem))?;
        out.line(format!(
            "The store has {}. Restore a backup, or import its export into a new store.",
            counted(count, "problem", "problems")
        ))?;
    } else {
        let [entries, links, changes] = [
            counted(found.entries, "entry", "entries"),
            counted(found.links, "link", "links"),
            counted(found.changes, "change", "changes"),
        ];
        out.line(format!("The store is sound: {entries}, {links} and {changes}."))?;
    }
    Ok(if count == 0 { Exit::Done } else { Exit::Failed })
}

pub(super) fn back_up(service: &Service, file: &Path, out: &mut Out) -> Result<()> {
    let store = service.back_up(file)?;
    let bytes = file.metadata()?.len();
    Ok(out.either(
        &json!({ "file": file, "bytes": bytes }),
        format!("Copied {store} to {} ({}).", file.display(), bytesize::ByteSize(bytes)),
    )?)
}

pub(super) fn migrate(service: &Service, to: &str, out: &mut Out) -> Result<()> {
    let Moved { from, to } = service.migrate(to)?;
    let file = service.configuration_path().display();
    Ok(out.either(
        &json!({ "from": from, "to": to }),
        format!("Copied the catalog to {to}. Now set `store` under [catalog] in {file} to it. {from} takes no more writes."),
    )?)
}

pub(super) fn undo_migration(service: &Service, out: &mut Out) -> Result<()> {
    let Moved { from, to } = service.undo_migration()?;
    Ok(out.either(
        &json!({ "store": from, "copy": to }),
        format!("{from} takes writes again. It lacks whatever was written to {to} since the move."),
    )?)
}
