//! The handle that every door calls.

use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use tributary_catalog::{Caller, Catalog, Reader, Rights, WriteLimits};
use tributary_model::{EntryName, Home};

use crate::config::Config;
use crate::daemon::Daemon;
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;

/// How often a read-then-write is tried while others keep changing what it read.
pub(crate) const TRIES: usize = 100;

/// Tributary, as one user may use it under one reading of the configuration.
#[derive(Clone)]
pub struct Service {
    pub(crate) config: Arc<Config>,
    /// The name that the change log gives the user.
    pub(crate) user: String,
    /// Without one, the user may do everything.
    caller: Option<Arc<Caller>>,
    /// Opened by the first call that needs it.
    store: Arc<Mutex<Option<Catalog>>>,
    /// The daemon that this runs in, unless it runs in a command's own process.
    pub(crate) daemon: Option<Arc<Daemon>>,
    pub(crate) is_rehearsal: bool,
    expected: Option<(EntryName, Timestamp)>,
    write_limits: Option<WriteLimits>,
}

impl Service {
    /// For a command that works on the store itself. Whoever can do that may do everything.
    pub fn new(config: Arc<Config>, user: String) -> Self {
        Self {
            config,
            user,
            caller: None,
            store: Arc::default(),
            daemon: None,
            is_rehearsal: false,
            expected: None,
            write_limits: None,
        }
    }

    /// For a request to a daemon. A daemon with no principals has no callers.
    pub(crate) fn in_daemon(daemon: &Arc<Daemon>, caller: Option<Arc<Caller>>) -> Self {
        let current = daemon.current();
        let user = caller.as_ref().map_or("local", |caller| &caller.name).into();
        let most_waiting = current.settings.limits.requests;
        Self {
            caller,
            store: Arc::new(Mutex::new(Some(daemon.catalog.clone()))),
            daemon: Some(daemon.clone()),
            write_limits: Some(WriteLimits { deadline: None, most_waiting }),
            ..Self::new(current.config.clone(), user)
        }
    }

    /// The user's name.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// The user's name, if they signed in as a principal.
    pub fn principal(&self) -> Option<&str> {
        self.caller.as_ref().map(|caller| caller.name.as_str())
    }

    /// The project and the location of whatever names none.
    pub fn home(&self) -> Result<Home> {
        self.config.default_home()
    }

    /// Takes a snapshot of what the user may read. Drop it before a write, which may have to wait.
    pub fn read(&self) -> Result<Reader> {
        Ok(self.catalog()?.read()?)
    }

    /// Takes a snapshot that stays open while a client reads at its own pace.
    pub fn read_for_stream(&self) -> Result<Reader> {
        Ok(self.catalog()?.read_for_stream()?)
    }

    /// Whether this thread holds a snapshot from [`Self::read`]. It must then wait for no client.
    pub fn is_reading(&self) -> bool {
        lock(&self.store).as_ref().is_some_and(Catalog::is_read_by_this_thread)
    }

    /// A handle on which, if `is_rehearsal`, writes are checked in full and then taken back.
    #[must_use]
    pub fn rehearsing(&self, is_rehearsal: bool) -> Self {
        Self { is_rehearsal, ..self.clone() }
    }

    /// A handle whose writes fail unless the entry was last changed at this time.
    #[must_use]
    pub fn expecting(&self, entry: EntryName, update_time: Timestamp) -> Self {
        Self { expected: Some((entry, update_time)), ..self.clone() }
    }

    /// A handle whose writes are dropped if they have not begun by the deadline. With `None`, they
    /// wait for as long as it takes.
    #[must_use]
    pub fn with_deadline(&self, deadline: Option<std::time::Instant>) -> Self {
        let write_limits = self.write_limits.map(|limits| WriteLimits { deadline, ..limits });
        Self { write_limits, ..self.clone() }
    }

    /// Runs `edit`, which reads an entry and then makes one write through the handle that it is
    /// given. If someone else changes the entry in between, that write fails and `edit` runs again.
    pub fn read_then_write<T, E: From<Error>>(
        &self,
        entry: &EntryName,
        edit: impl Fn(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut version = self.update_time(entry)?;
        let mut tries = 1;
        loop {
            let expected = version.map(|time| (entry.clone(), time));
            let outcome = edit(&Self { expected, ..self.clone() });
            if outcome.is_ok() || tries == TRIES {
                return outcome;
            }
            let latest = self.update_time(entry)?;
            if latest == version {
                return outcome;
            }
            version = latest;
            tries += 1;
        }
    }

    /// `None` if the user finds no such entry.
    fn update_time(&self, entry: &EntryName) -> Result<Option<Timestamp>> {
        match self.read()?.entry(entry).map_err(Error::from) {
            Ok(entry) => Ok(entry.update_time),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Denied) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub(crate) fn rights(&self) -> Result<Rights> {
        match self.caller {
            Some(_) => Ok(self.catalog()?.rights()?),
            None => Ok(Rights::default()),
        }
    }

    /// The catalog as the user may use it. If there is no store, it is empty and none is made.
    pub(crate) fn catalog(&self) -> Result<Catalog> {
        let mut catalog = self.whole_catalog()?;
        if let Some(caller) = &self.caller {
            catalog = catalog.acting_as(caller.clone());
        }
        if let Some((entry, update_time)) = self.expected.clone() {
            catalog = catalog.expecting(entry, update_time);
        }
        Ok(catalog.rehearsing(self.is_rehearsal).waiting_within(self.write_limits))
    }

    /// As [`Self::catalog`], for a write that can be the first of all. Unless that write is a dry
    /// run, this makes the store.
    pub(crate) fn catalog_to_fill(&self, is_dry_run: bool) -> Result<Catalog> {
        let mut store = lock(&self.store);
        if !is_dry_run && !store.as_ref().is_some_and(Catalog::is_stored) {
            *store = Some(Catalog::open(&self.config.store()?)?);
        }
        drop(store);
        self.catalog()
    }

    /// The catalog without the user's limits, for work that has been allowed as a whole.
    pub(crate) fn whole_catalog(&self) -> Result<Catalog> {
        let mut store = lock(&self.store);
        let catalog = match store.take() {
            Some(open) => open,
            None => Catalog::open_existing(&self.config.store()?)?,
        };
        Ok(store.insert(catalog).clone())
    }

    pub(crate) fn has_written(&self) -> bool {
        lock(&self.store).as_ref().is_some_and(Catalog::has_written)
    }

    /// The daemon, for work that outlasts its request.
    pub(crate) fn daemon(&self) -> Result<&Arc<Daemon>> {
        self.daemon.as_ref().ok_or_else(|| Error::conflict("only `tributary serve` does this"))
    }
}

/// Repeats a read-then-write of a scan or a feed for as long as someone else gets in between.
pub(crate) fn until_not_stale<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    for _ in 1..TRIES {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::Stale => {}
            outcome => return outcome,
        }
    }
    attempt()
}
