//! What the end of a sync reads and writes to work out the lineage of views and models.
//!
//! Each write that bears on that lineage makes entries stale in its own transaction, so nothing is
//! lost if a sync is cut off. Such a write also changes the group's *version*. Results are stored
//! only under the version that they were worked out in, so no snapshot need be held.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use tributary_model::{AspectData, OriginKind, Relation, Types, Writer};

use super::SourceSync;
use crate::access::author::Author;
use crate::data::defining_sql::{NameDigest, SqlTable, StaleSql, TracedSql};
use crate::data::key::{GroupKey, Key};
use crate::data::lineage::LineageFindings;
use crate::data::record::State;
use crate::data::run::RunReport;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::handle::writer::Pending;

/// A report names this many entries whose SQL can't be followed.
const GAPS_NAMED: u32 = 100;

/// One group's views and models, and the tables that they may read.
pub struct SqlGroup<'s> {
    sync: &'s SourceSync,
    key: GroupKey,
    version: i64,
    /// Newer than the sync's own, as a describer may have brought its types since that began.
    types: Arc<Types>,
}

#[derive(Deserialize)]
struct ViewDefinition {
    sql: String,
    #[serde(default)]
    dialect: String,
}

impl SourceSync {
    /// The source's own group, and those of the sources that describe it.
    pub fn sql_groups(&self, report: &RunReport) -> Result<Vec<SqlGroup<'_>>> {
        let mut keys = vec![self.group];
        for (source, settings) in self.store.addressing()? {
            if settings.is_describer_of(&report.source) {
                keys.extend(self.store.group_of(&source)?.map(|group| group.key));
            }
        }
        let group = |key| {
            let version = self.store.sql_version(key)?;
            let types = self.store.snapshot(|| self.catalog.types(&self.store))?;
            Ok(SqlGroup { sync: self, key, version, types })
        };
        keys.into_iter().map(group).collect()
    }

    /// Counts and names the source's entries whose SQL can't be followed in full.
    pub fn report_unfollowed(&self, report: &mut RunReport) -> Result<()> {
        let (count, named) = self.store.snapshot(|| self.store.sql_gaps(self.group, GAPS_NAMED))?;
        report.set_unfollowed(count, &named);
        Ok(())
    }
}

impl SqlGroup<'_> {
    /// The first stale entries after the one of this number.
    pub fn stale(&self, after: usize, limit: u32) -> Result<Vec<StaleSql>> {
        let store = &self.sync.store;
        let keys = store.stale_sql(self.key, Key::at(after), limit)?;
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut links = store.dependencies_of(&keys)?;
        links.retain(|link| link.claims.iter().any(|claim| claim.writer == Writer::Source));
        let used = self.tables(&Vec::from_iter(links.iter().map(|link| link.used.0)))?;
        let used: HashMap<usize, SqlTable> = used.into_iter().map(|it| (it.number, it)).collect();
        let mut declared = HashMap::<Key, Vec<SqlTable>>::new();
        for link in links {
            declared
                .entry(link.user.0)
                .or_default()
                .extend(used.get(&link.used.0.index()).cloned());
        }
        let mut all = Vec::new();
        store.each_record(&keys, Some(&["view-definition".into()]), |record| {
            let layer = record.layers().find(|layer| layer.writer == Writer::Source);
            let definition = layer.and_then(|layer| layer.data.read::<ViewDefinition>());
            let head = record.head;
            all.push(StaleSql {
                definition: definition.filter(|_| head.is_live()).map(|it| (it.sql, it.dialect)),
                declared: declared.remove(&head.key).unwrap_or_default(),
                table: SqlTable { number: head.key.index(), id: head.id, relation: head.relation },
                source: head.source,
            });
            Ok::<_, Error>(())
        })?;
        Ok(all)
    }

    /// Those of some entries that are live tables of the group.
    fn tables(&self, keys: &[Key]) -> Result<Vec<SqlTable>> {
        let all = self.sync.store.sql_tables(keys)?.into_iter();
        let own = all.filter(|(group, kind, _)| *group == self.key && self.types.is_table(kind));
        Ok(own.map(|(.., table)| table).collect())
    }

    /// All tables whose names, with their schemas, have these digests. There may be others among them.
    pub fn tables_in_schemas(&self, names: &[NameDigest]) -> Result<Vec<SqlTable>> {
        let rows =
            self.sync.store.address_rows(&Vec::from_iter(names.iter().map(|name| name.0)))?;
        let own = rows.iter().filter(|row| row.group == self.key);
        self.tables(&Vec::from_iter(own.map(|row| row.entry)))
    }

    /// All tables of a plain name, ignoring ASCII case.
    pub fn tables_called(&self, leaf: &str) -> Result<Vec<SqlTable>> {
        let mut keys = Vec::new();
        self.sync.store.each_named(leaf, |key, group, _, state| {
            keys.extend((group == self.key && state == State::Live).then_some(key));
        })?;
        self.tables(&keys)
    }

    /// The `schema` aspects of some tables, by their numbers. One that stands for another system's
    /// table may list only some of its columns, so that table's aspect comes after its own.
    pub fn schemas(&self, tables: &[&SqlTable]) -> Result<Vec<(usize, AspectData)>> {
        let store = &self.sync.store;
        let key = |table: &&SqlTable| Key::at(table.number);
        let aspect = |key: Key, data: &str| (key.index(), AspectData::stored(data));
        let own = store.source_schemas(&Vec::from_iter(tables.iter().map(key)))?;
        let mut all: Vec<_> = own.iter().map(|(key, data)| aspect(*key, data)).collect();
        let describers = tables.iter().filter(|table| matches!(table.relation, Relation::Other(_)));
        let describers: Vec<Key> = describers.map(key).collect();
        if !describers.is_empty() {
            let pairs = store.same_as_from(&describers)?;
            let described =
                store.source_schemas(&Vec::from_iter(pairs.iter().map(|pair| pair.1)))?;
            let described: HashMap<Key, String> = described.into_iter().collect();
            all.extend(
                pairs.iter().filter_map(|(own, table)| Some(aspect(*own, described.get(table)?))),
            );
        }
        Ok(all)
    }

    /// Stores what was worked out, and says whether it did. It does not if another sync has changed
    /// the group's tables meanwhile. That sync then works it out at its own end.
    pub fn put(&self, traced: Vec<TracedSql>) -> Result<Pending<bool>> {
        let group = self.key;
        let version = self.version;
        self.sync.fenced(move |store, types, _| {
            if store.sql_version(group)? != version {
                return Ok(false);
            }
            store.note_traced_sql(group, &traced)?;
            let findings = |one: TracedSql| LineageFindings {
                entry: one.table.id,
                origin: OriginKind::View,
                inputs: one.inputs,
            };
            // It follows from the entries, so it is no change that the source made.
            let mut draft = Draft::new(store, types, Author::insights("lineage"))?;
            draft.put_lineage(store, group, traced.into_iter().map(findings).collect())?;
            draft.commit(store).map(|_| true)
        })
    }
}
