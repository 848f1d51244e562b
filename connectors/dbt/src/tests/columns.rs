//! How documented columns and the warehouse's make one schema.

use insta::assert_snapshot;
use tributary_sdk::aspects::{Kind, Mode};

use super::*;
use crate::data_type;

fn schema(adapter: &str, documented: Value, built: Option<Value>) -> String {
    let tables = built.map(|columns| json!({"model.shop.a": columns}));
    check(adapter, json!({"model.shop.a": {"columns": documented}}), tables)
}

#[test]
fn the_warehouse_gives_order_and_types_and_the_project_gives_docs() {
    let documented = json!([
        {"name": "total", "description": "With tax.", "data_type": "numeric", "tags": ["money"]},
        {"name": "added_since", "data_type": "date"},
    ]);
    let built = json!([["id", "bigint", "A comment."], ["total", "numeric(8,2)", "An old one."]]);
    assert_snapshot!(schema("postgres", documented, Some(built)), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"bigint","description":"A comment.","metadataType":"NUMBER","mode":"NULLABLE","name":"id"}
        fields: {"annotations":{"tags":"money"},"dataType":"numeric(8,2)","description":"With tax.","metadataType":"NUMBER","mode":"NULLABLE","name":"total"}
        fields: {"annotations":{"inWarehouse":"false"},"dataType":"date","metadataType":"DATETIME","mode":"NULLABLE","name":"added_since"}
    "#);
}

#[test]
fn with_no_columns_known_the_schema_is_unknown() {
    assert_snapshot!(schema("duckdb", json!([]), None), @r"
    model packages/shop/models/a
      schema: {}
    ");
}

#[test]
fn snowflake_columns_have_one_spelling_with_a_catalog_or_without() {
    let documented = json!([
        {"name": "id", "description": "Unquoted."},
        {"name": "\"id\"", "description": "Quoted by hand."},
        {"name": "Unit Price", "quote": true, "description": "Quoted by dbt."},
    ]);
    let built = json!([["ID", ""], ["id", ""], ["Unit Price", ""]]);
    let alone = schema("snowflake", documented.clone(), None);
    assert_eq!(alone, schema("snowflake", documented, Some(built)));
    assert_snapshot!(alone, @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"","description":"Unquoted.","metadataType":"OTHER","mode":"NULLABLE","name":"ID"}
        fields: {"dataType":"","description":"Quoted by hand.","metadataType":"OTHER","mode":"NULLABLE","name":"id"}
        fields: {"dataType":"","description":"Quoted by dbt.","metadataType":"OTHER","mode":"NULLABLE","name":"Unit Price"}
    "#);
}

#[test]
fn a_column_that_is_listed_twice_is_one() {
    let documented = json!([
        {"name": "Id"}, {"name": "ID", "description": "First."},
        {"name": "id", "description": "Second."}, {"name": ""},
    ]);
    let built = json!([["id", "INTEGER"], ["id", "INTEGER"]]);
    assert_snapshot!(schema("duckdb", documented, Some(built)), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"INTEGER","description":"First.","metadataType":"NUMBER","mode":"NULLABLE","name":"id"}
    "#);
}

#[test]
fn dotted_names_nest_on_bigquery() {
    let documented = json!([
        {"name": "Lines.sku", "description": "What was sold."},
        {"name": "buyer.address.city", "data_type": "string"},
    ]);
    let built = json!([["lines.sku", "STRING"], ["lines", "ARRAY<STRUCT<sku STRING>>"]]);
    assert_snapshot!(schema("bigquery", documented, Some(built)), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"ARRAY<STRUCT<sku STRING>>","fields":[{"dataType":"STRING","description":"What was sold.","metadataType":"STRING","mode":"NULLABLE","name":"sku"}],"metadataType":"STRUCT","mode":"REPEATED","name":"lines"}
        fields: {"dataType":"","fields":[{"dataType":"","fields":[{"dataType":"string","metadataType":"STRING","mode":"NULLABLE","name":"city"}],"metadataType":"STRUCT","mode":"NULLABLE","name":"address"}],"metadataType":"STRUCT","mode":"NULLABLE","name":"buyer"}
    "#);
}

#[test]
fn elsewhere_they_nest_only_in_a_struct() {
    let documented =
        json!([{"name": "size.height"}, {"name": "no.of.pots", "description": "Flat."}]);
    let built = json!([["size", "STRUCT(height INTEGER)"], ["no.of.pots", "INTEGER"]]);
    assert_snapshot!(schema("duckdb", documented, Some(built)), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"STRUCT(height INTEGER)","fields":[{"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"height"}],"metadataType":"STRUCT","mode":"NULLABLE","name":"size"}
        fields: {"dataType":"INTEGER","description":"Flat.","metadataType":"NUMBER","mode":"NULLABLE","name":"no.of.pots"}
    "#);
}

#[test]
fn an_ephemeral_model_takes_nothing_from_an_older_catalog() {
    let resources = json!({"model.shop.a": {"config": {"materialized": "ephemeral"}}});
    let tables = json!({"model.shop.a": [["id", "INTEGER"]]});
    assert_snapshot!(check("duckdb", resources, Some(tables)), @r"
    model packages/shop/models/a
      schema: {}
    ");
}

#[test]
fn types_have_kinds() {
    for (name, kind, mode) in [
        ("NUMBER(38,0)", Kind::Number, Mode::Nullable),
        ("INT64", Kind::Number, Mode::Nullable),
        ("interval", Kind::Other, Mode::Nullable),
        ("character varying(20)", Kind::String, Mode::Nullable),
        ("TIMESTAMP_NTZ", Kind::Timestamp, Mode::Nullable),
        ("datetime2", Kind::Datetime, Mode::Nullable),
        ("ARRAY<BOOL>", Kind::Boolean, Mode::Repeated),
        ("DECIMAL(8,2)[]", Kind::Number, Mode::Repeated),
        ("STRUCT(a INTEGER[])", Kind::Struct, Mode::Nullable),
        ("ARRAY", Kind::Other, Mode::Repeated),
        ("", Kind::Other, Mode::Nullable),
    ] {
        let field = data_type::field("a", name);
        assert_eq!((field.kind, field.mode), (kind, mode), "{name}");
    }
}
