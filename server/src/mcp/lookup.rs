//! The tool `lookup_entry`, whose answer has to fit in an agent's context.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tributary_catalog::{Edge, Error, Found, LineageQuery, Reader, SourceSummary, Summary};
use tributary_model::{
    AspectKey, ColumnPath, EntryLink, EntryName, GroupKind, Join, ReferenceType, Schema, Selector,
    TypeKind, TypeName,
};

use crate::http::{Result, Status};

/// Of children, and of links.
const LISTED: usize = 100;
/// Of what a column comes from, and of what it feeds.
const NEIGHBOURS: usize = 20;
const ASPECT_BYTES: usize = 30_000;
const BRIEF_CHARACTERS: usize = 300;
const DESCRIPTION_CHARACTERS: usize = 10_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Lookup {
    /// A source, a name that `search` gave, a unique tail of one such as `public.orders`, or `TABLE@COLUMN`.
    entry: String,
    /// Only aspects of these types, such as `data-profile`.
    aspects: Vec<String>,
    /// How many children to pass over; 100 are listed at a time.
    offset: usize,
}

pub(super) fn clipped(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// An entry in a list.
pub(super) fn brief(entry: &Summary) -> Value {
    let mut brief = json!({ "name": entry.name.dotted(), "type": entry.type_id });
    if let Some(text) = &entry.description {
        brief["description"] = clipped(text, BRIEF_CHARACTERS).into();
    }
    brief
}

pub(super) fn look_up(reader: &Reader, wanted: Lookup) -> Result<Value> {
    if wanted.entry.trim().is_empty() {
        let source =
            |source: &SourceSummary| json!({ "name": source.source, "tables": source.tables });
        let groups = reader.groups().filter(|group| group.kind() == GroupKind::Custom);
        return Ok(json!({
            "sources": reader.sources()?.iter().map(source).collect::<Vec<_>>(),
            "groups": groups.map(|group| group.short()).collect::<Vec<_>>(),
            "glossaries": reader.glossaries()?.iter().map(|one| one.entry().dotted()).collect::<Vec<_>>(),
        }));
    }
    let resolve =
        |text: &String| reader.among_types(|all| all.resolve(TypeKind::Aspect, text, None));
    let types = wanted.aspects.iter().map(resolve).collect::<std::result::Result<Vec<_>, _>>()?;
    let found = reader.resolve(&wanted.entry.trim().parse::<Selector>()?)?;
    let mut shown = match &found {
        Found::Group(group) => json!({ "name": group.short(), "fullName": group }),
        Found::Entry(name, column) => entry(reader, name, column, &types)?,
    };
    let mut children = Vec::new();
    let mut count = 0;
    reader.each_child(&found, |child| {
        count += usize::from(!child.removed);
        if !child.removed && count > wanted.offset && children.len() < LISTED {
            children.push(brief(&child));
        }
        Ok::<_, Error>(())
    })?;
    if count > 0 {
        (shown["children"], shown["totalChildren"]) = (children.into(), count.into());
    }
    Ok(shown)
}

fn entry(
    reader: &Reader,
    name: &EntryName,
    column: &ColumnPath,
    types: &[TypeName],
) -> Result<Value> {
    let (entry, details) = (reader.live_entry(name)?, reader.details(name)?);
    let mut shown = json!({
        "name": name.with_column(column),
        "fullName": name,
        "type": entry.entry_type.id(),
        "system": entry.entry_source.system,
        "updateTime": entry.update_time,
    });
    let mut comment = entry.entry_source.description.clone();
    if !column.is_entry() {
        let schema = entry.aspects.get(&AspectKey::system("schema"));
        let schema = schema.and_then(|it| it.data.read::<Schema<'_>>()).unwrap_or_default();
        let Some((_, field)) = schema.flattened().into_iter().find(|(path, _)| path == column)
        else {
            return Err(Status::missing(&format!("column {}", name.with_column(column))));
        };
        (shown["type"], shown["dataType"]) = ("column".into(), json!(field.data_type));
        (shown["mode"], comment) = (json!(field.mode), field.description.to_string());
    }
    if details.is_queryable {
        shown["sqlName"] = details.sql_name.as_str().into();
    }
    if let Some(table) = &details.describes {
        shown["describes"] = table.dotted().into();
    }
    if !details.described_by.is_empty() {
        shown["describedBy"] = details.described_by.iter().map(EntryName::dotted).collect();
    }
    if !details.unresolved.is_empty() {
        shown["unresolvedLinks"] =
            json!(details.unresolved[..details.unresolved.len().min(LISTED)]);
    }
    if let Some(description) = details.descriptions.of(column, &comment).first() {
        shown["description"] = clipped(&description.text, DESCRIPTION_CHARACTERS).into();
        if let Some(original) = &description.copied_from {
            shown["descriptionCopiedFrom"] = original.as_str().into();
        }
    }
    if !column.is_entry() {
        add_neighbours(reader, &Found::Entry(name.clone(), column.clone()), &mut shown)?;
    }
    let mut aspects: Vec<_> = (entry.aspects.iter())
        .filter(|(key, _)| column.is_entry() || key.path == *column)
        .filter(|(key, _)| is_wanted(&key.aspect_type, types))
        .collect();
    aspects.sort_by_key(|(key, aspect)| (!key.is_schema(), aspect.data.as_str().len()));
    let mut kept = BTreeMap::new();
    let mut omitted = Vec::new();
    let mut bytes = 0;
    for (key, aspect) in aspects {
        let short = key.short();
        let size = key.short().len() + aspect.data.as_str().len();
        if bytes + size <= ASPECT_BYTES {
            bytes += size;
            kept.insert(
                if kept.contains_key(&short) { key.to_string() } else { short },
                &aspect.data,
            );
        } else if omitted.len() < LISTED {
            omitted.push(short);
        }
    }
    shown["aspects"] = json!(kept);
    if !omitted.is_empty() {
        shown["aspectsTooLargeToShow"] = omitted.into();
    }
    let links: Vec<_> = details.links.iter().filter_map(|one| link(one, name, column)).collect();
    if !links.is_empty() {
        shown["totalLinks"] = links.len().into();
        shown["links"] = links.into_iter().take(LISTED).collect();
    }
    Ok(shown)
}

/// How a job's lineage is stored is long, and `trace_lineage` tells it better. So it must be asked for.
fn is_wanted(aspect_type: &TypeName, asked: &[TypeName]) -> bool {
    match asked {
        [] => !aspect_type.is("job-lineage") && !aspect_type.is("job-activity"),
        _ => asked.contains(aspect_type),
    }
}

/// Names what is one step of lineage away from a column. Its table's links don't tell that.
fn add_neighbours(reader: &Reader, column: &Found, shown: &mut Value) -> Result<()> {
    let query = LineageQuery { depth: Some(1), limit: Some(NEIGHBOURS), ..LineageQuery::default() };
    let lineage = reader.lineage(column, &query)?;
    let neighbour =
        |edge: &Edge| json!({ "name": edge.near_and_far()[1].to_string(), "kind": edge.kind });
    for (key, is_upstream) in [("comesFrom", true), ("feeds", false)] {
        let edges = lineage.edges.iter().filter(|edge| edge.is_upstream == is_upstream);
        let neighbours: Vec<Value> = edges.map(neighbour).collect();
        if !neighbours.is_empty() {
            shown[key] = neighbours.into();
        }
    }
    if lineage.truncated {
        shown["moreLineage"] = "`trace_lineage` gives the rest".into();
    }
    Ok(())
}

/// A link, unless only those of another column are wanted.
fn link(link: &EntryLink, name: &EntryName, column: &ColumnPath) -> Option<Value> {
    let ends = link
        .entry_references
        .each_ref()
        .map(|end| (&end.name, ColumnPath::from_dataplex(&end.path)));
    if !column.is_entry() && !ends.iter().any(|end| (end.0, &end.1) == (name, column)) {
        return None;
    }
    let [first, second] = ends.map(|(name, path)| name.with_column(&path));
    let kind = link.entry_link_type.id();
    let mut shown = match link.entry_references[0].end {
        ReferenceType::Source => json!({ "type": kind, "from": first, "to": second }),
        _ => json!({ "type": kind, "between": [first, second] }),
    };
    if let Some(aspect) = link.aspects.get(&"schema-join".into()) {
        let brief = |join: Join| json!({ "known": join.strength(), "source": join.source, "target": join.target });
        shown["joins"] = Join::all_in(&aspect.data).into_iter().map(brief).collect();
    }
    Some(shown)
}
