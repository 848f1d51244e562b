//! Leases: how the processes that share a PostgreSQL store share its work.
//!
//! A thread renews all of a process's leases. One that lapses may be taken by another process, and each
//! write that is made under it checks, in its own transaction, that none has.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tributary_model::{Cancel, Cause};

use crate::data::lease::Fence;
use crate::error::{Error, Result};
use crate::mutex::lock_mutex;
use crate::store::Store;
use crate::store::leases::Renewal;
use crate::store::location::{Location, PostgresServer};

/// Leases are renewed at least this often. Each renewal also publishes progress, and reads requests to stop.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(500);

impl Fence {
    /// Fails if another process has taken the lease over.
    pub(crate) fn check(&self, store: &Store) -> Result<()> {
        match store.is_lease_held(self)? {
            true => Ok(()),
            false => Err(Error::Conflict(format!(
                "this process fell silent, and another took over `{}`",
                self.name
            ))),
        }
    }
}

/// The work that is done under a lease.
pub(crate) struct LeasedWork {
    /// Asked if the lease is lost, or if someone asks its holder to stop.
    pub(crate) cancel: Cancel,
    /// Gives the progress to publish with each renewal.
    pub(crate) progress: Box<dyn Fn() -> String + Send + Sync>,
}

struct HeldLease {
    name: String,
    work: Option<LeasedWork>,
}

/// The leases that this process holds.
pub(crate) struct Leases {
    server: Arc<PostgresServer>,
    store: Mutex<Store>,
    /// By token.
    held: Mutex<HashMap<i64, HeldLease>>,
    /// The process's own lease. While it is renewed, the others know that the process is not paused.
    own: Fence,
}

impl Leases {
    pub(crate) fn start(location: &Location, server: &Arc<PostgresServer>) -> Result<Arc<Self>> {
        let store = Store::connect(location)?;
        let own = Fence::new(&server.process);
        store.take_lease(&own, &server.process, server.lease_duration)?;
        let leases = Arc::new(Self {
            server: server.clone(),
            store: store.into(),
            held: Mutex::default(),
            own,
        });
        let weak = Arc::downgrade(&leases);
        let interval = RENEWAL_INTERVAL.min(server.lease_duration / 4);
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(interval);
                let Some(leases) = Weak::upgrade(&weak) else { return };
                // If the store can't be reached, the writes will report that.
                drop(leases.renew());
            }
        });
        Ok(leases)
    }

    pub(crate) fn take(&self, name: &str) -> Result<Option<Fence>> {
        let fence = Fence::new(name);
        let store = lock_mutex(&self.store);
        let is_own = lock_mutex(&self.held).values().any(|held| held.name == name);
        if is_own || !store.take_lease(&fence, &self.server.process, self.server.lease_duration)? {
            return Ok(None);
        }
        lock_mutex(&self.held).insert(fence.token, HeldLease { name: name.into(), work: None });
        Ok(Some(fence))
    }

    /// Gives a lease up. If the store can't be reached, the lease lapses by itself.
    pub(crate) fn release(&self, fence: &Fence) {
        let store = lock_mutex(&self.store);
        lock_mutex(&self.held).remove(&fence.token);
        drop(store.release_lease(fence));
    }

    pub(crate) fn is_held(&self, fence: &Fence) -> bool {
        lock_mutex(&self.held).contains_key(&fence.token)
    }

    /// Ties work to a lease that this process holds.
    pub(crate) fn watch(&self, name: &str, work: LeasedWork) {
        if let Some(lease) = lock_mutex(&self.held).values_mut().find(|lease| lease.name == name) {
            lease.work = Some(work);
        }
    }

    pub(crate) fn ask_to_stop(&self, name: &str, user: &str) -> Result<()> {
        lock_mutex(&self.store).ask_holder_to_stop(name, user)
    }

    /// Renews every lease, and cancels the work of those that are lost or were asked to stop.
    fn renew(&self) -> Result<()> {
        let store = lock_mutex(&self.store);
        store.take_lease(&self.own, &self.server.process, self.server.lease_duration)?;
        let progress = |lease: &HeldLease| match &lease.work {
            Some(work) => (work.progress)(),
            None => String::new(),
        };
        let notes: Vec<_> =
            lock_mutex(&self.held).iter().map(|(token, lease)| (*token, progress(lease))).collect();
        let renewed = store.renew_leases(&notes, self.server.lease_duration)?;
        lock_mutex(&self.held).retain(|token, lease| {
            let renewal = renewed.iter().find(|renewal| renewal.token == *token);
            let reason_to_stop = match renewal {
                Some(Renewal { stopped_by, .. }) => stopped_by.clone().map(Cause::Person),
                None => Some(Cause::Shutdown),
            };
            if let (Some(work), Some(cause)) = (&lease.work, reason_to_stop) {
                work.cancel.ask(cause);
            }
            renewal.is_some()
        });
        store.evict_lapsed()
    }
}

impl Drop for Leases {
    fn drop(&mut self) {
        drop(lock_mutex(&self.store).release_lease(&self.own));
    }
}
