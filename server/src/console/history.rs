//! The history of an entry, a column or a group, with what each change did.

use maud::{Markup, html};
use serde_json::Value;
use tributary_catalog::{Change, Detail, Found, Reader, Resource};
use tributary_model::{ChangeKind, ColumnPath, EntryName, ValueChange};

use super::icons::Icon;
use super::widgets::{Tone, badge, clipped, empty, entry_link, label, pager, time};
use super::{Address, Visit};
use crate::api::sources;
use crate::http::Result;

const PAGE: u32 = 50;
/// A column's history is sought among so many of its table's changes.
const SOUGHT: u32 = 10_000;
const VALUE_CHARACTERS: usize = 400;

pub(super) fn tab(visit: &Visit, reader: &Reader, of: &Found) -> Result<Markup> {
    let skipped = (visit.page() - 1) * PAGE;
    let (own, column) = match of {
        Found::Entry(name, column) => {
            (Some(name.to_string()), Some(column).filter(|it| !it.is_entry()))
        }
        Found::Group(_) => (None, None),
    };
    let mut all = reader.history(of, if column.is_some() { SOUGHT } else { skipped + PAGE + 1 })?;
    all.retain_mut(|change| column.is_none_or(|column| change.detail.diff.narrow(column)));
    let rest = all.get(skipped as usize..).unwrap_or_default();
    let page = &rest[..rest.len().min(PAGE as usize)];
    Ok(html! {
        @if page.is_empty() {
            (empty(Icon::Clock, "No changes are on record", "It has not changed since it was first seen, or its changes have expired."))
        }
        ol.history { @for write in page.chunk_by(Change::is_of_same_write) {
            li {
                .line { (author(reader, &write[0])) span.muted { (time(write[0].time)) } }
                (changes(write.iter().rev().map(|change| &change.detail), own.as_deref()))
            }
        } }
        (pager(visit, rest.len() > page.len()))
    })
}

fn author(reader: &Reader, change: &Change) -> Markup {
    let (kind, name) = change.actor.split_once(':').unwrap_or(("", &change.actor));
    let group = name.parse().ok().and_then(|source| reader.group_of(&source));
    let run = change.run.zip(group.filter(|group| reader.rights().may(sources::READ, *group)));
    html! {
        strong { @match kind { "source" => { "Sync of " (name) }, "insights" => { "Insights, for " (name) }, _ => (name) } }
        @if let Some((run, group)) = run {
            a href=(Address::of(&format!("{}/runs/{run}", sources::source_name(group)))) { "Run " (run) }
        }
    }
}

/// Those to the entry of the name `own` need not say it.
pub(super) fn changes<'a>(all: impl Iterator<Item = &'a Detail>, own: Option<&str>) -> Markup {
    html! { ul.card.rows.changes { @for detail in all { li { .line { (headline(detail, own)) } (differences(detail)) } } } }
}

fn named(name: &str) -> Markup {
    match name.parse::<EntryName>() {
        Ok(entry) => entry_link(&entry, &ColumnPath::default()),
        Err(_) => html! { span.name { (name.rsplit(['/', '@']).next().unwrap_or_default()) } },
    }
}

fn headline(detail: &Detail, own: Option<&str>) -> Markup {
    let (tone, verb) = match detail.change {
        _ if detail.previous_name.is_some() || detail.new_name.is_some() => {
            (Tone::Accent, "Renamed")
        }
        ChangeKind::Create => (Tone::Good, "Created"),
        ChangeKind::Update => (Tone::Accent, "Changed"),
        ChangeKind::Delete => (Tone::Bad, "Removed"),
    };
    html! {
        (badge(tone, verb))
        @match &detail.type_name {
            Some(kind) => span { (kind.id()) @if detail.resource == Resource::EntryLink { " link" } },
            None => span { (label(&format!("{:?}", detail.resource))) },
        }
        @if let Some([first, second]) = &detail.entry_references {
            (entry_link(&first.name, &ColumnPath::from_dataplex(&first.path)))
            span.muted { "and" }
            (entry_link(&second.name, &ColumnPath::from_dataplex(&second.path)))
        } @else if own != Some(&detail.name) {
            (named(&detail.name))
        }
        @if let Some(old) = &detail.previous_name { span.muted { "from" } (named(old)) }
        @if let Some(new) = &detail.new_name { span.muted { "to" } (named(new)) }
    }
}

fn differences(detail: &Detail) -> Markup {
    let diff = &detail.diff;
    let aspects = diff.aspects.iter().filter(|it| !it.key.is_schema() || !it.fields.is_empty());
    html! {
        @if !diff.is_empty() {
            .diff {
                @for column in &diff.columns {
                    (line(column.change, html! { "Column " strong.name { (column.column) } " " span.name { (column.data_type) } }, &column.fields))
                }
                @if !diff.fields.is_empty() { (line(ChangeKind::Update, html! { "Its own fields" }, &diff.fields)) }
                @for aspect in aspects {
                    (line(aspect.change, html! { "Aspect " strong.name { (aspect.key.short()) } }, &aspect.fields))
                }
            }
        }
    }
}

fn line(kind: ChangeKind, what: Markup, fields: &[ValueChange]) -> Markup {
    let (class, sign, words) = match kind {
        ChangeKind::Create => ("added", "+", "Added"),
        ChangeKind::Update => ("changed", "~", "Changed"),
        ChangeKind::Delete => ("dropped", "−", "Dropped"),
    };
    let text = |value: &Value| {
        clipped(&value.as_str().map_or_else(|| value.to_string(), Into::into), VALUE_CHARACTERS)
    };
    html! {
        div class=(class) {
            span.sign role="img" aria-label=(words) { (sign) }
            div {
                (what)
                @for ValueChange { field, from, to } in fields {
                    .value {
                        span.muted { (label(field)) ": " }
                        @if !from.is_null() { del { (text(from)) } " " }
                        @if !to.is_null() { ins { (text(to)) } }
                    }
                }
            }
        }
    }
}
