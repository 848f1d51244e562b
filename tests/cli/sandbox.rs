//! Connectors that misbehave are stopped, and the catalog is intact.

use serde_json::{Value, json};

use crate::project::{Project, Ran};
use crate::script::{self, fields, foreign_key, id, listing, scope, table, table_with};

/// Syncs two tables, then has the connector claim that both are gone and take one bad step.
#[track_caller]
fn stopped(step: Value, settings: &str) -> Ran {
    let project = Project::scripted(listing([table("s.a"), table("s.b")]));
    project.sql("CREATE TABLE t (x); INSERT INTO t VALUES (1)");
    project.sync(0);
    let before = (project.export(), project.read("db.sqlite"));
    project.script(json!([scope("s", "listed"), "flush", step]), settings);
    let ran = project.run(&["sync", "--allow-mass-delete"]).exits(1);
    assert_eq!((project.export(), project.read("db.sqlite")), before);
    assert!(!project.path("copy.db").exists());
    ran
}

const SQLITE: &str = "url = 'sqlite:db.sqlite'";

#[test]
fn a_spin_ends_at_the_time_limit() {
    stopped(json!("spin"), "limits.timeout = '300ms'")
        .says("time limit of 300ms (`limits.timeout`)");
}

#[test]
fn a_memory_hog_ends_at_the_memory_limit() {
    stopped(json!("hog"), "").says("memory limit of 256.0 MiB");
    stopped(json!("hog"), "limits.memory = '8MiB'").says("memory limit of 8.0 MiB");
}

#[test]
fn a_trap_is_reported_with_its_message_and_place() {
    stopped(json!({"panic": "no such luck"}), "")
        .says("the connector crashed")
        .says("scripted/src/lib.rs")
        .says("no such luck");
    stopped(json!("recurse"), "").says("the connector crashed");
}

#[test]
fn an_oversized_call_ends_the_run() {
    stopped(json!({"oversized": 40 << 20}), "").says("limit of 32 MiB in one call");
    stopped(json!({"set_state": [null, "x".repeat((1 << 20) + 1)]}), "").says("over the limit");
}

#[test]
fn nothing_outside_the_sources_group_can_be_named() {
    let foreign = "projects/local/locations/global/entryGroups/@other/entries/tables/t";
    for step in [
        json!({"entry": {"id": foreign, "type": "namespace"}}),
        json!({"entry": {"id": "../@other", "type": "namespace"}}),
        json!({"mark": [foreign, "gone", ""]}),
        json!({"set_state": [foreign, "x"]}),
        table_with("s.a", json!({"links": [["depends-on", foreign, {}]]})),
    ] {
        stopped(step, "").says("outside the source's own entry group");
    }
}

#[test]
fn a_write_to_the_source_ends_the_run() {
    for statement in [
        "DELETE FROM t",
        "WITH n AS (SELECT 2) INSERT INTO t SELECT * FROM n",
        "VACUUM INTO 'copy.db'",
        "ATTACH 'copy.db' AS c",
        "PRAGMA user_version = 3",
    ] {
        stopped(json!({"sql": [null, statement]}), SQLITE)
            .says("may only read its source, and tried to write");
    }
}

#[test]
fn sql_reaches_the_granted_database_and_no_other() {
    let project = Project::sqlite("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2)");
    let query = |database: Option<&str>, statement: &str, settings: &str| {
        project.script(json!([{"sql": [database, statement]}]), settings);
        project.run(&["sync"]).exits(0)
    };
    query(None, "SELECT 1; DELETE FROM t", SQLITE).says("must be one statement");
    query(None, "SELECT x FROM t", SQLITE).says("cells: 1,2");
    query(Some("other.db"), "SELECT 1", SQLITE).says("confines it to the database main");
    query(None, "SELECT 1", "").says("names no SQL database");
    let endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    query(None, endless, &format!("{SQLITE}\nlimits.query_timeout = '100ms'"))
        .says("limits.query_timeout");
    stopped(json!({"sessions": 9}), SQLITE).says("limit of 8 open SQL sessions");
}

#[test]
fn an_invalid_entry_is_refused_and_what_was_stored_stays() {
    let project = Project::scripted(listing([table("s.a"), table("s.b")]));
    project.sync(0);
    let before = project.export();
    let uneven = json!(["schema-join", id("s.b"), {"schema-join": {"joins": [{"source": {"fields": ["id"]}, "target": {"fields": []}}]}}]);
    let mut on_a_view = foreign_key("s.b", "id", "id");
    on_a_view[0] = json!("depends-on");
    for (keys, message) in [
        (json!({"type": "tabel"}), "unknown entry type `tabel`; did you mean `table`?"),
        (json!({"aspects": {}}), "the entry type `table` requires the aspect `schema`"),
        (
            json!({"aspects": {"schema": {"fields": [{"name": "x"}]}}}),
            "fields[0]: the required field `dataType` is missing",
        ),
        (json!({"aspects": {"schema": fields(&["x", "x"])}}), "two columns are named `x`"),
        (
            json!({"aspects": {"schema": {"primaryKey": {"fields": ["x"]}}}}),
            "a key: the schema has no column `x`",
        ),
        (
            json!({"aspects": {"schema": fields(&["id"]), "overview@x": {}}}),
            "the schema has no column `x`",
        ),
        (
            json!({"aspects": {"schema": fields(&["id"]), "schema@id": {}}}),
            "it belongs on an entry itself",
        ),
        (
            json!({"links": [["schema-join", id("s.b"), {}]]}),
            "the required aspect `schema-join` is missing",
        ),
        (json!({"links": [uneven]}), "equally many fields"),
        (json!({"links": [on_a_view]}), "it can't carry the aspect `schema-join`"),
        (json!({"links": [["depends-on", id("s.a"), {}]]}), "its two ends must differ"),
        (json!({"links": [["likes", id("s.b"), {}]]}), "unknown link type `likes`"),
    ] {
        project.script(listing([table_with("s.a", keys), table("s.b")]), "");
        project.run(&["sync"]).exits(3).says("db.s.a: refused as invalid").says(message);
    }
    project.script(json!([{"oversized": 9 << 20}]), "");
    project.run(&["sync"]).exits(3).says("over the limit of 8388608");
    assert_eq!(project.export(), before);
}

#[test]
fn one_sources_failure_spares_the_rest() {
    let project = Project::empty();
    project.write("broken.wasm", b"\0asm and nothing else");
    let sources = [
        script::source("spins", &json!(["spin"]), "limits.timeout = '1s'"),
        script::source("sound", &listing([table("s.t")]), ""),
        "[sources.broken]\nconnector = 'broken.wasm'\n[sources.missing]\nconnector = 'missing.wasm'\n".into(),
    ];
    project.write("catalog.toml", sources.concat());
    project
        .run(&["sync"])
        .exits(3)
        .says("not a valid WebAssembly component")
        .says("missing.wasm")
        .says("sound: synced");
    assert_eq!(project.tables(), ["s.t"]);
}

#[test]
fn compiled_code_is_kept_where_the_configuration_says() {
    let project = Project::empty();
    project.script(listing([]), "[catalog]\ncache_dir = 'compiled'");
    project.sync(0);
    assert!(project.path("compiled/modules").read_dir().unwrap().next().is_some());
}
