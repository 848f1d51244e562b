//! The generated descriptions of an entry and its columns: reading and correcting them.

use std::collections::BTreeMap;

use maud::{Markup, Render, html};
use tributary_catalog::{Permission, Verb};
use tributary_model::{
    AspectData, AspectKey, ColumnPath, Writer, described_columns, with_descriptions,
};

use super::{address, is_user_managed, managed_switch};
use crate::console::address::digest;
use crate::console::entry::Subject;
use crate::console::frame::Done;
use crate::console::icons::Icon;
use crate::console::visit::as_sent;
use crate::console::widgets::{conflict, hidden, link_button, section, table};
use crate::console::{Address, Visit, aspects, prose};
use crate::http::{Code, Result, Status};

/// What insights wrote, and above it what people wrote of the same table or column.
pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let Some(data) = subject.aspect("descriptions") else { return html! {} };
    if subject.visit.query.given("correct").is_some()
        && subject.may(Permission::Entries(Verb::Update))
    {
        return html! { #descriptions { (section("Description", "", editor(subject, data))) } };
    }
    let texts = |path: &ColumnPath| {
        let mut all = subject.details.descriptions.of(path, "");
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
        @if subject.may(Permission::Entries(Verb::Update)) {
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

type Texts = BTreeMap<ColumnPath, String>;

/// The texts that emptied ones go back to. There are none while runs change nothing here.
fn generated(subject: &Subject<'_>) -> Texts {
    let key = AspectKey::system("descriptions");
    let mut layers = subject.details.layers.iter();
    layers
        .find(|layer| layer.writer == Writer::Insights && layer.key == key)
        .filter(|_| !is_user_managed(subject, "descriptions"))
        .map(|layer| described_columns(&layer.data))
        .unwrap_or_default()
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

    fn is_emptied(&self) -> bool {
        self.is_edited() && self.text.trim().is_empty()
    }

    /// The text that saving this one leaves.
    fn wanted(&self, generated: &Texts) -> String {
        if self.is_emptied() {
            generated.get(&self.column).cloned().unwrap_or_default()
        } else {
            self.text.clone()
        }
    }

    /// The text that saving this one would replace, if the form never showed it.
    fn unseen<'a>(&self, saved: &'a Texts, generated: &Texts) -> Option<&'a String> {
        let is_unseen =
            |text: &&String| text_digest(text) != self.start && **text != self.wanted(generated);
        saved.get(&self.column).filter(|_| self.is_edited()).filter(is_unseen)
    }
}

fn text_digest(text: &str) -> String {
    digest(&as_sent(text))
}

fn editor(subject: &Subject<'_>, data: &AspectData) -> Markup {
    let visit = subject.visit;
    let saved = described_columns(data);
    let generated = generated(subject);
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
            p.muted {
                @if is_user_managed(subject, "descriptions") {
                    "While “User managed” is on, runs change none of these texts, and one that you empty stays empty."
                } @else {
                    "A text that you change becomes yours, and outlasts every run. The others stay generated. "
                    "A text that you empty goes back to the generated one. To keep it empty, turn on “User managed” first."
                }
            }
            @for (at, field) in fields.iter().enumerate() {
                @let id = format!("text-{at}");
                @let unseen = field.unseen(&saved, &generated).filter(|_| visit.has_conflict());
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
pub(super) fn act(subject: Subject<'_>) -> Result<Address> {
    let data = subject.aspect("descriptions").cloned().unwrap_or(AspectData::stored("{}"));
    let fields = Field::all_sent(subject.visit);
    let saved = described_columns(&data);
    let generated = generated(&subject);
    let here = address(&subject);
    if fields.iter().any(|field| field.unseen(&saved, &generated).is_some()) {
        let why = "a text has changed since you opened the form; save again to replace it";
        return Err(Status::new(Code::Aborted, why));
    }
    let edited = fields.iter().filter(|field| field.is_edited());
    let edited = edited.map(|field| (field.column.clone(), field.wanted(&generated)));
    let corrected = with_descriptions(&data, edited.collect()).read().unwrap_or_default();
    aspects::write(subject, &AspectKey::system("descriptions"), Some(&corrected))?;
    let is_reverted = |field: &Field| field.is_emptied() && generated.contains_key(&field.column);
    let done = if fields.iter().any(is_reverted) { Done::Reverted } else { Done::Saved };
    Ok(here.after(done).at("descriptions"))
}
