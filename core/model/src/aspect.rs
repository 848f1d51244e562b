//! An aspect's key, and its data in the form that is stored.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{ColumnPath, TypeName};

/// Which aspect of an entry: `dataplex-types.global.overview@Schema.total`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct AspectKey {
    /// The aspect's type.
    pub aspect_type: TypeName,
    /// The column that it is on, if any.
    pub path: ColumnPath,
}

impl AspectKey {
    /// The key of a system aspect on the entry itself.
    pub fn system(id: &str) -> Self {
        Self { aspect_type: id.into(), path: ColumnPath::default() }
    }

    /// The key of an aspect on the entry itself.
    pub fn of(aspect_type: &TypeName) -> Self {
        Self { aspect_type: aspect_type.clone(), path: ColumnPath::default() }
    }

    /// Whether this is the key of the entry's schema.
    pub fn is_schema(&self) -> bool {
        self.aspect_type.is("schema") && self.path.is_entry()
    }

    /// The short form that people read: `overview@total`.
    pub fn short(&self) -> String {
        let at = if self.path.is_entry() { "" } else { "@" };
        format!("{}{at}{}", self.aspect_type.id(), self.path)
    }
}

impl From<String> for AspectKey {
    fn from(text: String) -> Self {
        let (aspect_type, path) = text.split_once('@').unwrap_or((&text, ""));
        Self { aspect_type: aspect_type.into(), path: ColumnPath::from_dataplex(path) }
    }
}

impl fmt::Display for AspectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = if self.path.is_entry() { "" } else { "@" };
        write!(f, "{}{at}{}", self.aspect_type, self.path.dataplex())
    }
}

impl Serialize for AspectKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Checked data as compact JSON with sorted keys, so that equal data is equal text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AspectData(Arc<str>);

impl AspectData {
    /// Data as [`Self::as_str`] gave it.
    pub fn stored(json: &str) -> Self {
        Self(json.into())
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The data as a type of the reader's choosing, if it has that shape.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(&self.0).ok()
    }
}

impl From<&Value> for AspectData {
    fn from(value: &Value) -> Self {
        // `Display` goes through a formatter, which takes twice as long.
        Self(serde_json::to_string(value).unwrap_or_default().into())
    }
}

impl Serialize for AspectData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(&self.0).map_err(serde::ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for AspectData {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(|raw| Self::stored(raw.get()))
    }
}
