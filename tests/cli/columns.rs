//! Curation that follows a column's id, and moving curation by hand where a source has no ids.

use serde_json::{Value, json};

use crate::daemon::{Daemon, L, principal};
use crate::project::Project;
use crate::script::{listing, table_with};

const EMAIL: &str = r#"{"kind": "EMAIL"}"#;

fn field(id: u32, name: &str) -> Value {
    json!({"name": name, "dataType": "int", "metadataType": "NUMBER", "annotations": {"fieldId": id.to_string()}})
}

fn table(name: &str, stable_id: &str, fields: &[Value]) -> Value {
    table_with(name, json!({"stable_id": stable_id, "aspects": {"schema": {"fields": fields}}}))
}

/// Syncs a source whose table `t` has these columns, beside the table `other`.
#[track_caller]
fn sync(project: &Project, fields: &[Value]) -> String {
    sync_as(project, "s.t", "1", fields)
}

#[track_caller]
fn sync_as(project: &Project, name: &str, stable_id: &str, fields: &[Value]) -> String {
    let other = table("s.other", "2", &[field(1, "id"), field(2, "code")]);
    project.script(listing([table(name, stable_id, fields), other]), "");
    let ran = project.run(&["sync"]).exits(0);
    ran.out + &ran.err
}

/// Attaches every kind of thing to a column, which may join `other`.
fn curate(project: &Project, table: &str, column: &str) {
    let place = format!("{table}@{column}");
    project.describe(&place, "Mine");
    project.run(&["aspect", "set", &place, "sensitivity", EMAIL]).exits(0);
    let texts = json!({"fields": [{"name": column, "description": "Also mine"}]});
    project.run(&["aspect", "set", table, "descriptions", &texts.to_string()]).exits(0);
    project.run(&["glossary", "add", "sales"]).exits(0);
    project.run(&["glossary", "add", "sales/remarks"]).exits(0);
    project.run(&["link", "add", "definition", &place, "term:sales/remarks"]).exits(0);
    project.run(&["join", "add", &place, "other@id"]).exits(0);
    project.run(&["join", "reject", &place, "other@code"]).exits(0);
}

#[track_caller]
fn assert_curated(project: &Project, table: &str, column: &str) {
    let shown = project.json(&["show", table]);
    assert_eq!((&shown["dormant"], &shown["dormantLinks"]), (&json!([]), &json!([])));
    assert!(shown["movableCuration"].is_null(), "{shown}");
    assert_eq!(project.aspect(table, &format!("sensitivity@Schema.{column}"))["kind"], "EMAIL");
    let page = project.run(&["show", &format!("{table}@{column}")]);
    page.says("  Mine\n  Also mine").says("term:sales/remarks").says(&format!("({column}) -> "));
    assert!(shown["rejectedJoins"][0]["columns"].to_string().contains(&format!("\"{column}\"")));
}

fn curated() -> Project {
    let project = Project::empty();
    sync(&project, &[field(1, "id"), field(2, "note")]);
    curate(&project, "t", "note");
    project
}

#[test]
fn all_curation_follows_a_renamed_column_and_the_log_tells_of_the_rename() {
    let project = curated();
    sync(&project, &[field(1, "id"), field(2, "remark")]);
    assert_curated(&project, "t", "remark");
    project.run(&["history", "t"]).says("+ column remark int, renamed from note");
    let events = project.changes(&[]);
    let event = events.iter().rfind(|event| event["addedColumns"].is_array()).unwrap();
    assert_eq!(event["addedColumns"][0]["previousName"], "note");
    assert_eq!(event["removedColumns"][0]["name"], "note");
}

#[test]
fn curation_follows_a_column_that_is_renamed_with_its_table_and_back() {
    let project = curated();
    sync_as(&project, "s.u", "1", &[field(1, "id"), field(2, "remark")]);
    assert_curated(&project, "u", "remark");
    sync(&project, &[field(1, "id"), field(2, "note")]);
    assert_curated(&project, "t", "note");
}

#[test]
fn curation_goes_back_to_a_name_that_returns_even_after_an_export() {
    let first = curated();
    sync(&first, &[field(1, "id"), field(2, "note_old")]);
    sync(&first, &[field(1, "id"), field(2, "note_older")]);
    let project = Project::empty();
    project.write("catalog.toml", "");
    project.write("export.jsonl", first.export());
    project.run(&["import", "export.jsonl"]).exits(0);
    sync(&project, &[field(1, "id"), field(2, "note_older"), field(3, "note")]);
    assert_curated(&project, "t", "note");
    // The old column still holds the data that was marked.
    assert_eq!(project.aspect("t", "sensitivity@Schema.note_older")["kind"], "EMAIL");
    assert_eq!(project.description("t@note_older"), None);
}

#[test]
fn a_value_that_was_edited_after_the_rename_stays() {
    let project = curated();
    sync(&project, &[field(1, "id"), field(2, "remark")]);
    project.describe("t@remark", "Edited");
    sync(&project, &[field(1, "id"), field(2, "remark"), field(3, "note")]);
    assert_eq!(project.description("t@remark").unwrap(), "Edited");
}

#[test]
fn the_name_wins_over_the_id_but_the_marked_data_stays_marked() {
    let project = curated();
    sync(&project, &[field(1, "id"), field(2, "note_old"), field(3, "note")]);
    assert_curated(&project, "t", "note");
    assert_eq!(project.description("t@note_old"), None);
    assert_eq!(project.aspect("t", "sensitivity@Schema.note_old")["kind"], "EMAIL");
}

#[test]
fn ids_mean_nothing_in_a_table_that_was_made_anew() {
    let project = curated();
    sync_as(&project, "s.t", "9", &[field(1, "id"), field(2, "amount")]);
    assert_eq!(project.description("t@amount"), None);
    project.run(&["show", "t"]).says("overview@note");
}

#[test]
fn a_column_rename_overwrites_no_curation() {
    let project = Project::empty();
    sync(&project, &[field(1, "a"), field(2, "b")]);
    project.describe("t@a", "Of a");
    project.describe("t@b", "Of b");
    sync(&project, &[field(1, "a")]);
    assert!(sync(&project, &[field(1, "b")]).contains("its column `a` was renamed, but"));
    assert_eq!(project.description("t@b").unwrap(), "Of b");
    project.run(&["show", "t"]).says("Of a");
}

#[test]
fn a_nested_field_follows_its_own_id_and_its_parents() {
    let nested = |parent: &str, child: &str| {
        let mut parent = field(1, parent);
        parent["fields"] = json!([field(1, "zip"), field(2, child)]);
        [parent, field(2, "other")]
    };
    let project = Project::empty();
    sync(&project, &nested("addr", "town"));
    project.describe("t@addr.town", "Where");
    sync(&project, &nested("address", "city"));
    assert_eq!(project.description("t@address.city").unwrap(), "Where");
    assert_eq!(project.description("t@other"), None);
}

#[test]
fn gaining_ids_is_no_change() {
    let project = Project::empty();
    sync(&project, &[json!({"name": "id", "dataType": "int", "metadataType": "NUMBER"})]);
    let events = project.events();
    assert!(sync(&project, &[field(1, "id")]).contains("entries: 3 unchanged"));
    assert_eq!(project.events(), events);
    project.describe("t@id", "Mine");
    sync(&project, &[field(1, "key")]);
    assert_eq!(project.description("t@key").unwrap(), "Mine");
}

#[test]
fn an_event_names_a_column_whose_nullability_or_default_changed() {
    let project = Project::sqlite("CREATE TABLE t (a INT, b INT, c INT, d INT)");
    project.sync(0);
    project.sql(
        "DROP TABLE t; CREATE TABLE t (a INT NOT NULL, b INT DEFAULT 1, c TEXT NOT NULL, d INT)",
    );
    project.sync(0);
    let event = project.changes(&[]).pop().unwrap();
    assert_eq!(
        event["updatedColumns"],
        json!([
            {"name": "a", "dataType": "INT", "changed": ["mode"]},
            {"name": "b", "dataType": "INT", "changed": ["defaultValue"]},
        ])
    );
    assert_eq!(event["retypedColumns"][0]["changed"], json!(["mode"]));
}

fn without_ids() -> Project {
    let project = Project::sqlite(
        "CREATE TABLE t (id INTEGER, note TEXT, size INT); CREATE TABLE other (id TEXT, code TEXT);
         CREATE TABLE twin (id INTEGER, note TEXT, size INT)",
    );
    project.sync(0);
    curate(&project, "t", "note");
    project
}

#[test]
fn without_ids_show_suggests_the_new_column_and_one_command_moves_the_curation() {
    let project = without_ids();
    project.sql("ALTER TABLE t RENAME note TO remark; ALTER TABLE t ADD added_on DATE");
    project.sync(0);
    let command = "tributary curation move db.main.t@note db.main.t@remark";
    project.run(&["show", "t"]).says("It is probably db.main.t@remark now").says(command);
    project.run(&["show", "t@remark"]).says(command);
    for (from, to, refusal) in [
        ("t@size", "t@remark", "is still there"),
        ("t@note", "t@remarks", "did you mean `remark`?"),
        ("t@notes", "t@remark", "people attached nothing to db.main.t@notes"),
        ("t@note", "twin", "between two entries, or between two columns"),
    ] {
        project.run(&["curation", "move", from, to]).exits(1).says(refusal);
    }
    project.run(&["curation", "move", "t@note", "t@remark"]).exits(0).says("3 values and 2 links");
    assert_curated(&project, "t", "remark");
    // A person has decided, so it does not go back.
    project.sql("ALTER TABLE t ADD note TEXT");
    project.sync(0);
    assert_curated(&project, "t", "remark");
}

#[test]
fn a_dropped_column_gets_no_suggestion_and_a_move_overwrites_nothing() {
    let project = without_ids();
    project.describe("t@size", "Its own");
    project.sql("ALTER TABLE t DROP note; ALTER TABLE t ADD added_on DATE");
    project.sync(0);
    project.run(&["show", "t"]).says("If it was renamed").never_says("probably");
    project.run(&["curation", "move", "t@note", "t@size"]).exits(0).says("1 stayed");
    assert_eq!(project.description("t@size").unwrap(), "Its own");
    project.run(&["curation", "move", "t@note", "t@size"]).exits(1).says("has its own values");
    project.run(&["show", "t"]).says("overview@note");
}

#[test]
fn without_ids_the_new_table_is_suggested_and_takes_the_curation() {
    let project = without_ids();
    project.sql("ALTER TABLE t RENAME TO u; CREATE TABLE unlike (id INTEGER, x, y)");
    project.sync(0);
    let command = "tributary curation move db.main.t db.main.u";
    project.run(&["show", "t"]).exits(1).says(command);
    project.run(&["show", "u"]).says(command);
    project.run(&["show", "twin"]).never_says("curation move");
    project.run(&["show", "unlike"]).never_says("curation move");
    project.run(&["curation", "move", "t", "u"]).exits(0);
    assert_curated(&project, "u", "note");
    project.run(&["show", "t"]).never_says("curation move");
}

#[test]
fn moving_a_namespace_takes_the_curation_of_its_tables() {
    let source = |name: &str| {
        let table = crate::script::table(&format!("{name}.t"));
        json!([crate::script::schema(name), table, crate::script::scope("", "listed")])
    };
    let project = Project::scripted(source("old"));
    project.sync(0);
    project.describe("old.t@id", "Mine");
    project.script(source("new"), "");
    project.sync_with(&["--allow-mass-delete"], 0);
    project.run(&["curation", "move", "old", "new"]).exits(0);
    assert_eq!(project.description("new.t@id").unwrap(), "Mine");
}

#[test]
fn the_api_moves_curation_for_those_who_may_edit() {
    let project = without_ids();
    project.sql("ALTER TABLE t RENAME note TO remark");
    project.sync(0);
    project.configure(&(principal("ops", &["admin"]) + &principal("sam", &["catalogViewer"])));
    let daemon = Daemon::start(project);
    let entry = format!("{L}/entryGroups/@db/entries/databases/main/tables/t");
    let request = json!({"from": {"entry": entry, "column": "note"}, "to": {"entry": entry, "column": "remark"}});
    let route = format!("{L}/curation:move");
    daemon.user("sam").call("POST", &route, &request).is(403);
    assert_eq!(
        daemon.user("ops").post(&route, request),
        json!({"values": 3, "links": 2, "kept": 0})
    );
    assert_curated(&daemon.project, "t", "remark");
}

#[test]
fn a_mark_replaces_a_none_when_two_columns_swap_names() {
    let project = Project::empty();
    sync(&project, &[field(1, "status"), field(2, "type")]);
    project.mark("t@status", "OTHER");
    project.mark("t@type", "NONE");
    sync(&project, &[field(1, "type"), field(2, "status")]);
    assert_eq!(project.marks("t"), ["status OTHER", "type OTHER"]);
}

#[test]
fn without_ids_a_mark_is_copied_to_the_column_that_may_have_its_data() {
    // Each case is the columns at each later sync, and the column that gets a copy.
    let cases: [(&[&str], Option<&str>); 7] = [
        (&["id INT, legacy TEXT, kind TEXT, status TEXT"], Some("legacy")),
        (&["id INT, status TEXT, status_old TEXT, kind TEXT"], Some("status_old")),
        (&["id INT, kind TEXT, status TEXT"], Some("kind")),
        (
            &[
                "id INT, old_status TEXT, kind TEXT",
                "id INT, old_status TEXT, kind TEXT, status TEXT",
            ],
            Some("old_status"),
        ),
        (&["id INT, status TEXT, kind TEXT, colour TEXT, status_at DATE"], None),
        (&["id INT, size INT, status TEXT, kind TEXT"], None),
        (&["status TEXT, kind TEXT"], None),
    ];
    for (steps, copy) in cases {
        let project = Project::sqlite("CREATE TABLE t (id INT, status TEXT, kind TEXT)");
        project.sync(0);
        project.mark("t@status", "OTHER");
        for columns in steps {
            project.sql(&format!("DROP TABLE t; CREATE TABLE t ({columns})"));
            project.sync(0);
        }
        let mut expected: Vec<_> =
            copy.into_iter().chain(["status"]).map(|name| format!("{name} OTHER")).collect();
        expected.sort();
        assert_eq!(project.marks("t"), expected, "{steps:?}");
    }
}
