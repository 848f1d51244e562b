//! What a function makes of its arguments.

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments, Ident,
    ObjectName, WindowSpec, WindowType,
};

use super::expr::scalar;
use super::{Resolver, Walked};
use crate::Derivation::{self, Aggregate, Indirect, Transform};
use crate::name::parts;
use crate::value::Value;
use crate::{Dialect, Gap};

/// Functions whose result is one of their arguments, an item of one, or a list of them. So it has
/// the same nested fields.
fn keeps_fields(name: &str) -> bool {
    matches!(
        name,
        "any_value"
            | "arbitrary"
            | "array"
            | "array_agg"
            | "array_concat"
            | "array_distinct"
            | "coalesce"
            | "collect_list"
            | "collect_set"
            | "filter"
            | "first"
            | "first_value"
            | "if"
            | "iff"
            | "ifnull"
            | "lag"
            | "last"
            | "last_value"
            | "lead"
            | "list"
            | "nth_value"
            | "nvl"
            | "slice"
            | "sort_array"
    )
}

/// Functions that give one item of their first argument.
fn takes_item(name: &str) -> bool {
    matches!(name, "element_at" | "explode" | "explode_outer" | "try_element_at" | "unnest")
}

fn is_aggregate(name: &str) -> bool {
    let prefixes =
        ["approx_", "covar_", "percentile", "quantile", "regr_", "stddev", "stdev", "var_"];
    name.ends_with("agg")
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
        || matches!(
            name,
            "any_value"
                | "arbitrary"
                | "arg_max"
                | "arg_min"
                | "avg"
                | "bit_and"
                | "bit_or"
                | "bit_xor"
                | "bool_and"
                | "bool_or"
                | "collect_list"
                | "collect_set"
                | "corr"
                | "count"
                | "count_big"
                | "count_if"
                | "countif"
                | "every"
                | "first"
                | "group_concat"
                | "histogram"
                | "json_group_array"
                | "json_group_object"
                | "kurtosis"
                | "last"
                | "list"
                | "logical_and"
                | "logical_or"
                | "max"
                | "max_by"
                | "mean"
                | "median"
                | "min"
                | "min_by"
                | "mode"
                | "product"
                | "skewness"
                | "std"
                | "sum"
                | "total"
                | "variance"
        )
}

/// Aggregates whose `WITHIN GROUP (ORDER BY a)` only orders. In the others it gives the values.
fn joins_in_order(name: &str) -> bool {
    name.ends_with("agg") || name == "group_concat"
}

/// Whether a word is a unit of time, which some functions take without quotes.
pub(super) fn is_date_part(word: &Ident) -> bool {
    let lower = word.value.to_ascii_lowercase();
    word.quote_style.is_none()
        && matches!(
            lower.strip_suffix('s').unwrap_or(&lower),
            "century"
                | "date"
                | "datetime"
                | "day"
                | "dayofweek"
                | "dayofyear"
                | "decade"
                | "dow"
                | "doy"
                | "epoch"
                | "hour"
                | "isoweek"
                | "isoyear"
                | "microsecond"
                | "millisecond"
                | "minute"
                | "month"
                | "nanosecond"
                | "quarter"
                | "second"
                | "time"
                | "timestamp"
                | "week"
                | "weekday"
                | "year"
        )
}

/// The position of the argument that is a keyword and no column, even where a column has its name.
fn keyword_position(name: &str, count: usize, dialect: Dialect) -> Option<usize> {
    use Dialect::{Bigquery, Duckdb, Postgres, Redshift, Snowflake, SqlServer, Trino};
    match (dialect, name, count) {
        (Postgres, "normalize", 2) | (Bigquery, "last_day", 2) | (Snowflake, "last_day", 2) => {
            Some(1)
        }
        (Postgres | Duckdb | Trino, ..) => None,
        (Bigquery, _, 2..) if name.ends_with("_trunc") => Some(1),
        (Bigquery, _, 3) if name.ends_with("_diff") => Some(2),
        (Bigquery, ..) => None,
        (
            _,
            "dateadd" | "datediff" | "timeadd" | "timediff" | "timestampadd" | "timestampdiff",
            3,
        )
        | (_, "get_format", 2) => Some(0),
        (Redshift | Snowflake | SqlServer, "date_part" | "datename" | "datepart", 2)
        | (Snowflake | SqlServer, "date_trunc" | "datetrunc", 2) => Some(0),
        _ => None,
    }
}

/// A function's own name, in lower case.
pub(super) fn function_name(name: &ObjectName) -> String {
    parts(name).next_back().map(|name| name.value.to_ascii_lowercase()).unwrap_or_default()
}

pub(super) fn arguments(function: &Function) -> &[FunctionArg] {
    match &function.args {
        FunctionArguments::List(list) => &list.args,
        _ => &[],
    }
}

fn operand(argument: &FunctionArg) -> &FunctionArgExpr {
    let (FunctionArg::Named { arg, .. }
    | FunctionArg::ExprNamed { arg, .. }
    | FunctionArg::Unnamed(arg)) = argument;
    arg
}

pub(super) fn expression(argument: &FunctionArg) -> Option<&Expr> {
    match operand(argument) {
        FunctionArgExpr::Expr(expr) => Some(expr),
        _ => None,
    }
}

impl Resolver<'_> {
    pub(super) fn call(&mut self, function: &Function) -> Walked<Value> {
        let name = function_name(&function.name);
        let given = arguments(function);
        let mut value = match (&function.args, name.as_str()) {
            (FunctionArguments::Subquery(query), "array") => {
                scalar(self.query(query)?).picked(Aggregate)
            }
            (FunctionArguments::Subquery(query), _) => scalar(self.query(query)?),
            (_, "values" | "value") if self.dialect == Dialect::Mysql => {
                return self.inserted(given);
            }
            (_, "named_struct") => return self.named_record(given),
            (_, "struct") => return self.record(given.iter().filter_map(expression), &[]),
            (_, "columns") if self.dialect == Dialect::Duckdb => {
                self.gap(Gap::Unsupported("`COLUMNS`"));
                Value::default()
            }
            _ => self.arguments(&name, given)?,
        };
        let mut keys = Vec::new();
        let mut is_grouped = function.filter.is_some() || !function.within_group.is_empty();
        keys.extend(function.filter.as_deref());
        let ordered = function.within_group.iter().map(|key| &key.expr);
        if joins_in_order(&name) {
            keys.extend(ordered);
        } else {
            value.absorb(self.any_of(ordered)?);
        }
        if let FunctionArguments::List(list) = &function.args {
            is_grouped |= list.duplicate_treatment.is_some();
            for clause in &list.clauses {
                match clause {
                    FunctionArgumentClause::OrderBy(all) => {
                        keys.extend(all.iter().map(|it| &it.expr))
                    }
                    FunctionArgumentClause::Where(condition) => keys.push(condition),
                    FunctionArgumentClause::Having(bound) => keys.push(&bound.1),
                    _ => {}
                }
            }
        }
        // SQLite's `min` and `max` of several arguments are those of one row.
        let is_of_row = matches!(name.as_str(), "min" | "max") && given.len() > 1;
        let derivation: Derivation = match name.as_str() {
            "grouping" | "grouping_id" => Indirect,
            _ if is_grouped || !keys.is_empty() || is_aggregate(&name) && !is_of_row => Aggregate,
            _ => Transform,
        };
        value = match name.as_str() {
            name if takes_item(name) => value.element(self.tables),
            name if keeps_fields(name) => value.picked(derivation),
            _ => value.derived(derivation),
        };
        value.absorb(self.any_of(keys)?.derived(Indirect));
        value.absorb(match &function.over {
            Some(WindowType::WindowSpec(window)) => self.window_keys(window)?,
            Some(WindowType::NamedWindow(name)) => self.named_window(name)?,
            None => Value::default(),
        });
        Ok(value)
    }

    /// The inputs of all of a function's arguments.
    pub(super) fn arguments(&mut self, name: &str, all: &[FunctionArg]) -> Walked<Value> {
        let keyword = keyword_position(name, all.len(), self.dialect);
        let mut value = Value::default();
        for (at, argument) in all.iter().enumerate() {
            let is_keyword = keyword == Some(at)
                && matches!(expression(argument), Some(Expr::Identifier(_) | Expr::Function(_)));
            // A count of rows reads no column.
            let counts_rows = name.starts_with("count") && expression(argument).is_none();
            if is_keyword {
                self.analysis.has_unconfirmed_names = true;
            } else if !counts_rows {
                value.absorb(self.argument(argument)?);
            }
        }
        self.spend(value.inputs.len())?;
        Ok(value)
    }

    pub(super) fn argument(&mut self, argument: &FunctionArg) -> Walked<Value> {
        use sqlparser::ast::FunctionArgOperator::{Colon, Value as ValueWord};
        let mut value = match operand(argument) {
            FunctionArgExpr::Expr(expr) => self.value(expr)?,
            FunctionArgExpr::QualifiedWildcard(table) => self.row_value(Some(table))?,
            FunctionArgExpr::Wildcard => self.row_value(None)?,
            FunctionArgExpr::WildcardWithOptions(options) => {
                let star = self.star(None)?;
                self.adjusted(star, options)?.row()
            }
        };
        // In `json_object(a : b)` the key is a value too.
        if let FunctionArg::ExprNamed { name, operator: Colon | ValueWord, .. } = argument {
            value.absorb(self.value(name)?);
        }
        Ok(value)
    }

    /// `named_struct('a', x, 'b', y)`.
    fn named_record(&mut self, given: &[FunctionArg]) -> Walked<Value> {
        let mut record = Value::default();
        for pair in given.chunks(2) {
            let name = match expression(&pair[0]) {
                Some(Expr::Value(literal)) => literal.value.clone().into_string(),
                _ => None,
            };
            let value = self.arguments("", pair)?;
            record.absorb(match name {
                Some(name) => value.in_field(&name.into()),
                None => value.derived(Transform),
            });
        }
        Ok(record)
    }

    /// The columns by which a window is partitioned and ordered.
    pub(super) fn window_keys(&mut self, window: &WindowSpec) -> Walked<Value> {
        let keys = window.partition_by.iter().chain(window.order_by.iter().map(|key| &key.expr));
        let mut value = self.any_of(keys)?.derived(Indirect);
        if let Some(base) = &window.window_name {
            value.absorb(self.named_window(base)?);
        }
        Ok(value)
    }

    pub(super) fn named_window(&mut self, name: &Ident) -> Walked<Value> {
        let dialect = self.dialect;
        let name = dialect.folded(name);
        let windows = &self.scope().windows;
        let window = windows.iter().find(|window| dialect.is_same(&window.name, &name));
        let keys = window.map(|window| window.value.clone()).unwrap_or_default();
        let steps = windows.len() + keys.inputs.len();
        self.spend(steps)?;
        Ok(keys)
    }
}
