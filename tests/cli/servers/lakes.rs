//! The Hive Metastore and SeaweedFS's Iceberg catalog, against what their Python clients read back.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value, json};

use super::{lake_insights, setting};
use crate::project::{Project, aspect, dotted};

static HIVE: Mutex<()> = Mutex::new(());
static ICEBERG: Mutex<()> = Mutex::new(());

/// The tests count all that a server holds, so they take turns with it.
fn turn(server: &Mutex<()>) -> MutexGuard<'_, ()> {
    server.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn client(script: &str, url: &str, arguments: &[&str]) -> Vec<u8> {
    let mut python = Command::new(setting("TEST_PYTHON"));
    let output = python
        .arg(format!("tests/servers/{script}_client.py"))
        .arg(url.rsplit(':').next().unwrap())
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn without_nulls(facts: &Value) -> Map<String, Value> {
    facts.as_object().unwrap().clone().into_iter().filter(|(_, fact)| !fact.is_null()).collect()
}

fn assert_equal(project: &Project, script: &str, url: &str) {
    let truth: Value = serde_json::from_slice(&client(script, url, &["read"])).unwrap();
    let entries = project.exported("entry");
    assert_eq!(entries.len(), truth["entries"].as_object().unwrap().len());
    assert!(entries.len() > 1000);
    for entry in &entries {
        let schema = aspect(entry, "schema");
        let column =
            |field: &Value| json!([field["name"], field["dataType"], field["description"]]);
        let facts = json!({
            "description": entry["entrySource"]["description"],
            "owner": aspect(entry, "properties")["owner"],
            "location": aspect(entry, "storage")["resourceName"],
            "columns": schema["fields"].as_array().map(|fields| fields.iter().map(column).collect::<Vec<_>>()),
            "partitions": aspect(entry, "partitioning")["fields"],
            "key": schema["primaryKey"]["fields"],
            "rows": aspect(entry, "statistics")["rowCount"],
            "sql": aspect(entry, "view-definition")["sql"],
        });
        assert_eq!(
            without_nulls(&facts),
            without_nulls(&truth["entries"][dotted(&entry["name"])]),
            "{}",
            entry["name"]
        );
    }
    assert_eq!(json!(project.joins()), truth["joins"]);
}

fn assert_contract(project: &Project) {
    project.configure("exclude = ['bulk']");
    project.run(&["connector", "test"]).exits(0).says("each of its");
}

#[test]
#[ignore = "needs servers"]
fn a_table_in_both_catalogs_is_one_asset_only_with_describes() {
    let _turns = (turn(&HIVE), turn(&ICEBERG));
    let hive = setting("TEST_HIVE");
    let iceberg = setting("TEST_ICEBERG");
    let made = String::from_utf8(client("iceberg", &iceberg, &["twins"])).unwrap();
    client("hive", &hive, &["twins", &made]);
    let [apart, merged] = ["", "describes = 'lake'"].map(|describes| {
        let project = Project::empty();
        project.write("catalog.toml", format!(
            "[defaults]\ninclude = ['twins']\n\
             [sources.lake]\nconnector = 'iceberg-rest'\nurl = '{iceberg}'\noptions.prefix = 'lake'\n\
             [sources.metastore]\nconnector = 'hive'\nurl = '{hive}'\n{describes}"
        ));
        project.sync(0);
        project
    });
    client("hive", &hive, &["drop_twins"]);
    client("iceberg", &iceberg, &["drop_twins"]);

    for table in ["by_uuid", "by_location"] {
        let query = format!("name={table}");
        assert_eq!(apart.search(&query).len(), 2);
        apart.run(&["show", table]).exits(1).says("ambiguous");
        assert_eq!(merged.search(&query).len(), 1);
        let shown = merged.json(&["show", table]);
        assert!(shown["name"].as_str().unwrap().contains("/entryGroups/@lake/"), "{shown}");
        assert_eq!(shown["description"], format!("the {table} table"));
    }
    assert_eq!(merged.search("name=namesake").len(), 2);
}

#[test]
#[ignore = "needs servers"]
fn hive_comes_out_as_its_client_reads_it() {
    let _turn = turn(&HIVE);
    let url = setting("TEST_HIVE");
    client("hive", &url, &["seed", "1010", "1"]);
    let project = Project::empty();
    project.run(&["init", &url]).exits(0);
    project.run(&["check"]).exits(0).says("database bulk: 1010 tables and views");
    assert_eq!(project.sync(0), "created 1019");
    assert_equal(&project, "hive", &url);
    project.run(&["show", "customers@attrs.value.u.field1"]).exits(0).says("char(2)");
    project.run(&["show", "orders"]).says("(managed table)").says("8, by id").says("file, parquet");
    project.run(&["show", "events"]).says("(external table)");

    client("hive", &url, &["change"]);
    assert_eq!(project.sync(0), "created 1, removed 3, unchanged 1015, updated 1");
    assert_equal(&project, "hive", &url);
    assert_contract(&project);

    let address = url.strip_prefix("thrift://").unwrap();
    for (url, more, message) in [
        (url.clone(), "options.transport = 'framed'", "the other `options.transport`"),
        (url.clone(), "tls.mode = 'require'", "does not support TLS"),
        (format!("thrift://etl@{address}"), "secrets.password = 'hunter2'", "SASL"),
    ] {
        project.connect(
            "hive",
            &url,
            &format!("{more}\nlimits = {{ request_timeout = '3s', connect_timeout = '3s' }}"),
        );
        project.run(&["check"]).exits(1).says(message);
    }
    lake_insights::on_hive(&url);
}

#[test]
#[ignore = "needs servers"]
fn iceberg_comes_out_as_its_client_reads_it() {
    let _turn = turn(&ICEBERG);
    let url = setting("TEST_ICEBERG");
    client("iceberg", &url, &["seed", "1010", "2"]);
    let project = Project::empty();
    project.connect("iceberg-rest", &url, "options.prefix = 'lake'");
    project.run(&["check"]).exits(0).says("tables in bulk: at least 1000");
    assert_eq!(project.sync(0), "created 1017");
    assert_equal(&project, "iceberg", &url);
    assert_eq!(
        project.json(&["show", "returns"])["fullyQualifiedName"],
        "iceberg:`127.0.0.1`.lake.sales.eu.returns"
    );

    project.describe("orders@total", "Mine");
    project.describe("orders@address.zip", "Also mine");
    client("iceberg", &url, &["change"]);
    assert_eq!(project.sync(0), "created 1, removed 3, unchanged 1013, updated 1");
    assert_eq!(project.description("orders@amount").unwrap(), "Mine");
    assert_eq!(project.description("orders@address.postcode").unwrap(), "Also mine");
    assert_equal(&project, "iceberg", &url);
    assert_contract(&project);
    lake_insights::on_iceberg(&url);
}
