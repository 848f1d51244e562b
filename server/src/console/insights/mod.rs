//! The Insights tab: generating, and what is published.

mod queries;
mod run;

use maud::{Markup, Render, html};
use serde_json::{Value, json};
use tributary_model::{AspectKey, ColumnPath, Role, Writer, described_columns};

use super::entry::Subject;
use super::frame::Done;
use super::icons::Icon;
use super::widgets::{empty, hidden, link_button, section, table};
use super::{Address, aspects, prose};
use crate::http::Result;

fn address(subject: &Subject<'_>) -> Address {
    subject.address().with("tab", "insights")
}

pub(super) fn tab(subject: &Subject<'_>) -> Result<Markup> {
    let run = run::Shown::find(subject)?;
    let is_published = ["descriptions", "queries"].iter().any(|id| subject.aspect(id).is_some());
    let may_generate = subject.may("datascans", "create") && subject.may("datascans", "run");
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
                        @if subject.may("entries", "update") {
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
                (description(subject))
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

fn managed_switch(subject: &Subject<'_>, id: &str) -> Markup {
    let is_on = published(subject, id)["userManaged"] == true;
    html! {
        form method="post" action=(address(subject)) {
            (hidden("about", "insights")) (hidden("aspect", id))
            button.switch name="do" value=(if is_on { "release" } else { "manage" }) role="switch" aria-checked=(is_on)
                disabled[!subject.may("entries", "update")] title="While this is on, runs change nothing here" { "User managed" }
        }
    }
}

/// What insights wrote, and above it what people wrote of the same table or column.
fn description(subject: &Subject<'_>) -> Markup {
    let Some(data) = subject.aspect("descriptions") else { return html! {} };
    let texts = |path: &ColumnPath| {
        let mut all = subject.descriptions.of(path, "");
        all.retain(|one| one.writer != Writer::Source);
        all
    };
    let own = texts(&ColumnPath::default());
    let columns = described_columns(data).into_keys().filter(|path| !path.is_entry());
    let columns: Vec<_> =
        columns.map(|path| (path.to_string(), prose::descriptions(&texts(&path)))).collect();
    let is_written = own.iter().any(|one| one.writer == Writer::Person);
    let actions = html! {
        (managed_switch(subject, "descriptions"))
        @if subject.may("entries", "update") {
            (link_button(Icon::Edit, if is_written { "Edit your own" } else { "Write your own" }, address(subject).with("edit", "overview")))
        }
    };
    html! { #descriptions { (section("Description", actions, described(prose::descriptions(&own), &columns))) } }
}

fn described(own: Markup, columns: &[(String, impl Render)]) -> Markup {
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

pub(super) fn act(subject: &Subject<'_>) -> Result<Address> {
    let visit = subject.visit;
    match (visit.action(), visit.form.get("aspect")) {
        (action @ ("publish" | "preview"), _) => {
            let id = run::start(subject, action == "publish")?;
            Ok(address(subject).with("scan", id))
        }
        (action @ ("manage" | "release"), id @ ("queries" | "descriptions")) => {
            let mut data = published(subject, id);
            data["userManaged"] = (action == "manage").then_some(true).into();
            aspects::write(subject, &AspectKey::system(id), Some(&data))?;
            Ok(address(subject).after(Done::Saved).at(id))
        }
        _ => queries::act(subject),
    }
}
