//! Describing each table of a PostgreSQL estate with a dbt model.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::measure::{Cost, measure};
use super::{Figures, postgres, tributary};
use crate::process::{output, root, run};

const SOURCE: &str =
    "[sources.dbt]\nconnector = 'dbt'\npath = 'manifest.json'\ndescribes = 'estate'\n";

/// Writes a manifest of the database's tables into the folder that it is run in.
pub(super) fn manifest(url: &str) -> Command {
    let mut command = postgres::psql(url);
    command.args(["-o", "manifest.json", "-f"]).arg(root().join("xtask/bench/dbt_manifest.sql"));
    command
}

/// Adds a dbt source to the project in `folder`, whose estate is synced, and times its syncs.
pub(super) fn describe(
    folder: &Path,
    manifest: &mut Command,
    tables: u32,
    figures: &mut Figures,
) -> Result<()> {
    run(manifest.current_dir(folder))?;
    File::options().append(true).open(folder.join("catalog.toml"))?.write_all(SOURCE.as_bytes())?;
    // This compiles the connector. The first sync that these are compared with has its own compiled too.
    output(tributary(folder).args(["check", "dbt"]))?;
    figures.add("Describing every table with dbt", sync(folder, "created", tables)?);
    figures.add("Describing, with nothing changed", sync(folder, "unchanged", tables)?);

    let found: Value =
        serde_json::from_str(&output(tributary(folder).args(["search", "s0000", "type=table"]))?)?;
    let table = found["results"][0]["name"].as_str().unwrap_or_default();
    let shown: Value = serde_json::from_str(&output(tributary(folder).args(["show", table]))?)?;
    ensure!(!shown["describedBy"][0].is_null(), "dbt does not describe {table}");

    std::fs::remove_dir_all(folder.join(".tributary"))?;
    figures.add("First sync, together with dbt's", measure(tributary(folder).arg("sync"))?.0);
    Ok(())
}

fn sync(folder: &Path, outcome: &str, tables: u32) -> Result<Cost> {
    let (cost, printed) = measure(tributary(folder).args(["sync", "dbt"]))?;
    let report: Value = serde_json::from_reader(printed)?;
    let run = &report["runs"][0];
    ensure!(
        run["entries"][outcome].as_u64() >= Some(tables.into()),
        "too few are {outcome}: {report}"
    );
    ensure!(
        run["links"]["unresolved"].as_u64().unwrap_or(0) == 0,
        "some tables were not found: {report}"
    );
    Ok(cost)
}
