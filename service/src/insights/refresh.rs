//! Redoing the inherited marks and the published insights that a sync or a person's write has outdated.
//!
//! No door decides when. The catalog records it in the write's own transaction. A daemon's
//! scheduler follows that record, and a command follows it before it exits.

use std::collections::BTreeSet;
use std::time::Duration;

use tributary_catalog::{Catalog, OutdatedGroup};
use tributary_model::{Cancel, GroupName};
use tributary_scan::{Report, Scope};

use super::wiring::Wiring;
use super::{InsightsOrder, lock_publishing};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::service::Service;

/// How long a command waits for another run that is publishing. That one catches up when it ends.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);
/// How often a command starts again for what others wrote meanwhile. Beside a busy daemon it would
/// otherwise never end.
const COMMAND_ROUNDS: usize = 5;

/// A group whose published insights had to be redone.
pub struct Refreshed {
    /// The group.
    pub group: GroupName,
    /// What was done, or why it could not be. It is then still to do, after the next write.
    pub report: Result<Report>,
}

impl Service {
    /// Redoes the insights that are outdated, if this process has written anything. Within a daemon
    /// it does nothing, as the scheduler does that there.
    pub fn catch_up(&self) -> Result<Vec<Refreshed>> {
        if self.has_written() { self.refresh_where(|_| true) } else { Ok(Vec::new()) }
    }

    pub(crate) fn refresh_where(
        &self,
        is_wanted: impl Fn(&GroupName) -> bool,
    ) -> Result<Vec<Refreshed>> {
        if self.daemon.is_some() {
            return Ok(Vec::new());
        }
        let catalog = self.whole_catalog()?;
        let mut refreshed = Vec::new();
        let mut tried = Vec::new();
        let mut marked = BTreeSet::new();
        // Whoever wrote during a round may have given up waiting for it, and counts on the next.
        for _ in 0..COMMAND_ROUNDS {
            marked.extend(catalog.spread_marks()?);
            let mut due = catalog.outdated_groups()?;
            due.retain(|group| is_wanted(&group.name) || marked.contains(&group.name));
            due.retain(|group| needs_refresh(&self.config, group));
            due.retain(|group| !tried.contains(group));
            if due.is_empty() {
                break;
            }
            for group in due {
                let done =
                    refresh(&self.config, &catalog, &group, COMMAND_PATIENCE, &Cancel::default());
                let name = group.name.clone();
                refreshed.extend(done.transpose().map(|report| Refreshed { group: name, report }));
                tried.push(group);
            }
        }
        Ok(refreshed)
    }
}

impl Refreshed {
    /// Whether another run was publishing the group's insights, and will redo them when it ends.
    pub fn is_left_to_another_run(&self) -> bool {
        self.report.as_ref().is_err_and(|error| error.kind() == ErrorKind::Stale)
    }
}

/// `publish = false` leaves a group's insights as they are, unless they may show what has been
/// marked as personal. They stay on record as outdated, for the day that it is taken away.
pub(crate) fn needs_refresh(config: &Config, group: &OutdatedGroup) -> bool {
    let settings = config.insights(group.name.source().as_ref());
    group.has_new_marks || !settings.is_ok_and(|it| it.publish == Some(false))
}

/// Redoes a group's insights from metadata and stored evidence alone. Gives `None` if none needed
/// it. It fails as `Stale` if another run goes on publishing for longer than `patience`.
pub(crate) fn refresh(
    config: &Config,
    catalog: &Catalog,
    outdated: &OutdatedGroup,
    patience: Duration,
    cancel: &Cancel,
) -> Result<Option<Report>> {
    let group = &outdated.name;
    let publish = config.insights(group.source().as_ref())?.publish;
    let publishes_all = publish == Some(true);
    let is_by_hand = publish == Some(false);
    let _lock = lock_publishing(catalog, group, patience, cancel)?
        .ok_or_else(|| Error::new(ErrorKind::Stale, "another run is publishing its insights"))?;
    let mut report = None;
    let is_kept_current = publishes_all || (!is_by_hand && catalog.read()?.has_published(group)?);
    if is_kept_current || outdated.has_new_marks {
        let wiring = Wiring::new(config, group, cancel)?;
        let order = || InsightsOrder::unattended(group, cancel.clone());
        if is_kept_current {
            report = tributary_scan::refresh(catalog, group, &wiring.plan(order()), publishes_all)?;
        }
        if outdated.has_new_marks {
            for scope in [Scope::Queries, Scope::Descriptions] {
                let plan = wiring.plan(InsightsOrder { scope, ..order() });
                let redone = tributary_scan::heed_new_marks(catalog, group, &plan, is_by_hand)?;
                report = report.or(redone);
            }
        }
    }
    if is_by_hand {
        catalog.note_marks_heeded(outdated)?;
    } else {
        catalog.note_refreshed(outdated)?;
    }
    Ok(report)
}
