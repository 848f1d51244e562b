//! Glossaries, categories and terms: listing, reading and editing them.

use maud::{Markup, html};
use tributary_catalog::{GlossaryPart, Permission, Presence, Summary, glossary_id};
use tributary_model::{ColumnPath, GlossaryKind, GlossaryName};

use super::address::digest;
use super::entry::{self, Subject};
use super::frame::{Done, Section};
use super::icons::Icon;
use super::widgets::{
    Tone, badge, empty, entry_link, hidden, link_button, pager, section, table, text_area,
};
use super::{Address, Page, Visit, prose, tree};
use crate::http::{Result, Status};

const PAGE: u32 = 100;
/// Of a term's assets; the Links tab has them all.
const ASSETS: usize = 100;

fn collection(kind: GlossaryKind) -> &'static str {
    match kind {
        GlossaryKind::Glossary => "glossaries",
        GlossaryKind::Category => "glossaryCategories",
        GlossaryKind::Term => "glossaryTerms",
    }
}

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
    let reader = visit.call.catalog.read()?;
    let all = reader.glossaries()?.into_iter().map(|name| reader.summarize(&name.entry()));
    let all = all.collect::<std::result::Result<Vec<_>, _>>()?;
    let may_create =
        reader.rights().may(Permission("glossaries", "create"), &visit.call.setup.settings().home);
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
    let (visit, source) = (subject.visit, &subject.details.entry.entry_source);
    let may = |kind, verb| subject.may(collection(kind), verb);
    match visit.query.get("write") {
        "own" if subject.details.declared || !may(name.kind(), "update") => {}
        "term" if !may(GlossaryKind::Term, "create") => {}
        "category" if !may(GlossaryKind::Category, "create") => {}
        "own" => {
            return Ok(editor(
                visit,
                "Edit",
                &source.display_name,
                &source.description,
                may(name.kind(), "delete"),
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
        } @else if may(name.kind(), "update") {
            (link_button(Icon::Edit, "Edit", write("own")))
        }
    };
    let meaning = html! {
        p.card.padded.verbatim.muted[source.description.is_empty()] {
            @if source.description.is_empty() { "Nobody has said what this means." } @else { (source.description) }
        }
    };
    let add = html! {
        @if may(GlossaryKind::Category, "create") { (link_button(Icon::Plus, "New category", write("category"))) }
        @if may(GlossaryKind::Term, "create") { (link_button(Icon::Plus, "New term", write("term"))) }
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
                li { (if column.is_entry() { Icon::Table } else { Icon::Column }) (entry_link(&end.name, &column)) }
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

fn version(called: &str, meaning: &str) -> String {
    digest(&format!("{called}\n{meaning}"))
}

fn editor(visit: &Visit, title: &str, called: &str, meaning: &str, is_removable: bool) -> Markup {
    let form = html! {
        form.card.padded.editor method="post" {
            (hidden("about", "glossary")) (hidden("version", visit.version(version(called, meaning))))
            .field { label for="called" { "Name" } input #called name="called" value=(visit.typed("called", called)) required autofocus; }
            (text_area("meaning", "Meaning", visit.typed("meaning", meaning), false))
            footer {
                button.primary name="do" value="save" { "Save" }
                a.button href=(visit.here().without("write")) { "Cancel" }
                @if is_removable {
                    button.danger name="do" value="delete" formnovalidate data-confirm="Delete this, and its links to tables and columns?" { "Delete" }
                }
            }
        }
    };
    section(title, "", form)
}

/// `own` is the part whose page it is.
pub(super) fn act(visit: &Visit, own: Option<GlossaryName>) -> Result<Address> {
    let (call, called) = (&visit.call, visit.form.get("called").trim());
    let reader = call.catalog.read()?;
    if let Some(own) = own.as_ref().filter(|_| visit.action() == "delete") {
        let parent = reader.entry(&own.entry())?.parent_entry;
        call.catalog.delete_entry(&call.user, &own.entry())?;
        return Ok(parent
            .map_or(Address::of("glossary"), |it| Address::entry(&it))
            .after(Done::Removed));
    }
    if called.is_empty() {
        return Err(Status::invalid("it needs a name"));
    }
    let kind = match (&own, visit.query.get("write")) {
        (None, _) => Some(GlossaryKind::Glossary),
        (_, "term") => Some(GlossaryKind::Term),
        (_, "category") => Some(GlossaryKind::Category),
        _ => None,
    };
    let named = |kind, id: &str| match &own {
        Some(own) => own.part(kind, id),
        None => GlossaryName::new(call.setup.settings().home.clone(), id),
    };
    // One of the same name is refused, where one that only has the same id is told apart.
    let is_taken = |kind, id: &str| {
        named(kind, id).is_ok_and(|name| {
            reader.summarize(&name.entry()).is_ok_and(|it| it.display_name != called)
        })
    };
    let (name, parent, presence) = match kind {
        Some(kind) => {
            (named(kind, &glossary_id(kind, called, |id| is_taken(kind, id)))?, own, Presence::New)
        }
        None => {
            let own = own.ok_or_else(|| visit.unknown_action())?;
            let stored = reader.entry(&own.entry())?.entry_source;
            visit.check_version(&version(&stored.display_name, &stored.description))?;
            (own, None, Presence::Existing)
        }
    };
    let (display_name, description) =
        (Some(called.into()), Some(visit.form.get("meaning").trim().into()));
    let part = GlossaryPart { name: name.clone(), display_name, description, labels: None, parent };
    call.catalog.write_glossary_part(&call.user, part, presence)?;
    Ok(Address::of(&name).after(Done::Saved))
}
