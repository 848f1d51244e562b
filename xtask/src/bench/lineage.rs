//! Following lineage five steps through the daemon, among a million edges between columns.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::daemon::{Connection, Daemon, L};
use super::measure::measure;
use super::{project, tributary};

const DATABASE: &str = "databases/warehouse";
const LAYERS: u32 = 11;
const COLUMNS: u32 = 40;
const EDGES_OF_A_LINK: u32 = 20;
/// How many tables each table reads, in turn. The mean is 2.5.
const INPUTS: [usize; 10] = [1, 2, 1, 3, 2, 5, 1, 2, 6, 2];
const KINDS: [&str; 4] = ["COPY", "COPY", "TRANSFORM", "AGGREGATE"];
const STEPS: u32 = 5;
const SAMPLES: usize = 400;

/// What is timed.
#[derive(Clone, Copy)]
enum Start {
    Column,
    Table,
    TableWithColumns,
}

const WALKS: [(&str, Start); 3] = [
    ("A column", Start::Column),
    ("A table", Start::Table),
    ("A table, with all its columns' edges", Start::TableWithColumns),
];

#[derive(Deserialize)]
struct Reply {
    edges: Vec<ReplyEdge>,
    #[serde(default)]
    truncated: bool,
}

#[derive(Deserialize)]
struct ReplyEdge {
    depth: u32,
}

fn schema_id(layer: u32) -> String {
    format!("{DATABASE}/schemas/layer{layer}")
}

fn id(layer: u32, table: u32) -> String {
    format!("{}/tables/table{table}", schema_id(layer))
}

/// Pushes a warehouse of so many tables, and gives a table of the times of walks in it.
pub(super) fn walks(tables: u32) -> Result<String> {
    let width = tables / LAYERS;
    let project = project("", "connector = 'push'")?;
    let folder = project.path();
    let edges = write_push(&folder.join("push.jsonl"), width)?;
    let (push, _) =
        measure(tributary(folder).args(["import", "--source", "estate", "push.jsonl"]))?;
    let daemon = Daemon::start(folder, "")?;
    let mut connection = daemon.connect()?;
    let mut rows = format!(
        "{edges} edges between columns were pushed in {:.1} s, with {:.0} MiB.\n\n\
        | {STEPS} steps of lineage from | Direction | Median | p95 | Edges, median | Edges, p95 |\n|---|---|---|---|---|---|",
        push.seconds, push.mebibytes
    );
    for (name, start) in WALKS {
        // A walk starts in a layer that has five more ahead of it.
        for (direction, layers) in [("up", STEPS..LAYERS), ("down", 0..LAYERS - STEPS)] {
            let mut random = fastrand::Rng::with_seed(2);
            let path = || {
                let table = id(random.u32(layers.clone()), random.u32(..width));
                let rest = match start {
                    Start::Column => format!("column=c{}", random.u32(..COLUMNS)),
                    Start::Table => "tablesOnly=true".into(),
                    Start::TableWithColumns => "limit=50000".into(),
                };
                format!(
                    "v1/{L}:lookupLineage?entry={L}/entryGroups/@estate/entries/{table}&direction={direction}&depth={STEPS}&{rest}"
                )
            };
            rows += &format!("\n| {name} | {direction} | {} |", time(&mut connection, path)?);
        }
    }
    Ok(rows)
}

/// The cells of one row. Only walks that go all five steps count, as the others are quicker.
fn time(connection: &mut Connection, mut path: impl FnMut() -> String) -> Result<String> {
    let mut times = Vec::new();
    let mut counts = Vec::new();
    let mut truncated = 0;
    for _ in 0..SAMPLES * 10 {
        let path = path();
        let began = Instant::now();
        let body = connection.fetch("GET", &path)?;
        let took = began.elapsed();
        let reply: Reply = serde_json::from_slice(body)?;
        if reply.truncated || reply.edges.iter().any(|edge| edge.depth == STEPS) {
            times.push(took);
            counts.push(reply.edges.len());
            truncated += usize::from(reply.truncated);
        }
        if times.len() == SAMPLES {
            break;
        }
    }
    ensure!(times.len() == SAMPLES, "only {} walks went {STEPS} steps", times.len());
    times.sort();
    counts.sort_unstable();
    let [median, p95] = [50, 95].map(|share| times[SAMPLES * share / 100].as_secs_f64() * 1000.0);
    let [usual, many] = [50, 95].map(|share| counts[SAMPLES * share / 100]);
    let cut = if truncated > 0 { format!(" ({truncated} met the limit)") } else { String::new() };
    Ok(format!("{median:.1} ms | {p95:.1} ms | {usual} | {many}{cut}"))
}

/// Writes layers of tables, each of which reads some of the layer before. Gives the number of edges.
fn write_push(path: &Path, width: u32) -> Result<u32> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut random = fastrand::Rng::with_seed(1);
    let field =
        |at| json!({ "name": format!("c{at}"), "dataType": "bigint", "metadataType": "NUMBER" });
    let aspects =
        json!({ "schema": { "data": { "fields": Vec::from_iter((0..COLUMNS).map(field)) } } });
    let mut edges = 0;
    writeln!(file, "{}", json!({ "entry": { "name": DATABASE, "entryType": "database" } }))?;
    for layer in 0..LAYERS {
        let schema = json!({ "name": schema_id(layer), "entryType": "namespace" });
        writeln!(file, "{}", json!({ "entry": schema }))?;
        for (table, wanted) in (0..width).zip(INPUTS.into_iter().cycle()) {
            let mut inputs = Vec::new();
            while layer > 0 && inputs.len() < wanted {
                // Squaring makes hubs: of 2,000 tables, the first has about 110 readers, and many have none.
                let input = (random.f64().powi(2) * f64::from(width)) as u32;
                if !inputs.contains(&input) {
                    inputs.push(input);
                }
            }
            let name = id(layer, table);
            let link_to = |input: &u32| link(&name, &id(layer - 1, *input), &mut random);
            let links: Vec<Value> = inputs.iter().map(link_to).collect();
            edges += links.len() as u32 * EDGES_OF_A_LINK;
            let entry = json!({ "name": name, "entryType": "table", "aspects": aspects });
            writeln!(file, "{}", json!({ "entry": entry, "entryLinks": links }))?;
        }
    }
    writeln!(file, "{}", json!({ "complete": true }))?;
    file.flush()?;
    Ok(edges)
}

/// A run of the input's columns makes a run of the table's.
fn link(table: &str, input: &str, random: &mut fastrand::Rng) -> Value {
    let first_read = random.u32(..COLUMNS);
    let first_made = random.u32(..COLUMNS);
    let edge = |at: u32| {
        json!({
            "from": format!("c{}", (first_read + at) % COLUMNS),
            "to": format!("c{}", (first_made + at) % COLUMNS),
            "kind": KINDS[at as usize % KINDS.len()],
        })
    };
    let columns: Vec<Value> = (0..EDGES_OF_A_LINK).map(edge).collect();
    json!({
        "entryLinkType": "depends-on",
        "entryReferences": [{ "name": table }, { "name": input }],
        "aspects": { "lineage": { "data": { "claims": [{ "columns": columns }] } } },
    })
}
