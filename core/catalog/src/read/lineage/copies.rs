//! The descriptions that copied columns take from the columns that they are copies of.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use tributary_model::{ColumnPath, Description, Descriptions, EdgeKind, Schema, TypeName, Writer};

use super::graph::Graph;
use super::hops::Side;
use crate::data::key::Key;
use crate::data::record::Record;
use crate::error::Result;
use crate::read::asset::merge::Merged;
use crate::read::reader::Reader;

/// The longest chain of copies that is followed.
const LONGEST_CHAIN: usize = 16;

/// A column with no description, and how far up its chain of copies has been followed.
struct Search {
    column: ColumnPath,
    table: Key,
    original: ColumnPath,
}

impl Reader {
    /// Gives each column of an entry that neither a person nor a source has described the
    /// description of the nearest column that it is a copy of.
    pub(crate) fn describe_copies(&self, record: &Record, own: &mut Descriptions) -> Result<()> {
        if record.head.columns.is_empty() {
            return Ok(());
        }
        let table = self.table_of(record.head.key)?;
        let mut graph = Graph::new(self);
        graph.load(&[table], Side::Up)?;
        let Some(node) = graph.node(table) else { return Ok(()) };
        let written = written_descriptions(record, own);
        let undescribed = record.head.columns.iter().filter(|path| !written.contains_key(path));
        let search = |column: &ColumnPath| {
            Some(Search { column: column.clone(), table, original: node.columns.matching(column)? })
        };
        let mut searches: Vec<Search> = undescribed.filter_map(search).collect();
        let mut known = HashMap::default();
        for _ in 0..LONGEST_CHAIN {
            graph.load(&Vec::from_iter(searches.iter().map(|search| search.table)), Side::Up)?;
            for search in std::mem::take(&mut searches) {
                let Some(search) = one_step_up(&graph, search) else { continue };
                let texts = match known.entry(search.table) {
                    Entry::Occupied(texts) => texts.into_mut(),
                    Entry::Vacant(place) => place.insert(self.column_descriptions(search.table)?),
                };
                match texts.get(&search.original).zip(graph.node(search.table)) {
                    Some((text, node)) => {
                        let origin = node.name.with_column(&search.original);
                        own.add_copied(search.column, text.clone(), origin);
                    }
                    None => searches.push(search),
                }
            }
        }
        Ok(())
    }

    fn column_descriptions(&self, table: Key) -> Result<HashMap<ColumnPath, Description>> {
        let types = ["schema", "overview", "descriptions"].map(TypeName::from);
        if let Some(Merged { record, descriptions, .. }) = self.merged(table, Some(&types))? {
            return Ok(written_descriptions(&record, &descriptions));
        }
        let mut texts = HashMap::default();
        self.store.each_record(&[table], Some(&types), |record| -> Result<()> {
            texts = written_descriptions(&record, &Descriptions::new(record.layers()));
            Ok(())
        })?;
        Ok(texts)
    }
}

/// Moves a search to the column that it is a copy of, if that is all that it is made from.
fn one_step_up(graph: &Graph<'_>, search: Search) -> Option<Search> {
    let inputs: Vec<_> = graph.inputs(search.table, &search.original).take(2).collect();
    match inputs[..] {
        [(table, edge)] if edge.kind == EdgeKind::Copy => {
            Some(Search { table, original: edge.from.clone(), ..search })
        }
        _ => None,
    }
}

/// The description that shows on each column, unless it is a generated one.
fn written_descriptions(record: &Record, all: &Descriptions) -> HashMap<ColumnPath, Description> {
    let schema: Schema<'_> = record.schema().and_then(|data| data.read()).unwrap_or_default();
    let mut texts = HashMap::default();
    for (path, field) in schema.flattened() {
        let first = all.of(&path, &field.description).into_iter().next();
        texts.extend(first.filter(|it| it.writer != Writer::Insights).map(|it| (path, it)));
    }
    texts
}
