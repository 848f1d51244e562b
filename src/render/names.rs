//! Entries as people know them: by their display names, beside the names that commands take.

use std::collections::BTreeMap;

use tributary_catalog::{Edge, Error, Reader, Summary};
use tributary_model::{ColumnPath, EntryLink, EntryName, EntryReference};

use super::text::clipped;

const NAME_CHARACTERS: usize = 80;

/// The display names of some entries.
#[derive(Default)]
pub(crate) struct Names(BTreeMap<EntryName, String>);

impl Names {
    /// Those of the ends of some links, and of some more entries. Joins go by tables' SQL names.
    pub(crate) fn of_ends<'a>(
        reader: &Reader,
        links: impl IntoIterator<Item = &'a EntryLink>,
        others: impl IntoIterator<Item = &'a EntryName>,
    ) -> Result<Self, Error> {
        let links = links.into_iter().filter(|link| !link.entry_link_type.is("schema-join"));
        let ends = links.flat_map(|link| &link.entry_references).map(|end| &end.name);
        let distinct: std::collections::BTreeSet<_> = ends.chain(others).collect();
        reader.display_names(distinct).map(Self)
    }

    /// Those of the ends of some edges.
    pub(crate) fn of_edges(reader: &Reader, edges: &[Edge]) -> Result<Self, Error> {
        Self::of_ends(reader, [], edge_ends(edges))
    }

    /// `term:sales/revenue (Net revenue)`.
    pub(crate) fn label(&self, entry: &EntryName, column: &ColumnPath) -> String {
        match self.0.get(entry) {
            Some(called) => {
                format!("{} ({})", entry.with_column(column), clipped(called, NAME_CHARACTERS))
            }
            None => entry.with_column(column),
        }
    }

    pub(crate) fn end(&self, end: &EntryReference) -> String {
        self.label(&end.name, &ColumnPath::from_dataplex(&end.path))
    }
}

pub(crate) fn edge_ends(edges: &[Edge]) -> impl Iterator<Item = &EntryName> {
    edges.iter().flat_map(|edge| [&edge.from.entry, &edge.to.entry])
}

/// For a listing's column of names. It is empty where the entry's id says the same.
pub(crate) fn called(entry: &Summary) -> String {
    let differs = entry.display_name != entry.name.id.leaf();
    if differs { clipped(&entry.display_name, NAME_CHARACTERS) } else { String::new() }
}
