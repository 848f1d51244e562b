//! Keys and joins, from constraints and from tests.

use insta::assert_snapshot;

use super::*;

/// A generic test on `model.shop.a`.
fn test(name: &str, arguments: Value, config: Value) -> Value {
    let (namespace, name) = name.split_once('.').map_or((None, name), |(a, b)| (Some(a), b));
    json!({
        "attached_node": "model.shop.a", "config": config,
        "test_metadata": {"name": name, "namespace": namespace, "kwargs": arguments},
    })
}

fn on(column: &str) -> Value {
    json!({"column_name": column})
}

#[test]
fn unique_and_not_null_make_a_primary_key_if_only_one_column_has_both() {
    let mut resources = json!({
        "model.shop.a": {},
        "test.shop.1": test("unique", on("id"), json!({"severity": "ERROR", "error_if": "!= 0"})),
        "test.shop.2": test("not_null", on("id"), json!({})),
        "test.shop.3": test("unique", on("code"), json!({})),
        "test.shop.4": test(
            "dbt_utils.unique_combination_of_columns",
            json!({"combination_of_columns": ["id", "day"]}),
            json!({}),
        ),
    });
    assert_snapshot!(check("duckdb", resources.clone(), None), @r#"
    model packages/shop/models/a
      schema: {"primaryKey":{"fields":["id"]}}
        fields: {"dataType":"","metadataType":"OTHER","mode":"REQUIRED","name":"id"}
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"code"}
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"day"}
        uniqueConstraints: {"fields":["code"]}
        uniqueConstraints: {"fields":["id","day"]}
    "#);
    resources["test.shop.5"] = test("not_null", on("code"), json!({}));
    assert_snapshot!(check("duckdb", resources, None), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"","metadataType":"OTHER","mode":"REQUIRED","name":"id"}
        fields: {"dataType":"","metadataType":"OTHER","mode":"REQUIRED","name":"code"}
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"day"}
        uniqueConstraints: {"fields":["code"]}
        uniqueConstraints: {"fields":["id"]}
        uniqueConstraints: {"fields":["id","day"]}
    "#);
}

#[test]
fn a_test_that_lets_rows_through_declares_no_key() {
    let resources = json!({
        "model.shop.a": {"columns": [{"name": "id"}]},
        "test.shop.1": test("unique", on("id"), json!({"where": "live"})),
        "test.shop.2": test("unique", on("id"), json!({"severity": "warn"})),
        "test.shop.3": test("not_null", on("id"), json!({"error_if": "> 10"})),
        "test.shop.4": test("not_null", on("id"), json!({"enabled": false})),
        "test.shop.5": test("unique", on("lower(id)"), json!({})),
        "test.shop.6": test("other.unique", on("id"), json!({})),
        "test.shop.7": test("custom", json!({"column_name": ["id"], "to": 5}), json!({})),
    });
    assert_snapshot!(check("duckdb", resources, None), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"id"}
    "#);
}

#[test]
fn relationships_join_versions_sources_and_a_model_to_itself() {
    let relationship = |from: &str, column: &str, to: &str, nodes: &[&str]| {
        let model = format!("{{{{ get_where_subquery({from}) }}}}");
        json!({
            "depends_on": {"nodes": nodes},
            "test_metadata": {
                "name": "relationships",
                "kwargs": {"model": model, "column_name": column, "to": to, "field": "id"},
            },
        })
    };
    let (v1, v2, sales) = ("model.shop.a.v1", "model.shop.a.v2", "source.shop.till.sales");
    let resources = json!({
        v1: {"version": 1, "latest_version": 2}, v2: {"version": 2, "latest_version": 2}, sales: {},
        "test.shop.1": relationship("ref('a', version='1')", "next", "ref('a')", &[v2, v1]),
        "test.shop.2": relationship("ref('a', v=2)", "parent", "ref(\"shop\", \"a\")", &[v2]),
        "test.shop.3": relationship("source('till', 'sales')", "a", "ref('a', v=1)", &[v1, sales]),
    });
    assert_snapshot!(check("snowflake", resources, None), @r#"
    model packages/shop/models/a_v1
      schema:
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"NEXT"}
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"ID"}
      schema-join -> packages/shop/models/a_v2
        schema-join: {"joins":[{"description":null,"inferenceSource":"TABLE_CONSTRAINTS","source":{"fields":["NEXT"]},"target":{"fields":["ID"]},"type":"FOREIGN_KEY"}]}
    model packages/shop/models/a_v2
      schema:
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"PARENT"}
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"ID"}
      schema-join -> packages/shop/models/a_v2
        schema-join: {"joins":[{"description":null,"inferenceSource":"TABLE_CONSTRAINTS","source":{"fields":["PARENT"]},"target":{"fields":["ID"]},"type":"FOREIGN_KEY"}]}
    source packages/shop/sources/till
    source-table packages/shop/sources/till/tables/sales
      schema:
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"A"}
      schema-join -> packages/shop/models/a_v1
        schema-join: {"joins":[{"description":null,"inferenceSource":"TABLE_CONSTRAINTS","source":{"fields":["A"]},"target":{"fields":["ID"]},"type":"FOREIGN_KEY"}]}
    "#);
}

#[test]
fn each_form_of_a_foreign_key_gives_the_same_join() {
    let synced = |constraints: Value| {
        let resources = json!({
            "model.shop.a": {
                "columns": [{"name": "b_id", "constraints": constraints}],
                "depends_on": {"nodes": ["model.shop.b"]},
            },
            "model.shop.b": {
                "relation_name": "\"db\".\"main\".\"b\"",
                "constraints": [{"type": "primary_key", "columns": ["ID"]}, {"type": "check"}],
            },
            "source.shop.own.b": {"relation_name": "\"db\".\"main\".\"b\""},
        });
        check("duckdb", resources, Some(json!({"model.shop.b": [["id", "INTEGER"]]})))
    };
    let forms = json!([
        {"type": "foreign_key", "to": "ref('b')", "to_columns": ["id"]},
        {"type": "foreign_key", "to": "\"db\".\"main\".\"b\"", "to_columns": ["id"]},
        {"type": "foreign_key", "expression": "MAIN.B (id)"},
        {"type": "foreign_key", "expression": "main.b"},
    ]);
    let together = synced(forms.clone());
    for form in forms.as_array().unwrap() {
        assert_eq!(synced(json!([form])), together, "{form}");
    }
    assert_snapshot!(together, @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"","metadataType":"OTHER","mode":"NULLABLE","name":"b_id"}
      depends-on -> packages/shop/models/b
      schema-join -> packages/shop/models/b
        schema-join: {"joins":[{"description":null,"inferenceSource":"TABLE_CONSTRAINTS","source":{"fields":["b_id"]},"target":{"fields":["id"]},"type":"FOREIGN_KEY"}]}
    model packages/shop/models/b
      schema: {"primaryKey":{"fields":["id"]}}
        fields: {"dataType":"INTEGER","metadataType":"NUMBER","mode":"REQUIRED","name":"id"}
    source packages/shop/sources/own
    source-table packages/shop/sources/own/tables/b
      schema: {}
    "#);
}

#[test]
fn a_foreign_key_that_leads_nowhere_is_a_warning() {
    let resources = json!({"model.shop.a": {"constraints": [
        {"type": "foreign_key", "columns": ["id"], "expression": "elsewhere.b (id)"},
        {"type": "foreign_key", "columns": ["id"], "to": "ref('a')", "to_columns": ["typo"]},
    ]}});
    let tables = json!({"model.shop.a": [["id", "INTEGER"]]});
    assert_snapshot!(check("duckdb", resources, Some(tables)), @r#"
    model packages/shop/models/a
      schema:
        fields: {"dataType":"INTEGER","metadataType":"NUMBER","mode":"NULLABLE","name":"id"}
    warning: model.shop.a: no join is made, since `elsewhere.b` is not one resource of the project
    warning: model.shop.a: no join is made from (id) to model.shop.a (typo), since those are not equally many top-level columns
    "#);
}
