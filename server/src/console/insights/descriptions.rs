//! The generated descriptions of an entry and its columns: reading and correcting them.

use std::collections::BTreeMap;

use maud::{Markup, Render, html};
use tributary_model::{
    AspectData, AspectKey, ColumnPath, Writer, described_columns, with_descriptions,
};

use super::{address, managed_switch};
use crate::console::address::digest;
use crate::console::entry::Subject;
use crate::console::frame::Done;
use crate::console::icons::Icon;
use crate::console::widgets::{conflict, hidden, link_button, section, table};
use crate::console::{Address, Visit, aspects, prose};
use crate::http::{Code, Result, Status};

/// What insights wrote, and above it what people wrote of the same table or column.
pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let Some(data) = subject.aspect("descriptions") else { return html! {} };
    if subject.visit.query.given("correct").is_some() && subject.may("entries", "update") {
        return html! { #descriptions { (section("Description", "", editor(subject, data))) } };
    }
    let texts = |path: &ColumnPath| {
        let mut all = subject.descriptions.of(path, "");
        all.retain(|one| one.writer != Writer::Source);
        all
    };
    let own = texts(&ColumnPath::default());
    let columns = described_columns(data).into_keys().filter(|path| !path.is_entry());
    let columns: Vec<_> =
        columns.map(|path| (path.to_string(), prose::descriptions(&texts(&path)))).collect();
    let is_written =
        subject.details.layers.iter().any(|layer| {
            layer.writer == Writer::Person && layer.key == AspectKey::system("overview")
        });
    let actions = html! {
        (managed_switch(subject, "descriptions"))
        @if subject.may("entries", "update") {
            (link_button(Icon::Edit, "Correct these", address(subject).with("correct", "descriptions")))
            (link_button(Icon::Edit, if is_written { "Edit your own" } else { "Write your own" }, address(subject).with("edit", "overview")))
        }
    };
    html! { #descriptions { (section("Description", actions, described(prose::descriptions(&own), &columns))) } }
}

pub(super) fn described(own: Markup, columns: &[(String, impl Render)]) -> Markup {
    let rows = html! { @for (name, text) in columns { tr { th.name scope="row" { (name) } td.wide { (text) } } } };
    html! {
        .card.padded {
            (own)
            @if !columns.is_empty() {
                details.more #described-columns { summary { "Descriptions of columns " small { (columns.len()) } } (table(&["Column", "Description"], rows)) }
            }
        }
    }
}

/// One text of the form.
struct Field {
    column: ColumnPath,
    text: String,
    /// A digest of the text that it started from.
    start: String,
}

impl Field {
    fn all_sent(visit: &Visit) -> Vec<Self> {
        let [columns, texts, starts] = ["column", "f.text", "start"].map(|it| visit.form.all(it));
        let each = columns.iter().zip(texts).zip(starts).map(|((column, text), start)| Self {
            column: ColumnPath::stored(column.clone()),
            text: text.clone(),
            start: start.clone(),
        });
        each.collect()
    }

    fn is_edited(&self) -> bool {
        text_digest(&self.text) != self.start
    }

    /// The text that saving this one would replace, if the form never showed it.
    fn unseen<'a>(&self, saved: &'a BTreeMap<ColumnPath, String>) -> Option<&'a String> {
        let is_unseen = |text: &&String| text_digest(text) != self.start && **text != self.text;
        saved.get(&self.column).filter(|_| self.is_edited()).filter(is_unseen)
    }
}

/// A browser sends a text back with other line ends.
fn text_digest(text: &str) -> String {
    digest(&text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn editor(subject: &Subject<'_>, data: &AspectData) -> Markup {
    let (visit, saved) = (subject.visit, described_columns(data));
    let mut fields = Field::all_sent(visit);
    if fields.is_empty() {
        fields.extend(saved.iter().map(|(column, text)| Field {
            column: column.clone(),
            text: text.clone(),
            start: text_digest(text),
        }));
    }
    html! {
        form.card.padded.editor method="post" {
            (hidden("about", "insights"))
            p.muted { "A text that you change becomes yours, and outlasts every run. The others stay generated." }
            @for (at, field) in fields.iter().enumerate() {
                @let (id, unseen) = (format!("text-{at}"), field.unseen(&saved).filter(|_| visit.has_conflict()));
                .field {
                    (hidden("column", field.column.as_str()))
                    // Once the other text has been shown, saving again replaces it.
                    (hidden("start", unseen.map_or_else(|| field.start.clone(), |text| text_digest(text))))
                    label for=(id) { @if field.column.is_entry() { "Description" } @else { span.name { (field.column) } } }
                    textarea.short id=(id) name="f.text" autofocus[at == 0] { "\n" (field.text) }
                }
                @if let Some(text) = unseen { (conflict(visit, || html! { p.verbatim { (text) } })) }
            }
            footer {
                button.primary name="do" value="correct" { "Save" }
                a.button href=(address(subject)) { "Cancel" }
            }
        }
    }
}

/// Writes only the texts that were edited, so a run that rewrote the others meanwhile is no conflict.
pub(super) fn act(subject: &Subject<'_>) -> Result<Address> {
    let data = subject.aspect("descriptions").cloned().unwrap_or(AspectData::stored("{}"));
    let (fields, saved) = (Field::all_sent(subject.visit), described_columns(&data));
    if fields.iter().any(|field| field.unseen(&saved).is_some()) {
        let why = "a text has changed since you opened the form; save again to replace it";
        return Err(Status::new(Code::Aborted, why));
    }
    let edited = fields.into_iter().filter(Field::is_edited).map(|it| (it.column, it.text));
    let corrected = with_descriptions(&data, edited.collect()).read().unwrap_or_default();
    aspects::write(subject, &AspectKey::system("descriptions"), Some(&corrected))?;
    Ok(address(subject).after(Done::Saved).at("descriptions"))
}
