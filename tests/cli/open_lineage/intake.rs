//! Taking events: the door, its refusals, and what a job's entry shows.

use std::io::Write;

use serde_json::{Value, json};

use super::*;
use crate::daemon::principal;

#[test]
fn a_job_becomes_an_entry_with_its_last_run() {
    let daemon = daemon("");
    let project = &daemon.project;
    let start = run_event("nightly.load", 1, "START", 0)
        .reads(&[table("a")])
        .facet("job", "documentation", json!({ "description": "Loads the warehouse." }))
        .facet("job", "ownership", json!({ "owners": [{ "name": "data-team" }] }))
        .facet("job", "tags", json!({ "tags": [{ "key": "tier", "value": "gold" }] }))
        .facet("job", "jobType", json!({ "integration": "AIRFLOW", "jobType": "TASK" }))
        .facet("job", "sql", json!({ "query": "INSERT INTO x SELECT * FROM a" }))
        .facet("job", "somebodys_own", json!([1, 2]))
        .facet("run", "parent", json!({ "job": { "namespace": "etl", "name": "nightly" } }));
    assert_eq!(post(daemon.anyone(), &start).is(200).text, "{}");
    assert_eq!(last_run(project, "nightly.load")["state"], "RUNNING");
    let failure = run_event("nightly.load", 1, "FAIL", 5).writes(&[table("x")]).facet(
        "run",
        "errorMessage",
        json!({ "message": "The disk is full" }),
    );
    send(&daemon, &[failure]);

    let expected = json!({
        "runId": run_id(1), "state": "FAILED", "error": "The disk is full",
        "startTime": time(0), "endTime": time(5), "updateTime": time(5),
    });
    assert_eq!(last_run(project, "_jobs.etl.nightly.load"), expected);
    assert_eq!(links(project, "etl.`nightly.load`"), ["reads-from a", "writes-to x"]);
    let page = project.run(&["show", "nightly.load"]).exits(0);
    page.says("Loads the warehouse.")
        .says("failed at")
        .says("The disk is full")
        .says("data-team")
        .says("tier = gold")
        .says("parent = etl.nightly")
        .says("INSERT INTO x");
    project.run(&["show", "x"]).exits(0).says("Written by").says("nightly.load");
    project.run(&["ls"]).exits(0).says("_jobs");
    project.run(&["ls", "_jobs.etl"]).exits(0).says("nightly.load");
    for query in ["type=job", "system=airflow", "warehouse source:_jobs"] {
        assert_eq!(project.search(query), ["nightly.load"], "{query}");
    }
    let console = daemon.anyone().ask(&format!("/{JOBS}/entries/namespaces/etl/jobs/nightly.load"));
    console.is(200).says("The disk is full");

    let deletion = json!({ "_deleted": true, "description": "Loads the warehouse." });
    send(&daemon, &[job_event("nightly.load", 6).facet("job", "documentation", deletion)]);
    project.run(&["show", "nightly.load"]).never_says("Loads the warehouse.").says("data-team");
}

#[test]
fn a_job_does_not_take_the_short_name_of_its_table() {
    let daemon = daemon("");
    send(&daemon, &[job_event("x", 0).writes(&[table("x")])]);
    let type_of = |name| leaf(&daemon.project.json(&["show", name])["entryType"]).to_owned();
    assert_eq!(["x", "etl.x"].map(type_of), ["table", "job"]);
}

#[test]
fn the_order_and_the_repeats_of_events_change_nothing() {
    let columns = |from: &str| made_from(table("x"), &[("email", field(table("a"), from, ""))]);
    let sql = |query: &str| json!({ "query": query });
    let events = [
        run_event("load", 1, "START", 0).reads(&[table("a")]).facet("job", "sql", sql("first")),
        run_event("load", 1, "RUNNING", 1).reads(&[table("b")]),
        run_event("load", 1, "COMPLETE", 2).writes(&[columns("id"), table("y")]),
        run_event("load", 2, "START", 3).reads(&[table("c")]).facet("job", "sql", sql("second")),
        run_event("load", 2, "ABORT", 4).writes(&[columns("email")]),
        run_event("load", 1, "OTHER", 5),
        job_event("copy", 6).reads(&[path("x")]),
        dataset_event(with_symlink(path("x"), SERVER, "shop.public.x"), 7),
    ];
    let export = |events: &[Event]| {
        let daemon = daemon("");
        send(&daemon, events);
        let run = last_run(&daemon.project, "load");
        assert_eq!([&run["runId"], &run["state"]], [&json!(run_id(2)), &json!("ABORTED")]);
        assert_eq!(links(&daemon.project, "copy"), ["reads-from x"]);
        daemon.project.export()
    };
    let in_order = export(&events);
    assert!(in_order.contains("second") && !in_order.contains("first"));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5 {
        let mut shuffled = [events.clone(), events.clone()].concat();
        random.shuffle(&mut shuffled);
        assert_eq!(export(&shuffled), in_order);
    }
}

#[test]
fn a_table_may_be_synced_after_the_event_that_names_it() {
    let daemon = daemon("");
    let project = &daemon.project;
    let by_proxy = json!({ "namespace": "postgres://proxy:6432", "name": "shop.public.a" });
    send(&daemon, &[job_event("load", 0).reads(&[by_proxy]).writes(&[table("later")])]);
    assert_eq!(links(project, "load"), [""; 0]);
    project.run(&["show", "load"]).says("shop.public.later").says("aliases = [\"proxy:6432\"]");

    let aliased = SOURCES.replacen("'push'", "'push'\naliases = ['proxy:6432']", 1);
    project.write("catalog.toml", aliased);
    push_tables(project, &["a", "later"]);
    assert_eq!(links(project, "load"), ["reads-from a", "writes-to later"]);
    assert_eq!(project.json(&["show", "load"])["unresolved"], Value::Null);
}

#[test]
fn sparks_symlinks_lead_from_a_path_to_its_table() {
    let daemon = daemon("");
    let project = &daemon.project;
    let tables = ["hive_metastore:meta.sales.orders", "iceberg:`rest:8181`.prod.sales.totals"];
    push(project, "lake", &tables.map(String::from));
    send(&daemon, &[job_event("before", 0).reads(&[path("orders")])]);
    let spark = run_event("spark", 1, "COMPLETE", 1)
        .reads(&[with_symlink(path("orders"), "hive://meta:9083", "sales.orders")])
        .writes(&[
            with_symlink(path("totals"), "http://rest:8181/api/catalog", "sales.totals"),
            with_symlink(path("gone"), "hive://meta:9083", "sales.gone"),
        ]);
    send(&daemon, &[spark, job_event("after", 2).reads(&[path("totals")])]);

    assert_eq!(links(project, "spark"), ["reads-from orders", "writes-to totals"]);
    // A dataset is unresolved once, and only if none of its names is found.
    let unresolved = &project.json(&["show", "spark"])["unresolved"];
    let addresses = Vec::from_iter(unresolved.as_array().unwrap().iter().map(|it| &it["address"]));
    assert_eq!(addresses, ["hive://meta:9083/sales.gone"]);
    // What one job says of a dataset holds for the others, whichever was first.
    assert_eq!(links(project, "before"), ["reads-from orders"]);
    assert_eq!(links(project, "after"), ["reads-from totals"]);
}

#[test]
fn an_odd_name_does_not_cost_a_job_its_other_datasets() {
    let daemon = daemon("");
    let like_a_secret = json!({ "namespace": "a.pwd=", "name": "b.c" });
    let blank_symlink = with_symlink(table("a"), "", "a");
    send(&daemon, &[job_event("load", 0).reads(&[like_a_secret, blank_symlink])]);
    send(&daemon, &[job_event("load", 1).writes(&[table("x")])]);
    assert_eq!(links(&daemon.project, "load"), ["reads-from a", "writes-to x"]);
}

#[test]
fn a_bad_event_is_refused_by_the_name_of_its_field() {
    let daemon = daemon("");
    let good = run_event("load", 1, "START", 0)
        .reads(&[table("a"), with_symlink(path("b"), SERVER, "shop.public.b")])
        .writes(&[made_from(table("x"), &[("id", field(table("a"), "id", ""))])]);
    let cases = [
        ("/eventTime", Value::Null, "eventTime: it is missing"),
        ("/eventTime", json!("yesterday"), "eventTime: `yesterday` is not a time"),
        ("/eventType", json!("COMPLETED"), "eventType: unknown value `COMPLETED`; did you mean"),
        ("/eventTime", json!("9999-01-01T00:00:00Z"), "is over a day in the future"),
        ("/producer", Value::Null, "producer: it is missing"),
        ("/run", Value::Null, "run: it is missing"),
        ("/run/runId", json!(7), "run.runId: expected a string"),
        ("/job", Value::Null, "job: it is missing"),
        ("/job", json!("load"), "job: expected an object"),
        ("/job/name", json!(" "), "job.name: it is empty"),
        ("/job/namespace", json!("n".repeat(1001)), "job.namespace: it has 1001 characters"),
        ("/inputs", json!({}), "inputs: expected an array"),
        ("/inputs/1/namespace", Value::Null, "inputs[1].namespace: it is missing"),
        (
            "/inputs/1/facets/symlinks/identifiers/0/name",
            json!([]),
            "inputs[1].facets.symlinks.identifiers[0].name: expected a string",
        ),
        (
            "/outputs/0/facets/columnLineage/fields/id/inputFields/0/field",
            Value::Null,
            "outputs[0].facets.columnLineage.fields.id.inputFields[0].field: it is missing",
        ),
        ("", json!(7), "the event: expected an object"),
        ("", json!([]), "/api/v1/lineage/batch"),
    ];
    let before = daemon.project.export();
    for (pointer, value, message) in cases {
        let mut event = good.clone();
        *event.0.pointer_mut(pointer).unwrap() = value;
        post(daemon.anyone(), &event).is(400).says(message);
    }
    let user = daemon.anyone();
    Answer::of(user.request("POST", ONE).body("{\"job\": ")).is(400).says("not JSON");
    Answer::of(user.request("POST", ONE).body("[".repeat(100_000))).is(400).says("not JSON");
    user.call("POST", BATCH, &good.0).is(400).says("array");
    user.ask(ONE).is(405);
    user.call("POST", "/api/v2/lineage", &good.0).is(404).says(ONE);
    // An event of a dataset that gives only its schema has nothing to keep.
    send(&daemon, &[dataset_event(with_facet(table("a"), "schema", json!({})), 0)]);
    assert_eq!(daemon.project.export(), before);

    let mut without_offset = good.clone();
    without_offset.0["eventTime"] = "2026-03-01T09:07:00.000000".into();
    post(user, &without_offset).is(200);
    assert_eq!(last_run(&daemon.project, "load")["startTime"], time(7));
}

#[test]
fn a_batch_says_which_of_its_events_are_bad_and_takes_the_rest() {
    let daemon = daemon("");
    let events = [job_event("first", 0), job_event("", 1), job_event("third", 2)];
    let answer = daemon.anyone().call("POST", BATCH, &json!(events.map(|event| event.0)));
    let body = answer.is(400).says("event 1: job.name: it is empty").json();
    assert_eq!([&body["summary"]["successful"], &body["summary"]["failed"]], [2, 1]);
    let failure = json!({ "index": 1, "reason": "job.name: it is empty", "retriable": false });
    assert_eq!(body["failed_events"], json!([failure]));
    assert_eq!(daemon.project.search("type=job"), ["first", "third"]);
    daemon.anyone().call("POST", BATCH, &json!(vec![0; 10_001])).is(400).says("limit of 10000");
}

#[test]
fn events_may_be_gzipped_within_the_limit_on_bodies() {
    let daemon = daemon("[serve]\nlimits.body = '64KiB'");
    let zipped = |text: String| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        let request = daemon.anyone().request("POST", ONE).header("Content-Encoding", "gzip");
        Answer::of(request.body(encoder.finish().unwrap()))
    };
    zipped(job_event("load", 0).0.to_string()).is(200);
    assert_eq!(daemon.project.search("type=job"), ["load"]);
    zipped(" ".repeat(1 << 20)).is(413);
}

#[test]
fn a_producer_may_send_events_and_learns_nothing() {
    let principals = [
        principal("admin", &["admin"]),
        principal("airflow", &["lineageProducer"]),
        principal("editor", &["catalogAdmin"]),
        principal("spark", &[]),
    ];
    let daemon = daemon(&principals.concat());
    let airflow = daemon.user("airflow");
    let [known, unknown] = ["a", "nowhere"].map(|name| job_event("load", 0).reads(&[table(name)]));
    post(daemon.anyone(), &known).is(401);
    post(daemon.user("editor"), &known).is(403).says("lineageProducer");
    post(daemon.user("editor"), &job_event("", 0)).is(403);
    assert_eq!(post(airflow, &known).is(200).text, post(airflow, &unknown).is(200).text);
    let job = format!("{JOBS}/entries/namespaces/etl/jobs/load");
    airflow.ask(&job).is(403);
    assert_eq!(daemon.project.changes(&[]).last().unwrap()["actor"], "user:airflow");

    let spark = daemon.user("spark");
    post(spark, &known).is(403);
    daemon.user("admin").grant(JOBS, "roles/tributary.lineageProducer", "user:spark");
    post(spark, &known).is(200);
    // To someone who reads only the jobs, a hidden table and a missing one look alike.
    daemon.user("admin").grant(JOBS, "catalogViewer", "user:spark");
    let shown = spark.run(&["show", "load", "--json"]).exits(0).never_says("@db").json();
    assert_eq!(shown["unresolved"][0]["reason"], shown["unresolved"][1]["reason"]);
}

#[test]
fn credentials_are_not_stored() {
    let daemon = daemon("");
    let with_login =
        json!({ "namespace": "postgres://me:hunter2a@db.internal/shop", "name": "public.a" });
    let signed = json!({ "namespace": "https://files", "name": "a.csv?X-Amz-Signature=hunter2b" });
    let error = "couldn't run CREATE USER u PASSWORD 'hunter2c' on mysql://me:hunter2d@h/db";
    let mut event = run_event("load", 1, "FAIL", 0)
        .reads(&[with_login, signed])
        .facet("job", "sql", json!({ "query": "ALTER ROLE r PASSWORD 'hunter2e'" }))
        .facet("job", "sourceCodeLocation", json!({ "url": "https://me:hunter2f@git/etl" }))
        .facet("run", "errorMessage", json!({ "message": error }))
        .facet("run", "environmentVariables", json!({ "KEY": "hunter2g" }));
    event.0["job"]["namespace"] = "https://me:hunter2h@scheduler".into();
    send(&daemon, &[event]);
    assert_eq!(links(&daemon.project, "load"), ["reads-from a"]);
    daemon.project.run(&["show", "load"]).says("ALTER ROLE r PASSWORD '***'").says("couldn't run");
    assert!(!daemon.project.stores("hunter2") && !daemon.log().contains("hunter2"));
}
