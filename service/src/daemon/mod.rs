//! The state that a daemon's requests and threads share.

mod current;
mod feed_board;
mod job_state;
mod metrics;
mod principals;
mod syncs;
mod tasks;
mod turns;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rustls::ServerConfig;
use tributary_catalog::{Catalog, Lock};
use tributary_model::{Cancel, Cause};

pub(crate) use current::Current;
pub use feed_board::FeedHealth;
pub use job_state::JobState;
pub(crate) use principals::Principals;
pub use syncs::SyncProgress;
pub(crate) use tasks::Task;

use crate::config::RequestLimits;
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;
use crate::schedule::later;

/// A probe writes to the store, and anyone may ask for one, so its result is reused for so long.
const PROBE_LIFE: Duration = Duration::from_millis(250);

/// A running `tributary serve`, without its sockets.
pub struct Daemon {
    pub(crate) catalog: Catalog,
    pub(crate) metrics: metrics::Metrics,
    pub(crate) syncs: syncs::Syncs,
    pub(crate) tasks: tasks::Tasks,
    pub(crate) feeds: feed_board::FeedBoard,
    pub(crate) stopping: Cancel,
    /// Its place among the store's daemons.
    pub(crate) membership: Mutex<Lock>,
    pub(crate) current: Mutex<Arc<Current>>,
    /// Why the configuration's files can't be used, while an earlier reading stays in force.
    pub(crate) configuration_error: Mutex<Option<String>>,
    pub(crate) is_reload_asked: AtomicBool,
    /// Whether a scan was made or changed since the scheduler last looked.
    pub(crate) scans_changed: AtomicBool,
    last_probe: Mutex<Option<(Instant, bool)>>,
}

impl Daemon {
    pub(crate) fn new(catalog: Catalog, current: Current, membership: Lock) -> Self {
        Self {
            catalog,
            metrics: metrics::Metrics::new(),
            syncs: Default::default(),
            tasks: Default::default(),
            feeds: Default::default(),
            stopping: Cancel::default(),
            membership: Mutex::new(membership),
            current: Mutex::new(Arc::new(current)),
            configuration_error: Mutex::default(),
            is_reload_asked: AtomicBool::new(false),
            scans_changed: AtomicBool::new(true),
            last_probe: Mutex::default(),
        }
    }

    /// The configuration that is in force.
    pub(crate) fn current(&self) -> Arc<Current> {
        lock(&self.current).clone()
    }

    /// The limits on requests.
    pub fn limits(&self) -> RequestLimits {
        self.current().settings.limits
    }

    /// The certificate to serve with, if there is one.
    pub fn tls(&self) -> Option<Arc<ServerConfig>> {
        self.current().tls.clone()
    }

    /// Whether callers need a token.
    pub fn has_principals(&self) -> bool {
        !self.current().principals.is_empty()
    }

    /// How many requests are only waiting for their turn to write.
    pub fn waiting_writes(&self) -> usize {
        self.catalog.waiting_writes()
    }

    /// Fails unless the store can be read and written.
    pub fn check_ready(&self) -> Result<()> {
        let mut last = lock(&self.last_probe);
        let is_ready = match *last {
            Some((time, is_ready)) if time.elapsed() < PROBE_LIFE => is_ready,
            _ => {
                let probed = self.catalog.probe().inspect_err(|error| {
                    tracing::warn!(error = error.to_string(), "the store can't be used");
                });
                *last = Some((Instant::now(), probed.is_ok()));
                probed.is_ok()
            }
        };
        if is_ready {
            Ok(())
        } else {
            Err(Error::new(ErrorKind::Unavailable, "the store can't be used"))
        }
    }

    /// Has the configuration read again, whether its files have changed or not.
    pub fn reload_soon(&self) {
        self.is_reload_asked.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::stop`] has been called.
    pub fn is_stopping(&self) -> bool {
        self.stopping.is_asked()
    }

    /// Cancels all work, and waits for it to end, but no longer than `patience`.
    pub fn stop(&self, patience: Duration) {
        self.stopping.ask(Cause::Shutdown);
        self.syncs.cancel_all();
        self.tasks.cancel_all();
        let began = Instant::now();
        while self.syncs.count() + self.tasks.count() > 0 && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// When a job or an operation that ended at `end` is erased.
    pub(crate) fn job_expiry(&self, end: Timestamp) -> Timestamp {
        later(end, self.current().settings.retention.jobs)
    }
}
