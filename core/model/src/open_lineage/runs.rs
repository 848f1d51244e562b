//! A job's recent runs. They are kept so that a run's events add up, in whatever order they come.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event::RunNews;
use super::graph::DatasetRole;
use super::observed::Observed;
use crate::Address;

/// How many runs are kept of those that have ended, and of those that have not.
const ENDED_KEPT: usize = 10;
const OPEN_KEPT: usize = 100;

/// How a run stands. Of two ends at one time, the later variant holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum RunState {
    #[default]
    Unknown,
    Running,
    Completed,
    Aborted,
    Failed,
}

/// What an event's type does to its run.
#[derive(Debug, Clone, Copy)]
pub(super) enum Transition {
    Start,
    Progress,
    End(RunState),
    Other,
}

/// What is shown of a run. That of the last one is the `last-run` aspect.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct RunSummary {
    run_id: String,
    state: RunState,
    start_time: Option<Timestamp>,
    end_time: Option<Timestamp>,
    /// The time of its latest event.
    pub(super) update_time: Timestamp,
    #[serde(skip_serializing_if = "String::is_empty")]
    error: String,
}

/// A run, with all that its events have named.
#[derive(Debug, Clone, Default)]
pub(super) struct JobRun {
    pub(super) summary: RunSummary,
    pub(super) datasets: BTreeSet<(DatasetRole, Address)>,
    /// Whether any of its events had the job's `lineage` facet.
    pub(super) is_explicit: bool,
}

/// The recent runs of a job, the last one first.
#[derive(Debug, Clone, Default)]
pub(super) struct RecentRuns(pub(super) Vec<JobRun>);

impl JobRun {
    /// A run that is known by one event. An event that has no run is read as such a one.
    pub(super) fn of(time: Timestamp, observed: &Observed) -> Self {
        Self {
            summary: RunSummary { update_time: time, ..RunSummary::default() },
            datasets: observed.datasets.keys().cloned().collect(),
            is_explicit: observed.is_explicit,
        }
    }

    pub(super) fn all(&self, role: DatasetRole) -> impl Iterator<Item = &Address> {
        self.datasets.iter().filter(move |(own, _)| *own == role).map(|(_, address)| address)
    }
}

impl RunSummary {
    fn add(&mut self, time: Timestamp, news: &RunNews) {
        self.run_id.clone_from(&news.id);
        if !news.error.is_empty() && (self.error.is_empty() || time >= self.update_time) {
            self.error.clone_from(&news.error);
        }
        self.update_time = self.update_time.max(time);
        if matches!(news.transition, Transition::Start) {
            self.start_time = Some(self.start_time.map_or(time, |known| known.min(time)));
        }
        match news.transition {
            Transition::Start | Transition::Progress => {
                self.state = self.state.max(RunState::Running);
            }
            Transition::End(state) if (Some(time), state) > (self.end_time, self.state) => {
                self.end_time = Some(time);
                self.state = state;
            }
            Transition::End(_) | Transition::Other => {}
        }
    }

    /// The greatest is the last run. News of a run that has ended does not make it a later one.
    fn order(&self) -> (Timestamp, Option<Timestamp>, &str) {
        (self.end_time.unwrap_or(self.update_time), self.start_time, &self.run_id)
    }
}

impl RecentRuns {
    /// Adds an event to its run, and gives that run as it now is.
    pub(super) fn add(&mut self, time: Timestamp, news: &RunNews, observed: &Observed) -> JobRun {
        let mut run = JobRun::of(time, observed);
        if let Some(at) = self.0.iter().position(|known| known.summary.run_id == news.id) {
            let known = self.0.remove(at);
            run.summary = known.summary;
            run.datasets.extend(known.datasets);
            run.is_explicit |= known.is_explicit;
        }
        run.summary.add(time, news);
        self.0.push(run.clone());
        self.0.sort_by(|a, b| b.summary.order().cmp(&a.summary.order()));
        let mut ended = 0;
        let mut open = 0;
        self.0.retain(|run| {
            let (count, kept) = match run.summary.end_time {
                Some(_) => (&mut ended, ENDED_KEPT),
                None => (&mut open, OPEN_KEPT),
            };
            *count += 1;
            *count <= kept
        });
        run
    }
}
