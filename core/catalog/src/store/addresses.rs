//! The index of addresses, the sources' settings for them, and the count of unresolved links.

use std::collections::BTreeMap;

use tributary_model::{Addressing, SourceName};

use super::Store;
use super::cells::{Cell, Row, cells};
use crate::data::key::{GroupKey, Key};
use crate::error::{Error, Result};

/// An entry has, or looks for, an address with this digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AddressRow {
    pub(crate) digest: i64,
    pub(crate) entry: Key,
    pub(crate) is_sought: bool,
    pub(crate) group: GroupKey,
}

fn address_row(row: &Row<'_>) -> Result<AddressRow> {
    Ok(AddressRow {
        digest: row.get(0)?,
        entry: row.get(1)?,
        is_sought: row.get(2)?,
        group: row.get(3)?,
    })
}

impl Store {
    pub(crate) fn addressing(&self) -> Result<BTreeMap<SourceName, Addressing>> {
        let all = self.all("SELECT source, settings FROM addressing", &[], |row| {
            Ok((row.get::<&str>(0)?.parse().map_err(Error::damaged)?, row.json(1)?))
        })?;
        Ok(all.into_iter().collect())
    }

    /// Replaces the settings of all sources.
    pub(crate) fn set_addressing(&self, all: &BTreeMap<SourceName, Addressing>) -> Result<()> {
        self.execute("DELETE FROM addressing", &[])?;
        let rows = all.iter().map(|(source, own)| cells![source.as_str(), Cell::json(own)]);
        self.execute_each("INSERT INTO addressing VALUES (?1, ?2)", rows)
    }

    pub(crate) fn address_rows(&self, digests: &[i64]) -> Result<Vec<AddressRow>> {
        let sql = "SELECT * FROM addresses WHERE digest IN ?1";
        self.all(sql, &[Cell::list(digests.iter().copied())], address_row)
    }

    pub(crate) fn count_address_rows(&self) -> Result<u64> {
        Ok(self.value("SELECT count(*) FROM addresses", &[])?.unwrap_or(0))
    }

    /// Whether any entry looks for an address.
    pub(crate) fn has_seekers(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM addresses INDEXED BY addresses_sought WHERE is_sought = 1 LIMIT 1";
        Ok(self.value(sql, &[])?.unwrap_or(false))
    }

    /// The entries that look for an address, and all with an address in some groups.
    pub(crate) fn seekers(&self, groups: &[GroupKey]) -> Result<Vec<Key>> {
        if groups.is_empty() {
            return self.values("SELECT DISTINCT entry FROM addresses WHERE is_sought = 1", &[]);
        }
        let sql = "SELECT DISTINCT entry FROM addresses WHERE is_sought = 1 OR entry_group IN ?1";
        self.values(sql, &[Cell::list(groups.iter().copied())])
    }

    pub(crate) fn write_address_rows(&self, gone: &[AddressRow], new: &[AddressRow]) -> Result<()> {
        self.execute_each(
            "DELETE FROM addresses WHERE digest = ?1 AND entry = ?2 AND is_sought = ?3",
            gone.iter().map(|row| cells![row.digest, row.entry, row.is_sought]),
        )?;
        self.execute_each(
            "INSERT INTO addresses VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            new.iter().map(|row| cells![row.digest, row.entry, row.is_sought, row.group]),
        )
    }

    /// The removed entries that were renamed to any of these.
    pub(crate) fn predecessors(&self, entries: &[Key]) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM entries INDEXED BY entries_by_successor
                   WHERE successor IN ?1 AND successor IS NOT NULL";
        self.values(sql, &[Cell::list(entries.iter().copied())])
    }

    /// Records how many unresolved links each of some entries has.
    pub(crate) fn set_unresolved(&self, counts: &[(GroupKey, Key, u64)]) -> Result<()> {
        let (none, some): (Vec<_>, Vec<_>) = counts.iter().partition(|(.., count)| *count == 0);
        self.execute_each(
            "DELETE FROM unresolved WHERE entry_group = ?1 AND entry = ?2",
            none.into_iter().map(|(group, entry, _)| cells![group, entry]),
        )?;
        self.execute_each(
            "INSERT INTO unresolved VALUES (?1, ?2, ?3)
             ON CONFLICT (entry_group, entry) DO UPDATE SET links = excluded.links",
            some.into_iter().map(|(group, entry, count)| cells![group, entry, count]),
        )
    }

    /// A group's entries that have unresolved links, each with their number.
    pub(crate) fn unresolved(&self, group: GroupKey) -> Result<Vec<(Key, u64)>> {
        let sql = "SELECT entry, links FROM unresolved WHERE entry_group = ?1 ORDER BY entry";
        self.all(sql, &cells![group], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
