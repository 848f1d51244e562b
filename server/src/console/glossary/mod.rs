//! Glossaries, categories and terms: listing and reading them.

mod editing;

use maud::{Markup, html};
use tributary_catalog::{Permission, Summary, Verb};
use tributary_model::{ColumnPath, GlossaryKind, GlossaryName};

pub(super) use editing::act;

use super::entry::{self, Subject};
use super::frame::Section;
use super::icons::Icon;
use super::names::entry_link;
use super::widgets::{Tone, badge, empty, link_button, pager, section, table};
use super::{Address, Page, Visit, prose, tree};
use crate::http::Result;
use editing::editor;

const PAGE: u32 = 100;
/// Of a term's assets; the Links tab has them all.
const ASSETS: usize = 100;

fn rows(all: &[Summary]) -> Markup {
    let rows = html! {
        @for one in all {
            tr {
                th scope="row" { a.labelled href=(Address::entry(&one.name)) { (Icon::of(&one.type_id)) (one.display_name) } }
                td.wide { .clamped { (prose::summary(one)) } }
            }
        }
    };
    table(&["Name", "Meaning"], rows)
}

pub(super) fn list(visit: &Visit) -> Result<Page> {
    let reader = visit.service.read()?;
    let all = reader.glossaries()?.into_iter().map(|name| reader.summarize(&name.entry()));
    let all = all.collect::<std::result::Result<Vec<_>, _>>()?;
    let may_create =
        reader.rights().may(Permission::Glossaries(Verb::Create), &visit.service.home()?);
    let main = html! {
        header.heading {
            h1 { "Glossary" }
            @if may_create { .actions { (link_button(Icon::Plus, "New glossary", visit.here().with("write", "glossary"))) } }
        }
        p.lead { "What your words mean. A search for a term finds the tables and columns that it is attached to." }
        @if may_create && visit.query.given("write").is_some() {
            (editor(visit, "New glossary", "", "", false))
        } @else if all.is_empty() && !may_create {
            (empty(Icon::Book, "There is no glossary that you may read", "Whoever runs this catalog can give you the role glossaryUser."))
        } @else if all.is_empty() {
            (empty(Icon::Book, "There is no glossary yet", html! {
                "Make one here, declare it in " code { "catalog.toml" } ", or bring a spreadsheet with " code { "tributary glossary import" } "."
            }))
        } @else {
            (rows(&all))
        }
    };
    Ok(Page::new(Section::Glossary, "Glossary", main))
}

pub(super) fn overview(subject: &Subject<'_>, name: &GlossaryName) -> Result<Markup> {
    let visit = subject.visit;
    let source = &subject.details.entry.entry_source;
    let may = |kind, verb| subject.may(Permission::on_glossary_part(kind, verb));
    match visit.query.get("write") {
        "own" if subject.details.declared || !may(name.kind(), Verb::Update) => {}
        "term" if !may(GlossaryKind::Term, Verb::Create) => {}
        "category" if !may(GlossaryKind::Category, Verb::Create) => {}
        "own" => {
            // A glossary can't be deleted while it holds anything.
            let is_held = name.kind() == GlossaryKind::Glossary
                && !subject.reader.children(&tree::whole(subject.name), 0, 1)?.is_empty();
            return Ok(editor(
                visit,
                "Edit",
                &source.display_name,
                &source.description,
                may(name.kind(), Verb::Delete) && !is_held,
            ));
        }
        kind @ ("term" | "category") => {
            return Ok(editor(
                visit,
                if kind == "term" { "New term" } else { "New category" },
                "",
                "",
                false,
            ));
        }
        _ => {}
    }
    let write = |what| subject.address().with("write", what);
    let edit = html! {
        @if subject.details.declared {
            (badge(Tone::Plain, "Declared in the configuration"))
        } @else if may(name.kind(), Verb::Update) {
            (link_button(Icon::Edit, "Edit", write("own")))
        }
    };
    let meaning = html! {
        p.card.padded.verbatim.muted[source.description.is_empty()] {
            @if source.description.is_empty() { "Nobody has said what this means." } @else { (source.description) }
        }
    };
    let add = html! {
        @if may(GlossaryKind::Category, Verb::Create) { (link_button(Icon::Plus, "New category", write("category"))) }
        @if may(GlossaryKind::Term, Verb::Create) { (link_button(Icon::Plus, "New term", write("term"))) }
    };
    let parts =
        subject.reader.children(&tree::whole(subject.name), (visit.page() - 1) * PAGE, PAGE + 1)?;
    let contents = html! {
        @if parts.is_empty() { p.card.padded.muted { "It has no terms yet." } } @else { (rows(&parts[..parts.len().min(PAGE as usize)])) }
        (pager(visit, parts.len() > PAGE as usize))
    };
    Ok(html! {
        (section("Meaning", edit, meaning))
        @if name.kind() == GlossaryKind::Term { (linked(subject)) } @else { (section("Terms", add, contents)) }
        (entry::description(subject, ""))
    })
}

/// A term's synonyms, related terms and assets.
fn linked(subject: &Subject<'_>) -> Markup {
    let far_ends = subject.details.links.iter().filter_map(|link| {
        Some((
            &link.entry_link_type,
            link.entry_references.iter().find(|end| end.name != *subject.name)?,
        ))
    });
    let (terms, assets): (Vec<_>, Vec<_>) =
        far_ends.partition(|(_, end)| GlossaryName::of_entry(&end.name).is_some());
    let used = html! {
        @if assets.is_empty() { p.card.padded.muted { "Nothing yet. Attach it from the page of a table or a column." } } @else {
            ul.card.rows { @for (_, end) in assets.iter().take(ASSETS) {
                @let column = ColumnPath::from_dataplex(&end.path);
                li { (if column.is_entry() { Icon::Table } else { Icon::Column }) (entry_link(&subject.reader, &end.name, &column)) }
            } }
            @if assets.len() > ASSETS { p.hint { "The Links tab has them all." } }
        }
    };
    html! {
        @for (kind, title) in [("synonym", "Synonyms"), ("related", "Related terms")] {
            @let some = terms.iter().filter(|(link_type, _)| link_type.is(kind));
            @let some: Vec<_> = some.filter_map(|(_, end)| subject.reader.summarize(&end.name).ok()).collect();
            @if !some.is_empty() { (section(title, "", rows(&some))) }
        }
        (section(html! { "Attached to " small { (assets.len()) } }, "", used))
    }
}
