//! Aspect types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::is_default;
use crate::template::is_blank;
use crate::type_name::as_resource;
use crate::{AspectData, ColumnPath, Invalid, Template, TypeName, limits};

/// The shape of an aspect, and who may put it where.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AspectType {
    /// Its name.
    #[serde(serialize_with = "as_resource::aspect")]
    pub name: TypeName,
    /// Its title.
    #[serde(default, alias = "display_name", skip_serializing_if = "is_default")]
    pub display_name: String,
    /// What it is for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// Its labels.
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: BTreeMap<String, String>,
    /// Whether it holds an entry's data, and not only metadata.
    #[serde(default, alias = "data_classification", skip_serializing_if = "is_default")]
    pub data_classification: DataClassification,
    /// Whether it drifts by itself, and so stays out of the change log and the search index.
    #[serde(default, skip_serializing_if = "is_default")]
    pub volatile: bool,
    /// Whether only a source may write it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restricted: bool,
    /// What it may be put on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub placement: Placement,
    /// The shape of its data.
    #[serde(alias = "metadata_template")]
    pub metadata_template: Template,
}

/// Whether an aspect holds an entry's data.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(extend("x-enum-numbers" = [0, 1]))]
pub enum DataClassification {
    /// It does not.
    #[default]
    #[serde(rename = "DATA_CLASSIFICATION_UNSPECIFIED")]
    Metadata,
    /// It does. No type can require it, and its words are not indexed.
    MetadataAndData,
}

/// What an aspect may be put on.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    /// An entry, a column or a link.
    #[default]
    Anywhere,
    /// An entry itself.
    Entry,
    /// A column.
    Column,
    /// A link.
    Link,
}

impl Placement {
    pub(crate) fn at(path: &ColumnPath) -> Self {
        if path.is_entry() { Self::Entry } else { Self::Column }
    }

    pub(super) fn allow(self, place: Self) -> Result<(), Invalid> {
        match self {
            Self::Anywhere => Ok(()),
            only if only == place => Ok(()),
            Self::Entry => Err(Invalid::new("it belongs on an entry itself")),
            Self::Column => Err(Invalid::new("it belongs on a column")),
            Self::Link => Err(Invalid::new("it belongs on a link")),
        }
    }
}

impl AspectType {
    /// Whether it may be put on this column or, with the empty path, on an entry itself.
    pub fn fits(&self, path: &ColumnPath) -> bool {
        self.placement.allow(Placement::at(path)).is_ok()
    }

    /// Whether its aspects hold an entry's data.
    pub fn holds_data(&self) -> bool {
        self.data_classification == DataClassification::MetadataAndData
    }

    pub(crate) fn check(&self, place: Placement, json: &str) -> Result<AspectData, Invalid> {
        self.parse(place, json).map(|value| AspectData::from(&value))
    }

    /// Whether checked data says nothing, so that writing it clears the aspect.
    pub fn is_cleared_by(&self, data: &AspectData) -> bool {
        let content: &[&str] = match self.name.id() {
            "overview" => &["content", "links"],
            "contacts" => &["identities"],
            _ => return false,
        };
        let data: Value = data.read().unwrap_or_default();
        self.name.is_system() && content.iter().all(|field| is_blank(&data[field]))
    }

    /// Refuses checked data with an empty value in a required field. Only new values are held to
    /// this, so that none that is stored stops showing. System types are not: SQLite has columns
    /// whose `dataType` is empty.
    pub fn refuse_blanks(&self, data: &AspectData) -> Result<(), Invalid> {
        if self.name.is_system() {
            return Ok(());
        }
        let template = &self.metadata_template;
        template
            .refuse_blanks(template, &data.read().unwrap_or_default())
            .map_err(|error| error.within(format_args!("aspect `{}`", self.name.id())))
    }

    pub(crate) fn parse(&self, place: Placement, json: &str) -> Result<Value, Invalid> {
        let parse = || {
            self.placement.allow(place)?;
            let limit =
                if self.name.is("schema") { limits::ENTRY_BYTES } else { limits::ASPECT_BYTES };
            limits::at_most("its data", json.len(), limit, "bytes")?;
            let mut value: Value = serde_json::from_str(json)
                .map_err(|error| Invalid::new(format!("not valid JSON: {error}")))?;
            self.metadata_template.normalize(&mut value)?;
            value.sort_all_objects();
            Ok(value)
        };
        parse().map_err(|error: Invalid| error.within(format_args!("aspect `{}`", self.name.id())))
    }

    pub(super) fn check_update(&self, old: &Self) -> Result<(), Invalid> {
        let problem = if self.data_classification != old.data_classification {
            "its data classification can't change"
        } else if self.volatile != old.volatile {
            "whether it is volatile can't change"
        } else if self.restricted && !old.restricted {
            "it can't become restricted"
        } else if self.placement.allow(old.placement).is_err() {
            "what it may be put on can't be narrowed"
        } else {
            return self.metadata_template.check_update(&old.metadata_template);
        };
        Err(Invalid::new(problem))
    }
}
