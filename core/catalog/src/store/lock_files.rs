//! Lock files beside an embedded store. The system frees a lock when its process dies.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The folder of lock files beside a store.
#[derive(Clone)]
pub(crate) struct LockFiles(PathBuf);

impl LockFiles {
    pub(crate) fn beside(store: &Path) -> Self {
        // Two paths to one store must lead to one lock.
        let store = store.canonicalize().unwrap_or_else(|_| store.into());
        Self(store.with_added_extension("locks"))
    }

    /// Waits for the lock that a writer holds while it waits for SQLite's own. The writer ahead
    /// must pass through here before its next transaction, so it can't starve the others, as it
    /// could under SQLite's retries.
    pub(crate) fn wait_for_turn(&self) -> Result<File> {
        let file = self.open("writer")?;
        file.lock().map(|()| file).map_err(|error| Error::at(&self.0, error))
    }

    /// Takes a lock, unless another process has it. Closing the file frees it.
    pub(crate) fn take(&self, name: &str) -> Result<Option<File>> {
        let file = self.open(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::at(&self.0, error)),
        }
    }

    pub(crate) fn is_held(&self, name: &str) -> bool {
        self.open(name).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn open(&self, name: &str) -> Result<File> {
        fs::create_dir_all(&self.0)
            .and_then(|()| File::options().create(true).append(true).open(self.0.join(name)))
            .map_err(|error| Error::at(&self.0, error))
    }
}
