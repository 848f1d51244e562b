//! Moving a catalog to another store, and going back.

use super::copy::{copy_uncommitted, require_empty};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;
use crate::store::location::Location;

/// How the old store names the new one. A path is made absolute, as it is read from anywhere.
fn mark_for(to: &Location) -> String {
    match to.path().and_then(|path| std::path::absolute(path).ok()) {
        Some(path) => Location::file(path).to_string(),
        None => to.to_string(),
    }
}

impl Catalog {
    /// Copies all of it into an empty store, while nothing else may write. The old store can then
    /// only be read.
    ///
    /// The old store is marked as moved before the copy begins, so at no moment do both take writes.
    /// A migration that was cut off can be run again, or undone.
    pub fn migrate(&self, to: &Location) -> Result<()> {
        if self.location() == to {
            return Err(Error::Conflict(format!("the catalog is already in {to}")));
        }
        if self.is_served()? {
            return Err(Error::Conflict("a daemon is serving this store, and what it wrote later would stay behind; stop it first".into()));
        }
        let locks = self.locks()?;
        let sources: Vec<_> = self.read()?.source_names().collect();
        let _held =
            sources.iter().map(|source| locks.source(source)).collect::<Result<Vec<_>>>()?;

        let is_resumed = self.pooled()?.moved_to()? == Some(mark_for(to));
        if !is_resumed {
            self.mark_as_moved(to)?;
        }
        let to = to.clone();
        let copy = move |store: &Store, _: &_| {
            if store.moved_to()? != Some(mark_for(&to)) {
                return Err(Error::Conflict("another process undid this migration".into()));
            }
            let copied = match copy_uncommitted(store, &to).map(|target| target.commit()) {
                // The connection was lost in the commit, so the copy may exist, and the mark must stay.
                Ok(Err(error @ Error::Unavailable(_))) => return Err(error),
                Ok(committed) => committed,
                Err(error) => Err(error),
            };
            // An earlier run's mark stays too: that run may have finished.
            if copied.is_err() && !is_resumed {
                store.set_moved_to(None)?;
            }
            Ok(copied)
        };
        self.write_even_if_moved(Priority::Person, copy)?.wait()?
    }

    /// From here on, the store takes no writes.
    fn mark_as_moved(&self, to: &Location) -> Result<()> {
        let to = to.clone();
        self.transact(false, move |store, _| {
            require_empty(&Store::prepare(&to)?, &to)?;
            store.set_moved_to(Some(mark_for(&to)))
        })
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
