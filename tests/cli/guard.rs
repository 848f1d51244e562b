//! The guard against mass deletion: what it names, and what allowing its removals covers.

use serde_json::json;

use crate::daemon::{Daemon, L};
use crate::project::Project;

fn each(statement: &str, tables: &str) -> String {
    tables.split(' ').map(|name| statement.replace('?', name)).collect()
}

fn synced(tables: &str) -> Project {
    let project = Project::sqlite(&each("CREATE TABLE ? (x);", tables));
    project.sync(0);
    project
}

fn drop_tables(project: &Project, tables: &str) {
    project.sql(&each("DROP TABLE ?;", tables));
}

fn tables(project: &Project) -> String {
    project.tables().join(" ").replace("main.", "")
}

#[test]
fn most_of_a_small_source_is_held_back_and_named() {
    let project = synced("a b c d e f g h");
    drop_tables(&project, "a b c d e f g");
    project
        .run(&["sync"])
        .exits(3)
        .says("held back: db.main.a\nheld back: db.main.b")
        .says("7 of the source's 8 tables")
        .says("tributary sync db --allow-mass-delete=2");
    project.run(&["runs", "2"]).says("Held back\n  db.main.a");
    assert_eq!(project.json(&["runs", "2"])["heldBack"][6], "main.g");
    project.run(&["sync", "--dry-run"]).says("--allow-mass-delete`");
    assert_eq!(tables(&project), "a b c d e f g h");
}

#[test]
fn allowing_removes_only_what_the_last_report_named() {
    let project = synced("a b c d e f g h i j k");
    drop_tables(&project, "a b c d e f");
    project.sync(3);
    drop_tables(&project, "g");
    project.run(&["sync", "--allow-mass-delete"]).exits(3).says("held back 1 more").says("main.g");
    assert_eq!(tables(&project), "g h i j k");
    assert_eq!(project.sync(0), "removed 1, unchanged 5");
}

#[test]
fn an_old_report_allows_only_what_it_named() {
    let project = synced("a b c d e f g h i j k");
    drop_tables(&project, "a b c d e f");
    project.sync(3);
    // `a` comes back, so the first report no longer speaks for it.
    project.sql("CREATE TABLE a (x)");
    drop_tables(&project, "g h");
    project.sync(3);
    drop_tables(&project, "a i j k");
    project.sync(3);
    project.run(&["sync", "--allow-mass-delete=1"]).exits(1).says("run 1 held back no removal");
    let daemon = Daemon::start(project);
    let route = format!("{L}/sources/db:run");
    let run = daemon.anyone().post(&route, json!({"allowRemovalsOfRun": 2}));
    let name = run["name"].as_str().unwrap();
    daemon.until(|| daemon.anyone().get(name)["status"] == "partial");
    assert_eq!(tables(&daemon.project), "a g h i j k");
    // What it named is gone, so it allows nothing more.
    assert_eq!(daemon.project.sync_with(&["--allow-mass-delete=2"], 3), "heldBack 6, unchanged 1");
}

#[test]
fn with_nothing_held_back_the_flag_lifts_the_guard() {
    let project = synced("a b c");
    drop_tables(&project, "a b c");
    assert_eq!(project.sync_with(&["--allow-mass-delete"], 0), "removed 3, unchanged 1");
}

#[test]
fn the_tables_of_a_database_that_was_synced_by_mistake_go_with_the_next_sync() {
    let project = synced("a b c");
    let wrong = rusqlite::Connection::open(project.path("wrong.sqlite")).unwrap();
    wrong.execute_batch(&each("CREATE TABLE ? (x);", "v w x y z")).unwrap();
    for _ in 0..2 {
        project.source("sqlite:wrong.sqlite", "");
        assert_eq!(project.sync(3), "created 5, heldBack 3, updated 1");
        project.source("sqlite:db.sqlite", "");
        assert_eq!(project.sync(0), "removed 5, unchanged 3, updated 1");
        assert_eq!(tables(&project), "a b c");
    }
}

#[test]
fn a_source_with_no_tables_is_guarded_by_its_other_entries() {
    let project = Project::empty();
    project.write("catalog.toml", "[sources.bi]\nconnector = \"push\"\n");
    let push = |names: &str| {
        let line = r#"{"entry": {"name": "dashboards/?", "entryType": "generic", "aspects": {"generic": {"data": {}}}}}"#;
        project.write("push.jsonl", each(&format!("{line}\n"), names));
        project.run(&["import", "--source", "bi", "push.jsonl", "--mode", "full"])
    };
    push("a b c d").exits(0);
    push("w x y z").exits(3).says("4 of the source's 4 entries");
    push("a b c d").exits(0).says("4 removed");
    push("a b c").exits(0).says("1 removed");
}
