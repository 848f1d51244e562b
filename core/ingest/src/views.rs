//! Working out the lineage of the views and models that are stale, at the end of a run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tributary_catalog::{Error, NameDigest, Pending, SqlGroup, SqlTable, StaleSql, TracedSql};
use tributary_model::{LineageClaim, Relation};
use tributary_sql::{Binding, Dialect, TableIndex, TableName, TableShape, Tables, analyze};

use crate::Run;

/// One batch is stored while the next is parsed.
const BATCH: u32 = 250;
/// The names of no more tables than this are kept from one batch to the next, and the columns of
/// no more than `SHAPES_KEPT`.
const NAMES_KEPT: usize = 20_000;
const SHAPES_KEPT: usize = 2000;

impl Run {
    /// A dry run leaves it out, as lineage only follows from the changes that it shows.
    pub(crate) fn trace_views(&mut self) -> Result<(), Error> {
        if !self.is_rehearsal {
            for group in self.sync.sql_groups(&self.report)? {
                self.trace_group(&group)?;
            }
            self.sync.report_unfollowed(&mut self.report)?;
        }
        Ok(())
    }

    fn trace_group(&self, group: &SqlGroup<'_>) -> Result<(), Error> {
        let mut known = KnownTables::default();
        let mut pending: Option<Pending<bool>> = None;
        let mut after = 0;
        loop {
            let batch = if self.plan.cancel.cause().is_none() {
                group.stale(after, BATCH)?
            } else {
                Vec::new()
            };
            known.prepare(group, &batch)?;
            let traced = batch.into_iter().map(|stale| trace(stale, group, &mut known));
            let traced = traced.collect::<Result<Vec<_>, _>>()?;
            let is_current = pending.take().map_or(Ok(true), Pending::wait)?;
            let Some(last) = traced.last().filter(|_| is_current) else { return Ok(()) };
            after = last.table.number;
            pending = Some(group.put(traced)?);
        }
    }
}

fn trace(
    stale: StaleSql,
    group: &SqlGroup<'_>,
    known: &mut KnownTables,
) -> Result<TracedSql, Error> {
    let StaleSql { table, source, definition, declared } = stale;
    let mut traced = TracedSql { table, inputs: Vec::new(), names: BTreeSet::new(), gaps: None };
    let Some((sql, dialect)) = definition else { return Ok(traced) };
    let table = &traced.table;
    let is_model = table.relation != Relation::Own;
    let mut scope = if table.relation == Relation::Nameless { Vec::new() } else { table.names() };
    scope.pop();
    let mut preferred = TableIndex::default();
    for one in
        declared.iter().chain([table]).filter(|one| is_model && one.relation != Relation::Nameless)
    {
        preferred.add(one.number, one.names());
    }
    let dialect = Dialect::of(&dialect).or(Dialect::of_source(&source)).unwrap_or(Dialect::Ansi);
    let mut tables = ViewTables {
        group,
        known,
        scope,
        dialect,
        preferred,
        names: BTreeSet::new(),
        failure: None,
    };

    let analysis = analyze(&sql, dialect, &mut tables);
    traced.gaps = analysis.gaps_in_words();
    if let Some(result) = &analysis.result {
        let shape = tables.shape(table.number).unwrap_or_else(|| Arc::new(result.shape()));
        let binding = if is_model { Binding::Table } else { Binding::View };
        let inflow = result.flow(&shape, binding, &mut tables);
        let claims = inflow.claims(&shape, &mut tables).into_iter();
        traced
            .inputs
            .extend(claims.map(|(input, claim)| (tables.known.tables[&input].id.clone(), claim)));
        // A model may depend on one that it does not read: one that is inlined, or that a key refers to.
        if is_model && !inflow.is_partial {
            let unread = declared.into_iter().filter(|one| !inflow.tables.contains(&one.number));
            traced.inputs.extend(unread.map(|one| (one.id, LineageClaim::default())));
        }
    }
    traced.names = tables.names;
    tables.failure.map_or(Ok(traced), Err)
}

/// The tables of a group that have been read from the store so far.
#[derive(Default)]
struct KnownTables {
    tables: HashMap<usize, SqlTable>,
    index: TableIndex,
    /// The names whose tables are all in the index.
    searched: HashSet<NameDigest>,
    shapes: HashMap<usize, Option<Arc<TableShape>>>,
}

impl KnownTables {
    /// Reads, in a few round trips, the tables that a batch is known to need.
    fn prepare(&mut self, group: &SqlGroup<'_>, batch: &[StaleSql]) -> Result<(), Error> {
        if self.tables.len() > NAMES_KEPT {
            *self = Self::default();
        } else if self.shapes.len() > SHAPES_KEPT {
            self.shapes.clear();
        }
        let defined = || batch.iter().filter(|stale| stale.definition.is_some());
        let declared = || defined().flat_map(|stale| &stale.declared);
        let needed: Vec<&SqlTable> =
            defined().map(|stale| &stale.table).chain(declared()).collect();
        self.add(needed.iter().copied().cloned());
        let names = declared().map(SqlTable::names).filter(|names| names.len() > 1);
        self.search_schemas(group, names.map(|names| NameDigest::of(&names)).collect())?;
        self.read_shapes(group, needed)
    }

    fn add(&mut self, tables: impl IntoIterator<Item = SqlTable>) {
        for table in tables {
            self.tables.entry(table.number).or_insert_with(|| {
                if table.relation != Relation::Nameless {
                    self.index.add(table.number, table.names());
                }
                table
            });
        }
    }

    fn search_schemas(
        &mut self,
        group: &SqlGroup<'_>,
        mut names: Vec<NameDigest>,
    ) -> Result<(), Error> {
        names.retain(|name| self.searched.insert(*name));
        if !names.is_empty() {
            self.add(group.tables_in_schemas(&names)?);
        }
        Ok(())
    }

    fn search_leaf(&mut self, group: &SqlGroup<'_>, name: &TableName) -> Result<(), Error> {
        if self.searched.insert(NameDigest::of_leaf(name.parts())) {
            self.add(group.tables_called(name.leaf())?);
        }
        Ok(())
    }

    fn read_shapes(
        &mut self,
        group: &SqlGroup<'_>,
        mut tables: Vec<&SqlTable>,
    ) -> Result<(), Error> {
        tables.retain(|table| !self.shapes.contains_key(&table.number));
        if !tables.is_empty() {
            self.shapes.extend(tables.iter().map(|table| (table.number, None)));
            for (number, schema) in group.schemas(&tables)? {
                self.shapes
                    .extend(TableShape::of_schema(&schema).map(|it| (number, Some(Arc::new(it)))));
            }
        }
        Ok(())
    }
}

/// The tables as one view's SQL sees them.
struct ViewTables<'a> {
    group: &'a SqlGroup<'a>,
    known: &'a mut KnownTables,
    /// The names down to the view's schema.
    scope: Vec<String>,
    dialect: Dialect,
    /// Several of a project's entries may stand for one table. A model means those that it depends on.
    preferred: TableIndex,
    /// The names that were looked for.
    names: BTreeSet<NameDigest>,
    /// The first error of the store. It must not be read as the absence of a table.
    failure: Option<Error>,
}

impl ViewTables<'_> {
    fn search(&mut self, name: &TableName) -> Result<Option<usize>, Error> {
        let digest = NameDigest::of(name.parts());
        self.names.insert(digest);
        if let Some(table) = self.preferred.find(name, &[], self.dialect) {
            self.names.insert(NameDigest::of(&self.known.tables[&table].names()));
            return Ok(Some(table));
        }
        if name.parts().len() > 1 {
            self.known.search_schemas(self.group, vec![digest])?;
            let found = self.known.index.find(name, &self.scope, self.dialect);
            if found
                .is_some_and(|table| NameDigest::of(&self.known.tables[&table].names()) == digest)
            {
                return Ok(found);
            }
        }
        // It may be a table that is in no schema.
        self.names.insert(NameDigest::of_leaf(name.parts()));
        self.known.search_leaf(self.group, name)?;
        Ok(self.known.index.find(name, &self.scope, self.dialect))
    }
}

impl Tables for ViewTables<'_> {
    fn find(&mut self, name: &TableName) -> Option<usize> {
        self.search(name).map_err(|error| self.failure.get_or_insert(error)).ok()?
    }

    fn shape(&mut self, table: usize) -> Option<Arc<TableShape>> {
        if !self.known.shapes.contains_key(&table) {
            let wanted = self.known.tables.get(&table)?.clone();
            if let Err(error) = self.known.read_shapes(self.group, vec![&wanted]) {
                self.failure.get_or_insert(error);
            }
        }
        self.known.shapes.get(&table)?.clone()
    }
}
