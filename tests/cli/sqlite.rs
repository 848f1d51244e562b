//! SQLite as a source.

use serde_json::json;

use crate::project::Project;

#[test]
fn columns_keys_and_views_come_out_whole() {
    let project = Project::sqlite(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, code VARCHAR(8) NOT NULL DEFAULT 'x', at DATETIME, raw, twice INT AS (id * 2), UNIQUE (code, at));
         CREATE UNIQUE INDEX partial ON t (raw) WHERE raw > 0;
         CREATE UNIQUE INDEX folded ON t (lower(code));
         CREATE VIEW v AS SELECT code FROM t;
         INSERT INTO t (code) VALUES ('a'), ('b'); ANALYZE",
    );
    assert_eq!(project.sync(0), "created 3");
    let columns = [
        "id INTEGER NUMBER REQUIRED",
        "code VARCHAR(8) STRING REQUIRED = 'x'",
        "at DATETIME DATETIME NULLABLE",
        "raw  OTHER NULLABLE",
        "twice INT NUMBER NULLABLE",
    ];
    assert_eq!(project.columns("t"), columns);
    let schema = project.aspect("t", "schema");
    assert_eq!(schema["primaryKey"], json!({"fields": ["id"]}));
    assert_eq!(
        schema["uniqueConstraints"],
        json!([{"fields": ["code", "at"], "name": "sqlite_autoindex_t_1"}])
    );
    assert_eq!(project.aspect("t", "statistics"), json!({"rowCount": 2}));
    assert_eq!(
        project.aspect("v", "view-definition")["sql"],
        "CREATE VIEW v AS SELECT code FROM t"
    );
}

#[test]
fn foreign_keys_are_resolved_as_sqlite_does() {
    let project = Project::sqlite(
        "CREATE TABLE Parent (b, A, boss REFERENCES parent (a), PRIMARY KEY (a, b));
         CREATE TABLE child (x, y, z REFERENCES PARENT (B), lost REFERENCES nowhere, half REFERENCES parent, FOREIGN KEY (X, Y) REFERENCES parent)",
    );
    project
        .run(&["sync"])
        .exits(0)
        .says("child.lost refers to no such table")
        .says("child.half refers to no such");
    let joins = [
        "main.Parent(boss) -> main.Parent(A)",
        "main.child(x,y) -> main.Parent(A,b)",
        "main.child(z) -> main.Parent(b)",
    ];
    assert_eq!(project.joins(), joins.map(String::from).into());
    assert_eq!(project.exported("entryLink").len(), 2, "one link for each pair of tables");
}

#[test]
fn a_virtual_table_without_its_module_is_listed_with_an_unknown_schema() {
    let project = Project::sqlite(
        "CREATE TABLE t (x); CREATE VIRTUAL TABLE words USING fts5 (body);
         PRAGMA writable_schema = ON;
         INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING absent(x)');
         PRAGMA writable_schema = RESET",
    );
    project.run(&["sync"]).exits(0).says(
        "warning: db: the columns of the virtual table v are unknown: no such module: absent",
    );
    assert_eq!(project.tables(), ["main.t", "main.v", "main.words"]);
    assert_eq!(project.aspect("v", "schema"), json!({}));
    assert_eq!(project.columns("words"), ["body  OTHER NULLABLE"]);
    project.source("sqlite:db.sqlite", "options.include_system = true");
    project.sync(0);
    assert!(project.tables().contains(&"main.words_data".into()));
}

#[test]
fn a_broken_view_keeps_its_columns() {
    let project = Project::sqlite("CREATE TABLE t (x INT); CREATE VIEW v AS SELECT x FROM t");
    project.sync(0);
    project.sql("DROP TABLE t");
    assert_eq!(project.sync(3), "removed 1, unchanged 1, unreadable 1");
    assert_eq!(project.columns("v"), ["x INT NUMBER NULLABLE"]);
}

#[test]
fn a_missing_or_corrupt_file_gives_one_clear_message_and_removes_nothing() {
    let project = Project::sqlite("CREATE TABLE t (x)");
    project.sync(0);
    let whole = project.read("db.sqlite");
    project.write("text.db", "no database, though long enough to have the header of one");
    project.write("torn.db", [&whole[..100], &[0xff; 8000]].concat());
    for (file, message) in [
        ("missing.db", "does not exist"),
        ("text.db", "not a database"),
        ("torn.db", "malformed"),
        (".", "is not a file"),
    ] {
        project.source(&format!("sqlite:{file}"), "");
        for command in ["sync", "check"] {
            let ran = project.run(&[command]).exits(1).says(file).says(message);
            assert_eq!((ran.err.lines().count(), ran.out.as_str()), (1, ""));
        }
    }
    assert!(!project.path("missing.db").exists());
    project.write("db.sqlite", "");
    project.source("sqlite:db.sqlite", "");
    project.run(&["sync"]).exits(3).says("--allow-mass-delete");
    assert_eq!(project.tables(), ["main.t"]);
}

#[test]
fn a_dry_run_shows_the_real_diff_and_changes_nothing() {
    let project = Project::sqlite(
        "CREATE TABLE a (id INTEGER PRIMARY KEY, old TEXT, size INT); CREATE TABLE b (x); CREATE TABLE c (x)",
    );
    project.sync(0);
    project.sql("DROP TABLE a; CREATE TABLE a (id INTEGER PRIMARY KEY, size BIGINT, new DATE); DROP TABLE b; CREATE TABLE d (a_id INT REFERENCES a)");
    let before = (project.export(), project.json(&["runs"]));
    let diff = "\
~ table db.main.a
    ~ column size: dataType: \"INT\" -> \"BIGINT\"
    + column new DATE
    - column old TEXT
+ table db.main.d
    + column a_id INT
+ schema-join db.main.a <-> db.main.d
- table db.main.b
";
    project.run(&["sync", "--dry-run"]).exits(0).says(diff);
    assert_eq!((project.export(), project.json(&["runs"])), before);
    assert_eq!(project.sync_with(&["--dry-run"], 0), project.sync(0));
}

#[test]
fn a_sync_that_changes_nothing_writes_nothing() {
    let project = Project::sqlite(
        "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (a_id REFERENCES a)",
    );
    project.sync(0);
    let before = (project.json(&["show", "b"]), project.events());
    for flags in [&[][..], &["--full"]] {
        assert_eq!(project.sync_with(flags, 0), "unchanged 3");
        assert_eq!((project.json(&["show", "b"]), project.events()), before);
    }
}

#[test]
fn an_integer_key_is_required_only_if_it_is_the_rowid() {
    let project = Project::sqlite(
        "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY DESC); INSERT INTO b VALUES (NULL)",
    );
    project.sync(0);
    assert_eq!(
        ["a", "b"].map(|table| project.columns(table).concat()),
        ["id INTEGER NUMBER REQUIRED", "id INTEGER NUMBER NULLABLE"]
    );
}
