//! Checking SQL that a language model wrote.

use std::ops::ControlFlow::{self, Break, Continue};

use sqlparser::ast::{
    Expr, Ident, ObjectName, Query, Select, SetExpr, Statement, Value, ValueWithSpan, VisitMut,
    VisitorMut,
};
use sqlparser::parser::Parser;

use super::resolve::parts;
use super::script::tokens;
use super::{Dialect, Resolver, TableIndex};
use crate::Table;

/// A SELECT can sleep, lock, read files and write through a function, so only these are let through.
const FUNCTIONS: &str = "abs age array_agg avg bool_and bool_or ceil ceiling char_length coalesce concat \
    concat_ws count cume_dist curdate current_date current_timestamp date date_add date_format date_part \
    date_sub date_trunc datediff datetime day dayofweek dense_rank exp first_value floor greatest \
    group_concat hour if ifnull iif julianday lag last_value lead least left length ln log lower ltrim max \
    min mod month now ntile nullif percent_rank percentile percentile_cont power quarter rank replace right \
    round row_number rtrim sign sqrt stddev stddev_pop stddev_samp strftime string_agg substr substring sum \
    timestampdiff to_char to_date trim upper variance week year";

/// The query with its tables' names in full, if it is one SELECT over these tables and their columns,
/// and gives no personal data.
pub(crate) fn vetted(sql: &str, tables: &[&Table], dialect: Dialect) -> Option<String> {
    let mut parser =
        Parser::new(dialect.parser()).with_tokens_with_locations(tokens(sql, dialect)?);
    let mut statements = parser.parse_statements().ok()?;
    let [Statement::Query(_)] = &statements[..] else { return None };
    let mut index = TableIndex::default();
    for (number, table) in tables.iter().enumerate().filter(|(_, table)| table.is_queryable) {
        index.add(number, table.path.clone());
    }
    let scope = tables.first()?.namespace();
    let summary = |number| tables.get(number).copied();
    let resolved = Resolver::new(&index, &summary, scope, dialect).resolve(&statements);
    let mut vetter = Vetter { index: &index, tables, dialect, ctes: Vec::new() };
    let [Statement::Query(query)] = &mut statements[..] else { return None };
    let is_sound = !resolved.is_flawed
        && !resolved.tables.is_empty()
        && resolved
            .outputs
            .iter()
            .all(|(_, secrecy)| !matches!(secrecy, Some(crate::sensitivity::Secrecy::Personal(_))))
        && query.visit(&mut vetter).is_continue();
    // Printed from its tree, it has lost its comments, which MySQL would run. The print must read back the same.
    let printed = query.to_string();
    (is_sound && Parser::parse_sql(dialect.parser(), &printed).ok()? == statements)
        .then_some(printed)
}

struct Vetter<'a> {
    index: &'a TableIndex,
    tables: &'a [&'a Table],
    dialect: Dialect,
    ctes: Vec<String>,
}

fn allowed_if(holds: bool) -> ControlFlow<()> {
    if holds { Continue(()) } else { Break(()) }
}

impl VisitorMut for Vetter<'_> {
    type Break = ();

    fn pre_visit_statement(&mut self, _: &mut Statement) -> ControlFlow<()> {
        Break(())
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        self.ctes.extend(ctes.map(|cte| cte.alias.name.value.to_lowercase()));
        allowed_if(
            query.locks.is_empty()
                && query.pipe_operators.is_empty()
                && !matches!(*query.body, SetExpr::Table(_)),
        )
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        allowed_if(
            select.into.is_none() && select.optimizer_hints.is_empty() && select.top.is_none(),
        )
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        let Expr::Function(function) = expr else { return Continue(()) };
        let name = function.name.to_string().to_lowercase();
        allowed_if(FUNCTIONS.split_whitespace().any(|known| known == name))
    }

    fn pre_visit_value(&mut self, value: &mut ValueWithSpan) -> ControlFlow<()> {
        allowed_if(!matches!(value.value, Value::Placeholder(_)))
    }

    fn pre_visit_relation(&mut self, name: &mut ObjectName) -> ControlFlow<()> {
        let given = parts(name);
        if matches!(given[..], [only] if self.ctes.contains(&only.value.to_lowercase())) {
            return Continue(());
        }
        let Some(number) = self.index.find(&given, self.tables[0].namespace(), self.dialect) else {
            return Break(());
        };
        let quoted = |part| Ident::with_quote(self.dialect.quote_mark(), part);
        *name = self
            .dialect
            .qualifiers(self.tables[number])
            .iter()
            .map(quoted)
            .collect::<Vec<_>>()
            .into();
        Continue(())
    }
}
