//! A table's likely keys: declared, shown by its rows, or told by names alone.

use super::naming::{ColumnName, Likeness, Marker, TableName};
use crate::Table;
use crate::table::{Class, Column};

/// A key with a few duplicates is still a key, if it is named as one.
const DIRTY_KEY: f64 = 0.9;

/// How a key is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Declared,
    Sampled,
    Named,
}

/// What joins need to know of a table, beyond its summary.
#[derive(Debug)]
pub(crate) struct Shape {
    pub(crate) name: TableName,
    pub(crate) columns: Vec<ColumnName>,
    likenesses: Vec<Likeness>,
    /// The columns that identify a row. Empty, if none seem to.
    pub(crate) key: Vec<usize>,
    pub(crate) basis: Basis,
    /// Other columns that each seem to.
    pub(super) alternates: Vec<(usize, Basis)>,
    /// The same for all tables of one namespace.
    pub(super) namespace: usize,
}

impl Shape {
    /// `is_table` says whether words are the name of a table in its namespace.
    pub(super) fn of(
        table: &Table,
        name: TableName,
        namespace: usize,
        is_table: &dyn Fn(&[String]) -> bool,
    ) -> Self {
        let read = |column: &Column| ColumnName::read(&column.words, name.prefix.as_deref());
        let columns: Vec<ColumnName> = table.columns.iter().map(read).collect();
        // `city` is short for `citynames` only where no table is called `city`.
        let likeness = |column: &ColumnName| match name.likeness(column) {
            Likeness::Abbreviation | Likeness::End if is_table(column.own_stem()) => {
                Likeness::Start
            }
            likeness => likeness,
        };
        let likenesses = columns.iter().map(likeness).collect();
        let mut shape = Self {
            name,
            columns,
            likenesses,
            key: Vec::new(),
            basis: Basis::Named,
            alternates: Vec::new(),
            namespace,
        };
        (shape.key, shape.basis) = shape.find_key(table);
        let is_own = |at: usize| {
            let name = &shape.columns[at];
            let likeness = shape.likeness(at);
            let is_short_for_it =
                likeness == Likeness::Abbreviation && at < 2 && name.own_stem().concat().len() > 1;
            name.is_marked() && (likeness == Likeness::Same || is_short_for_it)
        };
        let alternate = |(at, column): (usize, &Column)| {
            let basis = match variety(table, at) {
                _ if shape.key == [at] || !can_identify(column, &shape.columns[at]) => return None,
                _ if table.unique_keys.iter().any(|key| *key == [at]) => Basis::Declared,
                Some(1.0) => Basis::Sampled,
                // A dimension that keeps history repeats its natural key.
                _ if is_own(at) && !shape.columns[at].qualified && !shape.key.contains(&at) => {
                    Basis::Named
                }
                _ => return None,
            };
            Some((at, basis))
        };
        shape.alternates = table.columns.iter().enumerate().filter_map(alternate).collect();
        shape
    }

    pub(crate) fn likeness(&self, column: usize) -> Likeness {
        self.likenesses[column]
    }

    /// Whether it holds nothing but a key and two or more other ids.
    pub(super) fn only_pairs(&self) -> bool {
        self.columns.len() > 2 && self.columns.iter().all(|name| name.marker == Some(Marker::Id))
    }

    /// Its key, if that is one column.
    pub(crate) fn simple_key(&self) -> Option<usize> {
        if let [only] = self.key[..] { Some(only) } else { None }
    }

    /// Whether a column is its key, and not just taken for that because it comes first.
    pub(super) fn is_own_key(&self, column: usize) -> bool {
        self.key == [column]
            && (self.basis != Basis::Named || self.likeness(column) >= Likeness::End)
    }

    /// Its key, unless that is taken for one only because it comes first.
    pub(crate) fn sure_key(&self) -> Option<&[usize]> {
        let is_sure = self.basis != Basis::Named || self.key.iter().any(|at| self.is_own_key(*at));
        is_sure.then_some(&self.key[..]).filter(|key| !key.is_empty())
    }

    /// Every column that identifies a row alone, its key first.
    pub(super) fn simple_keys(&self) -> impl Iterator<Item = (usize, Basis)> {
        self.simple_key()
            .map(|at| (at, self.basis))
            .into_iter()
            .chain(self.alternates.iter().copied())
    }

    pub(crate) fn is_key(&self, columns: &[usize], table: &Table) -> bool {
        let covers =
            |key: &Vec<usize>| !key.is_empty() && key.iter().all(|at| columns.contains(at));
        covers(&self.key) || table.unique_keys.iter().any(covers)
    }

    /// Whether columns are a key, or one that seems to be.
    pub(crate) fn identifies(&self, columns: &[usize], table: &Table) -> bool {
        self.is_key(columns, table) || self.alternates.iter().any(|(at, _)| columns.contains(at))
    }

    fn find_key(&self, table: &Table) -> (Vec<usize>, Basis) {
        if !table.primary_key.is_empty() {
            return (table.primary_key.clone(), Basis::Declared);
        }
        let basis =
            |at| if variety(table, at) == Some(1.0) { Basis::Sampled } else { Basis::Named };
        let own = |at: usize| {
            let name = &self.columns[at];
            let likeness = self.likeness(at);
            let is_plausible = can_identify(&table.columns[at], name)
                && !name.qualified
                && variety(table, at).is_none_or(|variety| variety >= DIRTY_KEY);
            let is_named = match name.marker {
                Some(Marker::Id) => {
                    likeness == Likeness::Same || at == 0 && likeness >= Likeness::End
                }
                Some(Marker::Code | Marker::Number) => at < 2 && likeness >= Likeness::Abbreviation,
                _ => false,
            };
            is_plausible && is_named
        };
        let composite =
            table.sample.as_ref().and_then(|sample| table.places(&sample.key)).unwrap_or_default();
        let rank = |at: &usize| (self.columns[*at].marker != Some(Marker::Id), *at);
        if let Some(at) = (0..self.columns.len()).filter(|at| own(*at)).min_by_key(rank)
            && (basis(at) == Basis::Sampled || !composite.contains(&at))
        {
            return (vec![at], basis(at));
        }
        if let Some(key) =
            table.unique_keys.iter().find(|key| key.iter().all(|at| table.columns[*at].required))
        {
            return (key.clone(), Basis::Declared);
        }
        if !composite.is_empty() {
            return (composite, Basis::Sampled);
        }
        let (Some(column), Some(name)) = (table.columns.first(), self.columns.first()) else {
            return (Vec::new(), Basis::Named);
        };
        let key = match variety(table, 0) {
            _ if !can_identify(column, name) => Vec::new(),
            Some(1.0) => vec![0],
            Some(_) => Vec::new(),
            None => self.key_by_position(),
        };
        (key, basis(0))
    }

    /// With no rows to go by: a parent's id and a number within it, or else the first column.
    fn key_by_position(&self) -> Vec<usize> {
        let marked = self.columns.iter().take_while(|name| name.is_marked()).take(3).count();
        let is_last = |at: &usize| {
            self.columns[*at].marker == Some(Marker::Number) && self.likeness(*at) >= Likeness::End
        };
        match (1..marked).find(is_last) {
            Some(last) => (0..=last).collect(),
            None if marked > 0
                || self.likeness(0) == Likeness::Same
                || self.name.prefix.is_some() =>
            {
                vec![0]
            }
            None => Vec::new(),
        }
    }
}

/// Its different values as a share of the rows, if rows were read.
fn variety(table: &Table, column: usize) -> Option<f64> {
    let uniqueness = table.columns[column].sample.as_ref()?.uniqueness?;
    let is_estimate = table.sample.as_ref()?.scanned == 0;
    // A source's own count of different values may be off by a good deal.
    if is_estimate { (uniqueness < 0.6).then_some(uniqueness) } else { Some(uniqueness) }
}

pub(super) fn can_identify(column: &Column, name: &ColumnName) -> bool {
    match column.class {
        Class::Boolean | Class::Compound => false,
        Class::Decimal | Class::Bytes => name.is_marked(),
        _ => true,
    }
}
