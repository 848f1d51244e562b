//! Changes, as lines of a diff.

use std::io;

use serde_json::Value;
use tributary_catalog::{Detail, Resource};
use tributary_model::{AspectChange, ChangeKind, Contrast, EntryName, Join, ValueChange};

use super::insights::origin;
use super::text::{clipped, counted};
use super::{Out, links};

const VALUE_CHARACTERS: usize = 200;

fn sign(change: ChangeKind) -> char {
    match change {
        ChangeKind::Create => '+',
        ChangeKind::Update => '~',
        ChangeKind::Delete => '-',
    }
}

pub(crate) const DRY_RUN: &str = "This was a dry run: the catalog is as it was.";

/// Each change, with its differences.
pub(crate) fn list(out: &mut Out, changes: &[Detail]) -> io::Result<()> {
    changes.iter().try_for_each(|detail| {
        out.line(headline(detail))?;
        differences(detail).iter().try_for_each(|line| out.line(format!("    {line}")))
    })
}

/// The same, and how many there are.
pub(crate) fn report(out: &mut Out, changes: &[Detail], dry_run: bool) -> io::Result<()> {
    list(out, changes)?;
    let count = counted(changes.len() as u64, "change", "changes");
    out.line(match changes {
        [] => "Nothing to change.".into(),
        _ if dry_run => format!("Would make {count}. {DRY_RUN}"),
        _ => format!("Made {count}."),
    })
}

/// An entry's dotted name, or the id of anything else.
fn short(full_name: &str) -> String {
    let id = || full_name.rsplit(['/', '@']).next().unwrap_or_default().to_owned();
    full_name.parse::<EntryName>().map_or_else(|_| id(), |name| name.dotted())
}

/// A full name without its project and location.
pub(crate) fn resource(full_name: &str) -> String {
    full_name.parse::<EntryName>().map_or_else(
        |_| full_name.splitn(5, '/').last().unwrap_or_default().into(),
        |name| name.dotted(),
    )
}

/// One line on what changed: `+ table shop.main.orders`.
pub(crate) fn headline(detail: &Detail) -> String {
    let kind = match (detail.resource, &detail.type_name) {
        (Resource::AspectType, _) => "aspect type",
        (Resource::EntryType, _) => "entry type",
        (Resource::EntryLinkType, _) => "link type",
        (Resource::IamPolicy, _) => "policy of",
        (Resource::DataScan, _) => "scan",
        (Resource::MetadataFeed, _) => "feed",
        (_, Some(name)) => name.id(),
        _ if detail.name.contains("/@") => "source",
        _ => "entry group",
    };
    let subject = match (&detail.entry_references, detail.resource) {
        (Some([first, second]), Resource::EntryLink) => links::ends(first, second),
        _ => short(&detail.name),
    };
    let rename = match (&detail.previous_name, &detail.new_name) {
        (Some(previous), _) if short(previous) == subject => format!(", moved from {previous}"),
        (Some(previous), _) => format!(", renamed from {}", short(previous)),
        (_, Some(new)) => format!(", renamed to {}", short(new)),
        _ => String::new(),
    };
    // The name of a glossary's part says its kind.
    let kind = if detail.name.contains("/@dataplex/entries/") {
        String::new()
    } else {
        format!("{kind} ")
    };
    format!("{} {kind}{subject}{rename}", sign(detail.change))
}

/// A line for each difference within it.
pub(crate) fn differences(detail: &Detail) -> Vec<String> {
    let renamed = detail.previous_name.is_some();
    let implied = |field: &&ValueChange| {
        renamed && matches!(field.field.as_str(), "displayName" | "fullyQualifiedName")
    };
    let mut lines: Vec<String> = detail
        .diff
        .fields
        .iter()
        .filter(|field| !implied(field))
        .map(|field| match (&field.from, &field.to) {
            (Value::Null, to)
                if detail.type_name.is_none() || detail.change == ChangeKind::Create =>
            {
                format!("+ {}: {}", field.field, value(to))
            }
            _ => format!("~ {}", change(field)),
        })
        .collect();
    for column in &detail.diff.columns {
        let how = match column.change {
            ChangeKind::Update => {
                format!(": {}", column.fields.iter().map(change).collect::<Vec<_>>().join("; "))
            }
            _ => match &column.previous_name {
                Some(old) => format!(" {}, renamed from {old}", column.data_type),
                None => format!(" {}", column.data_type),
            },
        };
        lines.push(format!("{} column {}{how}", sign(column.change), column.column));
    }
    for aspect @ AspectChange { key, change: kind, fields } in &detail.diff.aspects {
        if let Some([went, came]) = aspect.joins() {
            lines.extend(went.iter().map(|one| format!("- {}", join(one))));
            lines.extend(came.iter().map(|one| format!("+ {}", join(one))));
            continue;
        }
        let line = |how: String| format!("{} {}{how}", sign(*kind), key.short());
        match kind {
            // A schema's columns are listed above.
            ChangeKind::Update if fields.is_empty() && key.is_schema() => {}
            _ if fields.is_empty() => lines.push(line(String::new())),
            ChangeKind::Update => {
                lines.extend(fields.iter().map(|field| line(format!(" {}", change(field)))))
            }
            ChangeKind::Create => lines.extend(
                fields.iter().map(|field| line(format!(" {}: {}", field.field, value(&field.to)))),
            ),
            ChangeKind::Delete => lines.extend(
                fields
                    .iter()
                    .map(|field| line(format!(" {}: {}", field.field, value(&field.from)))),
            ),
        }
    }
    lines
}

fn join(join: &Join) -> String {
    let [source, target] = [&join.source, &join.target]
        .map(|side| format!("{} ({})", side.name, side.fields.join(", ")));
    let confidence = join.confidence.as_ref().and_then(serde_json::Number::as_f64);
    format!("join {source} -> {target}, {}", origin(join.strength(), confidence))
}

fn change(change: &ValueChange) -> String {
    match change.field.as_str() {
        "stableId" => "made anew in the source".into(),
        field => {
            let [from, to] =
                Contrast::excerpts(&whole(&change.from), &whole(&change.to), VALUE_CHARACTERS);
            format!("{field}: {from} -> {to}")
        }
    }
}

fn value(value: &Value) -> String {
    clipped(&whole(value), VALUE_CHARACTERS)
}

fn whole(value: &Value) -> String {
    if value.is_null() { "(none)".into() } else { value.to_string() }
}
