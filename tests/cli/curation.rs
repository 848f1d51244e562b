//! What people write, and how it outlives syncs until it is purged.

use serde_json::json;

use crate::daemon::receiver::{Receiver, briefly};
use crate::daemon::{Daemon, L};
use crate::project::Project;
use crate::script::{fields, listing, table_with};

fn curated() -> Project {
    let project = Project::sqlite(
        "CREATE TABLE a (id INTEGER PRIMARY KEY, note); CREATE TABLE b (a_id REFERENCES a); CREATE TABLE c (x)",
    );
    project.sync(0);
    project.describe("a", "the table");
    project.describe("a@note", "the column");
    project
}

#[test]
fn a_sync_replaces_the_sources_contacts_and_keeps_a_persons() {
    let with = |name| {
        listing([table_with(
            "s.t",
            json!({"aspects": {"schema": fields(&["id"]), "contacts": {"identities": [{"name": name}]}}}),
        )])
    };
    let project = Project::scripted(with("raw"));
    project.sync(0);
    project
        .run(&["aspect", "set", "t", "contacts", r#"{"identities": [{"name": "gold"}]}"#])
        .exits(0);
    project.script(with("clean"), "");
    project.sync(0);
    assert_eq!(
        project.aspect("t", "contacts"),
        json!({"identities": [{"name": "gold"}, {"name": "clean"}]})
    );
    project.run(&["aspect", "rm", "t", "contacts"]).exits(0);
    assert_eq!(project.aspect("t", "contacts"), json!({"identities": [{"name": "clean"}]}));
    project.run(&["aspect", "rm", "t", "contacts"]).exits(1).says("is the source's");
}

#[test]
fn a_persons_description_masks_a_comment_that_keeps_updating() {
    let project = Project::empty();
    let comment = |text| {
        project.script(listing([table_with("s.t", json!({ "description": text }))]), "");
        project.sync(0);
    };
    comment("v1");
    comment("v2");
    assert_eq!(project.description("t").unwrap(), "v2");
    project.describe("t", "mine");
    comment("v3");
    let both = json!([{"writer": "person", "text": "mine"}, {"writer": "source", "text": "v3"}]);
    assert_eq!(project.json(&["show", "t"])["descriptions"], both);
    project.run(&["show", "t"]).says("  mine\n  The source says: v3");
}

#[test]
fn values_lie_dormant_while_their_column_or_table_is_gone() {
    let project = curated();
    project.sql("ALTER TABLE a DROP COLUMN note");
    project.sync(0);
    assert!(
        project.aspect("a", "overview@Schema.note").is_null()
            && project.search("column").is_empty()
    );
    project.run(&["show", "a"]).says("Dormant").says("the column");

    project.sql("DROP TABLE a");
    project.sync(0);
    assert!(project.search("the table").is_empty() && project.joins().is_empty());
    project.run(&["aspect", "set", "a", "overview", "{}"]).exits(1).says("was removed");

    project.sql("CREATE TABLE a (id INTEGER PRIMARY KEY, note)");
    project.sync(0);
    assert_eq!(project.description("a").unwrap(), "the table");
    assert_eq!(project.description("a@note").unwrap(), "the column");
    assert_eq!((project.search("column"), project.joins().len()), (vec!["a".into()], 1));
}

#[test]
fn an_invalid_aspect_is_refused_with_its_cause_and_place() {
    let project = curated();
    let before = project.export();
    project.write("large.json", json!({"content": "x".repeat(3 << 20)}).to_string());
    for (entry, aspect_type, data, message) in [
        (
            "a",
            "overview",
            r#"{"contnet": "x"}"#,
            "unknown field `contnet`; did you mean `content`?",
        ),
        (
            "a",
            "contacts",
            r#"{"identities": [{"name": 1}]}"#,
            "identities[0].name: expected a string, found 1",
        ),
        ("a", "overview", r#"{"content": "#, "not valid JSON"),
        ("a", "overview", &"[".repeat(5000), "recursion limit"),
        ("a", "overview", "@large.json", "over the limit"),
        ("a", "overveiw", "{}", "did you mean `overview`?"),
        ("a@nots", "overview", "{}", "no column `nots`; did you mean `note`?"),
        ("a", "schema", "{}", "only the source writes"),
        ("a", "properties", "{}", "only the source writes"),
        ("a", "schema-join", "{}", "it belongs on a link"),
    ] {
        project.run(&["aspect", "set", entry, aspect_type, data]).exits(1).says(message);
    }
    project.run(&["aspect", "set", "a", "overview", "plain words"]).exits(2).says("\"content\"");
    assert_eq!(project.export(), before);
}

#[test]
fn setting_the_same_value_again_logs_nothing() {
    let project = curated();
    let events = project.events();
    assert_eq!(
        project.json(&[
            "aspect",
            "set",
            "a",
            "overview",
            r#"{ "links": null, "content": "the table" }"#
        ])["changed"],
        false
    );
    assert_eq!(project.events(), events);
}

#[test]
fn narrowing_a_filter_keeps_entries_until_they_are_purged() {
    let project = curated();
    project.source("sqlite:db.sqlite", "include = ['a']");
    assert_eq!(project.sync_with(&["--dry-run"], 0), "outOfScope 2, unchanged 2");
    project.run(&["sync", "--dry-run"]).says("= db.main.b is kept, out of scope");
    assert_eq!(project.sync(0), "outOfScope 2, unchanged 2");
    project.run(&["purge", "db", "--removed"]).exits(0).says("Nothing to purge");
    project.run(&["purge", "db", "--dry-run"]).exits(0).says("Would purge 2 entries");
    assert_eq!(project.tables(), ["main.a", "main.b", "main.c"]);
    project.run(&["purge", "db", "--out-of-scope"]).exits(0);
    assert_eq!((project.tables(), project.joins().len()), (vec!["main.a".into()], 0));
}

#[test]
fn purge_needs_yes_where_peoples_values_would_go() {
    let project = curated();
    project.sql("ALTER TABLE a DROP COLUMN note");
    project.sync(0);
    project.run(&["purge", "a"]).exits(2).says("1 value that people wrote").says("--yes");
    project
        .run(&["purge", "a", "--dry-run"])
        .says("~ db.main.a, which stays\n    - overview@note, by a person");
    project.run(&["purge", "a", "--yes"]).exits(0).says("Purged 0 entries and 1 value");
    assert!(project.export().contains("the table") && !project.export().contains("the column"));

    project.run(&["purge", "a", "--all", "--yes"]).exits(0);
    assert_eq!(project.sync(0), "created 1, unchanged 3");
    assert_eq!((project.description("a"), project.joins().len()), (None, 1));
}

#[test]
fn purging_an_entry_spares_those_whose_names_start_alike() {
    let project =
        Project::sqlite("CREATE TABLE a (x); CREATE TABLE ab (x); CREATE TABLE \"a-b\" (x)");
    project.sync(0);
    project.run(&["purge", "a", "--all"]).exits(0);
    assert_eq!(project.tables(), ["main.a-b", "main.ab"]);
}

#[test]
fn a_source_that_left_the_file_is_orphaned_until_it_is_renamed_or_purged() {
    let project = curated();
    let before = project.export();
    project.write("catalog.toml", "[sources.new]\nconnector = 'sql'\nurl = 'sqlite:db.sqlite'");
    project.run(&["ls"]).says("orphaned");
    project.sync(0);
    project.run(&["source", "rename", "db", "new"]).exits(1).says("tributary purge new --all");
    project.run(&["purge", "new", "--all"]).exits(0);
    project.run(&["source", "rename", "db", "new"]).exits(0);
    assert_eq!(project.sync(0), "unchanged 4");
    assert_eq!(project.export(), before.replace("@db", "@new"));
    project.run(&["history", "new.a"]).says("the table");
    project.run(&["ls"]).never_says("orphaned");
}

#[test]
fn a_renamed_source_is_not_synced_under_its_old_name_and_its_feed_loses_nothing() {
    let (project, receiver) = (curated(), Receiver::start());
    let feed = receiver.feed("hook", "sources = ['db']");
    project.configure(&feed);
    project.run(&["apply"]).exits(0);
    project.run(&["source", "rename", "db", "between"]).exits(0);
    project.run(&["source", "rename", "between", "new"]).exits(0);
    for command in ["sync", "check"] {
        project.run(&[command]).exits(1).says("change [sources.db] to [sources.new]");
    }
    assert_eq!(project.json(&["search", "type=table"])["totalSize"], 3);

    let source = |name| format!("[sources.{name}]\nconnector = 'sql'\nurl = 'sqlite:db.sqlite'\n");
    let daemon = Daemon::start(project);
    daemon.project.describe("new.c", "After the rename");
    daemon.until(|| briefly(&receiver.taken()).contains(&"UPDATE c".into()));
    // A file with both names means two sources.
    daemon.project.write("catalog.toml", source("db") + &source("new") + &feed);
    daemon.project.run(&["sync"]).exits(0);
    assert_eq!(daemon.project.json(&["search", "type=table"])["totalSize"], 6);
}

#[test]
fn an_aspect_as_deep_as_is_accepted_can_be_read_through_every_door() {
    let (project, receiver) = (curated(), Receiver::start());
    project.write(
        "type.jsonl",
        json!({"aspectType": {"name": "projects/local/locations/global/aspectTypes/tree", "metadataTemplate":
            {"name": "tree", "type": "record", "typeId": "node", "recordFields": [
                {"index": 1, "name": "child", "type": "record", "typeRef": "node"}]}}})
        .to_string(),
    );
    project.run(&["import", "type.jsonl"]).exits(0);
    project.configure(&receiver.feed("hook", ""));
    project.run(&["apply"]).exits(0);
    let nested = |levels: usize| "{\"child\":".repeat(levels - 1) + "{}" + &"}".repeat(levels - 1);
    project.run(&["aspect", "set", "a", "tree", &nested(129)]).exits(1).says("recursion limit");
    for levels in [123, 127] {
        project.run(&["aspect", "set", "a", "tree", &nested(levels)]).exits(0);
        project.run(&["link", "rm", "related", "a", "b"]);
        let aspect = format!("tree={}", nested(levels));
        project.run(&["link", "add", "related", "a", "b", "--aspect", &aspect]).exits(0);
    }
    assert!(project.json(&["history", "a"])["changes"].to_string().contains("child"));
    project.run(&["show", "a", "--json"]).exits(0).says(&nested(127));
    let copy = Project::empty();
    copy.write("catalog.toml", "");
    copy.write("export.jsonl", project.export());
    copy.run(&["import", "export.jsonl"]).exits(0);
    assert_eq!(copy.export(), project.export());
    project.describe("c", "The last change");
    let daemon = Daemon::start(project);
    let entry = format!("{L}/entryGroups/@db/entries/databases/main/tables/a");
    daemon.anyone().ask(&format!("{entry}?view=ALL")).is(200).says(&nested(127));
    daemon.anyone().ask(&format!("/{entry}")).is(200);
    daemon.until(|| briefly(&receiver.taken()).contains(&"UPDATE c".into()));
}

#[test]
fn a_damaged_change_stops_no_reader_of_the_log() {
    let (mut project, receiver) = (curated(), Receiver::start());
    project.may_be_damaged = true;
    project.configure(&receiver.feed("hook", ""));
    project.run(&["apply"]).exits(0);
    project.describe("b", "Damaged");
    project.tamper("UPDATE changes SET detail = '{' WHERE detail LIKE '%Damaged%'");
    project.describe("c", "Sound");
    project.run(&["changes"]).exits(0).says("is damaged, and was passed over").says("tables/c");
    project.run(&["history", "db"]).exits(0).says("Sound");
    project.run(&["verify"]).exits(1).says("the store is damaged");
    let daemon = Daemon::start(project);
    daemon.until(|| briefly(&receiver.taken()) == ["UPDATE c"]);
    assert!(daemon.log().contains("a damaged change was passed over"));
}
