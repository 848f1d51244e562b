//! Each kind of statement, and those that define tables.

use sqlparser::ast::{
    self, AlterTable, AlterTableOperation, Expr, Ident, ObjectType, Query, SetExpr,
};

use super::query::first_branch;
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::parse::{Definition, Statement};
use crate::script::{ColumnChange, Effect};
use crate::value::{Column, Relation, Value};
use crate::{Dialect, QueryLineage, TableName};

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
}
