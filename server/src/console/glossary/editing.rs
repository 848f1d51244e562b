//! The form of a glossary, a category or a term, and what it does.

use maud::{Markup, html};
use tributary_catalog::{Error, GlossaryPart, Presence, glossary_id};
use tributary_model::{GlossaryKind, GlossaryName};
use tributary_service::ErrorKind;

use crate::console::address::digest;
use crate::console::frame::Done;
use crate::console::visit::as_sent;
use crate::console::widgets::{conflict, hidden, section, text_area};
use crate::console::{Address, Visit, tree};
use crate::http::{Result, Status};

fn version(called: &str, meaning: &str) -> String {
    digest(&format!("{called}\n{meaning}"))
}

pub(super) fn editor(
    visit: &Visit,
    title: &str,
    called: &str,
    meaning: &str,
    is_removable: bool,
) -> Markup {
    let form = html! {
        form.card.padded.editor method="post" {
            (hidden("about", "glossary")) (hidden("version", visit.version(version(called, meaning))))
            (conflict(visit, || html! { dl.pairs { dt { "Name" } dd { (called) } dt { "Meaning" } dd.verbatim { (meaning) } } }))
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
pub(in crate::console) fn act(visit: &Visit, own: Option<GlossaryName>) -> Result<Address> {
    if let Some(own) = own.as_ref().filter(|_| visit.action() == "delete") {
        return delete(visit, own);
    }
    let called = visit.form.get("called").trim();
    let meaning = visit.form.get("meaning").trim();
    if called.is_empty() {
        return Err(Status::invalid("it needs a name"));
    }
    let saved = match (own, visit.query.get("write")) {
        (None, _) => create(visit, GlossaryKind::Glossary, None, called, meaning),
        (parent, "term") => create(visit, GlossaryKind::Term, parent, called, meaning),
        (parent, "category") => create(visit, GlossaryKind::Category, parent, called, meaning),
        (Some(own), _) => update(visit, own, called, meaning),
    }?;
    Ok(Address::of(&saved).after(Done::Saved))
}

fn delete(visit: &Visit, own: &GlossaryName) -> Result<Address> {
    let stored = visit.service.read()?.entry(&own.entry())?;
    let (words, parent) = (stored.entry_source, stored.parent_entry);
    visit.check_version(&version(&words.display_name, &words.description))?;
    visit.service.delete_entry(&own.entry())?;
    Ok(parent.map_or(Address::of("glossary"), |it| Address::entry(&it)).after(Done::Removed))
}

fn worded(name: &GlossaryName, called: &str, meaning: &str) -> GlossaryPart {
    GlossaryPart {
        display_name: Some(called.into()),
        description: Some(meaning.into()),
        ..name.clone().into()
    }
}

fn update(visit: &Visit, own: GlossaryName, called: &str, meaning: &str) -> Result<GlossaryName> {
    let stored = visit.service.read()?.entry(&own.entry())?.entry_source;
    let current = version(&stored.display_name, &stored.description);
    // A field that was left alone stays as it is, though an input of one line drops line ends.
    let name_as_shown = as_sent(&stored.display_name).replace('\n', "");
    let called = visit.changed("called", &name_as_shown).map_or(&*stored.display_name, |_| called);
    let meaning =
        visit.changed("meaning", &stored.description).map_or(&*stored.description, |_| meaning);
    // A form that is sent twice finds its own words, which is no conflict.
    if current != version(called, meaning) {
        visit.check_version(&current)?;
    }
    let part = worded(&own, called, meaning);
    visit.service.write_glossary_part(part, Presence::Existing)?;
    Ok(own)
}

fn create(
    visit: &Visit,
    kind: GlossaryKind,
    parent: Option<GlossaryName>,
    called: &str,
    meaning: &str,
) -> Result<GlossaryName> {
    let home = visit.service.home()?;
    let named = |id: &str| match &parent {
        Some(parent) => parent.part(kind, id),
        None => GlossaryName::new(home.clone(), id),
    };
    let reader = visit.service.read()?;
    // A removed one of the same name comes back, with what people attached to it.
    let is_taken = |id: &str| {
        let found = named(id).ok().and_then(|name| reader.summarize(&name.entry()).ok());
        found.is_some_and(|found| !found.removed || found.display_name != called)
    };
    let name = named(&glossary_id(kind, called, is_taken))?;
    drop(reader);
    let part = GlossaryPart { parent: parent.clone(), ..worded(&name, called, meaning) };
    match visit.service.write_glossary_part(part, Presence::New) {
        Ok(_) => Ok(name),
        // A form that is sent twice finds what it made the first time.
        Err(refusal) if refusal.kind() == ErrorKind::AlreadyExists => {
            find(visit, kind, parent.as_ref(), called, meaning)?.ok_or_else(|| refusal.into())
        }
        Err(other) => Err(other.into()),
    }
}

/// The part with just these words that is of this kind and under this parent.
fn find(
    visit: &Visit,
    kind: GlossaryKind,
    parent: Option<&GlossaryName>,
    called: &str,
    meaning: &str,
) -> Result<Option<GlossaryName>> {
    let reader = visit.service.read()?;
    let mut candidates = Vec::new();
    match parent {
        None => candidates = reader.glossaries()?,
        Some(parent) => reader.each_child(&tree::whole(&parent.entry()), |child| {
            if !child.removed && child.display_name == called {
                candidates.extend(GlossaryName::of_entry(&child.name));
            }
            Ok::<_, Error>(())
        })?,
    }
    let has_the_words = |name: &GlossaryName| {
        reader.entry(&name.entry()).is_ok_and(|entry| {
            entry.entry_source.display_name == called && entry.entry_source.description == meaning
        })
    };
    Ok(candidates.into_iter().find(|name| name.kind() == kind && has_the_words(name)))
}
