//! Entries and links as readers get them: Dataplex's JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{AspectData, AspectKey, EntryName, TypeName};

/// A database, a namespace, a table or a view.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Its full name.
    pub name: EntryName,
    /// Its type.
    #[serde(serialize_with = "entry_type")]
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
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// When the source made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_time: Option<Timestamp>,
    /// When the source last changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_time: Option<Timestamp>,
}

/// Typed data on an entry, a column or a link.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Aspect {
    /// Its type.
    #[serde(serialize_with = "aspect_type")]
    pub aspect_type: TypeName,
    /// Its column, as `Schema.a.b`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// Its data.
    pub data: AspectData,
}

impl Aspect {
    /// The aspect under a key.
    pub fn new(key: &AspectKey, data: AspectData) -> Self {
        Self { aspect_type: key.aspect_type.clone(), path: key.path.dataplex(), data }
    }
}

/// A typed relation between two entries or columns.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EntryLink {
    /// `{group}/entryLinks/{id}`.
    pub name: String,
    /// Its type.
    #[serde(serialize_with = "link_type")]
    pub entry_link_type: TypeName,
    /// When the catalog first held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_time: Option<Timestamp>,
    /// When it last changed in the catalog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_time: Option<Timestamp>,
    /// Its ends.
    pub entry_references: [EntryReference; 2],
    /// Its visible aspects.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aspects: BTreeMap<TypeName, Aspect>,
}

/// One end of a link.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EntryReference {
    /// The entry.
    pub name: EntryName,
    /// The column, as `Schema.a.b`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// Which end it is.
    #[serde(rename = "type")]
    pub end: ReferenceType,
}

/// Which end of a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReferenceType {
    /// Either end of an undirected link.
    Unspecified,
    /// The end that a directed link starts from.
    Source,
    /// The end that it points to.
    Target,
}

fn entry_type<S: serde::Serializer>(name: &TypeName, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&name.resource("entryTypes"))
}

fn aspect_type<S: serde::Serializer>(name: &TypeName, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&name.resource("aspectTypes"))
}

fn link_type<S: serde::Serializer>(name: &TypeName, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&name.resource("entryLinkTypes"))
}
