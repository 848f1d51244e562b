//! Which column of a table each value of an `INSERT` goes into.

use std::sync::Arc;

use sqlparser::ast::{Expr, FunctionArg, Ident, Insert, OnConflictAction, OnInsert, TableObject};

use super::calls::{expression, function_name};
use super::scope::{Scope, Source};
use super::write::Assigned;
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::name::parts;
use crate::script::Effect;
use crate::value::{Column, Relation, Value};
use crate::{Dialect, Gap, QueryLineage};

/// What PostgreSQL and SQLite call the row that an `INSERT` could not add.
const EXCLUDED: &str = "excluded";

impl Resolver<'_> {
    pub(super) fn insert(&mut self, insert: &Insert) -> Walked<()> {
        let (TableObject::TableName(written), None) =
            (&insert.table, &insert.multi_table_insert_type)
        else {
            self.gap(Gap::Unsupported("an `INSERT` into a function or several tables"));
            return Ok(());
        };
        let dialect = self.dialect;
        let name = self.table_name(written);
        let target = self.target(&name);
        let own = self.columns_of(target.as_ref(), &name)?;
        let given = match &insert.source {
            Some(query) => self.query(query)?,
            None => Relation::default(),
        };
        let query_scope = self.closed_scope.take().filter(|_| insert.source.is_some());
        let row = self.inserted_row(insert, &own, given)?;
        let alias = insert.table_alias.as_ref().map(|it| vec![self.folded(&it.alias).to_string()]);
        let table = target.clone();
        let source =
            Source { name: alias.unwrap_or(name.0.clone()), relation: own, item: None, table };
        self.scope().add(source);
        let mut assigned = vec![Assigned { source: 0, columns: row.clone() }];
        self.assign(&insert.assignments, 1, &mut assigned)?;
        if let Some(on) = &insert.on {
            self.on_conflict(insert, on, row, query_scope, &mut assigned)?;
        }
        if let Some(own) = self.scope().sources.first().map(|source| &source.relation)
            && own.others.is_none()
        {
            let is_missing = |it: &&Column| own.position(&it.name, dialect).is_none();
            let missing = assigned[0].columns.columns.iter().filter(is_missing);
            let gaps: Vec<_> = missing.map(|it| Gap::MissingColumn(it.name.to_string())).collect();
            self.analysis.gaps.extend(gaps);
        }
        if target.is_none() {
            // It may be a staging table that was made elsewhere, and that is renamed later.
            let contents =
                QueryLineage { relation: assigned.remove(0).columns, reads: self.reads.clone() };
            self.effects.push(Effect::FillUnknown { name, contents });
        }
        self.write(assigned)?;
        self.note_table_read(target.as_ref().filter(|_| insert.returning.is_some()))
    }

    /// The columns that an `INSERT` fills, each with its value.
    fn inserted_row(
        &mut self,
        insert: &Insert,
        own: &Relation,
        given: Relation,
    ) -> Walked<Relation> {
        if insert.by_name || given.columns.is_empty() && given.others.is_none() {
            return Ok(given);
        }
        let listed = insert.columns.iter().filter_map(|name| parts(name).next());
        let mut names: Vec<_> =
            listed.chain(&insert.after_columns).map(|it| self.folded(it)).collect();
        let is_listed = !names.is_empty();
        if !is_listed && own.others.is_some() {
            // Only the positions are known.
            let mut unnamed = given;
            unnamed.columns.iter_mut().for_each(|column| column.name = Arc::default());
            return Ok(unnamed);
        }
        if !is_listed {
            names = own.columns.iter().map(|column| column.name.clone()).collect();
        }
        // Hive's `PARTITION (a = 1, b)` gives `a` itself, and takes `b` from the end of the query.
        for partition in insert.partitioned.iter().flatten() {
            let (column, is_given) = match partition {
                Expr::BinaryOp { left, .. } => (&**left, true),
                other => (other, false),
            };
            let Expr::Identifier(column) = column else { continue };
            let column = self.folded(column);
            if self.dialect != Dialect::Mysql {
                self.spend(names.len() / NAMES_PER_STEP)?;
                names.retain(|name| !self.dialect.is_same(name, &column));
                names.extend((!is_given).then_some(column));
            }
        }
        // PostgreSQL gives the remaining columns their defaults.
        if !is_listed
            && given.others.is_none()
            && matches!(self.dialect, Dialect::Postgres | Dialect::Redshift)
        {
            names.truncate(given.columns.len());
        }
        self.by_position(names, &given)
    }

    /// Gives each name the column at its position.
    pub(super) fn by_position(
        &mut self,
        names: Vec<Arc<str>>,
        given: &Relation,
    ) -> Walked<Relation> {
        let missing = names.len().checked_sub(given.columns.len());
        let mut placed = 0..names.len();
        let mut shifted = 0..0;
        if given.others.is_none() && missing != Some(0) {
            // A digest has one placeholder for several constants. What is before the first constant
            // or after the last is still in its place. Otherwise the table has changed since.
            let is_constant = |column: &Column| column.value.inputs.is_empty();
            let last_constant = given.columns.iter().rposition(is_constant);
            placed = 0..0;
            if let (Dialect::Mysql, Some(missing), Some(last)) =
                (self.dialect, missing, last_constant)
            {
                placed = 0..given.before_constants();
                shifted = last + 1 + missing..names.len();
            }
            let with_inputs = given.columns.iter().filter(|column| !is_constant(column)).count();
            if with_inputs > placed.len() + shifted.len() {
                self.gap(Gap::ColumnCount);
            }
        }
        let mut columns = Vec::with_capacity(names.len());
        for (at, name) in names.into_iter().enumerate() {
            let value = match at {
                _ if placed.contains(&at) => given.at(at),
                _ if shifted.contains(&at) => given.at(at - missing.unwrap_or(0)),
                _ => None,
            };
            self.spend(value.map_or(0, |value| value.inputs.len()))?;
            columns.push(Column { name, value: value.cloned().unwrap_or_default() });
        }
        Ok(Relation::of(columns))
    }

    fn on_conflict(
        &mut self,
        insert: &Insert,
        on: &OnInsert,
        mut row: Relation,
        query_scope: Option<Scope>,
        assigned: &mut Vec<Assigned>,
    ) -> Walked<()> {
        let (assignments, condition) = match on {
            OnInsert::DuplicateKeyUpdate(assignments) => (assignments, None),
            OnInsert::OnConflict(conflict) => match &conflict.action {
                OnConflictAction::DoUpdate(update) => {
                    (&update.assignments, update.selection.as_ref())
                }
                OnConflictAction::DoNothing => return Ok(()),
            },
            _ => return Ok(()),
        };
        let alias = insert.insert_alias.as_ref();
        let alias = alias.filter(|alias| !function_name(&alias.row_alias).is_empty());
        if let Some(alias) = alias {
            let mut renamed = row.clone();
            self.rename(&mut renamed, alias.col_aliases.iter().flatten())?;
            renamed.add_others(Some(Value::default()));
            let name = self.table_name(&alias.row_alias).0;
            self.scope().sources.push(Source { name, ..Source::of(renamed) });
        }
        // The columns that the statement leaves out have their defaults.
        let own = &self.scopes.last().expect("the statement has a scope").sources[0].relation;
        let steps = own.columns.len() * row.columns.len() / NAMES_PER_STEP;
        let defaults =
            own.columns.iter().map(|it| Column { name: it.name.clone(), value: Value::default() });
        let defaults = Relation::of(defaults.collect());
        self.spend(steps)?;
        row.merge_by_name(defaults, self.dialect);
        self.scope().sources.push(Source { name: vec![EXCLUDED.into()], ..Source::of(row) });
        let level = self.scopes.len() - 1;
        self.scopes.insert(
            level,
            query_scope.filter(|_| self.dialect == Dialect::Mysql).unwrap_or_default(),
        );
        self.assign(assignments, 1, assigned)?;
        self.read_all(condition)?;
        self.scopes.remove(level);
        Ok(())
    }

    /// MySQL's `VALUES(a)`: what an `INSERT` would have put in a column.
    pub(super) fn inserted(&mut self, given: &[FunctionArg]) -> Walked<Value> {
        let column = match given.first().and_then(expression) {
            Some(Expr::Identifier(name)) => Some(name),
            Some(Expr::CompoundIdentifier(names)) => names.last(),
            _ => None,
        };
        let Some(column) = column else { return Ok(Value::default()) };
        self.named_value(&[&Ident::new(EXCLUDED), column])
    }
}
