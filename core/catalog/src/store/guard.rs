//! What the guard against mass deletion remembers from run to run.

use std::collections::HashSet;

use tributary_model::{ChangeKind, EntryId};

use super::Store;
use super::cells::{Cell, cells};
use crate::data::change::{Detail, Resource};
use crate::data::key::{GroupKey, Key};
use crate::error::Result;

impl Store {
    pub(crate) fn settled_tables(&self, key: GroupKey) -> Result<Option<u64>> {
        self.value(
            "SELECT settled_tables FROM entry_groups WHERE key = ?1 AND settled_tables > 0",
            &cells![key],
        )
    }

    pub(crate) fn settle_tables(&self, key: GroupKey, tables: u64) -> Result<()> {
        self.execute(
            "UPDATE entry_groups SET settled_tables = ?1, settled_sequence = ?2 WHERE key = ?3",
            &cells![tables, self.last_sequence()?, key],
        )
    }

    /// How many of these entries a run has created since the group's tables were last settled.
    pub(crate) fn count_unsettled(&self, group: GroupKey, ids: &[EntryId]) -> Result<u64> {
        let sql = "SELECT settled_sequence FROM entry_groups WHERE key = ?1 AND settled_tables > 0";
        let Some(settled) = self.value::<i64>(sql, &cells![group])? else { return Ok(0) };
        let keys = Cell::list(self.live_keys(group, ids)?);
        let sql = "SELECT entry, detail FROM changes WHERE entry IN ?1 AND +sequence > ?2 AND run IS NOT NULL";
        let mut created = HashSet::<Key>::new();
        self.each(sql, &[keys, settled.into()], |row| {
            let is_creation = row.json::<Detail>(1).is_ok_and(|detail| {
                (detail.resource, detail.change) == (Resource::Entry, ChangeKind::Create)
                    && detail.previous_name.is_none()
            });
            created.extend(is_creation.then_some(row.get::<Key>(0)?));
            Ok(())
        })?;
        Ok(created.len() as u64)
    }

    /// The latest run that held back entries which are still held back.
    pub(crate) fn last_holding_run(&self, group: GroupKey) -> Result<Option<i64>> {
        self.value("SELECT max(last_run) FROM held_back WHERE entry_group = ?1", &cells![group])
    }

    /// Those of some entries that have been held back ever since a run.
    pub(crate) fn held_since(
        &self,
        group: GroupKey,
        run: i64,
        ids: &[EntryId],
    ) -> Result<Vec<EntryId>> {
        let sql = "SELECT id FROM held_back held CROSS JOIN entries
                   WHERE key = held.entry AND held.entry_group = ?1 AND held.entry IN ?2 AND first_run <= ?3";
        self.values(sql, &cells![group, Cell::list(self.live_keys(group, ids)?), run])
    }

    pub(crate) fn hold_back(&self, group: GroupKey, run: i64, ids: &[EntryId]) -> Result<()> {
        let sql = "INSERT INTO held_back VALUES (?1, ?2, ?3, ?4) ON CONFLICT (entry_group, entry)
                   DO UPDATE SET last_run = excluded.last_run";
        let keys = self.live_keys(group, ids)?;
        self.execute_each(sql, keys.into_iter().map(|key| cells![group, key, run, run]))
    }

    /// Forgets the entries that this run did not hold back.
    pub(crate) fn release_others(&self, group: GroupKey, run: i64) -> Result<()> {
        self.execute(
            "DELETE FROM held_back WHERE entry_group = ?1 AND last_run <> ?2",
            &cells![group, run],
        )
    }
}
