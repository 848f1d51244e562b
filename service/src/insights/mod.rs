//! Working out insights from fresh evidence, at someone's request or on a schedule.

mod refresh;
mod wiring;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tributary_catalog::{Catalog, Found, Lock, Permission, Verb};
use tributary_model::{Cancel, GroupName, SourceName};
use tributary_scan::{Progress, Report, Scope};

pub use refresh::Refreshed;
pub(crate) use refresh::{needs_refresh, refresh};
use wiring::Wiring;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::names::new_id;
use crate::service::Service;

const LOCK_POLL: Duration = Duration::from_millis(50);

/// What one run of insights is to do.
pub(crate) struct InsightsOrder {
    /// On whose behalf the results are published, if they are.
    pub(crate) publisher: Option<String>,
    pub(crate) scope: Scope,
    pub(crate) progress: Progress,
    pub(crate) cancel: Cancel,
}

impl InsightsOrder {
    /// Everything, published in the name of the group's own source, with nobody watching.
    pub(crate) fn unattended(group: &GroupName, cancel: Cancel) -> Self {
        let publisher = Some(group.short().into());
        Self { publisher, scope: Scope::Everything, progress: Arc::new(|_, _, _| {}), cancel }
    }
}

/// What became of a source that has an `insights.schedule`.
pub enum ScheduledInsights {
    /// They are not due until then.
    DueAt(Timestamp),
    /// They were due, and have been published.
    Published(Box<Report>),
}

impl Service {
    /// Works out the insights of a table, a namespace or a source, and waits for the end.
    pub fn insights(&self, target: &Found, publishes: bool, progress: Progress) -> Result<Report> {
        let group = target.group();
        let rights = self.rights()?;
        rights.require(Permission::Entries(Verb::Get), group)?;
        rights.require(Permission::DataScans(Verb::Run), group)?;
        rights.require(Permission::DataScans(Verb::GetData), group)?;
        if publishes {
            rights.require(Permission::Entries(Verb::Update), group)?;
        }
        let publisher = publishes.then(|| self.user.clone());
        let order =
            |cancel| InsightsOrder { publisher, scope: Scope::Everything, progress, cancel };
        let catalog = self.catalog()?;
        let _waiting = catalog.count_as_waiting()?;
        match &self.daemon {
            Some(daemon) => daemon.new_task(&new_id())?.in_turn(&group.to_string(), |task| {
                scan(&self.config, &task.catalog, target, order(task.control.cancel.clone()))
            }),
            None => scan(&self.config, &self.whole_catalog()?, target, order(Cancel::default())),
        }
    }

    /// Publishes the insights whose schedules have come round, as a daemon does by itself. `report`
    /// is told of each synced source that has such a schedule.
    pub fn run_due_insights<E: From<Error>>(
        &self,
        progress: &Progress,
        mut report: impl FnMut(&SourceName, ScheduledInsights) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.daemon.is_some() {
            return Err(Error::conflict("the daemon runs what is due by itself").misuse().into());
        }
        let sources: Vec<SourceName> = self.read()?.source_names().collect();
        for source in sources {
            if let Some(outcome) = self.run_if_due(&source, progress.clone())? {
                report(&source, outcome)?;
            }
        }
        Ok(())
    }

    fn run_if_due(
        &self,
        source: &SourceName,
        progress: Progress,
    ) -> Result<Option<ScheduledInsights>> {
        let Some(schedule) = self.config.insights_schedule(source)? else { return Ok(None) };
        let reader = self.read()?;
        let due = schedule.insights_due(&reader, source)?;
        let Some((due, group)) = due.zip(reader.group_of(source).cloned()) else { return Ok(None) };
        drop(reader);
        if due > Timestamp::now() {
            return Ok(Some(ScheduledInsights::DueAt(due)));
        }
        let order =
            InsightsOrder { progress, ..InsightsOrder::unattended(&group, Cancel::default()) };
        let report = scan(&self.config, &self.whole_catalog()?, &Found::Group(group), order)?;
        Ok(Some(ScheduledInsights::Published(Box::new(report))))
    }
}

/// Collects fresh evidence, and works out the insights of `target`.
pub(crate) fn scan(
    config: &Config,
    catalog: &Catalog,
    target: &Found,
    order: InsightsOrder,
) -> Result<Report> {
    let group = target.group();
    let wiring = Wiring::new(config, group, &order.cancel)?;
    let _lock = match order.publisher {
        Some(_) => lock_publishing(catalog, group, Duration::MAX, &order.cancel)?,
        None => None,
    };
    Ok(tributary_scan::scan(catalog, target, &wiring.plan_with_evidence(order))?)
}

/// Waits until no other run publishes a group's insights. Gives `None` if that takes longer than `patience`.
fn lock_publishing(
    catalog: &Catalog,
    group: &GroupName,
    patience: Duration,
    cancel: &Cancel,
) -> Result<Option<Lock>> {
    let began = Instant::now();
    loop {
        let lock = catalog.lock_insights(group)?;
        if lock.is_some() || began.elapsed() >= patience {
            return Ok(lock);
        }
        if cancel.is_asked() {
            return Err(tributary_catalog::Error::Cancelled.into());
        }
        std::thread::sleep(LOCK_POLL);
    }
}
