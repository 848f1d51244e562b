//! Opening a catalog, and the handle that its operations hang on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tempfile::TempDir;
use tributary_model::Types;

use crate::error::{Error, Result};
use crate::lock::Locks;
use crate::sqlite::Store;
use crate::writer::{Pending, Priority, Writer};

/// A catalog. Clones share one writer.
#[derive(Clone)]
pub struct Catalog(Arc<Shared>);

struct Shared {
    path: PathBuf,
    types: Arc<TypeCache>,
    locks: Locks,
    /// Started by the first write.
    writer: OnceLock<Result<Writer>>,
    /// Dropped last, once the writer has closed its files.
    _scratch: Option<TempDir>,
}

impl Catalog {
    /// Opens the store at `path`, making or migrating it if need be.
    pub fn open(path: &Path) -> Result<Self> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(|error| Error::at(folder, error))?;
        }
        Self::open_in(path.into(), None)
    }

    /// Opens the store at `path`. If there is none, the catalog is empty and no store is made.
    pub fn open_existing(path: &Path) -> Result<Self> {
        if path.exists() { Self::open(path) } else { Self::scratch_copy(path) }
    }

    /// A private copy of the store at `path` that is deleted when dropped: a place to try a sync.
    pub fn scratch_copy(path: &Path) -> Result<Self> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::at(&std::env::temp_dir(), error))?;
        let copy = folder.path().join("catalog.db");
        if path.exists() {
            Store::copy(path, &copy)?;
        }
        Self::open_in(copy, Some(folder))
    }

    fn open_in(path: PathBuf, scratch: Option<TempDir>) -> Result<Self> {
        Store::prepare(&path)?;
        let locks = Locks::beside(&path);
        Ok(Self(Arc::new(Shared {
            path,
            types: Arc::new(TypeCache(Mutex::new((0, Arc::new(Types::system()))))),
            locks,
            writer: OnceLock::new(),
            _scratch: scratch,
        })))
    }

    /// The types as this connection sees them.
    pub(crate) fn types(&self, store: &Store) -> Result<Arc<Types>> {
        self.0.types.current(store)
    }

    pub(crate) fn locks(&self) -> &Locks {
        &self.0.locks
    }

    pub(crate) fn connect(&self) -> Result<Store> {
        Store::connect(&self.0.path)
    }

    pub(crate) fn write<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<Pending<T>> {
        let start = || Ok(Writer::start(self.connect()?.for_writing()?, self.0.locks.clone()));
        let writer = self.0.writer.get_or_init(start).as_ref().map_err(Error::clone)?;
        let types = self.0.types.clone();
        Ok(writer.submit(priority, move |store| work(store, &*types.current(store)?)))
    }

    /// Does a person's work in one transaction. A dry run does all of it, and then takes it back.
    pub(crate) fn transact<T: Send + 'static>(
        &self,
        dry_run: bool,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let job = move |store: &Store, types: &Types| {
            if !dry_run {
                return work(store, types);
            }
            store.rehearse(|| work(store, types))
        };
        self.write(Priority::Person, job)?.wait()
    }
}

/// The types under the digest of definitions that was last seen.
struct TypeCache(Mutex<(i64, Arc<Types>)>);

impl TypeCache {
    fn current(&self, store: &Store) -> Result<Arc<Types>> {
        let digest = store.definitions_digest()?;
        let mut cached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if cached.0 != digest {
            let mut types = Types::system();
            store.definitions()?.into_iter().for_each(|defined| types.insert(defined.definition));
            *cached = (digest, Arc::new(types));
        }
        Ok(cached.1.clone())
    }
}
