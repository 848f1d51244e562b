//! What the drivers that the real-server tests have never do.

use serde_json::json;
use tributary_sdk::testing::Host;
use tributary_sdk::{Error, ErrorKind};

use crate::Sql;

/// A server with no catalogs, whose driver names no type.
fn host() -> Host {
    let table = json!({"table_name": "t", "table_type": "TABLE", "table_columns": [
        {"column_name": "b", "ordinal_position": 2}, {"column_name": "a", "ordinal_position": 1}]});
    let mut host = Host::new();
    host.dialect("adbc").fail("vendor", Error::new(ErrorKind::Unsupported, "no GetInfo"));
    host.sql("schemas", json!([["", "s"]])).sql("tables [null, s]", json!([["", "s", table]]));
    host.sql("columns [null, s, t]", json!([["a", "Int64", false], ["b", "List(Utf8)", true]]));
    host
}

#[test]
fn types_that_get_objects_lacks_are_arrows() {
    let synced = host().sync::<Sql>();
    assert_eq!(
        synced.aspect("databases/default/schemas/s/tables/t", "schema")["fields"],
        json!([
            {"name": "a", "dataType": "Int64", "metadataType": "NUMBER", "mode": "REQUIRED"},
            {"name": "b", "dataType": "List(Utf8)", "metadataType": "OTHER", "mode": "REPEATED"},
        ])
    );
}

#[test]
fn a_driver_that_shows_nothing_removes_nothing() {
    let mut host = host();
    host.sync::<Sql>().result.unwrap();
    host.sql("tables [null, s]", json!([])).sql("tables [null, null]", json!([]));
    let synced = host.sync::<Sql>();
    assert!(
        synced.removed.is_empty() && synced.to_string().contains("did not show it"),
        "{synced}"
    );
    assert!(host.sql("schemas", json!([])).sync::<Sql>().result.is_err());
}

#[test]
fn a_table_that_leaves_the_listing_goes_only_if_the_driver_says_that_it_does_not_exist() {
    let answers = [
        (ErrorKind::NotFound, "no such table", true),
        (ErrorKind::NotFound, "Object 'T' does not exist or not authorized.", false),
        (ErrorKind::Denied, "access denied", false),
        (ErrorKind::Unsupported, "no GetTableSchema", false),
    ];
    // The table leaves alone, with its schema, or with its catalog.
    for schemas in [json!([["c", "s"]]), json!([["c", "other"]]), json!([["d", "other"]])] {
        for (kind, message, is_gone) in answers {
            let table = json!({"table_name": "t", "table_type": "TABLE"});
            let mut host = host();
            host.sql("schemas", json!([["c", "s"]]))
                .sql("tables [c, s]", json!([["c", "s", table]]));
            host.sync::<Sql>().result.unwrap();

            let [catalog, schema] = [0, 1].map(|at| schemas[0][at].as_str().unwrap());
            host.sql("schemas", schemas.clone());
            host.sql(&format!("tables [{catalog}, {schema}]"), json!([[catalog, schema, null]]));
            host.fail("columns [c, s, t]", Error::new(kind, message));
            let synced = host.sync::<Sql>();
            let was_removed = synced.removed.iter().any(|id| id.ends_with("/tables/t"));
            assert_eq!(was_removed, is_gone, "{message} in {schemas}: {synced}");
        }
    }
}
