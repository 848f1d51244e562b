//! What one change did, as lines of a diff.

use maud::{Markup, html};
use serde_json::Value;
use tributary_catalog::Detail;
use tributary_model::{
    AspectChange, ChangeKind, Contrast, Join, LineageClaim, Passage, ValueChange,
};

use crate::console::graph;
use crate::console::widgets::{clipped, label, percent};

/// Of a value that came or went as a whole.
const VALUE_CHARACTERS: usize = 400;

pub(super) fn differences(detail: &Detail) -> Markup {
    let diff = &detail.diff;
    let aspects = diff.aspects.iter().filter(|it| !it.key.is_schema() || !it.fields.is_empty());
    html! {
        @if !diff.is_empty() {
            .diff {
                @for column in &diff.columns {
                    (line(column.change, html! {
                        "Column " strong.name { (column.column) } " " span.name { (column.data_type) }
                        @if let Some(old) = &column.previous_name { ", renamed from " span.name { (old) } }
                        (values(&column.fields))
                    }))
                }
                @if !diff.fields.is_empty() { (line(ChangeKind::Update, html! { "Its own fields" (values(&diff.fields)) })) }
                @for one in aspects { (aspect(one)) }
            }
        }
    }
}

fn aspect(change: &AspectChange) -> Markup {
    if change.key.aspect_type.is(LineageClaim::ASPECT) {
        return line(change.change, html! { "The lineage of its columns" });
    }
    let Some([went, came]) = change.joins() else {
        let what =
            html! { "Aspect " strong.name { (change.key.short()) } (values(&change.fields)) };
        return line(change.change, what);
    };
    html! {
        @for one in &went { (line(ChangeKind::Delete, join(one))) }
        @for one in &came { (line(ChangeKind::Create, join(one))) }
        @if went.is_empty() && came.is_empty() { (line(ChangeKind::Update, html! { "Its joins" })) }
    }
}

fn join(join: &Join) -> Markup {
    html! {
        "Join " span.name { (graph::condition(join, [&join.source.name, &join.target.name])) } " " (graph::kind(join))
        @if let Some(share) = join.confidence.as_ref().and_then(|it| it.as_f64()) { " " (percent(share)) " confidence" }
        @for words in join.description.iter().chain(join.evidence.iter().flatten()) { .muted { (words) } }
    }
}

fn line(kind: ChangeKind, what: Markup) -> Markup {
    let (class, sign, words) = match kind {
        ChangeKind::Create => ("added", "+", "Added"),
        ChangeKind::Update => ("changed", "~", "Changed"),
        ChangeKind::Delete => ("dropped", "−", "Dropped"),
    };
    html! { div class=(class) { span.sign role="img" aria-label=(words) { (sign) } div { (what) } } }
}

fn values(fields: &[ValueChange]) -> Markup {
    html! {
        @for ValueChange { field, from, to } in fields {
            .value { span.muted { (label(field)) ": " } (old_and_new(&text(from), &text(to))) }
        }
    }
}

/// Where both have text in common, what differs is marked.
fn old_and_new(old: &str, new: &str) -> Markup {
    let passages = Contrast::new(old, new).passages();
    let side = |at: usize| {
        html! {
            @for passage in &passages {
                @match passage {
                    Passage::Shared(text) => { (text) }
                    Passage::Changed(sides) if passages.len() == 1 => { (clipped(sides[at], VALUE_CHARACTERS)) }
                    Passage::Changed(sides) => { @if !sides[at].is_empty() { mark { (sides[at]) } } }
                }
            }
        }
    };
    html! {
        @if !old.is_empty() { del { (side(0)) } " " }
        @if !new.is_empty() { ins { (side(1)) } }
    }
}

/// A value in words, with none of JSON's punctuation.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let separator = if items.iter().any(Value::is_object) { "; " } else { ", " };
            items.iter().map(text).collect::<Vec<_>>().join(separator)
        }
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(name, value)| format!("{name}: {}", text(value)));
            pairs.collect::<Vec<_>>().join(", ")
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
