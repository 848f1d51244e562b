//! Connections for readers, kept for the next one: opening one costs more than most reads.

use std::ops::Deref;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::mutex::lock_mutex;
use crate::store::Store;
use crate::store::location::Location;

const IDLE_FILES: usize = 32;
/// A server has few connections to give, and every daemon wants some.
const SERVER_READERS: usize = 12;
/// Streams have connections of their own, so slow clients can't take those that reads and syncs need.
const SERVER_STREAMS: usize = 12;
const READ_PATIENCE: Duration = Duration::from_secs(30);
const STREAM_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Pool {
    location: Location,
    state: Mutex<PoolState>,
    returned: Condvar,
}

struct PoolState {
    idle: Vec<Store>,
    /// Who has each connection that is out.
    borrowers: Vec<Borrower>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Borrower {
    /// A read on this thread, which takes as long as the store does.
    Read(ThreadId),
    /// A stream, which takes as long as its client does.
    Stream,
}

/// A connection that reads one snapshot, until it is dropped.
pub(crate) struct Snapshot {
    store: Option<Store>,
    pool: Arc<Pool>,
    borrower: Borrower,
}

impl PoolState {
    fn has_room_for(&self, borrower: Borrower) -> bool {
        let streams = self.borrowers.iter().filter(|one| **one == Borrower::Stream).count();
        match borrower {
            Borrower::Stream => streams < SERVER_STREAMS,
            // A thread that has a connection already must not wait, or all might wait for each other.
            Borrower::Read(_) => {
                self.borrowers.len() - streams < SERVER_READERS
                    || self.borrowers.contains(&borrower)
            }
        }
    }
}

impl Pool {
    pub(crate) fn new(location: Location, first: Store) -> Arc<Self> {
        let state = Mutex::new(PoolState { idle: vec![first], borrowers: Vec::new() });
        Arc::new(Self { location, state, returned: Condvar::new() })
    }

    pub(crate) fn snapshot(self: &Arc<Self>) -> Result<Snapshot> {
        self.snapshot_within(READ_PATIENCE)
    }

    pub(crate) fn snapshot_within(self: &Arc<Self>, patience: Duration) -> Result<Snapshot> {
        self.lend(Borrower::Read(std::thread::current().id()), patience)?.ok_or_else(|| {
            Error::Unavailable(format!(
                "all {SERVER_READERS} connections that read the store are busy"
            ))
        })
    }

    pub(crate) fn snapshot_for_stream(self: &Arc<Self>) -> Result<Snapshot> {
        self.lend(Borrower::Stream, STREAM_PATIENCE)?.ok_or_else(|| {
            Error::Busy(format!(
                "{SERVER_STREAMS} flights and exports are reading the store, which is the limit"
            ))
        })
    }

    pub(crate) fn is_read_by_this_thread(&self) -> bool {
        lock_mutex(&self.state).borrowers.contains(&Borrower::Read(std::thread::current().id()))
    }

    /// Gives `None` if no connection came free in time.
    fn lend(self: &Arc<Self>, borrower: Borrower, patience: Duration) -> Result<Option<Snapshot>> {
        let is_full = |state: &mut PoolState| self.is_server() && !state.has_room_for(borrower);
        let waited = self.returned.wait_timeout_while(lock_mutex(&self.state), patience, is_full);
        let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        if waited.timed_out() {
            return Ok(None);
        }
        state.borrowers.push(borrower);
        let mut snapshot = Snapshot { store: state.idle.pop(), pool: self.clone(), borrower };
        drop(state);
        if snapshot.store.is_none() {
            snapshot.store = Some(Store::connect(&self.location)?);
        }
        snapshot.begin_read().map(|()| Some(snapshot))
    }

    fn is_server(&self) -> bool {
        self.location.path().is_none()
    }
}

impl Deref for Snapshot {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store.as_ref().expect("it has its connection until it is dropped")
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let store = self.store.take().inspect(Store::roll_back);
        let mut state = lock_mutex(&self.pool.state);
        if let Some(at) = state.borrowers.iter().position(|one| *one == self.borrower) {
            state.borrowers.swap_remove(at);
        }
        let most_idle = if self.pool.is_server() { SERVER_READERS } else { IDLE_FILES };
        if state.idle.len() < most_idle {
            state.idle.extend(store);
        }
        // Reads and streams wait for different room, so waking only one might wake the wrong one.
        self.pool.returned.notify_all();
    }
}
