//! The stored tables that names are resolved against, and their columns.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use tributary_model::{AspectData, ColumnPath};

use crate::TableName;
use crate::name::is_same_but_for_case;

/// The tables that exist. Each goes by a number that the implementation chooses.
pub trait Tables {
    /// The table that a name means, unless that is none or may be several.
    fn find(&mut self, name: &TableName) -> Option<usize>;

    /// The columns of a table that was found, if they are known.
    fn shape(&mut self, table: usize) -> Option<Arc<TableShape>>;
}

/// A column or a nested field of a stored table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableColumn {
    /// The table's number.
    pub table: usize,
    /// The column's place in the table's [`TableShape`].
    pub place: usize,
}

/// The names of a table's columns and nested fields, each at a *place*. The top-level columns have
/// the first places, in their own order.
#[derive(Debug, Default)]
pub struct TableShape {
    nodes: Vec<Node>,
    width: usize,
}

#[derive(Debug)]
struct Node {
    name: Arc<str>,
    parent: Option<usize>,
    children: Range<usize>,
}

/// A schema or a field with only its names, which are much quicker to read than all of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Named<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    fields: Vec<Named<'a>>,
}

impl TableShape {
    /// The shape of these columns. `parts` gives a column's name and its nested fields.
    pub fn new<T>(columns: &[T], parts: impl Fn(&T) -> (&str, &[T])) -> Self {
        let mut queue: Vec<_> = columns.iter().map(|column| (column, None)).collect();
        let mut nodes = Vec::with_capacity(queue.len());
        while let Some((column, parent)) = queue.get(nodes.len()).copied() {
            let (name, fields) = parts(column);
            let children = queue.len()..queue.len() + fields.len();
            queue.extend(fields.iter().map(|field| (field, Some(nodes.len()))));
            nodes.push(Node { name: name.into(), parent, children });
        }
        Self { nodes, width: columns.len() }
    }

    /// The shape in a `schema` aspect, unless that has no columns.
    pub fn of_schema(aspect: &AspectData) -> Option<Self> {
        let fields = aspect.read::<Named<'_>>()?.fields;
        (!fields.is_empty()).then(|| Self::new(&fields, |field| (&field.name, &field.fields)))
    }

    /// The path of the column or the field at a place.
    pub fn path(&self, place: usize) -> ColumnPath {
        let mut names: Vec<_> = self.upwards(place).map(|at| &*self.nodes[at].name).collect();
        names.reverse();
        ColumnPath::of(names)
    }

    /// The name of the top-level column that is at a place, or holds it.
    pub fn column_of(&self, place: usize) -> &Arc<str> {
        &self.nodes[self.upwards(place).last().unwrap_or(place)].name
    }

    /// Whether a column or a field has this name, but for its case.
    pub fn has_name(&self, name: &str) -> bool {
        self.find(0..self.nodes.len(), name).is_some()
    }

    fn upwards(&self, place: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(place), |at| self.nodes[*at].parent)
    }

    /// The places of the top-level columns.
    pub(crate) fn columns(&self) -> Range<usize> {
        0..self.width
    }

    pub(crate) fn name(&self, place: usize) -> &Arc<str> {
        &self.nodes[place].name
    }

    pub(crate) fn children(&self, place: usize) -> Range<usize> {
        self.nodes[place].children.clone()
    }

    /// The place among these that has the name, exactly or else but for its case.
    pub(crate) fn find(&self, mut among: Range<usize>, name: &str) -> Option<usize> {
        let exact = among.clone().find(|at| &*self.nodes[*at].name == name);
        exact.or_else(|| among.find(|at| is_same_but_for_case(&self.nodes[*at].name, name)))
    }

    /// The place of the values of a map, which is stored as the two fields `key` and `value`.
    pub(crate) fn map_values(&self, place: usize) -> Option<usize> {
        let children = self.children(place);
        let names = children.clone().map(|at| &*self.nodes[at].name);
        names.eq(["key", "value"]).then_some(children.start + 1)
    }
}
