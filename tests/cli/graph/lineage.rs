//! Following lineage from a table or a column, across sources and through describers.

use serde_json::{Value, json};

use super::*;
use crate::daemon::{Daemon, L, principal};

/// Each edge as `depth from KIND to`, with only the last names of the tables.
fn spelled_edges(lineage: &Value) -> Vec<String> {
    let end = |end: &Value| {
        let table = end["entry"].as_str().unwrap().rsplit('/').next().unwrap();
        end["column"].as_str().map_or(table.to_owned(), |column| format!("{table}@{column}"))
    };
    let spelled = |edge: &Value| {
        let kind = edge["kind"].as_str().unwrap();
        format!("{} {} {kind} {}", edge["depth"], end(&edge["from"]), end(&edge["to"]))
    };
    lineage["edges"].as_array().unwrap().iter().map(spelled).collect()
}

#[track_caller]
fn edges(project: &Project, arguments: &str) -> Vec<String> {
    let arguments: Vec<&str> = ["lineage"].into_iter().chain(arguments.split(' ')).collect();
    spelled_edges(&project.json(&arguments))
}

#[test]
fn a_column_is_followed_through_a_describer_to_a_dashboard_and_back() {
    let project = pipeline();
    assert_eq!(
        edges(&project, "users@contact"),
        [
            "1 users@contact COPY staged@CONTACT",
            "2 staged@CONTACT TRANSFORM members@domain",
            "2 staged@CONTACT COPY members@reach",
            "3 members@domain COPY totals@domain",
            "3 members@reach AGGREGATE totals@people",
            "4 totals TABLE board",
        ]
    );
    assert_eq!(
        edges(&project, "totals@people --up"),
        [
            "1 members@reach AGGREGATE totals@people",
            "2 staged@plan INDIRECT members",
            "2 staged@CONTACT COPY members@reach",
            "3 users@contact COPY staged@CONTACT",
        ]
    );
    // A column that picks the rows bears on all that is made from them.
    assert_eq!(
        edges(&project, "staged@plan --down"),
        ["1 staged@plan INDIRECT members", "2 members TABLE totals", "3 totals TABLE board"]
    );
    assert_eq!(edges(&project, "users@unused"), [""; 0]);
    assert_eq!(edges(&project, "models.staged@contact"), edges(&project, "staged@CONTACT"));

    let edge = &project.json(&["lineage", "members@reach", "--up", "--depth", "1"])["edges"][1];
    let table = |name: &str| format!("{L}/entryGroups/@wh/entries/{}", id(name));
    let holder = format!("{L}/entryGroups/@models/entries/{}", id("project.members"));
    assert_eq!(
        *edge,
        json!({
            "from": { "entry": table("dw.raw.staged"), "column": "CONTACT" },
            "to": { "entry": table("dw.marts.members"), "column": "reach" },
            "kind": "COPY", "depth": 1, "origins": [{ "type": "CONNECTOR", "entry": holder }],
        })
    );
    project.run(&["lineage", "members@reach"]).exits(0).says(
        "Comes from
  wh.dw.raw.staged@plan  [indirect; declared by models]
  wh.dw.raw.staged@CONTACT  [copy; declared by models]
    app.shop.public.users@contact  [copy; declared by wh]

Feeds
  wh.dw.marts.totals@people  [aggregate; declared by wh]
    bi.board  [any column; declared by bi]
",
    );
    project
        .run(&["show", "staged@CONTACT"])
        .says("Depends on\n  app.shop.public.users@contact  [copy")
        .says("Used by\n  wh.dw.marts.members@domain  [transform");
    project.run(&["lineage", "users@contcat"]).exits(1).says("did you mean `contact`?");
}

#[test]
fn a_table_a_namespace_and_a_source_give_their_edges_with_those_of_the_columns() {
    let project = pipeline();
    assert_eq!(
        edges(&project, "totals --depth 1"),
        [
            "1 members TABLE totals",
            "1 members@domain COPY totals@domain",
            "1 members@reach AGGREGATE totals@people",
            "1 totals TABLE board",
        ]
    );
    let between_tables = |arguments: &str| {
        let mut all = edges(&project, arguments);
        all.retain(|edge| edge.contains("TABLE"));
        all.sort();
        all
    };
    assert_eq!(between_tables("board").len(), 4);
    assert_eq!(between_tables("app"), ["1 users TABLE staged"]);
    assert_eq!(between_tables("app --depth 2"), ["1 users TABLE staged", "2 staged TABLE members"]);
    assert_eq!(between_tables("wh").len(), 4);
    assert_eq!(between_tables("models").len(), 3);
    project
        .run(&["lineage", "app"])
        .says("app.shop.public.users  wh.dw.raw.staged  declared by wh");
    project.run(&["lineage", "app", "--up"]).exits(0).says("Nothing is known to feed it.");
    project
        .run(&["lineage", "totals", "--format", "mermaid"])
        .says("flowchart LR")
        .says("t3 --> t1");
    project
        .run(&["lineage", "users@plan", "--format", "dot"])
        .says("label=\"indirect\", style=dashed");
}

#[test]
fn a_cycle_ends_a_gone_column_is_left_out_and_what_is_unresolved_is_named() {
    let project = sources(&[("db", "")]);
    let a =
        |columns| table("s.a", columns).made_from(&id("s.b"), "x>x y>y").reads("s3://lake/nowhere");
    let b = table("s.b", &["x", "y"]).made_from(&id("s.a"), "x~x y>y");
    push(&project, "db", &[a(&["x", "y"]), b.clone()]).exits(0);
    assert_eq!(edges(&project, "a@x"), ["1 b@x COPY a@x", "2 a@x TRANSFORM b@x"]);
    push(&project, "db", &[a(&["x"]), b]).exits(0);
    assert_eq!(edges(&project, "b@y"), [""; 0]);
    project.run(&["lineage", "b@y"]).says("db.s.b@y: depends-on db.s.a@y: there is no such column");
    assert_eq!(project.json(&["lineage", "b"])["unresolved"][1]["address"], "s3://lake/nowhere");
    project.run(&["lineage", "b"]).says("\n  db.s.a: depends-on s3://lake/nowhere");
}

#[test]
fn a_persons_edges_add_to_the_sources_and_an_export_keeps_both() {
    let project = pipeline();
    project.run(&["link", "add", "depends-on", "totals@people", "users@unused"]).exits(0);
    assert_eq!(
        edges(&project, "users@unused --depth 1"),
        ["1 users@unused TRANSFORM totals@people"]
    );
    assert_eq!(edges(&project, "users@id --depth 1"), ["1 users@id COPY staged@id"]);

    let daemon = Daemon::start(project);
    let links = daemon.project.json(&["show", "totals"])["entryLinks"].take();
    let is_wanted = |link: &&Value| spelled(link).ends_with("members");
    let mut link = links.as_array().unwrap().iter().find(is_wanted).unwrap().clone();
    link["aspects"] = json!({ "dataplex-types.global.lineage": { "data": {
        "claims": [{ "columns": [{ "from": "id", "to": "people", "kind": "AGGREGATE" }] }],
    } } });
    daemon.anyone().call("PATCH", link["name"].as_str().unwrap(), &link).is(200);
    let up = edges(&daemon.project, "totals@people --up --depth 1");
    assert_eq!(
        up[1..],
        ["1 members@id AGGREGATE totals@people", "1 members@reach AGGREGATE totals@people"]
    );

    let copy = Project::empty();
    copy.write("catalog.toml", "");
    copy.write("all.jsonl", daemon.project.export());
    copy.run(&["import", "all.jsonl"]).exits(0);
    assert_eq!(edges(&copy, "totals@people --up --depth 1"), up);
}

#[test]
fn a_walk_stops_at_a_hidden_group_and_says_nothing_of_it() {
    let project = pipeline();
    project.configure(&(principal("admin", &["admin"]) + &principal("sam", &[])));
    let daemon = Daemon::start(project);
    for source in ["app", "bi"] {
        daemon.user("admin").grant(
            &format!("{L}/entryGroups/@{source}"),
            "catalogViewer",
            "user:sam",
        );
    }
    let sam = daemon.user("sam");
    let lineage = |of: &str| sam.run(&["lineage", of, "--json"]).exits(0).json();
    assert_eq!(lineage("users@contact"), json!({ "edges": [], "unresolved": [] }));
    assert_eq!(lineage("board")["edges"], json!([]));
    assert_eq!(
        lineage("board")["unresolved"][0]["reason"],
        "it leads to no entry that you may read"
    );

    daemon.user("admin").grant(&format!("{L}/entryGroups/@wh"), "catalogViewer", "user:sam");
    assert_eq!(spelled_edges(&lineage("users@contact")), ["1 users@contact COPY staged@CONTACT"]);
    sam.run(&["show", "members@reach"]).exits(0).never_says("How to reach").never_says("models");
}

#[test]
fn a_copy_with_no_description_shows_that_of_its_nearest_original() {
    let project = pipeline();
    project
        .run(&["show", "members@reach"])
        .says("How to reach them. (from app.shop.public.users@contact)");
    assert_eq!(project.description("members@domain"), None);
    project.describe("staged@CONTACT", "In lower case.");
    assert_eq!(
        project.json(&["show", "models.members@reach"])["descriptions"],
        json!([{ "writer": "source", "text": "In lower case.", "copiedFrom": "wh.dw.raw.staged@CONTACT" }])
    );
    project.describe("members@reach", "Their own.");
    project.run(&["show", "members@reach"]).says("Their own.").never_says("lower case");
}

#[test]
fn a_field_follows_the_copy_of_its_record_and_a_cycle_nests_it_no_deeper() {
    let project = sources(&[("db", "")]);
    let nested = |name: &str| {
        let mut line = table(name, &["p"]);
        let field =
            |name: &str| json!({ "name": name, "dataType": "int", "metadataType": "NUMBER" });
        line.0["entry"]["aspects"]["schema"]["data"]["fields"][0]["fields"] =
            json!([field("prev"), field("zip")]);
        line
    };
    let a = nested("s.a").made_from(&id("s.b"), "p>p.prev");
    push(&project, "db", &[a, nested("s.b").made_from(&id("s.a"), "p>p")]).exits(0);
    assert_eq!(edges(&project, "a@p.zip --down"), ["1 a@p COPY b@p", "2 b@p COPY a@p.prev"]);
    project
        .run(&["aspect", "set", "a@p.zip", "sensitivity", r#"{"kind": "POSTAL_ADDRESS"}"#])
        .exits(0);
    project.run(&["show", "b@p.zip"]).says("POSTAL_ADDRESS");
}
