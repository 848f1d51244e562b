//! The handle on a catalog, through which every operation reaches the store.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tempfile::TempDir;
use tributary_model::{EntryName, Types};

use super::definitions::Definitions;
use super::lease::Leases;
use super::lock::{Lock, Locks};
use super::pool::{Pool, Snapshot};
use super::queue::{WaitingWrites, WriteLimits};
use super::writer::{Pending, Priority, Writer};
use crate::access::author::Author;
use crate::access::rights::{Caller, Rights};
use crate::data::lease::Fence;
use crate::error::{Error, Result};
use crate::mutex::hold;
use crate::store::Store;
use crate::store::location::{Backend, Location, Server};
use crate::store::lock_files::Files;

/// How long a probe waits for a connection to read with, and then for its turn to write.
const PROBE_READ: Duration = Duration::from_secs(2);
const PROBE_WRITE: Duration = Duration::from_millis(200);

/// A catalog. Clones share one writer.
#[derive(Clone)]
pub struct Catalog {
    shared: Arc<Shared>,
    /// Without one, everything is allowed.
    caller: Option<Arc<Caller>>,
    rehearses: bool,
    expected: Option<Arc<(EntryName, Timestamp)>>,
    fence: Option<Fence>,
    write_limits: Option<WriteLimits>,
    pub(crate) after_run: Option<i64>,
}

struct Shared {
    location: Location,
    definitions: Arc<Definitions>,
    pool: Arc<Pool>,
    /// Started by the first write.
    writer: Mutex<Option<Writer>>,
    waiting: WaitingWrites,
    has_written: AtomicBool,
    /// Started by the first write or lock.
    locks: Mutex<Option<Locks>>,
    /// Dropped last, once the writer has closed its files.
    scratch: Option<TempDir>,
}

impl Catalog {
    /// An empty catalog that is deleted when dropped.
    pub fn scratch() -> Result<Self> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::at(&std::env::temp_dir(), error))?;
        let location = Location::file(folder.path().join("catalog.db"));
        Ok(Self::new(location.clone(), Store::prepare(&location)?, Some(folder)))
    }

    pub(crate) fn new(location: Location, store: Store, scratch: Option<TempDir>) -> Self {
        let shared = Shared {
            definitions: Arc::new(Definitions::new()),
            pool: Pool::new(location.clone(), store),
            location,
            writer: Mutex::default(),
            waiting: WaitingWrites::default(),
            has_written: AtomicBool::new(false),
            locks: Mutex::default(),
            scratch,
        };
        Self {
            shared: Arc::new(shared),
            caller: None,
            rehearses: false,
            expected: None,
            fence: None,
            write_limits: None,
            after_run: None,
        }
    }

    /// Whether there was a store to open.
    pub fn is_stored(&self) -> bool {
        self.shared.scratch.is_none()
    }

    /// A handle whose writes fail once another process has taken a lock over.
    #[must_use]
    pub fn under(&self, lock: &Lock) -> Self {
        Self { fence: lock.fence(), ..self.clone() }
    }

    /// A handle on which a sync does not begin if its source has had a run after this one.
    #[must_use]
    pub fn after_run(&self, after_run: Option<i64>) -> Self {
        Self { after_run, ..self.clone() }
    }

    /// Whether several daemons may serve its store.
    pub fn is_shared(&self) -> bool {
        self.server().is_some()
    }

    /// A handle that may do only what the caller may.
    #[must_use]
    pub fn acting_as(&self, caller: Arc<Caller>) -> Self {
        Self { caller: Some(caller), ..self.clone() }
    }

    /// A handle that may do everything, for work that has been allowed as a whole.
    #[must_use]
    pub(crate) fn unchecked(&self) -> Self {
        Self { caller: None, ..self.clone() }
    }

    /// A handle on which, if `rehearses`, people's writes are checked in full and then taken back.
    #[must_use]
    pub fn rehearsing(&self, rehearses: bool) -> Self {
        Self { rehearses, ..self.clone() }
    }

    /// A handle on which people's writes fail unless an entry was last changed at this time.
    #[must_use]
    pub fn expecting(&self, entry: EntryName, update_time: Timestamp) -> Self {
        Self { expected: Some(Arc::new((entry, update_time))), ..self.clone() }
    }

    /// A handle on which people's writes wait only within these limits.
    #[must_use]
    pub fn waiting_within(&self, limits: Option<WriteLimits>) -> Self {
        Self { write_limits: limits, ..self.clone() }
    }

    /// How many writes are waiting under [`Self::waiting_within`].
    pub fn waiting_writes(&self) -> usize {
        self.shared.waiting.count()
    }

    /// Whether this process has made a person's write, or has published insights.
    pub fn has_written(&self) -> bool {
        self.shared.has_written.load(Ordering::Relaxed)
    }

    pub(crate) fn note_written(&self) {
        self.shared.has_written.store(true, Ordering::Relaxed);
    }

    /// What this handle may do now.
    pub fn rights(&self) -> Result<Rights> {
        if self.caller.is_none() { Ok(Rights::default()) } else { Ok(self.snapshot()?.2) }
    }

    /// Fails unless the store can be opened, read and written. A long write of someone else's is no
    /// failure, as reads go on meanwhile.
    pub fn probe(&self) -> Result<()> {
        self.connect()?.definitions_digest()?;
        self.shared.pool.snapshot_within(PROBE_READ)?.definitions_digest()?;
        let write = self.write(Priority::Person, |store, _| store.try_writing())?;
        match write.wait_to_begin(Instant::now() + PROBE_WRITE) {
            Err(Error::TimedOut) => Ok(()),
            outcome => outcome,
        }
    }

    pub(crate) fn author(&self, user: &str) -> Result<Author> {
        Ok(Author::user(user, self.rights()?))
    }

    pub(crate) fn snapshot(&self) -> Result<(Snapshot, Arc<Types>, Rights)> {
        self.with_definitions(self.pooled()?)
    }

    pub(crate) fn snapshot_for_stream(&self) -> Result<(Snapshot, Arc<Types>, Rights)> {
        self.with_definitions(self.shared.pool.snapshot_for_stream()?)
    }

    fn with_definitions(&self, store: Snapshot) -> Result<(Snapshot, Arc<Types>, Rights)> {
        let (types, bindings) = self.shared.definitions.current(&store)?;
        Ok((store, types, Rights::new(self.caller.clone(), bindings)))
    }

    /// The types as this connection sees them.
    pub(crate) fn types(&self, store: &Store) -> Result<Arc<Types>> {
        Ok(self.shared.definitions.current(store)?.0)
    }

    pub(crate) fn pooled(&self) -> Result<Snapshot> {
        self.shared.pool.snapshot()
    }

    pub(crate) fn location(&self) -> &Location {
        &self.shared.location
    }

    /// That of a store that several daemons may share.
    pub(crate) fn server(&self) -> Option<&Server> {
        if let Backend::Postgres(server) = &self.location().0 { Some(server) } else { None }
    }

    pub(crate) fn locks(&self) -> Result<Locks> {
        let mut locks = hold(&self.shared.locks);
        let started = match (locks.take(), &self.location().0) {
            (Some(started), _) => started,
            (None, Backend::File(path)) => Locks::Files(Files::beside(path)),
            (None, Backend::Postgres(server)) => {
                Locks::Leases(Leases::start(self.location(), server)?)
            }
        };
        Ok(locks.insert(started).clone())
    }

    pub(crate) fn connect(&self) -> Result<Store> {
        Store::connect(self.location())
    }

    pub(crate) fn write<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<Pending<T>> {
        self.write_even_if_moved(priority, |store, types| {
            refuse_if_moved(store).and_then(|()| work(store, types))
        })
    }

    pub(crate) fn write_even_if_moved<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<Pending<T>> {
        let mut writer = hold(&self.shared.writer);
        // Without a lease of its own, a process that was paused as it wrote would hold up all others.
        let start = || self.locks().and_then(|_| self.connect()).map(Writer::start);
        let started = writer.take().map_or_else(start, Ok)?;
        let (types, fence) = (self.shared.definitions.clone(), self.fence.clone());
        Ok(writer.insert(started).submit(priority, move |store| {
            fence.iter().try_for_each(|fence| fence.check(store))?;
            work(store, &types.current(store)?.0)
        }))
    }

    /// Does a person's work in one transaction. A dry run does all of it, and then takes it back.
    pub(crate) fn transact<T: Send + 'static>(
        &self,
        dry_run: bool,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (dry_run, expected) = (dry_run || self.rehearses, self.expected.clone());
        let job = move |store: &Store, types: &Types| {
            if let Some((name, time)) = expected.as_deref() {
                let group = store.groups()?.into_iter().find(|group| group.name == name.group);
                let head =
                    group.map(|group| store.head_by_id(group.key, &name.id)).transpose()?.flatten();
                if head.is_some_and(|head| head.is_live() && head.update_time != *time) {
                    return Err(Error::stale(&name.dotted()));
                }
            }
            if !dry_run {
                return work(store, types);
            }
            store.rehearse(|| work(store, types))
        };
        debug_assert!(
            !self.shared.pool.is_read_by_this_thread(),
            "drop the `Reader` first: a write may wait for long, and others need its connection"
        );
        let limits = self.write_limits;
        let _waiting = limits.map(|it| self.shared.waiting.add(it.most_waiting)).transpose()?;
        let pending = self.write(Priority::Person, job)?;
        let done = match limits.and_then(|limits| limits.deadline) {
            Some(deadline) => pending.wait_to_begin(deadline),
            None => pending.wait(),
        }?;
        if !dry_run {
            self.note_written();
        }
        Ok(done)
    }
}

/// A write to the store that a catalog has left would be missing from the one that it went to.
pub(crate) fn refuse_if_moved(store: &Store) -> Result<()> {
    let Some(location) = store.moved_to()? else { return Ok(()) };
    Err(Error::Conflict(format!(
        "this store takes no writes, because `migrate` moved its catalog to {location}. Set `store` \
         under [catalog] to that. To go back to this store instead, without what was written there \
         since, run `tributary migrate --undo`"
    )))
}
