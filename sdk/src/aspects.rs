//! The system aspects that a connector writes, as types.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::credentials::{is_credential, without_login};
pub use crate::field::{Field, Kind, Mode};

/// Data that is an aspect.
pub trait Aspect: Serialize {
    /// Its type: the id of a system type or of the connector's own, or `project.location.id`.
    const TYPE: &str;
}

/// The columns and keys of a table or a view.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Schema {
    /// The columns, in order.
    pub fields: Vec<Field>,
    /// The primary key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary_key: Option<Key>,
    /// The other unique keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unique_constraints: Vec<Key>,
}

impl Schema {
    /// A schema with no keys.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { fields, ..Self::default() }
    }
}

/// A primary or unique key.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Key {
    /// Its columns, in order.
    pub fields: Vec<String>,
    /// Its name, if it has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
}

/// A view's query.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ViewDefinition {
    /// The SQL, as the source gives it.
    pub sql: String,
    /// Its dialect, such as `postgresql`.
    pub dialect: String,
}

/// How a table is split, bucketed and sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Partitioning {
    /// The source's word for the method, such as `range`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub strategy: String,
    /// The columns that are partition keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The whole rule, as the source writes it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub expression: String,
    /// How many buckets its rows are hashed into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buckets: Option<i64>,
    /// The columns that are hashed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bucket_fields: Vec<String>,
    /// Its sort keys, such as `day(at) desc`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sort_order: Vec<String>,
}

/// What the source calls an object, who owns it, and its settings.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Properties {
    /// The source's word for it, such as `materialized view`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Its owner in the source.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub owner: String,
    /// Its settings. Any that looks like a credential is left out, and a long one is cut short.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "settings")]
    pub values: BTreeMap<String, String>,
}

/// The source's own estimates. Their drift raises no change event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    /// Rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_count: Option<i64>,
    /// Bytes of data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_bytes: Option<i64>,
    /// Partitions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_count: Option<i64>,
    /// Data files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<i64>,
    /// When the data last changed, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "time")]
    pub data_update_time: Option<i64>,
}

/// Where the data is kept.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    /// The service or engine that keeps it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub service: String,
    /// Its location there. A login in it is left out.
    #[serde(skip_serializing_if = "String::is_empty", serialize_with = "location")]
    pub resource_name: String,
    /// Its file or row format.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub format: String,
}

impl Storage {
    /// Files at a location such as `s3://bucket/table`, whose scheme names the service.
    pub fn at(location: &str, format: &str) -> Self {
        let service = location.split_once(":/").map_or("", |(scheme, _)| scheme);
        Self { service: service.into(), resource_name: location.into(), format: format.into() }
    }
}

/// Who to ask about an entry.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Contacts {
    /// The people and teams.
    pub identities: Vec<Contact>,
}

/// A person or a team, known by a name, an id or both.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Contact {
    /// What they are to the entry, such as `owner` or `steward`.
    pub role: String,
    /// The name to show.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// How to reach them, which is usually an email address.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
}

impl Contact {
    /// An owner. Either text may be empty.
    pub fn owner(name: impl Into<String>, id: impl Into<String>) -> Self {
        Self { role: "owner".into(), name: name.into(), id: id.into() }
    }
}

const SETTING_CHARACTERS: usize = 4000;

fn settings<S: Serializer>(
    values: &BTreeMap<String, String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let harmless =
        values.iter().filter(|(name, value)| !is_credential(name, value) && !name.contains('\0'));
    serializer.collect_map(
        harmless.map(|(name, value)| {
            (name, value.chars().take(SETTING_CHARACTERS).collect::<String>())
        }),
    )
}

fn location<S: Serializer>(location: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&without_login(location))
}

fn time<S: Serializer>(milliseconds: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    milliseconds
        .and_then(|time| jiff::Timestamp::from_millisecond(time).ok())
        .map(|time| time.to_string())
        .serialize(serializer)
}

macro_rules! system_types {
    ($($data:ty = $id:literal,)*) => {$(
        impl Aspect for $data {
            const TYPE: &str = $id;
        }
    )*};
}

system_types! {
    Schema = "schema",
    ViewDefinition = "view-definition",
    Partitioning = "partitioning",
    Properties = "properties",
    Statistics = "statistics",
    Storage = "storage",
    Contacts = "contacts",
}
