//! Google's Data Lineage API, without its client. `servers::lineage` has that.

use serde_json::{Value, json};

use super::*;
use crate::daemon::{L, principal};

const A: &str = "postgresql:`db.internal:5432`.shop.public.a";

/// Each link as `source > target`, with the type of a column's dependency.
#[track_caller]
fn search(user: User<'_>, request: Value) -> Vec<String> {
    let end = |end: &Value| {
        let column = end["field"][0].as_str().map(|name| format!("@{name}")).unwrap_or_default();
        format!("{}{column}", end["fullyQualifiedName"].as_str().unwrap())
    };
    let spelled = |link: &Value| {
        let kind = link["dependencyInfo"][0]["dependencyType"].as_str().unwrap_or(">");
        format!("{} {kind} {}", end(&link["source"]), end(&link["target"]))
    };
    let found = user.post(&format!("{L}:searchLinks"), request);
    let mut links = Vec::from_iter(found["links"].as_array().unwrap().iter().map(spelled));
    links.sort();
    links
}

fn named(name: &str) -> Value {
    json!({ "fullyQualifiedName": name })
}

#[test]
fn links_are_found_by_name_whether_or_not_their_ends_are_entries() {
    let daemon = daemon("");
    let user = daemon.anyone();
    let custom = |name: &str| json!({ "namespace": "custom", "name": name });
    let columns = [
        ("id", field(table("a"), "id", "DIRECT IDENTITY")),
        ("total", field(table("a"), "total", "DIRECT AGGREGATION")),
    ];
    let load = run_event("load", 1, "COMPLETE", 0)
        .reads(&[table("a")])
        .writes(&[made_from(table("x"), &columns), custom("report")]);
    let mail =
        run_event("mail", 2, "COMPLETE", 1).reads(&[custom("report")]).writes(&[path("out")]);
    let process = |event: &Event| {
        let path = format!("{L}:processOpenLineageRunEvent?requestId=7");
        user.post(&path, event.0.clone())["process"].clone()
    };
    let processes = [&load, &mail].map(process);

    let x = "postgresql:`db.internal`.shop.public.x";
    let from_a = [format!("{A} > custom:report"), format!("{A} > {x}")];
    assert_eq!(search(user, json!({ "source": named(A) })), from_a);
    let fields = ["id", "total"].map(|name| json!({ "fullyQualifiedName": A, "field": [name] }));
    let of_columns = [format!("{A}@id EXACT_COPY {x}@id"), format!("{A}@total OTHER {x}@total")];
    assert_eq!(search(user, json!({ "sources": { "entities": fields } })), of_columns);
    let into_file = json!({ "target": named("s3:lake.warehouse/out") });
    assert_eq!(search(user, into_file.clone()), ["custom:report > s3:lake.warehouse/out"]);
    assert_eq!(search(user, json!({ "target": named("custom:nothing") })), [""; 0]);

    let links = format!("{L}:searchLinks");
    let first = user.post(&links, json!({ "source": named(A), "pageSize": 1 }));
    let token = &first["nextPageToken"];
    let second = user.post(&links, json!({ "source": named(A), "pageToken": token }));
    assert_eq!(
        [&first["links"][1], &second["links"][1], &second["nextPageToken"]],
        [&Value::Null; 3]
    );
    user.call("POST", &links, &json!({ "target": named(A), "pageToken": token })).is(400);
    user.call("POST", &links, &json!({})).is(400).says("one of");
    user.call("POST", &links, &json!({ "source": named("orders") })).is(400).says("not an address");

    let names =
        [first, second, user.post(&links, into_file)].map(|page| page["links"][0]["name"].clone());
    let found = user.post(&format!("{L}:batchSearchLinkProcesses"), json!({ "links": names }));
    let [of_load, of_mail] = [0, 1].map(|at| &found["processLinks"][at]);
    assert_eq!([&of_load["process"], &of_mail["process"]], processes.each_ref());
    assert_eq!(of_load["links"].as_array().unwrap().len(), 2);
    assert_eq!(of_mail["links"], json!([{ "link": names[2], "endTime": time(1) }]));
}

#[test]
fn a_hidden_table_has_no_links_and_a_link_no_process() {
    let daemon =
        daemon(&[principal("admin", &["admin"]), principal("etl", &["lineageProducer"])].concat());
    let [admin, etl] = ["admin", "etl"].map(|name| daemon.user(name));
    let process = format!("{L}:processOpenLineageRunEvent");
    let event = run_event("load", 1, "COMPLETE", 0).reads(&[table("a")]).writes(&[table("x")]);
    etl.post(&process, event.0);
    etl.call("POST", &process, &job_event("", 0).0).is(400).says("job.name");
    let request = json!({ "source": named(A) });
    let link = &admin.post(&format!("{L}:searchLinks"), request.clone())["links"][0]["name"];
    assert_eq!(search(etl, request), [""; 0]);
    let found = etl.post(&format!("{L}:batchSearchLinkProcesses"), json!({ "links": [link] }));
    assert_eq!(found, json!({ "processLinks": [] }));
}
