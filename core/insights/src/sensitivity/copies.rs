//! The tables that may hold the rows of a marked table: its copies, its parents and its children.
//!
//! The catalog does not know which those are, so they are told by the names of their columns.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Secrecy;
use super::likeness::{columns_it_may_lack, has_enough_columns};
use crate::Table;

/// The names of a marked table's columns, in lower case.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    columns: BTreeSet<String>,
    marked: BTreeSet<String>,
}

impl Shape {
    fn of(mut table: Table) -> Self {
        // In a copy, a computed column is an ordinary one.
        table.trace_computed_columns();
        let marked = table.columns.iter().filter(|column| {
            column.marked().is_some() || column.hidden.is_some() && column.ruled.is_none()
        });
        let names = marked.map(|column| &column.name).chain(&table.lost_marks);
        let marked: BTreeSet<String> = names.map(|name| name.to_lowercase()).collect();
        Self { columns: &column_names(&table) | &marked, marked }
    }

    /// Whether a table has three quarters of its columns, or has no others.
    fn is_like(&self, columns: &BTreeSet<String>) -> bool {
        let shared = self.columns.intersection(columns).count();
        has_enough_columns(shared, self.columns.len()) || shared == columns.len()
    }
}

/// A source's marked tables, indexed so that a table is compared with few of them.
pub struct MarkedTables {
    shapes: Vec<Shape>,
    /// The shapes that have each column.
    by_column: HashMap<String, Vec<usize>>,
    /// Each shape under its rarest columns. They are one more than a copy may lack, so it has one.
    by_rare_column: HashMap<String, Vec<usize>>,
}

impl MarkedTables {
    /// Indexes tables that have marks.
    pub fn new(tables: Vec<Table>) -> Self {
        let shapes = Vec::from_iter(tables.into_iter().map(Shape::of).collect::<BTreeSet<_>>());
        let mut by_column = HashMap::<String, Vec<usize>>::default();
        for (at, shape) in shapes.iter().enumerate() {
            for name in &shape.columns {
                by_column.entry(name.clone()).or_default().push(at);
            }
        }
        let mut by_rare_column = HashMap::<String, Vec<usize>>::default();
        for (at, shape) in shapes.iter().enumerate() {
            let mut names = Vec::from_iter(&shape.columns);
            names.sort_by_key(|name| by_column[*name].len());
            for name in names.into_iter().take(columns_it_may_lack(shape.columns.len()) + 1) {
                by_rare_column.entry(name.clone()).or_default().push(at);
            }
        }
        Self { shapes, by_column, by_rare_column }
    }

    /// Hides each column of a table that is marked in a table like it, unless a person has ruled on
    /// it. Says whether its sample lost anything.
    pub fn hide_copies_in(&self, table: &mut Table) -> bool {
        if self.shapes.is_empty() {
            return false;
        }
        let alike = self.like(&column_names(table));
        let marked: BTreeSet<&String> = alike.iter().flat_map(|shape| &shape.marked).collect();
        let mut has_lost = false;
        for column in &mut table.columns {
            if column.ruled.is_none() && marked.contains(&column.name.to_lowercase()) {
                column.hidden = Some(Secrecy::Hidden);
                if let Some(sample) = &mut column.sample {
                    has_lost |= sample.has_values();
                    sample.withhold_values();
                }
            }
        }
        has_lost
    }

    fn like(&self, columns: &BTreeSet<String>) -> Vec<&Shape> {
        let having = |name| self.by_column.get(name).map_or(&[][..], Vec::as_slice);
        // A shape that has all of these columns has the rarest.
        let wider = columns.iter().map(having).min_by_key(|shapes| shapes.len());
        let near = columns.iter().filter_map(|name| self.by_rare_column.get(name)).flatten();
        let candidates: BTreeSet<&usize> = near.chain(wider.unwrap_or_default()).collect();
        let shapes = candidates.into_iter().map(|at| &self.shapes[*at]);
        shapes.filter(|shape| shape.is_like(columns)).collect()
    }
}

fn column_names(table: &Table) -> BTreeSet<String> {
    table.columns.iter().map(|column| column.name.to_lowercase()).collect()
}
