//! What a statement puts in tables.

use std::sync::Arc;

use sqlparser::ast::{
    self, AlterTable, AlterTableOperation, Assignment, AssignmentTarget, Delete, Expr, FromTable,
    FunctionArg, Ident, Insert, Merge, MergeAction, MergeInsertKind, MergeUpdateKind, ObjectName,
    ObjectType, OnConflictAction, OnInsert, OutputClause, Query, SelectItem, SetExpr, TableFactor,
    TableObject, Update, UpdateTableFromKind,
};

use super::calls::{arguments, expression, function_name};
use super::joins::unwrapped;
use super::query::first_branch;
use super::scope::{Scope, Source};
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::name::parts;
use crate::parse::{Definition, Statement};
use crate::script::{ColumnChange, Effect};
use crate::value::{Column, Relation, Value};
use crate::{Dialect, Gap, QueryLineage, TableName};

/// What PostgreSQL and SQLite call the row that an `INSERT` could not add.
const EXCLUDED: &str = "excluded";

/// The values that a statement gives to the columns of one of its scope's sources.
struct Assigned {
    source: usize,
    columns: Relation,
}

impl Resolver<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Walked<()> {
        match statement {
            Statement::Create(definition) => self.create(definition)?,
            Statement::Rename(pairs) => {
                self.effects.extend(pairs.iter().cloned().map(Effect::Rename))
            }
            Statement::Swap(names) => self.effects.push(Effect::Swap(names.clone())),
            Statement::Other(other) => self.other_statement(other)?,
        }
        Ok(())
    }

    fn other_statement(&mut self, statement: &ast::Statement) -> Walked<()> {
        match statement {
            ast::Statement::Query(query) => self.top_query(query)?,
            ast::Statement::Directory { source, .. } => drop(self.query(source)?),
            ast::Statement::Declare { stmts, .. } => {
                for query in stmts.iter().filter_map(|it| it.for_query.as_deref()) {
                    self.query(query)?;
                }
            }
            ast::Statement::Drop {
                object_type: ObjectType::Table | ObjectType::View,
                names,
                ..
            } => {
                for name in names {
                    self.effects.push(Effect::Drop(self.table_name(name)));
                }
            }
            ast::Statement::Truncate(truncate) => {
                for table in &truncate.table_names {
                    self.effects.push(Effect::Empty(self.table_name(&table.name)));
                }
            }
            ast::Statement::AlterTable(alter) => self.alter(alter),
            other => drop(self.change(other)?),
        }
        Ok(())
    }

    /// A query that is a statement. `SELECT … INTO` makes a table.
    fn top_query(&mut self, query: &Query) -> Walked<()> {
        let contents = self.lineage_of(|this| this.query(query))?;
        let into = match first_branch(query) {
            SetExpr::Select(select) => select.into.as_ref(),
            SetExpr::Query(_) | SetExpr::Values(_) => None,
            _ => return Ok(()),
        };
        let makes_table =
            matches!(self.dialect, Dialect::Postgres | Dialect::Redshift | Dialect::SqlServer);
        let name = into.filter(|_| makes_table).and_then(|into| match &into.targets[..] {
            [Expr::Identifier(name)] => Some(TableName::of([name], self.dialect)),
            [Expr::CompoundIdentifier(names)] => Some(TableName::of(names, self.dialect)),
            _ => None,
        });
        match name.zip(into) {
            Some((name, into)) => {
                self.effects.push(Effect::Create { name, is_temporary: into.temporary, contents });
            }
            None => self.analysis.result = Some(contents),
        }
        Ok(())
    }

    fn lineage_of(
        &mut self,
        walk: impl FnOnce(&mut Self) -> Walked<Relation>,
    ) -> Walked<QueryLineage> {
        let (relation, reads) = self.apart(walk)?;
        Ok(QueryLineage { relation, reads })
    }

    fn create(&mut self, definition: &Definition) -> Walked<()> {
        let Definition { name, is_view, is_temporary, .. } = definition;
        let contents = self.lineage_of(|this| this.defined_columns(definition))?;
        let name = name.clone();
        if *is_view {
            self.analysis.result = Some(contents.clone());
        }
        // A stored view has its lineage from the definition that the catalog holds.
        if !is_view || *is_temporary || self.tables.find(&name).is_none() {
            self.effects.push(Effect::Create { name, is_temporary: *is_temporary, contents });
        }
        Ok(())
    }

    fn defined_columns(&mut self, definition: &Definition) -> Walked<Relation> {
        let empty = |name| Column { name, value: Value::default() };
        let mut declared = Relation::default();
        if let Some(model) = &definition.like {
            let target = self.locals.target(model, self.dialect, self.tables);
            declared = self.columns_of(target.as_ref(), model)?;
            declared.columns.iter_mut().for_each(|column| column.value = Value::default());
        }
        declared.columns.extend(definition.columns.iter().map(|name| empty(self.folded(name))));
        let Some(query) = &definition.query else { return Ok(declared) };
        if definition.is_recursive {
            let name = Ident::with_quote('"', definition.name.leaf());
            self.define_cte(&name, &Vec::from_iter(&definition.columns), query, true)?;
            return Ok(self.cte(&self.folded(&name))?.unwrap_or_default());
        }
        let mut relation = self.query(query)?;
        // In MySQL the query adds its columns to the declared ones.
        if self.dialect == Dialect::Mysql && !definition.is_view && !declared.columns.is_empty() {
            self.spend(declared.columns.len() * relation.columns.len() / NAMES_PER_STEP)?;
            declared.retain(|column| relation.position(&column.name, self.dialect).is_none());
            declared.append(relation);
            return Ok(declared);
        }
        self.rename(&mut relation, &definition.columns)?;
        Ok(relation)
    }

    fn alter(&mut self, alter: &AlterTable) {
        for operation in &alter.operations {
            let changes = match operation {
                AlterTableOperation::AddColumn { column_def, .. } => {
                    vec![ColumnChange::Add(self.folded(&column_def.name))]
                }
                AlterTableOperation::DropColumn { column_names, .. } => {
                    column_names.iter().map(|name| ColumnChange::Drop(self.folded(name))).collect()
                }
                AlterTableOperation::RenameColumn {
                    old_column_name: old,
                    new_column_name: new,
                }
                | AlterTableOperation::ChangeColumn { old_name: old, new_name: new, .. } => {
                    vec![ColumnChange::Rename { old: self.folded(old), new: self.folded(new) }]
                }
                _ => Vec::new(),
            };
            let name = self.table_name(&alter.name);
            self.effects
                .extend(changes.into_iter().map(|change| Effect::Alter(name.clone(), change)));
        }
    }

    /// Reads a statement that changes rows, and gives the columns of its `RETURNING`.
    pub(super) fn change(&mut self, statement: &ast::Statement) -> Walked<Relation> {
        let (returned, reads) = self.apart(|this| {
            this.within(Scope::default(), |this| {
                let returning: Option<&[SelectItem]> = match statement {
                    ast::Statement::Insert(insert) => {
                        this.insert(insert)?;
                        insert.returning.as_deref()
                    }
                    ast::Statement::Update(update) => {
                        this.update(update)?;
                        update.returning.as_deref()
                    }
                    ast::Statement::Delete(delete) => {
                        this.delete(delete)?;
                        delete.returning.as_deref()
                    }
                    ast::Statement::Merge(merge) => {
                        this.merge(merge)?;
                        match &merge.output {
                            Some(OutputClause::Returning { select_items, .. }) => {
                                Some(select_items)
                            }
                            _ => None,
                        }
                    }
                    _ => None,
                };
                this.select_list(returning.unwrap_or_default())?;
                Ok(std::mem::take(&mut this.scope().outputs))
            })
        })?;
        self.reads.add(&reads);
        Ok(returned)
    }

    fn insert(&mut self, insert: &Insert) -> Walked<()> {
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
    fn by_position(&mut self, names: Vec<Arc<str>>, given: &Relation) -> Walked<Relation> {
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

    fn update(&mut self, update: &Update) -> Walked<()> {
        let conjunction = self.equalities.conjunction();
        self.joined(&update.table, conjunction)?;
        self.note_unknown_target(&update.table.relation);
        let targets = self.scope().sources.len();
        if let Some(UpdateTableFromKind::BeforeSet(from) | UpdateTableFromKind::AfterSet(from)) =
            &update.from
        {
            from.iter().try_for_each(|tables| self.joined(tables, conjunction))?;
        }
        update.selection.iter().try_for_each(|condition| self.condition(condition, conjunction))?;
        let mut assigned = Vec::new();
        self.assign(&update.assignments, targets, &mut assigned)?;
        self.write(assigned)
    }

    fn delete(&mut self, delete: &Delete) -> Walked<()> {
        let conjunction = self.equalities.conjunction();
        let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
        // In MySQL, `FROM` before `USING` only says which of those tables lose rows.
        let is_repeated = self.dialect == Dialect::Mysql && delete.using.is_some();
        let from = from.iter().filter(|_| !is_repeated);
        from.chain(delete.using.iter().flatten())
            .try_for_each(|it| self.joined(it, conjunction))?;
        delete.selection.iter().try_for_each(|condition| self.condition(condition, conjunction))
    }

    fn merge(&mut self, merge: &Merge) -> Walked<()> {
        let conjunction = self.equalities.conjunction();
        self.factor(&merge.table, conjunction)?;
        self.note_unknown_target(&merge.table);
        let mark = self.scope().mark();
        self.factor(&merge.source, conjunction)?;
        self.condition(&merge.on, conjunction)?;
        let mut assigned = vec![Assigned { source: 0, columns: Relation::default() }];
        for clause in &merge.clauses {
            // A row that is inserted has no match in the target, so a name means the source's column.
            let is_insert = matches!(clause.action, MergeAction::Insert(_));
            self.scope().join = if is_insert { mark } else { Default::default() };
            self.read_all(&clause.predicate)?;
            let row = match &clause.action {
                MergeAction::Update(update) => match &update.kind {
                    MergeUpdateKind::Set(assignments) => {
                        self.assign(assignments, 1, &mut assigned)?;
                        continue;
                    }
                    MergeUpdateKind::Wildcard => self.scope().star(mark),
                },
                MergeAction::Insert(insert) => {
                    let given = match &insert.kind {
                        MergeInsertKind::Values(values) => self.values(values)?,
                        MergeInsertKind::Row | MergeInsertKind::Wildcard => self.scope().star(mark),
                    };
                    let listed = insert.columns.iter().filter_map(|name| parts(name).next_back());
                    let mut names: Vec<_> = listed.map(|name| self.folded(name)).collect();
                    if names.is_empty() {
                        let own =
                            self.scope().sources.iter().take(1).flat_map(|it| &it.relation.columns);
                        names = own.take(given.columns.len()).map(|it| it.name.clone()).collect();
                    }
                    match insert.kind {
                        MergeInsertKind::Wildcard => given,
                        _ => self.by_position(names, &given)?,
                    }
                }
                MergeAction::Delete { .. } | MergeAction::DoNothing { .. } => continue,
            };
            self.spend(row.size() * (1 + assigned[0].columns.columns.len() / NAMES_PER_STEP))?;
            assigned[0].columns.merge_by_name(row, self.dialect);
        }
        self.scope().join = Default::default();
        self.write(assigned)
    }

    /// Reads a `SET` list. The first `targets` sources of the scope may be written.
    fn assign(
        &mut self,
        all: &[Assignment],
        targets: usize,
        assigned: &mut Vec<Assigned>,
    ) -> Walked<()> {
        for assignment in all {
            let (names, values) = match &assignment.target {
                AssignmentTarget::ColumnName(name) => {
                    (std::slice::from_ref(name), vec![self.value(&assignment.value)?])
                }
                AssignmentTarget::Tuple(names) => (&names[..], self.row_items(&assignment.value)?),
            };
            for (name, value) in names.iter().zip(values) {
                let Some((source, column)) = self.assigned_column(name, targets, value) else {
                    continue;
                };
                let at = assigned.iter().position(|it| it.source == source).unwrap_or_else(|| {
                    assigned.push(Assigned { source, columns: Relation::default() });
                    assigned.len() - 1
                });
                self.spend(
                    (assigned[at].columns.columns.len()
                        + self.scopes[self.scopes.len() - 1].visible.len())
                        / NAMES_PER_STEP,
                )?;
                assigned[at].columns.merge_by_name(Relation::of(vec![column]), self.dialect);
            }
        }
        Ok(())
    }

    /// The values on the right of `SET (a, b) =`.
    fn row_items(&mut self, expr: &Expr) -> Walked<Vec<Value>> {
        match unwrapped(expr) {
            Expr::Subquery(query) => {
                let mut relation = self.query(query)?;
                relation.columns.truncate(relation.placed());
                Ok(relation.columns.into_iter().map(|column| column.value).collect())
            }
            Expr::Function(row) if function_name(&row.name) == "row" => {
                arguments(row).iter().map(|it| self.argument(it)).collect()
            }
            other => self.items(other),
        }
    }

    /// The source and the column that the left of an assignment means. It may be a field of that.
    fn assigned_column(
        &mut self,
        name: &ObjectName,
        targets: usize,
        value: Value,
    ) -> Option<(usize, Column)> {
        let dialect = self.dialect;
        let path: Vec<_> = parts(name).map(|part| self.folded(part)).collect();
        let sources = &self.scopes.last()?.sources[..targets];
        let has =
            |source: &Source, column: &str| source.relation.position(column, dialect).is_some();
        let qualified = (1..path.len()).find_map(|count| {
            let is_meant =
                |it: &Source| it.is_called(&path[..count], dialect) && has(it, &path[count]);
            Some((sources.iter().position(is_meant)?, count))
        });
        let plain =
            || Some((sources.iter().position(|it| it.table.is_some() && has(it, &path[0]))?, 0));
        let Some((source, count)) = qualified.or_else(|| path.first().and_then(|_| plain())) else {
            if sources.iter().all(|source| source.relation.others.is_none()) {
                self.gap(Gap::MissingColumn(path.join(".")));
            }
            return None;
        };
        let value =
            path[count + 1..].iter().rev().fold(value, |value, field| value.in_field(field));
        Some((source, Column { name: path[count].clone(), value }))
    }

    fn note_unknown_target(&mut self, target: &TableFactor) {
        let is_unknown = self.scope().sources.first().is_some_and(|source| source.table.is_none());
        if let (TableFactor::Table { name, .. }, true) = (target, is_unknown) {
            self.effects.push(Effect::UpdateUnknown(self.table_name(name)));
        }
    }

    fn write(&mut self, assigned: Vec<Assigned>) -> Walked<()> {
        for Assigned { source, columns } in assigned {
            self.spend(self.reads.size())?;
            if let Some(target) = self.scope().sources.get(source).and_then(|it| it.table.clone()) {
                let contents = QueryLineage { relation: columns, reads: self.reads.clone() };
                self.effects.push(Effect::Fill { target, contents });
            }
        }
        Ok(())
    }
}
