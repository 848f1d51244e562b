//! A group's tables, as its statements are resolved against them.

use std::collections::HashMap;
use std::sync::Arc;

use tributary_catalog::Reader;
use tributary_insights::SourceTables;
use tributary_model::EntryId;
use tributary_sql::{Dialect, TableIndex, TableName, TableShape, Tables};

use crate::Result;
use crate::layout::Layout;

/// The columns of no more tables than this are held at once.
const SHAPES_HELD: usize = 5000;

/// Each table's number is its node in the layout. Its columns are read when a statement needs them.
pub(crate) struct LayoutTables<'a> {
    reader: &'a Reader,
    layout: &'a Layout,
    index: TableIndex,
    /// The schemas that a file has told PostgreSQL to look in. None if it has not.
    pub(crate) search_path: Vec<String>,
    shapes: HashMap<usize, Option<Arc<TableShape>>>,
    /// The names down to the database or the schema that the present statement runs in.
    scope: Vec<String>,
    dialect: Dialect,
    /// The first error of the store. A table that it hid must not be taken for one with no columns.
    failure: Option<tributary_catalog::Error>,
}

impl<'a> LayoutTables<'a> {
    pub(crate) fn new(reader: &'a Reader, layout: &'a Layout) -> Self {
        Self {
            reader,
            layout,
            index: layout.index(),
            search_path: Vec::new(),
            shapes: HashMap::new(),
            scope: Vec::new(),
            dialect: Dialect::Ansi,
            failure: None,
        }
    }

    /// Says where the next statements run, and in which dialect.
    pub(crate) fn enter(&mut self, scope: Option<&EntryId>, dialect: Dialect) {
        self.scope = scope.into_iter().flat_map(EntryId::names).map(Into::into).collect();
        self.dialect = dialect;
        self.search_path.clear();
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }
}

impl Tables for LayoutTables<'_> {
    fn find(&mut self, name: &TableName) -> Option<usize> {
        let within = |schema: &String| name.in_schema(schema);
        let in_path: Vec<TableName> = self.search_path.iter().filter_map(within).collect();
        let names = if in_path.is_empty() { std::slice::from_ref(name) } else { &in_path };
        names.iter().find_map(|name| self.index.find(name, &self.scope, self.dialect))
    }

    fn shape(&mut self, table: usize) -> Option<Arc<TableShape>> {
        if let Some(shape) = self.shapes.get(&table) {
            return shape.clone();
        }
        if self.shapes.len() == SHAPES_HELD {
            self.shapes.clear();
        }
        let schema = self.reader.schema(&self.layout.name(table));
        let schema = schema.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            None
        });
        let shape = schema.as_ref().and_then(TableShape::of_schema).map(Arc::new);
        self.shapes.insert(table, shape.clone());
        shape
    }
}

impl SourceTables for LayoutTables<'_> {
    fn id(&self, table: usize) -> &EntryId {
        &self.layout.nodes[table].id
    }
}
