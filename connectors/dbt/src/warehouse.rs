//! What `catalog.json` says of the columns that are really in the warehouse.

use std::collections::BTreeMap;

use serde::Deserialize;
use tributary_sdk::{Error, Result};

use crate::artifact::{Artifact, Metadata};
use crate::shapes::values;

/// The sections that list tables.
const TABLES: [&str; 2] = ["nodes", "sources"];

#[derive(Deserialize)]
struct Table {
    #[serde(deserialize_with = "values")]
    columns: Box<[Column]>,
}

#[derive(Deserialize)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub comment: Option<String>,
    index: i64,
}

#[derive(Default)]
pub struct Warehouse {
    metadata: Option<Metadata>,
    tables: BTreeMap<String, Table>,
    /// Why a table may be missing from `tables` though it exists.
    trouble: Option<String>,
}

impl Warehouse {
    pub fn read(catalog: Result<Option<Artifact>>) -> Result<Self> {
        let Some(catalog) = catalog? else { return Ok(Self::default()) };
        let mut tables = BTreeMap::<String, Table>::new();
        let mut errors: Option<Vec<String>> = None;
        let metadata = catalog.read(&TABLES, |section, reader| {
            match section {
                "errors" => errors = reader.value()?,
                _ if TABLES.contains(&section) => tables.append(&mut reader.map()?),
                _ => reader.skip()?,
            }
            Ok(())
        })?;
        for table in tables.values_mut() {
            table.columns.sort_by_key(|column| column.index);
        }
        // A driver's own words may quote a login, so they stay in the file.
        let trouble = errors.filter(|errors| !errors.is_empty()).map(|_| {
            "dbt could not read all of the warehouse; see `errors` in catalog.json".into()
        });
        Ok(Self { metadata: Some(metadata), tables, trouble })
    }

    pub fn unreadable(error: Error) -> Self {
        Self { trouble: Some(error.to_string()), ..Self::default() }
    }

    /// A resource's columns, in order, if they are listed.
    pub fn columns(&self, unique_id: &str) -> Option<&[Column]> {
        self.tables.get(unique_id).map(|table| &*table.columns)
    }

    /// Why a resource's columns are not listed, if an error may be the reason.
    pub fn trouble(&self, unique_id: &str) -> Option<&str> {
        self.trouble.as_deref().filter(|_| !self.tables.contains_key(unique_id))
    }

    pub fn summary(&self, manifest: &Metadata) -> String {
        let Some(metadata) = &self.metadata else {
            return "no catalog.json is read, so only documented columns are known".into();
        };
        let mut line = format!("catalog.json: relations: {}", self.tables.len());
        if metadata.invocation_id != manifest.invocation_id {
            let time = metadata.generated_at.as_deref().unwrap_or("an unknown time");
            line += &format!("; from another run than the manifest, at {time}");
        }
        if let Some(trouble) = &self.trouble {
            line += &format!("; {trouble}");
        }
        line
    }
}
