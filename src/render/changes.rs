//! Changes, as lines of a diff.

use serde_json::Value;
use tributary_catalog::{Detail, Resource};
use tributary_model::{AspectChange, ChangeKind, EntryName, ReferenceType, ValueChange};

use super::text::clipped;

fn sign(change: ChangeKind) -> char {
    match change {
        ChangeKind::Create => '+',
        ChangeKind::Update => '~',
        ChangeKind::Delete => '-',
    }
}

fn short(full_name: &str) -> String {
    let group = || full_name.rsplit('@').next().unwrap_or_default().to_owned();
    full_name.parse::<EntryName>().map_or_else(|_| group(), |name| name.dotted())
}

/// One line on what changed: `+ table shop.main.orders`.
pub(crate) fn headline(detail: &Detail) -> String {
    let kind = detail.type_name.as_ref().map_or("source", |name| name.id());
    let subject = match (&detail.entry_references, detail.resource) {
        (Some([first, second]), Resource::EntryLink) => {
            let arrow = if first.end == ReferenceType::Source { "->" } else { "<->" };
            format!("{} {arrow} {}", first.name.dotted(), second.name.dotted())
        }
        _ => short(&detail.name),
    };
    let rename = match (&detail.previous_name, &detail.new_name) {
        (Some(previous), _) if short(previous) == subject => format!(", moved from {previous}"),
        (Some(previous), _) => format!(", renamed from {}", short(previous)),
        (_, Some(new)) => format!(", renamed to {}", short(new)),
        _ => String::new(),
    };
    format!("{} {kind} {subject}{rename}", sign(detail.change))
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
        .map(|field| format!("~ {}", change(field)))
        .collect();
    for column in &detail.diff.columns {
        let how = match column.change {
            ChangeKind::Update => {
                format!(": {}", column.fields.iter().map(change).collect::<Vec<_>>().join("; "))
            }
            _ => format!(" {}", column.data_type),
        };
        lines.push(format!("{} column {}{how}", sign(column.change), column.column));
    }
    for AspectChange { key, change: kind, fields } in &detail.diff.aspects {
        let line = |how: String| format!("{} {}{how}", sign(*kind), key.short());
        match kind {
            ChangeKind::Update => {
                lines.extend(fields.iter().map(|field| line(format!(" {}", change(field)))))
            }
            _ if fields.is_empty() => lines.push(line(String::new())),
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

fn change(change: &ValueChange) -> String {
    match change.field.as_str() {
        "stableId" => "made anew in the source".into(),
        field => format!("{field}: {} -> {}", value(&change.from), value(&change.to)),
    }
}

fn value(value: &Value) -> String {
    if value.is_null() { "(none)".into() } else { clipped(&value.to_string(), 200) }
}
