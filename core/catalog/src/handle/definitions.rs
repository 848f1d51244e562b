//! A cache of the types and policies, which nearly every read and write needs.

use std::sync::{Arc, Mutex};

use tributary_model::Types;

use crate::access::rights::Bindings;
use crate::error::Result;
use crate::mutex::lock_mutex;
use crate::store::Store;

/// The types and the policies that were last read.
pub(super) struct DefinitionCache(Mutex<Cached>);

struct Cached {
    /// The store's digest of its definitions and policies, when these were read.
    digest: i64,
    types: Arc<Types>,
    bindings: Arc<Bindings>,
}

impl DefinitionCache {
    /// Those of a new store, whose digest is 0.
    pub(super) fn new() -> Self {
        let types = Arc::new(Types::system());
        Self(Mutex::new(Cached { digest: 0, types, bindings: Arc::default() }))
    }

    /// The types and policies as this connection sees them. They are read only if they changed.
    pub(super) fn current(&self, store: &Store) -> Result<(Arc<Types>, Arc<Bindings>)> {
        let digest = store.definitions_digest()?;
        let mut cached = lock_mutex(&self.0);
        if cached.digest != digest {
            let mut types = Types::system();
            store.definitions()?.into_iter().for_each(|defined| types.insert(defined.definition));
            let bindings = Arc::new(Bindings::new(store.policies()?));
            *cached = Cached { digest, types: Arc::new(types), bindings };
        }
        Ok((cached.types.clone(), cached.bindings.clone()))
    }
}
