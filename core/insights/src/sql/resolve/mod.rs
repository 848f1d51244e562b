//! Working out which tables a statement uses, and which of their columns it joins.

mod outer;
mod secrecy;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use sqlparser::ast::{
    BinaryOperator, Expr, FromTable, Ident, JoinConstraint, JoinOperator, ObjectName, OrderBy,
    Query, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, Statement, TableAlias,
    TableFactor, TableObject, TableWithJoins, UpdateTableFromKind,
};

use super::index::folded;
use super::scope::{Columns, Lookup, Origin, Scope, look_up};
use super::{Dialect, TableIndex};
use crate::sensitivity::Secrecy;
use crate::writing::ALIASES;
use crate::{Side, Table};

/// Wildcards over wildcards can multiply columns without end.
const COLUMNS: usize = 4096;

/// What a statement does with the source's tables. They are given by their numbers in the index.
#[derive(Default)]
pub(crate) struct Resolved {
    pub(crate) tables: BTreeSet<usize>,
    pub(crate) joins: BTreeSet<[Side; 2]>,
    /// Whether it names a table or a column that is not there, or not just one.
    pub(crate) is_flawed: bool,
    /// Whether it calls a table as only generated queries do.
    pub(crate) is_generated: bool,
    /// The names of the columns that it gives, each with the secrecy of what it is made from.
    pub(crate) outputs: Vec<(String, Option<Secrecy>)>,
}

type ColumnPairs = BTreeSet<(usize, usize)>;

pub(crate) struct Resolver<'a> {
    index: &'a TableIndex,
    /// The summary of a table of the index, if it is at hand.
    summary: &'a dyn Fn(usize) -> Option<&'a Table>,
    scope: &'a [String],
    dialect: Dialect,
    scopes: Vec<Scope>,
    /// The table of each mention.
    mentions: Vec<usize>,
    /// Equal columns, by the conditions that hold together and by the two mentions.
    equalities: BTreeMap<(usize, [usize; 2]), ColumnPairs>,
    conjunctions: usize,
    /// The greatest secrecy of what each subquery gives, by its address.
    subqueries: BTreeMap<*const Query, Option<Secrecy>>,
    resolved: Resolved,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        index: &'a TableIndex,
        summary: &'a dyn Fn(usize) -> Option<&'a Table>,
        scope: &'a [String],
        dialect: Dialect,
    ) -> Self {
        let (scopes, mentions, equalities, resolved) = Default::default();
        Self {
            index,
            summary,
            scope,
            dialect,
            scopes,
            mentions,
            equalities,
            conjunctions: 0,
            subqueries: BTreeMap::new(),
            resolved,
        }
    }

    pub(crate) fn resolve(mut self, statements: &[Statement]) -> Resolved {
        statements.iter().for_each(|statement| self.statement(statement));
        for ((_, mentions), pairs) in self.equalities {
            let [first, second] = mentions.map(|mention| self.mentions[mention]);
            // A table compared with itself on the same columns says nothing of how tables relate.
            if first != second || pairs.iter().any(|(a, b)| a != b) {
                let (here, there) = pairs.into_iter().unzip();
                self.resolved.joins.insert([
                    Side { table: first, columns: here },
                    Side { table: second, columns: there },
                ]);
            }
        }
        self.resolved
    }

    fn statement(&mut self, statement: &Statement) {
        self.scopes.push(Scope::default());
        let group = self.conjunction();
        match statement {
            Statement::Update(update) => {
                let from = update.from.iter().flat_map(
                    |(UpdateTableFromKind::BeforeSet(from)
                     | UpdateTableFromKind::AfterSet(from))| from,
                );
                [&update.table].into_iter().chain(from).for_each(|table| self.tables(table, group));
                update.selection.iter().for_each(|condition| self.condition(condition, group));
                self.walk(&update.assignments);
            }
            Statement::Delete(delete) => {
                let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) =
                    &delete.from;
                from.iter()
                    .chain(delete.using.iter().flatten())
                    .for_each(|table| self.tables(table, group));
                delete.selection.iter().for_each(|condition| self.condition(condition, group));
            }
            Statement::Merge(merge) => {
                [&merge.table, &merge.source]
                    .into_iter()
                    .for_each(|table| self.factor(table, group));
                self.condition(&merge.on, group);
            }
            Statement::Insert(insert) => {
                if let TableObject::TableName(name) = &insert.table {
                    self.named(name);
                }
                self.walk(&insert.source);
            }
            Statement::Query(_)
            | Statement::CreateView(_)
            | Statement::CreateTable(_)
            | Statement::Declare { .. } => {
                self.walk(statement);
            }
            _ => {}
        }
        self.scopes.pop();
    }

    fn conjunction(&mut self) -> usize {
        self.conjunctions += 1;
        self.conjunctions
    }

    fn innermost(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a statement opens a scope")
    }

    fn query(&mut self, query: &Query) -> Columns {
        self.scopes.push(Scope::default());
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            let name = cte.alias.name.value.clone();
            let is_recursive = query.with.as_ref().is_some_and(|with| with.recursive);
            self.innermost().ctes.extend(is_recursive.then(|| (name.clone(), Columns::unknown())));
            let columns = self.query(&cte.query);
            let mut columns = self.renamed(columns, Some(&cte.alias));
            // Each round may move a value to another column.
            if is_recursive && let Some(greatest) = columns.greatest_secrecy() {
                columns.secrecy = (0..columns.named.len()).map(|at| (at, greatest)).collect();
            }
            self.innermost().ctes.push((name, columns));
        }
        let columns = self.set(&query.body, &query.order_by);
        self.scopes.pop();
        columns
    }

    /// The columns of a union are those of no one table.
    fn set(&mut self, set: &SetExpr, order: &Option<OrderBy>) -> Columns {
        let mut first = set;
        let mut others = Vec::new();
        while let SetExpr::SetOperation { left, right, .. } = first {
            others.push(right);
            first = left;
        }
        let mut columns = match first {
            SetExpr::Select(select) if others.is_empty() => return self.select(select, order),
            SetExpr::Select(select) => self.select(select, &None),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Insert(inner)
            | SetExpr::Update(inner)
            | SetExpr::Delete(inner)
            | SetExpr::Merge(inner) => {
                self.statement(inner);
                Columns::unknown()
            }
            SetExpr::Values(values) => {
                self.walk(values);
                self.columns_of_values(values)
            }
            other => {
                self.resolved.is_flawed = true;
                self.walk(other);
                Columns::unknown()
            }
        };
        for other in others {
            for (at, secrecy) in self.set(other, &None).secrecy {
                let own = columns.secrecy.entry(at).or_insert(secrecy);
                *own = secrecy.max(*own);
            }
            columns.named.iter_mut().for_each(|(_, origin)| *origin = None);
        }
        self.scopes.push(Scope { outputs: columns.clone(), ..Scope::default() });
        self.walk(order);
        self.scopes.pop();
        columns
    }

    fn select(&mut self, select: &Select, order: &Option<OrderBy>) -> Columns {
        self.scopes.push(Scope::default());
        let group = self.conjunction();
        select.from.iter().for_each(|table| self.tables(table, group));
        select.selection.iter().for_each(|condition| self.condition(condition, group));
        self.walk(&select.projection);
        let mut outputs = Columns::default();
        for item in &select.projection {
            self.output(item, &mut outputs);
            outputs.named.truncate(COLUMNS);
            outputs.secrecy.split_off(&COLUMNS);
        }
        self.innermost().outputs = outputs;
        self.walk(&select.group_by);
        self.walk(&select.distinct);
        self.walk(&select.named_window);
        [&select.having, &select.qualify].into_iter().for_each(|clause| self.walk(clause));
        self.walk(order);
        self.scopes.pop().map(|scope| scope.outputs).unwrap_or_default()
    }

    fn output(&mut self, item: &SelectItem, outputs: &mut Columns) {
        if let SelectItem::ExprWithAlias { expr, .. } | SelectItem::UnnamedExpr(expr) = item {
            let at = outputs.named.len();
            outputs.secrecy.extend(self.secrecy_of(expr).map(|kind| (at, kind)));
        }
        let only = match item {
            SelectItem::ExprWithAlias { expr, alias } => {
                return outputs.named.push((folded(alias, self.dialect), self.origin(expr)));
            }
            SelectItem::UnnamedExpr(expr) => {
                let name = column_name(expr)
                    .and_then(<[Ident]>::last)
                    .map(|name| folded(name, self.dialect));
                return outputs.named.push((name.unwrap_or_default(), self.origin(expr)));
            }
            SelectItem::Wildcard(_) => None,
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                parts(name).pop()
            }
            _ => {
                self.resolved.is_flawed = true;
                return outputs.open = true;
            }
        };
        let sources = self.innermost().sources.iter();
        let meant: Vec<_> = sources
            .filter(|(alias, _)| only.is_none_or(|only| only.value.eq_ignore_ascii_case(alias)))
            .collect();
        for (_, columns) in &meant {
            let before = outputs.named.len();
            outputs.secrecy.extend(columns.secrecy.iter().map(|(at, kind)| (before + at, *kind)));
            outputs.named.extend(columns.named.iter().cloned());
            outputs.open |= columns.open;
        }
        self.resolved.is_flawed |= meant.is_empty();
    }

    fn tables(&mut self, TableWithJoins { relation, joins }: &TableWithJoins, group: usize) {
        let start = self.innermost().sources.len();
        self.factor(relation, group);
        for join in joins {
            let middle = self.innermost().sources.len();
            self.factor(&join.relation, group);
            let shared: Vec<Ident> = match constraint(&join.join_operator) {
                Some(JoinConstraint::On(condition)) => {
                    self.condition(condition, group);
                    continue;
                }
                Some(JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _)) => {
                    names.iter().filter_map(|name| parts(name).pop().cloned()).collect()
                }
                Some(JoinConstraint::Natural) => {
                    let right = self.innermost().sources[middle..]
                        .iter()
                        .flat_map(|(_, columns)| &columns.named);
                    right.map(|(name, _)| Ident::with_quote('"', name)).collect()
                }
                _ => continue,
            };
            let is_natural =
                matches!(constraint(&join.join_operator), Some(JoinConstraint::Natural));
            for name in shared {
                let dialect = self.dialect;
                let scope = self.innermost();
                let (left, right) = scope.sources[start..].split_at(middle - start);
                match [left, right]
                    .map(|side| side.iter().find_map(|(_, columns)| columns.get(&name, dialect)))
                {
                    [Some(left), Some(right)] => {
                        scope.merged.push(name.value);
                        self.equate(left, right, group);
                    }
                    _ => self.resolved.is_flawed |= !is_natural,
                }
            }
        }
    }

    fn factor(&mut self, factor: &TableFactor, group: usize) {
        let (own_name, columns, alias) = match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                (parts(name).pop(), self.named(name), alias)
            }
            TableFactor::Derived { subquery, alias, .. } => (None, self.query(subquery), alias),
            TableFactor::NestedJoin { table_with_joins, .. } => {
                return self.tables(table_with_joins, group);
            }
            other => {
                self.resolved.is_flawed = true;
                self.walk(other);
                (None, Columns::unknown(), &None)
            }
        };
        let name =
            alias.as_ref().map(|alias| &alias.name).or(own_name).map(|name| name.value.clone());
        self.resolved.is_generated |= alias.is_some() && name.as_deref() == Some(ALIASES[0]);
        let columns = self.renamed(columns, alias.as_ref());
        self.innermost().sources.push((name.unwrap_or_default(), columns));
    }

    /// A new mention of a CTE or a table.
    fn named(&mut self, name: &ObjectName) -> Columns {
        let name = parts(name);
        let mut ctes = self.scopes.iter().rev().flat_map(|scope| scope.ctes.iter().rev());
        if let Some((_, cte)) =
            ctes.find(|(own, _)| matches!(name[..], [only] if only.value.eq_ignore_ascii_case(own)))
        {
            let mut columns = cte.clone();
            let mut anew = BTreeMap::new();
            for (mention, _) in columns.named.iter_mut().filter_map(|(_, origin)| origin.as_mut()) {
                *mention = *anew.entry(*mention).or_insert_with(|| {
                    self.mentions.push(self.mentions[*mention]);
                    self.mentions.len() - 1
                });
            }
            return columns;
        }
        let number = self.index.find(&name, self.scope, self.dialect);
        self.resolved.tables.extend(number);
        let Some((number, table)) = number.zip(number.and_then(self.summary)) else {
            self.resolved.is_flawed = true;
            return Columns::unknown();
        };
        self.mentions.push(number);
        let named = table
            .columns
            .iter()
            .enumerate()
            .map(|(at, column)| (column.name.clone(), Some((self.mentions.len() - 1, at))));
        let secrecy = table
            .columns
            .iter()
            .enumerate()
            .filter_map(|(at, column)| Some((at, column.secrecy()?)));
        Columns { named: named.collect(), open: false, secrecy: secrecy.collect() }
    }

    fn renamed(&self, mut columns: Columns, alias: Option<&TableAlias>) -> Columns {
        for (at, given) in alias.iter().flat_map(|alias| &alias.columns).enumerate() {
            let name = folded(&given.name, self.dialect);
            match columns.named.get_mut(at) {
                Some(column) => column.0 = name,
                None => columns.named.push((name, None)),
            }
        }
        columns
    }

    fn condition(&mut self, condition: &Expr, group: usize) {
        self.walk(condition);
        let mut pending = vec![(condition, group)];
        while let Some((next, group)) = pending.pop() {
            match next {
                Expr::Nested(inner) => pending.push((inner, group)),
                Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
                    pending.extend([(&**left, group), (right, group)])
                }
                Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
                    pending.extend([(&**left, self.conjunction()), (right, self.conjunction())]);
                }
                Expr::BinaryOp {
                    left,
                    op: BinaryOperator::Eq | BinaryOperator::Spaceship,
                    right,
                }
                | Expr::IsNotDistinctFrom(left, right) => {
                    for (left, right) in self.origins(left).into_iter().zip(self.origins(right)) {
                        self.equate(left, right, group);
                    }
                }
                _ => {}
            }
        }
    }

    fn equate(&mut self, left: Option<Origin>, right: Option<Origin>, group: usize) {
        if let Some((left, right)) = left.zip(right).filter(|(left, right)| left.0 != right.0) {
            let (first, second) = (left.min(right), left.max(right));
            self.equalities
                .entry((group, [first.0, second.0]))
                .or_default()
                .insert((first.1, second.1));
        }
    }

    fn origins(&self, expr: &Expr) -> Vec<Option<Origin>> {
        let items = if let Expr::Tuple(items) = expr { items } else { std::slice::from_ref(expr) };
        items.iter().map(|item| self.origin(item)).collect()
    }

    fn origin(&self, expr: &Expr) -> Option<Origin> {
        match look_up(&self.scopes, column_name(expr)?, self.dialect) {
            Lookup::Found(origin) => origin,
            _ => None,
        }
    }
}

/// The column that an expression is, but for parentheses and casts.
fn column_name(mut expr: &Expr) -> Option<&[Ident]> {
    loop {
        match expr {
            Expr::Identifier(name) => return Some(std::slice::from_ref(name)),
            Expr::CompoundIdentifier(names) => return Some(names),
            Expr::Nested(inner)
            | Expr::Cast { expr: inner, .. }
            | Expr::Collate { expr: inner, .. } => expr = inner,
            _ => return None,
        }
    }
}

pub(super) fn parts(name: &ObjectName) -> Vec<&Ident> {
    name.0.iter().filter_map(|part| part.as_ident()).collect()
}

fn constraint(operator: &JoinOperator) -> Option<&JoinConstraint> {
    use JoinOperator::*;
    match operator {
        Join(on)
        | Inner(on)
        | Left(on)
        | LeftOuter(on)
        | Right(on)
        | RightOuter(on)
        | FullOuter(on)
        | CrossJoin(on)
        | Semi(on)
        | LeftSemi(on)
        | RightSemi(on)
        | Anti(on)
        | LeftAnti(on)
        | RightAnti(on)
        | StraightJoin(on)
        | AsOf { constraint: on, .. } => Some(on),
        _ => None,
    }
}
