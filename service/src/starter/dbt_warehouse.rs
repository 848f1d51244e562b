//! Choosing the source whose tables a dbt project builds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;
use tributary_model::SourceName;

use crate::config::{Config, Warehouse};

/// The source whose tables a new dbt source describes.
#[derive(Clone)]
pub enum WarehouseChoice {
    /// Only this one fits, so `describes` names it.
    One(SourceName),
    /// It may be any of these, so a person must add `describes`. The list is empty if none fits.
    Undecided(Vec<SourceName>),
}

/// Where a project's manifest says that its tables are.
pub(super) struct DbtTarget {
    adapter: String,
    /// Those that it builds in. Its sources' tables may be anywhere.
    databases: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Manifest {
    metadata: ManifestMetadata,
    nodes: BTreeMap<String, ManifestNode>,
}

#[derive(Deserialize)]
struct ManifestMetadata {
    adapter_type: Option<String>,
}

#[derive(Deserialize)]
struct ManifestNode {
    resource_type: String,
    database: Option<String>,
    schema: Option<String>,
}

enum WarehouseFit {
    Yes,
    No,
    Unknown,
}

impl DbtTarget {
    pub(super) fn read(manifest: &Path) -> std::io::Result<Self> {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let mut reader = BufReader::new(File::open(manifest)?);
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        let Manifest { metadata, nodes } = serde_json::from_reader(reader)?;
        let adapter = metadata.adapter_type.unwrap_or_default();
        // What MySQL calls a database, dbt calls a schema.
        let is_mysql = system_of(&adapter) == "mysql";
        let databases = nodes
            .into_values()
            .filter(|node| matches!(node.resource_type.as_str(), "model" | "seed" | "snapshot"))
            .filter_map(|node| if is_mysql { node.schema } else { node.database })
            .filter(|database| !database.is_empty())
            .collect();
        Ok(Self { adapter, databases })
    }

    fn fit(&self, warehouse: &Warehouse) -> WarehouseFit {
        let fits = match warehouse {
            Warehouse::Unknown => return WarehouseFit::Unknown,
            Warehouse::Server { system, database } => {
                let is_built_in = |name| self.databases.is_empty() || self.databases.contains(name);
                *system == system_of(&self.adapter) && database.as_ref().is_none_or(is_built_in)
            }
            Warehouse::Driver(library) => {
                let file = Path::new(library).file_name().unwrap_or_default().to_string_lossy();
                !self.adapter.is_empty() && file.to_lowercase().contains(system_of(&self.adapter))
            }
        };
        if fits { WarehouseFit::Yes } else { WarehouseFit::No }
    }
}

/// The system that an adapter talks to, as a source's URL or the name of an ADBC driver has it.
fn system_of(adapter: &str) -> &str {
    match adapter {
        "postgres" | "redshift" => "postgresql",
        "mariadb" | "mysql5" => "mysql",
        "spark" => "hive",
        "sqlserver" => "mssql",
        other => other,
    }
}

impl WarehouseChoice {
    /// Production and staging have the same tables, so nothing is chosen while a second source may fit.
    /// Without a manifest, any may.
    pub(super) fn choose(target: Option<&DbtTarget>, config: &Config) -> Self {
        let mut candidates = Vec::new();
        let mut is_certain = true;
        for (name, warehouse) in config.warehouses() {
            match target.map_or(WarehouseFit::Unknown, |target| target.fit(&warehouse)) {
                WarehouseFit::No => continue,
                WarehouseFit::Unknown => is_certain = false,
                WarehouseFit::Yes => {}
            }
            candidates.push(name.clone());
        }
        match &candidates[..] {
            [only] if is_certain => Self::One(only.clone()),
            _ => Self::Undecided(candidates),
        }
    }
}
