//! The one walk of a statement, which gives its tables, its joins and what it does to each table.
//!
//! Each expression is turned into a [`Value`], and each query into a [`Relation`]. Both are always
//! in terms of stored columns, however many subqueries and CTEs lie between.

mod calls;
mod expr;
mod from;
mod insert;
mod joins;
mod lookup;
mod query;
mod scope;
mod select;
mod statement;
mod table_functions;
mod write;

use std::sync::Arc;

use sqlparser::ast::{Ident, ObjectName};

use crate::lineage::Reads;
use crate::name::parts;
use crate::parse::Statement;
use crate::script::{Effect, LocalTables, Target};
use crate::value::{Relation, Value};
use crate::{Analysis, Dialect, Gap, TableName, Tables};
use joins::Equalities;
use scope::Scope;

/// Stars over stars can multiply columns without end. A step is about the copying of one input.
const STEPS: usize = 2_000_000;
/// This many names are compared in one step.
const NAMES_PER_STEP: usize = 16;
/// The walk goes on with a new stack when less than this is left.
const STACK_MARGIN: usize = 96 << 10;
const STACK_GROWTH: usize = 1 << 20;

/// The statement has used up its steps.
pub(crate) struct OutOfSteps;

type Walked<T> = Result<T, OutOfSteps>;

struct Resolver<'a> {
    tables: &'a mut dyn Tables,
    locals: &'a LocalTables,
    dialect: Dialect,
    /// The innermost is last.
    scopes: Vec<Scope>,
    /// The scope of the last `SELECT`, whose tables MySQL's `ON DUPLICATE KEY UPDATE` may name.
    closed_scope: Option<Scope>,
    /// What the present CTE, or else the statement, has read so far.
    reads: Reads,
    /// How many conditions the walk is within.
    open_conditions: usize,
    equalities: Equalities,
    steps_left: usize,
    analysis: Analysis,
    effects: Vec<Effect>,
}

/// What a statement reads, and its effects. Those have yet to be applied, so there are no `writes`.
pub(crate) fn resolve(
    statement: &Statement,
    dialect: Dialect,
    tables: &mut dyn Tables,
    locals: &LocalTables,
) -> Walked<(Analysis, Vec<Effect>)> {
    let mut resolver = Resolver {
        tables,
        locals,
        dialect,
        scopes: vec![Scope::default()],
        closed_scope: None,
        reads: Reads::default(),
        open_conditions: 0,
        equalities: Equalities::default(),
        steps_left: STEPS,
        analysis: Analysis::default(),
        effects: Vec::new(),
    };
    resolver.statement(statement)?;
    resolver.analysis.joins = resolver.equalities.into_joins();
    Ok((resolver.analysis, resolver.effects))
}

impl Resolver<'_> {
    fn spend(&mut self, steps: usize) -> Walked<()> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(OutOfSteps)?;
        Ok(())
    }

    /// Takes a step into a part of the tree.
    fn deeper<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        self.spend(1)?;
        stacker::maybe_grow(STACK_MARGIN, STACK_GROWTH, || walk(self))
    }

    fn gap(&mut self, gap: Gap) {
        self.analysis.gaps.insert(gap);
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the statement has a scope")
    }

    /// Walks a part of the tree within a scope of its own.
    fn within<T>(&mut self, scope: Scope, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        self.scopes.push(scope);
        let outcome = walk(self);
        self.closed_scope = self.scopes.pop();
        outcome
    }

    /// Walks a part of the tree, and gives what that reads instead of adding it to `reads`.
    fn apart<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<(T, Reads)> {
        let outer = std::mem::take(&mut self.reads);
        let outcome = walk(self)?;
        Ok((outcome, std::mem::replace(&mut self.reads, outer)))
    }

    /// Notes that the statement depends on a value, whether or not it passes that on.
    fn note_read(&mut self, value: &Value) -> Walked<()> {
        self.reads.add_value(value);
        if self.open_conditions > 0 {
            self.reads.filters.extend(value.inputs.iter().map(|input| input.column));
        }
        self.spend(value.inputs.len())
    }

    /// Walks a part of the tree that picks rows.
    fn in_condition<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        self.open_conditions += 1;
        let outcome = walk(self);
        self.open_conditions -= 1;
        outcome
    }

    fn folded(&self, name: &Ident) -> Arc<str> {
        self.dialect.folded(name).into()
    }

    fn table_name(&self, name: &ObjectName) -> TableName {
        TableName::of(parts(name), self.dialect)
    }

    /// The stored or local table of a name.
    fn target(&mut self, name: &TableName) -> Option<Target> {
        let target = self.locals.target(name, self.dialect, self.tables);
        if let Some(Target::Stored(table)) = target {
            self.analysis.tables.insert(table);
        }
        target
    }

    /// The columns of a new mention of a table. That does not yet count as reading it.
    fn columns_of(&mut self, target: Option<&Target>, name: &TableName) -> Walked<Relation> {
        let relation = match target {
            Some(Target::Stored(table)) => match self.tables.shape(*table) {
                Some(shape) if !shape.columns().is_empty() => {
                    Relation::stored(*table, &shape, self.equalities.mention(*table))
                }
                _ => Relation::unknown(),
            },
            Some(Target::Local(local)) => self.locals.contents(local).relation.clone(),
            None => {
                self.gap(Gap::MissingTable(name.clone()));
                return Ok(Relation::unknown());
            }
        };
        if relation.others.as_ref().is_some_and(|others| others.value.is_none()) {
            self.gap(Gap::UnknownColumns(name.clone()));
        }
        self.spend(relation.size())?;
        Ok(relation)
    }

    fn note_table_read(&mut self, target: Option<&Target>) -> Walked<()> {
        match target {
            Some(Target::Stored(table)) => self.reads.tables.extend([*table]),
            Some(Target::Local(local)) => {
                let reads = &self.locals.contents(local).reads;
                self.spend(reads.size())?;
                self.reads.add(reads);
            }
            None => {}
        }
        Ok(())
    }
}
