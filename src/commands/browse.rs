//! `ls` and `show`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};
use tributary_catalog::{
    Details, DormantCuration, Edge, Found, LineageQuery, Permission, Reader, RejectedJoin,
    RunReport, Summary, UnresolvedLink, Verb,
};
use tributary_model::{
    AspectKey, ColumnPath, Definition, Description, Entry, EntryGroup, EntryLink, EntryName,
    GroupKind, GroupName, Layer, Role, Selector, SourceName, Writer, nearest,
};
use tributary_service::Service;

use crate::exit::Usage;
use crate::render::names::{Names, called, edge_ends};
use crate::render::text::{brief, time};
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
    #[serde(skip)]
    shows_runs: bool,
}

fn sources(service: &Service, reader: &Reader) -> Result<Vec<SourceRow>> {
    let stored = reader.sources()?;
    let names: BTreeSet<&SourceName> =
        stored.iter().map(|one| &one.source).chain(service.configured_sources(reader)).collect();
    let row = |name: &SourceName| {
        let stored = stored.iter().find(|one| one.source == *name);
        SourceRow {
            source: name.clone(),
            state: service.source_state(name).word(),
            entry_group: stored.map(|one| one.group.clone()),
            tables: stored.map_or(0, |one| one.tables),
            last_run: stored.and_then(|one| one.last_run.clone()),
            shows_runs: stored
                .is_none_or(|one| reader.rights().may(Permission::Sources(Verb::Get), &one.group)),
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
            last.unwrap_or_else(|| if one.shows_runs { "never" } else { "" }.into()),
            state.into(),
        ]
    };
    Ok(out.table(
        ["SOURCE", "TABLES", "LAST SYNC", "STATE"],
        &sources.iter().map(row).collect::<Vec<_>>(),
    )?)
}

#[derive(Serialize)]
struct GroupRow {
    #[serde(flatten)]
    group: EntryGroup,
    entries: u64,
}

fn custom_groups(reader: &Reader) -> Result<Vec<GroupRow>> {
    let row = |definition| match definition {
        Definition::EntryGroup(group) => {
            Some(reader.count(&group.name).map(|entries| GroupRow { group, entries }))
        }
        _ => None,
    };
    Ok(reader
        .definitions()?
        .into_iter()
        .filter_map(|one| row(one.definition))
        .collect::<Result<_, _>>()?)
}

fn overview(service: &Service, out: &mut Out) -> Result<()> {
    let reader = service.read()?;
    let sources = sources(service, &reader)?;
    let mut groups = custom_groups(&reader)?;
    for name in reader.groups().filter(|name| name.kind() == GroupKind::Jobs) {
        let description = "Jobs that send OpenLineage".into();
        let group = EntryGroup { description, ..name.clone().into() };
        groups.push(GroupRow { group, entries: reader.count(name)? });
    }
    let glossaries = reader.glossaries()?;
    if out.json {
        return Ok(out.value(
            &json!({ "sources": sources, "entryGroups": groups, "glossaries": glossaries }),
        )?);
    }
    print_sources(out, &sources)?;
    let row = |one: &GroupRow| {
        let EntryGroup { name, display_name, description, .. } = &one.group;
        [name.short().into(), brief(display_name), one.entries.to_string(), brief(description)]
    };
    if !sources.is_empty() && !groups.is_empty() {
        out.line("")?;
    }
    out.table(
        ["GROUP", "NAME", "ENTRIES", "DESCRIPTION"],
        &groups.iter().map(row).collect::<Vec<_>>(),
    )?;
    if sources.len() + groups.len() > 0 && !glossaries.is_empty() {
        out.line("")?;
    }
    let mut rows = Vec::new();
    for glossary in glossaries {
        rows.push([glossary.short(), called(&reader.summarize(&glossary.entry())?)]);
    }
    Ok(out.table(["GLOSSARY", "NAME"], &rows)?)
}

pub(super) fn ls(
    service: &Service,
    selector: Option<&Selector>,
    removed: bool,
    out: &mut Out,
) -> Result<()> {
    let Some(selector) = selector else {
        return overview(service, out);
    };
    if !selector.column.is_entry() {
        return Err(Usage("`ls` takes no column; use `show`".into()).into());
    }
    let (reader, mut parent) = service.find(selector)?;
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
    // A long list may go to a slow reader, who must not hold a snapshot open.
    drop(reader);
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
            called(one),
            one.type_id.clone(),
            columns,
            state.into(),
            brief(one.description.as_deref().unwrap_or_default()),
        ]
    };
    Ok(out.table(
        ["ENTRY", "NAME", "TYPE", "COLUMNS", "STATE", "DESCRIPTION"],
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
        None => {
            let moves = entry::moves(&reader.dormant_curation(name)?);
            bail!(
                "{} was removed{}; add --removed to see it as it last was{}",
                name.dotted(),
                if name.group.source().is_some() { " from its source" } else { "" },
                moves.iter().flat_map(|line| ["\n", line]).collect::<String>()
            )
        }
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
    #[serde(skip_serializing_if = "Option::is_none")]
    describes: Option<&'a EntryName>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    described_by: &'a [EntryName],
    entry_links: &'a [EntryLink],
    /// The edges of lineage that are one step away.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    lineage: &'a [Edge],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unresolved: &'a [UnresolvedLink],
    /// Every writer's value of each aspect that someone besides the entry's source has written.
    layers: Vec<&'a Layer>,
    dormant: &'a [Layer],
    dormant_links: &'a [EntryLink],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    movable_curation: &'a [DormantCuration],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rejected_joins: &'a [RejectedJoin],
    declared: bool,
    removed: bool,
    renamed_to: Option<&'a EntryName>,
    out_of_scope: bool,
}

pub(super) fn show(
    service: &Service,
    selector: &Selector,
    removed: bool,
    out: &mut Out,
) -> Result<()> {
    let (reader, name, column) = match service.find(selector)? {
        (reader, Found::Entry(name, column)) => (reader, name, column),
        (reader, Found::Group(group)) if group.source().is_none() => {
            return show_group(&reader, &group, out);
        }
        (reader, Found::Group(group)) => {
            return show_source(sources(service, &reader)?, &group, out);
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
    let mut movable = reader.dormant_curation(&name)?;
    movable.retain(|one| {
        column.is_entry() || one.likely_target.as_ref().is_some_and(|to| to.column == column)
    });
    let one_step = LineageQuery { depth: Some(1), tables_only: true, ..LineageQuery::default() };
    let is_namespace = reader.types().role(&details.entry.entry_type) == Some(Role::Namespace);
    let edges = if details.removed || is_namespace {
        Vec::new()
    } else {
        reader.lineage(&Found::Entry(name.clone(), column.clone()), &one_step)?.edges
    };
    if !out.json {
        let links = details.links.iter().chain(&details.dormant_links);
        let names = Names::of_ends(
            &reader,
            links,
            details.entry.parent_entry.iter().chain(edge_ends(&edges)),
        )?;
        match field {
            Some(field) => entry::column_page(out, &details, &column, field, &edges, &names),
            None => entry::page(out, &details, &edges, &names),
        }?;
        return Ok(out.section("Curation to move", entry::moves(&movable))?);
    }
    let comment =
        field.map_or(details.entry.entry_source.description.as_str(), |field| &field.description);
    let descriptions = details.descriptions.of(&column, comment);
    let stacks = details.layers.chunk_by(|a, b| a.key == b.key);
    Ok(out.value(&Shown {
        entry: &details.entry,
        column: &column,
        description: descriptions.first().map(|first| first.text.as_str()),
        descriptions: &descriptions,
        describes: details.describes.as_ref(),
        described_by: &details.described_by,
        entry_links: &details.links,
        lineage: &edges,
        unresolved: &details.unresolved,
        layers: stacks
            .filter(|stack| stack.iter().any(|it| it.writer != Writer::Source || it.from.is_some()))
            .flatten()
            .collect(),
        dormant: &details.dormant,
        dormant_links: &details.dormant_links,
        movable_curation: &movable,
        rejected_joins: &details.rejected_joins,
        declared: details.declared,
        removed: details.removed,
        renamed_to: details.renamed_to.as_ref(),
        out_of_scope: details.out_of_scope,
    })?)
}

fn show_group(reader: &Reader, name: &GroupName, out: &mut Out) -> Result<()> {
    let custom = custom_groups(reader)?.into_iter().find(|one| one.group.name == *name);
    let row =
        custom.unwrap_or(GroupRow { group: name.clone().into(), entries: reader.count(name)? });
    if out.json {
        return Ok(out.value(&row)?);
    }
    out.line(format!("{} (entry group)", name.id()))?;
    out.indented(&row.group.description)?;
    out.line("")?;
    let facts = [
        ("Called", row.group.display_name),
        ("Name", name.to_string()),
        ("Entries", row.entries.to_string()),
    ];
    Ok(out.facts(
        facts
            .into_iter()
            .chain(row.group.labels.iter().map(|(key, value)| (key.as_str(), value.clone()))),
    )?)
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
