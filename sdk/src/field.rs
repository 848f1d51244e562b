//! Columns, and the types that nest in them.

use std::collections::BTreeMap;

use serde::Serialize;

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

    /// Types that nest deeper than this are refused: a connector keeps their text, and no fields.
    pub const MAX_DEPTH: usize = 32;

    /// A type of named fields. Like the next two it has no name, until [`Self::named`] gives it one.
    pub fn structure(fields: Vec<Self>) -> Self {
        let members: Vec<String> =
            fields.iter().map(|field| format!("{}:{}", field.name, field.data_type)).collect();
        Self { fields, ..Self::new("", format!("struct<{}>", members.join(",")), Kind::Struct) }
    }

    /// An array, under the source's word for one. It has its element's kind and fields.
    pub fn array(word: &str, element: Self) -> Self {
        Self {
            data_type: format!("{word}<{}>", element.data_type),
            mode: Mode::Repeated,
            ..element
        }
    }

    /// A map, as repeated pairs of `key` and `value`.
    pub fn map(key: Self, value: Self) -> Self {
        let map =
            Self::new("", format!("map<{},{}>", key.data_type, value.data_type), Kind::Struct);
        Self {
            mode: Mode::Repeated,
            fields: vec![key.named("key", true), value.named("value", false)],
            ..map
        }
    }

    /// Makes a type a field. `REPEATED` says nothing of null, so a required array is annotated.
    #[must_use]
    pub fn named(mut self, name: &str, required: bool) -> Self {
        self.name = name.into();
        match self.mode {
            Mode::Repeated if required => self.annotate("nullable", "false"),
            Mode::Nullable if required => self.mode = Mode::Required,
            _ => {}
        }
        self
    }

    /// Adds an annotation.
    pub fn annotate(&mut self, key: &str, value: impl Into<String>) {
        self.annotations.insert(key.into(), value.into());
    }

    /// Gives it an id that outlives a rename, so that what people attached follows it. The id must
    /// differ from those of its siblings, and must not change when another field is dropped.
    pub fn identify(&mut self, id: impl std::fmt::Display) {
        self.annotate("fieldId", id.to_string());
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
