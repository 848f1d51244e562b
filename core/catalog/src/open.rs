//! Opening a catalog, which finishes any upgrade of its store.

use crate::error::Result;
use crate::handle::catalog::{Catalog, refuse_if_moved};
use crate::store::Store;
use crate::store::location::Location;

impl Catalog {
    /// Opens a store to write to, making or upgrading it if need be.
    pub fn open(location: &Location) -> Result<Self> {
        let store = Store::prepare(location)?;
        refuse_if_moved(&store)?;
        Self::new(location.clone(), store, None).finish_upgrade()
    }

    /// Opens a store. If there is none, the catalog is empty and no store is made.
    pub fn open_existing(location: &Location) -> Result<Self> {
        match Store::find(location)? {
            Some(store) => {
                Self::new(location.clone(), store.upgraded(location)?, None).finish_upgrade()
            }
            None => Self::scratch(),
        }
    }
}
