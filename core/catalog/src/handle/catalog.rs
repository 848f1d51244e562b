//! The handle on a catalog, through which every operation reaches the store.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tempfile::TempDir;
use tributary_model::{EntryName, Types};

use super::definitions::DefinitionCache;
use super::lease::Leases;
use super::lock::{Lock, Locks};
use super::pool::{Pool, Snapshot};
use super::queue::{WaitingWrite, WaitingWrites, WriteLimits};
use super::writer::{Pending, Priority, Writer};
use crate::access::author::Author;
use crate::access::rights::{Caller, Rights};
use crate::data::lease::Fence;
use crate::error::{Error, Result};
use crate::mutex::lock_mutex;
use crate::store::Store;
use crate::store::location::{Backend, Location, PostgresServer};
use crate::store::lock_files::LockFiles;

/// How long a probe waits for a connection to read with, and then for its turn to write.
const PROBE_READ: Duration = Duration::from_secs(2);
const PROBE_WRITE: Duration = Duration::from_millis(200);

/// A catalog. Clones share one writer.
#[derive(Clone)]
pub struct Catalog {
    shared: Arc<Shared>,
    /// Without one, everything is allowed.
    caller: Option<Arc<Caller>>,
    /// See [`Self::rehearsing`].
    rehearses: bool,
    /// See [`Self::expecting`].
    expected: Option<Arc<ExpectedVersion>>,
    /// The lease that each write checks. See [`Self::fenced_by`].
    fence: Option<Fence>,
    /// See [`Self::waiting_within`].
    write_limits: Option<WriteLimits>,
    /// See [`Self::after_run`].
    pub(crate) after_run: Option<i64>,
}

/// An entry, and the time of its last change when the caller read it.
struct ExpectedVersion {
    entry: EntryName,
    update_time: Timestamp,
}

impl ExpectedVersion {
    fn check(&self, store: &Store) -> Result<()> {
        let group = store.groups()?.into_iter().find(|group| group.name == self.entry.group);
        let Some(group) = group else { return Ok(()) };
        match store.head_by_id(group.key, &self.entry.id)? {
            Some(head) if head.is_live() && head.update_time != self.update_time => {
                Err(Error::stale(&self.entry.dotted()))
            }
            _ => Ok(()),
        }
    }
}

/// One snapshot of the store, with the types and the caller's rights as they are in it.
pub(crate) struct View {
    pub(crate) store: Snapshot,
    pub(crate) types: Arc<Types>,
    pub(crate) rights: Rights,
}

/// What all clones of a handle have in common.
struct Shared {
    location: Location,
    definitions: Arc<DefinitionCache>,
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
            definitions: Arc::new(DefinitionCache::new()),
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

    /// A handle whose writes fail once another process has taken this lock over.
    #[must_use]
    pub fn fenced_by(&self, lock: &Lock) -> Self {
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
        Self { expected: Some(Arc::new(ExpectedVersion { entry, update_time })), ..self.clone() }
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

    /// Counts the caller as a waiting write until the result is dropped. It refuses if too many wait
    /// already. Call it before waiting for other work that writes, such as a sync.
    pub fn count_as_waiting(&self) -> Result<Option<WaitingWrite<'_>>> {
        self.write_limits.map(|limits| self.shared.waiting.add(limits.most_waiting)).transpose()
    }

    /// Whether this thread holds a `Reader`, other than one for a stream.
    pub fn is_read_by_this_thread(&self) -> bool {
        self.shared.pool.is_read_by_this_thread()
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
        if self.caller.is_none() { Ok(Rights::default()) } else { Ok(self.view()?.rights) }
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

    pub(crate) fn view(&self) -> Result<View> {
        self.view_of(self.pooled()?)
    }

    pub(crate) fn view_for_stream(&self) -> Result<View> {
        self.view_of(self.shared.pool.snapshot_for_stream()?)
    }

    fn view_of(&self, store: Snapshot) -> Result<View> {
        let (types, bindings) = self.shared.definitions.current(&store)?;
        Ok(View { store, types, rights: Rights::new(self.caller.clone(), bindings) })
    }

    /// The types as this connection sees them.
    pub(crate) fn types(&self, store: &Store) -> Result<Arc<Types>> {
        Ok(self.shared.definitions.current(store)?.0)
    }

    /// A snapshot on one of the pool's connections, with no check of rights.
    pub(crate) fn pooled(&self) -> Result<Snapshot> {
        self.shared.pool.snapshot()
    }

    pub(crate) fn location(&self) -> &Location {
        &self.shared.location
    }

    /// The settings of the store, if it is in PostgreSQL.
    pub(crate) fn server(&self) -> Option<&PostgresServer> {
        if let Backend::Postgres(server) = &self.location().0 { Some(server) } else { None }
    }

    pub(crate) fn locks(&self) -> Result<Locks> {
        let mut locks = lock_mutex(&self.shared.locks);
        let started = match (locks.take(), &self.location().0) {
            (Some(started), _) => started,
            (None, Backend::File(path)) => Locks::Files(LockFiles::beside(path)),
            (None, Backend::Postgres(server)) => {
                Locks::Leases(Leases::start(self.location(), server)?)
            }
        };
        Ok(locks.insert(started).clone())
    }

    /// A new connection, outside the pool.
    pub(crate) fn connect(&self) -> Result<Store> {
        Store::connect(self.location())
    }

    /// Queues work for the writer. It commits whole or not at all.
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
        let mut writer = lock_mutex(&self.shared.writer);
        let started = match writer.take() {
            Some(started) => started,
            None => {
                // This takes the process's own lease. If the process is paused in the middle of a write,
                // the lease lapses, and the others may then end its transaction.
                self.locks()?;
                Writer::start(self.connect()?)
            }
        };
        let types = self.shared.definitions.clone();
        let fence = self.fence.clone();
        Ok(writer.insert(started).submit(priority, move |store| {
            if let Some(fence) = &fence {
                fence.check(store)?;
            }
            work(store, &types.current(store)?.0)
        }))
    }

    /// Does a person's work in one transaction. A dry run does all of it, and then takes it back.
    pub(crate) fn transact<T: Send + 'static>(
        &self,
        dry_run: bool,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.transact_as(Priority::Person, dry_run, work)
    }

    /// As [`Self::transact`], with a choice of its place in the queue.
    pub(crate) fn transact_as<T: Send + 'static>(
        &self,
        priority: Priority,
        dry_run: bool,
        work: impl FnOnce(&Store, &Types) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let dry_run = dry_run || self.rehearses;
        let expected = self.expected.clone();
        let job = move |store: &Store, types: &Types| {
            if let Some(expected) = &expected {
                expected.check(store)?;
            }
            if !dry_run {
                return work(store, types);
            }
            store.rehearse(|| work(store, types))
        };
        debug_assert!(
            !self.is_read_by_this_thread(),
            "drop the `Reader` first: a write may wait for long, and others need its connection"
        );
        let _waiting = self.count_as_waiting()?;
        let pending = self.write(priority, job)?;
        let done = match self.write_limits.and_then(|limits| limits.deadline) {
            Some(deadline) => pending.wait_to_begin(deadline),
            None => pending.wait(),
        }?;
        if !dry_run {
            self.note_written();
        }
        Ok(done)
    }
}

/// Refuses to write to a store that `migrate` has left, as the new store would lack the write.
pub(crate) fn refuse_if_moved(store: &Store) -> Result<()> {
    let Some(location) = store.moved_to()? else { return Ok(()) };
    Err(Error::Conflict(format!(
        "this store takes no writes, because `migrate` moved its catalog to {location}. Set `store` \
         under [catalog] to that. To go back to this store instead, without what was written there \
         since, run `tributary migrate --undo`. If that `migrate` was cut off, run it again"
    )))
}
