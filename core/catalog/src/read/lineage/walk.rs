//! Following lineage outwards from some tables or from a column, a step at a time.

use foldhash::HashSet;
use tributary_model::{ColumnEdge, ColumnPath, EdgeKind};

use super::graph::{Flow, Graph, Pair};
use super::hops::Side;
use crate::data::key::Key;
use crate::data::lineage::{Lineage, LineageQuery};
use crate::data::unresolved::UnresolvedLink;
use crate::error::Result;

/// A table, or one of its columns.
type Place = (Key, ColumnPath);

pub(super) struct Walk<'r> {
    graph: Graph<'r>,
    query: LineageQuery,
    start: Vec<Place>,
    lineage: Lineage,
    /// The edges that were given, each as its pair's ends and its place among the pair's flows.
    given: HashSet<(Key, Key, usize)>,
    /// The edges that were named as unresolved.
    broken: HashSet<(Key, Key, ColumnEdge)>,
    met: HashSet<Key>,
}

impl<'r> Walk<'r> {
    pub(super) fn new(graph: Graph<'r>, query: LineageQuery, start: Vec<Place>) -> Self {
        Self {
            met: start.iter().map(|(table, _)| *table).collect(),
            graph: graph.starting_at(start.iter().map(|(table, _)| *table)),
            query,
            start,
            lineage: Lineage::default(),
            given: HashSet::default(),
            broken: HashSet::default(),
        }
    }

    /// The edges, and the tables and the jobs that they touch.
    pub(super) fn finish(self) -> (Lineage, Vec<Key>) {
        (self.lineage, self.met.into_iter().collect())
    }

    /// Adds the edges on one side of the start. No place is visited twice, so cycles end.
    pub(super) fn follow(&mut self, side: Side) -> Result<()> {
        let with_all_columns =
            !self.query.tables_only && self.start.iter().all(|(_, column)| column.is_entry());
        let most = self.query.limit.unwrap_or(usize::MAX).saturating_add(self.lineage.edges.len());
        let mut visited: HashSet<Place> = self.start.iter().cloned().collect();
        let mut level: Vec<Place> = visited.iter().cloned().collect();
        for depth in 1..=self.query.depth.unwrap_or(u32::MAX) {
            if level.is_empty() {
                break;
            }
            self.graph.load(&Vec::from_iter(level.iter().map(|place| place.0)), side)?;
            let graph = &self.graph;
            level.retain(|(table, _)| !graph.pairs(*table, side).is_empty());
            let name = |table: Key| graph.node(table).map(|node| &node.name);
            level.sort_by(|a, b| (name(a.0), &a.1).cmp(&(name(b.0), &b.1)));
            for (table, column) in std::mem::take(&mut level) {
                for pair in graph.pairs(table, side) {
                    let far = pair.far_end(side);
                    let picks_rows =
                        pair.filters.iter().any(|it| it.holds(&column) || column.holds(it));
                    if side == Side::Down
                        && picks_rows
                        && visited.insert((far, ColumnPath::default()))
                    {
                        level.push((far, ColumnPath::default()));
                    }
                    for edge in &pair.broken {
                        let is_met = column.is_entry() || side == Side::Up && edge.to == column;
                        if is_met && self.broken.insert((pair.from, pair.to, edge.clone())) {
                            self.lineage.unresolved.extend(unresolved(graph, pair, edge));
                        }
                    }
                    for (at, flow) in pair.whole.iter().chain(&pair.columns).enumerate() {
                        let step = if column.is_entry() {
                            from_table(flow, with_all_columns)
                        } else {
                            from_column(pair, flow, &column, side)
                        };
                        let Some(step) = step else { continue };
                        if self.given.insert((pair.from, pair.to, at)) {
                            if self.lineage.edges.len() == most {
                                self.lineage.truncated = true;
                                return Ok(());
                            }
                            self.lineage.edges.push(graph.edge(pair, flow, side, depth));
                            self.met.insert(far);
                            self.met.extend(&pair.jobs);
                        }
                        if let Step::GoOn(next) = step
                            && visited.insert((far, next.clone()))
                        {
                            level.push((far, next));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// An edge from a column that does not exist.
fn unresolved(graph: &Graph<'_>, pair: &Pair, edge: &ColumnEdge) -> Option<UnresolvedLink> {
    Some(UnresolvedLink {
        entry: graph.node(pair.to)?.name.to_string(),
        column: edge.to.clone(),
        link_type: "depends-on".into(),
        address: graph.node(pair.from)?.name.with_column(&edge.from),
        reason: "there is no such column".into(),
        fix: None,
    })
}

/// What a walk does after an edge that it gives.
pub(super) enum Step {
    /// It goes on from this column of the edge's other end or, with the empty path, from all of it.
    GoOn(ColumnPath),
    Stop,
}

pub(super) fn from_table(flow: &Flow, with_all_columns: bool) -> Option<Step> {
    if flow.edge.from.is_entry() && flow.edge.to.is_entry() {
        return Some(Step::GoOn(ColumnPath::default()));
    }
    with_all_columns.then_some(Step::Stop)
}

/// `None` if the flow has nothing to do with the column.
pub(super) fn from_column(
    pair: &Pair,
    flow: &Flow,
    column: &ColumnPath,
    side: Side,
) -> Option<Step> {
    let ColumnEdge { from, kind, to, .. } = &flow.edge;
    let (near, far) = if side == Side::Up { (to, from) } else { (from, to) };
    match (near.is_entry(), far.is_entry()) {
        // Where it is unknown which columns flow, this one may.
        (true, true) => pair.is_open.then(|| Step::GoOn(ColumnPath::default())),
        // What picks the rows bears on every column, but is not where their values come from.
        (true, false) if side == Side::Up => Some(Step::Stop),
        (true, false) => Some(Step::GoOn(far.clone())),
        _ if near.holds(column) && near != column && *kind == EdgeKind::Copy => {
            // Only a field that exists is followed, or a cycle could nest one ever deeper.
            let columns = &pair.schemas[usize::from(side == Side::Down)];
            let field = column.rebased(near, far).and_then(|field| columns.matching(&field));
            Some(Step::GoOn(field.unwrap_or_else(|| far.clone())))
        }
        _ => (near.holds(column) || column.holds(near)).then(|| Step::GoOn(far.clone())),
    }
}
