//! Lineage through the API, MCP and the console's plain pages.

use serde_json::{Value, json};

use super::assets::full_name;
use super::*;
use crate::daemon::console::{form_version, submit};
use crate::daemon::{Daemon, L, User, principal, token};
use crate::servers::python;

fn look_up(user: User<'_>, entry: &str, more: &str) -> Value {
    user.get(&format!("{L}:lookupLineage?entry={entry}&{more}"))
}

fn count(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn the_api_gives_what_the_command_prints() {
    let daemon = Daemon::start(pipeline());
    let anyone = daemon.anyone();
    let members = full_name("wh", "dw.marts.members");
    let source = format!("{L}/entryGroups/@wh");
    for (entry, query, arguments) in [
        (&members, "", "members"),
        (&members, "column=reach", "members@reach"),
        (&members, "column=Schema.reach&direction=UP", "members@reach --up"),
        (&members, "direction=down&depth=1", "members --down --depth 1"),
        (&source, "", "wh"),
    ] {
        let arguments: Vec<&str> = ["lineage"].into_iter().chain(arguments.split(' ')).collect();
        let found = look_up(anyone, entry, query);
        assert!(count(&found["edges"]) > 0, "{query}");
        assert_eq!(found, daemon.project.json(&arguments), "{query}");
    }
    assert_eq!(count(&look_up(anyone, &members, "tablesOnly=true")["edges"]), 4);
    let cut = look_up(anyone, &members, "limit=1");
    assert_eq!(count(&cut["edges"]), 2);
    assert_eq!(cut["truncated"], true);

    let ask = |query: String| anyone.ask(&format!("{L}:lookupLineage?{query}"));
    ask(String::new()).is(400).says("`entry` is required");
    ask(format!("entry={members}&column=raech")).is(404).says("`reach`");
    ask(format!("entry={members}&direction=sideways")).is(400).says("direction");
    ask(format!("entry={members}&depth=-1")).is(400).says("depth");
    ask(format!("entry={source}&column=id")).is(400).says("names a group");
    assert!(anyone.get("/openapi.json")["components"]["schemas"]["Lineage"].is_object());
}

#[test]
#[ignore = "needs servers"]
fn the_flight_has_each_edge_once_and_none_of_a_hidden_group() {
    let project = pipeline();
    project.configure(&(principal("admin", &["admin"]) + &principal("sam", &[])));
    project.configure("[serve]\nflight = \"127.0.0.1:0\"");
    let daemon = Daemon::start(project);
    daemon.user("admin").grant(&format!("{L}/entryGroups/@wh"), "catalogViewer", "user:sam");
    let rows = |user: &str, ticket: &str| {
        let mut client = python("lineage_flight.py");
        Ran::of(client.args([&daemon.flight, &token(user), ticket])).exits(0).json()
    };
    let all = rows("admin", "lineage");
    // Every edge has an end in the warehouse.
    assert_eq!(count(&all), count(&daemon.project.json(&["lineage", "wh"])["edges"]));
    assert_eq!(rows("admin", r#"{"flight": "lineage", "source": "wh"}"#), all);
    let of_users = rows("admin", r#"{"flight": "lineage", "query": "name=users"}"#);
    let staged = full_name("wh", "dw.raw.staged");
    assert_eq!(count(&of_users), 4);
    assert_eq!(
        of_users[1],
        json!({
            "from_entry": full_name("app", "shop.public.users"), "from_table": "app.shop.public.users",
            "from_column": "contact", "to_entry": staged, "to_table": "wh.dw.raw.staged",
            "to_column": "CONTACT", "kind": "COPY", "last_seen": null,
            "origins": format!(r#"[{{"type":"CONNECTOR","entry":"{staged}"}}]"#),
        })
    );
    let seen = rows("sam", "lineage");
    assert_eq!(count(&seen), 3);
    assert!(["@app", "@models", "@bi"].iter().all(|group| !seen.to_string().contains(group)));
}

#[test]
fn an_agent_learns_what_breaks_and_where_a_column_comes_from() {
    let daemon = Daemon::start(pipeline());
    let agent = daemon.anyone();
    let breaks =
        agent.tool("trace_lineage", json!({ "entry": "users@contact", "direction": "down" }));
    let feeds: Vec<&Value> =
        breaks["feeds"].as_array().unwrap().iter().map(|it| &it["to"]).collect();
    assert_eq!(
        feeds,
        [
            "wh.dw.raw.staged@CONTACT",
            "wh.dw.marts.members@domain",
            "wh.dw.marts.members@reach",
            "wh.dw.marts.totals@domain",
            "wh.dw.marts.totals@people",
            "bi.board",
        ]
    );
    assert_eq!(breaks["owners"], json!({ "wh.dw.marts.members": ["Growth <growth@example.com>"] }));
    assert!(breaks["comesFrom"].is_null() && breaks["truncated"].is_null(), "{breaks}");

    let origin =
        agent.tool("trace_lineage", json!({ "entry": "members@reach", "direction": "up" }));
    assert_eq!(
        origin["comesFrom"][1],
        json!({
            "from": "wh.dw.raw.staged@CONTACT", "to": "wh.dw.marts.members@reach",
            "kind": "COPY", "depth": 1, "known": ["CONNECTOR models.project.members"],
        })
    );
    assert_eq!(origin["comesFrom"][2]["from"], "app.shop.public.users@contact");
    assert_eq!(
        agent.tool("trace_lineage", json!({ "entry": "users@unused" })),
        json!({ "name": "app.shop.public.users@unused", "comesFrom": [], "feeds": [] })
    );

    let column = agent.tool("lookup_entry", json!({ "entry": "members@reach" }));
    assert_eq!(column["descriptionCopiedFrom"], "app.shop.public.users@contact");
    assert_eq!(
        column["feeds"],
        json!([{ "name": "wh.dw.marts.totals@people", "kind": "AGGREGATE" }])
    );
    let table = agent.tool("lookup_entry", json!({ "entry": "members" })).to_string();
    let resources = json!({ "resources": [full_name("wh", "dw.marts.members")] });
    let context = agent.post(&format!("{L}:lookupContext"), resources).to_string();
    assert!(table.contains("depends-on") && context.contains("reach"));
    assert!(!(table + &context).contains("TRANSFORM"));
}

#[test]
fn an_agent_gets_a_jobs_sql_and_not_how_its_lineage_is_stored() {
    let daemon = Daemon::start(pipeline());
    let agent = daemon.anyone();
    let event = json!({
        "eventType": "COMPLETE", "eventTime": "2026-01-01T00:00:00Z",
        "producer": "https://example.com/producer", "schemaURL": "https://example.com/schema",
        "run": { "runId": "0190a1b2-0000-7000-8000-000000000001" },
        "job": { "namespace": "airflow", "name": "load", "facets": { "sql": { "query": "SELECT 1" } } },
        "inputs": [{ "namespace": "postgres://app", "name": "shop.public.users" }],
        "outputs": [{ "namespace": "postgres://wh", "name": "dw.raw.staged" }],
    });
    let taken = agent.call("POST", "/api/v1/lineage", &event);
    assert!(taken.code < 300, "{taken:?}");
    let traced = agent.tool("trace_lineage", json!({ "entry": "staged", "sql": true }));
    assert_eq!(traced["comesFrom"][0]["known"], json!(["CONNECTOR", "JOB _jobs.airflow.load"]));
    assert_eq!(traced["sql"], json!([{ "of": "wh.dw.raw.staged", "text": "SELECT 1" }]));
    let aspects = |asked: &[&str]| {
        agent.tool("lookup_entry", json!({ "entry": "load", "aspects": asked }))["aspects"].take()
    };
    assert!(aspects(&[])["last-run"].is_object() && aspects(&[])["job-lineage"].is_null());
    assert!(aspects(&["job-lineage"])["job-lineage"].is_object());
}

#[test]
fn an_agents_answer_about_a_hub_is_bounded_and_says_so() {
    let project = sources(&[("db", "")]);
    let reader =
        |at| table(&format!("s.{}{at}", "long".repeat(40)), &["x"]).made_from(&id("s.hub"), "x>x");
    let mut lines: Vec<Line> = (0..210).map(reader).collect();
    lines.push(table("s.hub", &["x"]).reads("s3://lake/nowhere"));
    push(&project, "db", &lines).exits(0);
    let daemon = Daemon::start(project);
    let usual = daemon.anyone().tool("trace_lineage", json!({ "entry": "hub@x" }));
    assert_eq!(count(&usual["feeds"]), 50);
    assert_eq!(usual["unresolvedLinks"][0]["entry"], "db.s.hub");
    let most = daemon.anyone().tool("trace_lineage", json!({ "entry": "hub@x", "limit": 5000 }));
    assert!(count(&most["feeds"]) > 100 && most.to_string().len() < 32_000);
    assert!(usual["truncated"].is_string() && most["truncated"].is_string());
}

#[test]
fn a_description_of_a_copy_is_written_to_the_copy() {
    let daemon = Daemon::start(pipeline());
    let anyone = daemon.anyone();
    let members = format!("/{}", full_name("wh", "dw.marts.members"));
    anyone.ask(&members).says("From app.shop.public.users@contact");
    anyone
        .ask(&format!("{members}?column=reach"))
        .says("How to reach them.")
        .says("From app.shop.public.users@contact");
    let form = format!("{members}?column=reach&edit=overview");
    let version = form_version(anyone, &form);
    submit(anyone, &form, &format!("about=aspect&do=save&version={version}&f.1=Their+own."))
        .is(200);
    assert_eq!(daemon.project.description("members@reach").as_deref(), Some("Their own."));
    assert_eq!(daemon.project.description("users@contact").as_deref(), Some("How to reach them."));

    let links = anyone.ask(&format!("{members}?tab=links")).says("4 column edges").text;
    let history = anyone.ask(&format!("{members}?tab=history")).is(200).text;
    assert!(!(links + &history).contains("TRANSFORM"));
}

/// All that `sam`, who may read one source, can learn of the lineage of one of its columns.
fn lineage_as_seen_by_sam(project: Project, source: &str, name: &str, column: &str) -> String {
    project.configure(&(principal("admin", &["admin"]) + &principal("sam", &[])));
    let daemon = Daemon::start(project);
    let group = format!("{L}/entryGroups/@{source}");
    daemon.user("admin").grant(&group, "catalogViewer", "user:sam");
    let sam = daemon.user("sam");
    let entry = full_name(source, name);
    let mut seen = Vec::new();
    for (entry, column) in [(&entry, ""), (&entry, column), (&group, "")] {
        seen.push(look_up(sam, entry, &format!("column={column}")).to_string());
        for view in ["", "&depth=all&indirect=shown", "&all=up", "&all=down"] {
            seen.push(sam.ask(&format!("/{entry}?column={column}&tab=lineage{view}")).is(200).text);
        }
    }
    seen.push(sam.ask(&format!("/{entry}?column={column}")).is(200).text);
    let dotted = format!("{source}.{name}");
    for entry in [format!("{dotted}@{column}"), dotted.clone(), source.into()] {
        seen.push(sam.tool("trace_lineage", json!({ "entry": entry, "sql": true })).to_string());
    }
    let mut shown = sam.tool("lookup_entry", json!({ "entry": format!("{dotted}@{column}") }));
    shown["updateTime"].take();
    seen.push(shown.to_string());
    let hidden = full_name("bi", "board");
    seen.push(sam.ask(&format!("{L}:lookupLineage?entry={hidden}")).is(403).text);
    seen.join("\n")
}

#[test]
fn no_door_shows_that_a_hidden_group_has_anything() {
    let mut tables = pipeline_tables();
    tables[1] =
        tables[1].clone().typed("reach", "text", "STRING").typed("domain", "text", "STRING");
    for (source, lines, name, column) in [
        ("app", vec![users()], "shop.public.users", "plan"),
        ("wh", tables.clone(), "dw.raw.staged", "plan"),
        ("wh", tables, "dw.marts.totals", "domain"),
    ] {
        let alone = sources(&PIPELINE);
        for (other, _) in PIPELINE {
            push(&alone, other, if other == source { &lines } else { &[] }).exits(0);
        }
        let seen = [alone, pipeline()].map(|it| lineage_as_seen_by_sam(it, source, name, column));
        assert_eq!(seen[0], seen[1], "{name}");
    }
}
