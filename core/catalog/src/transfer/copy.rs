//! Whole copies of a store: a backup, or a scratch copy to try a sync on.

use std::path::Path;

use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::store::Store;
use crate::store::location::Location;

/// Copies one store into an empty one. The copy is one transaction, which is left open: until
/// the caller commits the store that this returns, that store stays empty.
pub(super) fn copy_uncommitted(from: &Store, to: &Location) -> Result<Store> {
    let store = Store::prepare(to)?;
    store.begin_write()?;
    require_empty(&store, to)?;
    from.copy_into(&store)?;
    Ok(store)
}

pub(super) fn require_empty(store: &Store, location: &Location) -> Result<()> {
    if store.is_empty()? {
        return Ok(());
    }
    Err(Error::Conflict(format!("{location} already holds a catalog, and was left untouched")))
}

impl Catalog {
    /// A private copy of a store that is deleted when dropped: a place to try a sync.
    pub fn scratch_copy(of: &Location) -> Result<Self> {
        let copy = Self::scratch()?;
        if let Some(store) = Store::find(of)?.map(|store| store.upgraded(of)).transpose()? {
            store.snapshot(|| copy_uncommitted(&store, copy.location())?.commit())?;
        }
        copy.finish_upgrade()
    }

    /// Writes one snapshot, whoever is writing meanwhile, to a new file that is an embedded store.
    pub fn back_up(&self, file: &Path) -> Result<()> {
        let failed = |error| Error::at(file, error);
        // Beside another's log, the copy would be read as a part of that store.
        if file.exists()
            || file
                .with_file_name(format!("{}-wal", file.file_name().unwrap_or_default().display()))
                .exists()
        {
            return Err(Error::AlreadyExists(format!(
                "{} already exists, and was left untouched",
                file.display()
            )));
        }
        let folder = std::path::absolute(file).map_err(failed)?.with_file_name("");
        std::fs::read_dir(&folder).map_err(|error| Error::at(&folder, error))?;
        let scratch = tempfile::Builder::new()
            .prefix(".tributary-backup-")
            .tempdir_in(&folder)
            .map_err(failed)?;
        let draft = scratch.path().join("catalog.db");
        copy_uncommitted(&*self.pooled()?, &Location::file(&draft))?.commit()?;
        // Closing the last connection moves the log into the file, unless the disk is full.
        if scratch.path().join("catalog.db-wal").exists() {
            return Err(Error::at(file, "it could not be written whole; is the disk full?"));
        }
        std::fs::rename(&draft, file)
            .and_then(|()| std::fs::File::open(folder)?.sync_all())
            .map_err(failed)
    }
}
