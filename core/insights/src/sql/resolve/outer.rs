//! Visiting a part of a statement without going into its subqueries.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Query, Visit, Visitor};

/// Is shown what lies outside every subquery.
pub(super) trait OuterVisitor {
    /// A subquery that is not itself within one.
    fn subquery(&mut self, query: &Query);

    fn expr(&mut self, expr: &Expr);
}

pub(super) fn visit_outer(part: &impl Visit, visitor: &mut impl OuterVisitor) {
    let _ = part.visit(&mut Depth { visitor, subqueries_entered: 0 });
}

struct Depth<'v, V> {
    visitor: &'v mut V,
    subqueries_entered: usize,
}

impl<V: OuterVisitor> Visitor for Depth<'_, V> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        if self.subqueries_entered == 0 {
            self.visitor.subquery(query);
        }
        self.subqueries_entered += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.subqueries_entered -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if self.subqueries_entered == 0 {
            self.visitor.expr(expr);
        }
        ControlFlow::Continue(())
    }
}
