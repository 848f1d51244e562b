//! DataHub, the peer that a sync is measured against.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Estate;
use super::measure::{Cost, measure};
use crate::process::{debian_packages, root, run, tools};

pub(super) const VERSION: &str = "1.7.0.19";

pub(super) fn python() -> Result<PathBuf> {
    let environment = tools().join("datahub");
    let python = environment.join("bin/python");
    if !environment.join("bin/datahub").exists() {
        // Its Hive source builds against Kerberos.
        debian_packages("/usr/bin/krb5-config libkrb5-dev")?;
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        // Pip's resolver gives up on its dependencies.
        run(Command::new(&python).args(["-m", "pip", "install", "-q", "uv"]))?;
        run(Command::new(&python)
            .args(["-m", "uv", "pip", "install", "-q", "--no-cache", "--compile-bytecode"])
            .arg(format!("acryl-datahub[postgres,mysql,iceberg,hive-metastore]=={VERSION}")))?;
    }
    Ok(python)
}

/// Has it ingest an estate into a file, with its telemetry off and no real credentials in reach.
pub(super) fn ingest(source: &serde_json::Value, estate: Estate, scratch: &Path) -> Result<Cost> {
    let mut command = Command::new(python()?);
    command.arg(root().join("xtask/bench/datahub_ingest.py")).arg(source.to_string());
    command.arg(scratch.join("datahub.json")).env("HOME", scratch).envs([
        ("DATAHUB_TELEMETRY_ENABLED", "false"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_REGION", "us-east-1"),
    ]);
    let (cost, _) = measure(&mut command)?;
    let lines = BufReader::new(std::fs::File::open(scratch.join("datahub.json"))?)
        .lines()
        .map_while(Result::ok);
    let schemas = lines.filter(|line| line.contains("\"schemaName\"")).count();
    ensure!(
        schemas >= estate.tables() as usize,
        "DataHub read {schemas} tables, not {}",
        estate.tables()
    );
    Ok(cost)
}
