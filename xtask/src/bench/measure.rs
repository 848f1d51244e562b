//! The wall time and peak memory of a whole process.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub(super) seconds: f64,
    pub(super) mebibytes: f64,
}

impl Cost {
    /// The median time, with the highest peak.
    pub(super) fn of_runs(mut runs: Vec<Self>) -> Self {
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Self {
            seconds: runs[runs.len() / 2].seconds,
            mebibytes: runs.iter().map(|run| run.mebibytes).fold(0.0, f64::max),
        }
    }
}

/// Runs a command, and gives its cost and what it printed.
pub(super) fn measure(command: &mut Command) -> Result<(Cost, String)> {
    let (began, mut printed) = (Instant::now(), String::new());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    child.stdout.take().context("the process has no output")?.read_to_string(&mut printed)?;
    let ended = child.wait4()?;
    ensure!(
        ended.status.success(),
        "{} failed: {}\n{printed}",
        command.get_program().display(),
        ended.status
    );
    let mebibytes = ended.rusage.maxrss as f64 / f64::from(1 << 20);
    Ok((Cost { seconds: began.elapsed().as_secs_f64(), mebibytes }, printed))
}
