//! Which resources become entries, under what names, and with what links.

use insta::assert_snapshot;
use tributary_sdk::Id;

use super::*;

#[test]
fn each_kind_of_resource_is_an_entry() {
    let mut manifest = manifest(
        "postgres",
        json!({
            "source.shop.till.sales": {
                "description": "Lines of receipts.", "source_description": "The till.",
                "loader": "nightly copy", "relation_name": "db.till.sales",
                "source_meta": {"region": "north", "tier": 2}, "meta": {"tier": 1},
            },
            "seed.shop.plants": {"config": {"materialized": "seed"}},
            "snapshot.shop.prices": {"depends_on": {"nodes": ["seed.shop.plants"]}},
            "model.shop.priced": {
                "config": {"materialized": "ephemeral"}, "relation_name": null,
                "depends_on": {"nodes": ["source.shop.till.sales", "snapshot.shop.prices"]},
            },
            "model.shop.takings": {
                "description": "By day.\n", "original_file_path": "models/takings.sql",
                "relation_name": "db.main.takings", "language": "sql", "access": "public",
                "group": "finance", "tags": ["daily", "daily"], "deprecation_date": "2030-01-01",
                "config": {"materialized": "incremental", "contract": {"enforced": true}},
                "depends_on": {"nodes": ["model.shop.priced", "model.shop.priced"]},
            },
            "exposure.shop.report": {
                "type": "dashboard", "label": "Morning report", "maturity": "high",
                "url": "https://bi.example.com/1", "owner": {"name": null, "email": "bi@example.com"},
                "depends_on": {"nodes": ["model.shop.takings", "metric.shop.revenue"]},
            },
            "analysis.shop.draft": {}, "operation.shop.hook": {}, "test.shop.singular": {},
            "model.shop.off": {"config": {"enabled": false}},
        }),
    );
    manifest["groups"] = json!({"group.shop.finance": {
        "name": "finance",
        "owner": {"name": "Finance", "email": ["books@example.com", "tax@example.com"]},
    }});
    let mut host = host(&manifest, None);
    assert_snapshot!(host.sync::<Dbt>());
    assert_snapshot!(host.check::<Dbt>().unwrap().join("\n"), @r"
    dbt 1.11.0 on postgres; exposures: 1; models: 2; seeds: 1; snapshots: 1; source-tables: 1
    no catalog.json is read, so only documented columns are known
    ");
}

#[test]
fn versions_packages_and_awkward_names_get_ids_of_their_own() {
    let resources = json!({
        "model.shop.takings.v1": {"version": 1, "latest_version": "2.1"},
        "model.shop.takings.v2.1": {"version": "2.1", "latest_version": "2.1"},
        "model.shop.takings_v1": {},
        "model.ledger.takings": {},
        "source.shop.in/out.100%": {},
    });
    let synced = host(&manifest("duckdb", resources), None).sync::<Dbt>();
    assert_snapshot!(synced.ids().join("\n"), @r"
    packages/ledger
    packages/ledger/models/takings
    packages/shop
    packages/shop/models/takings.v1
    packages/shop/models/takings_v1
    packages/shop/models/takings_v2.1
    packages/shop/sources/in%2Fout
    packages/shop/sources/in%2Fout/tables/100%25
    ");
}

#[test]
fn no_credential_is_copied() {
    let meta = json!({
        "owner": "Buying", "api_token": "hidden", "sla": {"hours": 4},
        "loaders": [{"host": "db", "password": "hidden"}], "dsn": "postgres://me:hidden@db/shop",
    });
    let resources = json!({
        "model.shop.a": {"config": {"meta": meta}, "columns": [{"name": "id", "meta": meta}]},
        "exposure.shop.b": {"url": "https://bi.example.com/1?token=hidden"},
    });
    let text = check("duckdb", resources, None);
    assert!(!text.contains("hidden"), "{text}");
    assert_snapshot!(text, @r#"
    exposure packages/shop/exposures/b
      consumer: {"uniqueId":"exposure.shop.b"}
    model packages/shop/models/a
      contacts:
        identities: {"name":"Buying","role":"owner"}
      properties: {"owner":"Buying","values":{"loaders.0.host":"db","sla.hours":"4"}}
      schema:
        fields: {"annotations":{"meta.loaders.0.host":"db","meta.owner":"Buying","meta.sla.hours":"4"},"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"id"}
    "#);
}

#[test]
fn a_tag_that_can_be_no_label_does_not_cost_the_entry() {
    let resources = json!({"model.shop.a": {"tags": ["x".repeat(257), "kept"]}});
    assert_snapshot!(check("duckdb", resources, None), @r"
    model packages/shop/models/a
      label kept: true
      schema: {}
    warning: model.shop.a: a tag that is empty or too long is left out
    ");
}

#[test]
fn what_leaves_the_manifest_is_removed_but_not_what_is_filtered() {
    let all = json!({
        "model.shop.kept": {}, "model.shop.deleted": {}, "model.shop.disabled": {},
        "model.shop.filtered": {}, "model.ledger.a": {}, "source.shop.till.sales": {},
    });
    let mut host = host(&manifest("duckdb", all), None);
    host.sync::<Dbt>().result.unwrap();

    let fewer = json!({
        "model.shop.kept": {}, "model.shop.filtered": {},
        "model.shop.disabled": {"config": {"enabled": false}},
    });
    host.file("manifest.json", manifest("duckdb", fewer).to_string());
    host.exclude(&Id::top("packages", "shop").child("models", "filtered"));
    assert_snapshot!(Vec::from_iter(host.sync::<Dbt>().removed).join("\n"), @r"
    packages/ledger
    packages/ledger/models/a
    packages/shop/models/deleted
    packages/shop/models/disabled
    packages/shop/sources/till
    packages/shop/sources/till/tables/sales
    ");
}
