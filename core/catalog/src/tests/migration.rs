//! However a migration ends, at most one of its two stores has the catalog and takes writes.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tempfile::TempDir;

use super::notation::{aspect_input, sync, table};
use crate::draft::patch::Presence;
use crate::error::Error;
use crate::handle::catalog::Catalog;
use crate::store::location::Location;

/// A store with one table, and an empty one to move it to.
struct Stores {
    old: PathBuf,
    new: PathBuf,
    _folder: TempDir,
}

impl Stores {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let old = folder.path().join("old.db");
        let new = folder.path().join("new.db");
        sync(&Catalog::open(&Location::file(&old)).unwrap(), ["orders(id)"]);
        Catalog::open(&Location::file(&new)).unwrap();
        Self { old, new, _folder: folder }
    }

    fn migrate(&self) -> Result<(), Error> {
        Catalog::open_existing(&Location::file(&self.old))?.migrate(&Location::file(&self.new))
    }

    /// Whether the old and the new store have the table, and let a person describe it.
    fn usable(&self) -> [bool; 2] {
        [&self.old, &self.new].map(|path| {
            let catalog = Catalog::open_existing(&Location::file(path)).unwrap();
            let patch = aspect_input("overview of orders to Sales").into();
            catalog.write_entry("ada", patch, Presence::Existing).is_ok()
        })
    }
}

fn run_sql(path: &Path, sql: &str) {
    Connection::open(path).unwrap().execute_batch(sql).unwrap();
}

fn fail_on(path: &Path, event: &str) {
    run_sql(
        path,
        &format!("CREATE TRIGGER fault BEFORE {event} BEGIN SELECT RAISE(ABORT, 'induced'); END"),
    );
}

#[test]
fn nothing_is_copied_before_the_old_store_is_marked() {
    let stores = Stores::new();
    fail_on(&stores.old, "INSERT ON moved");
    assert!(stores.migrate().is_err());
    assert_eq!(stores.usable(), [true, false]);
}

#[test]
fn a_failed_copy_takes_the_mark_back() {
    let stores = Stores::new();
    fail_on(&stores.new, "INSERT ON layers");
    assert!(stores.migrate().is_err());
    assert_eq!(stores.usable(), [true, false]);
}

#[test]
fn a_migration_that_stops_after_the_mark_can_be_run_again() {
    let stores = Stores::new();
    // The copy fails and so does taking the mark back, which leaves both stores as a kill would.
    fail_on(&stores.new, "INSERT ON layers");
    fail_on(&stores.old, "DELETE ON moved");
    assert!(stores.migrate().is_err());
    assert_eq!(stores.usable(), [false, false]);

    run_sql(&stores.new, "DROP TRIGGER fault");
    run_sql(&stores.old, "DROP TRIGGER fault");
    stores.migrate().unwrap();
    assert_eq!(stores.usable(), [false, true]);
}

#[test]
fn repeating_a_finished_migration_keeps_the_old_store_closed() {
    let stores = Stores::new();
    stores.migrate().unwrap();
    assert!(matches!(stores.migrate(), Err(Error::Conflict(_))));
    assert_eq!(stores.usable(), [false, true]);
    let old = Catalog::open_existing(&Location::file(&stores.old)).unwrap();
    assert!(old.read().unwrap().entry(&table("orders")).is_ok());
}
