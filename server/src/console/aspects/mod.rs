//! Aspects: listing those of an entry or a column, and editing one.

mod draft;
mod form;
mod view;

use maud::{Markup, html};
use serde_json::{Value, json};
use tributary_catalog::{Permission, Presence};
use tributary_model::{
    AspectData, AspectInput, AspectKey, AspectType, EntryInput, TypeKind, TypeName, Writer,
};

pub(super) use view::data;

use super::Address;
use super::address::digest;
use super::entry::Subject;
use super::frame::Done;
use super::icons::Icon;
use super::widgets::{Tone, badge, hidden, label, link_button, origin, section, sentence};
use crate::http::{Code, Result, Status};
use draft::Draft;

/// These have a place of their own on the page, or a tab.
const SHOWN_ELSEWHERE: [&str; 9] = [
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
    let (rights, group, name) = (subject.reader.rights(), &subject.name.group, &found.name);
    let entry_type = &subject.details.entry.entry_type;
    subject.may("entries", "update")
        && found.fits(&subject.column)
        && name.check_use(TypeKind::Aspect, group.home()).is_ok()
        && subject
            .reader
            .types()
            .check_curation(group, entry_type, &key_here(subject, name))
            .is_ok()
        && (name.is_shared()
            || rights.may(Permission("aspectTypes", "use"), &name.resource(TypeKind::Aspect)))
        && (!found.holds_data() || rights.sees_data(subject.name))
}

fn writers(subject: &Subject<'_>, key: &AspectKey) -> impl Iterator<Item = (Writer, AspectData)> {
    let stack = subject.details.layers.iter().filter(move |layer| layer.key == *key);
    stack.map(|layer| (layer.writer, layer.data.clone()))
}

pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let (types, all) = (subject.reader.types(), &subject.details.entry.aspects);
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
                        h3 { a.unlinked href=(Address::of(&found.name.resource(TypeKind::Aspect))) { (title(found)) } }
                        @for (writer, _) in writers(subject, key).take(if found.name.is("contacts") { 3 } else { 1 }) { (origin(writer)) }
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

/// The aspect that is being edited.
struct Editing<'a> {
    found: &'a AspectType,
    key: AspectKey,
    /// What the form starts from.
    start: Option<AspectData>,
    is_removable: bool,
}

impl<'a> Editing<'a> {
    fn new(subject: &'a Subject<'_>) -> Result<Self> {
        let name = TypeName::from(subject.visit.query.get("edit"));
        subject.reader.among_types(|types| types.aspect(&name).map(drop))?;
        let (found, key) = (subject.reader.types().aspect(&name)?, key_here(subject, &name));
        if subject.details.removed {
            return Err(Status::new(
                Code::NotFound,
                format!("{} is gone from its source", subject.name.dotted()),
            ));
        }
        if !may_edit(subject, found) {
            return Err(Status::new(
                Code::PermissionDenied,
                format!("you can't write the aspect `{}` here", name.id()),
            ));
        }
        let own = writers(subject, &key)
            .find(|(writer, _)| *writer == Writer::Person)
            .map(|(_, data)| data);
        let visible = subject.details.entry.aspects.get(&key).map(|aspect| aspect.data.clone());
        let is_removable = own.is_some();
        // Contacts add up, so the source's must not become a person's too.
        let start = if name.is("contacts") { own } else { visible };
        Ok(Self { found, key, start, is_removable })
    }

    fn data(&self) -> Value {
        self.start.as_ref().and_then(AspectData::read).unwrap_or(json!({}))
    }

    fn version(&self) -> String {
        digest(self.start.as_ref().map_or("", AspectData::as_str))
    }

    fn back(&self, subject: &Subject<'_>) -> Address {
        match is_listed(&self.found.name) {
            true => subject.address().at("aspects"),
            false => subject
                .address()
                .with("tab", if self.key.is_shared_with_insights() { "insights" } else { "" }),
        }
    }
}

pub(super) fn editor(subject: &Subject<'_>) -> Result<Markup> {
    let (editing, sent) = (Editing::new(subject)?, &subject.visit.form);
    let template = &editing.found.metadata_template;
    let mut draft = match sent.given("about") {
        Some(_) => Draft::from_form(template, sent),
        None => Draft::from_data(template, &editing.data()),
    };
    if subject.visit.action() == "save" {
        draft.settle();
    }
    let content = html! {
        form.card.padded.editor method="post" novalidate {
            (hidden("about", "aspect")) (hidden("version", subject.visit.version(editing.version())))
            // Enter presses the first button.
            button.unseen name="do" value="save" tabindex="-1" aria-hidden="true" {}
            @if !editing.found.description.is_empty() { p.muted { (sentence(&editing.found.description)) } }
            (form::fields(&draft, &editing.found.name, sent))
            footer {
                button.primary name="do" value="save" { "Save" }
                a.button href=(editing.back(subject)) { "Cancel" }
                @if editing.is_removable {
                    button.danger name="do" value="remove" data-confirm="Remove what people wrote in this aspect?" { "Remove" }
                }
            }
        }
    };
    Ok(section(title(editing.found), "", content))
}

pub(super) fn act(subject: &Subject<'_>) -> Result<Option<Address>> {
    let (editing, visit) = (Editing::new(subject)?, subject.visit);
    let data = match visit.action() {
        "save" => {
            let mut draft = Draft::from_form(&editing.found.metadata_template, &visit.form);
            Some(
                draft
                    .settle_over(&editing.data())
                    .ok_or_else(|| Status::invalid("some fields need another look"))?,
            )
        }
        "remove" => None,
        // An item was added or taken away.
        _ => return Ok(None),
    };
    visit.check_version(&editing.version())?;
    write(subject, &editing.key, data.as_ref())?;
    Ok(Some(editing.back(subject).after(if data.is_some() { Done::Saved } else { Done::Removed })))
}

/// Sets or removes a person's value.
pub(super) fn write(subject: &Subject<'_>, key: &AspectKey, data: Option<&Value>) -> Result<()> {
    let call = &subject.visit.call;
    let mut entry = EntryInput::from(subject.name.clone());
    entry.aspects.extend(data.map(|data| (key.clone(), AspectInput::new(&data.to_string()))));
    match data {
        Some(_) => call.catalog.write_entry(&call.user, entry.into(), Presence::Existing)?,
        None => call.catalog.remove_aspect(&call.user, subject.name, key)?,
    };
    if key.bears_on_insights() {
        call.daemon.tasks.outdate(&subject.name.group);
    }
    Ok(())
}
