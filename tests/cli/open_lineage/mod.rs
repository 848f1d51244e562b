//! OpenLineage, with scripted events. Those that stand for Spark's and Airflow's follow their docs.

mod edges;
mod google;
mod intake;
mod upkeep;

use serde_json::{Value, json};

use crate::daemon::{Answer, Daemon, User};
use crate::project::{Project, aspect};

const ONE: &str = "/api/v1/lineage";
const BATCH: &str = "/api/v1/lineage/batch";
const JOBS: &str = "projects/local/locations/global/entryGroups/@_jobs";
const SERVER: &str = "postgres://db.internal:5432";
const SOURCES: &str = "[sources.db]\nconnector = 'push'\n[sources.lake]\nconnector = 'push'\n";

/// An event of the job `etl.JOB`, at a minute of one hour.
#[derive(Clone)]
struct Event(Value);

fn time(minute: u32) -> String {
    format!("2026-03-01T09:{minute:02}:00Z")
}

fn job_event(job: &str, minute: u32) -> Event {
    Event(json!({
        "eventTime": time(minute), "producer": "https://example.com/tests",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json",
        "job": { "namespace": "etl", "name": job },
    }))
}

fn run_event(job: &str, run: u32, event_type: &str, minute: u32) -> Event {
    let mut event = job_event(job, minute);
    event.0["eventType"] = event_type.into();
    event.0["run"] = json!({ "runId": run_id(run) });
    event
}

fn run_id(run: u32) -> String {
    format!("00000000-0000-4000-8000-{run:012}")
}

fn dataset_event(dataset: Value, minute: u32) -> Event {
    let mut event = job_event("", minute);
    event.0.as_object_mut().unwrap().remove("job");
    event.0["dataset"] = dataset;
    event
}

impl Event {
    fn reads(mut self, datasets: &[Value]) -> Self {
        self.0["inputs"] = datasets.into();
        self
    }

    fn writes(mut self, datasets: &[Value]) -> Self {
        self.0["outputs"] = datasets.into();
        self
    }

    /// `owner` is `job` or `run`.
    fn facet(mut self, owner: &str, name: &str, facet: Value) -> Self {
        self.0[owner]["facets"][name] = facet;
        self
    }
}

/// A table of the source `db`, as a dataset.
fn table(name: &str) -> Value {
    json!({ "namespace": SERVER, "name": format!("shop.public.{name}") })
}

fn path(name: &str) -> Value {
    json!({ "namespace": "s3a://lake", "name": format!("/warehouse/{name}/") })
}

fn with_facet(mut dataset: Value, name: &str, facet: Value) -> Value {
    dataset["facets"][name] = facet;
    dataset
}

fn with_symlink(dataset: Value, namespace: &str, name: &str) -> Value {
    let symlink = json!({ "namespace": namespace, "name": name, "type": "TABLE" });
    with_facet(dataset, "symlinks", json!({ "identifiers": [symlink] }))
}

/// A column of a dataset, with one transformation such as `DIRECT IDENTITY`, or none.
fn field(mut dataset: Value, name: &str, transformation: &str) -> Value {
    dataset["field"] = name.into();
    if let Some((kind, subtype)) = transformation.split_once(' ') {
        dataset["transformations"] = json!([{ "type": kind, "subtype": subtype }]);
    }
    dataset
}

/// An output with `columnLineage`. Each of its columns is made from one field.
fn made_from(output: Value, columns: &[(&str, Value)]) -> Value {
    let column =
        |(name, field): &(&str, Value)| (name.to_string(), json!({ "inputFields": [field] }));
    let fields: Value = columns.iter().map(column).collect();
    with_facet(output, "columnLineage", json!({ "fields": fields }))
}

/// Pushes all the tables of a source, by their fully qualified names. All have the same columns.
#[track_caller]
fn push(project: &Project, source: &str, names: &[String]) {
    let field = |name| json!({ "name": name, "dataType": "text", "metadataType": "STRING" });
    let schema = json!({ "fields": (["id", "email", "total"].map(field)) });
    let line = |name: &String| {
        let id = format!("databases/main/tables/{}", name.rsplit('.').next().unwrap());
        let aspects = json!({ "schema": { "data": schema } });
        let entry = json!({
            "name": id, "entryType": "table", "fullyQualifiedName": name, "aspects": aspects,
        });
        format!("{}\n", json!({ "entry": entry }))
    };
    let lines: String = names.iter().map(line).collect();
    project.write("push.jsonl", lines + "{\"complete\": true}\n");
    project.run(&["import", "--source", source, "push.jsonl", "--allow-mass-delete"]).exits(0);
}

#[track_caller]
fn push_tables(project: &Project, tables: &[&str]) {
    let name = |table: &&str| format!("postgresql:`db.internal`.shop.public.{table}");
    push(project, "db", &Vec::from_iter(tables.iter().map(name)));
}

/// A daemon whose source `db` has the tables `a`, `b`, `c`, `x`, `y` and `z`.
fn daemon(more: &str) -> Daemon {
    let project = Project::empty();
    project.write("catalog.toml", format!("{SOURCES}{more}"));
    push_tables(&project, &["a", "b", "c", "x", "y", "z"]);
    Daemon::start(project)
}

fn post(user: User<'_>, event: &Event) -> Answer {
    user.call("POST", ONE, &event.0)
}

#[track_caller]
fn send(daemon: &Daemon, events: &[Event]) {
    let events = Value::from_iter(events.iter().map(|event| event.0.clone()));
    daemon.anyone().call("POST", BATCH, &events).is(204);
}

fn leaf(name: &Value) -> &str {
    name.as_str().unwrap().rsplit('/').next().unwrap()
}

/// A job's links, each as its type and its target's own name.
#[track_caller]
fn links(project: &Project, job: &str) -> Vec<String> {
    let shown = project.json(&["show", job]);
    let line = |link: &Value| {
        format!("{} {}", leaf(&link["entryLinkType"]), leaf(&link["entryReferences"][1]["name"]))
    };
    let mut lines = Vec::from_iter(shown["entryLinks"].as_array().unwrap().iter().map(line));
    lines.sort();
    lines
}

#[track_caller]
fn last_run(project: &Project, job: &str) -> Value {
    aspect(&project.json(&["show", job]), "last-run").clone()
}
