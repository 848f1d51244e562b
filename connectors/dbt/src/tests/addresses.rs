//! The address that each resource gives for its table.

use super::*;

/// The list of addresses of a project's only model.
fn addresses(adapter: &str, model: Value) -> Value {
    let manifest = manifest(adapter, json!({ "model.shop.a": model }));
    let synced = host(&manifest, None).sync::<Dbt>();
    synced.aspect("packages/shop/models/a", "addresses")["names"].take()
}

#[test]
fn a_table_is_named_as_its_warehouse_stores_it() {
    for (adapter, relation, address) in [
        ("postgres", r#""dw"."Marts"."Orders""#, "table:dw.Marts.Orders"),
        ("postgres", r#"DW.Marts."Orders""#, "table:dw.marts.Orders"),
        ("postgres", r#""dw"."a.b"."say ""hi""""#, r#"table:dw.`a.b`.`say "hi"`"#),
        ("snowflake", r#"dw.marts."Odd""#, "table:DW.MARTS.Odd"),
        ("bigquery", "`my-project`.`marts`.`events_*`", "table:my-project.marts.events_*"),
        ("sqlserver", "[dw].[dbo].[Order lines]", "table:dw.dbo.`Order lines`"),
        ("mysql", "`shop`.`Orders`", "table:shop.Orders"),
        ("spark", "sales.Größe", "table:sales.Größe"),
    ] {
        // Adapters that use no database still fill the field in.
        let model = json!({"relation_name": relation, "database": "unused", "schema": "unused"});
        assert_eq!(addresses(adapter, model), json!([address]), "{relation}");
    }
}

#[test]
fn without_a_relations_name_the_configured_names_are_used() {
    for (model, address) in [
        (json!({"database": "dw", "schema": "marts", "alias": "orders"}), "table:dw.marts.orders"),
        (json!({"database": "dw", "schema": "raw", "identifier": "T 1"}), "table:dw.raw.`T 1`"),
        (json!({"database": null, "schema": "marts"}), "table:marts.a"),
        (json!({"database": "", "schema": "marts", "alias": ""}), "table:marts.a"),
    ] {
        assert_eq!(addresses("postgres", model), json!([address]));
    }
}

#[test]
fn what_is_not_a_table_has_an_empty_list() {
    let ephemeral = json!({"schema": "marts", "config": {"materialized": "ephemeral"}});
    assert_eq!(addresses("duckdb", ephemeral), json!([]));
    for sql in ["'s3://lake/a.parquet'", "read_csv('a.csv')", "a", "a.", "\"a.b", "a..b", "\"\".a"]
    {
        let model = json!({"relation_name": sql, "schema": "main"});
        assert_eq!(addresses("duckdb", model), json!([]), "{sql}");
    }
}

#[test]
fn a_stable_id_is_the_tables_name_unless_two_resources_of_a_kind_share_it() {
    let table = |alias: &str| json!({"schema": "marts", "alias": alias});
    let resources = json!({"model.shop.a": table("one"), "model.shop.b": table("two"), "model.shop.c": table("two")});
    let synced = host(&manifest("postgres", resources), None).sync::<Dbt>().to_string();
    let ids: Vec<_> =
        synced.lines().filter_map(|line| line.strip_prefix("  stable id: ")).collect();
    assert_eq!(ids, ["model table:marts.one", "model.shop.b", "model.shop.c"]);
}
