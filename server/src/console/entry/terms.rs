//! The glossary terms that define an entry or a column: listing, attaching and detaching them.

use maud::{Markup, html};
use tributary_catalog::{Facets, Order, Permission, Presence, Query, Verb};
use tributary_model::{
    ColumnPath, EntryName, EntryReference, GlossaryName, LinkInput, ReferenceType,
};
use tributary_service::ErrorKind;

use super::Subject;
use crate::console::frame::Done;
use crate::console::icons::Icon;
use crate::console::names::short_name;
use crate::console::widgets::{Tone, badge, empty, hidden, section};
use crate::console::{Address, prose};
use crate::http::Result;

const OFFERED: usize = 20;

/// Each term, with the column that it defines.
pub(super) fn attached(subject: &Subject<'_>) -> Vec<(ColumnPath, EntryName)> {
    let definitions =
        subject.details.links.iter().filter(|link| link.entry_link_type.is("definition"));
    let own =
        definitions.map(|link| &link.entry_references).filter(|[own, _]| own.name == *subject.name);
    own.map(|[own, term]| (ColumnPath::from_dataplex(&own.path), term.name.clone())).collect()
}

fn here(subject: &Subject<'_>) -> Vec<EntryName> {
    let own = attached(subject).into_iter().filter(|(column, _)| *column == subject.column);
    own.map(|(_, term)| term).collect()
}

pub(super) fn chip(subject: &Subject<'_>, term: &EntryName) -> Markup {
    html! { a.chip.term href=(Address::entry(term)) { (Icon::Term) (short_name(&subject.reader, term)) } }
}

/// It is offered to those who may link both the entry and the term.
fn button(subject: &Subject<'_>, action: &str, label: &str, term: &EntryName) -> Markup {
    let may_use = |term| subject.reader.rights().may(Permission::GlossaryTerms(Verb::Use), &term);
    html! {
        @if subject.may(Permission::Entries(Verb::Link)) && GlossaryName::of_entry(term).is_some_and(may_use) {
            form method="post" {
                (hidden("about", "term")) (hidden("term", term.to_string()))
                button name="do" value=(action) aria-label={ (label) " " (short_name(&subject.reader, term)) } { (label) }
            }
        }
    }
}

pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let terms = here(subject);
    let may_link = subject.may(Permission::Entries(Verb::Link));
    let attach = html! {
        @if may_link { a.button href=(subject.address().and("term", "")) { (Icon::Plus) "Attach a term" } }
    };
    let content = html! {
        @if terms.is_empty() { p.card.padded.muted { "No glossary term is attached." } } @else {
            ul.card.rows { @for term in &terms {
                li {
                    (chip(subject, term))
                    .grow.muted.clamped { @if let Ok(term) = subject.reader.summarize(term) { (prose::summary(&term)) } }
                    (button(subject, "detach", "Detach", term))
                }
            } }
        }
    };
    html! { #terms { (section("Terms", attach, content)) } }
}

pub(super) fn picker(subject: &Subject<'_>) -> Result<Markup> {
    let typed = subject.visit.query.get("term");
    // Whatever is typed is words to find, and never a query.
    let words = typed.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let text: String = words.take(8).map(|word| format!("\"{word:.40}\" ")).collect();
    let order = if text.is_empty() { Order::Newest } else { Order::Relevance };
    let query = Query { text: &text, order, limit: OFFERED, ..Query::default() };
    let found = subject
        .reader
        .browse(&query, Facets { entry_type: "glossary-term", ..Facets::default() })?;
    let attached = here(subject);
    let content = html! {
        form.inline {
            @if !subject.column.is_entry() { (hidden("column", subject.column.as_str())) }
            input type="search" name="term" value=(typed) aria-label="Find a term" placeholder="Find a term" autofocus;
            button { "Find" }
        }
        @if found.results.is_empty() {
            (empty(Icon::Term, if typed.is_empty() { "There are no terms yet" } else { "No term matches" }, html! {
                "Terms are defined in the " a href="/glossary" { "glossary" } "."
            }))
        } @else {
            ul.card.rows { @for term in found.results.iter().map(|hit| &hit.entry) {
                li {
                    .grow {
                        .line { a.title href=(Address::entry(&term.name)) { (term.display_name) } span.name.muted { (term.name.dotted()) } }
                        .muted.clamped { (prose::summary(term)) }
                    }
                    @if attached.contains(&term.name) { (badge(Tone::Good, "Attached")) } @else { (button(subject, "attach", "Attach", &term.name)) }
                }
            } }
            @if found.more { p.hint { "There are more. Type a part of a name to narrow them." } }
        }
    };
    Ok(section("Attach a term", html! { a.button href=(subject.address()) { "Cancel" } }, content))
}

pub(super) fn act(subject: Subject<'_>) -> Result<Address> {
    let visit = subject.visit;
    let own = EntryReference {
        name: subject.name.clone(),
        path: subject.column.dataplex(),
        end: ReferenceType::Source,
    };
    let term = EntryReference {
        name: visit.form.get("term").parse()?,
        path: String::new(),
        end: ReferenceType::Target,
    };
    let link = LinkInput::new("definition".into(), [own, term]);
    let next = subject.address();
    let service = subject.into_service();
    let done = match visit.action() {
        "attach" => service.write_link(link, Presence::Either).map(|_| Done::Attached)?,
        "detach" => match service.delete_link(link) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            // It is gone already if the form was sent twice.
            _ => Done::Removed,
        },
        _ => return Err(visit.unknown_action()),
    };
    Ok(next.after(done).at("terms"))
}
