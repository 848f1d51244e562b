//! Times searches and reads in the store at the given path, for `cargo xtask bench`. It first
//! classifies a column of every tenth table, so give it a store that can be thrown away.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use fastrand::Rng;
use serde_json::{Value, json};
use tributary_catalog::{Catalog, Found, Import, ImportFile, ImportMode, Location, Query, Reader};
use tributary_model::{AspectKey, EntryName};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SAMPLES: usize = 200;
const LEVELS: [&str; 3] = ["LOW", "MEDIUM", "HIGH"];

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name a store")?);
    let catalog = Catalog::open(&Location::file(&path))?;
    let mut random = Rng::with_seed(1);
    let mut tables = Vec::new();
    let reader = catalog.read()?;
    for group in reader.groups() {
        collect_tables(&reader, &Found::Group(group.clone()), &mut tables)?;
    }
    drop(reader);
    random.shuffle(&mut tables);
    classify(&catalog, &tables[..tables.len() / 10], &mut random)?;

    let mut times = [
        "Words",
        "A question",
        "`column:`",
        "Substring",
        "Aspect",
        "All searches",
        "Read one entry",
    ]
    .map(|kind| (kind, Vec::new()));
    for table in tables.iter().rev().take(SAMPLES) {
        let began = Instant::now();
        catalog.read()?.entry(table)?;
        times[6].1.push(began.elapsed());
        let column = any_column(&catalog.read()?, table, &mut random)?;
        for (kind, text) in queries(&table.id.dotted(), &column, &mut random).iter().enumerate() {
            let query = Query { text, limit: 20, ..Query::default() };
            let began = Instant::now();
            let found = catalog.read()?.search(&query)?;
            [kind, 5].into_iter().for_each(|kind| times[kind].1.push(began.elapsed()));
            if found.results.is_empty() {
                return Err(format!("`{text}` finds nothing").into());
            }
        }
    }
    println!("| Look-up | Median | p95 |\n|---|---|---|");
    for (kind, mut times) in times {
        times.sort();
        let [median, p95] =
            [50, 95].map(|percent| times[times.len() * percent / 100].as_secs_f64() * 1e3);
        println!("| {kind} | {median:.1} ms | {p95:.1} ms |");
    }
    Ok(())
}

/// One query of each kind, made from a table's name and one of its columns.
fn queries(table: &str, column: &str, random: &mut Rng) -> [String; 5] {
    let table = table.rsplit('.').next().unwrap_or(table);
    let name = if random.bool() { table } else { column };
    let part: String =
        name.chars().skip(random.usize(..name.len().min(3))).take(random.usize(3..8)).collect();
    [
        name.split('_').take(random.usize(1..3)).collect::<Vec<_>>().join(" "),
        format!(
            "which table has the {} of each {}?",
            column.replace('_', " "),
            table.replace('_', " ")
        ),
        format!("column:{column}"),
        if name == table { format!("name:{part}") } else { part },
        if random.bool() {
            format!("aspect:pii.level={}", LEVELS[random.usize(..LEVELS.len())])
        } else {
            format!("aspect:pii.days>{}", random.u32(..3000))
        },
    ]
}

fn collect_tables(reader: &Reader, parent: &Found, tables: &mut Vec<EntryName>) -> Result<()> {
    let mut containers = Vec::new();
    reader.each_child(parent, |child| {
        if child.columns > 0 { &mut *tables } else { &mut containers }.push(child.name);
        Result::Ok(())
    })?;
    containers.into_iter().try_for_each(|name| {
        collect_tables(reader, &Found::Entry(name, Default::default()), tables)
    })
}

fn any_column(reader: &Reader, table: &EntryName, random: &mut Rng) -> Result<String> {
    let schema: Value = reader.entry(table)?.aspects[&AspectKey::system("schema")]
        .data
        .read()
        .ok_or("a schema is unreadable")?;
    let field = schema["fields"].as_array().and_then(|fields| random.choice(fields));
    Ok(field.and_then(|field| field["name"].as_str()).ok_or("a table has no columns")?.into())
}

fn classify(catalog: &Catalog, tables: &[EntryName], random: &mut Rng) -> Result<()> {
    let reader = catalog.read()?;
    let mut file = tempfile::NamedTempFile::new()?;
    let project = tables.first().ok_or("the store has too few tables")?.group.home().project();
    let levels: Vec<Value> =
        (1..).zip(LEVELS).map(|(index, name)| json!({"name": name, "index": index})).collect();
    let fields = json!([{"name": "level", "index": 1, "type": "enum", "enumValues": levels}, {"name": "days", "index": 2, "type": "int"}]);
    let template = json!({"name": "pii", "type": "record", "recordFields": fields});
    let mut lines = vec![
        json!({"aspectType": {"name": format!("projects/{project}/locations/global/aspectTypes/pii"), "metadataTemplate": template}}),
    ];
    for table in tables {
        let key = format!("{project}.global.pii@Schema.{}", any_column(&reader, table, random)?);
        let data = json!({"level": random.choice(LEVELS), "days": random.u32(..3650)});
        lines.push(json!({"entry": {"name": table, "aspects": {key: {"data": data}}}}));
    }
    drop(reader);
    lines.iter().try_for_each(|line| writeln!(file, "{line}"))?;
    let files = ImportFile::at(file.path())?;
    let began = Instant::now();
    catalog.import("benchmark", Import { files, mode: ImportMode::None, ..Import::default() })?;
    println!("Importing an aspect onto {} tables took {:.1?}.\n", tables.len(), began.elapsed());
    Ok(())
}
