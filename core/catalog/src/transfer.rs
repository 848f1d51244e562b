//! Whole copies of a store: to try a sync on, to keep, or to move to.

use std::path::Path;

use crate::Catalog;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::store::Store;
use crate::writer::Priority;

/// A write to the store that a catalog has left would be missing from the one that it went to.
pub(crate) fn refuse_if_moved(store: &Store) -> Result<()> {
    let Some(location) = store.moved_to()? else { return Ok(()) };
    Err(Error::Conflict(format!(
        "this store takes no writes, because `migrate` moved its catalog to {location}. Set `store` \
         under [catalog] to that. To go back to this store instead, without what was written there \
         since, run `tributary migrate --undo`"
    )))
}

/// Fills an empty store in one transaction, so a copy that is cut off leaves it empty.
fn fill(from: &Store, to: &Location) -> Result<()> {
    let store = Store::prepare(to)?;
    store.begin_write()?;
    if !store.is_empty()? {
        return Err(Error::Conflict(format!(
            "{to} already holds a catalog, and was left untouched"
        )));
    }
    from.copy_into(&store).and_then(|()| store.commit())
}

impl Catalog {
    /// A private copy of a store that is deleted when dropped: a place to try a sync.
    pub fn scratch_copy(of: &Location) -> Result<Self> {
        let copy = Self::scratch()?;
        if let Some(store) = Store::find(of)?.map(|store| store.upgraded(of)).transpose()? {
            store.snapshot(|| fill(&store, copy.location()))?;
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
        fill(&*self.pooled()?, &Location::file(&draft))?;
        // Closing the last connection moves the log into the file, unless the disk is full.
        if scratch.path().join("catalog.db-wal").exists() {
            return Err(Error::at(file, "it could not be written whole; is the disk full?"));
        }
        std::fs::rename(&draft, file)
            .and_then(|()| std::fs::File::open(folder)?.sync_all())
            .map_err(failed)
    }

    /// Copies all of it into an empty store, while nothing else may write. The old store can then
    /// only be read.
    pub fn migrate(&self, to: &Location) -> Result<()> {
        if self.location() == to {
            return Err(Error::Conflict(format!("the catalog is already in {to}")));
        }
        if self.is_served()? {
            return Err(Error::Conflict("a daemon is serving this store, and what it wrote later would stay behind; stop it first".into()));
        }
        let (locks, sources) = (self.locks()?, self.read()?.source_names().collect::<Vec<_>>());
        let _held =
            sources.iter().map(|source| locks.source(source)).collect::<Result<Vec<_>>>()?;
        let to = to.clone();
        let copy_and_close = move |store: &Store, _: &_| {
            fill(store, &to)?;
            let absolute = to.path().and_then(|path| std::path::absolute(path).ok());
            store.set_moved_to(Some(absolute.map_or(to, Location::file).to_string()))
        };
        self.transact(false, copy_and_close)
    }

    /// Lets a store take writes again after [`Self::migrate`]. Gives where the catalog had gone.
    pub fn undo_migration(&self) -> Result<String> {
        let reopen = |store: &Store, _: &_| {
            let location = store.moved_to()?;
            store.set_moved_to(None)?;
            location
                .ok_or_else(|| Error::Conflict("the catalog was not moved from this store".into()))
        };
        self.write_even_if_moved(Priority::Person, reopen)?.wait()
    }
}
