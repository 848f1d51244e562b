//! What a daemon's feed threads share: the end of the change log, and how each feed fares.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Daemon;
use crate::mutex::lock;

#[derive(Default)]
pub(crate) struct FeedBoard {
    /// The log's last sequence number, as it was last seen.
    pub(crate) log_end: Mutex<i64>,
    pub(crate) log_moved: Condvar,
    /// Each feed that has a thread, by its uid.
    pub(crate) running: Mutex<BTreeMap<String, Arc<Mutex<FeedHealth>>>>,
}

/// How a feed has fared since the daemon that delivers it started.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FeedHealth {
    /// How many changes it has delivered.
    pub events: u64,
    pub(crate) failures: u64,
    /// When it last delivered any.
    pub last_delivery: Option<Timestamp>,
    /// Why its last try failed, if it did.
    pub error: Option<String>,
    /// Whether this daemon delivers it.
    pub(crate) is_here: bool,
}

impl FeedBoard {
    /// The health of the feed with this uid, as this daemon has it.
    pub(crate) fn health(&self, uid: &str) -> FeedHealth {
        lock(&self.running).get(uid).map(|health| lock(health).clone()).unwrap_or_default()
    }
}

impl Daemon {
    /// Waits until the change log goes past a cursor or the daemon stops, but no longer than `patience`.
    pub fn await_change(&self, cursor: i64, patience: Duration) {
        let is_still = |end: &mut i64| *end <= cursor && !self.is_stopping();
        drop(self.feeds.log_moved.wait_timeout_while(
            lock(&self.feeds.log_end),
            patience,
            is_still,
        ));
    }
}
