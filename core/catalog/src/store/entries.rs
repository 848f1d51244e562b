//! Entries' own rows, which hold their heads.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tributary_model::{EntryId, Fingerprint, Relation, TypeName};

use super::cells::{Cell, Row, cells};
use super::write_set::EntryWrite;
use super::{Store, number_after};
use crate::data::key::{GroupKey, Key};
use crate::data::record::{Head, State};
use crate::data::sync::{LiveEntry, StableIdOwner};
use crate::error::{Error, Result};

macro_rules! heads {
    ($rest:literal) => {
        heads!("columns", $rest)
    };
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT key, entry_group, id, state, parent, successor, entry_type, stable_id, fingerprint,
                    create_time, update_time, fully_qualified_name, entry_source, ",
            $columns,
            ", declared, relation FROM entries ",
            $rest
        )
    };
}
pub(super) use heads;

pub(super) fn head(row: &Row<'_>) -> Result<Head> {
    Ok(Head {
        key: row.get(0)?,
        group: row.get(1)?,
        id: row.get(2)?,
        state: row.get(3)?,
        parent: row.get(4)?,
        successor: row.get(5)?,
        entry_type: row.get(6)?,
        stable_id: row.get(7)?,
        fingerprint: row.get(8)?,
        create_time: row.get(9)?,
        update_time: row.get(10)?,
        fully_qualified_name: row.get(11)?,
        source: row.json(12)?,
        columns: row.json(13)?,
        declared: row.get(14)?,
        relation: row.json::<Option<_>>(15)?.unwrap_or_default(),
    })
}

const PAGE: i64 = 500;

impl Store {
    pub(crate) fn head(&self, key: Key) -> Result<Option<Head>> {
        self.first(heads!("WHERE key = ?1"), &cells![key], head)
    }

    /// In the order of their keys.
    pub(crate) fn heads(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Head>> {
        self.all(heads!("WHERE key IN ?1 ORDER BY key"), &[Cell::list(keys)], head)
    }

    pub(crate) fn head_by_id(&self, group: GroupKey, id: &EntryId) -> Result<Option<Head>> {
        self.first(heads!("WHERE entry_group = ?1 AND long(id) = ?2"), &cells![group, id], head)
    }

    pub(crate) fn heads_by_id(&self, group: GroupKey, ids: &[&EntryId]) -> Result<Vec<Head>> {
        self.all(
            heads!("WHERE entry_group = ?1 AND long(id) IN ?2"),
            &cells![group, Cell::list(ids.iter().copied())],
            head,
        )
    }

    /// The keys of those of some entries that are live.
    pub(super) fn live_keys(&self, group: GroupKey, ids: &[EntryId]) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM entries WHERE entry_group = ?1 AND long(id) IN ?2 AND state = 0";
        self.values(sql, &cells![group, Cell::list(ids)])
    }

    /// The group and the id of each entry, which is cheaper than reading its head.
    pub(crate) fn groups_and_ids(&self, keys: &[Key]) -> Result<Vec<(Key, GroupKey, EntryId)>> {
        let place = |row: &Row<'_>| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        match keys {
            [] => Ok(Vec::new()),
            [key] => self.all(
                "SELECT key, entry_group, id FROM entries WHERE key = ?1",
                &cells![*key],
                place,
            ),
            _ => self.all(
                "SELECT key, entry_group, id FROM entries WHERE key IN ?1",
                &[Cell::list(keys.iter().copied())],
                place,
            ),
        }
    }

    /// The fingerprints of those of some entries that are live.
    pub(crate) fn fingerprints(
        &self,
        group: GroupKey,
        ids: &[&EntryId],
    ) -> Result<Vec<(EntryId, Fingerprint)>> {
        let sql = "SELECT id, fingerprint FROM entries WHERE entry_group = ?1 AND long(id) IN ?2 AND state = 0";
        self.all(sql, &cells![group, Cell::list(ids.iter().copied())], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// The entries that have these stable ids, each after its stable id. Entries that were renamed
    /// are left out.
    pub(crate) fn stable_id_owners(
        &self,
        group: GroupKey,
        stable_ids: &[&str],
    ) -> Result<Vec<(String, StableIdOwner)>> {
        let sql = "SELECT stable_id, id, state = 0 FROM entries INDEXED BY entries_by_stable_id
                   WHERE entry_group = ?1 AND long(stable_id) IN ?2 AND stable_id IS NOT NULL AND successor IS NULL";
        self.all(sql, &cells![group, Cell::list(stable_ids.iter().copied())], |row| {
            Ok((row.get(0)?, StableIdOwner { id: row.get(1)?, is_live: row.get(2)? }))
        })
    }

    pub(crate) fn live_page(
        &self,
        group: GroupKey,
        after: Option<&EntryId>,
    ) -> Result<Vec<LiveEntry>> {
        let sql = "SELECT id, entry_type, stable_id FROM entries
                   WHERE entry_group = ?1 AND long(id) > ?2 AND state = 0 ORDER BY long(id) LIMIT ?3";
        self.all(sql, &cells![group, after.map_or("", EntryId::as_str), PAGE], |row| {
            Ok(LiveEntry { id: row.get(0)?, entry_type: row.get(1)?, stable_id: row.get(2)? })
        })
    }

    /// The first live entries after an id that start with `prefix` and, if one is given, have this parent.
    pub(crate) fn live_heads(
        &self,
        group: GroupKey,
        parent: Option<Key>,
        prefix: &str,
        after: &EntryId,
        limit: u32,
    ) -> Result<Vec<Head>> {
        let after = prefix.max(after.as_str());
        let Some(parent) = parent else {
            let sql = heads!(
                "WHERE entry_group = ?1 AND long(id) > ?2 AND long(id) < ?3 AND state = 0 ORDER BY long(id) LIMIT ?4"
            );
            return self.all(
                sql,
                &cells![group, after, format!("{prefix}{}", char::MAX), limit],
                head,
            );
        };
        let sql = heads!(
            "WHERE key IN (SELECT key FROM entries INDEXED BY entries_by_parent
             WHERE parent = ?1 AND entry_group = ?2 AND id > ?3 AND state = 0 ORDER BY id LIMIT ?4) ORDER BY id"
        );
        self.all(sql, &cells![parent, group, after, limit], head)
    }

    /// The first entries after a key that were removed before a time.
    pub(crate) fn removed_before(
        &self,
        group: GroupKey,
        before: Timestamp,
        after: Key,
        limit: u32,
    ) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM entries INDEXED BY entries_removed
                   WHERE entry_group = ?1 AND state = 1 AND key > ?2 AND update_time < ?3 ORDER BY key LIMIT ?4";
        self.values(sql, &cells![group, after, before, limit])
    }

    /// Visits a group's entries whose ids start with `prefix`, a page at a time in the order of their ids.
    pub(crate) fn each_page<E: From<Error>>(
        &self,
        group: GroupKey,
        prefix: &str,
        mut visit: impl FnMut(Vec<Head>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = heads!(
            "WHERE entry_group = ?1 AND long(id) >= ?2 AND long(id) < ?3 AND id <> ?4 ORDER BY long(id) LIMIT ?5"
        );
        let end = format!("{prefix}{}", char::MAX);
        let mut after = String::new();
        loop {
            let page =
                self.all(sql, &cells![group, prefix.max(&after), &end, &after, PAGE], head)?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.id.to_string();
            visit(page)?;
        }
    }

    /// The live entries that a configuration declares.
    pub(crate) fn declared(&self) -> Result<Vec<Head>> {
        self.all(heads!("WHERE declared = 1 AND state = 0 ORDER BY entry_group, key"), &[], head)
    }

    /// The entries of this plain name, ignoring ASCII case.
    pub(crate) fn each_named(
        &self,
        leaf: &str,
        mut visit: impl FnMut(Key, GroupKey, EntryId, State),
    ) -> Result<()> {
        let sql = "SELECT key, entry_group, id, state FROM entries
                   WHERE lower(short(leaf)) = short(?1) AND lower(leaf) = ?1 AND state <> 2 ORDER BY +key";
        self.each(sql, &cells![leaf.to_ascii_lowercase()], |row| {
            visit(row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
            Ok(())
        })
    }

    /// Plain names with the same first letter as `leaf`, from which "did you mean" chooses.
    pub(crate) fn leaves_like(&self, leaf: &str, groups: &[i64]) -> Result<Vec<String>> {
        let start = leaf.chars().take(1).collect::<String>().to_ascii_lowercase();
        let sql = "SELECT DISTINCT leaf FROM entries WHERE lower(short(leaf)) BETWEEN ?1 AND ?2 AND state = 0
                   AND +entry_group IN ?3 ORDER BY leaf LIMIT 20000";
        self.values(
            sql,
            &cells![&start, format!("{start}{}", char::MAX), Cell::list(groups.iter().copied())],
        )
    }

    /// How many live entries a group has of each type.
    pub(crate) fn count_by_type(&self, group: GroupKey) -> Result<Vec<(TypeName, u64)>> {
        let sql = "SELECT entry_type, count(*) FROM entries WHERE entry_group = ?1 AND state = 0 GROUP BY 1 ORDER BY 1";
        self.all(sql, &cells![group], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn next_key(&self) -> Result<Key> {
        number_after(self.counter("entries")?).map(Key)
    }

    /// Deletes the awaited names that nothing refers to any more.
    pub(crate) fn delete_unused_names(&self, group: GroupKey) -> Result<()> {
        let sql = "DELETE FROM entries WHERE entry_group = ?1 AND state = 2
                   AND NOT EXISTS (SELECT 1 FROM entries child WHERE child.parent = entries.key)
                   AND NOT EXISTS (SELECT 1 FROM links WHERE entry_0 = entries.key)
                   AND NOT EXISTS (SELECT 1 FROM links WHERE entry_1 = entries.key)";
        self.execute(sql, &cells![group])
    }

    pub(super) fn write_entries(&self, writes: &[EntryWrite]) -> Result<()> {
        let Some(last) = writes.iter().map(|write| write.head.key).max() else { return Ok(()) };
        self.execute(
            "UPDATE counters SET value = ?1 WHERE name = 'entries' AND value < ?1",
            &cells![last],
        )?;
        let rows = writes.iter().map(|EntryWrite { head, .. }| {
            cells![
                head.key,
                head.group,
                &head.id,
                head.state,
                head.parent,
                head.successor,
                &head.entry_type,
                head.stable_id.as_ref(),
                head.fingerprint,
                head.create_time,
                head.update_time,
                head.id.leaf(),
                &head.fully_qualified_name,
                Cell::json(&head.source),
                Cell::json(&head.columns),
                head.declared,
                (head.relation != Relation::Own).then(|| Cell::json(&head.relation)),
            ]
        });
        self.execute_each(
            "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)
             ON CONFLICT (key) DO UPDATE SET state = excluded.state, parent = excluded.parent, successor = excluded.successor,
               entry_type = excluded.entry_type, stable_id = excluded.stable_id, fingerprint = excluded.fingerprint,
               create_time = excluded.create_time, update_time = excluded.update_time, declared = excluded.declared, relation = excluded.relation,
               fully_qualified_name = excluded.fully_qualified_name, entry_source = excluded.entry_source, columns = excluded.columns",
            rows,
        )?;
        let gone = writes.iter().filter(|write| write.was_live && !write.head.is_live());
        for sql in [
            "DELETE FROM out_of_scope WHERE entry_group = ?1 AND entry = ?2",
            "DELETE FROM held_back WHERE entry_group = ?1 AND entry = ?2",
        ] {
            let rows = gone.clone().map(|write| cells![write.head.group, write.head.key]);
            self.execute_each(sql, rows)?;
        }
        let awaited = writes.iter().filter(|write| write.head.state == State::Awaited);
        self.forget_insights(awaited.map(|write| (write.head.group, write.head.key)))?;
        self.outdate_states(writes)?;
        self.write_layers(writes)
    }

    /// Drops the connector's saved state for every scope that contains a written entry. The state
    /// describes what was stored before, and could make the connector skip the scope if the source
    /// went back to that.
    fn outdate_states(&self, writes: &[EntryWrite]) -> Result<()> {
        let mut outdated = BTreeMap::<GroupKey, Vec<&EntryId>>::new();
        for EntryWrite { head, .. } in writes.iter().filter(|write| write.outdates_state) {
            outdated.entry(head.group).or_default().push(&head.id);
        }
        for (group, ids) in outdated {
            if self.has_state(group)? {
                let above: BTreeSet<_> = ids.iter().flat_map(|id| id.ancestors()).collect();
                self.drop_states(group, ids.into_iter().chain(&above).map(EntryId::as_str))?;
            }
        }
        Ok(())
    }
}
