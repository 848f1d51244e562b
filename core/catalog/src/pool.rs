//! Connections for readers, kept for the next one: opening one costs more than most reads.

use std::ops::Deref;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::location::Location;
use crate::lock::hold;
use crate::store::Store;

const IDLE_FILES: usize = 32;
/// A server has few connections to give, and every daemon wants some.
const SERVER_READERS: usize = 12;
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Pool {
    location: Location,
    state: Mutex<State>,
    returned: Condvar,
}

struct State {
    idle: Vec<Store>,
    /// Who took each connection that is out.
    takers: Vec<ThreadId>,
}

/// A connection that reads one snapshot, until it is dropped.
pub(crate) struct Snapshot(Option<Store>, Arc<Pool>, ThreadId);

impl Pool {
    pub(crate) fn new(location: Location, first: Store) -> Arc<Self> {
        let state = Mutex::new(State { idle: vec![first], takers: Vec::new() });
        Arc::new(Self { location, state, returned: Condvar::new() })
    }

    pub(crate) fn snapshot(self: &Arc<Self>) -> Result<Snapshot> {
        let taker = std::thread::current().id();
        // A thread that has one already must not wait, or all might wait for each other.
        let is_full = |state: &mut State| {
            self.location.path().is_none()
                && state.takers.len() >= SERVER_READERS
                && !state.takers.contains(&taker)
        };
        let waited = self.returned.wait_timeout_while(hold(&self.state), PATIENCE, is_full);
        let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        if waited.timed_out() {
            return Err(Error::Unavailable(format!(
                "all {SERVER_READERS} connections that read the store are busy"
            )));
        }
        state.takers.push(taker);
        let mut snapshot = Snapshot(state.idle.pop(), self.clone(), taker);
        drop(state);
        if snapshot.0.is_none() {
            snapshot.0 = Some(Store::connect(&self.location)?);
        }
        snapshot.begin_read().map(|()| snapshot)
    }
}

impl Deref for Snapshot {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.0.as_ref().expect("it has its connection until it is dropped")
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let (store, pool) = (self.0.take().inspect(Store::roll_back), &self.1);
        let mut state = hold(&pool.state);
        if let Some(at) = state.takers.iter().position(|taker| *taker == self.2) {
            state.takers.swap_remove(at);
        }
        if state.idle.len()
            < if pool.location.path().is_some() { IDLE_FILES } else { SERVER_READERS }
        {
            state.idle.extend(store);
        }
        pool.returned.notify_one();
    }
}
