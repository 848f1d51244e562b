//! The benchmark's MySQL databases.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Estate;
use crate::process::output;

const TYPES: [&str; 6] = ["int", "text", "decimal(12,2)", "timestamp", "boolean", "varchar(80)"];
const TABLES_PER_DATABASE: u32 = 100;

/// Makes the estate, unless an earlier benchmark finished doing so. It is shaped as the uniform one.
pub(super) fn ensure(port: u16) -> Result<()> {
    let tables = Estate::Mysql.tables();
    let count =
        "select count(*) from information_schema.tables where table_schema rlike '^s[0-9]+$'";
    if output(client(port).args(["-e", count]))? == tables.to_string() {
        return Ok(());
    }
    eprintln!("making the mysql estate, which later benchmarks reuse");
    let mut loader = client(port).stdin(Stdio::piped()).spawn()?;
    let mut out = BufWriter::new(loader.stdin.take().context("the client has no input")?);
    for number in 0..tables {
        let database = number / TABLES_PER_DATABASE;
        let position = number % TABLES_PER_DATABASE;
        let key = match position {
            1.. => format!(", foreign key (parent_id) references t{:03} (id)", position - 1),
            0 => {
                let name = format!("s{database:04}");
                writeln!(
                    out,
                    "drop database if exists {name}; create database {name}; use {name};"
                )?;
                String::new()
            }
        };
        let own = [("id".into(), &"bigint primary key"), ("parent_id".into(), &"bigint")];
        let more = (0..18).map(|at| format!("c{at}")).zip(TYPES.iter().cycle());
        let column =
            |(name, kind)| format!("{name} {kind} comment 'Column {name} of table {number}'");
        let columns = own.into_iter().chain(more).map(column).collect::<Vec<_>>().join(", ");
        writeln!(
            out,
            "create table t{position:03} ({columns}{key}) comment 'Table {number} of the estate';"
        )?;
    }
    drop(out.into_inner()?);
    ensure!(loader.wait()?.success(), "the client could not make the estate");
    Ok(())
}

pub(super) fn client(port: u16) -> Command {
    let mut command = Command::new("mariadb");
    command.args([
        "--no-defaults",
        "--batch",
        "--quick",
        "--skip-column-names",
        "-h127.0.0.1",
        "-utest",
        "-ptest",
    ]);
    command.arg(format!("--port={port}"));
    command
}
