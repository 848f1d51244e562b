//! Readying configured sources to run, syncing one, and running several at once.

use std::sync::{Arc, Mutex, PoisonError};

use tributary_catalog::{Catalog, Error, RunReport};
use tributary_ingest::{Observer, Plan, Run};
use tributary_model::{Filter, GroupName, SourceName};
use tributary_plugins::{Connector, Grant};
use tributary_server::SyncOrder;

use crate::config::{Config, ConnectorRef, Source, Unusable};
use crate::connectors::Connectors;

const CONCURRENT_SOURCES: usize = 8;

/// A source with its connector loaded.
#[derive(Clone)]
pub(crate) struct Ready {
    pub(crate) source: Source,
    pub(crate) connector: Arc<Connector>,
}

impl Ready {
    /// Changes when anything does that a connector's saved state may depend on. It is stored, and
    /// an option may be a secret, so it is too short to give one away.
    pub(crate) fn basis(&self) -> String {
        let Source { grant, options } = &self.source;
        let endpoint = grant.endpoint.as_ref().map(ToString::to_string);
        let settings = format!(
            "{:?}",
            (self.connector.digest(), endpoint, &grant.path, &grant.filter, options.to_string())
        );
        format!("{:08x}", xxhash_rust::xxh3::xxh3_64(settings.as_bytes()) as u32)
    }
}

/// Readies each source, or says why it can't run. A mistake in the file stops them all.
pub(crate) fn prepare(
    config: &Config,
    names: &[SourceName],
) -> anyhow::Result<Vec<Result<Ready, String>>> {
    let connectors = Connectors::of(config)?;
    let ready = |name| {
        config.check_insights(name)?;
        available(config.schedule(name)).map(drop)?;
        available(ready_with(config, name, |connector| connectors.load(connector)))
    };
    names.iter().map(ready).collect()
}

/// A mistake in the file stops the command. Anything else fails only what needs it.
pub(crate) fn available<T>(value: Result<T, Unusable>) -> anyhow::Result<Result<T, String>> {
    match value {
        Ok(value) => Ok(Ok(value)),
        Err(Unusable::Unavailable(why)) => Ok(Err(why)),
        Err(Unusable::Wrong(error)) => Err(error.into()),
    }
}

pub(crate) fn ready_with(
    config: &Config,
    name: &SourceName,
    load: impl FnOnce(&ConnectorRef) -> Result<Arc<Connector>, String>,
) -> Result<Ready, Unusable> {
    let (connector, source) = (config.connector(name)?, config.source(name)?);
    let connector = load(&connector).map_err(Unusable::Unavailable)?;
    config.check_fit(name, &source, &connector)?;
    Ok(Ready { source, connector })
}

/// Syncs a source of the configuration or, if the order has a push, takes that.
pub(crate) fn run(
    config: &Config,
    catalog: &Catalog,
    name: &SourceName,
    ready: Result<Ready, String>,
    order: SyncOrder,
    observer: Box<dyn Observer>,
) -> Result<RunReport, Error> {
    let group = config.group(name)?;
    refuse_former_name(config, catalog, name)?;
    let Some(pushed) = &order.pushed else { return sync(catalog, group, ready, order, observer) };
    let mut run = Run::begin(catalog, plan(group, config.filter(name)?, &order), observer)?;
    let result = pushed.report(&mut run);
    run.finish(result)
}

/// Under the name that it had before `source rename`, a source would be synced a second time. A
/// file that has both names has been edited since, and means two sources.
pub(crate) fn refuse_former_name(
    config: &Config,
    catalog: &Catalog,
    name: &SourceName,
) -> Result<(), Error> {
    match catalog.read()?.renamed_source(name)? {
        Some(new) if config.is_enabled(&new).is_none() => Err(Error::Conflict(format!(
            "the source `{name}` was renamed to `{new}`; change [sources.{name}] to [sources.{new}] \
             in {}, or go back with `tributary source rename {new} {name}`",
            config.path().display()
        ))),
        _ => Ok(()),
    }
}

fn plan(group: GroupName, filter: Filter, order: &SyncOrder) -> Plan {
    let SyncOrder { full, removals, started_by, cancel, .. } = order.clone();
    Plan { group, filter, basis: None, full, removals, started_by, cancel }
}

/// A source that could not be readied still gets a run, so that its failure is on record.
pub(crate) fn sync(
    catalog: &Catalog,
    group: GroupName,
    ready: Result<Ready, String>,
    order: SyncOrder,
    observer: Box<dyn Observer>,
) -> Result<RunReport, Error> {
    let filter = ready.as_ref().map(|ready| ready.source.grant.filter.clone()).unwrap_or_default();
    let plan = Plan { basis: ready.as_ref().ok().map(Ready::basis), ..plan(group, filter, &order) };
    let run = Arc::new(Mutex::new(Run::begin(catalog, plan, observer)?));
    let result = ready.and_then(|Ready { source, connector }| {
        let registered = run
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .register(connector.name(), connector.types());
        registered.map_err(|error| format!("the connector's types: {error}"))?;
        connector
            .sync(&Grant { cancel: order.cancel, ..source.grant }, &source.options, run.clone())
            .map_err(|error| error.to_string())
    });
    let run = Arc::into_inner(run)
        .ok_or_else(|| Error::Store("the sandbox still holds the run".into()))?;
    run.into_inner().unwrap_or_else(PoisonError::into_inner).finish(result)
}

/// Does `work` for each item, several at once. The results are in the items' order.
pub(crate) fn concurrently<I: Send, T: Send>(
    items: Vec<I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let workers = items.len().min(CONCURRENT_SOURCES);
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker =
        || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut done: Vec<(usize, T)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        threads
            .into_iter()
            .flat_map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
