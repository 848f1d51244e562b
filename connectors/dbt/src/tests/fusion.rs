//! Where Fusion's manifests differ from dbt Core's. `tests/cli/dbt.rs` has one that Fusion wrote.

use super::*;

#[test]
fn version_20_and_null_lists_read_as_dbt_cores_manifest_does() {
    let written = |version: &str, none: Value, seed_config: Value| {
        let key = json!([{"type": "primary_key", "columns": none, "to_columns": none}]);
        let resources = json!({
            "model.shop.a": {"constraints": none, "columns": [{"name": "id", "constraints": key}]},
            "seed.shop.b": {"config": seed_config},
        });
        manifest("snowflake", resources).to_string().replace("v12", version)
    };
    let sync = |text: String| Host::new().file("manifest.json", text).sync::<Dbt>();
    let core = sync(written("v12", json!([]), json!({"materialized": "seed"})));
    let fusion = sync(written("v20", json!(null), json!({"meta": null})));
    assert_eq!(fusion.to_string(), core.to_string());
    let schema = fusion.aspect("packages/shop/models/a", "schema");
    assert_eq!(schema["primaryKey"]["fields"], json!(["ID"]));
}
