//! The statements that change rows, and what they put in tables.

use sqlparser::ast::{
    self, Assignment, AssignmentTarget, Delete, Expr, FromTable, Merge, MergeAction,
    MergeInsertKind, MergeUpdateKind, ObjectName, OutputClause, SelectItem, TableFactor, Update,
    UpdateTableFromKind,
};

use super::calls::{arguments, function_name};
use super::joins::unwrapped;
use super::scope::{Scope, Source};
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::name::parts;
use crate::script::Effect;
use crate::value::{Column, Relation, Value};
use crate::{Dialect, Gap, QueryLineage};

/// The values that a statement gives to the columns of one of its scope's sources.
pub(super) struct Assigned {
    pub(super) source: usize,
    pub(super) columns: Relation,
}

impl Resolver<'_> {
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
    pub(super) fn assign(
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

    pub(super) fn write(&mut self, assigned: Vec<Assigned>) -> Walked<()> {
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
