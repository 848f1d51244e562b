//! The parts of `manifest.json` that are kept. Templates, macros and doc blocks, most of its size, are not.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tributary_sdk::Result;

use crate::artifact::{Artifact, Metadata};
use crate::meta::Meta;
use crate::owner::Owners;
use crate::shapes::{null_as_default, values};

/// The sections that list resources.
const RESOURCES: [&str; 3] = ["nodes", "sources", "exposures"];

pub struct Manifest {
    pub metadata: Metadata,
    /// Resources of every kind, under their unique ids.
    pub nodes: BTreeMap<String, Box<Node>>,
    pub groups: Vec<Group>,
}

impl Manifest {
    pub fn read(file: Artifact) -> Result<Self> {
        let mut nodes = BTreeMap::new();
        let mut groups = Vec::new();
        let metadata = file.read(&RESOURCES, |section, reader| {
            match section {
                "groups" => groups.extend(reader.map::<Group>()?.into_values()),
                _ if RESOURCES.contains(&section) => nodes.append(&mut reader.map()?),
                _ => reader.skip()?,
            }
            Ok(())
        })?;
        Ok(Self { metadata, nodes, groups })
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResourceType {
    Model,
    Seed,
    Snapshot,
    Source,
    Exposure,
    Test,
    /// Analyses, hooks, and whatever a later dbt adds.
    #[serde(other)]
    Other,
}

/// Any resource. An enum tagged by `resource_type` would have serde hold each one's code in memory,
/// and lose the place of an error.
#[derive(Deserialize)]
pub struct Node {
    pub resource_type: ResourceType,
    pub name: String,
    pub package_name: String,
    pub description: Option<String>,
    pub original_file_path: Option<String>,
    pub relation_name: Option<String>,
    pub database: Option<String>,
    pub schema: Option<String>,
    pub alias: Option<String>,
    #[serde(default)]
    pub config: Config,
    #[serde(default)]
    pub tags: Box<[String]>,
    #[serde(default)]
    pub meta: Meta,
    #[serde(default)]
    pub depends_on: DependsOn,
    #[serde(default, deserialize_with = "values")]
    pub columns: Box<[Column]>,

    // Of a model.
    #[serde(default, deserialize_with = "null_as_default")]
    pub constraints: Box<[Constraint]>,
    pub language: Option<String>,
    /// Its SQL, if the run that wrote the manifest compiled it.
    pub compiled_code: Option<String>,
    pub checksum: Option<Checksum>,
    pub access: Option<String>,
    pub group: Option<String>,
    pub version: Option<Version>,
    pub latest_version: Option<Version>,
    pub deprecation_date: Option<String>,

    // Of a source's table.
    pub identifier: Option<String>,
    pub source_name: Option<String>,
    pub source_description: Option<String>,
    #[serde(default)]
    pub source_meta: Meta,
    pub loader: Option<String>,

    // Of an exposure.
    #[serde(rename = "type")]
    pub exposure_type: Option<String>,
    pub label: Option<String>,
    pub maturity: Option<String>,
    pub url: Option<String>,
    #[serde(default)]
    pub owner: Owners,

    // Of a generic test.
    pub test_metadata: Option<Box<TestMetadata>>,
    pub attached_node: Option<String>,
    pub column_name: Option<String>,
}

/// Of a resource's file.
#[derive(Deserialize)]
pub struct Checksum {
    pub checksum: Option<String>,
}

impl Node {
    pub fn is_ephemeral(&self) -> bool {
        self.materialization() == Some("ephemeral")
    }

    pub fn materialization(&self) -> Option<&str> {
        // Fusion gives a seed none.
        given(&self.config.materialized)
            .or((self.resource_type == ResourceType::Seed).then_some("seed"))
    }

    /// Each `meta` that applies to it. A later one overrides an earlier one.
    pub fn metas(&self) -> [&Meta; 3] {
        [&self.source_meta, &self.meta, &self.config.meta]
    }
}

#[derive(Default, Deserialize)]
pub struct Config {
    pub enabled: Option<bool>,
    pub materialized: Option<String>,
    #[serde(default)]
    pub meta: Meta,
    pub contract: Option<Contract>,
    #[serde(rename = "where")]
    pub row_filter: Option<String>,
    pub severity: Option<String>,
    pub error_if: Option<String>,
}

#[derive(Deserialize)]
pub struct Contract {
    #[serde(default)]
    pub enforced: bool,
}

#[derive(Default, Deserialize)]
pub struct DependsOn {
    #[serde(default)]
    pub nodes: Box<[String]>,
}

/// A model's version, which its YAML gives as a number or as text.
#[derive(PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct Version(pub String);

impl From<Value> for Version {
    fn from(value: Value) -> Self {
        Self(value.as_str().map_or_else(|| value.to_string(), String::from))
    }
}

/// A column, as it is documented.
#[derive(Deserialize)]
pub struct Column {
    pub name: String,
    pub description: Option<String>,
    pub data_type: Option<String>,
    pub quote: Option<bool>,
    #[serde(default)]
    pub constraints: Box<[Constraint]>,
    #[serde(default)]
    pub tags: Box<[String]>,
    #[serde(default)]
    pub meta: Meta,
}

#[derive(Deserialize)]
pub struct Constraint {
    #[serde(rename = "type")]
    pub kind: ConstraintKind,
    pub name: Option<String>,
    /// Empty if it is on a column.
    #[serde(default, deserialize_with = "null_as_default")]
    pub columns: Vec<String>,
    /// A `ref` or a `source` after `dbt parse`, and a relation's name once the model is compiled.
    pub to: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub to_columns: Vec<String>,
    /// The older form of a foreign key: `schema.table (column)`.
    pub expression: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConstraintKind {
    NotNull,
    Unique,
    PrimaryKey,
    ForeignKey,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct TestMetadata {
    pub name: String,
    pub namespace: Option<String>,
    #[serde(default)]
    pub kwargs: TestArguments,
}

/// A project's own tests may give these names to values of any shape.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TestArguments {
    pub model: Value,
    pub column_name: Value,
    pub to: Value,
    pub field: Value,
    pub combination_of_columns: Value,
}

#[derive(Deserialize)]
pub struct Group {
    pub name: String,
    #[serde(default)]
    pub owner: Owners,
}

/// dbt writes both null and empty text for what was not said.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
