//! The embedded store's driver.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashMap;
use rusqlite::types::{Assign, Null, ValueRef};
use rusqlite::{CachedStatement, Connection, OpenFlags, ToSql, params_from_iter};
use serde_json::Value;

use super::cells::{Cell, RowCells};
use super::dialect::SQLITE;
use super::driver::{Driver, Visit, check_format};
use super::lock_files::LockFiles;
use crate::error::{Error, Result};

/// "Trib", in the file's header.
const APPLICATION_ID: i32 = 0x5472_6962;
/// An import is one transaction, and a large one takes minutes.
const BUSY_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Sqlite {
    connection: Connection,
    path: PathBuf,
    rendered: RefCell<HashMap<String, String>>,
    has_written: std::cell::Cell<bool>,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Store(format!("the store failed: {error}"))
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, cell: Assign) -> rusqlite::Result<()> {
        let item = |item: &Self| match item {
            Self::Integer(number) => Value::from(*number),
            Self::Text(text) => Value::from(&**text),
            _ => Value::Null,
        };
        match self {
            Self::Null => Null.to_sql(cell),
            Self::Integer(number) => number.to_sql(cell),
            Self::Text(text) => text.to_sql(cell),
            Self::Bytes(bytes) => bytes.to_sql(cell),
            Self::List(items) => items.iter().map(item).collect::<Value>().to_string().to_sql(cell),
        }
    }
}

impl RowCells for rusqlite::Row<'_> {
    fn cell(&self, at: usize) -> Result<Cell<'_>> {
        Ok(match self.get_ref(at)? {
            ValueRef::Integer(number) => Cell::Integer(number),
            ValueRef::Text(text) => str::from_utf8(text).map_err(Error::damaged)?.into(),
            ValueRef::Blob(bytes) => bytes.into(),
            ValueRef::Null | ValueRef::Real(_) => Cell::Null,
        })
    }

    fn count(&self) -> usize {
        self.as_ref().column_count()
    }
}

/// Makes an empty file that only its owner can read, unless there is one. SQLite would let everyone
/// read it. It gives its log files the same mode.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl Sqlite {
    pub(super) fn open(path: &Path, may_create: bool) -> Result<Self> {
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        if may_create {
            flags |= OpenFlags::SQLITE_OPEN_CREATE;
            let folder = path.parent().unwrap_or(path);
            std::fs::create_dir_all(folder).map_err(|error| Error::at(folder, error))?;
            create_private(path).map_err(|error| Error::at(path, error))?;
        }
        let connection =
            Connection::open_with_flags(path, flags).map_err(|error| Error::at(path, error))?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(Self {
            connection,
            path: path.into(),
            rendered: RefCell::default(),
            has_written: false.into(),
        })
    }

    fn statement(&self, sql: &str) -> Result<CachedStatement<'_>> {
        let mut rendered = self.rendered.borrow_mut();
        if !rendered.contains_key(sql) {
            rendered.insert(sql.into(), SQLITE.render(sql));
        }
        Ok(self.connection.prepare_cached(&rendered[sql])?)
    }
}

impl Driver for Sqlite {
    fn run(&self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    fn execute(&self, sql: &str, cells: &[Cell<'_>]) -> Result<u64> {
        Ok(self.statement(sql)?.execute(params_from_iter(cells))? as u64)
    }

    fn execute_each(&self, sql: &str, rows: &[&[Cell<'_>]]) -> Result<()> {
        let mut statement = self.statement(sql)?;
        Ok(rows.iter().try_for_each(|row| statement.execute(params_from_iter(*row)).map(drop))?)
    }

    fn query(&self, sql: &str, cells: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        let mut statement = self.statement(sql)?;
        let mut rows = statement.query(params_from_iter(cells))?;
        while let Some(row) = rows.next()?
            && visit(row)?
        {}
        Ok(())
    }

    fn stream(&self, sql: &str, cells: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        self.query(sql, cells, visit)
    }

    fn begin_read(&self) -> Result<()> {
        self.execute("BEGIN", &[]).map(drop)
    }

    fn begin_write(&self) -> Result<()> {
        if !self.has_written.replace(true) {
            self.run(
                "PRAGMA synchronous = FULL; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY;
                 PRAGMA journal_size_limit = 33554432",
            )?;
        }
        let _turn = LockFiles::beside(&self.path).wait_for_turn()?;
        self.execute("BEGIN IMMEDIATE", &[]).map(drop)
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[]).map(drop)
    }

    fn roll_back(&self) {
        // This fails only where SQLite has already rolled back, as it does on a full disk.
        drop(self.execute("ROLLBACK", &[]));
    }

    fn version(&self) -> Result<usize> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        match self.connection.query_row(sql, [], |row| <(i32, u32, i64)>::try_from(row)) {
            Ok((0, 0, 0)) => Ok(0),
            Ok((APPLICATION_ID, version, _)) => Ok(version as usize),
            Ok(_) => Err(Error::Store(
                "this database is not a Tributary store, and was left untouched".into(),
            )),
            Err(error) => Err(Error::Store(format!("can't open the store: {error}"))),
        }
    }

    fn migrate(&self, steps: &[&str]) -> Result<()> {
        let _turn = LockFiles::beside(&self.path).wait_for_turn()?;
        let migrate = || {
            self.run("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE")?;
            // Another process may have got here first.
            for step in &steps[check_format(self.version()?, steps).map_err(Error::Store)?..] {
                self.run(&SQLITE.render(step))?;
            }
            self.run(&format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}",
                steps.len()
            ))?;
            self.commit()
        };
        migrate().inspect_err(|_| self.roll_back())
    }

    /// Its plans don't depend on sizes.
    fn note_growth(&self) -> Result<()> {
        Ok(())
    }

    fn damage(&self) -> Result<Vec<String>> {
        let mut statement = self.connection.prepare("PRAGMA integrity_check")?;
        let lines = statement.query_map([], |row| row.get::<_, String>(0))?;
        Ok(lines
            .filter(|line| !matches!(line.as_deref(), Ok("ok")))
            .collect::<rusqlite::Result<_>>()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::MIGRATIONS;

    #[test]
    fn migrations_run_in_order_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = Sqlite::open(&folder.path().join("catalog.db"), true).unwrap();
        store.migrate(MIGRATIONS).unwrap();
        let with = |more: &[&'static str]| [MIGRATIONS, more].concat();
        let add = "CREATE TABLE added (n); INSERT INTO added VALUES (1)";

        assert!(store.migrate(&with(&[add, "not SQL"])).is_err());
        assert_eq!(store.version().unwrap(), MIGRATIONS.len());

        let steps = with(&[add, "UPDATE added SET n = n + 1"]);
        store.migrate(&steps).unwrap();
        store.migrate(&steps).unwrap();
        assert_eq!(store.connection.query_row("SELECT n FROM added", [], |row| row.get(0)), Ok(2));
    }
}
