//! The connector on the SDK's fake host, with files in the shape of dbt's.

mod addresses;
mod columns;
mod files;
mod fusion;
mod keys;
mod owners;
mod resources;

use serde_json::{Map, Value, json};
use tributary_sdk::testing::{Host, Synced};

use crate::Dbt;

/// A manifest of these resources, each given as its unique id and what sets it apart.
fn manifest(adapter: &str, resources: Value) -> Value {
    let mut manifest = json!({
        "metadata": {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "dbt_version": "1.11.0", "invocation_id": "run-1", "adapter_type": adapter,
        },
        "nodes": {}, "sources": {}, "exposures": {},
    });
    for (unique_id, own) in resources.as_object().unwrap() {
        let parts: Vec<_> = unique_id.split('.').collect();
        let mut node =
            json!({"resource_type": parts[0], "package_name": parts[1], "name": parts[2]});
        let section = match parts[0] {
            "source" => {
                (node["source_name"], node["name"]) = (parts[2].into(), parts[3].into());
                "sources"
            }
            "exposure" => "exposures",
            _ => "nodes",
        };
        node.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        if let Some(columns) = own["columns"].as_array() {
            node["columns"] = in_order(columns.iter().cloned());
        }
        manifest[section][unique_id] = node;
    }
    manifest
}

/// A catalog of these tables, each given as its unique id and pairs of a column and its type.
fn catalog(tables: Value) -> Value {
    let mut catalog = json!({
        "metadata": {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json",
            "invocation_id": "run-1", "generated_at": "2025-03-01T06:00:00Z",
        },
        "nodes": {}, "sources": {}, "errors": null,
    });
    for (unique_id, columns) in tables.as_object().unwrap() {
        let columns = columns.as_array().unwrap().iter().enumerate().map(|(index, column)| {
            json!({"name": column[0], "type": column[1], "comment": column[2], "index": index})
        });
        let section = if unique_id.starts_with("source.") { "sources" } else { "nodes" };
        // Backwards, since only `index` gives their order.
        catalog[section][unique_id] = json!({"columns": in_order(columns.rev())});
    }
    catalog
}

/// An object whose values keep this order, though `Value` sorts its keys.
fn in_order(values: impl Iterator<Item = Value>) -> Value {
    Map::from_iter(values.enumerate().map(|(index, value)| (format!("{index:03}"), value))).into()
}

fn host(manifest: &Value, catalog: Option<&Value>) -> Host {
    let mut host = Host::new();
    host.file("manifest.json", manifest.to_string());
    if let Some(catalog) = catalog {
        host.file("catalog.json", catalog.to_string());
    }
    host
}

/// A first sync, without the lines that every entry has.
fn check(adapter: &str, resources: Value, tables: Option<Value>) -> String {
    brief(&host(&manifest(adapter, resources), tables.map(catalog).as_ref()).sync::<Dbt>())
}

fn brief(synced: &Synced) -> String {
    let routine = [
        "package ",
        "  system",
        "  platform",
        "  stable id",
        "  fully",
        "  resource",
        "  addresses",
        "listed",
    ];
    let text = synced.to_string();
    let lines = text.lines().filter(|line| !routine.iter().any(|start| line.starts_with(start)));
    lines.collect::<Vec<_>>().join("\n")
}
