//! What is kept of one statement, or of a view's definition, once it has been read.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tributary_model::{EntryId, LineageClaim};
use tributary_sql::{Analysis, Dialect, JoinedColumns, TableColumn, Tables, without_values};

use crate::{Outputs, Table};

/// A source's tables, as statements are resolved against them.
pub trait SourceTables: Tables {
    /// The entry of a table that was found.
    fn id(&self, table: usize) -> &EntryId;
}

/// The summary of a table, by its number, if it is at hand.
pub type Summaries<'a> = &'a dyn Fn(usize) -> Option<&'a Table>;

/// Two tables, and the columns by which a statement joins them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsedJoin(pub(crate) [(EntryId, Vec<String>); 2]);

impl UsedJoin {
    /// Its two tables.
    pub fn tables(&self) -> [&EntryId; 2] {
        self.0.each_ref().map(|(id, _)| id)
    }
}

/// What a statement copies or computes from one table into another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Load {
    pub(crate) target: EntryId,
    pub(crate) input: EntryId,
    pub(crate) claim: LineageClaim,
}

/// A column of a view's query.
struct Output {
    name: Box<str>,
    /// The columns whose values it may give away, each as its table's number and its name.
    shown: Box<[(usize, Arc<str>)]>,
}

/// What a statement does with a source's tables.
#[derive(Default)]
pub struct Statement {
    /// The tables that it uses, by their numbers.
    pub tables: BTreeSet<usize>,
    /// The joins that it makes. Running a generated query proves none.
    pub joins: Vec<UsedJoin>,
    pub(crate) loads: Vec<Load>,
    outputs: Vec<Output>,
    /// Whether every name in a view's query is known.
    is_confirmed: bool,
}

impl Statement {
    /// That of a view's definition.
    pub fn of_view(analysis: &Analysis, tables: &mut dyn SourceTables) -> Self {
        let mut statement = Self { is_confirmed: analysis.is_confirmed(), ..Self::default() };
        statement.add_uses(analysis, tables);
        for (name, shown) in analysis.result.iter().flat_map(|result| result.disclosures()) {
            let named = |TableColumn { table, place }| {
                Some((table, tables.shape(table)?.column_of(place).clone()))
            };
            statement
                .outputs
                .push(Output { name: name.into(), shown: shown.filter_map(named).collect() });
        }
        statement
    }

    /// Adds what one run of a logged statement does. Each run may read other temporary tables.
    pub fn add_run(
        &mut self,
        text: &str,
        dialect: Dialect,
        analysis: &Analysis,
        tables: &mut dyn SourceTables,
    ) {
        self.add_uses(analysis, tables);
        for write in analysis.writes.iter().filter(|write| !write.flow.tables.is_empty()) {
            let shape = tables.shape(write.table).unwrap_or_default();
            let known = analysis
                .tables
                .iter()
                .map(|table| (tables.id(*table).leaf(), tables.shape(*table)));
            let known: Vec<_> = known.collect();
            let is_name = |word: &str| {
                known.iter().any(|(name, shape)| {
                    name.eq_ignore_ascii_case(word)
                        || shape.as_ref().is_some_and(|it| it.has_name(word))
                })
            };
            let sql = without_values(text, dialect, &is_name);
            for (input, claim) in write.flow.claims(&shape, tables) {
                let load = Load {
                    target: tables.id(write.table).clone(),
                    input: tables.id(input).clone(),
                    claim: LineageClaim { sql: sql.clone(), ..claim },
                };
                if !self.loads.contains(&load) {
                    self.loads.push(load);
                }
            }
        }
    }

    fn add_uses(&mut self, analysis: &Analysis, tables: &mut dyn SourceTables) {
        self.tables.extend(&analysis.tables);
        let mut side = |JoinedColumns { table, columns }: &JoinedColumns| {
            let shape = tables.shape(*table)?;
            let names = columns.iter().map(|place| shape.column_of(*place).to_string());
            Some((tables.id(*table).clone(), names.collect()))
        };
        for [first, second] in analysis.joins.iter().filter(|_| !analysis.is_generated) {
            let join = side(first).zip(side(second)).map(|sides| UsedJoin(sides.into()));
            self.joins.extend(join.filter(|join| !self.joins.contains(join)));
        }
    }

    /// The columns that a view's query gives, each with the secrecy of what it is made from.
    pub fn outputs(&self, summaries: Summaries<'_>) -> Outputs {
        let may_show = |table: &usize| summaries(*table).is_some_and(|it| !it.hides_all_values());
        let mut are_traced = self.is_confirmed && self.tables.iter().all(may_show);
        let mut secrecy = |(table, name): &(usize, Arc<str>)| {
            let column = summaries(*table)?.columns.iter().find(|column| column.name == **name);
            // A sync may have changed the table since the query was read.
            are_traced &= column.is_some();
            column?.secrecy()
        };
        let output =
            |it: &Output| (it.name.to_string(), it.shown.iter().filter_map(&mut secrecy).max());
        let columns = self.outputs.iter().map(output).collect();
        Outputs { columns, are_traced }
    }
}
