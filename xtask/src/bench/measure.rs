//! The wall time and peak memory of a whole process.

use std::fs::File;
use std::io::{BufReader, Seek, read_to_string};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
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

/// Runs a command, and gives its cost and what it printed. That is left in a file, since a child's
/// peak memory is never counted as less than that of this process.
pub(super) fn measure(command: &mut Command) -> Result<(Cost, BufReader<File>)> {
    let mut printed = tempfile::tempfile()?;
    let began = Instant::now();
    let ended = command.stdout(printed.try_clone()?).spawn()?.wait4()?;
    let seconds = began.elapsed().as_secs_f64();
    printed.rewind()?;
    ensure!(
        ended.status.success(),
        "{} failed: {}\n{}",
        command.get_program().display(),
        ended.status,
        read_to_string(printed)?
    );
    let mebibytes = ended.rusage.maxrss as f64 / f64::from(1 << 20);
    Ok((Cost { seconds, mebibytes }, BufReader::new(printed)))
}
