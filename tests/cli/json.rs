//! Every JSON output, pinned. To accept a change, run the tests with `INSTA_UPDATE=always`.

use serde_json::Value;

use crate::project::Project;

/// Blanks what differs from one run or build to the next.
fn steady(value: &mut Value) {
    match value {
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => *text = "TIME".into(),
        Value::String(text) if text.starts_with("SQLite 3.") => *text = "SQLite VERSION".into(),
        Value::Array(items) => items.iter_mut().for_each(steady),
        Value::Object(fields) => fields.values_mut().for_each(steady),
        _ => {}
    }
}

#[test]
fn every_json_output_is_pinned() {
    let project = Project::empty();
    let pin = |name: &str, arguments: &[&str]| {
        let mut output = project.run(&[arguments, &["--json"]].concat()).json();
        steady(&mut output);
        insta::assert_snapshot!(name, format!("{output:#}"));
    };
    project.sql("CREATE TABLE a (id INTEGER PRIMARY KEY, old TEXT); CREATE TABLE b (a_id INT REFERENCES a); CREATE TABLE c (a_id INT REFERENCES a)");
    pin("init", &["init", "sqlite:db.sqlite"]);
    pin("check", &["check"]);
    pin("sync", &["sync"]);
    pin("aspect_set", &["aspect", "set", "a", "overview", r#"{"content": "Mine."}"#]);
    project.describe("a@old", "Dormant soon.");
    project.describe("b", "Removed soon.");
    pin("aspect_rm", &["aspect", "rm", "b", "overview"]);
    project.sql("ALTER TABLE a DROP COLUMN old; DROP TABLE c; CREATE VIEW v AS SELECT id FROM a; CREATE TABLE d (x REFERENCES nowhere)");
    pin("sync_dry_run", &["sync", "--dry-run"]);
    project.sync(0);
    pin("ls", &["ls"]);
    pin("ls_entries", &["ls", "main", "--removed"]);
    pin("ls_columns", &["ls", "a"]);
    pin("show_source", &["show", "db"]);
    pin("show_entry", &["show", "a"]);
    pin("show_column", &["show", "d@x"]);
    pin("search", &["search", "a_id"]);
    pin("history", &["history", "a"]);
    pin("runs", &["runs"]);
    pin("runs_one", &["runs", "2"]);
    insta::assert_snapshot!("export", project.export());
    pin("verify", &["verify"]);
    pin("purge", &["purge", "db", "--yes"]);
    pin("source_rename", &["source", "rename", "db", "other"]);
}

#[test]
fn the_json_of_copying_a_store_is_pinned() {
    let project = Project::embedded().with_shop();
    let bytes = project.json(&["backup", "a.db"]);
    assert_eq!(bytes, serde_json::json!({ "file": "a.db", "bytes": project.read("a.db").len() }));
    let moved = project.json(&["migrate", "--to", "b.db"]);
    assert_eq!(moved.as_object().unwrap().keys().collect::<Vec<_>>(), ["from", "to"]);
}

#[test]
fn the_json_of_governing_is_pinned() {
    let project = Project::empty();
    let pin = |name: &str, command: &str| {
        let mut output = project.json(&command.split(' ').collect::<Vec<_>>());
        steady(&mut output);
        insta::assert_snapshot!(name, format!("{output:#}"));
    };
    project.write(
        "catalog.toml",
        "[entry_groups.bi]\n[entry_types.chart]\n[aspect_types.pii]\nfields.level = ['LOW']",
    );
    project.write("terms.csv", "name,synonyms\nRevenue,Takings");
    pin("apply", "apply");
    pin("types_one", "types pii");
    pin("entry_add", "entry add bi/weekly --type chart");
    pin("glossary_add", "glossary add sales");
    pin("glossary_import", "glossary import sales terms.csv");
    pin("link_add", "link add definition weekly term:sales/revenue");
    pin("link_ls", "link ls weekly");
    pin("glossary_ls", "glossary ls sales");
    project.write("bi.jsonl", project.run(&["export", "bi"]).out);
    pin("link_rm", "link rm definition weekly term:sales/revenue");
    pin("entry_rm", "entry rm weekly");
    pin("import", "import bi.jsonl");
}

#[test]
fn the_json_of_insights_is_pinned() {
    let project = Project::sqlite(
        "CREATE TABLE a (id INTEGER PRIMARY KEY, email TEXT); CREATE TABLE b (a_id INT, n INT);
         INSERT INTO a VALUES (1, NULL); INSERT INTO b VALUES (1, 2), (1, 2)",
    );
    project.source(
        "sqlite:db.sqlite",
        "insights = { sample_rows = 9, history_file = 'log.sql', schedule = '1d', publish = true }",
    );
    project.write("log.sql", "SELECT 1 FROM a JOIN b ON n = id; oops");
    let pin = |name: &str, command: &str| {
        let mut output = project.json(&command.split(' ').collect::<Vec<_>>());
        steady(&mut output);
        insta::assert_snapshot!(name, format!("{output:#}"));
    };
    pin("sync_with_insights", "sync");
    pin("insights_table", "insights a");
    pin("insights_due", "insights --due");
    pin("join_reject", "join reject b@n a@id");
    pin("insights_source", "insights db --publish");
    pin("show_published", "show b");
}
