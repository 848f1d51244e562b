//! Lock files beside an embedded store. The system frees a lock when its process dies.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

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
