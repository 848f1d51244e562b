//! What an expression is made from.

use sqlparser::ast::{
    AccessExpr, BinaryOperator, CaseWhen, Expr, Ident, InTarget, JsonPathElem, LambdaFunction,
    ObjectName, Query, StructField, Subscript,
};

use super::joins::unwrapped;
use super::scope::Scope;
use super::{Resolver, Walked};
use crate::Derivation::Transform;
use crate::Gap;
use crate::name::parts;
use crate::value::{Column, Relation, Value};

impl Resolver<'_> {
    /// Reads an expression whose value goes into no column.
    pub(super) fn read(&mut self, expr: &Expr) -> Walked<()> {
        self.value(expr).map(drop)
    }

    pub(super) fn read_all<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Walked<()> {
        all.into_iter().try_for_each(|expr| self.read(expr))
    }

    /// One value that is computed from all of these.
    pub(super) fn computed<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
    ) -> Walked<Value> {
        Ok(self.any_of(all)?.derived(Transform))
    }

    /// A value that is one of these.
    pub(super) fn any_of<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Walked<Value> {
        let mut value = Value::default();
        for expr in all {
            value.absorb(self.value(expr)?);
        }
        self.spend(value.inputs.len())?;
        Ok(value)
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Walked<Value> {
        self.deeper(|this| this.value_of(unwrapped(expr)))
    }

    fn value_of(&mut self, expr: &Expr) -> Walked<Value> {
        match expr {
            Expr::Identifier(name) => self.access(vec![name], &[]),
            Expr::CompoundIdentifier(names) => self.access(names.iter().collect(), &[]),
            Expr::CompoundFieldAccess { root, access_chain } => self.chain(root, access_chain),
            Expr::Value(_) | Expr::TypedString(_) => Ok(Value::default()),
            Expr::Function(function) => self.call(function),
            Expr::Cast { expr, .. } | Expr::Convert { expr, .. } => {
                let value = self.value(expr)?;
                Ok(Value { origin: value.origin, ..value.picked(Transform) })
            }
            Expr::Nested(inner)
            | Expr::OuterJoin(inner)
            | Expr::Prior(inner)
            | Expr::Collate { expr: inner, .. }
            | Expr::Named { expr: inner, .. }
            | Expr::Prefixed { value: inner, .. } => self.value(inner),
            Expr::BinaryOp { .. } => self.computed(chain_operands(expr)),
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Subquery(query) => Ok(scalar(self.query(query)?)),
            Expr::Exists { subquery, .. } => self.query(subquery).map(|_| Value::default()),
            Expr::In { expr, target, .. } => match target {
                InTarget::Subquery(query) => self.membership(expr, query),
                InTarget::List(items) => self.computed(items.iter().chain([&**expr])),
                InTarget::Unnest(array) => self.computed([&**expr, array]),
                InTarget::Table { .. } => {
                    self.gap(Gap::Unsupported("`IN` with a table's name"));
                    self.computed([&**expr])
                }
            },
            Expr::AnyOp { left, compare_op, right, .. } => match (compare_op, unwrapped(right)) {
                (BinaryOperator::Eq, Expr::Subquery(query)) => self.membership(left, query),
                _ => self.computed([&**left, right]),
            },
            Expr::JsonAccess { value, path } => {
                let keys = path.path.iter().filter_map(|step| match step {
                    JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => Some(key),
                    JsonPathElem::Dot { .. } => None,
                });
                self.computed(keys.chain([&**value]))
            }
            Expr::Struct { values, fields } => self.record(values, fields),
            Expr::Dictionary(fields) => {
                let mut record = Value::default();
                for field in fields {
                    record.absorb(self.value(&field.value)?.in_field(&self.folded(&field.key)));
                }
                Ok(record)
            }
            Expr::Array(array) => Ok(self.any_of(&array.elem)?.picked(Transform)),
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::Wildcard(_) => self.row_value(None),
            Expr::QualifiedWildcard(table, _) => self.row_value(Some(table)),
            Expr::MatchAgainst { columns, .. } => {
                let mut value = Value::default();
                for column in columns {
                    value.absorb(self.access(parts(column).collect(), &[])?);
                }
                Ok(value.derived(Transform))
            }
            Expr::IsFalse(operand)
            | Expr::IsNotFalse(operand)
            | Expr::IsTrue(operand)
            | Expr::IsNotTrue(operand)
            | Expr::IsNull(operand)
            | Expr::IsNotNull(operand)
            | Expr::IsUnknown(operand)
            | Expr::IsNotUnknown(operand)
            | Expr::IsJson { expr: operand, .. }
            | Expr::IsNormalized { expr: operand, .. }
            | Expr::UnaryOp { expr: operand, .. }
            | Expr::Extract { expr: operand, .. }
            | Expr::Ceil { expr: operand, .. }
            | Expr::Floor { expr: operand, .. } => self.computed([&**operand]),
            Expr::IsDistinctFrom(left, right)
            | Expr::IsNotDistinctFrom(left, right)
            | Expr::AllOp { left, right, .. }
            | Expr::Like { expr: left, pattern: right, .. }
            | Expr::ILike { expr: left, pattern: right, .. }
            | Expr::SimilarTo { expr: left, pattern: right, .. }
            | Expr::RLike { expr: left, pattern: right, .. }
            | Expr::AtTimeZone { timestamp: left, time_zone: right }
            | Expr::Position { expr: left, r#in: right } => self.computed([&**left, right]),
            Expr::Between { expr, low, high, .. } => self.computed([&**expr, low, high]),
            Expr::Substring { expr, substring_from, substring_for, .. } => self.computed(
                [expr].into_iter().chain(substring_from).chain(substring_for).map(|it| &**it),
            ),
            Expr::Trim { expr, trim_what, trim_characters, .. } => {
                let trimmed =
                    trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                self.computed(trimmed.chain([&**expr]))
            }
            Expr::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                let operands = [expr, overlay_what, overlay_from].into_iter().chain(overlay_for);
                self.computed(operands.map(|it| &**it))
            }
            Expr::GroupingSets(sets) | Expr::Cube(sets) | Expr::Rollup(sets) => {
                self.computed(sets.iter().flatten())
            }
            Expr::Tuple(items) => self.computed(items),
            Expr::Map(map) => {
                self.computed(map.entries.iter().flat_map(|it| [&*it.key, &it.value]))
            }
            Expr::Interval(interval) => self.computed([&*interval.value]),
            Expr::MemberOf(test) => self.computed([&*test.value, &test.array]),
        }
    }

    /// Its conditions decide its value as much as its results do, so they are inputs too.
    fn case(
        &mut self,
        operand: Option<&Expr>,
        branches: &[CaseWhen],
        otherwise: Option<&Expr>,
    ) -> Walked<Value> {
        let results = branches.iter().map(|branch| &branch.result).chain(otherwise);
        let mut value = self.any_of(results)?.picked(Transform);
        value.absorb(self.computed(branches.iter().map(|it| &it.condition).chain(operand))?);
        Ok(value)
    }

    /// `left IN (query)`, which is also a join.
    fn membership(&mut self, left: &Expr, query: &Query) -> Walked<Value> {
        let items = self.items(left)?;
        let relation = self.query(query)?;
        let conjunction = self.equalities.conjunction();
        for (item, column) in items.iter().zip(&relation.columns[..relation.placed()]) {
            self.equalities.equate([item.origin, column.value.origin], conjunction);
        }
        let mut value = scalar(relation);
        self.note_read(&value)?;
        items.into_iter().for_each(|item| value.absorb(item));
        Ok(value.derived(Transform))
    }

    /// An expression that is followed by fields and subscripts, as in `t.items[1].price`.
    fn chain(&mut self, root: &Expr, steps: &[AccessExpr]) -> Walked<Value> {
        let mut name: Vec<&Ident> = match root {
            Expr::Identifier(name) => vec![name],
            Expr::CompoundIdentifier(names) => names.iter().collect(),
            _ => return self.part_of(root, steps),
        };
        let mut rest = steps;
        while let [AccessExpr::Dot(Expr::Identifier(part)), after @ ..] = rest {
            name.push(part);
            rest = after;
        }
        match rest {
            // The name so far is a function's schema.
            [AccessExpr::Dot(Expr::Function(function)), after @ ..] => {
                self.analysis.has_unconfirmed_names = true;
                let value = self.call(function)?;
                self.follow(value, after)
            }
            _ => self.access(name, rest),
        }
    }

    /// A field or an item of any expression. Of `(a).b`, only the field counts as read.
    pub(super) fn part_of(&mut self, whole: &Expr, steps: &[AccessExpr]) -> Walked<Value> {
        match unwrapped(whole) {
            Expr::Identifier(name) => self.access(vec![name], steps),
            Expr::CompoundIdentifier(names) => self.access(names.iter().collect(), steps),
            other => {
                let value = self.value(other)?;
                self.follow(value, steps)
            }
        }
    }

    fn access(&mut self, name: Vec<&Ident>, steps: &[AccessExpr]) -> Walked<Value> {
        let value = self.named_value(&name)?;
        let value = self.follow(value, steps)?;
        self.note_read(&value)?;
        Ok(value)
    }

    fn follow(&mut self, mut value: Value, steps: &[AccessExpr]) -> Walked<Value> {
        let mut positions = Value::default();
        for step in steps {
            self.spend(value.inputs.len())?;
            match step {
                AccessExpr::Dot(Expr::Identifier(field)) => {
                    value = self.field(value, &self.dialect.folded(field))?;
                }
                AccessExpr::Dot(other) => {
                    self.analysis.has_unconfirmed_names = true;
                    value = value.derived(Transform);
                    positions.absorb(self.computed([other])?);
                }
                AccessExpr::Subscript(Subscript::Index { index }) => {
                    value = value.element(self.tables);
                    positions.absorb(self.computed([index])?);
                }
                AccessExpr::Subscript(Subscript::Slice { lower_bound, upper_bound, stride }) => {
                    value = value.picked(Transform);
                    positions.absorb(
                        self.computed([lower_bound, upper_bound, stride].into_iter().flatten())?,
                    );
                }
            }
        }
        if !positions.inputs.is_empty() {
            value.absorb(positions);
        }
        Ok(value)
    }

    /// `STRUCT(a, b AS c)`.
    pub(super) fn record<'e>(
        &mut self,
        values: impl IntoIterator<Item = &'e Expr>,
        declared: &[StructField],
    ) -> Walked<Value> {
        let mut record = Value::default();
        for (at, expr) in values.into_iter().enumerate() {
            let own = match expr {
                Expr::Named { name, .. } | Expr::Identifier(name) => Some(name),
                Expr::CompoundIdentifier(names) => names.last(),
                _ => None,
            };
            let name = declared.get(at).and_then(|field| field.field_name.as_ref()).or(own);
            let value = self.value(expr)?;
            record.absorb(match name {
                Some(name) => value.in_field(&self.folded(name)),
                None => value.derived(Transform),
            });
        }
        Ok(record)
    }

    /// Its parameters stand for the items of another argument, which gives their inputs.
    fn lambda(&mut self, lambda: &LambdaFunction) -> Walked<Value> {
        let parameter = |name| Column { name: self.folded(name), value: Value::default() };
        let parameters = lambda.params.iter().map(|it| parameter(&it.name)).collect();
        let scope = Scope::of_outputs(Relation::of(parameters));
        self.within(scope, |this| this.computed([&*lambda.body]))
    }

    /// `*` or `t.*` as one value.
    pub(super) fn row_value(&mut self, table: Option<&ObjectName>) -> Walked<Value> {
        let value = self.star(table)?.row();
        self.note_read(&value)?;
        Ok(value)
    }
}

/// The value of a subquery that stands in an expression.
pub(super) fn scalar(mut relation: Relation) -> Value {
    match &mut relation.columns[..] {
        [only] => Value { inputs: std::mem::take(&mut only.value.inputs), origin: None },
        _ => relation.row(),
    }
}

/// The operands of `a + b + c + …`, whose tree is as deep as it is long.
fn chain_operands(mut expr: &Expr) -> Vec<&Expr> {
    let mut operands = Vec::with_capacity(2);
    while let Expr::BinaryOp { left, right, .. } = expr {
        operands.push(&**right);
        expr = unwrapped(left);
    }
    operands.push(expr);
    operands
}
