//! Redoing the published insights that the catalog has on record as outdated.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tributary_catalog::OutdatedGroup;
use tributary_model::GroupName;
use tributary_scan::Report;

use crate::daemon::Daemon;
use crate::error::{ErrorKind, Result};
use crate::insights::{needs_refresh, refresh};
use crate::mutex::lock;

/// How long insights that failed are left alone, unless there is another write.
pub(super) const AFTER_FAILURE: Duration = Duration::from_secs(300);
/// The same, if another process was publishing them.
const AFTER_COLLISION: Duration = Duration::from_secs(1);
/// The same, if marks of personal data could not be spread.
const AFTER_MARKS_FAILURE: Duration = Duration::from_secs(10);

/// Starts refreshes, and remembers those that have to wait.
#[derive(Default)]
pub(super) struct Refresher {
    postponed: Arc<Mutex<HashMap<GroupName, Postponed>>>,
    /// When the spreading of marks last failed.
    marks_failure: Arc<Mutex<Option<Instant>>>,
}

struct Postponed {
    /// As it was when it was tried.
    group: OutdatedGroup,
    until: Instant,
}

impl Refresher {
    pub(super) fn start_due(&self, daemon: &Arc<Daemon>) -> Result<()> {
        self.spread_marks(daemon)?;
        let config = daemon.current().config.clone();
        for group in daemon.catalog.outdated_groups()? {
            if self.is_postponed(&group) || !needs_refresh(&config, &group) {
                continue;
            }
            // It fails while an earlier refresh of the group is under way.
            let Ok(task) = daemon.new_task(&format!("refresh of {}", group.name)) else { continue };
            let postponed = self.postponed.clone();
            task.spawn(group.name.to_string(), move |task| {
                let config = task.daemon.current().config.clone();
                let cancel = &task.control.cancel;
                let outcome = refresh(&config, &task.catalog, &group, Duration::ZERO, cancel);
                let wait = match outcome.as_ref().map_err(|error| error.kind()) {
                    Ok(_) => Duration::ZERO,
                    Err(ErrorKind::Stale | ErrorKind::Unavailable) => AFTER_COLLISION,
                    Err(_) => AFTER_FAILURE,
                };
                if wait != AFTER_COLLISION
                    && let Some(outcome) = outcome.transpose()
                {
                    log_insights(&group.name, outcome);
                }
                let until = Instant::now() + wait;
                lock(&postponed).insert(group.name.clone(), Postponed { group, until });
                Ok(())
            });
        }
        Ok(())
    }

    /// A mark that spreads outdates the insights where it arrives, which are then redone in their turn.
    fn spread_marks(&self, daemon: &Arc<Daemon>) -> Result<()> {
        let has_failed =
            lock(&self.marks_failure).is_some_and(|at| at.elapsed() < AFTER_MARKS_FAILURE);
        if has_failed || !daemon.catalog.has_stale_marks()? {
            return Ok(());
        }
        let Ok(task) = daemon.new_task("spreading of marks") else { return Ok(()) };
        let failure = self.marks_failure.clone();
        task.spawn("marks".into(), move |task| {
            task.catalog.spread_marks().inspect_err(|_| *lock(&failure) = Some(Instant::now()))?;
            Ok(())
        });
        Ok(())
    }

    fn is_postponed(&self, group: &OutdatedGroup) -> bool {
        let postponed = lock(&self.postponed);
        postponed.get(&group.name).is_some_and(|it| it.group == *group && Instant::now() < it.until)
    }
}

/// Logs how a run of insights ended that nobody waited for.
pub(super) fn log_insights(group: &GroupName, outcome: Result<Report>) {
    let group = group.short();
    match outcome {
        Ok(report) => {
            for warning in &report.warnings {
                tracing::warn!(group, warning, "insights have a warning");
            }
            let entries = report.published.map(|changes| changes.entries);
            tracing::info!(group, entries, "published insights");
        }
        Err(error) => tracing::warn!(group, error = error.to_string(), "insights failed"),
    }
}
