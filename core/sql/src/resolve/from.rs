//! The sources in `FROM`, and how they are joined.

use std::sync::Arc;

use sqlparser::ast::{
    Expr, ExprWithAlias, Ident, JoinConstraint, JoinOperator, ObjectName, PivotValueSource,
    TableAlias, TableFactor, TableWithJoins,
};

use super::calls::function_name;
use super::joins::Conjunction;
use super::scope::{Mark, Scope, Slot, Source};
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::Derivation::{Indirect, Transform};
use crate::name::parts;
use crate::script::Target;
use crate::value::{Column, Relation, Value};
use crate::{Dialect, GENERATED_ALIASES, Gap};

/// Which side of a join gives the value of a column that `USING` has made one.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    Left,
    Right,
    Both,
    /// The right side only filters, and its columns are not in the result.
    LeftAlone,
}

impl Resolver<'_> {
    /// Adds a table, and those that are joined to it, to the present scope.
    pub(super) fn joined(
        &mut self,
        tables: &TableWithJoins,
        conjunction: Conjunction,
    ) -> Walked<()> {
        let start = self.scope().mark();
        self.factor(&tables.relation, conjunction)?;
        for join in &tables.joins {
            let middle = self.scope().mark();
            self.factor(&join.relation, conjunction)?;
            let (constraint, kept) = constraint(&join.join_operator);
            self.scope().join = start;
            if let JoinOperator::AsOf { match_condition, .. } = &join.join_operator {
                self.read(match_condition)?;
            }
            if let Some(JoinConstraint::On(condition)) = constraint {
                self.condition(condition, conjunction)?;
            }
            self.scope().join = Mark::default();
            let shared = self.shared_names(constraint, start, middle)?;
            let right = self.share(&shared, [start, middle], kept, conjunction)?;
            if let Some(JoinConstraint::UsingAlias(_, alias)) = constraint {
                let name = vec![self.dialect.folded(alias).into_owned()];
                self.scope().sources.last_mut().into_iter().for_each(|it| it.name = name.clone());
            }
            if kept == Kept::LeftAlone {
                self.scope().visible.truncate(right);
            }
        }
        Ok(())
    }

    /// The names of the columns that `USING` or `NATURAL` makes one.
    fn shared_names(
        &mut self,
        constraint: Option<&JoinConstraint>,
        start: Mark,
        middle: Mark,
    ) -> Walked<Vec<Arc<str>>> {
        match constraint {
            Some(JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _)) => {
                let names = names.iter().filter_map(|name| parts(name).next_back());
                Ok(names.map(|name| self.folded(name)).collect())
            }
            Some(JoinConstraint::Natural) => {
                let width = self.scope().visible.len();
                self.spend(
                    (middle.visible - start.visible) * (width - middle.visible) / NAMES_PER_STEP,
                )?;
                let scope = self.scopes.last().expect("the statement has a scope");
                for source in &scope.sources[start.sources..] {
                    if let Some(Target::Stored(table)) = source.table {
                        self.analysis.starred.insert(table);
                    }
                }
                let (left, right) =
                    scope.visible[start.visible..].split_at(middle.visible - start.visible);
                let is_shared = |name: &&Arc<str>| {
                    !name.is_empty() && position(scope, right, name, self.dialect).is_some()
                };
                Ok(left
                    .iter()
                    .map(|slot| &scope.column(*slot).name)
                    .filter(is_shared)
                    .cloned()
                    .collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Puts one column in place of the two that have each name. Gives the position in `visible` at
    /// which the right side's other columns then start.
    fn share(
        &mut self,
        names: &[Arc<str>],
        [start, middle]: [Mark; 2],
        kept: Kept,
        conjunction: Conjunction,
    ) -> Walked<usize> {
        if names.is_empty() {
            return Ok(middle.visible);
        }
        let dialect = self.dialect;
        let mut right = self.scope().visible.split_off(middle.visible);
        let mut left = self.scope().visible.split_off(start.visible);
        self.spend(names.len() * (left.len() + right.len()) / NAMES_PER_STEP)?;
        let source = self.scope().sources.len();
        self.scope().sources.push(Source::default());
        let mut first = Vec::new();
        for name in names {
            let scope = self.scope();
            let found = [&left, &right].map(|side| position(scope, side, name, dialect));
            let columns = [(&left, found[0]), (&right, found[1])]
                .map(|(side, at)| at.map(|at| scope.column(side[at]).clone()));
            let is_open =
                scope.sources[start.sources..].iter().any(|it| it.relation.others.is_some());
            if found.contains(&None) && !is_open {
                self.gap(Gap::MissingColumn(name.to_string()));
            }
            let own_name = columns.iter().flatten().next().map_or(name, |it| &it.name).clone();
            let [on_left, on_right] = columns.map(|it| it.map(|it| it.value).unwrap_or_default());
            self.equalities.equate([on_left.origin, on_right.origin], conjunction);
            self.in_condition(|this| {
                this.note_read(&on_left).and_then(|()| this.note_read(&on_right))
            })?;
            let merged = &mut self.scope().sources[source].relation.columns;
            let slot = Slot { source, position: merged.len() };
            merged.push(Column { name: own_name, value: shared_value(on_left, on_right, kept) });
            if let Some(at) = found[1] {
                right.remove(at);
            }
            match found[0] {
                Some(at) if !dialect.puts_shared_columns_first() => left[at] = slot,
                Some(at) => {
                    left.remove(at);
                    first.push(slot);
                }
                None => first.push(slot),
            }
        }
        let scope = self.scope();
        scope.visible.extend(first.into_iter().chain(left));
        let right_start = scope.visible.len();
        scope.visible.extend(right);
        Ok(right_start)
    }

    /// Adds one table, subquery or function to the present scope.
    pub(super) fn factor(&mut self, factor: &TableFactor, conjunction: Conjunction) -> Walked<()> {
        let mark = self.scope().mark();
        let in_sight = self.scopes.iter().map(|scope| scope.sources.len() + scope.ctes.len());
        self.spend(in_sight.sum::<usize>() / NAMES_PER_STEP)?;
        let (mut source, alias) = match factor {
            TableFactor::Table { name, alias, args: None, .. } => (self.table(name)?, alias),
            TableFactor::Derived { subquery, alias, lateral, .. } => {
                self.scope().is_hidden = !lateral && !self.dialect.has_implicit_lateral();
                let relation = self.query(subquery)?;
                self.scope().is_hidden = false;
                (Source::of(relation), alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                self.deeper(|this| this.joined(table_with_joins, conjunction))?;
                if alias.is_none() {
                    return Ok(());
                }
                (Source::of(self.take_sources(mark)?), alias)
            }
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source,
                alias,
                ..
            } => {
                self.deeper(|this| this.factor(table, conjunction))?;
                (self.pivot(mark, aggregate_functions, value_column, value_source)?, alias)
            }
            TableFactor::Unpivot { table, value, name, columns, alias, .. } => {
                self.deeper(|this| this.factor(table, conjunction))?;
                (self.unpivot(mark, value, name, columns)?, alias)
            }
            _ => return self.function_factor(factor),
        };
        self.apply_alias(&mut source, alias.as_ref())?;
        self.scope().add(source);
        Ok(())
    }

    pub(super) fn apply_alias(
        &mut self,
        source: &mut Source,
        alias: Option<&TableAlias>,
    ) -> Walked<()> {
        let Some(alias) = alias else { return Ok(()) };
        self.analysis.is_generated |= alias.name.value == GENERATED_ALIASES[0];
        source.name = vec![self.dialect.folded(&alias.name).into_owned()];
        self.rename(&mut source.relation, alias.columns.iter().map(|column| &column.name))
    }

    pub(super) fn rename<'n>(
        &mut self,
        relation: &mut Relation,
        names: impl IntoIterator<Item = &'n Ident>,
    ) -> Walked<()> {
        let names: Vec<_> = names.into_iter().map(|name| self.folded(name)).collect();
        let copied = relation.at(relation.placed()).map_or(0, |value| value.inputs.len());
        self.spend(names.len() * copied)?;
        relation.rename(names);
        Ok(())
    }

    /// Removes the sources since a mark, and gives their columns.
    fn take_sources(&mut self, mark: Mark) -> Walked<Relation> {
        let relation = self.scope().star(mark);
        self.scope().truncate(mark);
        self.spend(relation.size())?;
        Ok(relation)
    }

    /// A new mention of a CTE, a table, or an array that is a column of an earlier source.
    fn table(&mut self, written: &ObjectName) -> Walked<Source> {
        let name = self.table_name(written);
        let dialect = self.dialect;
        if let [only] = name.parts()
            && let Some(relation) = self.cte(only)?
        {
            return Ok(Source { name: name.0, ..Source::of(relation) });
        }
        let target = self.target(&name);
        let mut sources = self.scopes.iter().flat_map(|scope| &scope.sources);
        match name.parts() {
            _ if target.is_some() => {}
            [only] if only.eq_ignore_ascii_case("dual") => return Ok(Source::default()),
            [first, _, ..] if sources.any(|source| source.is_called(&[first], dialect)) => {
                let array = self.named_value(&parts(written).collect::<Vec<_>>())?;
                self.note_read(&array)?;
                let items = self.items_source(array, 0)?;
                return Ok(Source { name: vec![function_name(written)], ..items });
            }
            _ => {}
        }
        let relation = self.columns_of(target.as_ref(), &name)?;
        self.note_table_read(target.as_ref())?;
        Ok(Source { name: name.0, relation, item: None, table: target })
    }

    /// The columns of a new mention of a CTE, if there is one of this folded name.
    pub(super) fn cte(&mut self, name: &str) -> Walked<Option<Relation>> {
        let mut ctes = self.scopes.iter_mut().rev().flat_map(|scope| scope.ctes.iter_mut().rev());
        let Some(cte) = ctes.find(|cte| self.dialect.is_same(&cte.name, name)) else {
            return Ok(None);
        };
        cte.is_read = true;
        self.reads.add(&cte.reads);
        let mut relation = cte.relation.clone();
        let steps = relation.size() + cte.reads.size();
        self.spend(steps)?;
        self.equalities.mention_anew(&mut relation);
        Ok(Some(relation))
    }

    /// Reads the expressions of a `PIVOT` or an `UNPIVOT`, and removes its table from the scope.
    /// Gives their values, and the table's columns that they did not name.
    fn consume(
        &mut self,
        mark: Mark,
        expressions: &[&Expr],
    ) -> Walked<(Vec<Vec<Value>>, Relation)> {
        self.scope().named = Some(Vec::new());
        self.scope().join = mark;
        let values = expressions.iter().map(|expr| self.items(expr)).collect::<Walked<_>>()?;
        let scope = self.scope();
        scope.join = Mark::default();
        let named = scope.named.take().unwrap_or_default();
        let mut own = scope.visible.split_off(mark.visible);
        let steps = own.len() * named.len() / NAMES_PER_STEP;
        own.retain(|it| {
            !named.iter().any(|slot| (slot.source, slot.position) == (it.source, it.position))
        });
        scope.visible.append(&mut own);
        self.spend(steps)?;
        Ok((values, self.take_sources(mark)?))
    }

    fn pivot(
        &mut self,
        mark: Mark,
        aggregates: &[ExprWithAlias],
        keys: &[Expr],
        values: &PivotValueSource,
    ) -> Walked<Source> {
        let expressions: Vec<_> = aggregates.iter().map(|it| &it.expr).chain(keys).collect();
        let (read, mut relation) = self.consume(mark, &expressions)?;
        let mut results: Vec<Value> = read.into_iter().map(Value::any).collect();
        let steering = Value::any(results.split_off(aggregates.len())).derived(Indirect);
        results.iter_mut().for_each(|result| result.absorb(steering.clone()));
        let listed = if let PivotValueSource::List(listed) = values { &listed[..] } else { &[] };
        self.spend(listed.len() * results.iter().map(|it| 1 + it.inputs.len()).sum::<usize>())?;
        for value in listed {
            let label = match (&value.alias, &value.expr) {
                (Some(name), _) | (None, Expr::Identifier(name)) => self.folded(name).to_string(),
                (None, literal) => literal_text(literal),
            };
            for (aggregate, result) in aggregates.iter().zip(&results) {
                let name = match &aggregate.alias {
                    Some(own) if self.dialect == Dialect::Bigquery => {
                        format!("{}_{label}", own.value)
                    }
                    Some(own) if aggregates.len() > 1 => format!("{label}_{}", own.value),
                    _ => label.clone(),
                };
                relation.columns.push(Column { name: name.into(), value: result.clone() });
            }
        }
        // Each system names the new columns in a way of its own.
        if let [only] = &results[..] {
            relation.add_others(Some(only.clone()));
        }
        self.analysis.has_unconfirmed_names = true;
        Ok(Source::of(relation))
    }

    fn unpivot(
        &mut self,
        mark: Mark,
        value: &Expr,
        label: &Ident,
        columns: &[ExprWithAlias],
    ) -> Walked<Source> {
        let (read, mut relation) =
            self.consume(mark, &Vec::from_iter(columns.iter().map(|it| &it.expr)))?;
        let names =
            if let Expr::Tuple(names) = value { names } else { std::slice::from_ref(value) };
        self.spend(names.len() * read.len())?;
        let mut added = Vec::new();
        for (at, name) in names.iter().enumerate() {
            let name =
                if let Expr::Identifier(name) = name { self.folded(name) } else { Arc::default() };
            let value = Value::any(read.iter().filter_map(|items| items.get(at).cloned()));
            added.push(Column { name, value });
        }
        let label = Column { name: self.folded(label), value: Value::default() };
        added.insert(if self.dialect == Dialect::Bigquery { added.len() } else { 0 }, label);
        relation.columns.append(&mut added);
        self.analysis.has_unconfirmed_names = true;
        Ok(Source::of(relation))
    }
}

fn literal_text(expr: &Expr) -> String {
    let Expr::Value(literal) = expr else { return String::new() };
    literal.value.clone().into_string().unwrap_or_else(|| literal.to_string())
}

fn position(scope: &Scope, slots: &[Slot], name: &str, dialect: Dialect) -> Option<usize> {
    slots.iter().position(|slot| dialect.is_same(&scope.column(*slot).name, name))
}

/// The side that is not kept has the same values where the two match, so it still bears on the result.
fn shared_value(left: Value, right: Value, kept: Kept) -> Value {
    let origin = left.origin;
    let mut value = Value::any(match kept {
        Kept::Left | Kept::LeftAlone => [left, right.derived(Indirect)],
        Kept::Right => [left.derived(Indirect), right],
        Kept::Both => [left.picked(Transform), right.picked(Transform)],
    });
    value.tidy();
    Value { origin, ..value }
}

fn constraint(operator: &JoinOperator) -> (Option<&JoinConstraint>, Kept) {
    use JoinOperator::*;
    match operator {
        Join(on)
        | Inner(on)
        | Left(on)
        | LeftOuter(on)
        | CrossJoin(on)
        | StraightJoin(on)
        | AsOf { constraint: on, .. } => (Some(on), Kept::Left),
        Right(on) | RightOuter(on) | RightSemi(on) | RightAnti(on) => (Some(on), Kept::Right),
        FullOuter(on) => (Some(on), Kept::Both),
        Semi(on) | LeftSemi(on) | Anti(on) | LeftAnti(on) => (Some(on), Kept::LeftAlone),
        CrossApply | OuterApply | ArrayJoin | LeftArrayJoin | InnerArrayJoin => (None, Kept::Left),
    }
}
