//! Change feeds. Each is a cursor in the change log, and a thread that delivers what lies past it.

mod delivery;
mod kept;
mod pubsub;
mod target;
mod webhook;

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_catalog::Error;

pub use kept::{DeclaredFeed, declare_feeds, rename_source};
pub(crate) use kept::{Kept, Plan};
pub use target::{Courier, FeedTarget, Post};
pub use webhook::SigningKey;

use crate::daemon::Daemon;
use crate::lock;

/// Other processes write to the store too, so its log is polled.
const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Feeds {
    /// The log's last sequence number, as it was last seen.
    head: Mutex<i64>,
    moved: Condvar,
    /// Of each feed that has a thread, by its uid.
    running: Mutex<BTreeMap<String, Arc<Mutex<Health>>>>,
}

/// How a feed has fared since this daemon started.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Health {
    pub(crate) events: u64,
    pub(crate) failures: u64,
    pub(crate) last_delivery: Option<Timestamp>,
    /// Why its last try failed, if it did.
    pub(crate) error: Option<String>,
    /// Whether this daemon delivers it.
    is_here: bool,
}

fn lease_name(uid: &str) -> String {
    format!("feed {uid}")
}

impl Feeds {
    pub(crate) fn health(&self, feed: &Kept) -> Health {
        lock(&self.running).get(&feed.uid).map(|health| lock(health).clone()).unwrap_or_default()
    }
}

impl Daemon {
    /// As the daemon that delivers it has it.
    pub(crate) fn feed_health(&self, feed: &Kept) -> Result<Health, Error> {
        let own = self.feeds.health(feed);
        let lease =
            if own.is_here { None } else { self.catalog.leased(&lease_name(&feed.uid))?.pop() };
        Ok(lease.and_then(|lease| serde_json::from_str(&lease.note).ok()).unwrap_or(own))
    }

    /// Waits until the log goes past a cursor or the daemon stops, but no longer than `patience`.
    pub(crate) fn await_change(&self, cursor: i64, patience: Duration) {
        let is_still = |head: &mut i64| *head <= cursor && !self.stopping.is_asked();
        drop(self.feeds.moved.wait_timeout_while(lock(&self.feeds.head), patience, is_still));
    }

    /// The cursor of the feed that is furthest behind.
    pub(crate) fn undelivered(&self) -> Result<Option<i64>, Error> {
        let (feeds, setup) = (Kept::all(&self.catalog.read()?)?, self.setup());
        let live = feeds.iter().filter(|feed| feed.plan(setup.settings()).is_some());
        Ok(live.map(|feed| feed.cursor).min())
    }

    pub(crate) fn start_feeds(self: &Arc<Self>) {
        let daemon = self.clone();
        std::thread::spawn(move || {
            while !daemon.stopping.is_asked() {
                if let Err(error) = daemon.follow_log() {
                    tracing::error!(error = error.to_string(), "the change log can't be read");
                    std::thread::sleep(50 * POLL);
                }
                std::thread::sleep(POLL);
            }
            let _head = lock(&daemon.feeds.head);
            daemon.feeds.moved.notify_all();
        });
    }

    /// The making of a feed is in the log too.
    fn follow_log(self: &Arc<Self>) -> Result<(), Error> {
        let reader = self.catalog.read()?;
        let last = reader.last_sequence()?;
        if *lock(&self.feeds.head) == last {
            return Ok(());
        }
        for Kept { name, uid, .. } in Kept::all(&reader)? {
            lock(&self.feeds.running).entry(uid.clone()).or_insert_with(|| {
                let (daemon, health) = (self.clone(), Arc::<Mutex<Health>>::default());
                let own = health.clone();
                std::thread::spawn(move || {
                    delivery::run(&daemon, &name, &uid, &own);
                    lock(&daemon.feeds.running).remove(&uid);
                });
                health
            });
        }
        *lock(&self.feeds.head) = last;
        self.feeds.moved.notify_all();
        Ok(())
    }
}
