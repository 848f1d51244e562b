//! Curation whose column or table is gone, and moving it to what took its place.

use maud::{Markup, html};
use tributary_catalog::{DormantCuration, EntryOrColumn, Found, Permission, Verb};
use tributary_model::{ColumnPath, Schema};

use super::Subject;
use crate::console::Address;
use crate::console::frame::Done;
use crate::console::names::entry_link;
use crate::console::widgets::{hidden, section};
use crate::http::{Result, Status};

pub(super) struct Dormant(Vec<DormantCuration>);

impl Dormant {
    pub(super) fn of(subject: &Subject<'_>) -> Result<Self> {
        Ok(Self(subject.reader.dormant_curation(subject.name)?))
    }

    /// Whether it looks like a rename. A column that was simply dropped should not head the page for good.
    pub(super) fn is_pressing(&self) -> bool {
        self.0.iter().any(|one| one.likely_target.is_some() || one.from.column.is_entry())
    }

    pub(super) fn list(&self, subject: &Subject<'_>) -> Markup {
        let may_move =
            subject.reader.rights().may(Permission::Entries(Verb::Update), &subject.name.group);
        let rows = html! {
            ul.card.rows { @for one in &self.0 {
                li { p.grow { (explanation(subject, one)) } @if may_move { (form(subject, one)) } }
            } }
        };
        html! { @if !self.0.is_empty() { #dormant { (section("Dormant curation", "", rows)) } } }
    }
}

fn explanation(subject: &Subject<'_>, dormant: &DormantCuration) -> Markup {
    let DormantCuration { from, likely_target } = dormant;
    let name = |place: &EntryOrColumn| {
        html! {
            @if !place.column.is_entry() { code { (place.column) } }
            @else if place.entry == *subject.name { "this one" }
            @else { (entry_link(&subject.reader, &place.entry, &place.column)) }
        }
    };
    html! {
        @if from.column.is_entry() && from.entry == *subject.name { "This" } @else { (name(from)) }
        " is gone, and what people attached to it is kept. "
        @match likely_target {
            Some(to) => { "It was probably renamed to " (name(to)) "." }
            None => "If it was renamed, that can move to the new name.",
        }
    }
}

fn form(subject: &Subject<'_>, dormant: &DormantCuration) -> Markup {
    let DormantCuration { from, likely_target } = dormant;
    let likely = likely_target.as_ref();
    html! {
        form.inline method="post" {
            (hidden("about", "curation")) (hidden("entry", from.entry.to_string()))
            @if !from.column.is_entry() {
                (hidden("column", from.column.as_str()))
                (column_choice(subject, &from.column, likely.map(|to| &to.column)))
                button { "Move" }
            } @else if from.entry == *subject.name {
                @let suggested = likely.map(|to| to.entry.dotted()).unwrap_or_default();
                input.name name="to" value=(subject.visit.typed("to", &suggested)) size="36" required
                    aria-label="Its new name" placeholder="Its new name" autocomplete="off" spellcheck="false";
                button { "Move" }
            } @else {
                (hidden("to", subject.name.to_string()))
                button { "Move it here" }
            }
        }
    }
}

fn column_choice(subject: &Subject<'_>, old: &ColumnPath, likely: Option<&ColumnPath>) -> Markup {
    let schema =
        subject.aspect("schema").and_then(|data| data.read::<Schema<'_>>()).unwrap_or_default();
    html! {
        select name="to" aria-label={ "The new name of " (old) } required {
            option value="" { "Choose a column…" }
            @for (path, _) in schema.flattened() {
                option value=(path.as_str()) selected[Some(&path) == likely] { (path) }
            }
        }
    }
}

pub(super) fn act(subject: Subject<'_>) -> Result<Address> {
    let form = &subject.visit.form;
    let from = EntryOrColumn {
        entry: form.get("entry").parse()?,
        column: ColumnPath::stored(form.get("column").into()),
    };
    let to = if from.column.is_entry() {
        match subject.reader.resolve(&form.get("to").trim().parse()?)? {
            Found::Entry(entry, column) => EntryOrColumn { entry, column },
            Found::Group(group) => {
                let why = format!("`{}` is a whole source; name an entry in it", group.short());
                return Err(Status::invalid(why));
            }
        }
    } else {
        let column = ColumnPath::stored(form.get("to").into());
        EntryOrColumn { entry: subject.name.clone(), column }
    };
    let next = Address::entry(&to.entry);
    let moved = subject.into_service().move_curation(from, to)?;
    Ok(next.after(if moved.kept == 0 { Done::Moved } else { Done::MovedInPart }))
}
