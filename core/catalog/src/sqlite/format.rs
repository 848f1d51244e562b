//! The store's format version: making a store, migrating one, and refusing what is not ours.

use std::path::Path;

use rusqlite::OpenFlags;

use super::Store;
use crate::error::{Error, Result};
use crate::lock::Locks;

/// "Trib", in the file's header.
const APPLICATION_ID: i32 = 0x5472_6962;

/// Step `n` takes a store from format `n` to `n + 1`. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("v1.sql")];

impl Store {
    /// Leaves a store of the current format at `path`.
    pub(crate) fn prepare(path: &Path) -> Result<()> {
        Self::open(path, OpenFlags::SQLITE_OPEN_CREATE)?.migrate(path, MIGRATIONS)
    }

    /// Copies one snapshot of a store, whoever is writing it.
    pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
        let store = Self::connect(from)?;
        store.snapshot(|| {
            store.version(from, MIGRATIONS.len())?;
            store
                .0
                .backup(rusqlite::MAIN_DB, to, None::<fn(_)>)
                .map_err(|error| Error::at(to, error))
        })
    }

    fn migrate(&self, path: &Path, steps: &[&str]) -> Result<()> {
        if self.version(path, steps.len())? == steps.len() {
            return Ok(());
        }
        let _turn = Locks::beside(path).turnstile()?;
        let migrate = || {
            self.0.execute_batch(
                "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE",
            )?;
            // Another process may have got here first.
            for step in &steps[self.version(path, steps.len())?..] {
                self.0.execute_batch(step)?;
            }
            self.0.pragma_update(None, "application_id", APPLICATION_ID)?;
            self.0.pragma_update(None, "user_version", steps.len() as i64)?;
            self.commit()
        };
        migrate().inspect_err(|_| self.roll_back()).map_err(|error| Error::at(path, error))
    }

    fn version(&self, path: &Path, newest: usize) -> Result<usize> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        let header = self.0.query_row(sql, [], |row| <(i32, u32, i64)>::try_from(row));
        match header
            .map_err(|error| Error::at(path, format_args!("can't open the store: {error}")))?
        {
            (0, 0, 0) => Ok(0),
            (APPLICATION_ID, version, _) if version as usize <= newest => Ok(version as usize),
            (APPLICATION_ID, version, _) => Err(Error::at(
                path,
                format_args!(
                    "the store has format version {version}, from a newer Tributary; this one reads up to \
                     {newest}. It was left untouched: upgrade Tributary to use it"
                ),
            )),
            _ => Err(Error::at(
                path,
                "this database is not a Tributary store, and was left untouched",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_run_in_order_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("catalog.db");
        Store::prepare(&path).unwrap();
        let store = Store::connect(&path).unwrap();
        let with = |more: &[&'static str]| [MIGRATIONS, more].concat();
        let add = "CREATE TABLE added (n); INSERT INTO added VALUES (1)";

        assert!(store.migrate(&path, &with(&[add, "not SQL"])).is_err());
        assert_eq!(store.version(&path, 9).unwrap(), MIGRATIONS.len());

        let steps = with(&[add, "UPDATE added SET n = n + 1"]);
        store.migrate(&path, &steps).unwrap();
        store.migrate(&path, &steps).unwrap();
        assert_eq!(store.all("SELECT n FROM added", [], |row| row.get::<_, i64>(0)).unwrap(), [2]);
    }
}
