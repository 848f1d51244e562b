//! Entries as listings show them, and the children of a source or an entry.

use serde::Serialize;
use tributary_model::{ColumnPath, Descriptions, EntryName, TextFormat, TypeName};

use super::reader::Reader;
use super::resolve::Found;
use crate::data::record::Head;
use crate::error::{Error, Result};

/// An entry in a listing.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// Its full name.
    pub name: EntryName,
    /// Its type's short id.
    #[serde(rename = "type")]
    pub type_id: String,
    /// Its plain name.
    pub display_name: String,
    /// The description that readers see.
    pub description: Option<String>,
    /// How that is marked up.
    #[serde(skip)]
    pub format: TextFormat,
    /// How many top-level columns it has.
    pub columns: usize,
    /// Whether it is gone from its source.
    pub removed: bool,
    /// Whether the last sync left it out.
    pub out_of_scope: bool,
    /// The table that it describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub describes: Option<EntryName>,
    /// The other entries that describe the same table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub described_by: Vec<EntryName>,
}

impl Reader {
    /// Visits the children of a source or an entry by name, removed ones too.
    pub fn each_child<E: From<Error>>(
        &self,
        parent: &Found,
        mut visit: impl FnMut(Summary) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (group, key) = self.keys_of(parent)?;
        self.store.each_child(group, key, |head| {
            let child = self.summary(&head)?;
            if self.rights.sees(&child.name) { visit(child) } else { Ok(()) }
        })
    }

    /// A page of the live children of a source or an entry, by name.
    pub fn children(&self, parent: &Found, offset: u32, limit: u32) -> Result<Vec<Summary>> {
        let (group, key) = self.keys_of(parent)?;
        let page = self.store.live_children_page(group, key, offset, limit)?;
        let mut children =
            page.iter().map(|head| self.summary(head)).collect::<Result<Vec<_>>>()?;
        children.retain(|child| self.rights.sees(&child.name));
        Ok(children)
    }

    /// An entry as a listing has it.
    pub fn summarize(&self, name: &EntryName) -> Result<Summary> {
        self.summary(&self.head_named(name)?)
    }

    pub(crate) fn summary(&self, head: &Head) -> Result<Summary> {
        let describing = ["overview", "descriptions"].map(TypeName::from);
        let (descriptions, describes, described_by) =
            match self.merged(head.key, Some(&describing))? {
                Some(merged) => (merged.descriptions, merged.describes, merged.described_by),
                None => {
                    let mut layers = self.store.layers_of_type(head.key, &describing[0])?;
                    layers.extend(self.store.layers_of_type(head.key, &describing[1])?);
                    (Descriptions::new(layers.iter().map(|stored| &stored.layer)), None, Vec::new())
                }
            };
        let descriptions = descriptions.of(&ColumnPath::default(), &head.source.description);
        Ok(Summary {
            name: self.name(head.group, head.id.clone())?,
            type_id: head.entry_type.id().into(),
            display_name: Some(head.source.display_name.clone())
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| head.id.leaf()),
            format: descriptions.first().map(|first| first.format).unwrap_or_default(),
            description: descriptions.into_iter().next().map(|description| description.text),
            columns: head.columns.iter().filter(|path| !path.is_nested()).count(),
            describes,
            described_by,
            removed: !head.is_live(),
            out_of_scope: self.store.is_out_of_scope(head.group, head.key)?,
        })
    }
}
