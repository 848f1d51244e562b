//! The first tab of a column.

use maud::{Markup, Render, html};
use serde_json::Value;
use tributary_model::{AspectKey, Schema};

use super::columns::{Marks, profiles, sensitivity_chip, shares};
use super::{Subject, description, terms};
use crate::console::aspects;
use crate::console::widgets::{bar, facts, label, number, percent, said, section};

pub(super) fn overview(subject: &Subject<'_>) -> Markup {
    let schema =
        subject.aspect("schema").and_then(|data| data.read::<Schema<'_>>()).unwrap_or_default();
    let Some((path, field)) =
        schema.flattened().into_iter().find(|(path, _)| *path == subject.column)
    else {
        return html! {};
    };
    let (marks, profiles) = (Marks::new(subject, &schema), profiles(subject));
    let code = |text: &str| said(text).map(|text| html! { span.name { (text) } });
    let own = [
        ("Type", code(&field.data_type)),
        ("Mode", said(&label(&field.mode))),
        ("Default", field.default_value.as_deref().and_then(code)),
        ("Key", marks.key_of(&path).cloned()),
        ("Refers to", marks.chips_of(&path)),
        ("Personal data", sensitivity(subject)),
    ];
    let notes = field.annotations.iter().map(|(key, value)| (key.as_str(), said(value)));
    html! {
        (facts(own.into_iter().chain(notes)))
        (description(subject, &field.description))
        @if let Some(found) = profiles.get(&*field.name).filter(|_| !path.is_nested()) {
            (section("Profile", "", profile(found)))
        }
        (terms::list(subject))
        (aspects::list(subject))
    }
}

fn sensitivity(subject: &Subject<'_>) -> Option<Markup> {
    let key = AspectKey { path: subject.column.clone(), ..AspectKey::system("sensitivity") };
    let found = subject.details.entry.aspects.get(&key)?;
    Some(sensitivity_chip(&found.data, subject.address().at("aspects")))
}

fn profile(profile: &Value) -> Markup {
    let figure = |value: &Value| match value.as_f64() {
        Some(number) => Some(((number * 1000.0).round() / 1000.0).render()),
        None => value.as_str().map(Render::render),
    };
    let range = profile.get("numeric").unwrap_or(&profile["datetime"]);
    let length = &profile.get("string").unwrap_or(&profile["array"])["length"];
    let figures = [
        ("Least", &range["min"]),
        ("Median", &range["quartiles"][1]),
        ("Mean", &range["avg"]),
        ("Greatest", &range["max"]),
        ("Standard deviation", &range["stdDev"]),
        ("Shortest", &length["min"]),
        ("Mean length", &length["avg"]),
        ("Longest", &length["max"]),
    ];
    html! {
        .card.padded.profile {
            div { (shares(profile)) (facts(figures.map(|(words, value)| (words, figure(value))))) }
            @if let Some(top) = profile["topN"].as_array().filter(|top| !top.is_empty()) {
                div {
                    h3 { "Commonest values" }
                    .commonest { @for one in top {
                        @let (value, share) = (one["value"].as_str().unwrap_or_default(), one["ratio"].as_f64().unwrap_or(0.0));
                        span.name title=(value) { (value) }
                        (bar(value, share / top[0]["ratio"].as_f64().unwrap_or(1.0)))
                        span.muted { (percent(share)) " · " (number(one["count"].as_u64().unwrap_or(0))) }
                    } }
                }
            }
        }
    }
}
