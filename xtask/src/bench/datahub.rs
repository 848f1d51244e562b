//! DataHub, the peer that a sync is measured against.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Estate;
use super::measure::{Cost, measure};
use crate::process::{root, run, tools};

pub(super) const VERSION: &str = "1.7.0.19";

fn python() -> Result<PathBuf> {
    let environment = tools().join("datahub");
    let python = environment.join("bin/python");
    if !environment.join("bin/datahub").exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        run(Command::new(&python).args([
            "-m",
            "pip",
            "install",
            "-q",
            &format!("acryl-datahub[postgres]=={VERSION}"),
        ]))?;
    }
    Ok(python)
}

/// Has it ingest an estate into a file, with its telemetry off and no real credentials in reach.
pub(super) fn ingest(port: u16, estate: Estate, scratch: &Path) -> Result<Cost> {
    let mut command = Command::new(python()?);
    command
        .arg(root().join("xtask/bench/datahub_ingest.py"))
        .arg(port.to_string())
        .arg(estate.name());
    command.arg(scratch.join("datahub.json")).env("HOME", scratch).envs([
        ("DATAHUB_TELEMETRY_ENABLED", "false"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_REGION", "us-east-1"),
    ]);
    let (cost, printed) = measure(&mut command)?;
    ensure!(
        printed.trim() == estate.tables().to_string(),
        "DataHub read {printed} tables, not {}",
        estate.tables()
    );
    Ok(cost)
}
