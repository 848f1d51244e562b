//! Following lineage one step at a time, for a caller who chooses where to go on.

use foldhash::{HashMap, HashSet};
use tributary_model::{ColumnPath, EntryName};

use super::Start;
use super::graph::Graph;
use super::hops::Side;
use super::walk::{Step, from_column, from_table};
use crate::data::entry_or_column::EntryOrColumn;
use crate::data::key::Key;
use crate::data::lineage::{Direction, Edge};
use crate::data::unresolved::UnresolvedLink;
use crate::error::Result;
use crate::read::reader::Reader;
use crate::read::resolve::Found;

/// Gives the steps from one table or column, and from wherever those lead. They are the steps of
/// [`Reader::lineage`], without the edges between columns unless the start is a column.
pub struct LineageExplorer<'r> {
    graph: Graph<'r>,
    start: EntryOrColumn,
    /// The entries that it has met.
    keys: HashMap<EntryName, Key>,
}

/// An edge, and where a walk goes on after it.
pub struct LineageStep {
    /// The edge. Its depth is 1.
    pub edge: Edge,
    /// Its other end, or a field within that. `None` if a walk stops there.
    pub next: Option<EntryOrColumn>,
}

impl Reader {
    /// `None` for a source or a namespace, whose lineage has no single start.
    pub fn explore_lineage(&self, of: &Found) -> Result<Option<LineageExplorer<'_>>> {
        let Found::Entry(name, _) = of else { return Ok(None) };
        let Start::At(table, column) = self.scope_of(of)? else { return Ok(None) };
        let entry = self.name_of(table)?.unwrap_or_else(|| name.clone());
        Ok(Some(LineageExplorer {
            graph: Graph::new(self).starting_at([table].into_iter()),
            keys: [(entry.clone(), table)].into_iter().collect(),
            start: EntryOrColumn { entry, column },
        }))
    }
}

impl LineageExplorer<'_> {
    /// The physical table that it starts at, and the column as that spells it.
    pub fn start(&self) -> &EntryOrColumn {
        &self.start
    }

    /// The steps from each of some places. A place that it has not met has none.
    pub fn steps(
        &mut self,
        places: &[&EntryOrColumn],
        direction: Direction,
    ) -> Result<Vec<Vec<LineageStep>>> {
        let tables: Vec<_> = places.iter().map(|it| self.keys.get(&it.entry).copied()).collect();
        let mut all: Vec<_> = places.iter().map(|_| Vec::new()).collect();
        for side in Side::all_of(direction) {
            self.graph.load(&Vec::from_iter(tables.iter().flatten().copied()), *side)?;
            for ((place, table), steps) in places.iter().zip(&tables).zip(&mut all) {
                if let Some(table) = table {
                    steps.extend(self.steps_from(*table, &place.column, *side));
                }
            }
        }
        Ok(all)
    }

    /// The unresolved links of some of the entries that it has met, and of the jobs between them.
    pub fn unresolved<'a>(
        &self,
        entries: impl Iterator<Item = &'a EntryName>,
    ) -> Result<Vec<UnresolvedLink>> {
        let tables: HashSet<Key> = entries.filter_map(|it| self.keys.get(it).copied()).collect();
        let mut all = tables.clone();
        for side in [Side::Up, Side::Down] {
            let pairs = tables.iter().flat_map(|table| self.graph.pairs(*table, side));
            let between = pairs.filter(|pair| tables.contains(&pair.far_end(side)));
            all.extend(between.flat_map(|pair| &pair.jobs));
        }
        self.graph.reader.unresolved_lineage(all.into_iter().collect())
    }

    fn steps_from(&mut self, table: Key, column: &ColumnPath, side: Side) -> Vec<LineageStep> {
        let mut steps = Vec::new();
        for pair in self.graph.pairs(table, side) {
            for flow in pair.whole.iter().chain(&pair.columns) {
                let step = if column.is_entry() {
                    from_table(flow, false)
                } else {
                    from_column(pair, flow, column, side)
                };
                let Some(step) = step else { continue };
                let edge = self.graph.edge(pair, flow, side, 1);
                let entry = edge.near_and_far()[1].entry.clone();
                self.keys.insert(entry.clone(), pair.far_end(side));
                let next = match step {
                    Step::GoOn(column) => Some(EntryOrColumn { entry, column }),
                    Step::Stop => None,
                };
                steps.push(LineageStep { edge, next });
            }
        }
        steps
    }
}
