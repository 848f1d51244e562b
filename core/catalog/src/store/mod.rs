//! The store, in SQLite or PostgreSQL. It loads records, applies write sets and reads the index, and holds no rule.

pub(crate) mod addresses;
mod apply;
mod cells;
mod children;
mod copy;
mod defining_sql;
mod definitions;
mod dialect;
mod documents;
mod dormant;
mod driver;
mod entries;
mod evidence;
pub(crate) mod groups;
mod guard;
mod index;
mod integrity;
mod jobs;
mod layers;
pub(crate) mod leases;
pub(crate) mod lineage;
pub(crate) mod links;
pub(crate) mod location;
pub(crate) mod lock_files;
pub(crate) mod log;
mod outdated;
mod policies;
mod postgres;
mod runs;
mod same_as;
mod scopes;
mod sqlite;
mod upgrade;
pub(crate) mod write_set;

use crate::error::{Error, Result};
use cells::{Cell, FromCell, Row, cells};
use driver::{Driver, MIGRATIONS, check_format};
use location::{Backend, Location};

/// One connection to the store.
pub(crate) struct Store(Box<dyn Driver>);

/// The number after the last one that was given out. No store gets near the end of the range, so
/// the result leaves room to count on through a batch.
fn number_after(last: i64) -> Result<i64> {
    if !(0..i64::MAX / 2).contains(&last) {
        return Err(Error::damaged("a counter is out of range"));
    }
    Ok(last + 1)
}

impl Store {
    pub(crate) fn connect(location: &Location) -> Result<Self> {
        Self::open(location, false)
    }

    fn open(location: &Location, may_create: bool) -> Result<Self> {
        Ok(Self(match &location.0 {
            Backend::File(path) => Box::new(sqlite::Sqlite::open(path, may_create)?),
            Backend::Postgres(server) => Box::new(postgres::Postgres::open(server.clone())?),
        }))
    }

    /// Connects to a store of the current format, making or migrating it if need be.
    pub(crate) fn prepare(location: &Location) -> Result<Self> {
        Self::open(location, true)?.upgraded(location)
    }

    /// Connects to a store of any known format, if there is one.
    pub(crate) fn find(location: &Location) -> Result<Option<Self>> {
        if matches!(&location.0, Backend::File(path) if !path.exists()) {
            return Ok(None);
        }
        let store = Self::connect(location)?;
        Ok((store.version(location)? > 0).then_some(store))
    }

    pub(crate) fn upgraded(self, location: &Location) -> Result<Self> {
        if self.version(location)? < MIGRATIONS.len() {
            self.0.migrate(MIGRATIONS).map_err(|error| location.error(error))?;
        }
        Ok(self)
    }

    fn version(&self, location: &Location) -> Result<usize> {
        check_format(self.0.version().map_err(|error| location.error(error))?, MIGRATIONS)
            .map_err(|why| location.error(why))
    }

    /// From here on, this connection reads one snapshot.
    pub(crate) fn begin_read(&self) -> Result<()> {
        self.0.begin_read()
    }

    /// Runs reads on one snapshot, and then lets it go.
    pub(crate) fn snapshot<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin_read()?;
        let result = read();
        self.roll_back();
        result
    }

    pub(crate) fn begin_write(&self) -> Result<()> {
        self.0.begin_write()
    }

    pub(crate) fn commit(&self) -> Result<()> {
        self.0.commit()
    }

    pub(crate) fn roll_back(&self) {
        self.0.roll_back();
    }

    /// Runs work in a savepoint of the open transaction. If it gives `None`, only that work is
    /// undone.
    pub(crate) fn nested<T>(
        &self,
        work: impl FnOnce(Result<&Self>) -> Option<T>,
    ) -> Result<Option<T>> {
        let done = work(self.0.run("SAVEPOINT job").map(|()| self));
        self.0.run(if done.is_some() { "RELEASE job" } else { "ROLLBACK TO job; RELEASE job" })?;
        Ok(done)
    }

    /// Runs work within the open transaction, and undoes it.
    pub(crate) fn rehearse<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.run("SAVEPOINT rehearsal")?;
        let done = work()?;
        self.0.run("ROLLBACK TO rehearsal; RELEASE rehearsal")?;
        Ok(done)
    }

    /// Makes a write that has no effect, to see whether the store takes writes.
    pub(crate) fn try_writing(&self) -> Result<()> {
        self.increment("probes").map(drop)
    }

    /// The last number that a counter gave.
    fn counter(&self, name: &str) -> Result<i64> {
        Ok(self.value("SELECT value FROM counters WHERE name = ?1", &cells![name])?.unwrap_or(0))
    }

    /// Adds one to a counter, and gives its new value.
    fn increment(&self, name: &str) -> Result<i64> {
        self.execute("UPDATE counters SET value = value + 1 WHERE name = ?1", &cells![name])?;
        self.counter(name)
    }

    fn execute(&self, sql: &str, cells: &[Cell<'_>]) -> Result<()> {
        self.0.execute(sql, cells).map(drop)
    }

    fn execute_each<'a, const N: usize>(
        &self,
        sql: &str,
        rows: impl IntoIterator<Item = [Cell<'a>; N]>,
    ) -> Result<()> {
        match &rows.into_iter().collect::<Vec<_>>()[..] {
            [] => Ok(()),
            rows => self.0.execute_each(sql, &rows.iter().map(|row| &row[..]).collect::<Vec<_>>()),
        }
    }

    /// Hands each of any number of rows to `visit`, until that gives `false`.
    fn stream<E: From<Error>>(
        &self,
        sql: &str,
        cells: &[Cell<'_>],
        mut visit: impl FnMut(&Row<'_>) -> std::result::Result<bool, E>,
    ) -> std::result::Result<(), E> {
        let mut failure = None;
        self.0.stream(sql, cells, &mut |row| {
            Ok(visit(row).map_err(|error| failure = Some(error)).unwrap_or(false))
        })?;
        failure.map_or(Ok(()), Err)
    }

    /// Hands each of a bounded number of rows to `visit`.
    fn each(
        &self,
        sql: &str,
        cells: &[Cell<'_>],
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.0.query(sql, cells, &mut |row| visit(row).map(|()| true))
    }

    fn all<T>(
        &self,
        sql: &str,
        cells: &[Cell<'_>],
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, cells, |row| read(row).map(|one| all.push(one))).map(|()| all)
    }

    fn first<T>(
        &self,
        sql: &str,
        cells: &[Cell<'_>],
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.0
            .query(sql, cells, &mut |row| read(row).map(|one| first.replace(one).is_some()))
            .map(|()| first)
    }

    /// The first column of every row.
    fn values<T: for<'a> FromCell<'a>>(&self, sql: &str, cells: &[Cell<'_>]) -> Result<Vec<T>> {
        self.all(sql, cells, |row| row.get(0))
    }

    /// The first column of the first row, unless that is null.
    fn value<T: for<'a> FromCell<'a>>(&self, sql: &str, cells: &[Cell<'_>]) -> Result<Option<T>> {
        Ok(self.first(sql, cells, |row| row.get(0))?.flatten())
    }
}
