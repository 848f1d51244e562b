//! The record of which views and models are to have their lineage worked out, and of the names that
//! their SQL reads.

use std::collections::{BTreeMap, BTreeSet};

use tributary_model::{AspectKey, EntryId, TypeName};

use super::Store;
use super::cells::{Cell, cells};
use super::write_set::{EntryWrite, WriteSet};
use crate::data::defining_sql::{NameDigest, SqlTable, TracedSql};
use crate::data::key::{GroupKey, Key};
use crate::data::record::State;
use crate::error::Result;

const DEFINITION: &str = "view-definition";

/// Whether a write puts or drops an aspect of one of these types.
fn changes(write: &EntryWrite, types: &[&str]) -> bool {
    let put = write.put_layers.iter().map(|stored| &stored.layer.key);
    let mut all = put.chain(write.dropped_layers.iter().map(|(key, _)| key));
    all.any(|key: &AspectKey| types.iter().any(|id| key.aspect_type.is(id)))
}

fn version_counter(group: GroupKey) -> String {
    format!("sql_version/{}", group.0)
}

impl Store {
    /// Records the entries whose lineage a stored write set may have changed.
    pub(super) fn note_stale_sql(&self, writes: &WriteSet) -> Result<()> {
        let is_changed = |write: &&EntryWrite| {
            write.was_live != write.head.is_live()
                || changes(write, &["schema", "addresses", DEFINITION])
        };
        let changed: Vec<&EntryWrite> = writes.entries.iter().filter(is_changed).collect();
        let same_as = writes.links.iter().filter(|link| link.key.link_type.is("same-as"));
        let mut describers: Vec<Key> = same_as.map(|link| link.key.ends[0].0).collect();
        if changed.is_empty() && describers.is_empty() {
            return Ok(());
        }
        let defined = changed.iter().filter(|write| changes(write, &[DEFINITION]));
        let (erased, defined): (Vec<&&EntryWrite>, Vec<_>) =
            defined.partition(|write| write.head.state == State::Awaited);
        self.forget_sql(&Vec::from_iter(erased.iter().map(|write| write.head.key)))?;
        self.execute_each(
            "INSERT INTO defining_sql (entry, entry_group) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            defined.iter().map(|write| cells![write.head.key, write.head.group]),
        )?;
        if !self.value("SELECT 1 FROM defining_sql LIMIT 1", &[])?.unwrap_or(false) {
            return Ok(());
        }
        // A model has the columns of the table that it stands for.
        if self.has_same_as()? {
            let described = Vec::from_iter(changed.iter().map(|write| write.head.key));
            describers
                .extend(self.same_as_to(&described)?.into_iter().map(|(describer, _)| describer));
        }
        let mut by_group = BTreeMap::<GroupKey, Vec<SqlTable>>::new();
        for EntryWrite { head, .. } in changed {
            let table = SqlTable {
                number: head.key.index(),
                id: head.id.clone(),
                relation: head.relation.clone(),
            };
            by_group.entry(head.group).or_default().push(table);
        }
        for (group, _, table) in self.sql_tables(&describers)? {
            by_group.entry(group).or_default().push(table);
        }
        by_group.into_iter().try_for_each(|(group, tables)| self.outdate_sql(group, &tables))
    }

    /// Makes stale the SQL of some tables, and all that reads their names.
    fn outdate_sql(&self, group: GroupKey, tables: &[SqlTable]) -> Result<()> {
        let sql = "INSERT INTO counters VALUES (?1, 1) ON CONFLICT (name) DO UPDATE SET value = counters.value + 1";
        self.execute(sql, &cells![version_counter(group)])?;
        let mut stale: Vec<Key> = tables.iter().map(|table| Key::at(table.number)).collect();
        let sql = "SELECT 1 FROM sql_names WHERE entry_group = ?1 LIMIT 1";
        if self.value(sql, &cells![group])?.unwrap_or(false) {
            let names = tables.iter().map(SqlTable::names);
            let digests: BTreeSet<i64> =
                names.flat_map(|it| [NameDigest::of(&it).0, NameDigest::of_leaf(&it).0]).collect();
            let sql = "SELECT entry FROM sql_names WHERE entry_group = ?1 AND digest IN ?2";
            stale.extend(self.values::<Key>(sql, &cells![group, Cell::list(digests)])?);
        }
        self.execute(
            "UPDATE defining_sql SET is_stale = 1 WHERE entry IN ?1 AND is_stale = 0",
            &[Cell::list(stale)],
        )
    }

    /// A number that changes with each write that bears on the lineage of a group's SQL.
    pub(crate) fn sql_version(&self, group: GroupKey) -> Result<i64> {
        self.counter(&version_counter(group))
    }

    /// The first entries after a key whose SQL is stale.
    pub(crate) fn stale_sql(&self, group: GroupKey, after: Key, limit: u32) -> Result<Vec<Key>> {
        let sql = "SELECT entry FROM defining_sql INDEXED BY defining_sql_stale
                   WHERE entry_group = ?1 AND is_stale = 1 AND entry > ?2 ORDER BY entry LIMIT ?3";
        self.values(sql, &cells![group, after, limit])
    }

    /// Those of some entries that are live, each with its group and its type.
    pub(crate) fn sql_tables(&self, keys: &[Key]) -> Result<Vec<(GroupKey, TypeName, SqlTable)>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT entry_group, entry_type, key, id, relation FROM entries WHERE key IN ?1 AND state = 0";
        self.all(sql, &[Cell::list(keys.iter().copied())], |row| {
            let relation = row.json::<Option<_>>(4)?.unwrap_or_default();
            let table = SqlTable { number: row.get::<Key>(2)?.index(), id: row.get(3)?, relation };
            Ok((row.get(0)?, row.get(1)?, table))
        })
    }

    /// The source's own `schema` aspect of each of some entries that has one.
    pub(crate) fn source_schemas(&self, keys: &[Key]) -> Result<Vec<(Key, String)>> {
        let sql = "SELECT entry, data FROM layers
                   WHERE entry IN ?1 AND aspect_type = 'dataplex-types.global.schema' AND writer = 1";
        self.all(sql, &[Cell::list(keys.iter().copied())], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Records that the lineage of these entries is up to date.
    pub(crate) fn note_traced_sql(&self, group: GroupKey, traced: &[TracedSql]) -> Result<()> {
        let key = |one: &TracedSql| Key::at(one.table.number);
        self.execute(
            "DELETE FROM sql_names WHERE entry IN ?1",
            &[Cell::list(traced.iter().map(key))],
        )?;
        self.execute_each(
            "INSERT INTO sql_names VALUES (?1, ?2, ?3)",
            traced
                .iter()
                .flat_map(|one| one.names.iter().map(move |name| cells![group, name.0, key(one)])),
        )?;
        self.execute_each(
            "INSERT INTO defining_sql (entry, entry_group, gaps, is_stale) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (entry) DO UPDATE SET is_stale = 0, gaps = excluded.gaps",
            traced.iter().map(|one| cells![key(one), group, one.gaps.as_ref(), false]),
        )
    }

    fn forget_sql(&self, entries: &[Key]) -> Result<()> {
        for sql in
            ["DELETE FROM defining_sql WHERE entry = ?1", "DELETE FROM sql_names WHERE entry = ?1"]
        {
            self.execute_each(sql, entries.iter().map(|entry| cells![*entry]))?;
        }
        Ok(())
    }

    /// How many of a group's entries have SQL that can't be followed in full, and the first of them.
    pub(crate) fn sql_gaps(
        &self,
        group: GroupKey,
        limit: u32,
    ) -> Result<(u64, Vec<(EntryId, String)>)> {
        let sql = "SELECT count(*) FROM defining_sql INDEXED BY defining_sql_with_gaps
                   WHERE entry_group = ?1 AND gaps IS NOT NULL";
        let count = self.value(sql, &cells![group])?.unwrap_or(0);
        let sql = "SELECT id, gaps FROM defining_sql INDEXED BY defining_sql_with_gaps JOIN entries ON key = entry
                   WHERE defining_sql.entry_group = ?1 AND gaps IS NOT NULL ORDER BY entry LIMIT ?2";
        Ok((count, self.all(sql, &cells![group, limit], |row| Ok((row.get(0)?, row.get(1)?)))?))
    }
}
