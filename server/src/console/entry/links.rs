//! The tab of an entry's or a column's links.

use std::collections::BTreeSet;

use maud::{Markup, html};
use tributary_model::{
    AspectData, ColumnPath, EntryLink, Join, LineageClaim, ReferenceType, TypeKind,
};

use super::Subject;
use crate::console::icons::Icon;
use crate::console::names::{entry_link, type_link};
use crate::console::widgets::{Tone, badge, counted, empty, label, pager, table, unresolved_links};
use crate::console::{aspects, graph};

const PAGE: usize = 100;

pub(super) fn tab(subject: &Subject<'_>) -> Markup {
    let details = &subject.details;
    let live = details.links.iter().map(|link| (link, false));
    let all = live.chain(details.dormant_links.iter().map(|link| (link, true)));
    let own =
        all.filter_map(|(link, is_dormant)| Some((link, near_end(subject, link)?, is_dormant)));
    let skipped = (subject.visit.page() as usize - 1) * PAGE;
    let page: Vec<_> = own.skip(skipped).take(PAGE + 1).collect();
    let rows = html! { @for (link, near, is_dormant) in page.iter().take(PAGE) { (row(subject, link, *near, *is_dormant)) } };
    let mut unresolved = details.unresolved.clone();
    unresolved.retain(|link| subject.column.is_entry() || link.column == subject.column);
    html! {
        @if !page.is_empty() {
            (table(&["Link", "Other end", "Details"], rows))
        } @else if unresolved.is_empty() {
            (empty(Icon::Link, "There are no links", "Joins, glossary terms and what a view is built from would show here."))
        }
        (pager(subject.visit, page.len() > PAGE))
        (unresolved_links(&unresolved))
    }
}

fn near_end(subject: &Subject<'_>, link: &EntryLink) -> Option<usize> {
    link.entry_references.iter().position(|end| {
        end.name == *subject.name
            && (subject.column.is_entry() || ColumnPath::from_dataplex(&end.path) == subject.column)
    })
}

/// A link's lineage may have hundreds of edges, which its own tab shows better.
fn column_edges(subject: &Subject<'_>, data: &AspectData) -> Markup {
    let claims = LineageClaim::all_in(data);
    let edges: BTreeSet<_> = claims.iter().flat_map(|claim| &claim.columns).collect();
    let words = counted(edges.len() as u64, "column edge");
    html! {
        @if subject.details.removed {
            span.muted { (words) }
        } @else if !edges.is_empty() {
            " " a href=(subject.address().with("tab", "lineage")) { (words) }
        }
    }
}

fn row(subject: &Subject<'_>, link: &EntryLink, near: usize, is_dormant: bool) -> Markup {
    let [near, far] = [near, 1 - near].map(|at| &link.entry_references[at]);
    let kind = &link.entry_link_type;
    let words = match (kind.is_system().then(|| kind.id()), near.end) {
        (Some("schema-join"), _) => "Joins".into(),
        (Some("depends-on"), ReferenceType::Source) => "Is built from".into(),
        (Some("depends-on"), _) => "Is used by".into(),
        (Some("reads-from"), ReferenceType::Source) => "Reads".into(),
        (Some("reads-from"), _) => "Is read by".into(),
        (Some("writes-to"), ReferenceType::Source) => "Writes".into(),
        (Some("writes-to"), _) => "Is written by".into(),
        (Some("same-as"), ReferenceType::Source) => "Describes".into(),
        (Some("same-as"), _) => "Is described by".into(),
        (Some("definition"), ReferenceType::Source) => "Is defined by".into(),
        (Some("definition"), _) => "Defines".into(),
        (_, ReferenceType::Source) => format!("{} →", label(kind.id())),
        (_, ReferenceType::Target) => format!("← {}", label(kind.id())),
        _ => label(kind.id()),
    };
    html! {
        tr {
            th scope="row" {
                @if subject.column.is_entry() && !near.path.is_empty() { span.name { (ColumnPath::from_dataplex(&near.path)) } " " }
                (type_link(&subject.reader, TypeKind::Link, kind, words))
            }
            td { (entry_link(&subject.reader, &far.name, &ColumnPath::from_dataplex(&far.path))) }
            td.wide {
                @if let Some(source) = link.lender() { (badge(Tone::Plain, format!("From {}", source.short()))) }
                @if is_dormant { (badge(Tone::Doubtful, "Dormant: an end is gone")) }
                @for (aspect_type, aspect) in &link.aspects {
                    @if aspect_type.is("schema-join") {
                        @for join in Join::all_in(&aspect.data) {
                            .line { span.name { (graph::condition(&join, [&join.source.name, &join.target.name])) } (graph::kind(&join)) }
                        }
                    } @else if aspect_type.is(LineageClaim::ASPECT) {
                        (column_edges(subject, &aspect.data))
                    } @else {
                        (aspects::data(&subject.reader, aspect_type, &aspect.data))
                    }
                }
            }
        }
    }
}
