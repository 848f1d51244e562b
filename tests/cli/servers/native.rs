//! Our connectors, built as shared libraries, against the same ones as components.

use serde_json::{Value, json};

use super::{Postgres, setting};
use crate::fake::hive::{self, Metastore};
use crate::fake::iceberg::Catalog;
use crate::project::Project;
use crate::script::{listing, scope, table};

pub(super) fn library(name: &str) -> String {
    format!("{}/libtributary_connector_{}.so", setting("TEST_NATIVE"), name.replace('-', "_"))
}

/// The export after these commands, less the catalog's own times.
fn export(connector: &str, url: &str, more: &str, commands: &[&[&str]]) -> String {
    let project = Project::empty();
    project.connect(connector, url, &format!("trusted = true\n{more}"));
    for command in commands {
        project.run(command).exits(0);
    }
    let times = regex_lite::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
    times.replace_all(&project.export(), "TIME").into()
}

#[test]
#[ignore = "needs the connectors as libraries"]
fn a_library_gives_the_same_export_as_a_component() {
    let (server, _) = Postgres::create(
        "native",
        "CREATE TABLE a (id int PRIMARY KEY, note text); CREATE TABLE b (a_id int REFERENCES a); COMMENT ON TABLE a IS 'Ä';
         INSERT INTO a SELECT n, repeat('x', n) FROM generate_series(1, 300) n; CREATE EXTENSION pg_stat_statements",
    );
    let metastore = Metastore::of([hive::table("t", &[("id", "map<int,string>")], json!({}))]);
    let catalog = Catalog::of(&["n/a", "n/b", "m/c"]);
    let insights = "include = ['a', 'b']\ninsights = { sample_rows = 1000, query_history = true }";
    let metastore_url = format!("thrift://{}", metastore.address);
    for (name, url, more, proof) in [
        ("sql", &server.url, insights, "data-profile"),
        ("hive", &metastore_url, "", "map<int,string>"),
        ("iceberg-rest", &catalog.server.url, "exclude = ['m']", "tables/b"),
    ] {
        let commands: [&[&str]; 4] =
            [&["check"], &["sync"], &["sync"], &["insights", "db", "--publish"]];
        let native = export(&library(name), url, more, &commands);
        assert!(native.contains(proof), "{native}");
        assert_eq!(native, export(name, url, more, &commands));
    }
}

#[test]
#[ignore = "needs the connectors as libraries"]
fn a_library_that_fails_removes_nothing_and_spares_the_host() {
    let project = Project::empty();
    let sync = |steps: Value| {
        let settings = format!(
            "trusted = true\npath = '.'\nsecrets.key = 'hunter2'\noptions.script = '{steps}'"
        );
        project.connect(&library("scripted"), "sqlite:db.sqlite", &settings);
        project.run(&["sync"])
    };
    project.sql("CREATE TABLE t (x)");
    sync(listing([
        table("s.a"),
        json!({"files": ["tail", "catalog.toml"]}),
        json!({"secret": "key"}),
    ]))
    .exits(0)
    .says("tail: ]'")
    .says("secret: Some((7, \"***\"))");
    for (step, message) in [
        (
            json!({"panic": "no such hunter2"}),
            "the connector crashed: panicked at scripted/src/lib.rs",
        ),
        (json!({"sql": [null, "DELETE FROM t"]}), "may only read its source"),
        (json!({"mark": ["../x", "gone", ""]}), "outside the source's own entry group"),
        (json!({"oversized": 40 << 20}), "limit of 32 MiB in one call"),
    ] {
        sync(json!([scope("s", "listed"), "flush", step]))
            .exits(1)
            .says(message)
            .never_says("hunter2");
        assert_eq!(project.tables(), ["s.a"]);
    }
}
