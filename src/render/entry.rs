//! An entry's page: its facts, descriptions, columns, links and other aspects.

use std::io;

use serde_json::Value;
use tributary_catalog::{Details, DormantCuration, Edge, EntryOrColumn};
use tributary_model::{
    AspectKey, ColumnPath, Description, Entry, EntryName, Field, GroupKind, Layer, SampleQuery,
    Schema, Writer,
};

use super::names::Names;
use super::text::{brief, clipped, time};
use super::{Out, insights, links};

/// The aspects that have a place of their own on the page.
const LAID_OUT: [&str; 19] = [
    "job-activity",
    "job-lineage",
    "job-query",
    "last-run",
    "addresses",
    "address-links",
    "descriptions",
    "queries",
    "data-profile",
    "usage",
    "sensitivity",
    "schema",
    "overview",
    "contacts",
    "properties",
    "statistics",
    "partitioning",
    "storage",
    "view-definition",
];

fn is_laid_out(key: &AspectKey) -> bool {
    LAID_OUT
        .iter()
        .chain(&["glossary-term-aspect", "glossary-category-aspect"])
        .any(|id| key.aspect_type.is(id))
}

pub(crate) fn schema(entry: &Entry) -> Schema<'_> {
    entry
        .aspects
        .get(&AspectKey::system("schema"))
        .and_then(|aspect| aspect.data.read())
        .unwrap_or_default()
}

fn aspect(entry: &Entry, id: &str, path: &ColumnPath) -> Value {
    let key = AspectKey { aspect_type: id.into(), path: path.clone() };
    entry.aspects.get(&key).and_then(|aspect| aspect.data.read()).unwrap_or_default()
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn listed(items: &Value) -> String {
    items.as_array().into_iter().flatten().map(text).collect::<Vec<_>>().join(", ")
}

/// The texts of an object's fields that it has, joined.
fn joined(object: &Value, fields: &[&str]) -> String {
    fields
        .iter()
        .map(|field| text(&object[field]))
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
}

pub(crate) fn page(
    out: &mut Out,
    details: &Details,
    edges: &[Edge],
    names: &Names,
) -> io::Result<()> {
    let entry = &details.entry;
    let whole = ColumnPath::default();
    let [properties, statistics, partitioning, storage, view] =
        ["properties", "statistics", "partitioning", "storage", "view-definition"]
            .map(|id| aspect(entry, id, &whole));
    let last_run = aspect(entry, "last-run", &whole);
    let query = if view.is_null() { aspect(entry, "job-query", &whole) } else { view };
    let kind = properties["kind"].as_str().unwrap_or(entry.entry_type.id());
    out.line(format!("{} ({kind})", entry.name.dotted()))?;
    descriptions(out, details, &whole, &entry.entry_source.description)?;
    let state = match (&details.renamed_to, details.removed, details.out_of_scope) {
        (Some(new), ..) => format!("renamed to {}", new.dotted()),
        (_, true, _) if entry.name.group.source().is_some() => "removed from its source".into(),
        (_, true, _) => "removed".into(),
        (_, _, true) => "out of scope: syncs no longer update it".into(),
        _ if details.declared => "declared in the configuration".into(),
        _ => String::new(),
    };
    let origin = &entry.entry_source;
    let is_synced = entry.name.group.source().is_some();
    let is_job = entry.name.group.kind() == GroupKind::Jobs;
    let unless_synced = |text: &String| if is_synced { String::new() } else { text.clone() };
    let says_more = !is_synced && !is_job || origin.display_name != entry.name.id.leaf();
    let describers: Vec<String> = details.described_by.iter().map(EntryName::dotted).collect();
    let schema = schema(entry);
    let keys = |keys: &[tributary_model::KeyFields]| {
        keys.iter().map(|key| format!("({})", key.fields.join(", "))).collect::<Vec<_>>().join(", ")
    };
    let settings = properties["values"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key} = {}", text(value)));
    out.line("")?;
    out.facts(
        [
            ("State", state),
            ("Called", if says_more { origin.display_name.clone() } else { String::new() }),
            ("Name", entry.name.to_string()),
            (
                "In",
                entry
                    .parent_entry
                    .as_ref()
                    .filter(|_| !is_synced && !is_job)
                    .map(|parent| names.label(parent, &whole))
                    .unwrap_or_default(),
            ),
            ("Describes", details.describes.as_ref().map(EntryName::dotted).unwrap_or_default()),
            ("Described by", describers.join(", ")),
            ("Qualified", entry.fully_qualified_name.clone()),
            ("Addresses", listed(&aspect(entry, "addresses", &whole)["names"])),
            ("System", origin.system.clone()),
            ("Platform", unless_synced(&origin.platform)),
            ("Resource", unless_synced(&origin.resource)),
            (
                "Labels",
                origin
                    .labels
                    .iter()
                    .map(|(key, value)| format!("{key} = {value}"))
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            ("Owner", text(&properties["owner"])),
            (
                "Rows",
                statistics["rowCount"]
                    .as_i64()
                    .map(|rows| format!("about {rows}"))
                    .unwrap_or_default(),
            ),
            ("Primary key", keys(schema.primary_key.as_slice())),
            ("Unique", keys(&schema.unique_constraints)),
            ("Partitioned", text(&partitioning["expression"])),
            (
                "Buckets",
                partitioning["buckets"]
                    .as_i64()
                    .map(|count| format!("{count}, by {}", listed(&partitioning["bucketFields"])))
                    .unwrap_or_default(),
            ),
            ("Sorted by", listed(&partitioning["sortOrder"])),
            ("Data changed", text(&statistics["dataUpdateTime"])),
            ("Partitions", text(&statistics["partitionCount"])),
            ("Storage", joined(&storage, &["service", "format", "resourceName"])),
            ("Last run", run_in_words(&last_run)),
            ("Error", clipped(&text(&last_run["error"]), 400)),
            ("Changed", entry.update_time.map(time).unwrap_or_default()),
        ]
        .into_iter()
        .chain(curated(details, &whole)),
    )?;
    if entry.aspects.contains_key(&AspectKey::system("schema")) {
        out.line("")?;
        columns(out, details)?;
    }
    links::sections(out, details, &whole, edges, names)?;
    let [profile, usage] = ["data-profile", "usage"].map(|id| aspect(entry, id, &whole));
    if profile.is_object() {
        insights::profile(out, &profile)?;
    }
    out.section("Usage", insights::usage(&usage))?;
    let queries = entry
        .aspects
        .get(&AspectKey::system("queries"))
        .map(|aspect| SampleQuery::all_in(&aspect.data));
    out.section("Queries", insights::queries(&queries.unwrap_or_default()))?;
    out.section("Settings", settings.map(|line| clipped(&line, 200)).collect())?;
    out.section("SQL", text(&query["sql"]).lines().map(Into::into).collect())?;
    let other = entry.aspects.iter().filter(|(key, _)| {
        let is_in_columns = key.aspect_type.is("overview") || key.aspect_type.is("sensitivity");
        !is_laid_out(key) || !key.path.is_entry() && !is_in_columns
    });
    out.section(
        "Aspects",
        other
            .map(|(key, aspect)| {
                let data = clipped(aspect.data.as_str(), 400);
                format!("{}{}: {data}", key.short(), lender(holder(details, key)))
            })
            .collect(),
    )?;
    let dormant = details
        .dormant
        .iter()
        .map(|layer| format!("{}: {}", layer.key.short(), clipped(layer.data.as_str(), 400)));
    out.section("Dormant, until their columns or types are back", dormant.collect())
}

/// `completed at 2030-01-31 09:00:00 (RUN_ID)`, from a job's `last-run` aspect.
fn run_in_words(run: &Value) -> String {
    let times = ["endTime", "updateTime"].map(|key| run[key].as_str()?.parse().ok());
    let Some(at) = times.into_iter().flatten().next() else { return String::new() };
    format!("{} at {} ({})", text(&run["state"]).to_lowercase(), time(at), text(&run["runId"]))
}

/// For each table or column that is gone, a sentence and the command that moves its curation.
pub(crate) fn moves(dormant: &[DormantCuration]) -> Vec<String> {
    let argument = |place: &EntryOrColumn| {
        shlex::try_quote(&place.to_string()).map(String::from).unwrap_or_default()
    };
    let lines = |DormantCuration { from, likely_target }: &DormantCuration| {
        let (guess, to) = match likely_target {
            Some(to) => (format!("It is probably {to} now. If so"), argument(to)),
            None if from.column.is_entry() => ("If it was renamed".into(), "NEW_ENTRY".into()),
            None => ("If it was renamed".into(), "ENTRY@NEW_COLUMN".into()),
        };
        [
            format!("{from} is gone, and what people attached to it waits. {guess}, run:"),
            format!("  tributary curation move {} {to}", argument(from)),
        ]
    };
    dormant.iter().flat_map(lines).collect()
}

pub(crate) fn column_page(
    out: &mut Out,
    details: &Details,
    path: &ColumnPath,
    field: &Field<'_>,
    edges: &[Edge],
    names: &Names,
) -> io::Result<()> {
    out.line(format!("{}@{path} (column)", details.entry.name.dotted()))?;
    descriptions(out, details, path, &field.description)?;
    let facts = [
        ("Type", field.data_type.to_string()),
        ("Kind", field.metadata_type.to_lowercase()),
        ("Mode", field.mode.to_lowercase()),
        ("Default", field.default_value.clone().unwrap_or_default()),
        ("Sensitivity", joined(&aspect(&details.entry, "sensitivity", path), &["kind", "reason"])),
    ];
    let annotations = field.annotations.iter().map(|(key, value)| (key.as_str(), value.clone()));
    out.line("")?;
    out.facts(facts.into_iter().chain(annotations).chain(curated(details, path)))?;
    links::sections(out, details, path, edges, names)?;
    let other =
        details.entry.aspects.iter().filter(|(key, _)| key.path == *path && !is_laid_out(key));
    out.section(
        "Aspects",
        other
            .map(|(key, aspect)| {
                let data = clipped(aspect.data.as_str(), 400);
                format!("{}{}: {data}", key.aspect_type.id(), lender(holder(details, key)))
            })
            .collect(),
    )
}

/// ` (from models)`, for a value that another entry of the same table holds.
fn lender(holder: Option<&EntryName>) -> String {
    holder.map(|entry| format!(" (from {})", entry.group.short())).unwrap_or_default()
}

/// The entry that holds the value of an aspect which shows, unless that is the entry itself.
fn holder<'a>(details: &'a Details, key: &AspectKey) -> Option<&'a EntryName> {
    details.layers.iter().find(|layer| layer.key == *key)?.from.as_deref()
}

fn curated(details: &Details, path: &ColumnPath) -> Vec<(&'static str, String)> {
    let items = |id: &str, list: &str, label, fields: &[&str]| {
        let holder = |item: &Value| {
            let key = AspectKey { aspect_type: id.into(), path: path.clone() };
            let has_item = |layer: &&Layer| {
                let data: Value = layer.data.read().unwrap_or_default();
                data[list].as_array().is_some_and(|all| all.contains(item))
            };
            details.layers.iter().filter(|layer| layer.key == key).find(has_item)?.from.as_deref()
        };
        aspect(&details.entry, id, path)[list]
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| (label, joined(item, fields) + &lender(holder(item))))
            .collect::<Vec<_>>()
    };
    [
        items("contacts", "identities", "Contact", &["role", "name", "id"]),
        items("overview", "links", "See", &["title", "url"]),
    ]
    .concat()
}

fn descriptions(
    out: &mut Out,
    details: &Details,
    path: &ColumnPath,
    comment: &str,
) -> io::Result<()> {
    for (index, Description { writer, text, from, copied_from, .. }) in
        details.descriptions.of(path, comment).iter().enumerate()
    {
        let label = match writer {
            _ if index == 0 || from.is_some() => "",
            Writer::Insights => "Generated: ",
            Writer::Source if details.entry.name.group.source().is_some() => "The source says: ",
            _ => "",
        };
        let origin = copied_from.as_ref().map(|column| format!(" (from {column})"));
        let origin = origin.unwrap_or_else(|| lender(from.as_deref()));
        out.indented(&format!("{label}{text}{origin}"))?;
    }
    Ok(())
}

pub(crate) fn columns(out: &mut Out, details: &Details) -> io::Result<()> {
    let schema = schema(&details.entry);
    if schema.fields.is_none() {
        return out.line("Its columns are unknown.");
    }
    let descriptions = &details.descriptions;
    let row = |(path, field): (ColumnPath, &Field<'_>)| {
        let required = field.mode == "REQUIRED"
            || field.annotations.get("nullable").is_some_and(|value| value == "false");
        let computed = || {
            ["generated", "identity"]
                .into_iter()
                .find_map(|key| Some(format!("{key}: {}", field.annotations.get(key)?)))
        };
        [
            path.to_string(),
            clipped(&field.data_type, 60),
            if required { "not null".into() } else { String::new() },
            clipped(&field.default_value.clone().or_else(computed).unwrap_or_default(), 40),
            text(&aspect(&details.entry, "sensitivity", &path)["kind"])
                .replace("NONE", "")
                .to_lowercase(),
            brief(descriptions.first(&path, &field.description)),
        ]
    };
    out.table(
        ["COLUMN", "TYPE", "NULL", "DEFAULT", "SENSITIVITY", "DESCRIPTION"],
        &schema.flattened().into_iter().map(row).collect::<Vec<_>>(),
    )
}
