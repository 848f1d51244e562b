//! The rows of the search index.

use rusqlite::params;

use super::Store;
use crate::error::{Error, Result};

impl Store {
    /// Visits a segment's terms from `from` up to, but without, `to`.
    pub(crate) fn each_term(
        &self,
        segment: i64,
        from: &str,
        to: &str,
        mut visit: impl FnMut(&str, &[u8]),
    ) -> Result<()> {
        let sql =
            "SELECT term, entries FROM search_terms WHERE segment = ? AND term >= ? AND term < ?";
        self.each(sql, params![segment, from, to], |row| {
            let mut read = || -> rusqlite::Result<()> {
                visit(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_blob()?);
                Ok(())
            };
            read().map(|()| true).map_err(Error::from)
        })
    }

    /// Replaces the entries that have a term.
    pub(crate) fn set_term(&self, segment: i64, term: &str, entries: &[u8]) -> Result<()> {
        match entries {
            [] => self.execute(
                "DELETE FROM search_terms WHERE segment = ? AND term = ?",
                params![segment, term],
            ),
            _ => self.execute(
                "REPLACE INTO search_terms VALUES (?, ?, ?)",
                params![segment, term, entries],
            ),
        }
        .map(drop)
    }

    /// Adds to the entries that have a term.
    pub(crate) fn extend_term(&self, segment: i64, term: &str, entries: &[u8]) -> Result<()> {
        let sql = "INSERT INTO search_terms VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET entries = CAST(entries || ?3 AS BLOB)";
        self.execute(sql, params![segment, term, entries]).map(drop)
    }

    /// Reads a block of names without copying it.
    pub(crate) fn with_names<T>(
        &self,
        block: i64,
        mut read: impl FnMut(&[u8]) -> T,
    ) -> Result<Option<T>> {
        self.first("SELECT names FROM search_names WHERE key = ?", [block], |row| {
            Ok(read(row.get_ref(0)?.as_bytes()?))
        })
    }

    pub(crate) fn set_names(&self, block: i64, names: &str, filter: &[u8]) -> Result<()> {
        self.execute("REPLACE INTO search_names VALUES (?, ?)", params![block, names])?;
        self.execute("REPLACE INTO search_trigrams VALUES (?, ?)", params![block, filter]).map(drop)
    }

    /// The blocks from `first` to `last` whose filters `pass`.
    pub(crate) fn blocks(
        &self,
        first: i64,
        last: i64,
        pass: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<i64>> {
        let sql = "SELECT key, filter FROM search_trigrams WHERE key BETWEEN ? AND ?";
        let all = self.all(sql, [first, last], |row| {
            pass(row.get_ref(1)?.as_blob()?).then(|| row.get(0)).transpose()
        })?;
        Ok(all.into_iter().flatten().collect())
    }
}
