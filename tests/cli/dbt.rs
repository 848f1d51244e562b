//! `init` of a dbt project, and a manifest that Fusion wrote. `servers::dbt` runs real dbt.

use serde_json::{Value, json};

use crate::project::Project;

const PRODUCTION: &str = "postgres://reader@127.0.0.1:1/dw";

/// A folder `shop` with a dbt project in it, for which dbt has not run.
fn unbuilt() -> Project {
    let project = Project::empty();
    std::fs::create_dir(project.path("shop")).unwrap();
    project.write("shop/dbt_project.yml", "name: shop\n");
    project
}

/// Writes a manifest whose one model is `dw.marts.orders`, and whose one source is in `raw`.
fn build(project: &Project, folder: &str, adapter: &str) {
    let manifest = json!({
        "metadata": {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "adapter_type": adapter,
        },
        "nodes": {"model.shop.orders": {
            "resource_type": "model", "package_name": "shop", "name": "orders",
            "database": "dw", "schema": "marts",
        }},
        "sources": {"source.shop.till.sales": {
            "resource_type": "source", "package_name": "shop", "source_name": "till", "name": "sales",
            "database": "raw", "schema": "till",
        }},
        "exposures": {},
    });
    std::fs::create_dir_all(project.path(folder)).unwrap();
    project.write(&format!("{folder}/manifest.json"), manifest.to_string());
}

fn built(adapter: &str) -> Project {
    let project = unbuilt();
    build(&project, "shop/target", adapter);
    project
}

/// A key of the source that `init` added.
fn written(project: &Project, key: &str) -> Option<String> {
    let file: toml::Table =
        String::from_utf8(project.read("catalog.toml")).unwrap().parse().unwrap();
    Some(file["sources"]["dbt"].get(key)?.as_str()?.into())
}

fn sql_sources(sources: &[(&str, &str)]) -> String {
    let table = |(name, url): &(&str, &str)| {
        format!("[sources.{name}]\nconnector = 'sql'\nurl = '{url}'\n")
    };
    sources.iter().map(table).collect()
}

#[test]
fn init_takes_the_project_its_target_folder_or_its_manifest() {
    for (given, path) in [
        ("shop", "shop"),
        ("shop/dbt_project.yml", "shop"),
        ("shop/target", "shop/target"),
        ("shop/target/manifest.json", "shop/target"),
        ("kept ${X}/manifest.json", "kept $${X}/manifest.json"),
    ] {
        let project = built("postgres");
        build(&project, "kept ${X}", "postgres");
        project.run(&["init", given]).exits(0).says("Next: tributary sync").says("describes = ");
        assert_eq!(written(&project, "path").unwrap(), path);
        assert_eq!(project.sync(0), "created 4", "{given}");
    }
}

#[test]
fn init_follows_a_target_path_and_a_configuration_in_another_folder() {
    let mut project = unbuilt();
    project.write("shop/dbt_project.yml", "name: shop\ntarget-path: \"out/prod\"  # not target\n");
    build(&project, "shop/out/prod", "postgres");
    project.run(&["init", "shop", "--config", "elsewhere/catalog.toml"]).exits(0);
    project.env.push(("TRIBUTARY_CONFIG", "elsewhere/catalog.toml".into()));
    assert_eq!(project.sync(0), "created 4");
}

#[test]
fn a_project_with_no_manifest_is_added_and_told_what_to_run() {
    for given in ["shop", "shop/target", "shop/target/manifest.json"] {
        let project = unbuilt();
        project.write("catalog.toml", sql_sources(&[("warehouse", PRODUCTION)]));
        project
            .run(&["init", given])
            .exits(0)
            .says("there is no file shop/target/manifest.json")
            .says("Next: run `dbt docs generate` in the project, and then tributary sync dbt")
            .says("describes = \"warehouse\"");
        assert_eq!(written(&project, "describes"), None);
        build(&project, "shop/target", "postgres");
        assert_eq!(project.sync_with(&["dbt"], 0), "created 4");
    }
}

#[test]
fn describes_is_filled_in_only_if_exactly_one_source_fits() {
    let others = [
        ("app", "mysql://reader@127.0.0.1:1/marts"),
        ("file", "sqlite:dw.db"),
        ("raw", "postgres://reader@127.0.0.1:1/raw"),
    ];
    let production = ("production", PRODUCTION);
    for (adapter, more, chosen, candidates) in [
        ("postgres", &[production][..], json!("production"), Value::Null),
        (
            "postgres",
            &[production, ("staging", "postgres://127.0.0.1:1/dw_2")],
            json!("production"),
            Value::Null,
        ),
        (
            "postgres",
            &[("server", "postgres://reader:${UNSET}@127.0.0.1:1")],
            json!("server"),
            Value::Null,
        ),
        ("mariadb", &[production], json!("app"), Value::Null),
        (
            "postgres",
            &[production, ("staging", "postgres://127.0.0.1:2/dw")],
            Value::Null,
            json!(["production", "staging"]),
        ),
        (
            "postgres",
            &[production, ("staging", "${UNSET}")],
            Value::Null,
            json!(["production", "staging"]),
        ),
        (
            "postgres",
            &[("staging", "postgres://127.0.0.1:1/${UNSET}")],
            Value::Null,
            json!(["staging"]),
        ),
        ("snowflake", &[production], Value::Null, json!([])),
    ] {
        let project = built(adapter);
        project.write("catalog.toml", sql_sources(&others) + &sql_sources(more));
        let report = project.json(&["init", "shop"]);
        assert_eq!(
            (&report["describes"], &report["candidates"]),
            (&chosen, &candidates),
            "{more:?}"
        );
        assert_eq!(json!(written(&project, "describes")), chosen);
    }
}

#[test]
fn a_driver_or_a_metastore_fits_its_adapter() {
    for (adapter, chosen) in [("duckdb", "local"), ("spark", "metastore")] {
        let project = built(adapter);
        project.write(
            "catalog.toml",
            "[sources.local]\nconnector = 'sql'\ntrusted = true\ndriver = 'lib/libduckdb.so'\n\
             [sources.cloud]\nconnector = 'sql'\ntrusted = true\ndriver = 'duckdb/snowflake.so'\n\
             [sources.metastore]\nconnector = 'hive'\nurl = 'thrift://127.0.0.1:1'\n",
        );
        project
            .run(&["init", "shop"])
            .exits(0)
            .says(&format!("It describes the tables of {chosen}."));
    }
}

#[test]
fn with_production_and_staging_init_says_which_line_to_add() {
    let project = built("postgres");
    let sources = [("production", PRODUCTION), ("staging", "postgres://reader@127.0.0.1:2/dw")];
    project.write("catalog.toml", sql_sources(&sources));
    let lines = "[sources.dbt]:\n  describes = \"production\"\n  describes = \"staging\"\n";
    project.run(&["init", "shop"]).exits(0).says(lines);
}

#[test]
fn what_is_no_new_dbt_project_changes_nothing() {
    let project = built("postgres");
    project.run(&["init", "shop"]).exits(0);
    let before = project.read("catalog.toml");
    std::fs::create_dir(project.path("shop/models")).unwrap();
    project.write("package.json", "{}");
    for (given, code, why) in [
        ("./shop/target/manifest.json", 1, "already has this dbt project, as the source `dbt`"),
        ("shop/models", 2, "is a folder with no dbt_project.yml or manifest.json"),
        ("package.json", 2, "can't read package.json as a dbt manifest"),
    ] {
        project.run(&["init", given]).exits(code).says(why);
        assert_eq!(project.read("catalog.toml"), before);
    }
}

#[test]
fn a_manifest_that_fusion_wrote_is_read() {
    let project = Project::empty();
    std::fs::copy("tests/fixtures/dbt/fusion-manifest.json", project.path("fusion.json")).unwrap();
    project.run(&["init", "fusion.json"]).exits(0);
    project.run(&["check"]).exits(0).says("dbt 2.0.0-alpha.4 on duckdb");
    assert_eq!(project.sync(0), "created 14");
    assert_eq!(project.joins().len(), 3);
    assert!(project.dependencies().contains(&"shop.stg_sales -> shop.till.sales".into()));
    let takings = |aspect_type| project.aspect("takings_v2", aspect_type);
    assert_eq!(takings("addresses"), json!({"names": ["table:shop.main.takings_v2"]}));
    assert_eq!(takings("schema")["primaryKey"]["fields"], json!(["sold_on", "plant_id"]));
    assert_eq!(takings("contacts")["identities"][0]["id"], "finance@example.com");
    assert_eq!(project.description("takings_v2@amount").unwrap(), "In euros, with tax.");
    project.run(&["connector", "test"]).exits(0);
}
