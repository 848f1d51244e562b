//! The benchmark's PostgreSQL databases.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Estate, views};
use crate::process::output;

const TYPES: [&str; 6] =
    ["integer", "text", "numeric(12,2)", "timestamptz", "boolean", "varchar(80)"];
const TABLES_PER_SCHEMA: u32 = 100;

/// Makes the estate's database, unless an earlier benchmark finished doing so.
pub(super) fn ensure(estate: Estate, server: &str) -> Result<()> {
    let name = estate.name();
    let admin = format!("{server}/postgres");
    if output(
        psql(&admin).arg("-c").arg(format!("select 1 from pg_database where datname = '{name}'")),
    )? == "1"
    {
        return Ok(());
    }
    eprintln!("making the {name} estate, which later benchmarks reuse");
    output(psql(&admin).args([
        "-c",
        "drop database if exists unfinished",
        "-c",
        "create database unfinished",
    ]))?;
    let mut loader = psql(&format!("{server}/unfinished")).stdin(Stdio::piped()).spawn()?;
    write_ddl(estate, &mut BufWriter::new(loader.stdin.take().context("psql has no input")?))?;
    ensure!(loader.wait()?.success(), "psql could not make the estate");
    output(psql(&admin).args([
        "-c",
        &format!("alter database unfinished rename to {name}"),
        "-c",
        "checkpoint",
    ]))
    .map(drop)
}

/// Schemas of 100 tables. Each table has 20 commented columns, a primary key and, but for the
/// first in its schema, a foreign key. An estate of one schema also has, in each table, two columns
/// that are named for earlier tables and declare nothing. The estate of views has one for each table.
fn write_ddl(estate: Estate, out: &mut impl Write) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<String> = (0..360).map(|_| word(&mut random)).collect();
    let mut leaves: Vec<String> = Vec::new();
    let mut previous: Option<(String, Vec<String>)> = None;
    let per_schema = if estate.is_one_schema() { estate.tables() } else { TABLES_PER_SCHEMA };
    for number in 0..estate.tables() {
        let schema = format!("s{:04}", number / per_schema);
        let position = number % per_schema;
        let referred: BTreeSet<&String> = if estate.is_one_schema() {
            (0..2).filter_map(|_| random.choice(&leaves)).collect()
        } else {
            BTreeSet::new()
        };
        let mut any = || &words[random.usize(..words.len())];
        let leaf = match estate {
            Estate::Uniform => format!("t{position:03}"),
            _ if estate.is_one_schema() => format!("{}_{}_{}", any(), any(), any()),
            _ => format!("{}_{}_{position}", any(), any()),
        };
        let leaf = if estate.is_one_schema() && leaves.contains(&leaf) {
            format!("{leaf}_{position}")
        } else {
            leaf
        };
        let table = format!("{schema}.{leaf}");
        let mut names = vec!["id".to_owned(), "parent_id".to_owned()];
        names.extend(referred.iter().map(|leaf| format!("{leaf}_id")));
        let kinds = std::iter::repeat_n(&"bigint", referred.len()).chain(TYPES.iter().cycle());
        while names.len() < 20 {
            let name = if estate != Estate::Uniform {
                format!("{}_{}", any(), any())
            } else {
                format!("c{}", names.len() - 2)
            };
            names.extend((!names.contains(&name)).then_some(name));
        }
        let columns: Vec<String> =
            names[2..].iter().zip(kinds).map(|(name, kind)| format!("{name} {kind}")).collect();
        // One request for each table: `\;` keeps psql from sending each statement alone.
        let parent = match position {
            1.. => format!("references {schema}.{}", leaves[leaves.len() - 1]),
            0 => write!(out, "create schema {schema}\\;").map(|()| String::new())?,
        };
        write!(
            out,
            "create table {table} (id bigint primary key, parent_id bigint {parent}, {})\\;",
            columns.join(", ")
        )?;
        for name in &names {
            write!(
                out,
                "comment on column {table}.{name} is 'Column {name} of table {number}'\\;"
            )?;
        }
        writeln!(out, "comment on table {table} is 'Table {number} of the estate';")?;
        if estate == Estate::Views {
            let schema = format!("v{:04}", number / per_schema);
            if position == 0 {
                writeln!(out, "create schema {schema};")?;
            }
            let own = (table.as_str(), &names[..]);
            let parent = previous.as_ref().map_or(own, |(table, names)| (table, names));
            views::write_view(&format!("{schema}.{leaf}_view"), [own, parent], out)?;
            previous = Some((table, names));
        }
        leaves.push(leaf);
    }
    writeln!(
        out,
        "analyze pg_class, pg_attribute, pg_description, pg_constraint, pg_namespace, pg_type;"
    )?;
    Ok(out.flush()?)
}

fn word(random: &mut fastrand::Rng) -> String {
    let syllable = |random: &mut fastrand::Rng| {
        [random.choice(*b"bcdfghjklmnprstvwz"), random.choice(*b"aeiou")]
    };
    (0..random.usize(2..5)).flat_map(|_| syllable(random)).flatten().map(char::from).collect()
}

/// Gives one table of the uniform estate a comment that it has never had.
pub(super) fn change(url: &str) -> Command {
    let sql = "do $$ begin execute format('comment on table s0050.t050 is %L', clock_timestamp()); end $$";
    let mut command = psql(url);
    command.args(["-c", sql]);
    command
}

pub(super) fn psql(url: &str) -> Command {
    let mut command = Command::new("psql");
    command.args(["-qXAt", "-v", "ON_ERROR_STOP=1", url]);
    command
}
