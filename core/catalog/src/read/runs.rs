//! Reading the reports of runs.

use tributary_model::SourceName;

use super::reader::Reader;
use crate::access::permission::READ_RUNS;
use crate::data::run::{RunReport, RunStatus};
use crate::error::{Error, Result};
use crate::store::groups::source_group;

impl Reader {
    /// The latest runs of one source or of all, newest first. With `before`, those before that one.
    pub fn runs(
        &self,
        source: Option<&SourceName>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<RunReport>> {
        let groups = match source {
            Some(source) => self
                .require_read_runs(source)
                .and_then(|()| source_group(&self.store, source))
                .map(|group| vec![group.key])?,
            None => self
                .groups
                .iter()
                .filter(|group| self.rights.may(READ_RUNS, &group.name))
                .map(|group| group.key)
                .collect(),
        };
        let mut runs = Vec::new();
        for group in groups {
            runs.extend(self.store.runs(group, before.unwrap_or(i64::MAX), limit)?);
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.id));
        Ok(runs.into_iter().take(limit as usize).map(|run| self.shown_run(run)).collect())
    }

    /// A source's latest run that succeeded, in whole or in part.
    pub fn last_good_run(&self, source: &SourceName) -> Result<Option<RunReport>> {
        self.require_read_runs(source)?;
        let run = self.store.last_good_run(source_group(&self.store, source)?.key)?;
        Ok(run.map(|run| self.shown_run(run)))
    }

    /// One run's report.
    pub fn run(&self, id: i64) -> Result<RunReport> {
        let run = self.store.run(id)?.filter(|run| self.require_read_runs(&run.source).is_ok());
        Ok(self.shown_run(run.ok_or_else(|| Error::NotFound(format!("there is no run {id}")))?))
    }

    /// A run's report as the caller may see it. What it says of other groups takes the right to
    /// read them all.
    pub fn shown_run(&self, run: RunReport) -> RunReport {
        let mut run = self.with_true_status(run);
        if !self.sees_every_source() {
            run.keep_to_its_source();
        }
        run
    }

    fn require_read_runs(&self, source: &SourceName) -> Result<()> {
        match self.group_of(source) {
            Some(group) if self.rights.may(READ_RUNS, group) => Ok(()),
            Some(group) if self.rights.sees_group(group) => self.rights.require(READ_RUNS, group),
            _ => self.rights.require_anywhere(READ_RUNS),
        }
    }

    /// Reports a run as interrupted if it is stored as running, but nobody holds its source's lock:
    /// its process died before it could say so.
    fn with_true_status(&self, run: RunReport) -> RunReport {
        if run.status != RunStatus::Running || self.catalog.is_busy(&run.source).unwrap_or(true) {
            return run;
        }
        // It may have ended since this snapshot was taken.
        let latest = self.catalog.read().and_then(|reader| reader.store.run(run.id)).ok().flatten();
        latest
            .filter(|run| run.status != RunStatus::Running)
            .unwrap_or(RunReport { status: RunStatus::Interrupted, ..run })
    }
}
