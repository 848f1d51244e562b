//! Locks between processes: files beside an embedded store, which the system frees when their holder
//! dies, or leases in a PostgreSQL store.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tributary_model::{Cancel, SourceName};

use crate::Catalog;
use crate::error::{Error, Result};
use crate::lease::{Fence, Leased, Leases};

/// No holder leaves what it guards half changed, so a panic elsewhere is no reason to stop.
pub(crate) fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held until dropped.
#[derive(Default)]
pub struct Lock {
    _file: Option<File>,
    lease: Option<(Arc<Leases>, Fence)>,
}

impl Lock {
    /// Whether another process is known to have taken it over.
    pub fn is_lost(&self) -> bool {
        self.lease.as_ref().is_some_and(|(leases, fence)| !leases.is_held(fence))
    }

    pub(crate) fn fence(&self) -> Option<Fence> {
        self.lease.as_ref().map(|(_, fence)| fence.clone())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some((leases, fence)) = &self.lease {
            leases.release(fence);
        }
    }
}

/// The name of the lease that a sync, a purge or a rename of a source takes.
pub fn source_lease(source: &SourceName) -> String {
    format!("source-{source}")
}

#[derive(Clone)]
pub(crate) enum Locks {
    Files(Files),
    Leases(Arc<Leases>),
}

impl Locks {
    pub(crate) fn take(&self, name: &str) -> Result<Option<Lock>> {
        Ok(match self {
            Self::Files(files) => {
                files.take(name)?.map(|file| Lock { _file: Some(file), lease: None })
            }
            Self::Leases(leases) => leases
                .take(name)?
                .map(|fence| Lock { _file: None, lease: Some((leases.clone(), fence)) }),
        })
    }

    /// Keeps every other sync, purge and rename away from a source.
    pub(crate) fn source(&self, source: &SourceName) -> Result<Lock> {
        // Asking whether a file is locked takes it for an instant, and a server takes as long to see that a process died.
        for _ in 0..10 {
            match self.take(&source_lease(source))? {
                Some(lock) => return Ok(lock),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        Err(Error::Stale(format!(
            "another sync of `{source}` is already running, or it is being purged or renamed"
        )))
    }
}

/// The folder of lock files beside a store.
#[derive(Clone)]
pub(crate) struct Files(PathBuf);

impl Files {
    pub(crate) fn beside(store: &Path) -> Self {
        // Two paths to one store must lead to one lock.
        let store = store.canonicalize().unwrap_or_else(|_| store.into());
        Self(store.with_added_extension("locks"))
    }

    /// A writer holds this while it waits for the store. The writer ahead then can't begin again
    /// first, as it would under SQLite's own retries.
    pub(crate) fn turnstile(&self) -> Result<File> {
        let file = self.open("writer")?;
        file.lock().map(|()| file).map_err(|error| Error::at(&self.0, error))
    }

    fn take(&self, name: &str) -> Result<Option<File>> {
        let file = self.open(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::at(&self.0, error)),
        }
    }

    fn is_held(&self, name: &str) -> bool {
        self.open(name).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn open(&self, name: &str) -> Result<File> {
        fs::create_dir_all(&self.0)
            .and_then(|()| File::options().create(true).append(true).open(self.0.join(name)))
            .map_err(|error| Error::at(&self.0, error))
    }
}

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
