//! What a value is made from, and how that changes as it passes through a query.

use std::sync::Arc;

use crate::name::is_same_but_for_case;
use crate::{Dialect, TableColumn, TableShape, Tables};

/// Records that a query builds are followed field by field to this depth, and as a whole beyond it.
const RECORD_DEPTH: usize = 8;

/// How a column bears on another. Along a chain of steps, the last of these in the list wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Derivation {
    /// Its values pass unchanged.
    Copy,
    /// Each value is computed from one row.
    Transform,
    /// Each value is computed from many rows.
    Aggregate,
    /// It only filters, joins, groups or orders.
    Indirect,
}

/// A stored column that goes into a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Input {
    pub(crate) column: TableColumn,
    derivation: Derivation,
    /// Whether the stored column has nested fields, and the value still has them too.
    keeps_fields: bool,
    /// False if it was only counted, or tested for null.
    pub(crate) shows_values: bool,
    /// If the query built the value as a record, the field that holds this input, innermost first.
    within: Vec<Arc<str>>,
}

impl Input {
    fn stored(table: usize, shape: &TableShape, place: usize) -> Self {
        Self {
            column: TableColumn { table, place },
            derivation: Derivation::Copy,
            keeps_fields: !shape.children(place).is_empty(),
            shows_values: true,
            within: Vec::new(),
        }
    }

    /// How it bears on the value as a whole.
    pub(crate) fn derivation(&self) -> Derivation {
        if self.within.is_empty() {
            self.derivation
        } else {
            self.derivation.max(Derivation::Transform)
        }
    }

    /// Whether the value is a record, or a list of records, whose fields are known.
    pub(crate) fn has_fields(&self) -> bool {
        self.keeps_fields || !self.within.is_empty()
    }

    pub(crate) fn is_map(&self, tables: &mut dyn Tables) -> bool {
        let shape = self.shape(tables).filter(|_| self.within.is_empty());
        shape.is_some_and(|shape| shape.map_values(self.column.place).is_some())
    }

    fn flatten(&mut self, derivation: Derivation) {
        self.derivation = self.derivation().max(derivation);
        self.keeps_fields = false;
        self.within.clear();
    }

    fn descend(&mut self, shape: &TableShape, place: usize) {
        self.column.place = place;
        self.keeps_fields = !shape.children(place).is_empty();
    }

    /// Narrows it to one field of the value.
    fn field(mut self, name: &str, tables: &mut dyn Tables) -> FieldOfInput {
        if let Some(own) = self.within.pop() {
            let is_meant = is_same_but_for_case(&own, name);
            return if is_meant { FieldOfInput::Known(self) } else { FieldOfInput::Elsewhere };
        }
        if let Some(shape) = self.shape(tables) {
            let child = |place| shape.find(shape.children(place), name);
            let in_map = || child(shape.map_values(self.column.place)?);
            if let Some(place) = child(self.column.place).or_else(in_map) {
                self.descend(&shape, place);
                return FieldOfInput::Known(self);
            }
        }
        self.flatten(Derivation::Transform);
        FieldOfInput::Unknown(self)
    }

    fn shape(&self, tables: &mut dyn Tables) -> Option<Arc<TableShape>> {
        self.keeps_fields.then(|| tables.shape(self.column.table))?
    }
}

enum FieldOfInput {
    Known(Input),
    /// The input is not known field by field, so all of it goes into the field.
    Unknown(Input),
    /// The input went into another field.
    Elsewhere,
}

/// A column of one mention of a table. A table that is joined to itself has two mentions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub(crate) mention: usize,
    pub(crate) place: usize,
}

/// What an expression or a column is made from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Value {
    pub(crate) inputs: Vec<Input>,
    /// The stored column that it is, but for casts. Joins are found from this.
    pub(crate) origin: Option<Origin>,
}

impl Value {
    /// A value that is one of these.
    pub(crate) fn any(values: impl IntoIterator<Item = Self>) -> Self {
        let mut any = Self::default();
        values.into_iter().for_each(|value| any.absorb(value));
        any
    }

    /// Adds the inputs of another value.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.origin = None;
        if self.inputs.is_empty() {
            self.inputs = other.inputs;
        } else {
            self.inputs.append(&mut other.inputs);
        }
    }

    /// Removes repeated inputs.
    pub(crate) fn tidy(&mut self) {
        self.inputs.sort_unstable();
        self.inputs.dedup();
    }

    /// A value of another type that is made from this one.
    pub(crate) fn derived(mut self, derivation: Derivation) -> Self {
        self.inputs.iter_mut().for_each(|input| input.flatten(derivation));
        self.origin = None;
        self
    }

    /// A value that is picked from this one, or is a list of such, and so has the same fields.
    pub(crate) fn picked(mut self, derivation: Derivation) -> Self {
        self.inputs.iter_mut().for_each(|it| it.derivation = it.derivation.max(derivation));
        self.origin = None;
        self
    }

    /// A record with this value as one field.
    pub(crate) fn in_field(mut self, name: &Arc<str>) -> Self {
        for input in &mut self.inputs {
            if input.within.len() == RECORD_DEPTH {
                input.flatten(Derivation::Transform);
            }
            input.within.push(name.clone());
        }
        self.origin = None;
        self
    }

    /// What one of its fields is made from, and whether that field is known of every input.
    pub(crate) fn field(self, name: &str, tables: &mut dyn Tables) -> (Self, bool) {
        let mut field = Self::default();
        let mut is_known = !self.inputs.is_empty();
        for input in self.inputs {
            match input.field(name, tables) {
                FieldOfInput::Known(input) => field.inputs.push(input),
                FieldOfInput::Unknown(input) => {
                    is_known = false;
                    field.inputs.push(input);
                }
                FieldOfInput::Elsewhere => {}
            }
        }
        (field, is_known)
    }

    /// What one of its fields is made from, of the inputs that are known field by field.
    pub(crate) fn known_field(&self, name: &str, tables: &mut dyn Tables) -> Self {
        let nested = self.inputs.iter().filter(|input| input.has_fields());
        let inputs = nested.filter_map(|input| match input.clone().field(name, tables) {
            FieldOfInput::Known(input) => Some(input),
            _ => None,
        });
        Self { inputs: inputs.collect(), origin: None }
    }

    /// One item of this array, or one value of this map.
    pub(crate) fn element(mut self, tables: &mut dyn Tables) -> Self {
        for input in self.inputs.iter_mut().filter(|input| input.within.is_empty()) {
            if let Some(shape) = input.shape(tables)
                && let Some(place) = shape.map_values(input.column.place)
            {
                input.descend(&shape, place);
            }
        }
        self.picked(Derivation::Transform)
    }

    /// Its fields as columns. Their order is known only from a stored schema.
    pub(crate) fn fields(&self, tables: &mut dyn Tables) -> Relation {
        let whole = self.inputs.iter().filter(|input| input.within.is_empty());
        let stored = whole.clone().find_map(|it| Some((it.shape(tables)?, it.column.place)));
        let mut names: Vec<Arc<str>> = match &stored {
            Some((shape, place)) => {
                shape.children(*place).map(|at| shape.name(at).clone()).collect()
            }
            None => self.inputs.iter().filter_map(|input| input.within.last().cloned()).collect(),
        };
        let mut others = None;
        if stored.is_none() {
            names.sort_unstable();
            names.dedup();
            let value = Self { inputs: whole.cloned().collect(), origin: None };
            others = Some(Others { from: 0, value: Some(value.derived(Derivation::Transform)) });
        }
        let column = |name: Arc<str>| Column { value: self.clone().field(&name, tables).0, name };
        Relation { columns: names.into_iter().map(column).collect(), others }
    }
}

/// A column of a table, a subquery or a CTE. One that has no name has an empty one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Column {
    pub(crate) name: Arc<str>,
    pub(crate) value: Value,
}

/// The columns of a relation whose names are not known.
#[derive(Debug, Clone)]
pub(crate) struct Others {
    /// The position of the first. The positions of the known columns from here on are not known.
    pub(crate) from: usize,
    /// What each is made from, if that is known, as it is of the columns of a function.
    pub(crate) value: Option<Value>,
}

/// The columns of a table, a subquery, a function or a CTE.
#[derive(Debug, Clone, Default)]
pub(crate) struct Relation {
    pub(crate) columns: Vec<Column>,
    pub(crate) others: Option<Others>,
}

impl Relation {
    /// One of which nothing is known.
    pub(crate) fn unknown() -> Self {
        Self { columns: Vec::new(), others: Some(Others { from: 0, value: None }) }
    }

    pub(crate) fn of(columns: Vec<Column>) -> Self {
        Self { columns, others: None }
    }

    /// The columns of a stored table.
    pub(crate) fn stored(table: usize, shape: &TableShape, mention: usize) -> Self {
        let column = |place| Column {
            name: shape.name(place).clone(),
            value: Value {
                inputs: vec![Input::stored(table, shape, place)],
                origin: Some(Origin { mention, place }),
            },
        };
        Self::of(shape.columns().map(column).collect())
    }

    /// The position of the column of a folded name.
    pub(crate) fn position(&self, name: &str, dialect: Dialect) -> Option<usize> {
        let exact = self.columns.iter().position(|column| &*column.name == name);
        exact.or_else(|| self.columns.iter().position(|it| dialect.is_same(&it.name, name)))
    }

    /// How many columns, from the first, are at known positions.
    pub(crate) fn placed(&self) -> usize {
        self.others.as_ref().map_or(self.columns.len(), |others| others.from)
    }

    /// What the column at a position is made from, if that is known.
    pub(crate) fn at(&self, position: usize) -> Option<&Value> {
        match &self.others {
            Some(others) if position >= others.from => {
                others.value.as_ref().filter(|_| others.from == self.columns.len())
            }
            _ => self.columns.get(position).map(|column| &column.value),
        }
    }

    /// Gives the first columns these names.
    pub(crate) fn rename(&mut self, names: Vec<Arc<str>>) {
        let placed = self.placed();
        if names.len() > placed {
            let unplaced = self.at(placed).cloned().unwrap_or_default();
            self.columns.truncate(placed);
            self.columns.resize(names.len(), Column { name: Arc::default(), value: unplaced });
            self.others.iter_mut().for_each(|others| others.from = names.len());
        }
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    }

    /// Adds columns of unknown names after those that it has.
    pub(crate) fn add_others(&mut self, value: Option<Value>) {
        match &mut self.others {
            // A name could now be of either lot.
            Some(others) => others.value = None,
            None => self.others = Some(Others { from: self.columns.len(), value }),
        }
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        let unplaced = other.columns.split_off(other.placed());
        self.columns.append(&mut other.columns);
        other.others.into_iter().for_each(|others| self.add_others(others.value));
        self.columns.extend(unplaced);
    }

    /// Adds the inputs of another's columns to its own of the same names, or as new columns.
    pub(crate) fn merge_by_name(&mut self, other: Self, dialect: Dialect) {
        self.columns.iter_mut().for_each(|column| column.value.origin = None);
        for mut column in other.columns {
            column.value.origin = None;
            match self.position(&column.name, dialect) {
                Some(at) => self.columns[at].value.absorb(column.value),
                None => self.columns.push(column),
            }
        }
        other.others.into_iter().for_each(|others| self.add_others(others.value));
    }

    /// How many columns come before the first that is made from no column.
    pub(crate) fn before_constants(&self) -> usize {
        self.columns.iter().take_while(|column| !column.value.inputs.is_empty()).count()
    }

    /// Keeps the columns that pass a test.
    pub(crate) fn retain(&mut self, keeps: impl Fn(&Column) -> bool) {
        let placed = self.columns[..self.placed()].iter().filter(|column| keeps(column)).count();
        self.others.iter_mut().for_each(|others| others.from = placed);
        self.columns.retain(keeps);
    }

    /// A whole row as one value.
    pub(crate) fn row(&self) -> Value {
        let mut row = self.others.as_ref().and_then(|it| it.value.clone()).unwrap_or_default();
        self.columns.iter().for_each(|it| row.absorb(it.value.clone().in_field(&it.name)));
        row
    }

    /// A measure of the work of copying it.
    pub(crate) fn size(&self) -> usize {
        let others = self.others.iter().flat_map(|others| &others.value);
        let values = self.columns.iter().map(|column| &column.value).chain(others);
        values.map(|value| 1 + value.inputs.len()).sum()
    }
}
