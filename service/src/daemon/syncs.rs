//! The syncs that a daemon has under way: starting, watching and cancelling them.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_catalog::{Catalog, RunReport, RunStatus, source_lease};
use tributary_ingest::Observer;
use tributary_model::{Cancel, Cause, Level, SourceName};

use super::Daemon;
use super::turns::{Turn, Turns};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;
use crate::sources::{PreparedSource, SyncOrder, run_source};

/// How long to wait before asking again for a source that another process is syncing.
const ELSEWHERE_POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Syncs {
    active: Mutex<BTreeMap<SourceName, Arc<ActiveSync>>>,
    turns: Arc<Turns>,
}

/// One sync that is under way.
#[derive(Default)]
pub(crate) struct ActiveSync {
    /// Its run's number, or why it has none.
    pub(crate) run: OnceLock<Result<i64>>,
    outcome: OnceLock<Result<RunReport>>,
    has_turn: AtomicBool,
    done: AtomicU64,
    expected: AtomicU64,
    cancel: Cancel,
}

/// How far a run has come, while a daemon runs it.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SyncProgress {
    /// Whether it waits for other sources to finish.
    pub queued: bool,
    /// Whether it has been asked to stop.
    #[serde(default)]
    pub cancelling: bool,
    /// How many entries it has read.
    pub entries: u64,
    /// How many there are, so far as the connector knows.
    pub expected_entries: u64,
}

impl ActiveSync {
    fn progress(&self) -> SyncProgress {
        SyncProgress {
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

    pub(crate) fn of(&self, source: &SourceName) -> Option<Arc<ActiveSync>> {
        lock(&self.active).get(source).cloned()
    }

    pub(super) fn cancel_all(&self) {
        lock(&self.active).values().for_each(|sync| sync.cancel.ask(Cause::Shutdown));
    }
}

impl Daemon {
    fn own_sync(&self, run: &RunReport) -> Option<Arc<ActiveSync>> {
        let sync = self.syncs.of(&run.source)?;
        matches!(sync.run.get(), Some(Ok(id)) if *id == run.id).then_some(sync)
    }

    /// The progress of a run that is under way, here or in another process that shares the store.
    pub(crate) fn sync_progress(&self, run: &RunReport) -> Option<SyncProgress> {
        if run.status != RunStatus::Running {
            return None;
        }
        if let Some(own) = self.own_sync(run) {
            return Some(own.progress());
        }
        let name = source_lease(&run.source);
        let lease =
            self.catalog.live_leases(&name).ok()?.into_iter().find(|one| one.name == name)?;
        let noted = serde_json::from_str(&lease.note).unwrap_or_default();
        Some(SyncProgress { cancelling: lease.is_stopping, ..noted })
    }

    /// Asks a run to stop, and says whether it was under way.
    pub(crate) fn cancel_sync(&self, run: &RunReport, user: &str) -> Result<bool> {
        if self.sync_progress(run).is_none() {
            return Ok(false);
        }
        match self.own_sync(run) {
            Some(own) => own.cancel.ask(Cause::Person(user.into())),
            None => self.catalog.ask_to_stop(&source_lease(&run.source), user)?,
        }
        Ok(true)
    }

    /// Starts a sync of one of a configuration's sources. The error is the sync of it that is
    /// already under way.
    pub(crate) fn start_sync(
        self: &Arc<Self>,
        config: &Arc<Config>,
        source: &SourceName,
        order: SyncOrder,
    ) -> Result<Arc<ActiveSync>, Arc<ActiveSync>> {
        let mut active = lock(&self.syncs.active);
        if let Some(other) = active.get(source) {
            return Err(other.clone());
        }
        let sync = Arc::new(ActiveSync { cancel: order.cancel.clone(), ..ActiveSync::default() });
        if self.is_stopping() {
            sync.cancel.ask(Cause::Shutdown);
        }
        active.insert(source.clone(), sync.clone());
        let watcher = SyncWatcher {
            sync: sync.clone(),
            source: source.clone(),
            catalog: self.catalog.clone(),
            turns: self.syncs.turns.clone(),
            limit: self.current().settings.concurrency,
            turn: OnceLock::new(),
        };
        let daemon = self.clone();
        let config = config.clone();
        std::thread::spawn(move || daemon.run_sync(&config, order, watcher));
        Ok(sync)
    }

    fn run_sync(&self, config: &Config, order: SyncOrder, watcher: SyncWatcher) {
        let source = watcher.source.clone();
        let sync = watcher.sync.clone();
        let is_scheduled = order.after_run.is_some();
        let work = || {
            let prepared = match config.prepare_one(&source) {
                Ok(prepared) => prepared,
                // A file that the configuration names has gone wrong since it was loaded.
                Err(error) => PreparedSource {
                    name: source.clone(),
                    group: config.group(&source)?,
                    ready: Err(error.to_string()),
                },
            };
            run_source(config, &self.catalog, prepared, order, Box::new(watcher))
        };
        let outcome = catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "the sync crashed")));
        match &outcome {
            Ok(run) => {
                self.metrics.count_run(run);
                log_end(run);
            }
            Err(error) if is_scheduled && self.is_held_elsewhere(error) => {}
            Err(error) => {
                let error = error.to_string();
                tracing::warn!(source = source.as_str(), error, "a sync could not run");
            }
        }
        lock(&self.syncs.active).remove(&source);
        sync.run.get_or_init(|| outcome.clone().map(|run| run.id));
        sync.outcome.get_or_init(|| outcome);
    }

    /// Whether a sync did not begin because another daemon was first.
    fn is_held_elsewhere(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Stale && self.catalog.is_shared()
    }

    /// Syncs a source after any sync of it that is under way, and waits for the end.
    pub(crate) fn sync_in_turn(
        self: &Arc<Self>,
        config: &Arc<Config>,
        source: &SourceName,
        order: &SyncOrder,
    ) -> Result<RunReport> {
        loop {
            match self.start_sync(config, source, order.clone()) {
                Ok(own) => match own.outcome.wait() {
                    Err(error) if self.is_held_elsewhere(error) && !self.is_stopping() => {
                        std::thread::sleep(ELSEWHERE_POLL);
                    }
                    outcome => return outcome.clone(),
                },
                Err(other) => _ = other.outcome.wait(),
            }
        }
    }
}

fn log_end(run: &RunReport) {
    let source = run.source.as_str();
    let entries = &run.entries;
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

/// Makes a run wait for its turn, and keeps count of its progress.
struct SyncWatcher {
    sync: Arc<ActiveSync>,
    source: SourceName,
    catalog: Catalog,
    turns: Arc<Turns>,
    limit: usize,
    turn: OnceLock<Option<Turn>>,
}

impl Observer for SyncWatcher {
    /// A run has its number before its turn, so that it can be watched and cancelled as it waits.
    fn begin(&self, run: i64) {
        let sync = self.sync.clone();
        let note = move || json!(sync.progress()).to_string();
        self.catalog.watch_lease(&source_lease(&self.source), self.sync.cancel.clone(), note);
        self.sync.run.get_or_init(|| Ok(run));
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
