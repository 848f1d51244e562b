//! The record of which published insights are to be redone. Each write that outdates some gets a
//! number, so that a refresh clears only what came before it began.

use std::collections::BTreeSet;

use tributary_model::TypeName;

use super::Store;
use super::cells::cells;
use crate::data::insights::OutdatedGroup;
use crate::data::key::{GroupKey, Key};
use crate::error::{Error, Result};

impl Store {
    /// Records that these entries' insights are to be redone.
    pub(crate) fn outdate(&self, entries: &[(GroupKey, Key)]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let write = self.increment("outdating_writes")?;
        let sql = "INSERT INTO outdated VALUES (?1, ?2, ?3) ON CONFLICT (entry_group, entry)
                   DO UPDATE SET outdating_write = excluded.outdating_write";
        self.execute_each(sql, entries.iter().map(|(group, entry)| cells![*group, *entry, write]))?;
        let groups: BTreeSet<GroupKey> = entries.iter().map(|(group, _)| *group).collect();
        groups.into_iter().try_for_each(|group| self.note_outdating_write(group, write))
    }

    /// Records that a sync has ended. The entries that it changed are known by their fingerprints.
    pub(crate) fn outdate_group(&self, group: GroupKey) -> Result<()> {
        self.note_outdating_write(group, self.increment("outdating_writes")?)
    }

    fn note_outdating_write(&self, group: GroupKey, write: i64) -> Result<()> {
        let sql = "UPDATE entry_groups SET outdating_write = ?1 WHERE key = ?2";
        self.execute(sql, &cells![write, group])
    }

    pub(crate) fn outdated_groups(&self) -> Result<Vec<OutdatedGroup>> {
        let sql = "SELECT key, name, outdating_write,
                     EXISTS (SELECT 1 FROM outdated JOIN layers ON layers.entry = outdated.entry
                             WHERE entry_group = entry_groups.key AND aspect_type = ?1 AND (writer <> 2 OR data LIKE '{_inherited_:%'))
                OR EXISTS (SELECT 1 FROM outdated CROSS JOIN links INDEXED BY same_as_by_table CROSS JOIN layers
                    WHERE entry_group = entry_groups.key AND entry_1 = outdated.entry AND layers.entry = entry_0
                    AND link_type = 'dataplex-types.global.same-as' AND visible IS NOT NULL AND aspect_type = ?1 AND writer <> 2)
                   FROM entry_groups WHERE outdating_write IS NOT NULL ORDER BY name";
        let sensitivity: TypeName = "sensitivity".into();
        self.all(sql, &cells![&sensitivity], |row| {
            Ok(OutdatedGroup {
                key: row.get(0)?,
                name: row.get::<&str>(1)?.parse().map_err(Error::damaged)?,
                write: row.get(2)?,
                has_new_marks: row.get(3)?,
            })
        })
    }

    /// Forgets the writes up to `write` to entries with a `sensitivity` aspect. The group stays outdated.
    pub(crate) fn clear_new_marks(&self, group: GroupKey, write: i64) -> Result<()> {
        let sql = "DELETE FROM outdated WHERE entry_group = ?1 AND outdating_write <= ?2 AND (
            EXISTS (SELECT 1 FROM layers WHERE layers.entry = outdated.entry AND aspect_type = ?3 AND (writer <> 2 OR data LIKE '{_inherited_:%'))
            OR EXISTS (SELECT 1 FROM links INDEXED BY same_as_by_table CROSS JOIN layers
                WHERE entry_1 = outdated.entry AND layers.entry = entry_0 AND link_type = 'dataplex-types.global.same-as'
                AND visible IS NOT NULL AND aspect_type = ?3 AND writer <> 2))";
        let sensitivity: TypeName = "sensitivity".into();
        self.execute(sql, &cells![group, write, &sensitivity])
    }

    /// Forgets the writes up to `write`, as the insights that they outdated have been redone.
    pub(crate) fn clear_outdated(&self, group: GroupKey, write: i64) -> Result<()> {
        let sql = "DELETE FROM outdated WHERE entry_group = ?1 AND outdating_write <= ?2";
        self.execute(sql, &cells![group, write])?;
        let sql = "UPDATE entry_groups SET outdating_write = NULL
                   WHERE key = ?1 AND outdating_write <= ?2";
        self.execute(sql, &cells![group, write])
    }
}
