//! The lineage of a query's result, and the edges that it makes once the result is in a table.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use tributary_model::{ColumnEdge, EdgeKind, LineageClaim};

use crate::value::{Relation, Value};
use crate::{Derivation, TableColumn, TableShape, Tables};

/// The stored tables and columns that a query reads, for whatever purpose.
#[derive(Debug, Clone, Default)]
pub(crate) struct Reads {
    pub(crate) tables: BTreeSet<usize>,
    pub(crate) columns: HashSet<TableColumn>,
    /// Those of the columns that are in a condition of `WHERE` or of a join.
    pub(crate) filters: HashSet<TableColumn>,
    /// Whether it may read more, as a statement on the way could not be followed in full.
    pub(crate) is_partial: bool,
}

impl Reads {
    pub(crate) fn add(&mut self, other: &Self) {
        self.tables.extend(&other.tables);
        self.columns.extend(&other.columns);
        self.filters.extend(&other.filters);
        self.is_partial |= other.is_partial;
    }

    pub(crate) fn add_value(&mut self, value: &Value) {
        self.columns.extend(value.inputs.iter().map(|input| input.column));
    }

    pub(crate) fn size(&self) -> usize {
        self.tables.len() + self.columns.len()
    }
}

/// What the columns of a query's result are made from, and what else the query reads.
#[derive(Debug, Clone, Default)]
pub struct QueryLineage {
    pub(crate) relation: Relation,
    pub(crate) reads: Reads,
}

/// How a query's columns are matched with those of the table that holds its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// By position if there are as many, since a view may rename them. Otherwise by name.
    View,
    /// By name. A column that has no name goes by its position, if there are as many.
    Table,
    /// The same, where the table's other columns are known to get nothing.
    Written,
}

/// Where the data of one table comes from.
#[derive(Debug, Default)]
pub struct Inflow {
    /// The tables that are read.
    pub tables: BTreeSet<usize>,
    /// The edges from their columns, sorted.
    pub edges: Vec<InflowEdge>,
    /// The columns that have an edge to a column, and also pick the rows.
    pub also_filters: Vec<TableColumn>,
    /// Whether there may be more edges.
    pub is_partial: bool,
}

impl Inflow {
    /// For each table that is read, what the catalog keeps of it. `shape` is the filled table's.
    pub fn claims(
        &self,
        shape: &TableShape,
        tables: &mut dyn Tables,
    ) -> BTreeMap<usize, LineageClaim> {
        let bare = LineageClaim { partial: self.is_partial, ..LineageClaim::default() };
        let mut claims: BTreeMap<_, _> =
            self.tables.iter().map(|table| (*table, bare.clone())).collect();
        for InflowEdge { to, from, derivation, hides_values } in &self.edges {
            let kind = match derivation {
                Derivation::Copy => EdgeKind::Copy,
                Derivation::Transform => EdgeKind::Transform,
                Derivation::Aggregate => EdgeKind::Aggregate,
                // The catalog has an indirect edge only to a whole table.
                Derivation::Indirect if to.is_some() => continue,
                Derivation::Indirect => EdgeKind::Indirect,
            };
            if let Some((claim, input)) = claims.get_mut(&from.table).zip(tables.shape(from.table))
            {
                let to = to.map(|to| shape.path(to)).unwrap_or_default();
                let from = input.path(from.place);
                claim.columns.push(ColumnEdge { from, hides_values: *hides_values, kind, to });
            }
        }
        for column in &self.also_filters {
            if let Some((claim, input)) =
                claims.get_mut(&column.table).zip(tables.shape(column.table))
            {
                let from = input.path(column.place);
                claim.columns.push(ColumnEdge {
                    from,
                    kind: EdgeKind::Indirect,
                    ..ColumnEdge::default()
                });
            }
        }
        claims
    }
}

/// A stored column that bears on a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InflowEdge {
    /// The place of the column that it bears on. With none it bears on which rows there are, and
    /// is indirect. An indirect edge to a column is from a window's key or an aggregate's filter.
    pub to: Option<usize>,
    /// The column that is read.
    pub from: TableColumn,
    /// How it bears on the other.
    pub derivation: Derivation,
    /// Whether it is only counted, or tested for null.
    pub hides_values: bool,
}

impl QueryLineage {
    /// That of a query of which only the tables are known.
    pub(crate) fn of_tables(tables: BTreeSet<usize>) -> Self {
        Self {
            relation: Relation::unknown(),
            reads: Reads { tables, is_partial: true, ..Reads::default() },
        }
    }

    /// The shape of the result by itself, of the columns that have names.
    pub fn shape(&self) -> TableShape {
        let named: Vec<_> = self.relation.columns.iter().filter(|it| !it.name.is_empty()).collect();
        TableShape::new(&named, |column| (&column.name, &[]))
    }

    /// The name of each column, with the stored columns whose values it may give away.
    pub fn disclosures(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = TableColumn>)> {
        self.relation.columns.iter().map(|column| {
            let shown = column.value.inputs.iter().filter(|input| input.shows_values);
            (&*column.name, shown.map(|input| input.column))
        })
    }

    /// The edges into a table of this shape that holds the result.
    pub fn flow(&self, shape: &TableShape, binding: Binding, tables: &mut dyn Tables) -> Inflow {
        let mut edges = BTreeMap::new();
        let mut pending: Vec<(usize, Value)> = Vec::new();
        let mut add = |place: usize, value: &Value, pending: &mut Vec<_>| {
            for input in &value.inputs {
                let derivation = input.derivation();
                let (known, shows_values) =
                    edges.entry((place, input.column)).or_insert((derivation, false));
                *shows_values |= input.shows_values;
                *known = strongest(*known, derivation);
            }
            for child in shape.children(place).filter(|_| !value.inputs.is_empty()) {
                pending.push((child, value.known_field(shape.name(child), tables)));
            }
        };
        let bound = self.bound(shape, binding);
        let is_partial = self.reads.is_partial
            || binding != Binding::Written && bound.len() < shape.columns().len();
        for (place, value) in bound {
            add(place, value, &mut pending);
        }
        while let Some((place, value)) = pending.pop() {
            add(place, &value, &mut pending);
        }
        let is_direct = |derivation: &Derivation| *derivation != Derivation::Indirect;
        let direct: HashSet<TableColumn> =
            edges.iter().filter(|(_, it)| is_direct(&it.0)).map(|((_, from), _)| *from).collect();
        let indirect = |from: &TableColumn| InflowEdge {
            to: None,
            from: *from,
            derivation: Derivation::Indirect,
            hides_values: false,
        };
        let mut all: Vec<_> = self.reads.columns.difference(&direct).map(indirect).collect();
        all.sort_unstable();
        let edge = |((to, from), (derivation, shows_values)): (_, (_, bool))| InflowEdge {
            to: Some(to),
            from,
            derivation,
            hides_values: !shows_values,
        };
        all.extend(edges.into_iter().map(edge));
        let mut also_filters: Vec<_> = self.reads.filters.intersection(&direct).copied().collect();
        also_filters.sort_unstable();
        Inflow { tables: self.reads.tables.clone(), edges: all, also_filters, is_partial }
    }

    /// The places of the table's columns, each with the value that it gets.
    fn bound(&self, shape: &TableShape, binding: Binding) -> Vec<(usize, &Value)> {
        let Relation { columns, others } = &self.relation;
        let has_as_many = self.relation.placed() == shape.columns().len()
            && columns.len() == shape.columns().len();
        if has_as_many && binding == Binding::View {
            return columns.iter().map(|column| &column.value).enumerate().collect();
        }
        let named: Vec<Option<usize>> =
            columns.iter().map(|column| shape.find(shape.columns(), &column.name)).collect();
        let mut values: Vec<Option<&Value>> = vec![None; shape.columns().len()];
        let mut unbound = Vec::new();
        for (at, (column, place)) in columns.iter().zip(named).enumerate() {
            match place {
                Some(place) if values[place].is_none() => values[place] = Some(&column.value),
                // The server makes up a name for one that has none, or has an earlier one's.
                _ if has_as_many && (place.is_some() || column.name.is_empty()) => unbound.push(at),
                _ => {}
            }
        }
        for at in unbound {
            values[at].get_or_insert(&columns[at].value);
        }
        let any = others.as_ref().and_then(|others| others.value.as_ref());
        let values = values.into_iter().enumerate();
        values.filter_map(|(place, value)| Some((place, value.or(any)?))).collect()
    }
}

/// Of two ways in which one column bears on another, the one to report.
fn strongest(a: Derivation, b: Derivation) -> Derivation {
    if a.max(b) == Derivation::Indirect { a.min(b) } else { a.max(b) }
}
