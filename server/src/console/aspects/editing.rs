//! Editing one aspect: its form, and what that does.

use maud::{Markup, html};
use serde_json::{Value, json};
use tributary_catalog::Presence;
use tributary_model::{
    AspectData, AspectInput, AspectKey, AspectType, EntryInput, TypeName, Writer,
};

use super::draft::Draft;
use super::{data, form, is_listed, key_here, layers, may_edit, title};
use crate::console::address::digest;
use crate::console::entry::Subject;
use crate::console::frame::Done;
use crate::console::widgets::{conflict, hidden, section, sentence};
use crate::console::{Address, Visit};
use crate::http::{Code, Result, Status};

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
        let found = subject.reader.types().aspect(&name)?;
        let key = key_here(subject, &name);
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
        let own = layers(subject, &key).find(|layer| layer.writer == Writer::Person);
        let own = own.map(|layer| layer.data.clone());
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
        if is_listed(&self.found.name) {
            subject.address().at("aspects")
        } else if self.key.is_shared_with_insights() {
            subject.address().with("tab", "insights")
        } else {
            subject.address().with("tab", subject.visit.query.get("tab"))
        }
    }

    /// Whether there is nothing left to do, as when a form is sent twice. `None` is a removal.
    fn is_done(&self, visit: &Visit, wanted: Option<&Value>) -> bool {
        let has_changed = !visit.is_on_version(&self.version());
        match wanted {
            Some(wanted) => has_changed && self.start.is_some() && *wanted == self.data(),
            None => !self.is_removable && (has_changed || self.start.is_none()),
        }
    }
}

pub(in crate::console) fn editor(subject: &Subject<'_>) -> Result<Markup> {
    let editing = Editing::new(subject)?;
    let sent = &subject.visit.form;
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
            (conflict(subject.visit, || match &editing.start {
                Some(saved) => data(&subject.reader, &editing.found.name, saved),
                None => html! { p { "Nothing: it was removed." } },
            }))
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

pub(in crate::console) fn act(subject: Subject<'_>) -> Result<Option<Address>> {
    let editing = Editing::new(&subject)?;
    let visit = subject.visit;
    let data = match visit.action() {
        "save" => {
            let mut draft = Draft::from_form(&editing.found.metadata_template, &visit.form);
            let data = draft.settle_over(&editing.data());
            let data = data.ok_or_else(|| Status::invalid("some fields need another look"))?;
            Some(data).filter(|data| !editing.found.is_cleared_by(&AspectData::from(data)))
        }
        "remove" => None,
        // An item was added or taken away.
        _ => return Ok(None),
    };
    let next =
        editing.back(&subject).after(if data.is_some() { Done::Saved } else { Done::Removed });
    if !editing.is_done(visit, data.as_ref()) {
        visit.check_version(&editing.version())?;
        let key = editing.key;
        write(subject, &key, data.as_ref())?;
    }
    Ok(Some(next))
}

/// Sets or removes a person's value.
pub(in crate::console) fn write(
    subject: Subject<'_>,
    key: &AspectKey,
    data: Option<&Value>,
) -> Result<()> {
    let name = subject.name;
    let service = subject.into_service();
    match data {
        Some(data) => {
            let mut entry = EntryInput::from(name.clone());
            entry.aspects.insert(key.clone(), AspectInput::new(&data.to_string()));
            service.write_entry(entry.into(), Presence::Existing)?
        }
        None => service.remove_aspect(name, key)?,
    };
    Ok(())
}
