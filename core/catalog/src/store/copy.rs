//! Copying a whole store, row for row, into another of either kind.

use super::Store;
use super::cells::{Cell, cells};
use crate::data::document::SESSIONS;
use crate::error::{Error, Result};

/// All but `moved`: a copy of a store takes writes, even if the store itself no longer does.
const TABLES: [&str; 26] = [
    "counters",
    "entry_groups",
    "definitions",
    "policies",
    "documents",
    "entries",
    "layers",
    "links",
    "changes",
    "runs",
    "scope_state",
    "out_of_scope",
    "evidence",
    "published",
    "search_terms",
    "search_names",
    "search_trigrams",
    "held_back",
    "former_names",
    "outdated",
    "addressing",
    "addresses",
    "unresolved",
    "stale_marks",
    "defining_sql",
    "sql_names",
];
const BATCH_ROWS: usize = 5000;
const BATCH_BYTES: usize = 4 << 20;

impl Store {
    /// Whether nothing was ever written to it.
    pub(crate) fn is_empty(&self) -> Result<bool> {
        let has_rows = |table: &&str| {
            self.value::<i64>(&format!("SELECT 1 FROM {table} LIMIT 1"), &[]).transpose()
        };
        Ok(TABLES[1..].iter().find_map(has_rows).transpose()?.is_none())
    }

    /// Where `migrate` took the catalog, if it did.
    pub(crate) fn moved_to(&self) -> Result<Option<String>> {
        self.value("SELECT location FROM moved", &[])
    }

    pub(crate) fn set_moved_to(&self, location: Option<String>) -> Result<()> {
        self.execute("DELETE FROM moved", &[])?;
        self.execute_each("INSERT INTO moved VALUES (?1)", location.map(|place| cells![place]))
    }

    /// Both are within a transaction, and `to` is empty.
    pub(crate) fn copy_into(&self, to: &Self) -> Result<()> {
        to.execute("DELETE FROM counters", &[])?;
        TABLES.into_iter().try_for_each(|table| self.copy_table(table, to))?;
        to.execute("DELETE FROM documents WHERE collection = ?1", &cells![SESSIONS])?;
        to.0.note_growth()
    }

    fn copy_table(&self, table: &str, to: &Self) -> Result<()> {
        let write = |rows: Vec<Vec<Cell<'_>>>| {
            let Some(first) = rows.first() else { return Ok(()) };
            let places: Vec<_> = (1..=first.len()).map(|at| format!("?{at}")).collect();
            let sql = format!("INSERT INTO {table} VALUES ({})", places.join(", "));
            to.0.execute_each(&sql, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>())
        };
        let size = |cell: &Cell<'_>| match cell {
            Cell::Text(text) => text.len(),
            Cell::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        let mut batch = Vec::new();
        let mut bytes = 0;
        self.stream(&format!("SELECT * FROM {table}"), &[], |row| {
            let cells: Vec<_> = (0..row.count())
                .map(|at| row.cell(at).map(Cell::into_owned))
                .collect::<Result<_>>()?;
            bytes += cells.iter().map(size).sum::<usize>();
            batch.push(cells);
            if batch.len() >= BATCH_ROWS || bytes >= BATCH_BYTES {
                bytes = 0;
                write(std::mem::take(&mut batch))?;
            }
            Ok::<_, Error>(true)
        })?;
        write(batch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::location::Location;

    #[test]
    fn every_table_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::prepare(&Location::file(folder.path().join("catalog.db"))).unwrap();
        let tables: Vec<String> =
            store.values("SELECT name FROM sqlite_schema WHERE type = 'table'", &[]).unwrap();
        assert_eq!(tables.into_iter().filter(|table| table != "moved").collect::<Vec<_>>(), TABLES);
    }
}
