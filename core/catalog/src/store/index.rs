//! The rows of the search index.

use super::Store;
use super::cells::{Cell, cells};
use crate::error::Result;

impl Store {
    /// Visits each segment's terms from `from` up to, but without, `to`.
    pub(crate) fn each_term(
        &self,
        segments: &[i64],
        from: &str,
        to: &str,
        mut visit: impl FnMut(i64, &str, &[u8]),
    ) -> Result<()> {
        let sql = "SELECT segment, term, entries FROM search_terms WHERE segment IN ?1 AND term >= ?2 AND term < ?3";
        self.each(sql, &cells![Cell::list(segments.iter().copied()), from, to], |row| {
            visit(row.get(0)?, row.get(1)?, row.get(2)?);
            Ok(())
        })
    }

    /// Replaces the entries that have each term.
    pub(crate) fn set_terms(&self, segment: i64, terms: &[(String, Vec<u8>)]) -> Result<()> {
        let (gone, kept): (Vec<_>, Vec<_>) =
            terms.iter().partition(|(_, entries)| entries.is_empty());
        let sql = "DELETE FROM search_terms WHERE segment = ?1 AND term = ?2";
        self.execute_each(sql, gone.into_iter().map(|(term, _)| cells![segment, term]))?;
        let sql = "INSERT INTO search_terms VALUES (?1, ?2, ?3) ON CONFLICT (segment, term) DO UPDATE SET entries = excluded.entries";
        self.execute_each(
            sql,
            kept.into_iter().map(|(term, entries)| cells![segment, term, &entries[..]]),
        )
    }

    /// Adds to the entries that have each term.
    pub(crate) fn extend_terms(&self, segment: i64, terms: &[(&str, Vec<u8>)]) -> Result<()> {
        let sql = "INSERT INTO search_terms VALUES (?1, ?2, ?3) ON CONFLICT (segment, term)
                   DO UPDATE SET entries = CAST(search_terms.entries || excluded.entries AS BLOB)";
        self.execute_each(
            sql,
            terms.iter().map(|(term, entries)| cells![segment, *term, &entries[..]]),
        )
    }

    /// Visits those of some blocks of names that there are, without copying them.
    pub(crate) fn each_block(
        &self,
        blocks: &[i64],
        mut visit: impl FnMut(i64, &[u8]),
    ) -> Result<()> {
        self.each(
            "SELECT key, names FROM search_names WHERE key IN ?1",
            &[Cell::list(blocks.iter().copied())],
            |row| {
                visit(row.get(0)?, row.get(1)?);
                Ok(())
            },
        )
    }

    /// Each block with its names and its filter.
    pub(crate) fn set_blocks(&self, blocks: &[(i64, String, Vec<u8>)]) -> Result<()> {
        let sql = "INSERT INTO search_names VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET names = excluded.names";
        self.execute_each(
            sql,
            blocks.iter().map(|(key, names, _)| cells![*key, names.as_bytes()]),
        )?;
        let sql = "INSERT INTO search_trigrams VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET bits = excluded.bits";
        self.execute_each(sql, blocks.iter().map(|(key, _, filter)| cells![*key, &filter[..]]))
    }

    /// The blocks from `first` to `last` whose filters `pass`.
    pub(crate) fn blocks(
        &self,
        first: i64,
        last: i64,
        pass: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<i64>> {
        let sql = "SELECT key, bits FROM search_trigrams WHERE key BETWEEN ?1 AND ?2";
        let all = self.all(sql, &cells![first, last], |row| {
            pass(row.get(1)?).then(|| row.get(0)).transpose()
        })?;
        Ok(all.into_iter().flatten().collect())
    }
}
