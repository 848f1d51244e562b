//! One run of one source, from its connector or from a push.

use std::sync::{Arc, Mutex, PoisonError};

use tributary_catalog::{Catalog, RunReport};
use tributary_ingest::{Observer, Plan, Push, Removals, Run};
use tributary_model::{Cancel, Filter, GroupName, Level, SourceName, Stopped};
use tributary_plugins::Grant;

use super::ready::{PreparedSource, ReadySource};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;

/// A whole push, or why it broke off. Either makes a run.
pub(crate) type PushedEntries = Arc<Mutex<Result<Push, Stopped>>>;

/// The observer of a run whose progress nobody wants to know.
pub(crate) struct Unwatched;

impl Observer for Unwatched {
    fn advance(&self, _: u64) {}
    fn expect(&self, _: u64) {}
    fn log(&self, _: Level, _: &str) {}
}

/// How to sync one source.
#[derive(Debug, Clone, Default)]
pub(crate) struct SyncOrder {
    /// Whether to drop saved state, and check every entry again.
    pub(crate) full: bool,
    /// What it may remove past the guard against mass deletion.
    pub(crate) removals: Removals,
    /// Who asked the daemon for it.
    pub(crate) started_by: Option<String>,
    /// What a source without a connector is to take.
    pub(crate) pushed: Option<PushedEntries>,
    /// The source's last run, or 0, if it is not to be synced when there has been a later one.
    pub(crate) after_run: Option<i64>,
    pub(crate) cancel: Cancel,
}

impl SyncOrder {
    fn plan(&self, group: GroupName, filter: Filter) -> Plan {
        let Self { full, removals, started_by, cancel, .. } = self.clone();
        Plan { group, filter, basis: None, full, removals, started_by, cancel }
    }
}

/// Syncs a source of the configuration. This fails only if no run could be stored: a source that
/// is not ready still gets a run, so that its failure is on record.
pub(crate) fn run_source(
    config: &Config,
    catalog: &Catalog,
    PreparedSource { name, group, ready }: PreparedSource,
    order: SyncOrder,
    observer: Box<dyn Observer>,
) -> Result<RunReport> {
    refuse_former_name(config, catalog, &name)?;
    let catalog = &catalog.after_run(order.after_run);
    match (&order.pushed, ready) {
        (Some(pushed), _) => {
            let mut run = Run::begin(catalog, order.plan(group, config.filter(&name)?), observer)?;
            let result = match &*lock(pushed) {
                Ok(push) => push.report(&mut run).map_err(|Stopped(why)| why),
                Err(Stopped(why)) => Err(why.clone()),
            };
            Ok(run.finish(result)?)
        }
        (None, Ok(ready)) => ready.run(catalog, group, order, observer),
        (None, Err(why)) => {
            let run = Run::begin(catalog, order.plan(group, Filter::default()), observer)?;
            Ok(run.finish(Err(why))?)
        }
    }
}

/// Under the name that it had before `source rename`, a source would be synced a second time. A
/// file that has both names has been edited since, and means two sources.
pub(crate) fn refuse_former_name(
    config: &Config,
    catalog: &Catalog,
    name: &SourceName,
) -> Result<()> {
    match catalog.read()?.renamed_source(name)? {
        Some(new) if config.is_enabled(&new).is_none() => Err(Error::conflict(format!(
            "the source `{name}` was renamed to `{new}`; change [sources.{name}] to [sources.{new}] \
             in {}, or go back with `tributary source rename {new} {name}`",
            config.path().display()
        ))),
        _ => Ok(()),
    }
}

impl Config {
    /// A copy of its catalog, which is deleted when dropped.
    pub fn copy_of_catalog(&self) -> Result<Catalog> {
        Ok(Catalog::scratch_copy(&self.store()?)?)
    }
}

impl ReadySource {
    /// Syncs it into a catalog of the caller's own, as `connector test` does.
    pub fn sync_into(
        self,
        catalog: &Catalog,
        group: GroupName,
        full: bool,
        removals: Removals,
    ) -> Result<RunReport> {
        let order = SyncOrder { full, removals, ..SyncOrder::default() };
        self.run(catalog, group, order, Box::new(Unwatched))
    }

    fn run(
        self,
        catalog: &Catalog,
        group: GroupName,
        order: SyncOrder,
        observer: Box<dyn Observer>,
    ) -> Result<RunReport> {
        let plan = Plan {
            basis: Some(self.basis()),
            ..order.plan(group, self.source.grant.filter.clone())
        };
        let Self { source, connector } = self;
        let mut run = Run::begin(catalog, plan, observer)?;
        if let Err(error) = run.register(connector.name(), connector.types()) {
            return Ok(run.finish(Err(format!("the connector's types: {error}")))?);
        }
        let run = Arc::new(Mutex::new(run));
        let grant = Grant { cancel: order.cancel, ..source.grant };
        let result = connector.sync(&grant, &source.options, run.clone());
        let run = Arc::into_inner(run)
            .ok_or_else(|| Error::new(ErrorKind::Internal, "the sandbox still holds the run"))?;
        let run = run.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(run.finish(result.map_err(|failure| failure.to_string()))?)
    }
}
