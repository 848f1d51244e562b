//! The aspects of an entry or a column, and which of them the visitor may edit.

mod draft;
mod editing;
mod form;
mod view;

use maud::{Markup, html};
use tributary_model::{AspectKey, AspectType, Layer, TypeKind, TypeName, Writer};
use tributary_service::may_write_aspect;

pub(super) use editing::{act, editor, write};
pub(super) use view::data;

use super::entry::Subject;
use super::icons::Icon;
use super::names::type_link;
use super::widgets::{Tone, badge, hidden, label, link_button, origin, section};

/// These have a place of their own on the page, or a tab.
const SHOWN_ELSEWHERE: [&str; 13] = [
    "address-links",
    "job-activity",
    "job-lineage",
    "job-query",
    "schema",
    "overview",
    "descriptions",
    "queries",
    "data-profile",
    "statistics",
    "view-definition",
    "glossary-term-aspect",
    "glossary-category-aspect",
];

fn is_listed(name: &TypeName) -> bool {
    !SHOWN_ELSEWHERE.iter().any(|id| name.is(id))
}

pub(super) fn title(found: &AspectType) -> String {
    Some(found.display_name.clone())
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| label(found.name.id()))
}

fn key_here(subject: &Subject<'_>, name: &TypeName) -> AspectKey {
    AspectKey { aspect_type: name.clone(), path: subject.column.clone() }
}

fn may_edit(subject: &Subject<'_>, found: &AspectType) -> bool {
    let key = key_here(subject, &found.name);
    !subject.details.removed
        && may_write_aspect(&subject.reader, &subject.details.entry, found, &key)
}

/// Each writer's value of an aspect. The one that shows comes first.
fn layers<'a>(subject: &'a Subject<'_>, key: &AspectKey) -> impl Iterator<Item = &'a Layer> {
    subject.details.layers.iter().filter(move |layer| layer.key == *key)
}

pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let types = subject.reader.types();
    let all = &subject.details.entry.aspects;
    let own =
        all.iter().filter(|(key, _)| key.path == subject.column && is_listed(&key.aspect_type));
    let own: Vec<_> =
        own.filter_map(|(key, it)| Some((key, types.aspect(&key.aspect_type).ok()?, it))).collect();
    let absent = types
        .names(TypeKind::Aspect)
        .filter(|it| is_listed(it) && !all.contains_key(&key_here(subject, it)));
    let mut offered: Vec<_> =
        absent.filter_map(|it| types.aspect(it).ok()).filter(|it| may_edit(subject, it)).collect();
    offered.sort_by_key(|found| (found.name.is_shared(), title(found)));
    let add = html! {
        @if !offered.is_empty() {
            form.inline {
                @if !subject.column.is_entry() { (hidden("column", subject.column.as_str())) }
                select name="edit" aria-label="Aspect to add" required {
                    option value="" { "Choose an aspect…" }
                    @for found in &offered { option value=(found.name.as_str()) { (title(found)) } }
                }
                button { (Icon::Plus) "Add" }
            }
        }
    };
    let dormant: Vec<_> =
        subject.details.dormant.iter().filter(|_| subject.column.is_entry()).collect();
    let content = html! {
        @if own.is_empty() && dormant.is_empty() { p.card.padded.muted { "There are no other aspects." } }
        .aspects {
            @for (key, found, aspect) in own {
                article.card aria-label=(title(found)) {
                    header {
                        h3 { (type_link(&subject.reader, TypeKind::Aspect, &found.name, title(found))) }
                        @for layer in layers(subject, key).take(if found.name.is("contacts") { usize::MAX } else { 1 }) { (origin(layer.writer, layer.from.as_deref())) }
                        @if may_edit(subject, found) {
                            .actions { (link_button(Icon::Edit, "Edit", subject.address().with("edit", found.name.as_str()))) }
                        }
                    }
                    @if found.holds_data() && !subject.reader.rights().sees_data(subject.name) {
                        p.muted { "It quotes the table's rows, which you may not read." }
                    } @else {
                        (data(&subject.reader, &found.name, &aspect.data))
                    }
                }
            }
            @for layer in dormant.iter().filter(|layer| layer.writer == Writer::Person) {
                article.card {
                    header { h3.name { (layer.key.short()) } (badge(Tone::Doubtful, "Dormant")) }
                    p.hint { "Its column or its type is gone. It is back when that is." }
                    (data(&subject.reader, &layer.key.aspect_type, &layer.data))
                }
            }
        }
    };
    html! { #aspects { (section("Aspects", add, content)) } }
}
