//! The edges that jobs add to lineage.

use serde_json::{Value, json};

use super::*;
use crate::daemon::{L, principal};

const COPY: &str = "DIRECT IDENTITY";

/// Each edge as `from KIND to`, with only the last names of its ends.
fn spelled(lineage: &Value) -> Vec<String> {
    let end = |end: &Value| match end["column"].as_str() {
        Some(column) => format!("{}@{column}", leaf(&end["entry"])),
        None => leaf(&end["entry"]).to_owned(),
    };
    let edge = |edge: &Value| {
        format!("{} {} {}", end(&edge["from"]), edge["kind"].as_str().unwrap(), end(&edge["to"]))
    };
    lineage["edges"].as_array().unwrap().iter().map(edge).collect()
}

#[track_caller]
fn edges(daemon: &Daemon, arguments: &str) -> Vec<String> {
    let arguments: Vec<&str> = ["lineage"].into_iter().chain(arguments.split(' ')).collect();
    spelled(&daemon.project.json(&arguments))
}

/// The edges between whole tables in all of the source `db`.
#[track_caller]
fn table_edges(daemon: &Daemon) -> Vec<String> {
    let mut all = edges(daemon, "db");
    all.retain(|edge| !edge.contains('@'));
    all.sort();
    all
}

/// A dataset as a `lineage` facet names it.
fn party(mut dataset: Value) -> Value {
    dataset["type"] = "DATASET".into();
    dataset
}

#[test]
fn inputs_feed_the_outputs_of_their_own_run() {
    let daemon = daemon("");
    send(
        &daemon,
        &[
            run_event("load", 1, "START", 0).reads(&[table("a"), table("b")]),
            run_event("load", 2, "START", 1).reads(&[table("c")]),
            run_event("load", 2, "COMPLETE", 2).writes(&[table("y")]),
            run_event("load", 1, "COMPLETE", 3).writes(&[table("x")]),
        ],
    );
    assert_eq!(table_edges(&daemon), ["a TABLE x", "b TABLE x", "c TABLE y"]);
    let job = format!("{JOBS}/entries/namespaces/etl/jobs/load");
    let origins = &daemon.project.json(&["lineage", "y"])["edges"][0]["origins"];
    assert_eq!(*origins, json!([{ "type": "JOB", "entry": job, "lastSeen": time(2) }]));
    // The columns are unknown, so any may be used.
    assert_eq!(edges(&daemon, "c@email"), ["c TABLE y"]);
    assert_eq!(
        edges(&daemon, "load"),
        ["a TABLE load", "b TABLE load", "c TABLE load", "load TABLE x", "load TABLE y"]
    );
    daemon.project.run(&["show", "y"]).says("Depends on").says("db.main.c").says("Written by");
}

#[test]
fn column_lineage_gives_kinds_and_a_newer_facet_replaces_it() {
    let daemon = daemon("");
    let mut x = made_from(
        table("x"),
        &[
            ("ID", field(table("a"), "Id", COPY)),
            ("email", field(table("a"), "email", "")),
            ("total", field(table("a"), "total", "DIRECT AGGREGATION")),
            ("no_such_column", field(table("a"), "id", COPY)),
        ],
    );
    x["facets"]["columnLineage"]["dataset"] = json!([field(table("a"), "id", "INDIRECT GROUP_BY")]);
    let mut hashed = field(table("b"), "email", COPY);
    hashed["transformations"][0]["masking"] = true.into();
    let y = made_from(table("y"), &[("email", hashed)]);
    let inputs = [table("a"), table("b"), table("c")];
    let start = run_event("load", 1, "START", 0).reads(&inputs).writes(&[table("x"), table("y")]);
    send(&daemon, &[start, run_event("load", 1, "COMPLETE", 1).writes(&[x, y])]);
    // No facet accounts for `c`, so it may feed either.
    assert_eq!(table_edges(&daemon), ["a TABLE x", "b TABLE y", "c TABLE x", "c TABLE y"]);
    let expected = [
        "a TABLE x",
        "a@id INDIRECT x",
        "a@email TRANSFORM x@email",
        "a@id COPY x@id",
        "a@total AGGREGATE x@total",
    ];
    assert_eq!(edges(&daemon, "a"), expected);
    assert_eq!(edges(&daemon, "b@email"), ["b@email TRANSFORM y@email"]);

    let x = made_from(table("x"), &[("id", field(table("a"), "id", COPY))]);
    send(&daemon, &[run_event("load", 2, "COMPLETE", 2).reads(&[table("a")]).writes(&[x])]);
    assert_eq!(edges(&daemon, "a"), ["a TABLE x", "a@id COPY x@id"]);
    assert_eq!(edges(&daemon, "a@email"), [""; 0]);
}

#[test]
fn a_lineage_facet_leaves_nothing_to_be_assumed() {
    let daemon = daemon("");
    let mut x = party(table("x"));
    x["fields"] = json!({ "id": { "inputs": [party(field(table("a"), "id", COPY))] } });
    let mut y = party(table("y"));
    y["inputs"] = json!([{ "type": "JOB" }]);
    let own_job = json!({ "type": "JOB", "inputs": [party(table("b"))] });
    let overruled = made_from(table("x"), &[("id", field(table("b"), "id", COPY))]);
    let declared = json!({ "inputs": [party(table("y"))] });
    send(
        &daemon,
        &[
            run_event("load", 1, "START", 0).reads(&[table("a"), table("c")]).writes(&[table("y")]),
            run_event("load", 1, "COMPLETE", 1).writes(&[overruled]).facet(
                "job",
                "lineage",
                json!({ "entries": [x, y, own_job] }),
            ),
            dataset_event(with_facet(table("z"), "lineage", declared), 2),
        ],
    );
    assert_eq!(table_edges(&daemon), ["a TABLE x", "b TABLE y", "c TABLE load", "y TABLE z"]);
    assert_eq!(edges(&daemon, "x@id"), ["a@id COPY x@id"]);

    let mut z = party(table("z"));
    z["inputs"] = json!([{ "type": "JOB", "namespace": "etl", "name": "load" }]);
    send(&daemon, &[job_event("next", 3).facet("job", "lineage", json!({ "entries": [z] }))]);
    assert_eq!(edges(&daemon, "z --depth 1"), ["load TABLE z", "y TABLE z"]);
}

#[test]
fn jobs_are_bridged_across_datasets_that_no_source_has() {
    let daemon = daemon("");
    let staged = with_symlink(path("staged"), "hive://meta", "tmp.staged");
    let by_name = json!({ "namespace": "hive://meta:9083", "name": "tmp.staged" });
    let first =
        [("mail", field(table("a"), "email", COPY)), ("n", field(table("a"), "total", COPY))];
    let second = [
        ("email", field(by_name.clone(), "MAIL", COPY)),
        ("total", field(by_name, "n", "DIRECT AGGREGATION")),
    ];
    send(&daemon, &[job_event("extract", 0).writes(&[made_from(staged, &first)])]);
    assert_eq!(edges(&daemon, "a"), ["a TABLE extract"]);
    let unresolved = &daemon.project.json(&["lineage", "a"])["unresolved"];
    assert_eq!(unresolved[0]["address"], "hive://meta:9083/tmp.staged");
    assert_eq!(unresolved[1], Value::Null);

    send(&daemon, &[job_event("load", 1).writes(&[made_from(table("x"), &second)])]);
    let expected = ["a TABLE x", "a@email COPY x@email", "a@total AGGREGATE x@total"];
    assert_eq!(edges(&daemon, "a"), expected);
    assert_eq!(edges(&daemon, "x"), expected);
    let edge = &daemon.project.json(&["lineage", "x"])["edges"][0];
    assert_eq!([0, 1].map(|at| leaf(&edge["origins"][at]["entry"])), ["extract", "load"]);

    // Jobs that feed each other through files make a cycle.
    let step = |job, from, to| job_event(job, 2).reads(from).writes(to);
    let [ping, pong] = [[path("ping"), table("b")], [path("pong"), table("y")]];
    send(
        &daemon,
        &[step("there", &ping, &pong[..1]), step("back", &pong[..1], &[path("ping"), table("y")])],
    );
    assert_eq!(edges(&daemon, "b"), ["b TABLE y"]);
}

#[test]
fn a_run_with_many_datasets_is_stored_as_two_lists() {
    let daemon = daemon("");
    let files = |folder: &str, last: Value| -> Vec<Value> {
        (0..300).map(|part| path(&format!("{folder}/{part}"))).chain([last]).collect()
    };
    let wide =
        job_event("copy", 0).reads(&files("in", table("a"))).writes(&files("out", table("x")));
    send(&daemon, &[wide]);
    assert_eq!(table_edges(&daemon), ["a TABLE x"]);
    assert_eq!(daemon.project.aspect("copy", "job-lineage")["flows"], json!([]));
}

#[test]
fn marks_and_breaking_changes_cross_jobs() {
    let daemon = daemon("");
    let project = &daemon.project;
    project.run(&["aspect", "set", "a@email", "sensitivity", r#"{"kind": "EMAIL"}"#]).exits(0);
    let copy = |job, minute, from: &Value, to: Value, column| {
        let columns = [(column, field(from.clone(), column, COPY))];
        job_event(job, minute).writes(&[made_from(to, &columns)])
    };
    let owners = json!({ "owners": [{ "name": "auditors" }] });
    let audit = job_event("audit", 0).reads(&[table("x")]).facet("job", "ownership", owners);
    let extract = |minute, column| copy("extract", minute, &table("a"), path("staged"), column);
    send(
        &daemon,
        &[extract(0, "id"), copy("load", 0, &path("staged"), table("x"), "email"), audit],
    );
    // Only the columns change, and none of the links.
    send(&daemon, &[extract(1, "email")]);
    daemon.until(|| project.aspect("x", "sensitivity@Schema.email")["kind"] == "EMAIL");

    let gone = ["import", "--source", "db", "none.jsonl", "--dry-run", "--allow-mass-delete"];
    project.write("none.jsonl", "{\"complete\": true}\n");
    project.run(&gone).says("db.main.a is dropped").says("_jobs.etl.audit  [auditors]");
}

#[test]
fn a_reader_sees_lineage_only_through_the_jobs_and_tables_that_they_may_read() {
    let daemon = daemon(&[principal("admin", &["admin"]), principal("sam", &[])].concat());
    push(&daemon.project, "lake", &["hive:meta.sales.hidden".into()]);
    let [admin, sam] = ["admin", "sam"].map(|name| daemon.user(name));
    let in_lake =
        |name: &str| json!({ "namespace": "hive://meta", "name": format!("sales.{name}") });
    for (job, input, output) in [
        ("one", "a", in_lake("hidden")),
        ("two", "b", in_lake("missing")),
        ("three", "c", table("x")),
    ] {
        post(admin, &job_event(job, 0).reads(&[table(input)]).writes(&[output])).is(200);
    }
    let lineage = || sam.run(&["lineage", "db", "--json"]).exits(0).never_says("@lake").json();
    admin.grant(&format!("{L}/entryGroups/@db"), "catalogViewer", "user:sam");
    assert_eq!(lineage(), json!({ "edges": [], "unresolved": [] }));
    admin.grant(JOBS, "catalogViewer", "user:sam");
    let seen = lineage();
    assert_eq!(spelled(&seen), ["c TABLE x", "a TABLE one", "b TABLE two"]);
    assert_eq!(seen["unresolved"][0]["reason"], seen["unresolved"][1]["reason"]);
}
