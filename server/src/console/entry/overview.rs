//! The first tab of an entry or a group.

use bytesize::ByteSize;
use maud::{Markup, Render, html};
use serde_json::Value;
use tributary_catalog::{Found, Permission, Reader, Verb};
use tributary_model::{AspectKey, ColumnPath, GlossaryName, GroupName, Role, Writer};

use super::dormant::Dormant;
use super::{Subject, columns, terms};
use crate::console::icons::Icon;
use crate::console::names::entry_link;
use crate::console::widgets::{
    Tone, badge, copy_button, counted, empty, facts, link_button, notice, number, pager, said,
    section, table, time,
};
use crate::console::{Address, Visit, aspects, glossary, prose, sql, tree};
use crate::http::Result;

const PAGE: u32 = 100;

pub(super) fn overview(subject: &Subject<'_>) -> Result<Markup> {
    let visit = subject.visit;
    let reader = &subject.reader;
    if let Some(part) = GlossaryName::of_entry(subject.name) {
        return Ok(html! { (glossary::overview(subject, &part)?) (aspects::list(subject)) });
    }
    let definition = subject.aspect("view-definition").or_else(|| subject.aspect("job-query"));
    let view: Value = definition.and_then(|data| data.read()).unwrap_or_default();
    let is_namespace = subject.role() == Some(Role::Namespace);
    let dormant = Dormant::of(subject)?;
    Ok(html! {
        (figures(subject))
        (unresolved(subject))
        @if dormant.is_pressing() { (dormant.list(subject)) }
        (description(subject, &subject.details.entry.entry_source.description))
        (columns::list(subject))
        (contents(visit, reader, &tree::whole(subject.name), is_namespace)?)
        @if let Some(query) = view["sql"].as_str() {
            (section("Definition", copy_button(query, "Copy"), sql::listing(query)))
        }
        (terms::list(subject))
        (aspects::list(subject))
        @if !dormant.is_pressing() { (dormant.list(subject)) }
    })
}

/// Points to the links that do not show. Nothing else on this tab would tell of them.
fn unresolved(subject: &Subject<'_>) -> Markup {
    let count = subject.details.unresolved.len() as u64;
    let words = html! {
        "It has " a href=(subject.address().with("tab", "links")) { (counted(count, "unresolved link")) } "."
    };
    html! { @if count > 0 { (notice(Tone::Doubtful, words)) } }
}

pub(super) fn of_group(visit: &Visit, reader: &Reader, name: &GroupName) -> Result<Markup> {
    let defined = reader.definition(&name.to_string()).ok().map(|found| found.defined.definition);
    Ok(html! {
        @if let Some(words) = defined.and_then(|group| said(group.about().1)) { p.lead { (words) } }
        (contents(visit, reader, &Found::Group(name.clone()), true)?)
    })
}

fn figures(subject: &Subject<'_>) -> Markup {
    let entry = &subject.details.entry;
    let statistics: Value =
        subject.aspect("statistics").and_then(|data| data.read()).unwrap_or_default();
    let count = |key: &str| statistics[key].as_u64().map(|count| number(count).render());
    let size = statistics["sizeBytes"].as_u64().map(|bytes| ByteSize(bytes).to_string().render());
    let labels = &entry.entry_source.labels;
    let link = |name| entry_link(&subject.reader, name, &ColumnPath::default());
    let describers = &subject.details.described_by;
    facts([
        ("System", said(&entry.entry_source.system)),
        ("Describes", subject.details.describes.as_ref().map(link)),
        ("Described by", (!describers.is_empty()).then(|| html! { @for name in describers { div { (link(name)) } } })),
        ("Rows, estimated", count("rowCount")),
        ("Size", size),
        ("Partitions", count("partitionCount")),
        ("Files", count("fileCount")),
        ("Data changed", statistics["dataUpdateTime"].as_str().and_then(|it| it.parse().ok()).map(time)),
        ("Entry changed", entry.update_time.map(time)),
        ("Qualified name", said(&entry.fully_qualified_name).map(|name| html! { span.name { (name) } })),
        ("Labels", (!labels.is_empty()).then(|| html! {
            .chips { @for (key, value) in labels { (badge(Tone::Plain, format!("{key}: {value}"))) } }
        })),
    ])
}

/// Each writer's words about the entry or the column, given its source's comment.
pub(in crate::console) fn description(subject: &Subject<'_>, comment: &str) -> Markup {
    let all = subject.details.descriptions.of(&subject.column, comment);
    let key = AspectKey { path: subject.column.clone(), ..AspectKey::system("overview") };
    let overview = subject.details.entry.aspects.get(&key).and_then(|it| it.data.read::<Value>());
    let links =
        overview.as_ref().and_then(|it| it["links"].as_array()).filter(|all| !all.is_empty());
    let is_written = all.iter().any(|one| one.writer == Writer::Person);
    let edit = html! {
        @if subject.may(Permission::Entries(Verb::Update)) {
            (link_button(Icon::Edit, if is_written { "Edit" } else { "Write" }, subject.address().with("edit", "overview")))
        }
    };
    let content = html! {
        .card.padded {
            @if all.is_empty() { p.muted { "Nobody has written anything yet." } }
            (prose::descriptions(&all))
            @if let Some(links) = links {
                ul.references { @for link in links {
                    @let [url, title] = ["url", "title"].map(|key| link[key].as_str().unwrap_or_default());
                    li { (Icon::Link) (prose::outside_link(url, title)) }
                } }
            }
        }
    };
    // A glossary's part has its meaning for a description.
    section(
        if GlossaryName::of_entry(subject.name).is_some() { "Notes" } else { "Description" },
        edit,
        content,
    )
}

fn contents(visit: &Visit, reader: &Reader, parent: &Found, is_expected: bool) -> Result<Markup> {
    let children = reader.children(parent, (visit.page() - 1) * PAGE, PAGE + 1)?;
    let rows = html! {
        @for child in children.iter().take(PAGE as usize) {
            tr {
                th scope="row" { a.labelled href=(Address::entry(&child.name)) { (Icon::of(&child.type_id)) (child.display_name) } }
                td.muted { (child.type_id) }
                td.muted { @if child.columns > 0 { (number(child.columns as u64)) } }
                td.wide { .clamped { (prose::summary(child)) } }
            }
        }
    };
    let list = html! {
        @if children.is_empty() {
            (empty(Icon::Folder, "There is nothing in it", html! {
                "It is empty, its source's filters leave out all that it holds, or " a href="/sources" { "its source's syncs" } " have failed."
            }))
        } @else {
            (table(&["Name", "Type", "Columns", "Description"], rows))
        }
        (pager(visit, children.len() > PAGE as usize))
    };
    Ok(html! { @if is_expected || !children.is_empty() { (section("Contents", "", list)) } })
}
