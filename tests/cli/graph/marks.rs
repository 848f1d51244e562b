//! Marks of personal data follow lineage, across sources.

use super::*;
use crate::daemon::{Daemon, L, principal};

#[track_caller]
fn mark(project: &Project, column: &str, kind: &str) {
    let data = format!(r#"{{"kind": "{kind}"}}"#);
    project.run(&["aspect", "set", column, "sensitivity", &data]).exits(0);
}

/// The columns that are marked as holding e-mail addresses.
fn marked(project: &Project) -> String {
    let mut all = Vec::new();
    for entry in project.exported("entry") {
        let table = entry["name"].as_str().unwrap().rsplit('/').next().unwrap();
        for (key, aspect) in entry["aspects"].as_object().into_iter().flatten() {
            let column = key.strip_prefix("dataplex-types.global.sensitivity@Schema.");
            let column = column.filter(|_| aspect["data"]["kind"] == "EMAIL");
            all.extend(column.map(|column| format!("{table}@{column}")));
        }
    }
    all.sort();
    all.join(" ")
}

const ALL: &str = "members@domain members@reach staged@CONTACT totals@domain users@contact";

#[test]
fn a_mark_reaches_copies_and_what_is_derived_but_no_count_and_goes_with_its_cause() {
    let project = pipeline();
    mark(&project, "users@contact", "EMAIL");
    assert_eq!(marked(&project), ALL);
    project.run(&["show", "models.members@reach"]).says("EMAIL, It is copied or derived");
    assert_eq!(project.search("aspect:sensitivity.kind=EMAIL").len(), 4);

    mark(&project, "members@domain", "NONE");
    assert_eq!(marked(&project), "members@reach staged@CONTACT users@contact");
    project.run(&["aspect", "rm", "members@domain", "sensitivity"]).exits(0);
    assert_eq!(marked(&project), ALL);

    project.run(&["aspect", "rm", "users@contact", "sensitivity"]).exits(0);
    assert_eq!(marked(&project), "");
    mark(&project, "models.members@reach", "EMAIL");
    project.run(&["link", "add", "depends-on", "users@unused", "wh.members@reach"]).exits(0);
    assert_eq!(marked(&project), "members@reach members@reach users@unused");
}

#[test]
fn a_copy_that_is_synced_later_is_marked_and_stays_so_when_its_original_goes() {
    let project = sources(&PIPELINE);
    push(&project, "app", &[users()]).exits(0);
    mark(&project, "users@contact", "EMAIL");
    push(&project, "wh", &pipeline_tables()).exits(0);
    assert_eq!(marked(&project), "staged@CONTACT users@contact");
    push(&project, "app", &[]).exits(0);
    assert_eq!(marked(&project), "staged@CONTACT");
    // It follows the renames of its column and its table, and passes on to new copies.
    let renamed = |name: &str| {
        let staged = table_on("wh", &format!("dw.raw.{name}"), &["id", "reach", "plan"]);
        staged.typed("reach", "text", "STRING").stable_id("1")
    };
    push(&project, "wh", &[renamed("staged")]).exits(0);
    assert_eq!(marked(&project), "staged@reach");
    let copy = table("dw.raw.copy", &["x"]).made_from(&id("dw.raw.landed"), "reach>x");
    push(&project, "wh", &[renamed("landed"), copy]).exits(0).says("1 renamed");
    assert_eq!(marked(&project), "copy@x landed@reach");
}

#[test]
fn marks_in_a_cycle_do_not_keep_each_other() {
    let project = sources(&[("db", "")]);
    let tables = [
        table("s.first", &["x"]),
        table("s.a", &["x"]).made_from(&id("s.b"), "x>x").made_from(&id("s.first"), "x>x"),
        table("s.b", &["x"]).made_from(&id("s.a"), "x>x"),
    ];
    push(&project, "db", &tables).exits(0);
    mark(&project, "first@x", "EMAIL");
    assert_eq!(marked(&project), "a@x b@x first@x");
    mark(&project, "first@x", "NONE");
    assert_eq!(marked(&project), "");
}

#[test]
fn an_inherited_mark_leaves_published_queries_and_outlasts_the_next_run_in_a_daemon_too() {
    let project = pipeline();
    project.run(&["insights", "wh", "--publish"]).exits(0);
    let queries = |project: &Project| project.aspect("members", "queries").to_string();
    assert!(queries(&project).contains("reach"), "{}", queries(&project));
    let daemon = Daemon::start(project);
    daemon
        .anyone()
        .run(&["aspect", "set", "users@contact", "sensitivity", r#"{"kind": "EMAIL"}"#])
        .exits(0);
    daemon.until(|| marked(&daemon.project) == ALL && !queries(&daemon.project).contains("reach"));
    daemon.anyone().run(&["insights", "wh", "--publish"]).exits(0);
    assert_eq!(marked(&daemon.project), ALL);
}

#[test]
fn a_mark_on_a_describer_stays_on_the_table_whatever_becomes_of_the_describer() {
    let project = sources(&WAREHOUSE);
    push(&project, "models", &models()).exits(0);
    mark(&project, "models.people@nickname", "EMAIL");
    push(&project, "wh", &warehouse_tables()).exits(0);
    mark(&project, "models.payments@id", "EMAIL");
    assert_eq!(marked(&project), "payments@ID payments@id people@nickname people@nickname");
    mark(&project, "wh.payments@ID", "NONE");
    assert_eq!(marked(&project), "people@nickname people@nickname");
    mark(&project, "models.payments@id", "EMAIL");
    project.run(&["aspect", "rm", "wh.payments@ID", "sensitivity"]).exits(0);
    assert_eq!(marked(&project), "people@nickname people@nickname");

    project.run(&["insights", "wh", "--publish"]).exits(0);
    let export = project.export();
    let copy = Project::empty();
    copy.write("catalog.toml", "");
    copy.write("all.jsonl", &export);
    copy.run(&["import", "all.jsonl"]).exits(0);
    assert_eq!(copy.export(), export);

    project.run(&["purge", "models", "--all", "--yes"]).exits(0);
    assert_eq!(marked(&project), "people@nickname");
}

#[test]
fn whoever_may_edit_only_the_describer_can_mark_the_table_and_lift_no_mark() {
    let project = warehouse();
    project.configure(&(principal("admin", &["admin"]) + &principal("sam", &[])));
    let daemon = Daemon::start(project);
    daemon.user("admin").grant(&format!("{L}/entryGroups/@models"), "catalogEditor", "user:sam");
    for kind in ["EMAIL", "NONE"] {
        let data = format!(r#"{{"kind": "{kind}"}}"#);
        daemon.user("sam").run(&["aspect", "set", "payments@id", "sensitivity", &data]).exits(0);
    }
    daemon.user("sam").run(&["aspect", "rm", "payments@id", "sensitivity"]).exits(0);
    assert_eq!(marked(&daemon.project), "payments@ID");
}

#[test]
fn a_describers_own_queries_heed_the_marks_on_its_table() {
    let project = warehouse();
    project.run(&["insights", "models", "--publish"]).exits(0);
    let queries = || project.aspect("models.people", "queries").to_string();
    assert!(queries().contains("nickname"), "{}", queries());
    mark(&project, "wh.people@nickname", "EMAIL");
    assert!(!queries().contains("nickname"), "{}", queries());
}

#[test]
fn a_copy_of_two_columns_keeps_its_mark_when_the_edge_from_the_marked_one_is_lost() {
    let project = sources(&[("db", "")]);
    let copy = table("s.copy", &["x"]).made_from(&id("s.plain"), "x>x");
    let both = copy.clone().made_from(&id("s.secret"), "x>x");
    let others = [table("s.plain", &["x"]), table("s.secret", &["x"])];
    push(&project, "db", &[&others[..], &[both]].concat()).exits(0);
    mark(&project, "secret@x", "EMAIL");
    push(&project, "db", &[&others[..], &[copy]].concat()).exits(0);
    assert_eq!(marked(&project), "copy@x secret@x");
}
