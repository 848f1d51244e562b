//! Checking the names in a part of a statement, and entering its subqueries.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, InTarget, Query, Visit, Visitor};

use super::{Resolver, column_name};
use crate::sql::scope::{Lookup, Origin, look_up};

impl Resolver<'_> {
    /// Checks the columns in any part of a statement, and enters its subqueries.
    pub(super) fn walk(&mut self, part: &impl Visit) {
        let _ = part.visit(&mut Walk { resolver: self, depth: 0, compared: None });
    }
}

struct Walk<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    /// Within a subquery, which the resolver has been through by itself.
    depth: usize,
    /// The subquery of an `IN`, and the columns on its left.
    compared: Option<(*const Query, Vec<Option<Origin>>)>,
}

impl Visitor for Walk<'_, '_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        if self.depth == 0 {
            let (columns, group) = (self.resolver.query(query), self.resolver.conjunction());
            self.resolver.subqueries.insert(query, columns.greatest_secrecy());
            if self.resolver.scopes.len() == 1 {
                let output = |(at, (name, _)): (usize, &(String, _))| {
                    (name.clone(), columns.secrecy.get(&at).copied())
                };
                self.resolver.resolved.outputs =
                    columns.named.iter().enumerate().map(output).collect();
            }
            let compared = self.compared.take_if(|(subquery, _)| std::ptr::eq(*subquery, query));
            for (left, (_, right)) in
                compared.into_iter().flat_map(|(_, left)| left).zip(columns.named)
            {
                self.resolver.equate(left, right, group);
            }
        }
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        let resolver = &mut *self.resolver;
        match expr {
            _ if self.depth > 0 => {}
            Expr::In { expr, target: InTarget::Subquery(subquery), .. } => {
                self.compared = Some((&**subquery, resolver.origins(expr)))
            }
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => {
                let found =
                    column_name(expr).map(|name| look_up(&resolver.scopes, name, resolver.dialect));
                resolver.resolved.is_flawed |= !matches!(found, Some(Lookup::Found(_)));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
