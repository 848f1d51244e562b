//! Reading lineage: where an entry's or a column's data comes from, and where it goes.

mod copies;
pub(crate) mod explorer;
mod graph;
mod hops;
mod jobs;
mod loaded_jobs;
mod marks;
mod named;
mod walk;

use fixedbitset::FixedBitSet;
use tributary_model::{AspectKey, ColumnPath, OriginKind, Role};

use super::reader::Reader;
use super::resolve::Found;
use super::sweep::Selection;
use crate::data::key::Key;
use crate::data::lineage::{Edge, EdgeOrigin, Lineage, LineageQuery};
use crate::data::unresolved::UnresolvedLink;
use crate::error::{Error, Result};
use graph::Graph;
use hops::Side;
use walk::Walk;

const BATCH: usize = 500;
/// The unresolved links of at most this many entries are named.
const UNRESOLVED_ENTRIES: usize = 100;
const UNRESOLVED_PER_ENTRY: usize = 100;
/// The types of the links that lineage follows.
const LINEAGE_LINKS: [&str; 4] = ["depends-on", "same-as", "reads-from", "writes-to"];

impl Reader {
    /// The lineage of an entry or a column. For a source or a namespace, that of all its entries.
    /// It goes only through entries that the caller may read.
    pub fn lineage(&self, of: &Found, query: &LineageQuery) -> Result<Lineage> {
        let mut query = *query;
        let start = match self.scope_of(of)? {
            Start::Within(entries) => {
                query.depth = query.depth.or(Some(1));
                let tables = self.tables_of(&entries)?;
                let table = |key: Key| tables.get(&key).copied().unwrap_or(key);
                entries.into_iter().map(|key| (table(key), ColumnPath::default())).collect()
            }
            Start::At(table, column) => vec![(table, column)],
        };
        let sides = Side::all_of(query.direction);
        let mut walk = Walk::new(Graph::new(self), query, start);
        sides.iter().try_for_each(|side| walk.follow(*side))?;
        let (mut lineage, met) = walk.finish();
        lineage.unresolved.extend(self.unresolved_lineage(met)?);
        Ok(lineage)
    }

    /// Visits each edge that has an end among some entries.
    pub fn sweep_lineage<E: From<Error>>(
        &self,
        selection: &Selection,
        mut visit: impl FnMut(Edge) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut tables = FixedBitSet::new();
        for batch in batches(&selection.0) {
            let described = self.tables_of(&batch)?;
            for key in batch {
                tables.grow_and_insert(described.get(&key).unwrap_or(&key).index());
            }
        }
        for batch in batches(&tables) {
            let mut graph = Graph::new(self);
            for side in [Side::Up, Side::Down] {
                graph.load(&batch, side)?;
                let pairs = batch.iter().flat_map(|table| graph.pairs(*table, side));
                // An edge with both ends among them is given for the end that it leads to.
                for pair in pairs.filter(|it| side == Side::Up || !tables.contains(it.to.index())) {
                    for flow in pair.whole.iter().chain(&pair.columns) {
                        visit(graph.edge(pair, flow, side, 1))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The SQL behind an edge: a statement of the query history, the definition of a view or a
    /// model, or a job's last query.
    pub fn origin_sql(&self, origin: &EdgeOrigin) -> Result<Option<String>> {
        let aspect = match origin.kind {
            _ if !origin.sql.is_empty() => return Ok(Some(origin.sql.clone())),
            OriginKind::View => "view-definition",
            OriginKind::Job => "job-query",
            _ => return Ok(None),
        };
        let record = self.store.record(self.head_named(&origin.entry)?)?;
        let key = AspectKey::system(aspect);
        let definition = record.layers().find(|layer| layer.key == key);
        let definition = definition.and_then(|layer| layer.data.read::<serde_json::Value>());
        Ok(definition.and_then(|data| data["sql"].as_str().map(Into::into)))
    }

    fn scope_of(&self, of: &Found) -> Result<Start> {
        let (name, column) = match of {
            Found::Entry(name, column) => (name, column),
            Found::Group(group) => {
                let key = self.group_named(group)?.key;
                return Ok(Start::Within(self.store.live_keys_within(key, "")?));
            }
        };
        let head = self.live_head(name)?;
        if self.types().role(&head.entry_type) == Some(Role::Namespace) && column.is_entry() {
            let mut entries = self.store.live_keys_within(head.group, &format!("{}/", head.id))?;
            entries.push(head.key);
            return Ok(Start::Within(entries));
        }
        let missing = |why| Error::NotFound(format!("{}: {why}", name.dotted()));
        // An edge spells a column that has a dot in its name without quotes.
        let spellings = [column.clone(), ColumnPath::of([column.as_str()])];
        let column = spellings.iter().find(|path| head.columns.has(path)).unwrap_or(column);
        head.columns.require(column).map_err(missing)?;
        let table = self.store.head(self.table_of(head.key)?)?.unwrap_or(head);
        Ok(Start::At(table.key, table.columns.matching(column).unwrap_or_else(|| column.clone())))
    }

    /// The links that would be lineage of some tables or their describers, if they had their targets.
    fn unresolved_lineage(&self, tables: Vec<Key>) -> Result<Vec<UnresolvedLink>> {
        let members = self.with_describers(tables)?;
        let mut entries = if self.sees_every_source() {
            let groups: Vec<_> = self.groups.iter().map(|group| group.key).collect();
            self.store.unresolved_among(&groups, &members)?
        } else {
            // A link into a hidden group must look like one that is unresolved.
            self.store.seekers_among(&members)?
        };
        entries.sort_unstable();
        let mut all = Vec::new();
        let mut named = 0;
        for entry in entries {
            let Some(name) = self.name_of(entry)? else { continue };
            let mut links = self.unresolved_links(&[entry])?;
            links.retain(|link| LINEAGE_LINKS.contains(&link.link_type.as_str()));
            links.truncate(UNRESOLVED_PER_ENTRY);
            named += usize::from(!links.is_empty());
            all.extend(
                links.into_iter().map(|it| UnresolvedLink { entry: name.to_string(), ..it }),
            );
            if named == UNRESOLVED_ENTRIES {
                break;
            }
        }
        all.sort_by(|a, b| a.entry.cmp(&b.entry));
        Ok(all)
    }
}

/// Where a walk starts.
enum Start {
    /// At the entries of a source or a namespace.
    Within(Vec<Key>),
    /// At one table, or one of its columns.
    At(Key, ColumnPath),
}

fn batches(entries: &FixedBitSet) -> impl Iterator<Item = Vec<Key>> {
    let mut keys = entries.ones().map(Key::at);
    std::iter::from_fn(move || {
        Some(keys.by_ref().take(BATCH).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    })
}
