//! The part of the lineage graph that has been read so far. Its nodes are physical tables and other
//! entries that the caller may read, and all that is said of two of them is one pair.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use tributary_model::{ColumnEdge, ColumnPath, Columns, EdgeKind, EntryName, OriginKind};

use super::hops::{Hop, Side};
use crate::data::entry_or_column::EntryOrColumn;
use crate::data::key::Key;
use crate::data::lineage::{Edge, EdgeOrigin};
use crate::error::Result;
use crate::read::reader::Reader;

pub(super) struct Graph<'r> {
    pub(super) reader: &'r Reader,
    /// `None` for an entry that the caller may not read.
    nodes: HashMap<Key, Option<Node>>,
    pairs: HashMap<(Key, Side), Vec<Pair>>,
    /// A job that is among these is a node between all of its inputs and all of its outputs.
    start: HashSet<Key>,
}

pub(super) struct Node {
    pub(super) name: EntryName,
    pub(super) columns: Rc<Columns>,
}

/// All that is known of how data flows from one node to another.
pub(super) struct Pair {
    pub(super) from: Key,
    pub(super) to: Key,
    /// The columns of `from`, and of `to`.
    pub(super) schemas: [Rc<Columns>; 2],
    origins: Vec<EdgeOrigin>,
    /// The jobs among its origins.
    pub(super) jobs: Vec<Key>,
    /// The edge between the whole entries, unless they are one.
    pub(super) whole: Option<Flow>,
    pub(super) columns: Vec<Flow>,
    /// The edges into columns that `to` has, from those that `from` lacks.
    pub(super) broken: Vec<ColumnEdge>,
    /// The columns that flow into some column, and also pick the rows. They have no indirect edge.
    pub(super) filters: Vec<ColumnPath>,
    /// Whether columns other than those in `columns` may flow.
    pub(super) is_open: bool,
}

/// One edge of a pair.
pub(super) struct Flow {
    pub(super) edge: ColumnEdge,
    /// Its origins, as places among those of its pair.
    origins: Vec<usize>,
}

impl Pair {
    pub(super) fn far_end(&self, side: Side) -> Key {
        if side == Side::Up { self.from } else { self.to }
    }
}

impl Flow {
    /// Whether it carries values from one column into another.
    pub(super) fn is_direct(&self) -> bool {
        self.edge.kind < EdgeKind::Indirect
    }
}

impl Node {
    /// The column that another system's spelling means. Where the columns are unknown, any is believed.
    /// The error is the path, if there is no such column.
    fn column(&self, path: ColumnPath) -> std::result::Result<ColumnPath, ColumnPath> {
        if self.columns.has(&path) || self.columns.is_empty() {
            return Ok(path);
        }
        // Jobs name a nested field by its dotted path, as keys and joins do.
        let as_nested =
            || ColumnPath::of_field(&path.as_field()).find_map(|it| self.columns.matching(&it));
        self.columns.matching(&path).or_else(as_nested).ok_or(path)
    }
}

impl<'r> Graph<'r> {
    pub(super) fn new(reader: &'r Reader) -> Self {
        Self {
            reader,
            nodes: HashMap::default(),
            pairs: HashMap::default(),
            start: HashSet::default(),
        }
    }

    /// Names the entries that a walk starts at.
    pub(super) fn starting_at(self, start: impl Iterator<Item = Key>) -> Self {
        Self { start: start.collect(), ..self }
    }

    /// Reads the pairs on one side of some tables, in a few round trips.
    pub(super) fn load(&mut self, tables: &[Key], side: Side) -> Result<()> {
        let mut wanted = HashSet::default();
        for table in tables {
            self.pairs.entry((*table, side)).or_insert_with(|| {
                wanted.insert(*table);
                Vec::new()
            });
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let members = self.reader.with_describers(wanted.iter().copied().collect())?;
        let mut hops = self.reader.hops(&members, side)?;
        hops.extend(self.reader.job_hops(&members, side, &self.start)?);
        let met: HashSet<Key> = hops.iter().flat_map(|it| [it.from, it.to, it.holder]).collect();
        let described = self.reader.tables_of(&Vec::from_iter(met.iter().copied()))?;
        self.load_nodes(met.into_iter().chain(described.values().copied()))?;

        let table = |key: Key| described.get(&key).copied().unwrap_or(key);
        let mut by_ends = HashMap::<[Key; 2], Vec<Hop>>::default();
        for hop in hops {
            if [hop.from, hop.to, hop.holder].iter().all(|key| self.node(*key).is_some()) {
                by_ends.entry([table(hop.from), table(hop.to)]).or_default().push(hop);
            }
        }
        let mut pairs = Vec::from_iter(by_ends.into_iter().filter_map(|it| self.pair(it.0, it.1)));
        // By name, as keys depend on the order of syncs.
        let name = |key: Key| self.node(key).map(|node| &node.name);
        pairs.sort_by(|a, b| name(a.far_end(side)).cmp(&name(b.far_end(side))));
        for pair in pairs {
            let near = if side == Side::Up { pair.to } else { pair.from };
            if wanted.contains(&near) {
                self.pairs.entry((near, side)).or_default().push(pair);
            }
        }
        Ok(())
    }

    pub(super) fn load_nodes(&mut self, keys: impl Iterator<Item = Key>) -> Result<()> {
        let missing: HashSet<Key> = keys.filter(|key| !self.nodes.contains_key(key)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        for head in self.reader.store.heads(missing)? {
            let is_live = head.is_live();
            let name = self.reader.name(head.group, head.id)?;
            let is_shown = is_live && self.reader.rights.sees(&name);
            self.nodes
                .insert(head.key, is_shown.then_some(Node { name, columns: head.columns.into() }));
        }
        Ok(())
    }

    /// A node that was loaded, if the caller may read it.
    pub(super) fn node(&self, key: Key) -> Option<&Node> {
        self.nodes.get(&key)?.as_ref()
    }

    /// The pairs on one side of a table, once they are loaded.
    pub(super) fn pairs(&self, table: Key, side: Side) -> &[Pair] {
        self.pairs.get(&(table, side)).map_or(&[], Vec::as_slice)
    }

    /// The loaded flows that carry values into one column, each with the table that it comes from.
    pub(super) fn inputs<'g>(
        &'g self,
        table: Key,
        column: &'g ColumnPath,
    ) -> impl Iterator<Item = (Key, &'g ColumnEdge)> {
        self.pairs(table, Side::Up).iter().flat_map(move |pair| {
            let flows = pair.flows_into(column).iter().filter(|flow| flow.is_direct());
            flows.map(|flow| (pair.from, &flow.edge))
        })
    }

    pub(super) fn edge(&self, pair: &Pair, flow: &Flow, side: Side, depth: u32) -> Edge {
        let end = |key: Key, column: &ColumnPath| EntryOrColumn {
            entry: self.node(key).expect("a pair's ends are loaded").name.clone(),
            column: column.clone(),
        };
        Edge {
            from: end(pair.from, &flow.edge.from),
            to: end(pair.to, &flow.edge.to),
            kind: flow.edge.kind,
            depth,
            origins: flow.origins.iter().map(|at| pair.origins[*at].clone()).collect(),
            is_upstream: side == Side::Up,
        }
    }

    /// Merges the hops between two assets. Edges whose columns are gone are left out.
    fn pair(&self, [from, to]: [Key; 2], hops: Vec<Hop>) -> Option<Pair> {
        let input = self.node(from)?;
        let output = self.node(to)?;
        let of_all_columns = || hops.iter().filter(|hop| !hop.is_of_one_column);
        let is_complete = of_all_columns().any(|hop| !hop.claim.partial);
        // A bare link is made up for by a complete claim. A statement that was not understood is not.
        let is_bare = |hop: &Hop| hop.claim.origin <= Some(OriginKind::Connector);
        // A job that builds a view or a model does what that one's SQL says.
        let is_job = |hop: &Hop| hop.claim.origin == Some(OriginKind::Job);
        let is_defined = of_all_columns()
            .any(|hop| !hop.claim.partial && hop.claim.origin == Some(OriginKind::View));
        let is_made_up_for = |hop: &Hop| is_complete && is_bare(hop) || is_defined && is_job(hop);
        let is_open = of_all_columns().any(|hop| hop.claim.partial && !is_made_up_for(hop));
        let jobs = hops.iter().filter(|hop| is_job(hop)).map(|hop| hop.holder).collect();

        let mut claims = Vec::new();
        for Hop { holder, claim, .. } in hops {
            let origin = EdgeOrigin {
                kind: claim.origin.unwrap_or(OriginKind::View),
                entry: self.node(holder)?.name.clone(),
                last_seen: claim.last_seen,
                sql: claim.sql,
            };
            claims.push((origin, claim.columns));
        }
        claims.sort_by(|a, b| a.0.cmp(&b.0));
        let mut origins: Vec<EdgeOrigin> = Vec::new();
        let mut broken = Vec::new();
        let mut filters = Vec::new();
        let mut flows = BTreeMap::<[ColumnPath; 2], (EdgeKind, bool, Vec<usize>)>::new();
        for (origin, edges) in claims {
            if origins.last() != Some(&origin) {
                origins.push(origin);
            }
            let is_from_sql = origins
                .last()
                .is_some_and(|it| matches!(it.kind, OriginKind::View | OriginKind::QueryHistory));
            let has_filters =
                is_from_sql && edges.iter().any(|edge| edge.kind == EdgeKind::Indirect);
            let direct = edges.iter().filter(|edge| has_filters && edge.kind != EdgeKind::Indirect);
            let direct: HashSet<ColumnPath> = direct.map(|edge| edge.from.clone()).collect();
            for edge in edges {
                if edge.kind == EdgeKind::Indirect && direct.contains(&edge.from) {
                    filters.extend(input.column(edge.from));
                    continue;
                }
                let Ok(made) = output.column(edge.to) else { continue };
                let ends = match input.column(edge.from) {
                    Ok(read) => (read, made),
                    Err(read) => {
                        broken.push(ColumnEdge { from: read, to: made, ..edge });
                        continue;
                    }
                };
                let kind = match (ends.0.is_entry(), ends.1.is_entry()) {
                    (true, true) => continue,
                    (_, true) if from == to => continue,
                    _ if from == to && ends.0 == ends.1 => continue,
                    (true, false) => EdgeKind::Table,
                    (false, true) => EdgeKind::Indirect,
                    (false, false) => edge.kind,
                };
                let (known, hides_values, places) =
                    flows.entry([ends.1, ends.0]).or_insert((kind, edge.hides_values, Vec::new()));
                // Origins that read the SQL come later, and know better than a bare link.
                // A job that names no transformation gives TRANSFORM, which says less than either.
                let is_from_job = origins.last().is_some_and(|it| it.kind == OriginKind::Job);
                if !(is_from_job && kind == EdgeKind::Transform) {
                    *known = kind;
                }
                *hides_values &= edge.hides_values || is_from_job;
                places.push(origins.len() - 1);
                places.dedup();
            }
        }
        let flow = |([to, from], (kind, hides_values, origins)): ([ColumnPath; 2], _)| Flow {
            edge: ColumnEdge { from, hides_values, kind, to },
            origins,
        };
        let whole = (from != to).then(|| Flow {
            edge: ColumnEdge { kind: EdgeKind::Table, ..ColumnEdge::default() },
            origins: (0..origins.len()).collect(),
        });
        broken.sort();
        broken.dedup();
        let schemas = [input, output].map(|node| node.columns.clone());
        Some(Pair {
            filters,
            from,
            to,
            schemas,
            broken,
            origins,
            jobs,
            whole,
            columns: flows.into_iter().map(flow).collect(),
            is_open,
        })
    }
}

impl Pair {
    /// `columns` is sorted by the column that is made.
    fn flows_into(&self, column: &ColumnPath) -> &[Flow] {
        let start = self.columns.partition_point(|flow| flow.edge.to < *column);
        let end = self.columns.partition_point(|flow| flow.edge.to <= *column);
        &self.columns[start..end]
    }
}

impl Reader {
    /// Some tables, and all the entries that describe them and that the caller may read.
    pub(super) fn with_describers(&self, mut tables: Vec<Key>) -> Result<Vec<Key>> {
        if !self.has_describers()? {
            return Ok(tables);
        }
        let mut seen: HashSet<Key> = tables.iter().copied().collect();
        let mut level = 0;
        while level < tables.len() {
            let pairs = self.readable(self.store.same_as_to(&tables[level..])?)?;
            level = tables.len();
            tables.extend(pairs.into_iter().map(|pair| pair.0).filter(|key| seen.insert(*key)));
        }
        Ok(tables)
    }
}
