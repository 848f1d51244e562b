//! Moving a catalog to another store, and going back.

use super::copy::fill;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;
use crate::store::location::Location;

impl Catalog {
    /// Copies all of it into an empty store, while nothing else may write. The old store can then
    /// only be read.
    pub fn migrate(&self, to: &Location) -> Result<()> {
        if self.location() == to {
            return Err(Error::Conflict(format!("the catalog is already in {to}")));
        }
        if self.is_served()? {
            return Err(Error::Conflict("a daemon is serving this store, and what it wrote later would stay behind; stop it first".into()));
        }
        let locks = self.locks()?;
        let sources = self.read()?.source_names().collect::<Vec<_>>();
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
