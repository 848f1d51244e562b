//! The fields of an aspect's form.

use maud::{Markup, html};
use tributary_model::{FieldType, Template, TypeName};

use super::draft::{Content, Draft, ROOT};
use super::view::field_label;
use crate::console::Fields;
use crate::console::icons::Icon;
use crate::console::widgets::{Tone, badge, hidden, label, sentence};

/// The system's fields that hold paragraphs.
const LONG: [&str; 4] = ["content", "description", "instructions", "sql"];
const LINE_BYTES: usize = 80;

struct Form<'a> {
    is_system: bool,
    /// The list that has just gained an item.
    grown: &'a str,
    /// Whether the next field takes the focus.
    wants_focus: bool,
    /// The focus goes to the first field with a fault.
    seeks_fault: bool,
}

pub(super) fn fields(draft: &Draft<'_>, aspect_type: &TypeName, sent: &Fields) -> Markup {
    let mut form = Form {
        is_system: aspect_type.is_system(),
        grown: sent.get("add"),
        wants_focus: sent.0.is_empty(),
        seeks_fault: true,
    };
    form.control(draft, ROOT, "")
}

fn fault(draft: &Draft<'_>, place: &str) -> Markup {
    html! { @if let Some(why) = &draft.fault { p.error id={ (place) ".fault" } { (sentence(why)) } } }
}

impl Form<'_> {
    fn field(&mut self, draft: &Draft<'_>, place: &str) -> Markup {
        let template = draft.template;
        let notes = &draft.template.annotations;
        let words = field_label(template);
        let title = html! {
            (words)
            @if template.constraints.required { " " small aria-hidden="true" { "required" } }
            @if !notes.deprecated.is_empty() { " " (badge(Tone::Doubtful, "Deprecated")) }
        };
        let hints =
            [&notes.description, &notes.deprecated].into_iter().filter(|hint| !hint.is_empty());
        let rest = html! {
            (self.control(draft, place, &words))
            (fault(draft, place))
            @for hint in hints { p.hint { (hint) } }
        };
        match draft.content {
            Content::Text(_) => html! { .field { label for=(place) { (title) } (rest) } },
            _ => html! { fieldset.field { legend { (title) } (rest) } },
        }
    }

    fn control(&mut self, draft: &Draft<'_>, place: &str, words: &str) -> Markup {
        match &draft.content {
            Content::Text(text) => self.input(draft, place, text, words),
            Content::Fields(all) => {
                let mut all: Vec<_> =
                    all.iter().map(|field| (field.template.index, field)).collect();
                all.sort_by_key(|(_, field)| field.template.annotations.display_order);
                html! { .record { @for (at, field) in all { (self.field(field, &format!("{place}.{at}"))) } } }
            }
            Content::Items(all) => self.items(draft.template, all, place, words),
        }
    }

    fn items(&mut self, template: &Template, all: &[Draft<'_>], list: &str, words: &str) -> Markup {
        html! {
            @for (at, item) in all.iter().enumerate() {
                @let (place, words) = (format!("{list}.{at}"), format!("{words} {}", at + 1));
                @let is_new = self.grown == list && at + 1 == all.len();
                .item {
                    @if item.key.contains(['\n', '\r']) {
                        textarea.short name={ (place) ".key" } aria-label={ "Key of " (words) } { "\n" (item.key) }
                    } @else if template.kind == FieldType::Map {
                        input name={ (place) ".key" } value=(item.key) placeholder="Key" aria-label={ "Key of " (words) } autofocus[is_new];
                    } @else {
                        (hidden(&format!("{place}.key"), ""))
                        @let () = self.wants_focus |= is_new;
                    }
                    .grow { (self.control(item, &place, &words)) (fault(item, &place)) }
                    button.quiet name="drop" value=(place) aria-label={ "Remove " (words) } title="Remove" { (Icon::Close) }
                }
            }
            @if template.kind != FieldType::Record || all.is_empty() {
                button name="add" value=(list) aria-label={ "Add to " (words) } { (Icon::Plus) "Add" }
            }
        }
    }

    fn input(&mut self, draft: &Draft<'_>, place: &str, text: &str, words: &str) -> Markup {
        let template = draft.template;
        let notes = &draft.template.annotations;
        let is_wrong = draft.fault.is_some();
        let focus = std::mem::take(&mut self.wants_focus)
            || is_wrong && std::mem::take(&mut self.seeks_fault);
        let invalid = is_wrong.then_some("true");
        let why = is_wrong.then(|| format!("{place}.fault"));
        let required = template.constraints.required;
        let offered =
            template.enum_values.iter().filter(|it| it.deprecated.is_empty() || it.name == text);
        let choices: Vec<(&str, String)> = match template.kind {
            FieldType::Bool => vec![("true", "Yes".into()), ("false", "No".into())],
            _ => offered
                .map(|it| {
                    (&*it.name, if self.is_system { label(&it.name) } else { it.name.clone() })
                })
                .collect(),
        };
        let is_long = text.contains(['\n', '\r'])
            || text.len() > LINE_BYTES
            || notes.string_type == "richText"
            || self.is_system && LONG.contains(&&*template.name);
        let (mode, example) = match template.kind {
            FieldType::Int => (Some("numeric"), Some("A whole number")),
            FieldType::Double => (Some("decimal"), Some("A number")),
            FieldType::Datetime => (None, Some("2030-01-31, or 2030-01-31T09:00:00Z")),
            _ => (None, None),
        };
        let suggestions = (!notes.string_values.is_empty()).then(|| format!("{place}.values"));
        html! {
            @if matches!(template.kind, FieldType::Bool | FieldType::Enum) {
                select id=(place) name=(place) aria-label=(words) required[required] autofocus[focus]
                    aria-invalid=[invalid] aria-describedby=[why] {
                    option value="" { @if self.is_system && template.name == "contentType" { "Plain text" } @else { "—" } }
                    @for (value, words) in choices { option value=(value) selected[value == text] { (words) } }
                }
            } @else if is_long {
                textarea id=(place) name=(place) aria-label=(words) required[required] autofocus[focus]
                    aria-invalid=[invalid] aria-describedby=[why] { "\n" (text) }
            } @else {
                input id=(place) name=(place) value=(text) aria-label=(words) required[required] autofocus[focus]
                    aria-invalid=[invalid] aria-describedby=[why] inputmode=[mode] placeholder=[example]
                    list=[&suggestions] autocomplete="off";
                @if let Some(id) = &suggestions {
                    datalist id=(id) { @for value in &notes.string_values { option value=(value) {} } }
                }
            }
        }
    }
}
