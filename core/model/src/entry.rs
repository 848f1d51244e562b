//! Entries and links as readers get them: Dataplex's JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::json_schema::Time;
use crate::limits::{self, LABEL_CHARACTERS, NAME_CHARACTERS};
use crate::type_name::as_resource;
use crate::{AspectData, AspectKey, EntryName, GroupName, Invalid, LinkName, TypeName};

/// Something that the catalog describes: a table, a database, a glossary term, a dashboard.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Its full name.
    pub name: EntryName,
    /// Its type.
    #[serde(serialize_with = "as_resource::entry")]
    pub entry_type: TypeName,
    /// When the catalog first held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_time: Option<Timestamp>,
    /// When it last changed in the catalog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_time: Option<Timestamp>,
    /// The entry that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_entry: Option<EntryName>,
    /// The name by which other systems know it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fully_qualified_name: String,
    /// What its source says of it.
    pub entry_source: EntrySource,
    /// Its visible aspects.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aspects: BTreeMap<AspectKey, Aspect>,
}

/// What a source says of an entry.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "camelCase", default)]
pub struct EntrySource {
    /// The source's own name for the resource.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource: String,
    /// The kind of system, such as `postgresql`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub system: String,
    /// What the system runs on.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub platform: String,
    /// The plain name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub display_name: String,
    /// The source's comment.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The source's labels.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// What encloses it in the source, outermost first, where an import said so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<Ancestor>,
    /// When the source made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub create_time: Option<Timestamp>,
    /// When the source last changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub update_time: Option<Timestamp>,
}

impl EntrySource {
    /// Checks it against the limits, and gives it its stored spelling.
    pub(crate) fn settle(&mut self) -> Result<(), Invalid> {
        limits::characters("its display name", &self.display_name, NAME_CHARACTERS)?;
        limits::characters("its resource", &self.resource, NAME_CHARACTERS)?;
        limits::characters("its system", &self.system, LABEL_CHARACTERS)?;
        limits::characters("its platform", &self.platform, LABEL_CHARACTERS)?;
        limits::at_most("its description", self.description.len(), limits::ENTRY_BYTES, "bytes")?;
        limits::at_most("it", self.ancestors.len(), limits::ID_LEVELS, "ancestors")?;
        limits::labels(&self.labels)?;
        let Self { resource, system, platform, display_name, description, labels, .. } = self;
        [resource, system, platform, display_name, description]
            .into_iter()
            .for_each(limits::replace_nul);
        *labels = std::mem::take(labels)
            .into_iter()
            .map(|(mut key, mut value)| {
                limits::replace_nul(&mut key);
                limits::replace_nul(&mut value);
                (key, value)
            })
            .collect();
        Ok(())
    }
}

/// One of the things that enclose an entry in its source.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(default, deny_unknown_fields)]
pub struct Ancestor {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: String,
}

/// What an import said of an aspect's history in its source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AspectSource {
    /// When the source made it.
    #[serde(alias = "create_time", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub create_time: Option<Timestamp>,
    /// When the source last changed it.
    #[serde(alias = "update_time", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub update_time: Option<Timestamp>,
    /// The version of its data's format.
    #[serde(alias = "data_version", skip_serializing_if = "Option::is_none")]
    pub data_version: Option<String>,
}

/// Typed data on an entry, a column or a link.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Aspect {
    /// Its type.
    #[serde(serialize_with = "as_resource::aspect")]
    pub aspect_type: TypeName,
    /// Its column, as `Schema.a.b`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// Its data.
    pub data: AspectData,
    /// Its history in its source, if an import gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aspect_source: Option<Box<AspectSource>>,
}

impl Aspect {
    /// The aspect under a key.
    pub fn new(key: &AspectKey, data: AspectData) -> Self {
        Self {
            aspect_type: key.aspect_type.clone(),
            path: key.path.dataplex(),
            data,
            aspect_source: None,
        }
    }
}

/// A typed relation between two entries or columns.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntryLink {
    /// Its full name.
    pub name: LinkName,
    /// Its type.
    #[serde(serialize_with = "as_resource::link")]
    pub entry_link_type: TypeName,
    /// When the catalog first held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub create_time: Option<Timestamp>,
    /// When it last changed in the catalog.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub update_time: Option<Timestamp>,
    /// Its ends.
    pub entry_references: [EntryReference; 2],
    /// Its visible aspects.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aspects: BTreeMap<TypeName, Aspect>,
}

impl EntryLink {
    /// In a merged view, the describing source whose link this is.
    pub fn lender(&self) -> Option<&GroupName> {
        let group = &self.name.group;
        let is_of_an_end = self.entry_references.iter().any(|end| end.name.group == *group);
        (group.source().is_some() && !is_of_an_end).then_some(group)
    }
}

/// One end of a link.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EntryReference {
    /// The entry.
    pub name: EntryName,
    /// The column, as `Schema.a.b`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// Which end it is.
    #[serde(rename = "type", default)]
    pub end: ReferenceType,
}

/// Which end of a link.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(extend("x-enum-numbers" = [0, 2, 3]))]
pub enum ReferenceType {
    /// Either end of an undirected link.
    #[default]
    Unspecified,
    /// The end that a directed link starts from.
    Source,
    /// The end that it points to.
    Target,
}
