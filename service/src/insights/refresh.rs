//! Redoing the published insights that a sync or a person's write has outdated.
//!
//! No door decides when. The catalog records it in the write's own transaction. A daemon's
//! scheduler follows that record, and a command follows it before it exits.

use std::time::Duration;

use tributary_catalog::{Catalog, OutdatedGroup};
use tributary_model::{Cancel, GroupName};
use tributary_scan::Report;

use super::wiring::Wiring;
use super::{InsightsOrder, lock_publishing};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::service::Service;

/// How long a command waits for another run that is publishing. That one catches up when it ends.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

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
        for group in catalog.outdated_groups()? {
            if !is_wanted(&group.name) || !is_refreshed(&self.config, &group.name) {
                continue;
            }
            let done =
                refresh(&self.config, &catalog, &group, COMMAND_PATIENCE, &Cancel::default());
            if !done.as_ref().is_err_and(|error| error.kind() == ErrorKind::Stale) {
                refreshed
                    .extend(done.transpose().map(|report| Refreshed { group: group.name, report }));
            }
        }
        Ok(refreshed)
    }
}

/// `publish = false` leaves a group's insights as they are. They stay on record as outdated, for
/// the day that it is taken away.
pub(crate) fn is_refreshed(config: &Config, group: &GroupName) -> bool {
    !config.insights(group.source().as_ref()).is_ok_and(|it| it.publish == Some(false))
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
    let publishes_all = config.insights(group.source().as_ref())?.publish == Some(true);
    let _lock = lock_publishing(catalog, group, patience, cancel)?
        .ok_or_else(|| Error::new(ErrorKind::Stale, "another run is publishing its insights"))?;
    let mut report = None;
    if publishes_all || catalog.read()?.has_published(group)? {
        let wiring = Wiring::new(config, group, cancel)?;
        let plan = wiring.plan(InsightsOrder::unattended(group, cancel.clone()));
        report = tributary_scan::refresh(catalog, group, &plan, publishes_all)?;
    }
    catalog.note_refreshed(outdated)?;
    Ok(report)
}
