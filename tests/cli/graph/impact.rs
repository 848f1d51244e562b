//! What a dry run says that a change will break, and `--fail-on`.

use serde_json::json;

use super::*;

#[test]
fn a_dry_run_names_what_is_downstream_of_a_narrowed_column_or_a_dropped_table_and_who_owns_it() {
    let project = pipeline();
    let narrowed = table_on("app", "shop.public.users", &["id", "contact", "plan"])
        .typed("contact", "varchar(50)", "STRING")
        .typed("id", "bigint", "NUMBER");
    push_with(&project, "app", &[narrowed], &["--dry-run"]).exits(0).says(
        "Breaking changes
  app.shop.public.users@contact is narrowed from varchar(200) to varchar(50); 6 depend on it:
    wh.dw.raw.staged@CONTACT  [no owner]
    wh.dw.marts.members@domain  [Growth <growth@example.com>]
    wh.dw.marts.members@reach  [Growth <growth@example.com>]
    wh.dw.marts.totals@domain  [no owner]
    wh.dw.marts.totals@people  [no owner]
    bi.board  [no owner]
  app.shop.public.users@unused is dropped; nothing is known to depend on it
",
    );
    let report = push_with(&project, "app", &[], &["--dry-run", "--json"]).exits(0).json();
    let dropped = &report["breaking"][0];
    assert_eq!(dropped["change"], "DROPPED");
    let downstream = dropped["downstream"].as_array().unwrap();
    assert_eq!(downstream.len(), 4);
    assert_eq!(dotted(&downstream[1]["entry"]), "wh.dw.marts.members");
    assert_eq!(downstream[1]["owners"], json!(["Growth <growth@example.com>"]));
}

#[test]
fn fail_on_exits_with_4_for_the_changes_that_it_names() {
    let project =
        Project::sqlite("CREATE TABLE a (x int, y text); CREATE TABLE b (x); CREATE TABLE c (x)");
    project.run(&["sync", "--dry-run", "--fail-on", "breaking"]).exits(0);
    project.sync(0);
    let statuses = || {
        ["breaking", "change"]
            .map(|what| project.run(&["sync", "--dry-run", "--fail-on", what]).code)
    };
    assert_eq!(statuses(), [0, 0]);
    project.sql("ALTER TABLE a ADD z");
    assert_eq!(statuses(), [0, 4]);
    project.sql("ALTER TABLE a DROP y");
    assert_eq!(statuses(), [4, 4]);
    project
        .run(&["sync", "--fail-on", "breaking"])
        .exits(4)
        .says("db.main.a@y is dropped\n")
        .says("1 breaking change");
    assert_eq!(statuses(), [0, 0]);
    // The guard alone would make it 3.
    project.sql("DROP TABLE a; DROP TABLE b");
    assert_eq!(statuses(), [4, 4]);
}

#[test]
fn a_model_that_is_renamed_and_keeps_its_table_breaks_nothing() {
    let project = warehouse();
    let mut renamed = models();
    renamed[2] = model("charges", "dw.raw.charges", &["id"]);
    push_with(&project, "models", &renamed, &["--dry-run"]).exits(0).never_says("Breaking");
    push_with(&project, "models", &renamed[..2], &["--dry-run"]).says("raw_charges is dropped");
}
