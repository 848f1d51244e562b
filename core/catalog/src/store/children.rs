//! Entries by their parents.

use super::Store;
use super::cells::{Row, cells};
use super::entries::{head, heads};
use crate::data::key::{GroupKey, Key};
use crate::data::record::Head;
use crate::error::{Error, Result};

impl Store {
    /// Visits the children of an entry by name. With no parent, visits the group's top entries:
    /// those whose parents are not in the group, or are not shown.
    pub(crate) fn each_child<E: From<Error>>(
        &self,
        group: GroupKey,
        parent: Option<Key>,
        mut visit: impl FnMut(Head) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut visit = |row: &Row<'_>| visit(head(row)?).map(|()| true);
        if let Some(parent) = parent {
            let sql = heads!(
                "WHERE parent = ?1 AND entry_group = ?2 AND state <> 2 ORDER BY long(leaf), key"
            );
            return self.stream(sql, &cells![parent, group], visit);
        }
        let tops = heads!(
            "WHERE parent IS NULL AND entry_group = ?1 AND state <> 2 ORDER BY long(leaf), key"
        );
        self.stream(tops, &cells![group], &mut visit)?;
        let strays = heads!(
            "WHERE entry_group = ?1 AND state <> 2 AND parent IS NOT NULL AND NOT EXISTS (SELECT 1 FROM entries holder
               WHERE holder.key = entries.parent AND holder.entry_group = ?1 AND holder.state IN (0, entries.state)) ORDER BY id"
        );
        self.stream(strays, &cells![group], visit)
    }

    /// A page of the live entries among those that [`Self::each_child`] visits.
    pub(crate) fn live_children_page(
        &self,
        group: GroupKey,
        parent: Option<Key>,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<Head>> {
        let Some(parent) = parent else {
            // There are far fewer parents than entries, so their index is read in leaps from each to the next.
            let sql = heads!(
                "WHERE key IN (
                   WITH RECURSIVE parents (key) AS (
                     SELECT min(parent) FROM entries
                     UNION ALL SELECT (SELECT min(parent) FROM entries WHERE parent > parents.key) FROM parents WHERE parents.key IS NOT NULL)
                   SELECT key FROM entries WHERE parent IS NULL AND entry_group = ?1
                   UNION ALL SELECT child.key FROM parents CROSS JOIN entries child
                   WHERE child.parent = parents.key AND child.entry_group = ?1
                   AND (SELECT state <> 0 OR entry_group <> ?1 FROM entries holder WHERE holder.key = parents.key)
                 ) AND state = 0 ORDER BY leaf, key LIMIT ?2 OFFSET ?3"
            );
            return self.all(sql, &cells![group, limit, offset], head);
        };
        let sql = heads!(
            "WHERE parent = ?1 AND entry_group = ?2 AND state = 0 ORDER BY long(leaf), key LIMIT ?3 OFFSET ?4"
        );
        self.all(sql, &cells![parent, group, limit, offset], head)
    }

    /// Visits each parent from `first` to `last` with each of its children, in any group and state.
    pub(crate) fn each_parentage(
        &self,
        first: Key,
        last: Key,
        mut visit: impl FnMut(Key, Key),
    ) -> Result<()> {
        self.stream(
            "SELECT parent, key FROM entries WHERE parent BETWEEN ?1 AND ?2",
            &cells![first, last],
            |row| {
                visit(row.get(0)?, row.get(1)?);
                Ok(true)
            },
        )
    }

    /// The live children of an entry, in any group.
    pub(crate) fn live_children(&self, parent: Key) -> Result<Vec<Key>> {
        self.values(
            "SELECT key FROM entries WHERE parent = ?1 AND state = 0 ORDER BY entry_group, leaf",
            &cells![parent],
        )
    }

    /// An entry of another group whose parent is in this one.
    pub(crate) fn child_elsewhere(&self, group: GroupKey) -> Result<Option<Key>> {
        let sql = "SELECT child.key FROM entries own CROSS JOIN entries child
                   WHERE child.parent = own.key AND own.entry_group = ?1 AND child.entry_group <> ?1 LIMIT 1";
        self.value(sql, &cells![group])
    }
}
