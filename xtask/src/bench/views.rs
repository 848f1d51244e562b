//! Lineage from SQL: what views add to a first sync, and statements a second beside sqlglot.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::measure::Cost;
use super::{Figures, postgres, project, sync, tributary};
use crate::process::{cargo, output, root};

/// The last change that a source made, and the last of all, in microseconds. Lineage comes between.
const LINEAGE_TIME: &str = "import sqlite3; print(*sqlite3.connect('.tributary/catalog.db').execute(\
    'select max(time) - max(time) filter (where run is not null) from changes').fetchone())";

/// A view of ten columns that joins a table to the one before it. `tables` are their names, each
/// with its columns.
pub(super) fn write_view(
    name: &str,
    tables: [(&str, &[String]); 2],
    out: &mut impl Write,
) -> Result<()> {
    let [(own, a), (parent, b)] = tables;
    let copied = (2..8).map(|at| format!("a.{} as c{at}", a[at])).collect::<Vec<_>>().join(", ");
    writeln!(
        out,
        "create view {name} as select a.id, {copied}, upper(b.{}) as label, \
         case when a.{} then b.{} * 2 end as amount, sum(a.{}) over (partition by b.id) as total \
         from {own} a left join {parent} b on b.id = a.parent_id where a.{} > 0;",
        b[3], a[6], b[4], a[10], a[8]
    )?;
    Ok(())
}

/// Adds the figures that the first sync in `synced` is compared with.
pub(super) fn compare(
    synced: &Path,
    source: &str,
    tables: u32,
    figures: &mut Figures,
) -> Result<()> {
    let lineage: Value =
        serde_json::from_str(&output(tributary(synced).args(["lineage", "v0000"]))?)?;
    let edges = lineage["edges"].as_array().map_or(0, Vec::len);
    ensure!(edges > 1000, "the first hundred views have only {edges} edges");
    let microseconds: f64 =
        output(Command::new("python3").current_dir(synced).args(["-c", LINEAGE_TIME]))?.parse()?;
    figures.add(
        "The views' lineage, within the first sync",
        Cost { seconds: microseconds / 1e6, mebibytes: 0.0 },
    );
    let without = project("", &format!("{source}\nexclude = ['v0???']"))?;
    figures.add("Sync of the tables alone", sync(without.path(), "created", tables)?);
    Ok(())
}

/// A table of how many statements a second each follows, on one core.
pub(super) fn speed(url: &str) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let corpus = scratch.path().join("corpus.json");
    let script = |name: &str| root().join("xtask/bench").join(name);
    std::fs::write(&corpus, output(postgres::psql(url).arg("-f").arg(script("sql_corpus.sql")))?)?;
    let install = root().join("tests/servers/install.sh");
    let python =
        output(Command::new("bash").args(["-c", ". \"$0\" && authoring_python"]).arg(install))?;
    let followed =
        output(Command::new(python).arg(script("sqlglot_speed.py")).stdin(File::open(&corpus)?))?;
    std::fs::write(&corpus, &followed)?;
    let example = [
        "run",
        "--quiet",
        "--release",
        "--locked",
        "--package",
        "tributary-sql",
        "--example",
        "speed",
    ];
    let own: f64 = output(cargo().args(example).stdin(File::open(&corpus)?))?.parse()?;

    let peer: Value = serde_json::from_str(&followed)?;
    let rate = peer["rate"].as_f64().context("sqlglot gave no rate")?;
    let count = peer["statements"].as_array().map_or(0, Vec::len);
    let version = peer["version"].as_str().unwrap_or_default();
    Ok(format!(
        "| Column lineage of {count} views | Statements a second | Times sqlglot's |\n|---|---|---|\n\
         | sqlglot {version} | {rate:.0} | 1 |\n| Tributary | {own:.0} | {:.0} |",
        own / rate
    ))
}
