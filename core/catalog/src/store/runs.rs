//! The reports of runs.

use jiff::Timestamp;

use super::Store;
use super::cells::{Cell, Row, cells};
use crate::data::key::GroupKey;
use crate::data::run::{RunReport, RunStatus};
use crate::error::{Error, Result};

/// The id and the source's name are the row's: the first is not known at the start of a run, and
/// the second may change after its end.
fn report(row: &Row<'_>) -> Result<RunReport> {
    Ok(RunReport {
        id: row.get(0)?,
        source: row.get::<&str>(1)?.parse().map_err(Error::damaged)?,
        ..row.json(2)?
    })
}

macro_rules! reports {
    ($rest:literal) => {
        concat!(
            "SELECT id, source, report FROM runs JOIN entry_groups ON key = entry_group ",
            $rest
        )
    };
}

impl Store {
    /// Stores a run as running. If the group's last run still counts as running, its process died,
    /// so it is marked as interrupted.
    pub(crate) fn begin_run(&self, group: GroupKey, report: &RunReport) -> Result<i64> {
        if let Some(last) =
            self.runs(group, i64::MAX, 1)?.pop().filter(|run| run.status == RunStatus::Running)
        {
            self.end_run(&RunReport { status: RunStatus::Interrupted, ..last })?;
        }
        let id = self.increment("runs")?;
        let row = cells![id, group, self.last_sequence()?, report.start_time, Cell::json(report)];
        self.execute("INSERT INTO runs VALUES (?1, ?2, 1, ?3, ?4, 0, ?5)", &row).map(|()| id)
    }

    pub(crate) fn is_running(&self, run: i64) -> Result<bool> {
        Ok(self.value("SELECT running FROM runs WHERE id = ?1", &cells![run])?.unwrap_or(false))
    }

    pub(crate) fn end_run(&self, report: &RunReport) -> Result<()> {
        let sql = "UPDATE runs SET running = 0, good = ?1, report = ?2 WHERE id = ?3";
        self.execute(sql, &cells![report.has_synced(), Cell::json(report), report.id])
    }

    pub(crate) fn run(&self, id: i64) -> Result<Option<RunReport>> {
        self.first(reports!("WHERE id = ?1"), &cells![id], report)
    }

    /// The latest runs before one, newest first.
    pub(crate) fn runs(&self, group: GroupKey, before: i64, limit: u32) -> Result<Vec<RunReport>> {
        self.all(
            reports!("WHERE entry_group = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3"),
            &cells![group, before, limit],
            report,
        )
    }

    pub(crate) fn last_good_run(&self, group: GroupKey) -> Result<Option<RunReport>> {
        self.first(
            reports!("WHERE entry_group = ?1 AND good = 1 ORDER BY id DESC LIMIT 1"),
            &cells![group],
            report,
        )
    }

    /// Deletes some runs that began before a time, but no source's latest, nor its latest good one.
    pub(crate) fn trim_runs(&self, before: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE start_time < ?1 AND id NOT IN
            (SELECT max(id) FROM runs GROUP BY entry_group UNION SELECT max(id) FROM runs WHERE good = 1 GROUP BY entry_group) LIMIT ?2)";
        Ok(self.0.execute(sql, &cells![before, limit])? as usize)
    }
}
