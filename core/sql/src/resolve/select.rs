//! The columns of one `SELECT`.

use std::sync::Arc;

use sqlparser::ast::{
    AccessExpr, ConnectByKind, Distinct, ExcludeSelectItem, Expr, GroupByExpr, GroupByWithModifier,
    Ident, NamedWindowDefinition, NamedWindowExpr, ObjectName, OrderBy, RenameSelectItem, Select,
    SelectItem, SelectItemQualifiedWildcardKind, SetExpr, WildcardAdditionalOptions,
};

use super::calls::{arguments, function_name};
use super::joins::unwrapped;
use super::query::first_branch;
use super::scope::{Mark, Scope, Source};
use super::{NAMES_PER_STEP, OutOfSteps, Resolver, Walked};
use crate::Derivation::Transform;
use crate::name::parts;
use crate::parse::{ALL_FIELDS, UNPARSED};
use crate::script::Target;
use crate::value::{Column, Relation, Value};
use crate::{Dialect, Gap};

/// No server gives more columns. Matching them by name with a table's would take too long.
const COLUMNS: usize = 10_000;

impl Resolver<'_> {
    pub(super) fn select(&mut self, select: &Select, order: Option<&OrderBy>) -> Walked<Relation> {
        self.within(Scope::default(), |this| {
            let conjunction = this.equalities.conjunction();
            select.from.iter().try_for_each(|tables| this.joined(tables, conjunction))?;
            select.lateral_views.iter().try_for_each(|view| this.lateral_view(view))?;
            select.named_window.iter().try_for_each(|window| this.define_window(window))?;
            this.scope().sees_outputs = this.dialect.has_lateral_aliases();
            this.select_list(&select.projection)?;
            for condition in [&select.prewhere, &select.selection].into_iter().flatten() {
                this.condition(condition, conjunction)?;
            }
            this.scope().sees_outputs = true;
            this.later_clauses(select)?;
            this.order(order)?;
            let mut outputs = std::mem::take(&mut this.scope().outputs);
            if select.distinct == Some(Distinct::Distinct) {
                this.note_compared(&outputs)?;
            }
            this.exclude(&mut outputs, excluded(select.exclude.as_ref()));
            Ok(outputs)
        })
    }

    /// Reads the clauses that group, filter or order what the select list gives.
    fn later_clauses(&mut self, select: &Select) -> Walked<()> {
        if let GroupByExpr::Expressions(keys, modifiers) = &select.group_by {
            keys.iter().try_for_each(|key| self.group_key(key))?;
            for modifier in modifiers {
                if let GroupByWithModifier::GroupingSets(sets) = modifier {
                    self.read(sets)?;
                }
            }
        }
        if let Some(Distinct::On(keys)) = &select.distinct {
            keys.iter().try_for_each(|key| self.sort_key(key))?;
        }
        for clause in &select.connect_by {
            match clause {
                ConnectByKind::ConnectBy { relationships, .. } => self.read_all(relationships)?,
                ConnectByKind::StartWith { condition, .. } => self.read(condition)?,
            }
        }
        let sorted = select.sort_by.iter().map(|key| &key.expr);
        let mut keys = select.cluster_by.iter().chain(&select.distribute_by).chain(sorted);
        keys.try_for_each(|key| self.sort_key(key))?;
        self.in_condition(|this| {
            this.read_all([&select.having, &select.qualify].into_iter().flatten())
        })
    }

    fn define_window(&mut self, definition: &NamedWindowDefinition) -> Walked<()> {
        let NamedWindowDefinition(name, window) = definition;
        let mut value = match window {
            NamedWindowExpr::NamedWindow(other) => self.named_window(other)?,
            NamedWindowExpr::WindowSpec(window) => self.window_keys(window)?,
        };
        value.tidy();
        let name = self.folded(name);
        self.scope().windows.push(Column { name, value });
        Ok(())
    }

    /// Puts the columns of a select list, or of `RETURNING`, in the scope's `outputs`.
    pub(super) fn select_list(&mut self, items: &[SelectItem]) -> Walked<()> {
        self.scope().outputs.columns.reserve(items.len());
        for item in items {
            let columns = match item {
                SelectItem::UnnamedExpr(expr) => match self.spread(expr)? {
                    Some(columns) => columns,
                    None => {
                        self.add_output(expr, self.own_name(expr))?;
                        continue;
                    }
                },
                SelectItem::ExprWithAlias { expr, alias } => {
                    self.add_output(expr, self.folded(alias))?;
                    continue;
                }
                SelectItem::ExprWithAliases { expr, aliases } => {
                    self.several_columns(expr, aliases)?
                }
                SelectItem::Wildcard(options) => {
                    let star = self.star(None)?;
                    self.adjusted(star, options)?
                }
                SelectItem::QualifiedWildcard(of, options) => {
                    let star = match of {
                        SelectItemQualifiedWildcardKind::ObjectName(name) => {
                            self.star(Some(name))?
                        }
                        SelectItemQualifiedWildcardKind::Expr(record) => {
                            let record = self.value(record)?;
                            self.fields_of(&record)?
                        }
                    };
                    self.adjusted(star, options)?
                }
            };
            self.scope().outputs.append(columns);
            if self.scope().outputs.columns.len() > COLUMNS {
                return Err(OutOfSteps);
            }
        }
        Ok(())
    }

    fn add_output(&mut self, expr: &Expr, name: Arc<str>) -> Walked<()> {
        let mut value = self.value(expr)?;
        if shows_no_values(expr) {
            value.inputs.iter_mut().for_each(|input| input.shows_values = false);
        }
        value.tidy();
        self.scope().outputs.columns.push(Column { name, value });
        Ok(())
    }

    /// The columns of an item that looks like one expression, and stands for several.
    fn spread(&mut self, expr: &Expr) -> Walked<Option<Relation>> {
        match expr {
            Expr::Identifier(name) if name.value == UNPARSED => {
                self.gap(Gap::ColumnCount);
                Ok(Some(Relation::unknown()))
            }
            Expr::Function(function)
                if self.dialect == Dialect::Duckdb
                    && function_name(&function.name) == "columns" =>
            {
                self.read(expr).map(|()| Some(Relation::unknown()))
            }
            Expr::CompoundFieldAccess { root, access_chain } => match access_chain.split_last() {
                Some((AccessExpr::Dot(Expr::Identifier(last)), steps))
                    if last.value == ALL_FIELDS =>
                {
                    let record = match (&**root, steps) {
                        (Expr::Identifier(_), [AccessExpr::Dot(call @ Expr::Function(_))]) => {
                            self.value(call)?
                        }
                        _ => self.part_of(root, steps)?,
                    };
                    self.fields_of(&record).map(Some)
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    pub(super) fn fields_of(&mut self, record: &Value) -> Walked<Relation> {
        // Each field is picked from all of the inputs.
        self.spend(record.inputs.len().pow(2) / 4)?;
        let fields = record.fields(self.tables);
        self.analysis.starred.extend(record.inputs.iter().map(|input| input.column.table));
        self.analysis.has_unconfirmed_names |= fields.others.is_some();
        self.spend(fields.size())?;
        Ok(fields)
    }

    /// `explode(m) AS (k, v)`.
    fn several_columns(&mut self, expr: &Expr, aliases: &[Ident]) -> Walked<Relation> {
        let mut relation = match expr {
            Expr::Function(function) => {
                let name = function_name(&function.name);
                self.function_source(&name, arguments(function), aliases.len())?.relation
            }
            other => {
                let mut relation = Relation::default();
                relation.add_others(Some(self.value(other)?.derived(Transform)));
                relation
            }
        };
        self.rename(&mut relation, aliases)?;
        relation.others = None;
        relation.columns.truncate(aliases.len());
        Ok(relation)
    }

    /// What `*` or `name.*` gives. The name is a table's, or a record's.
    pub(super) fn star(&mut self, name: Option<&ObjectName>) -> Walked<Relation> {
        let dialect = self.dialect;
        let stored = |source: &Source| match source.table {
            Some(Target::Stored(table)) => Some(table),
            _ => None,
        };
        let Some(name) = name else {
            let scope = self.scopes.last().expect("the statement has a scope");
            self.analysis.starred.extend(scope.sources.iter().filter_map(stored));
            let star = scope.star(Mark::default());
            if scope.sources.is_empty() {
                self.gap(Gap::MissingColumn("*".into()));
            }
            return self.spend(star.size()).map(|()| star);
        };
        let qualifiers: Vec<_> = parts(name).map(|part| dialect.folded(part)).collect();
        let scopes = self.scopes.iter().rev().filter(|scope| !scope.is_hidden);
        let mut sources = scopes.flat_map(|scope| &scope.sources);
        let source = sources.find(|source| source.is_called(&qualifiers, dialect));
        match source.filter(|source| dialect != Dialect::Bigquery || source.item.is_none()) {
            Some(source) => {
                self.analysis.starred.extend(stored(source));
                let star = source.relation.clone();
                self.spend(star.size()).map(|()| star)
            }
            None => {
                let record = self.named_value(&parts(name).collect::<Vec<_>>())?;
                if record.inputs.is_empty() {
                    self.analysis.has_unconfirmed_names = true;
                    return Ok(Relation::unknown());
                }
                self.fields_of(&record)
            }
        }
    }

    /// A star after its `EXCEPT`, `REPLACE` and `RENAME`.
    pub(super) fn adjusted(
        &mut self,
        mut star: Relation,
        options: &WildcardAdditionalOptions,
    ) -> Walked<Relation> {
        if options.opt_ilike.is_some() {
            self.gap(Gap::Unsupported("`* ILIKE`"));
            star.others = Relation::unknown().others;
        }
        let excepted = options.opt_except.iter();
        let excepted =
            excepted.flat_map(|it| [&it.first_element].into_iter().chain(&it.additional_elements));
        let mut dropped = excluded(options.opt_exclude.as_ref());
        dropped.extend(excepted);
        self.spend(dropped.len() * star.columns.len() / NAMES_PER_STEP)?;
        self.exclude(&mut star, dropped);
        for item in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let mut value = self.value(&item.expr)?;
            value.tidy();
            let name = self.folded(&item.column_name);
            match star.position(&name, self.dialect) {
                Some(at) => star.columns[at].value = value,
                None => star.columns.push(Column { name, value }),
            }
        }
        let renamed = match &options.opt_rename {
            Some(RenameSelectItem::Single(one)) => std::slice::from_ref(one),
            Some(RenameSelectItem::Multiple(all)) => all,
            None => &[],
        };
        for one in renamed {
            if let Some(at) = star.position(&self.folded(&one.ident), self.dialect) {
                star.columns[at].name = self.folded(&one.alias);
            }
        }
        Ok(star)
    }

    fn exclude(&self, relation: &mut Relation, names: Vec<&Ident>) {
        if !names.is_empty() {
            let names: Vec<_> = names.into_iter().map(|name| self.dialect.folded(name)).collect();
            relation.retain(|it| !names.iter().any(|name| self.dialect.is_same(&it.name, name)));
        }
    }

    /// The name that the server gives to a column that has no alias, or none if that is not known.
    fn own_name(&self, mut expr: &Expr) -> Arc<str> {
        let is_postgres = matches!(self.dialect, Dialect::Postgres | Dialect::Redshift);
        loop {
            expr = match unwrapped(expr) {
                Expr::Identifier(name) => return self.folded(name),
                Expr::CompoundIdentifier(names) => {
                    return names.last().map(|name| self.folded(name)).unwrap_or_default();
                }
                Expr::CompoundFieldAccess { root, access_chain } => {
                    let field = access_chain.iter().rev().find_map(|step| match step {
                        AccessExpr::Dot(field) => Some(field),
                        AccessExpr::Subscript(_) => None,
                    });
                    field.unwrap_or(root)
                }
                Expr::Cast { expr, .. } if is_postgres || self.dialect == Dialect::Spark => expr,
                Expr::Function(function) if is_postgres => {
                    return function_name(&function.name).into();
                }
                Expr::Function(function) if self.dialect == Dialect::Spark => {
                    let is_generator = function_name(&function.name).starts_with("explode");
                    return if is_generator { "col".into() } else { Arc::default() };
                }
                Expr::Case { else_result: Some(otherwise), .. } if is_postgres => otherwise,
                Expr::Subquery(query) if is_postgres => match first_branch(query) {
                    SetExpr::Select(select) => match select.projection.first() {
                        Some(SelectItem::UnnamedExpr(expr)) => expr,
                        Some(SelectItem::ExprWithAlias { alias, .. }) => return self.folded(alias),
                        _ => return Arc::default(),
                    },
                    _ => return Arc::default(),
                },
                Expr::Substring { shorthand: false, .. } if is_postgres => {
                    return "substring".into();
                }
                Expr::Substring { .. } if is_postgres => return "substr".into(),
                Expr::Extract { .. } if is_postgres => return "extract".into(),
                Expr::Floor { .. } if is_postgres => return "floor".into(),
                Expr::Ceil { .. } if is_postgres => return "ceil".into(),
                _ => return Arc::default(),
            }
        }
    }
}

fn excluded(clause: Option<&ExcludeSelectItem>) -> Vec<&Ident> {
    let names = match clause {
        Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
        Some(ExcludeSelectItem::Multiple(names)) => names,
        None => &[],
    };
    names.iter().filter_map(|name| parts(name).next_back()).collect()
}

/// Whether a column is a count or a test of values, which shows none of them.
fn shows_no_values(expr: &Expr) -> bool {
    match unwrapped(expr) {
        Expr::Function(function) => parts(&function.name)
            .next_back()
            .is_some_and(|it| it.value.eq_ignore_ascii_case("count")),
        other => matches!(other, Expr::IsNull(_) | Expr::IsNotNull(_)),
    }
}
