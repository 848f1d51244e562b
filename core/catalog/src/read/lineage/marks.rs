//! Which columns inherit a mark of personal data from the columns that they are made from.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use tributary_model::{
    AspectData, ColumnEdge, ColumnPath, EdgeKind, GroupName, Layer, PersonalData, Schema,
    Sensitivity, TypeName, Writer,
};

use super::graph::Graph;
use super::hops::Side;
use crate::data::key::Key;
use crate::error::Result;
use crate::read::reader::Reader;
use crate::store::lineage::StaleMark;

/// A table whose inherited marks are no longer the stored ones.
pub(crate) struct ChangedMarks {
    pub(crate) table: Key,
    pub(crate) group: GroupName,
    /// All that it now inherits.
    pub(crate) marks: BTreeMap<ColumnPath, AspectData>,
}

/// What is stored of one table's columns.
#[derive(Default)]
struct Marks {
    /// The word of a person, a source or insights, which may be `NONE`.
    own: HashMap<ColumnPath, PersonalData>,
    inherited: BTreeMap<ColumnPath, PersonalData>,
    /// The kind of each column's type, such as `NUMBER`.
    types: HashMap<ColumnPath, String>,
}

/// A table, and one of its columns.
type Place = (Key, ColumnPath);

struct Tracer<'r> {
    graph: Graph<'r>,
    marks: HashMap<Key, Marks>,
    /// The columns whose marks have changed, in lower case, as a describer may spell them otherwise.
    changed: HashMap<Key, Vec<ColumnPath>>,
}

impl Reader {
    /// The changes to inherited marks, in some entries and in those that are made from them.
    pub(crate) fn changed_marks(&self, places: &[StaleMark]) -> Result<Vec<ChangedMarks>> {
        let stale = &Vec::from_iter(places.iter().map(|place| place.entry));
        let graph = Graph::new(self).starting_at(stale.iter().copied());
        let mut tracer = Tracer { graph, marks: HashMap::default(), changed: HashMap::default() };
        let mut tables = stale.to_vec();
        let described = self.tables_of(stale)?;
        for StaleMark { entry, column, .. } in places {
            let table = *described.get(entry).unwrap_or(entry);
            tracer
                .changed
                .entry(table)
                .or_default()
                .push(ColumnPath::stored(column.as_str().to_lowercase()));
        }
        tables.extend(described.into_values());
        tracer.graph.load(&tables, Side::Down)?;
        let below = tables.iter().flat_map(|table| tracer.graph.pairs(*table, Side::Down));
        let mut tables = [Vec::from_iter(below.map(|pair| pair.to)), tables].concat();
        tables.sort_unstable();
        tables.dedup();
        tracer.graph.load(&tables, Side::Up)?;
        tracer.graph.load_nodes(tables.iter().copied())?;

        // Most tables have no mark, and nor has anything that they are made from.
        let with_inputs = |table: &Key| {
            let pairs = tracer.graph.pairs(*table, Side::Up);
            Vec::from_iter(pairs.iter().map(|pair| pair.from).chain([*table]))
        };
        let near = self.with_describers(tables.iter().flat_map(with_inputs).collect())?;
        let mut marked = self.store.marked_among(&near)?;
        marked.extend(self.tables_of(&marked)?.into_values());
        let marked: HashSet<Key> = marked.into_iter().collect();
        tables.retain(|table| with_inputs(table).iter().any(|one| marked.contains(one)));

        let describers = self.tables_of(&tables)?;
        let mut changes = Vec::new();
        for table in tables {
            let Some(node) = tracer.graph.node(table) else { continue };
            let group = node.name.group.clone();
            // A describer shows the marks of its table, and keeps none of its own.
            let columns = Vec::from_iter(node.columns.iter().cloned());
            let columns = if describers.contains_key(&table) { Vec::new() } else { columns };
            let mut marks = BTreeMap::new();
            for column in columns {
                marks.extend(tracer.inherited(table, &column)?.map(|kind| (column, kind)));
            }
            if marks != tracer.marks_of(table)?.inherited {
                let marks =
                    marks.into_iter().map(|(path, kind)| (path, Sensitivity::inherited(kind)));
                changes.push(ChangedMarks { table, group, marks: marks.collect() });
            }
        }
        Ok(changes)
    }

    fn stored_marks(&self, table: Key) -> Result<Marks> {
        let types = ["schema", "sensitivity"].map(TypeName::from);
        let mut record = self.merged(table, Some(&types))?.map(|merged| merged.record);
        if record.is_none() {
            self.store.each_record(&[table], Some(&types), |own| -> Result<()> {
                record = Some(own);
                Ok(())
            })?;
        }
        let mut marks = Marks::default();
        let Some(record) = record else { return Ok(marks) };
        // Layers are in the order of their writers, so the first one of a column is what shows.
        for layer in record.layers() {
            let Layer { key, writer, data, from } = layer;
            let Some(Sensitivity { kind, .. }) = data.read().filter(|_| !key.is_schema()) else {
                continue;
            };
            // Those who may edit a describer must not be able to lift a mark.
            if from.is_some() && (kind == PersonalData::None || *writer == Writer::Insights) {
                continue;
            }
            if layer.is_inherited_mark() {
                marks.inherited.insert(key.path.clone(), kind);
            } else {
                marks.own.entry(key.path.clone()).or_insert(kind);
            }
        }
        let schema: Schema<'_> = record.schema().and_then(|data| data.read()).unwrap_or_default();
        let fields = schema.flattened().into_iter();
        marks.types = fields.map(|(path, field)| (path, field.metadata_type.to_string())).collect();
        Ok(marks)
    }
}

impl Tracer<'_> {
    fn marks_of(&mut self, table: Key) -> Result<&Marks> {
        if !self.marks.contains_key(&table) {
            self.marks.insert(table, self.graph.reader.stored_marks(table)?);
        }
        Ok(&self.marks[&table])
    }

    /// The mark that a column is to inherit. One that it has goes only when the mark of an input is
    /// lifted. An edge that is lost, as by a rename, takes no values out of a copy.
    fn inherited(&mut self, table: Key, column: &ColumnPath) -> Result<Option<PersonalData>> {
        if self.marks_of(table)?.own.contains_key(column) {
            return Ok(None);
        }
        let start = (table, column.clone());
        let mut kinds = Vec::new();
        for input in self.columns_read(&start)? {
            let marks = self.marks_of(input.0)?;
            match (marks.own.get(&input.1).copied(), marks.inherited.get(&input.1).copied()) {
                (Some(own), _) => kinds.extend((own != PersonalData::None).then_some(own)),
                (None, Some(kind)) if !self.only_echoes(input, &start)? => kinds.push(kind),
                _ => {}
            }
        }
        let has_changed = |(input, edge): &(Key, ColumnEdge)| {
            let read = ColumnPath::stored(edge.from.as_str().to_lowercase());
            let mut changed = self.changed.get(input).into_iter().flatten();
            changed.any(|path| path.holds(&read) || read.holds(path))
        };
        let earlier = self.marks[&table].inherited.get(column).copied();
        let kept = earlier.filter(|_| !self.inputs(table, column).iter().any(has_changed));
        Ok(kinds.into_iter().min().or(kept))
    }

    /// Whether a column is made from `start` and from no marked column. Marks in a cycle must not
    /// keep each other alive.
    fn only_echoes(&mut self, column: Place, start: &Place) -> Result<bool> {
        let mut visited: HashSet<Place> = [column.clone()].into_iter().collect();
        let mut waiting = vec![column];
        while let Some(place) = waiting.pop() {
            match self.marks_of(place.0)?.own.get(&place.1).copied() {
                Some(PersonalData::None) => {}
                Some(_) => return Ok(false),
                None => {
                    let inputs = self.columns_read(&place)?;
                    waiting
                        .extend(inputs.into_iter().filter(|input| visited.insert(input.clone())));
                }
            }
        }
        Ok(visited.contains(start))
    }

    /// The columns whose values go into a column. With each come the marked fields in or around it.
    fn columns_read(&mut self, (table, column): &Place) -> Result<Vec<Place>> {
        self.graph.load(&[*table], Side::Up)?;
        self.marks_of(*table)?;
        let mut places = Vec::new();
        for (input, edge) in self.inputs(*table, column) {
            self.marks_of(input)?;
            let above = &self.marks[&input];
            if carries_values(&edge, above, &self.marks[table]) {
                let marked = above.own.keys().chain(above.inherited.keys());
                let related = marked.filter(|path| path.holds(&edge.from) || edge.from.holds(path));
                places.extend(related.chain([&edge.from]).map(|path| (input, path.clone())));
            }
        }
        places.sort_unstable();
        places.dedup();
        Ok(places)
    }

    /// The edges that carry values into a column. A field of a copied record is a copy of a field.
    fn inputs(&self, table: Key, column: &ColumnPath) -> Vec<(Key, ColumnEdge)> {
        let direct = self.graph.inputs(table, column);
        let mut inputs: Vec<_> = direct.map(|(input, edge)| (input, edge.clone())).collect();
        for pair in self.graph.pairs(table, Side::Up).iter().filter(|_| column.is_nested()) {
            for edge in pair.columns.iter().map(|flow| &flow.edge) {
                if edge.kind == EdgeKind::Copy && edge.to != *column && edge.to.holds(column) {
                    let from = column.rebased(&edge.to, &edge.from);
                    let field = |from| ColumnEdge { from, to: column.clone(), ..*edge };
                    inputs.extend(from.map(|from| (pair.from, field(from))));
                }
            }
        }
        inputs
    }
}

/// Whether personal values can be read from what an edge makes. They can't from a yes or a no, or
/// from a count.
fn carries_values(edge: &ColumnEdge, above: &Marks, here: &Marks) -> bool {
    let read = above.types.get(&edge.from).map(String::as_str);
    match (edge.kind, here.types.get(&edge.to).map(String::as_str)) {
        (EdgeKind::Copy, _) => true,
        _ if edge.hides_values => false,
        (_, Some("BOOLEAN")) => false,
        (EdgeKind::Aggregate, Some("NUMBER")) => read == Some("NUMBER"),
        _ => true,
    }
}
