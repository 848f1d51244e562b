//! Checking the names in a part of a statement, and entering its subqueries.

use sqlparser::ast::{Expr, InTarget, Query, Visit};

use super::outer::{OuterVisitor, visit_outer};
use super::{Resolver, column_name};
use crate::sql::scope::{Lookup, Origin, look_up};

impl Resolver<'_> {
    /// Checks the columns in any part of a statement, and enters its subqueries.
    pub(super) fn walk(&mut self, part: &impl Visit) {
        visit_outer(part, &mut Walk { resolver: self, compared: None });
    }
}

struct Walk<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    /// The subquery of an `IN`, and the columns on its left.
    compared: Option<(*const Query, Vec<Option<Origin>>)>,
}

impl OuterVisitor for Walk<'_, '_> {
    fn subquery(&mut self, query: &Query) {
        let columns = self.resolver.query(query);
        let group = self.resolver.conjunction();
        self.resolver.subqueries.insert(query, columns.greatest_secrecy());
        if self.resolver.scopes.len() == 1 {
            let output = |(at, (name, _)): (usize, &(String, _))| {
                (name.clone(), columns.secrecy.get(&at).copied())
            };
            self.resolver.resolved.outputs = columns.named.iter().enumerate().map(output).collect();
        }
        let compared = self.compared.take_if(|(subquery, _)| std::ptr::eq(*subquery, query));
        for (left, (_, right)) in compared.into_iter().flat_map(|(_, left)| left).zip(columns.named)
        {
            self.resolver.equate(left, right, group);
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let resolver = &mut *self.resolver;
        match expr {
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
    }
}
