//! The system aspects that a connector writes, as types.

use std::collections::BTreeMap;

use serde::Serialize;

/// Data that is an aspect.
pub trait Aspect: Serialize {
    /// Its type: a system type's id, or `project.location.id`.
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

/// A column, or a field nested in one.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Field {
    /// Its plain name.
    pub name: String,
    /// Its type, as the source writes it.
    pub data_type: String,
    /// The kind of type; of an array, its elements'.
    #[serde(rename = "metadataType")]
    pub kind: Kind,
    /// Whether it may be null, or is an array.
    pub mode: Mode,
    /// The source's comment.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Its default, as SQL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_value: Option<String>,
    /// Whatever else the source says of it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Its nested fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
}

impl Field {
    /// A nullable field.
    pub fn new(name: impl Into<String>, data_type: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            data_type: data_type.into(),
            kind,
            mode: Mode::Nullable,
            description: String::new(),
            default_value: None,
            annotations: BTreeMap::new(),
            fields: Vec::new(),
        }
    }

    /// Adds an annotation.
    pub fn annotate(&mut self, key: &str, value: impl Into<String>) {
        self.annotations.insert(key.into(), value.into());
    }

    /// Lists the members of an enumerated type, as a JSON array under `enumValues`.
    pub fn enumerate(&mut self, members: &[String]) {
        self.annotate("enumValues", serde_json::Value::from(members).to_string());
    }
}

/// The kinds of type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Kind {
    /// True or false.
    Boolean,
    /// Any number.
    Number,
    /// Text.
    String,
    /// Binary data.
    Bytes,
    /// A date or a time of day, or both without a zone.
    Datetime,
    /// A timestamp.
    Timestamp,
    /// A geometry or a geography.
    Geospatial,
    /// Named fields.
    Struct,
    /// Anything else.
    Other,
}

/// How many values a field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mode {
    /// One or none.
    Nullable,
    /// Exactly one.
    Required,
    /// Any number.
    Repeated,
}

/// A view's query.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ViewDefinition {
    /// The SQL, as the source gives it.
    pub sql: String,
    /// Its dialect, such as `postgresql`.
    pub dialect: String,
}

/// How a table is split.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Partitioning {
    /// The source's word for the method, such as `range`.
    pub strategy: String,
    /// The columns that are partition keys.
    pub fields: Vec<String>,
    /// The whole rule, as the source writes it.
    pub expression: String,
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
    /// Its settings. None may be a credential.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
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
}

/// Where the data is kept.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    /// The service or engine that keeps it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub service: String,
    /// Its location there.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource_name: String,
    /// Its file or row format.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub format: String,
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
}
