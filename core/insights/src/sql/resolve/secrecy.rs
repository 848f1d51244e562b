//! How secret an expression is, by the columns that it reads.

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, Query, Values,
};

use super::outer::{OuterVisitor, visit_outer};
use super::{Resolver, column_name, parts};
use crate::sensitivity::Secrecy;
use crate::sql::scope::{Columns, column_secrecy, row_secrecy};

impl Resolver<'_> {
    /// That of the most secret column in an expression that has been walked. A count or a test of
    /// values shows none of them.
    pub(super) fn secrecy_of(&self, expr: &Expr) -> Option<Secrecy> {
        let shows_none = match expr {
            Expr::Function(function) => is_count(function),
            other => matches!(other, Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::Exists { .. }),
        };
        let mut reads = Reads { resolver: self, greatest: None };
        visit_outer(expr, &mut reads);
        reads.greatest.filter(|_| !shows_none)
    }

    /// The columns of a `VALUES` list. Each dialect has its own names for them.
    pub(super) fn columns_of_values(&self, values: &Values) -> Columns {
        let mut columns = Columns::unknown();
        for (at, expr) in values.rows.iter().flat_map(|row| row.iter().enumerate()) {
            if at == columns.named.len() {
                columns.named.push((String::new(), None));
            }
            let greatest = self.secrecy_of(expr).max(columns.secrecy.get(&at).copied());
            columns.secrecy.extend(greatest.map(|secrecy| (at, secrecy)));
        }
        columns
    }
}

/// Finds the most secret thing that an expression reads.
struct Reads<'r, 'a> {
    resolver: &'r Resolver<'a>,

    greatest: Option<Secrecy>,
}

impl Reads<'_, '_> {
    /// That of the whole rows among a function's arguments, as in `to_jsonb(t.*)`.
    fn of_rows_in(&self, function: &Function) -> Option<Secrecy> {
        let FunctionArguments::List(list) = &function.args else { return None };
        let scopes = &self.resolver.scopes;
        let of_argument = |argument: &FunctionArg| {
            let (FunctionArg::Named { arg, .. }
            | FunctionArg::ExprNamed { arg, .. }
            | FunctionArg::Unnamed(arg)) = argument;
            match arg {
                FunctionArgExpr::Expr(_) => None,
                FunctionArgExpr::QualifiedWildcard(table) => {
                    row_secrecy(scopes, parts(table).pop())
                }
                _ => row_secrecy(scopes, None),
            }
        };
        list.args.iter().filter_map(of_argument).max()
    }

    /// A name may be a column's, or a table's that stands for its whole row.
    fn of_name(&self, name: &[Ident]) -> Option<Secrecy> {
        let scopes = &self.resolver.scopes;
        column_secrecy(scopes, name).unwrap_or_else(|| row_secrecy(scopes, Some(name.last()?)))
    }
}

impl OuterVisitor for Reads<'_, '_> {
    /// Of a subquery, only the result counts.
    fn subquery(&mut self, query: &Query) {
        let given = self.resolver.subqueries.get(&std::ptr::from_ref(query));
        self.greatest = self.greatest.max(given.copied().unwrap_or(Some(Secrecy::Hidden)));
    }

    fn expr(&mut self, expr: &Expr) {
        let scopes = &self.resolver.scopes;
        let read = match expr {
            Expr::Wildcard(_) => row_secrecy(scopes, None),
            Expr::QualifiedWildcard(table, _) => row_secrecy(scopes, parts(table).pop()),
            Expr::Function(function) if !is_count(function) => self.of_rows_in(function),
            _ => column_name(expr).and_then(|name| self.of_name(name)),
        };
        self.greatest = self.greatest.max(read);
    }
}

fn is_count(function: &Function) -> bool {
    parts(&function.name).last().is_some_and(|name| name.value.eq_ignore_ascii_case("count"))
}
