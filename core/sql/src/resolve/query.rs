//! The columns of a query: its CTEs, its unions and its order.

use sqlparser::ast::{
    Expr, Ident, LimitClause, OrderBy, OrderByKind, Query, SetExpr, SetOperator, SetQuantifier,
    Values,
};

use super::joins::unwrapped;
use super::scope::{Cte, Scope};
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::Derivation::Indirect;
use crate::lineage::Reads;
use crate::value::{Column, Others, Relation, Value};
use crate::{Dialect, Gap};

impl Resolver<'_> {
    pub(super) fn query(&mut self, query: &Query) -> Walked<Relation> {
        self.query_with(query, &query.body, query.order_by.as_ref())
    }

    /// A query with its own CTEs, and perhaps with only a part of its body.
    fn query_with(
        &mut self,
        query: &Query,
        body: &SetExpr,
        order: Option<&OrderBy>,
    ) -> Walked<Relation> {
        self.scopes.push(Scope::default());
        for with in query.with.iter() {
            for cte in &with.cte_tables {
                let names: Vec<_> = cte.alias.columns.iter().map(|column| &column.name).collect();
                let may_recur = with.recursive || self.dialect.has_implicit_recursion();
                self.define_cte(&cte.alias.name, &names, &cte.query, may_recur)?;
            }
        }
        let mut relation = self.deeper(|this| this.body(body, order))?;
        let closed_scope = self.closed_scope.take();
        if let Some(LimitClause::LimitOffset { limit: Some(limit @ Expr::Subquery(_)), .. }) =
            &query.limit_clause
        {
            self.read(limit)?;
        }
        self.closed_scope = closed_scope;
        self.scopes.pop();
        if !query.pipe_operators.is_empty() {
            self.gap(Gap::Unsupported("pipe syntax"));
            relation = Relation::unknown();
        }
        Ok(relation)
    }

    /// Adds a CTE to the present scope.
    pub(super) fn define_cte(
        &mut self,
        name: &Ident,
        columns: &[&Ident],
        mut query: &Query,
        may_recur: bool,
    ) -> Walked<()> {
        let name = self.folded(name);
        let names: Vec<_> = columns.iter().map(|column| self.folded(column)).collect();
        let cte = |(mut relation, reads): (Relation, Reads)| {
            relation.rename(names.clone());
            Cte { name: name.clone(), relation, reads, is_read: false }
        };
        while let (SetExpr::Query(inner), None, None) = (&*query.body, &query.with, &query.order_by)
        {
            query = inner;
        }
        let (first, others) = branches(&query.body);
        if !may_recur || others.is_empty() {
            let defined = cte(self.apart(|this| this.query(query))?);
            self.scope().ctes.push(defined);
            return Ok(());
        }
        // Each round may move a value to another column, so it is read until no round adds an input.
        let mut known = cte(self.apart(|this| this.query_with(query, first, None))?);
        loop {
            let size = known.relation.size();
            self.scope().ctes.push(known);
            known = cte(self.apart(|this| this.query(query))?);
            let is_read = self.scope().ctes.pop().is_some_and(|earlier| earlier.is_read);
            if !is_read || known.relation.size() <= size {
                self.scope().ctes.push(known);
                return Ok(());
            }
        }
    }

    fn body(&mut self, body: &SetExpr, order: Option<&OrderBy>) -> Walked<Relation> {
        let relation = match body {
            SetExpr::Select(select) => return self.select(select, order),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::SetOperation { .. } => self.set_operation(body)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::Insert(inner)
            | SetExpr::Update(inner)
            | SetExpr::Delete(inner)
            | SetExpr::Merge(inner) => self.change(inner)?,
            SetExpr::Table(_) => {
                self.gap(Gap::Unsupported("`TABLE`"));
                Relation::unknown()
            }
        };
        if order.is_none() {
            return Ok(relation);
        }
        self.within(Scope::of_outputs(relation), |this| {
            this.order(order)?;
            Ok(std::mem::take(&mut this.scope().outputs))
        })
    }

    fn set_operation(&mut self, body: &SetExpr) -> Walked<Relation> {
        let (first, others) = branches(body);
        let mut relation = self.deeper(|this| this.body(first, None))?;
        for Branch { operator, quantifier, body } in others {
            let mut other = self.deeper(|this| this.body(body, None))?;
            self.spend(relation.columns.len() + other.size())?;
            if matches!(operator, SetOperator::Except | SetOperator::Minus) {
                for column in &mut other.columns {
                    column.value = std::mem::take(&mut column.value).derived(Indirect);
                }
            }
            if !matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName) {
                self.note_compared(&relation)?;
                self.note_compared(&other)?;
            }
            match quantifier {
                SetQuantifier::ByName
                | SetQuantifier::AllByName
                | SetQuantifier::DistinctByName => {
                    self.spend(relation.columns.len() * other.columns.len() / NAMES_PER_STEP)?;
                    relation.merge_by_name(other, self.dialect);
                }
                _ => self.merge_by_position(&mut relation, &other),
            }
        }
        relation.columns.iter_mut().for_each(|column| column.value.tidy());
        Ok(relation)
    }

    /// Notes that whole rows are compared, as they are to drop duplicates.
    pub(super) fn note_compared(&mut self, relation: &Relation) -> Walked<()> {
        relation.columns.iter().try_for_each(|column| self.note_read(&column.value))
    }

    /// The columns of a union are those of no one table.
    fn merge_by_position(&mut self, relation: &mut Relation, other: &Relation) {
        let are_known = relation.others.is_none() && other.others.is_none();
        let differ = are_known && relation.columns.len() != other.columns.len();
        if differ {
            self.gap(Gap::ColumnCount);
            // A digest has one placeholder for several constants, so either may be the short one.
            let certain = relation.before_constants().min(other.before_constants());
            relation.others = Some(Others { from: certain, value: None });
        }
        let placed = relation.placed();
        for (at, column) in relation.columns.iter_mut().enumerate() {
            let value = other.at(at).filter(|_| at < placed);
            column.value.absorb(value.cloned().unwrap_or_default());
        }
    }

    pub(super) fn values(&mut self, values: &Values) -> Walked<Relation> {
        let mut columns: Vec<Column> = Vec::new();
        for row in &values.rows {
            for (at, expr) in row.iter().enumerate() {
                if at == columns.len() {
                    let name = match self.dialect {
                        Dialect::Mysql => format!("column_{at}"),
                        Dialect::Duckdb => format!("col{at}"),
                        Dialect::Spark => format!("col{}", at + 1),
                        _ => format!("column{}", at + 1),
                    };
                    columns.push(Column { name: name.into(), value: Value::default() });
                }
                columns[at].value.absorb(self.value(expr)?);
            }
        }
        columns.iter_mut().for_each(|column| column.value.tidy());
        Ok(Relation::of(columns))
    }

    pub(super) fn order(&mut self, order: Option<&OrderBy>) -> Walked<()> {
        match order.map(|order| &order.kind) {
            Some(OrderByKind::Expressions(keys)) => {
                keys.iter().try_for_each(|key| self.sort_key(&key.expr))
            }
            _ => Ok(()),
        }
    }

    /// Reads a key of `ORDER BY`, where a plain name means a column of the select list first.
    pub(super) fn sort_key(&mut self, key: &Expr) -> Walked<()> {
        let dialect = self.dialect;
        let outputs = &self.scope().outputs;
        let position = match unwrapped(key) {
            Expr::Identifier(name) => outputs.position(&dialect.folded(name), dialect),
            _ => None,
        };
        let value = position.map(|at| outputs.columns[at].value.clone());
        let has_unknown_outputs = outputs.others.is_some();
        let steps = outputs.columns.len() / NAMES_PER_STEP;
        self.spend(steps)?;
        match value {
            Some(value) => self.note_read(&value),
            None if has_unknown_outputs && self.scope().sources.is_empty() => {
                self.analysis.has_unconfirmed_names = true;
                Ok(())
            }
            None => self.group_key(key),
        }
    }

    /// Reads a key of `GROUP BY`, where a number is a position in the select list.
    pub(super) fn group_key(&mut self, key: &Expr) -> Walked<()> {
        let Expr::Value(literal) = key else { return self.read(key) };
        let position = literal.to_string().parse::<usize>().ok().and_then(|it| it.checked_sub(1));
        let value = position.and_then(|at| self.scope().outputs.at(at).cloned());
        self.note_read(&value.unwrap_or_default())
    }
}

/// An operand of a set operation, after the first.
struct Branch<'q> {
    operator: SetOperator,
    quantifier: SetQuantifier,
    body: &'q SetExpr,
}

/// The operands of `a UNION b UNION c …`, whose tree is as deep as it is long.
fn branches(mut body: &SetExpr) -> (&SetExpr, Vec<Branch<'_>>) {
    let mut others = Vec::new();
    while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
        others.push(Branch { operator: *op, quantifier: *set_quantifier, body: right });
        body = left;
    }
    others.reverse();
    (body, others)
}

/// The first operand of a query's set operations, or its body if it has none.
pub(super) fn first_branch(query: &Query) -> &SetExpr {
    branches(&query.body).0
}
