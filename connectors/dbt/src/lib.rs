//! Catalogs a dbt project from the files that dbt writes: its models, seeds, snapshots, sources and
//! exposures, with their docs, owners, keys and lineage.

mod artifact;
mod columns;
mod cursor;
mod data_type;
mod entries;
mod json;
mod keys;
mod manifest;
mod meta;
mod owner;
mod project;
mod reference;
mod relation;
mod shapes;
mod target;
#[cfg(test)]
mod tests;
mod types;
mod warehouse;

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_sdk::types::Type;
use tributary_sdk::{Connector, Emitter, Result, Scope, Status};

use crate::cursor::Cursor;
use crate::manifest::Manifest;
use crate::project::Project;
use crate::target::Target;
use crate::warehouse::Warehouse;

/// A source's `options`.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// Where dbt writes, if the source's `path` is the project's folder.
    target_path: String,
    /// Whether to take columns and their types from `catalog.json`.
    catalog: CatalogUse,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CatalogUse {
    /// If it is there.
    Optional,
    /// Without it, the run is partial and the stored columns stay.
    Required,
    /// Only the documented columns are listed.
    Ignored,
}

impl Default for Options {
    fn default() -> Self {
        Self { target_path: "target".into(), catalog: CatalogUse::Optional }
    }
}

struct Dbt;

impl Connector for Dbt {
    const NAME: &str = "dbt";
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    const CAPABILITIES: &[&str] = &["files"];
    type Options = Options;

    fn types() -> Vec<Type> {
        types::all()
    }

    fn check(options: Options) -> Result<Vec<String>> {
        let Target { manifest, catalog } = Target::open(&options)?;
        let project = Project::new(Manifest::read(manifest)?);
        let warehouse = Warehouse::read(catalog)?;
        Ok(vec![project.summary(), warehouse.summary(&project.metadata)])
    }

    fn sync(options: Options, out: &mut Emitter) -> Result<()> {
        let target = Target::open(&options)?;
        let (mut cursor, stamps) = (Cursor::load(), target.stamps());
        if stamps.is_some() && stamps == cursor.stamps {
            out.mark_scope(Scope::top(), Status::Unchanged);
        } else {
            // All of it is read before anything is reported, so a broken manifest changes nothing.
            let project = Project::new(Manifest::read(target.manifest)?);
            // Docs and lineage are worth having even when the columns can't be read.
            let warehouse = Warehouse::read(target.catalog).unwrap_or_else(Warehouse::unreadable);
            cursor.coverage = entries::report(&project, &warehouse, &cursor.coverage, out);
            cursor.stamps = stamps;
        }
        cursor.coverage.warn_of_gaps();
        cursor.save()
    }
}

tributary_sdk::export!(Dbt);
