//! The first tab of a column.

use maud::{Markup, html};
use tributary_model::{AspectKey, FIELD_ID, Schema};

use super::columns::{Marks, sensitivity_chip};
use super::profile::{self, Profile};
use super::{Subject, description, terms};
use crate::console::widgets::{facts, label, said, section};
use crate::console::{aspects, lineage};
use crate::http::Result;

pub(super) fn overview(subject: &Subject<'_>) -> Result<Markup> {
    let schema =
        subject.aspect("schema").and_then(|data| data.read::<Schema<'_>>()).unwrap_or_default();
    let Some((path, field)) =
        schema.flattened().into_iter().find(|(path, _)| *path == subject.column)
    else {
        return Ok(html! {});
    };
    let marks = Marks::new(subject, &schema);
    let profile = Profile::of(subject).filter(|_| !path.is_nested());
    let code = |text: &str| said(text).map(|text| html! { span.name { (text) } });
    let own = [
        ("Type", code(&field.data_type)),
        ("Mode", said(&label(&field.mode))),
        ("Default", field.default_value.as_deref().and_then(code)),
        ("Key", marks.key_of(&path).cloned()),
        ("Refers to", marks.chips_of(&path)),
        ("Personal data", sensitivity(subject)),
    ];
    let notes = field.annotations.iter().filter(|(key, _)| *key != FIELD_ID);
    let notes = notes.map(|(key, value)| (key.as_str(), said(value)));
    Ok(html! {
        (facts(own.into_iter().chain(notes)))
        (description(subject, &field.description))
        @if let Some((whole, own)) = profile.as_ref().and_then(|it| Some((it, it.column(&field.name)?))) {
            (section("Profile", "", html! { (whole.extent()) (profile::card(own)) }))
        }
        @if !subject.details.removed { (lineage::of_column(&subject.reader, subject.name, &path)?) }
        (terms::list(subject))
        (aspects::list(subject))
    })
}

fn sensitivity(subject: &Subject<'_>) -> Option<Markup> {
    let key = AspectKey { path: subject.column.clone(), ..AspectKey::system("sensitivity") };
    let found = subject.details.entry.aspects.get(&key)?;
    Some(sensitivity_chip(&found.data, subject.address().at("aspects")))
}
