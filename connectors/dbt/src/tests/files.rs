//! Finding the files, skipping unchanged ones, and keeping the catalog whole when they are broken.

use insta::assert_snapshot;
use tributary_sdk::{Error, ErrorKind};

use super::*;

const A: &str = "packages/shop/models/a";

fn two_models() -> Value {
    let to_a = json!([{"type": "foreign_key", "to": "ref('a')", "to_columns": ["id"]}]);
    let resources = json!({
        "model.shop.a": {"description": "First."},
        "model.shop.b": {
            "columns": [{"name": "a_id", "constraints": to_a}],
            "depends_on": {"nodes": ["model.shop.a"]},
        },
    });
    manifest("duckdb", resources)
}

fn their_columns() -> Value {
    catalog(json!({"model.shop.a": [["id", "INTEGER"]], "model.shop.b": [["a_id", "INTEGER"]]}))
}

fn synced_once() -> Host {
    let mut host = host(&two_models(), Some(&their_columns()));
    host.sync::<Dbt>().result.unwrap();
    host
}

#[test]
fn the_path_is_the_file_the_target_folder_or_the_project() {
    let (text, expected) = (two_models().to_string(), host(&two_models(), None).sync::<Dbt>());
    let (mut file, mut project, mut moved) = (Host::new(), Host::new(), Host::new());
    file.file("", format!("\u{feff}{text}"));
    project.file("dbt_project.yml", "").file("manifest.json", "{}");
    project.file("target/manifest.json", text.clone());
    moved.file("dbt_project.yml", "").file("out/prod/manifest.json", text);
    moved.options(json!({"target_path": "out/prod/"}));
    assert_eq!(expected.ids().len(), 3);
    for mut host in [file, project, moved] {
        assert_eq!(host.sync::<Dbt>().to_string(), expected.to_string());
    }
}

#[test]
fn a_missing_manifest_says_what_to_run() {
    let mut host = Host::new();
    assert_snapshot!(host.file("notes.txt", "").sync::<Dbt>(), @"failed: there is no manifest.json in the source's `path`; `dbt parse` writes it");
    assert_snapshot!(host.file("dbt_project.yml", "").sync::<Dbt>(), @"failed: there is no target/manifest.json in the source's `path`; `dbt parse` writes it");
}

#[test]
fn a_broken_manifest_fails_and_names_the_place() {
    let whole = two_models().to_string();
    let broken = [
        String::new(),
        "[]".into(),
        "{}".into(),
        whole[..whole.find("First").unwrap()].into(),
        whole.replace("\"First.\"", "7"),
        whole.replace("\"sources\"", "\"other\""),
        whole.replace("v12", "v8"),
        whole.replace("v12", "v13"),
        format!("{whole}{whole}"),
        their_columns().to_string(),
    ];
    let failures = broken.map(|text| synced_once().file("manifest.json", text).sync::<Dbt>());
    assert_snapshot!(failures.map(|synced| synced.to_string()).concat(), @r"
    failed: manifest.json: the file ends early; is dbt still writing it?
    failed: manifest.json: expected an object at byte 0
    failed: manifest.json: dbt did not write it: it has no `metadata`
    failed: manifest.json: at nodes.model.shop.a: the file ends early; is dbt still writing it?
    failed: manifest.json: at nodes.model.shop.a.description: invalid type: integer `7`, expected a string at byte 211
    failed: manifest.json: it has no `sources`
    failed: manifest.json: its schema is v8, and the oldest that can be read is v9
    failed: manifest.json: its schema is v13, and the newest that can be read is v12
    failed: manifest.json: expected the end of the file at byte 515
    failed: manifest.json: it is not a dbt manifest: its schema is `https://schemas.getdbt.com/dbt/catalog/v1.json`
    ");
}

#[test]
fn a_manifest_that_is_cut_anywhere_changes_nothing() {
    let (whole, mut host) = (two_models().to_string(), synced_once());
    for length in 0..whole.len() {
        let synced = host.file("manifest.json", &whole[..length]).sync::<Dbt>();
        assert!(synced.ids().is_empty() && synced.removed.is_empty(), "{length}: {synced}");
        assert!(synced.result.unwrap_err().to_string().contains("ends early"), "{length}");
    }
}

#[test]
fn layout_and_unknown_sections_make_no_difference() {
    let mut manifest = two_models();
    manifest["nodes"]["model.shop.a"]["description"] = "Größe, \"quoted\" }".into();
    let expected = host(&manifest, None).sync::<Dbt>().to_string();
    assert!(expected.contains("Größe, \"quoted\" }"), "{expected}");
    for unknown in [json!(1234567890.125), json!(null), json!([{}, "}"]), json!({"a": {"b": 1}})] {
        // One sorts before the metadata, and one last.
        manifest["a"] = unknown.clone();
        manifest["z"] = unknown;
        for text in [manifest.to_string(), format!("\r\n{manifest:#}\n")] {
            assert_eq!(Host::new().file("manifest.json", text).sync::<Dbt>().to_string(), expected);
        }
    }
    manifest["nodes"]["model.shop.b"]["columns"]["000"]["name"] = json!([]);
    let broken = Host::new().file("manifest.json", format!("{manifest:#}")).sync::<Dbt>();
    assert!(
        broken.to_string().contains("at nodes.model.shop.b.columns.000.name: invalid type"),
        "{broken}"
    );
}

#[test]
fn unchanged_files_are_not_reported_again() {
    let mut host = synced_once();
    assert_eq!(host.sync::<Dbt>().to_string(), "unchanged: the top\n");
    for (path, content) in [("manifest.json", two_models()), ("catalog.json", their_columns())] {
        assert_eq!(host.file(path, content.to_string()).sync::<Dbt>().ids().len(), 3, "{path}");
        assert_eq!(host.sync::<Dbt>().to_string(), "unchanged: the top\n");
    }
}

#[test]
fn an_unreadable_catalog_keeps_columns_and_joins_until_it_can_be_read() {
    let mut host = synced_once();
    host.fail("open catalog.json", Error::other("the disk failed"));
    assert_snapshot!(brief(&host.sync::<Dbt>()), @r"
    model packages/shop/models/a
      description: First.
      schema: unreadable: the disk failed
    model packages/shop/models/b
      schema: unreadable: the disk failed
      links: unreadable: the disk failed
    ");
    assert_eq!(host.heal().sync::<Dbt>().aspect(A, "schema")["fields"][0]["dataType"], "INTEGER");

    host.file("catalog.json", &their_columns().to_string()[..250]);
    assert!(host.check::<Dbt>().is_err());
    assert_snapshot!(brief(&host.sync::<Dbt>()), @r"
    model packages/shop/models/a
      description: First.
      schema: unreadable: catalog.json: at nodes.model.shop.a: the file ends early; is dbt still writing it?
    model packages/shop/models/b
      schema: unreadable: catalog.json: at nodes.model.shop.a: the file ends early; is dbt still writing it?
      links: unreadable: catalog.json: at nodes.model.shop.a: the file ends early; is dbt still writing it?
    ");
}

#[test]
fn a_catalog_with_errors_speaks_only_for_what_it_lists() {
    let mut partial = catalog(json!({"model.shop.a": [["id", "BIGINT"]]}));
    partial["errors"] = json!(["permission denied for schema marts"]);
    let synced = synced_once().file("catalog.json", partial.to_string()).sync::<Dbt>();
    assert_snapshot!(brief(&synced), @r#"
    model packages/shop/models/a
      description: First.
      schema:
        fields: {"dataType":"BIGINT","metadataType":"NUMBER","mode":"NULLABLE","name":"id"}
    model packages/shop/models/b
      schema: unreadable: dbt could not read all of the warehouse; see `errors` in catalog.json
      links: unreadable: dbt could not read all of the warehouse; see `errors` in catalog.json
    "#);
}

#[test]
fn columns_outlast_the_catalog_that_gave_them() {
    let mut host = synced_once();
    let mut more = two_models();
    more["nodes"]["model.shop.new"] =
        json!({"resource_type": "model", "package_name": "shop", "name": "new"});
    host.remove_file("catalog.json").file("manifest.json", more.to_string());
    let first = brief(&host.sync::<Dbt>());
    assert_snapshot!(first, @r#"
    model packages/shop/models/a
      description: First.
      schema: unchanged
    model packages/shop/models/b
      schema: unchanged
      depends-on -> packages/shop/models/a
      schema-join -> packages/shop/models/a
        schema-join: {"joins":[{"description":null,"inferenceSource":"TABLE_CONSTRAINTS","source":{"fields":["a_id"]},"target":{"fields":["id"]},"type":"FOREIGN_KEY"}]}
    model packages/shop/models/new
      schema: {}
    warning: catalog.json is gone or no longer lists shop.a and 1 more, so the stored columns stay; run `dbt docs generate`, or sync with --full to keep only the documented ones
    "#);
    assert_snapshot!(host.sync::<Dbt>(), @r"
    unchanged: the top
    warning: catalog.json is gone or no longer lists shop.a and 1 more, so the stored columns stay; run `dbt docs generate`, or sync with --full to keep only the documented ones
    ");
    assert_eq!(brief(&host.file("manifest.json", more.to_string()).sync::<Dbt>()), first);

    let back = host.file("catalog.json", their_columns().to_string()).sync::<Dbt>();
    assert_eq!(back.aspect(A, "schema")["fields"][0]["dataType"], "INTEGER");
    assert!(back.warnings.is_empty(), "{back}");
}

#[test]
fn a_catalog_from_another_run_is_used_and_check_says_so() {
    let mut older = their_columns();
    older["metadata"]["invocation_id"] = "run-0".into();
    let mut host = host(&two_models(), Some(&older));
    assert_eq!(host.sync::<Dbt>().aspect(A, "schema")["fields"][0]["dataType"], "INTEGER");
    assert_snapshot!(host.check::<Dbt>().unwrap()[1], @"catalog.json: relations: 2; from another run than the manifest, at 2025-03-01T06:00:00Z");
}

#[test]
fn a_catalog_may_be_required_or_ignored() {
    let mut without = host(&two_models(), None);
    without.options(json!({"catalog": "required"}));
    assert_snapshot!(brief(&without.sync::<Dbt>()), @r"
    model packages/shop/models/a
      description: First.
      schema: unreadable: there is no catalog.json in the source's `path`; `dbt docs generate` writes it
    model packages/shop/models/b
      schema: unreadable: there is no catalog.json in the source's `path`; `dbt docs generate` writes it
      links: unreadable: there is no catalog.json in the source's `path`; `dbt docs generate` writes it
    ");

    let mut file = Host::new();
    file.file("", two_models().to_string()).options(json!({"catalog": "required"}));
    assert_eq!(file.sync::<Dbt>().result.unwrap_err().kind(), ErrorKind::InvalidOptions);

    let mut with = host(&two_models(), Some(&their_columns()));
    let ignored = with.options(json!({"catalog": "ignored"})).sync::<Dbt>();
    assert_eq!(ignored.to_string(), host(&two_models(), None).sync::<Dbt>().to_string());
}
