//! Metadata templates: the shape of an aspect's data.

mod data;
mod rules;

pub(crate) use data::is_blank;

use serde::{Deserialize, Serialize};

use crate::Invalid;
use crate::types::is_default;

/// Dataplex's `MetadataTemplate`: a whole template, or one field or item in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Template {
    /// A field's number among its siblings, which never changes. With 0, one is chosen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub index: u32,
    /// Its name.
    #[serde(default)]
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    #[schemars(with = "String")]
    pub kind: FieldType,
    /// A record's fields.
    #[serde(default, alias = "record_fields", skip_serializing_if = "is_default")]
    pub record_fields: Vec<Template>,
    /// An enum's values.
    #[serde(default, alias = "enum_values", skip_serializing_if = "is_default")]
    pub enum_values: Vec<EnumValue>,
    /// What an array holds; strings, if it does not say.
    #[serde(alias = "array_items", skip_serializing_if = "is_default")]
    pub array_items: Option<Box<Template>>,
    /// What a map holds; strings, if it does not say.
    #[serde(alias = "map_items", skip_serializing_if = "is_default")]
    pub map_items: Option<Box<Template>>,
    /// The name by which other records of the template can take this one's shape.
    #[serde(alias = "type_id", skip_serializing_if = "is_default")]
    pub type_id: Option<String>,
    /// The record whose shape this one takes.
    #[serde(alias = "type_ref", skip_serializing_if = "is_default")]
    pub type_ref: Option<String>,
    /// What a value must keep to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constraints: Constraints,
    /// What people are told of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub annotations: Annotations,
}

/// The type of a field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum FieldType {
    /// Text.
    #[default]
    String,
    /// A whole number of 64 bits.
    Int,
    /// Any number.
    Double,
    /// True or false.
    Bool,
    /// An instant, stored in UTC.
    Datetime,
    /// One of a list of names.
    Enum,
    /// A list.
    Array,
    /// Values under any keys.
    Map,
    /// Named fields, and no others.
    Record,
}

const FIELD_TYPES: [(&str, FieldType); 13] = [
    ("string", FieldType::String),
    ("int", FieldType::Int),
    ("double", FieldType::Double),
    ("bool", FieldType::Bool),
    ("datetime", FieldType::Datetime),
    ("enum", FieldType::Enum),
    ("array", FieldType::Array),
    ("map", FieldType::Map),
    ("record", FieldType::Record),
    ("integer", FieldType::Int),
    ("number", FieldType::Double),
    ("boolean", FieldType::Bool),
    ("timestamp", FieldType::Datetime),
];

impl TryFrom<String> for FieldType {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let found = FIELD_TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        let known = FIELD_TYPES[..9].iter().map(|(name, _)| *name);
        found.map(|(_, kind)| *kind).ok_or_else(|| Invalid::unknown("field type", &text, known))
    }
}

impl std::fmt::Display for FieldType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(FIELD_TYPES.iter().find(|(_, kind)| kind == self).map_or("", |(name, _)| name))
    }
}

/// One value of an enum.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnumValue {
    /// Its number, which never changes. With 0, one is chosen.
    #[serde(default)]
    pub index: u32,
    /// What data holds.
    pub name: String,
    /// Why it should no longer be used.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deprecated: String,
}

/// What a field's value must keep to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    /// Whether it must be there.
    pub required: bool,
}

/// What people are told of a field. None of it restricts data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Annotations {
    /// Why it should no longer be used.
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: String,
    /// Its label.
    #[serde(alias = "display_name", skip_serializing_if = "is_default")]
    pub display_name: String,
    /// What it means.
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// Its place in a form.
    #[serde(alias = "display_order", skip_serializing_if = "is_default")]
    pub display_order: i32,
    /// `richText`, `url` or `resource`.
    #[serde(alias = "string_type", skip_serializing_if = "is_default")]
    pub string_type: String,
    /// Values to suggest.
    #[serde(alias = "string_values", skip_serializing_if = "is_default")]
    pub string_values: Vec<String>,
}

impl Template {
    /// What an array or a map holds, if it says.
    pub fn items(&self) -> Option<&Self> {
        self.array_items.as_deref().or(self.map_items.as_deref())
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.record_fields.iter().chain(self.items())
    }

    /// The record whose shape this one has.
    pub fn resolved<'a>(&'a self, root: &'a Self) -> Result<&'a Self, Invalid> {
        let Some(id) = &self.type_ref else { return Ok(self) };
        root.find(id).ok_or_else(|| {
            Invalid::new(format!("it refers to the record `{id}`, but no record has that id"))
        })
    }

    fn find(&self, id: &str) -> Option<&Self> {
        if self.type_id.as_deref() == Some(id) {
            return Some(self);
        }
        self.children().find_map(|child| child.find(id))
    }
}
