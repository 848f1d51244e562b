//! The syncs that are under way: starting, watching and cancelling them.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_catalog::{Catalog, Error, Leased, RunReport, RunStatus, source_lease};
use tributary_ingest::Observer;
use tributary_model::{Cancel, Cause, Level, SourceName};

use super::Daemon;
use super::turns::{Turn, Turns};
use crate::{Setup, SyncOrder, lock};

#[derive(Default)]
pub(crate) struct Syncs {
    active: Mutex<BTreeMap<SourceName, Arc<Syncing>>>,
    turns: Turns,
}

/// One sync that is under way.
#[derive(Default)]
pub(crate) struct Syncing {
    /// Its run's number, or why it has none.
    pub(crate) id: OnceLock<Result<i64, Error>>,
    pub(crate) outcome: OnceLock<Result<RunReport, Error>>,
    has_turn: AtomicBool,
    done: AtomicU64,
    expected: AtomicU64,
    cancel: Cancel,
}

/// How far a run has come, while a daemon runs it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    /// Whether it waits for other sources to finish.
    pub(crate) queued: bool,
    /// Whether it has been asked to stop.
    #[serde(default)]
    pub(crate) cancelling: bool,
    pub(crate) entries: u64,
    /// So far as the connector knows.
    pub(crate) expected_entries: u64,
}

impl Syncing {
    fn progress(&self) -> Progress {
        Progress {
            queued: !self.has_turn.load(Ordering::Relaxed),
            cancelling: self.cancel.is_asked(),
            entries: self.done.load(Ordering::Relaxed),
            expected_entries: self.expected.load(Ordering::Relaxed),
        }
    }
}

impl Syncs {
    pub(crate) fn count(&self) -> usize {
        lock(&self.active).len()
    }

    pub(crate) fn of(&self, source: &SourceName) -> Option<Arc<Syncing>> {
        lock(&self.active).get(source).cloned()
    }

    pub(super) fn cancel_all(&self) {
        lock(&self.active).values().for_each(|sync| sync.cancel.ask(Cause::Shutdown));
    }
}

impl Daemon {
    fn own_sync(&self, run: &RunReport) -> Option<Arc<Syncing>> {
        self.syncs
            .of(&run.source)
            .filter(|sync| matches!(sync.id.get(), Some(Ok(id)) if *id == run.id))
    }

    fn lease_on(&self, source: &SourceName) -> Option<Leased> {
        let name = source_lease(source);
        self.catalog.leased(&name).ok()?.into_iter().find(|lease| lease.name == name)
    }

    /// That of a run that is under way, here or in another process that shares the store.
    pub(crate) fn progress(&self, run: &RunReport) -> Option<Progress> {
        let elsewhere = || {
            let lease = self.lease_on(&run.source)?;
            let noted = serde_json::from_str(&lease.note).unwrap_or_default();
            Some(Progress { cancelling: lease.is_stopping, ..noted })
        };
        (run.status == RunStatus::Running)
            .then(|| self.own_sync(run).map(|sync| sync.progress()).or_else(elsewhere))?
    }

    /// Says whether it was under way.
    pub(crate) fn cancel_sync(&self, run: &RunReport, user: &str) -> Result<bool, Error> {
        match (self.progress(run), self.own_sync(run)) {
            (None, _) => return Ok(false),
            (_, Some(own)) => own.cancel.ask(Cause::Person(user.into())),
            (_, None) => self.catalog.ask_to_stop(&source_lease(&run.source), user)?,
        }
        Ok(true)
    }

    /// Starts a sync of one of a setup's sources, or else gives the one that is under way.
    pub(crate) fn start_sync(
        self: &Arc<Self>,
        setup: Arc<dyn Setup>,
        source: &SourceName,
        order: SyncOrder,
    ) -> Result<Arc<Syncing>, Arc<Syncing>> {
        let mut active = lock(&self.syncs.active);
        if let Some(other) = active.get(source) {
            return Err(other.clone());
        }
        let sync = Arc::new(Syncing { cancel: order.cancel.clone(), ..Syncing::default() });
        self.stopping.cause().into_iter().for_each(|cause| sync.cancel.ask(cause.clone()));
        active.insert(source.clone(), sync.clone());
        let watcher = Watcher {
            sync: sync.clone(),
            source: source.clone(),
            catalog: self.catalog.clone(),
            turns: self.syncs.turns.clone(),
            limit: setup.settings().concurrency,
            turn: OnceLock::new(),
        };
        let (daemon, source, own) = (self.clone(), source.clone(), sync.clone());
        std::thread::spawn(move || {
            let (catalog, is_scheduled) =
                (daemon.catalog.after_run(order.after_run), order.after_run.is_some());
            let work = || setup.sync(&catalog, &source, order, Box::new(watcher));
            let outcome = catch_unwind(AssertUnwindSafe(work))
                .unwrap_or_else(|_| Err(Error::Store("the sync crashed".into())));
            match &outcome {
                Ok(run) => daemon.ended(run, &*setup),
                // Another daemon was first.
                Err(Error::Stale(_)) if is_scheduled && catalog.is_shared() => {}
                Err(error) => tracing::warn!(
                    source = source.as_str(),
                    error = error.to_string(),
                    "a sync could not run"
                ),
            }
            lock(&daemon.syncs.active).remove(&source);
            own.id.get_or_init(|| outcome.clone().map(|run| run.id));
            own.outcome.get_or_init(|| outcome);
        });
        Ok(sync)
    }

    /// Syncs a source after any sync of it that is under way, and waits for the end.
    pub(crate) fn sync_in_turn(
        self: &Arc<Self>,
        setup: &Arc<dyn Setup>,
        source: &SourceName,
        order: &SyncOrder,
    ) -> Result<RunReport, Error> {
        loop {
            match self.start_sync(setup.clone(), source, order.clone()) {
                Ok(own) => match own.outcome.wait() {
                    Err(Error::Stale(_))
                        if self.catalog.is_shared() && !self.stopping.is_asked() =>
                    {
                        std::thread::sleep(Duration::from_millis(250));
                    }
                    outcome => return outcome.clone(),
                },
                Err(other) => _ = other.outcome.wait(),
            }
        }
    }

    fn ended(&self, run: &RunReport, setup: &dyn Setup) {
        self.metrics.count_run(run);
        let (source, entries) = (run.source.as_str(), &run.entries);
        if matches!(run.status, RunStatus::Succeeded | RunStatus::Partial) {
            self.tasks.outdate(&setup.settings().sources[&run.source].group);
        }
        if run.status == RunStatus::Succeeded {
            tracing::info!(
                source,
                run = run.id,
                entries.created,
                entries.updated,
                entries.renamed,
                entries.removed,
                warnings = run.warnings.len(),
                "synced"
            );
        } else {
            let error = run.error.as_ref().or(run.warnings.first().map(|warning| &warning.message));
            tracing::warn!(source, run = run.id, status = ?run.status, error, "a sync did not succeed");
        }
    }
}

struct Watcher {
    sync: Arc<Syncing>,
    source: SourceName,
    catalog: Catalog,
    turns: Turns,
    limit: usize,
    turn: OnceLock<Option<Turn>>,
}

impl Observer for Watcher {
    /// A run has its number before its turn, so that it can be watched and cancelled as it waits.
    fn begin(&self, run: i64) {
        let sync = self.sync.clone();
        let note = move || json!(sync.progress()).to_string();
        self.catalog.attend(&source_lease(&self.source), self.sync.cancel.clone(), note);
        self.sync.id.get_or_init(|| Ok(run));
        self.turn
            .get_or_init(|| self.turns.take(self.source.as_str(), self.limit, &self.sync.cancel));
        self.sync.has_turn.store(true, Ordering::Relaxed);
    }

    fn advance(&self, entries: u64) {
        self.sync.done.fetch_add(entries, Ordering::Relaxed);
    }

    fn expect(&self, entries: u64) {
        self.sync.expected.fetch_add(entries, Ordering::Relaxed);
    }

    fn log(&self, _: Level, line: &str) {
        tracing::debug!(source = self.source.as_str(), line, "the connector says");
    }
}
