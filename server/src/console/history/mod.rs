//! The history of an entry, a column or a group, with what each change did.

mod differences;

use maud::{Markup, html};
use tributary_catalog::{Change, Detail, Found, Reader, Resource};
use tributary_model::{ChangeKind, ColumnPath, EntryName};

use super::icons::Icon;
use super::names::entry_link;
use super::widgets::{Tone, badge, empty, label, pager, time};
use super::{Address, Visit};
use crate::http::Result;
use differences::differences;

const PAGE: u32 = 50;

pub(super) fn tab(visit: &Visit, reader: &Reader, of: &Found) -> Result<Markup> {
    let skipped = (visit.page() - 1) * PAGE;
    let own = match of {
        Found::Entry(name, _) => Some(name.to_string()),
        Found::Group(_) => None,
    };
    let all = reader.history(of, skipped + PAGE + 1)?;
    let rest = all.get(skipped as usize..).unwrap_or_default();
    let page = &rest[..rest.len().min(PAGE as usize)];
    Ok(html! {
        @if page.is_empty() {
            (empty(Icon::Clock, "No changes are on record", "It has not changed since it was first seen, or its changes have expired."))
        }
        ol.history { @for write in page.chunk_by(Change::is_of_same_write) {
            li {
                .line { (author(reader, &write[0])) span.muted { (time(write[0].time)) } }
                (changes(reader, write.iter().rev().map(|change| &change.detail), own.as_deref()))
            }
        } }
        (pager(visit, rest.len() > page.len()))
    })
}

fn author(reader: &Reader, change: &Change) -> Markup {
    let (kind, name) = change.actor.split_once(':').unwrap_or(("", &change.actor));
    // The run's report may have expired, and its source may have another name by now.
    let report = change.run.and_then(|run| reader.run(run).ok());
    let run = report.and_then(|report| Some((report.id, reader.group_of(&report.source)?)));
    html! {
        strong { @match kind { "source" => { "Sync of " (name) }, "insights" => { "Insights, for " (name) }, _ => (name) } }
        @if let Some((run, group)) = run {
            a href=(Address::of(&format!("{}/runs/{run}", tributary_service::source_resource(group)))) { "Run " (run) }
        }
    }
}

/// Those to the entry of the name `own` need not say it.
pub(super) fn changes<'a>(
    reader: &Reader,
    all: impl Iterator<Item = &'a Detail>,
    own: Option<&str>,
) -> Markup {
    html! { ul.card.rows.changes { @for detail in all { li { .line { (headline(reader, detail, own)) } (differences(detail)) } } } }
}

fn named(reader: &Reader, name: &str) -> Markup {
    match name.parse::<EntryName>() {
        Ok(entry) => entry_link(reader, &entry, &ColumnPath::default()),
        Err(_) => html! { span.name { (name.rsplit(['/', '@']).next().unwrap_or_default()) } },
    }
}

fn headline(reader: &Reader, detail: &Detail, own: Option<&str>) -> Markup {
    let (tone, verb) = match detail.change {
        _ if detail.previous_name.is_some() || detail.new_name.is_some() => {
            (Tone::Accent, "Renamed")
        }
        ChangeKind::Create => (Tone::Good, "Created"),
        ChangeKind::Update => (Tone::Accent, "Changed"),
        ChangeKind::Delete => (Tone::Bad, "Removed"),
    };
    let is_erased = || detail.name.parse().is_ok_and(|name| reader.mention(&name).is_err());
    html! {
        (badge(tone, verb))
        @match &detail.type_name {
            Some(kind) => span { (kind.id()) @if detail.resource == Resource::EntryLink { " link" } },
            None => span { (label(&format!("{:?}", detail.resource))) },
        }
        @if let Some([first, second]) = &detail.entry_references {
            (entry_link(reader, &first.name, &ColumnPath::from_dataplex(&first.path)))
            span.muted { "and" }
            (entry_link(reader, &second.name, &ColumnPath::from_dataplex(&second.path)))
        } @else if let Some(called) = detail.display_name.as_ref().filter(|_| is_erased()) {
            strong { (called) }
        } @else if own != Some(&detail.name) {
            (named(reader, &detail.name))
        }
        @if let Some(old) = &detail.previous_name { span.muted { "from" } (named(reader, old)) }
        @if let Some(new) = &detail.new_name { span.muted { "to" } (named(reader, new)) }
    }
}
