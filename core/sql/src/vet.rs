//! Checking that a query from an untrusted writer, such as a language model, does nothing but read.

use std::ops::ControlFlow::{self, Break, Continue};

use sqlparser::ast::{
    Expr, Ident, ObjectName, Query, Select, SetExpr, Statement, TableFactor, Value, ValueWithSpan,
    VisitMut, VisitorMut,
};
use sqlparser::parser::Parser;

use crate::name::parts;
use crate::parse::tokens;
use crate::{Dialect, TableName};

/// A SELECT can sleep, lock, read files and write through a function, so only these are let through.
const FUNCTIONS: &str = "abs age array_agg avg bool_and bool_or ceil ceiling char_length coalesce concat \
    concat_ws count cume_dist curdate current_date current_timestamp date date_add date_format date_part \
    date_sub date_trunc datediff datetime day dayofweek dense_rank exp first_value floor greatest \
    group_concat hour if ifnull iif julianday lag last_value lead least left length ln log lower ltrim max \
    min mod month now ntile nullif percent_rank percentile percentile_cont power quarter rank replace right \
    round row_number rtrim sign sqrt stddev stddev_pop stddev_samp strftime string_agg substr substring sum \
    timestampdiff to_char to_date trim upper variance week year";

/// A longer query is refused, so that its tree is never too deep to print or to compare.
const QUERY_TOKENS: usize = 20_000;

/// The query with its tables' names in full, if it is one SELECT that calls only harmless functions.
/// `path_of` gives the names down to each table that it may read. Its columns are not checked.
pub fn harmless_select<'t>(
    sql: &str,
    dialect: Dialect,
    path_of: &dyn Fn(&TableName) -> Option<&'t [String]>,
) -> Option<String> {
    let tokens = tokens(sql, dialect).ok().filter(|tokens| tokens.len() <= QUERY_TOKENS)?;
    let mut parser = Parser::new(dialect.parser()).with_tokens_with_locations(tokens);
    let mut statements = parser.parse_statements().ok()?;
    let [Statement::Query(query)] = &mut statements[..] else { return None };
    query.visit(&mut Vetter { path_of, dialect, ctes: Vec::new() }).continue_value()?;
    // Printed from its tree, it has lost its comments, which MySQL would run. The print must read back the same.
    let printed = query.to_string();
    (Parser::parse_sql(dialect.parser(), &printed).ok()? == statements).then_some(printed)
}

struct Vetter<'a, 't> {
    path_of: &'a dyn Fn(&TableName) -> Option<&'t [String]>,
    dialect: Dialect,
    ctes: Vec<String>,
}

fn allowed_if(holds: bool) -> ControlFlow<()> {
    if holds { Continue(()) } else { Break(()) }
}

impl VisitorMut for Vetter<'_, '_> {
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

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        use TableFactor::{Derived, NestedJoin, Table};
        allowed_if(matches!(factor, Table { args: None, .. } | Derived { .. } | NestedJoin { .. }))
    }

    fn pre_visit_relation(&mut self, name: &mut ObjectName) -> ControlFlow<()> {
        let given = TableName::of(parts(name), self.dialect);
        if matches!(given.parts(), [only] if self.ctes.contains(&only.to_lowercase())) {
            return Continue(());
        }
        let Some(path) = (self.path_of)(&given) else { return Break(()) };
        let quoted = |part| Ident::with_quote(self.dialect.quote_mark(), part);
        *name = self.dialect.qualifiers(path).iter().map(quoted).collect::<Vec<_>>().into();
        Continue(())
    }
}
