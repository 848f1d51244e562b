//! The Insights tab: generating, and what is published.

mod descriptions;
mod queries;
mod run;

use maud::{Markup, html};
use serde_json::{Value, json};
use tributary_catalog::{Permission, Verb};
use tributary_model::{AspectKey, Role};

use super::entry::Subject;
use super::frame::Done;
use super::icons::Icon;
use super::widgets::{empty, hidden};
use super::{Address, aspects};
use crate::http::Result;

fn address(subject: &Subject<'_>) -> Address {
    subject.address().with("tab", "insights")
}

pub(super) fn tab(subject: &Subject<'_>) -> Result<Markup> {
    let run = run::Shown::find(subject)?;
    let is_published = ["descriptions", "queries"].iter().any(|id| subject.aspect(id).is_some());
    let may_generate = subject.may(Permission::DataScans(Verb::Create))
        && subject.may(Permission::DataScans(Verb::Run));
    let what = match subject.role() {
        Some(Role::Table) => "this table and its columns, finds its joins,",
        _ => "this namespace and every table in it, finds their joins,",
    };
    Ok(html! {
        #insights data-live=[run.is_running().then_some("busy")] {
            .card.padded.generate {
                p.grow { "A run describes " (what) " and writes SQL to start from. What people wrote is kept." }
                @if may_generate {
                    form.actions method="post" action=(address(subject)) {
                        (hidden("about", "insights"))
                        button #preview name="do" value="preview" disabled[run.is_running()] { "Generate without publishing" }
                        @if subject.may(Permission::Entries(Verb::Update)) {
                            button.primary #publish name="do" value="publish" disabled[run.is_running()] { (Icon::Sparkle) "Generate and publish" }
                        }
                    }
                } @else {
                    p.hint { "Generating takes the role " code { "dataScanEditor" } "." }
                }
            }
            (run.state(subject))
            (run.link_to_preview(subject)?)
            @if let Some(preview) = run.preview() {
                (preview)
            } @else if is_published || subject.visit.query.given("query").is_some() {
                (descriptions::list(subject))
                (queries::list(subject))
            } @else if !run.is_running() {
                (empty(Icon::Sparkle, "No insights are published yet", "They come from names, types and keys, and from samples where the source allows them."))
            }
        }
    })
}

/// The visible data of an aspect that insights write.
fn published(subject: &Subject<'_>, id: &str) -> Value {
    subject.aspect(id).and_then(|data| data.read()).unwrap_or(json!({}))
}

fn is_user_managed(subject: &Subject<'_>, id: &str) -> bool {
    published(subject, id)["userManaged"] == true
}

fn managed_switch(subject: &Subject<'_>, id: &str) -> Markup {
    let is_on = is_user_managed(subject, id);
    html! {
        form method="post" action=(address(subject)) {
            (hidden("about", "insights")) (hidden("aspect", id))
            button.switch name="do" value=(if is_on { "release" } else { "manage" }) role="switch" aria-checked=(is_on)
                disabled[!subject.may(Permission::Entries(Verb::Update))] title="While this is on, runs change nothing here" { "User managed" }
        }
    }
}

pub(super) fn act(subject: Subject<'_>) -> Result<Address> {
    let visit = subject.visit;
    let here = address(&subject);
    match (visit.action(), visit.form.get("aspect")) {
        (action @ ("publish" | "preview"), _) => {
            let name = subject.name;
            Ok(here
                .with("scan", subject.into_service().request_insights(name, action == "publish")?))
        }
        (action @ ("manage" | "release"), id @ ("queries" | "descriptions")) => {
            let mut data = published(&subject, id);
            data["userManaged"] = (action == "manage").then_some(true).into();
            aspects::write(subject, &AspectKey::system(id), Some(&data))?;
            Ok(here.after(Done::Saved).at(id))
        }
        ("correct", _) => descriptions::act(subject),
        _ => queries::act(subject),
    }
}
