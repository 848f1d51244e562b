//! `ls`, `show` and `search`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};
use tributary_catalog::{Details, Found, Hit, Reader, RunReport, Summary};
use tributary_model::{
    AspectKey, ColumnPath, Description, Entry, EntryLink, EntryName, GroupName, Layer, Selector,
    SourceName, Writer, nearest,
};

use super::Opened;
use crate::exit::Usage;
use crate::render::text::{brief, clipped, note, time};
use crate::render::{Out, entry, runs};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SourceRow {
    source: SourceName,
    /// `enabled`, `disabled`, or `orphaned` if the configuration no longer has it.
    state: &'static str,
    entry_group: Option<GroupName>,
    tables: u64,
    last_run: Option<RunReport>,
}

fn sources(opened: &Opened, reader: &Reader) -> Result<Vec<SourceRow>> {
    let stored = reader.sources()?;
    let names: BTreeSet<&SourceName> =
        stored.iter().map(|one| &one.source).chain(opened.config.source_names()).collect();
    let row = |name: &SourceName| {
        let stored = stored.iter().find(|one| one.source == *name);
        SourceRow {
            source: name.clone(),
            state: opened
                .config
                .is_enabled(name)
                .map_or("orphaned", |enabled| if enabled { "enabled" } else { "disabled" }),
            entry_group: stored.map(|one| one.group.clone()),
            tables: stored.map_or(0, |one| one.tables),
            last_run: stored.and_then(|one| one.last_run.clone()),
        }
    };
    Ok(names.into_iter().map(row).collect())
}

fn print_sources(out: &mut Out, sources: &[SourceRow]) -> Result<()> {
    let row = |one: &SourceRow| {
        let last = one
            .last_run
            .as_ref()
            .map(|run| format!("{} at {}", runs::status(run.status), time(run.start_time)));
        let state = if one.state == "enabled" { "" } else { one.state };
        [
            one.source.to_string(),
            one.tables.to_string(),
            last.unwrap_or_else(|| "never".into()),
            state.into(),
        ]
    };
    Ok(out.table(
        ["SOURCE", "TABLES", "LAST SYNC", "STATE"],
        &sources.iter().map(row).collect::<Vec<_>>(),
    )?)
}

pub(super) fn ls(
    opened: &Opened,
    selector: Option<&Selector>,
    removed: bool,
    out: &mut Out,
) -> Result<()> {
    let Some(selector) = selector else {
        let sources = sources(opened, &opened.catalog.read()?)?;
        return if out.json {
            Ok(out.value(&json!({ "sources": sources }))?)
        } else {
            print_sources(out, &sources)
        };
    };
    if !selector.column.is_entry() {
        return Err(Usage("`ls` takes no column; use `show`".into()).into());
    }
    let (reader, mut parent) = opened.find(selector)?;
    if let Found::Entry(name, _) = &parent {
        let details = present(&reader, name, removed)?;
        if details.entry.aspects.contains_key(&AspectKey::system("schema")) {
            return Ok(if out.json {
                out.value(&json!({ "columns": fields(&details.entry) }))
            } else {
                entry::columns(out, &details)
            }?);
        }
    }
    let mut entries = Vec::new();
    // A source is often one database with one schema, so a lone container is opened at once.
    loop {
        let start = entries.len();
        reader.each_child(&parent, |child| {
            entries.extend((removed || !child.removed).then_some(child));
            anyhow::Ok(())
        })?;
        match &entries[start..] {
            [only] => parent = Found::Entry(only.name.clone(), ColumnPath::default()),
            _ => break,
        }
    }
    if out.json {
        return Ok(out.value(&json!({ "entries": entries }))?);
    }
    let row = |one: &Summary| {
        let state = if one.removed {
            "removed"
        } else if one.out_of_scope {
            "out of scope"
        } else {
            ""
        };
        let columns = if one.columns > 0 { one.columns.to_string() } else { String::new() };
        [
            one.name.dotted(),
            one.type_id.clone(),
            columns,
            state.into(),
            brief(one.description.as_deref().unwrap_or_default()),
        ]
    };
    Ok(out.table(
        ["ENTRY", "TYPE", "COLUMNS", "STATE", "DESCRIPTION"],
        &entries.iter().map(row).collect::<Vec<_>>(),
    )?)
}

fn fields(entry: &Entry) -> Value {
    let schema = entry
        .aspects
        .get(&AspectKey::system("schema"))
        .and_then(|aspect| aspect.data.read::<Value>());
    schema.unwrap_or_default()["fields"].take()
}

/// An entry's details, unless it is removed and that was not asked for.
fn present(reader: &Reader, name: &EntryName, removed_too: bool) -> Result<Details> {
    let details = reader.details(name)?;
    match &details.renamed_to {
        _ if removed_too || !details.removed => Ok(details),
        Some(new) => bail!("{} was renamed to {}", name.dotted(), new.dotted()),
        None => bail!(
            "{} was removed from its source; add --removed to see it as it last was",
            name.dotted()
        ),
    }
}

/// Dataplex's entry, and what this catalog knows beyond that.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(skip_serializing_if = "ColumnPath::is_entry")]
    column: &'a ColumnPath,
    description: Option<&'a str>,
    descriptions: &'a [Description],
    entry_links: &'a [EntryLink],
    /// Every writer's value of each aspect that someone besides the source has written.
    layers: Vec<&'a Layer>,
    dormant: &'a [Layer],
    removed: bool,
    renamed_to: Option<&'a EntryName>,
    out_of_scope: bool,
}

pub(super) fn show(
    opened: &Opened,
    selector: &Selector,
    removed: bool,
    out: &mut Out,
) -> Result<()> {
    let (reader, name, column) = match opened.find(selector)? {
        (reader, Found::Entry(name, column)) => (reader, name, column),
        (reader, Found::Source(group)) => {
            return show_source(sources(opened, &reader)?, &group, out);
        }
    };
    let details = present(&reader, &name, removed)?;
    let schema = entry::schema(&details.entry);
    let columns = schema.flattened();
    let field = columns.iter().find(|(path, _)| *path == column).map(|(_, field)| *field);
    if field.is_none() && !column.is_entry() {
        let near = nearest(column.as_str(), columns.iter().map(|(path, _)| path.as_str()));
        bail!(
            "{} has no column `{column}`{}",
            name.dotted(),
            near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
        );
    }
    if !out.json {
        return Ok(match field {
            Some(field) => entry::column_page(out, &details, &column, field),
            None => entry::page(out, &details),
        }?);
    }
    let comment =
        field.map_or(details.entry.entry_source.description.as_str(), |field| &field.description);
    let descriptions = Description::all(&details.layers, &column, comment);
    let stacks = details.layers.chunk_by(|a, b| a.key == b.key);
    Ok(out.value(&Shown {
        entry: &details.entry,
        column: &column,
        description: descriptions.first().map(|first| first.text.as_str()),
        descriptions: &descriptions,
        entry_links: &details.links,
        layers: stacks
            .filter(|stack| stack.iter().any(|layer| layer.writer != Writer::Source))
            .flatten()
            .collect(),
        dormant: &details.dormant,
        removed: details.removed,
        renamed_to: details.renamed_to.as_ref(),
        out_of_scope: details.out_of_scope,
    })?)
}

fn show_source(sources: Vec<SourceRow>, group: &GroupName, out: &mut Out) -> Result<()> {
    let Some(source) = sources.into_iter().find(|one| one.entry_group.as_ref() == Some(group))
    else {
        bail!("{group} is not a source's group");
    };
    if out.json {
        return Ok(out.value(&source)?);
    }
    out.line(format!("{} (source)", source.source))?;
    out.line("")?;
    out.facts([
        ("Name", group.to_string()),
        ("State", source.state.into()),
        ("Tables", source.tables.to_string()),
    ])?;
    if let Some(run) = &source.last_run {
        out.line("")?;
        runs::report(out, run)?;
    }
    Ok(())
}

pub(super) fn search(opened: &Opened, query: &str, limit: u32, out: &mut Out) -> Result<()> {
    let limit = limit as usize;
    let mut hits = opened.catalog.read()?.search(query, limit + 1)?;
    let more = hits.len() > limit;
    hits.truncate(limit);
    if out.json {
        return Ok(out.value(&json!({ "results": hits, "more": more }))?);
    }
    let row = |Hit { entry, matched_columns }: &Hit| {
        let columns: Vec<&str> = matched_columns.iter().map(ColumnPath::as_str).collect();
        [
            entry.name.dotted(),
            entry.type_id.clone(),
            clipped(&columns.join(", "), 50),
            brief(entry.description.as_deref().unwrap_or_default()),
        ]
    };
    out.table(
        ["ENTRY", "TYPE", "MATCHING COLUMNS", "DESCRIPTION"],
        &hits.iter().map(row).collect::<Vec<_>>(),
    )?;
    std::io::Write::flush(&mut out.writer)?;
    if hits.is_empty() {
        note("Nothing matches.");
    } else if more {
        note("There are more; raise --limit to see them.");
    }
    Ok(())
}
