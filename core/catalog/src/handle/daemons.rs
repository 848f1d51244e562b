//! How daemons that share a store know of each other, and divide its work.

use tributary_model::{Cancel, SourceName};

use super::catalog::Catalog;
use super::lease::LeasedWork;
use super::lock::{Lock, Locks, source_lease};
use crate::data::lease::LiveLease;
use crate::error::{Error, Result};
use crate::store::lock_files::LockFiles;

/// The name of an embedded store's one daemon lock, and the start of each daemon's lease in
/// PostgreSQL.
const DAEMON: &str = "daemon";

impl Catalog {
    /// Registers this process as one of the store's daemons, until the lock is dropped. An embedded
    /// store can have only one.
    pub fn register_daemon(&self) -> Result<Lock> {
        let name =
            self.server().map_or(DAEMON.into(), |server| format!("{DAEMON} {}", server.process));
        self.locks()?
            .take(&name)?
            .ok_or_else(|| Error::Conflict("another daemon is already serving this store".into()))
    }

    /// Whether a piece of work is assigned to this daemon. Each live daemon hashes its name with the
    /// work's, and the highest hash wins, so all agree and each gets about the same share.
    pub fn is_assigned_here(&self, work: &str) -> Result<bool> {
        let Some(server) = self.server() else { return Ok(true) };
        let hash = |daemon: &LiveLease| {
            xxhash_rust::xxh3::xxh3_64(format!("{} {work}", daemon.name).as_bytes())
        };
        let winner = self.live_leases(DAEMON)?.into_iter().max_by_key(hash);
        Ok(winner.is_none_or(|daemon| daemon.name.ends_with(&server.process)))
    }

    /// Takes the lease on a piece of a daemon's work, unless another daemon has it.
    pub fn lease(&self, name: &str) -> Result<Option<Lock>> {
        self.server().map_or(Ok(Some(Lock::default())), |_| self.locks()?.take(name))
    }

    /// Ties work to a lease that this process holds. Each renewal publishes what `note` gives.
    /// `cancel` is asked if the lease is lost, or if someone asks its holder to stop.
    pub fn watch_lease(
        &self,
        name: &str,
        cancel: Cancel,
        note: impl Fn() -> String + Send + Sync + 'static,
    ) {
        if let Ok(Locks::Leases(leases)) = self.locks() {
            leases.watch(name, LeasedWork { cancel, progress: Box::new(note) });
        }
    }

    /// The live leases whose names start with the prefix. An embedded store has none.
    pub fn live_leases(&self, prefix: &str) -> Result<Vec<LiveLease>> {
        self.server().map_or(Ok(Vec::new()), |_| self.pooled()?.leases(prefix))
    }

    /// Asks whoever holds a lease to stop its work.
    pub fn ask_to_stop(&self, name: &str, user: &str) -> Result<()> {
        match self.locks()? {
            Locks::Leases(leases) => leases.ask_to_stop(name, user),
            Locks::Files(_) => Ok(()),
        }
    }

    /// Whether any process holds a source's lock.
    pub(crate) fn is_busy(&self, source: &SourceName) -> Result<bool> {
        let name = source_lease(source);
        match self.location().path() {
            Some(path) => Ok(LockFiles::beside(path).is_held(&name)),
            None => Ok(self.live_leases(&name)?.iter().any(|lease| lease.name == name)),
        }
    }

    /// Whether a daemon serves the store. One that is paused counts too.
    pub(crate) fn is_served(&self) -> Result<bool> {
        match self.location().path() {
            Some(path) => Ok(LockFiles::beside(path).is_held(DAEMON)),
            None => self.pooled()?.has_connected_holder(DAEMON),
        }
    }
}
