//! Taking up a changed configuration, and rotated tokens.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tributary_catalog::Catalog;

use crate::access::end_outdated_sessions;
use crate::config::Config;
use crate::daemon::{Current, Daemon};
use crate::declarations::declare;
use crate::error::Result;
use crate::mutex::lock;

const WATCH: Duration = Duration::from_millis(500);
/// How often a refused configuration is tried again. The cure may be in a file that is not being watched.
const RETRY: Duration = Duration::from_secs(5);

/// Makes the groups, types, glossaries and feeds that a configuration declares.
pub(super) fn apply(current: &Current, catalog: &Catalog) -> Result<()> {
    let changes = declare(&current.config, catalog, "daemon", false)?.changes.len();
    if changes > 0 {
        tracing::info!(changes, "applied what the configuration declares");
    }
    Ok(())
}

/// It has a thread of its own, as applying a configuration may wait for the store.
pub(super) fn start_watching(daemon: &Arc<Daemon>) {
    let stamp = daemon.current().stamp_when_read;
    let mut watcher = Watcher {
        daemon: daemon.clone(),
        stamp_read: stamp,
        stamp_seen: stamp,
        failure: None,
        rotations: Vec::new(),
    };
    std::thread::spawn(move || {
        while !watcher.daemon.is_stopping() {
            std::thread::sleep(WATCH);
            watcher.look();
        }
    });
}

struct Watcher {
    daemon: Arc<Daemon>,
    /// The files' stamp when they were last read.
    stamp_read: u64,
    /// Their stamp at the last look. Files that are still being written are left alone.
    stamp_seen: u64,
    /// Why the last reading was refused, and when.
    failure: Option<(String, Instant)>,
    /// The changes of tokens whose sessions are still to be ended, as the store may be away.
    rotations: Vec<Arc<Current>>,
}

impl Watcher {
    fn look(&mut self) {
        let old = self.daemon.current();
        let stamp = old.stamp();
        let has_settled = std::mem::replace(&mut self.stamp_seen, stamp) == stamp;
        let is_asked = self.daemon.is_reload_asked.swap(false, Ordering::Relaxed);
        let is_news = is_asked || has_settled && stamp != self.stamp_read;
        let is_retry =
            has_settled && self.failure.as_ref().is_some_and(|(_, time)| time.elapsed() > RETRY);
        let reloaded = if is_news || is_retry { self.reload(&old, is_news) } else { None };
        let new = Arc::new(reloaded.unwrap_or_else(|| old.with_fresh_tokens()));
        *lock(&self.daemon.current) = new.clone();
        if !new.principals.has_tokens_of(&old.principals) {
            self.rotations.push(new);
        }
        let catalog = &self.daemon.catalog;
        self.rotations.retain(|it| end_outdated_sessions(catalog, &it.principals).is_err());
    }

    fn reload(&mut self, old: &Current, is_news: bool) -> Option<Current> {
        self.stamp_read = self.stamp_seen;
        let new = Config::load(old.config.path())
            .and_then(|config| Current::new(config, Some(old)))
            .and_then(|new| apply(&new, &self.daemon.catalog).map(|()| new));
        let error = new.as_ref().err().map(ToString::to_string);
        match &error {
            None => tracing::info!("reloaded the configuration"),
            Some(error)
                if is_news || self.failure.as_ref().is_none_or(|(last, _)| last != error) =>
            {
                tracing::error!(error, "the new configuration can't be used, so the old one stays");
            }
            Some(_) => {}
        }
        self.daemon.metrics.configuration_is_good.set(error.is_none().into());
        self.failure = error.clone().map(|error| (error, Instant::now()));
        *lock(&self.daemon.configuration_error) = error;
        new.ok()
    }
}
