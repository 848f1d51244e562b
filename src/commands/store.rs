//! `verify`, `backup` and `migrate`.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use tributary_catalog::Catalog;

use super::Opened;
use crate::config::{Config, store_at};
use crate::exit::{Exit, Usage};
use crate::render::Out;
use crate::render::text::counted;

fn require_store(catalog: &Catalog, config: &Config) -> Result<()> {
    ensure!(
        catalog.is_stored(),
        "there is no store at {} yet; run `tributary sync`",
        config.store()?
    );
    Ok(())
}

fn open(config: &Config) -> Result<Catalog> {
    let catalog = Catalog::open_existing(&config.store()?)?;
    require_store(&catalog, config).map(|()| catalog)
}

pub(super) fn verify(opened: &Opened, out: &mut Out) -> Result<Exit> {
    require_store(&opened.catalog, &opened.config)?;
    let found = opened.catalog.verify()?;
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

pub(super) fn back_up(config: &Config, file: &Path, out: &mut Out) -> Result<Exit> {
    if file.to_string_lossy().contains("://") {
        return Err(Usage("a backup is a file; `migrate --to` takes a URL".into()).into());
    }
    open(config)?.back_up(file)?;
    let bytes = file.metadata()?.len();
    out.either(
        &json!({ "file": file, "bytes": bytes }),
        format!(
            "Copied {} to {} ({}).",
            config.store()?,
            file.display(),
            bytesize::ByteSize(bytes)
        ),
    )?;
    Ok(Exit::Done)
}

pub(super) fn migrate(config: &Config, to: &str, out: &mut Out) -> Result<Exit> {
    let (from, to) = (config.store()?, store_at(to).map_err(|why| Usage(format!("--to: {why}")))?);
    open(config)?.migrate(&to)?;
    let file = config.path().display();
    out.either(
        &json!({ "from": from.to_string(), "to": to.to_string() }),
        format!("Copied the catalog to {to}. Now set `store` under [catalog] in {file} to it. {from} takes no more writes."),
    )?;
    Ok(Exit::Done)
}

pub(super) fn undo_migration(config: &Config, out: &mut Out) -> Result<Exit> {
    let store = config.store()?;
    let copy = open(config)?.undo_migration()?;
    out.either(
        &json!({ "store": store.to_string(), "copy": copy }),
        format!(
            "{store} takes writes again. It lacks whatever was written to {copy} since the move."
        ),
    )?;
    Ok(Exit::Done)
}
