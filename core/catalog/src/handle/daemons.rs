//! How daemons that share a store know of each other, and divide its work.

use std::sync::Arc;

use tributary_model::{Cancel, SourceName};

use super::catalog::Catalog;
use super::lock::{Lock, Locks, source_lease};
use crate::data::lease::Leased;
use crate::error::{Error, Result};
use crate::store::lock_files::Files;

const DAEMON: &str = "daemon";

impl Catalog {
    /// Counts this process among the store's daemons. An embedded store can have only one.
    pub fn claim(&self) -> Result<Lock> {
        let name =
            self.server().map_or(DAEMON.into(), |server| format!("{DAEMON} {}", server.process));
        self.locks()?
            .take(&name)?
            .ok_or_else(|| Error::Conflict("another daemon is already serving this store".into()))
    }

    /// Whether some piece of work falls to this daemon, of those that are alive. Each gets about the same share.
    pub fn falls_here(&self, work: &str) -> Result<bool> {
        let Some(server) = self.server() else { return Ok(true) };
        let draw = |daemon: &Leased| {
            xxhash_rust::xxh3::xxh3_64(format!("{} {work}", daemon.name).as_bytes())
        };
        let chosen = self.leased(DAEMON)?.into_iter().max_by_key(draw);
        Ok(chosen.is_none_or(|daemon| daemon.name.ends_with(&server.process)))
    }

    /// Takes the lease on a piece of a daemon's work, unless another daemon has it.
    pub fn lease(&self, name: &str) -> Result<Option<Lock>> {
        self.server().map_or(Ok(Some(Lock::default())), |_| self.locks()?.take(name))
    }

    /// Has `note` published for as long as this process holds a lease, and `cancel` asked if the lease
    /// is lost or someone asks its holder to stop.
    pub fn attend(
        &self,
        name: &str,
        cancel: Cancel,
        note: impl Fn() -> String + Send + Sync + 'static,
    ) {
        if let Ok(Locks::Leases(leases)) = self.locks() {
            leases.attend(name, cancel, Arc::new(note));
        }
    }

    /// The live leases whose names start so. An embedded store has none.
    pub fn leased(&self, prefix: &str) -> Result<Vec<Leased>> {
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
            Some(path) => Ok(Files::beside(path).is_held(&name)),
            None => Ok(self.leased(&name)?.iter().any(|lease| lease.name == name)),
        }
    }

    /// Whether any daemon serves the store, or is only paused.
    pub(crate) fn is_served(&self) -> Result<bool> {
        match self.location().path() {
            Some(path) => Ok(Files::beside(path).is_held(DAEMON)),
            None => self.pooled()?.has_connected_holder(DAEMON),
        }
    }
}
