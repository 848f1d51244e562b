//! `import --source`. The walk-through in the manual is run too.

use serde_json::{Value, json};

use crate::daemon::{Daemon, L, principal};
use crate::project::{Project, Ran};

const COMPLETE: &str = "{\"complete\": true}\n";

fn project(more: &str) -> Project {
    let project = Project::empty();
    project.write("catalog.toml", format!("[sources.db]\nconnector = \"push\"\n{more}\n"));
    project
}

fn table(name: &str) -> Value {
    let fields = json!([{ "name": "id", "dataType": "bigint", "metadataType": "NUMBER", "mode": "REQUIRED" }]);
    let aspects = json!({ "schema": { "data": { "fields": fields } } });
    json!({ "entry": { "name": format!("databases/lake/tables/{name}"), "entryType": "table", "aspects": aspects } })
}

/// A database, and these tables in it.
fn lines(tables: &str) -> String {
    let database = json!({ "entry": { "name": "databases/lake", "entryType": "database" } });
    [database]
        .into_iter()
        .chain(tables.split_whitespace().map(table))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[track_caller]
fn push(project: &Project, content: &str, flags: &[&str]) -> Ran {
    project.write("push.jsonl", content);
    project.run(&[&["import", "--source", "db", "push.jsonl"], flags].concat())
}

fn tables(project: &Project) -> String {
    project.tables().join(" ").replace("lake.", "")
}

#[test]
fn a_push_removes_only_what_it_says_is_gone_and_people_keep_what_they_wrote() {
    let project = project("");
    push(&project, &lines("a b c d e f"), &[]).exits(0).says("7 created");
    project.describe("f", "By hand");
    push(&project, &lines("a"), &[]).exits(0);
    assert_eq!(tables(&project), "a b c d e f");
    push(&project, &(lines("a b c d e") + COMPLETE), &["--dry-run"])
        .exits(0)
        .says("- table db.lake.f");
    assert_eq!(tables(&project), "a b c d e f");
    push(&project, &lines("a b c d e"), &["--mode", "full"]).exits(0).says("1 removed");
    push(&project, "{\"gone\": \"databases/lake/tables/e\"}", &[]).exits(0).says("1 removed");
    let marks = "{\"unchanged\": \"databases/lake/tables/b\"}\n{\"unreadable\": \"databases/lake/tables/c\", \"reason\": \"locked\"}\n{\"listed\": \"databases/lake\"}";
    push(&project, &(lines("a") + marks), &[]).exits(3).says("locked");
    assert_eq!(tables(&project), "a b c");
    push(&project, &lines("f"), &[]).exits(0).says("1 created");
    assert_eq!(project.description("f").unwrap(), "By hand");
}

#[test]
fn a_broken_push_changes_nothing_and_is_on_record() {
    let project = project("");
    push(&project, &lines("a b"), &[]).exits(0);
    let (before, new) = (project.export(), lines("a c"));
    let foreign = json!({ "entry": { "name": format!("{L}/entryGroups/@other/entries/x"), "entryType": "table" } });
    let stray = json!({ "entryLink": { "entryLinkType": "depends-on", "entryReferences": [{ "name": "databases/lake/tables/b" }, { "name": "databases/lake/tables/a" }] } });
    for (content, why) in [
        (new[..new.len() - 20].to_owned(), "push.jsonl:3: "),
        (format!("{COMPLETE}{new}"), "push.jsonl:2: it must come before"),
        (format!("{new}{foreign}"), "writes only to"),
        (format!("{new}{stray}"), "the push lacks that entry"),
        (format!("{new}{{\"compleet\": true}}"), "`complete`"),
    ] {
        push(&project, &content, &["--mode", "full"]).exits(1).says(why);
        assert_eq!(project.export(), before);
    }
    assert_eq!(project.json(&["runs", "db"])["runs"][0]["status"], "failed");
    project
        .run(&["import", "--source", "db", "--mode", "full", "-"])
        .exits(2)
        .says("ended or broke off");
}

#[test]
fn a_push_meets_a_connectors_validation_filters_and_guard() {
    let project = project("exclude = [\"lake.tmp_*\"]");
    let names: String = (0..30).map(|n| format!("t{n} ")).collect();
    let mut wrong = table("wrong");
    wrong["entry"]["aspects"]["schema"]["data"]["fields"] = 7.into();
    push(&project, &format!("{}{wrong}", lines(&format!("{names} tmp_1"))), &[])
        .exits(3)
        .says("wrong");
    assert_eq!(project.tables().len(), 30);
    push(&project, "", &["--mode", "full"]).exits(3).says("push again with --allow-mass-delete");
    push(&project, &(lines("t1") + COMPLETE), &[]).exits(3).says("--allow-mass-delete");
    assert_eq!(project.tables().len(), 30);
    push(&project, &(lines("t1") + COMPLETE), &["--allow-mass-delete"]).exits(0);
    assert_eq!(tables(&project), "t1");
}

#[test]
fn a_push_is_warned_of_what_it_names_that_is_nowhere_and_of_half_a_rename() {
    let (project, name) = (project(""), |table: &str| format!("databases/lake/tables/{table}"));
    let stable =
        |name: &str| format!("{}\n", json!({ "entry": table(name)["entry"], "stableId": "7" }));
    push(&project, &stable("a"), &[])
        .exits(0)
        .says("its parent databases/lake has not been pushed");
    project.describe("a", "By hand");
    let ends = ["b", "nope"].map(|table| json!({ "name": name(table) }));
    let link = json!({ "entryLink": { "entryLinkType": "related", "entryReferences": ends } });
    push(&project, &format!("{}{link}", lines("b")), &[])
        .exits(0)
        .says("its link to databases/lake/tables/nope is hidden")
        .never_says("parent");
    push(&project, &stable("z"), &[]).exits(0).says("tables/a has the same `stableId`");
    push(&project, &format!("{}{}", stable("z"), json!({ "gone": name("a") })), &[])
        .exits(0)
        .says("1 renamed")
        .never_says("warning");
    assert_eq!(project.description("z").unwrap(), "By hand");
}

#[test]
fn only_a_pushed_source_takes_a_push_and_it_is_never_synced() {
    let project = Project::shop();
    project.configure(
        "[sources.db]\nconnector = \"push\"\n[defaults]\nschedule = \"1h\"\nurl = \"${UNSET}\"",
    );
    push(&project, &lines("a"), &[]).exits(0);
    project.run(&["import", "--source", "shop", "push.jsonl"]).exits(2).says("has a connector");
    project.run(&["import", "--source", "bd", "push.jsonl"]).exits(2).says("has no source `bd`");
    project.run(&["sync", "db"]).exits(2).says("has no connector to run");
    project.run(&["sync"]).exits(0).says("shop: synced").never_says("db");
    project.run(&["check"]).exits(0).says("db: ok");
    project.run(&["insights", "db", "--publish"]).exits(0).never_says("warning");
    assert_eq!(self::project("schedule = \"1h\"").run(&["check"]).says("catalog.toml:3").code, 2);
}

#[test]
fn through_a_daemon_a_push_takes_the_right_to_push_to_that_source() {
    let users = [
        principal("admin", &["admin"]),
        principal("job", &[]),
        principal("ops", &["syncOperator"]),
    ];
    let daemon = Daemon::start(project(&format!(
        "[sources.other]\nconnector = \"push\"\n{}",
        users.concat()
    )));
    daemon.project.write("push.jsonl", lines("a"));
    let file = daemon.project.path("push.jsonl");
    let push = |user, source| {
        daemon.user(user).run(&["import", "--source", source, file.to_str().unwrap()])
    };
    push("admin", "db").exits(0);
    daemon.user("admin").grant(&format!("{L}/entryGroups/@db"), "sourcePusher", "user:job");
    push("job", "db").exits(0).says("2 unchanged");
    push("job", "other").exits(1).says("sources.push");
    push("ops", "db").exits(1).says("sources.push");
    assert_eq!(daemon.user("admin").get(&format!("{L}/sources/db"))["lastRun"]["startedBy"], "job");
    daemon
        .user("ops")
        .call("POST", &format!("{L}/sources/db:run"), &json!({}))
        .is(400)
        .says("no connector");
}

#[test]
fn a_line_with_a_mask_changes_only_what_the_mask_names() {
    let project = project("");
    let mut whole = table("a");
    whole["entry"]["entrySource"] = json!({"description": "Old", "labels": {"tier": "gold"}});
    whole["entry"]["aspects"]["storage"] = json!({"data": {"format": "parquet"}});
    push(&project, &format!("{}{whole}", lines("")), &[]).exits(0);
    let name = "databases/lake/tables/a";
    let patches = [
        json!({"entry": {"name": name, "entrySource": {"description": "New", "system": "Not named"}}, "updateMask": "entry_source.description"}),
        json!({"entry": {"name": name, "aspects": {"statistics": {"data": {"rowCount": 7}}}}, "updateMask": "aspects"}),
    ];
    push(&project, &format!("{}\n{}", patches[0], patches[1]), &[]).exits(0).says("1 updated");
    let source = project.json(&["show", "a"])["entrySource"].take();
    assert_eq!(
        (&source["description"], &source["labels"]["tier"]),
        (&json!("New"), &json!("gold"))
    );
    assert!(source["system"].is_null());
    assert_eq!(project.aspect("a", "statistics")["rowCount"], 7);
    assert_eq!(
        (project.columns("a").len(), project.aspect("a", "storage")["format"].take()),
        (1, json!("parquet"))
    );

    let deletion =
        json!({"entry": {"name": name}, "updateMask": ["aspects"], "aspectKeys": ["storage"]});
    push(&project, &deletion.to_string(), &[]).exits(0);
    assert!(project.aspect("a", "storage").is_null() && project.columns("a").len() == 1);
    let unknown = json!({"entry": {"name": "databases/lake/tables/b"}, "updateMask": "aspects"});
    push(&project, &unknown.to_string(), &[]).exits(3).says("no such entry to update");
    push(&project, &json!({"entry": {"name": name}, "updateMask": "colour"}).to_string(), &[])
        .exits(1)
        .says("updateMask: unknown path `colour`");

    // Dataplex's connectors write this mask in their full files.
    let mut full = table("a");
    full["entry"]["entrySource"] = json!({"description": "Newest"});
    full["updateMask"] = "aspects".into();
    push(&project, &format!("{}{full}", lines("")), &["--mode", "full"]).exits(0);
    assert_eq!(project.description("a").unwrap(), "Newest");
}

#[test]
fn an_array_or_indented_objects_are_read_as_lines_are() {
    let expected = project("");
    push(&expected, &lines("a b"), &[]).exits(0);
    let exported = expected.export();
    let forms = |lines: &str| {
        let items: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
        let indented: String = items.iter().map(|item| format!("{item:#}\n")).collect();
        [
            json!(items).to_string(),
            format!("\u{feff}\n{:#}\n", json!(items)).replace('\n', "\r\n"),
            indented,
        ]
    };
    for (pushed, imported) in forms(&lines("a b")).into_iter().zip(forms(&exported)) {
        let [first, second] = [project(""), project("")];
        push(&first, &pushed, &[]).exits(0);
        second.write("export.json", imported);
        second.run(&["import", "export.json"]).exits(0);
        assert!(first.export() == exported && second.export() == exported);
    }
    let project = project("");
    let bad = format!("[\n{},\n{{\n\"entri\": 1\n}}\n]", table("a"));
    push(&project, &bad, &[]).exits(1).says("push.jsonl:3: ").says("`entri`");
    push(&project, &format!("[\n{},", table("a")), &[])
        .exits(1)
        .says("not valid JSON")
        .says("line 2");
    assert!(project.tables().is_empty());
}
