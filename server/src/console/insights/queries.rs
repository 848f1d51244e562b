//! Questions and their SQL: reading, editing, and saying whose each is.

use maud::{Markup, html};
use serde_json::json;
use tributary_catalog::{Permission, Verb};
use tributary_model::{AspectKey, SampleQuery};

use super::{address, managed_switch, published};
use crate::console::address::digest;
use crate::console::entry::Subject;
use crate::console::frame::Done;
use crate::console::icons::Icon;
use crate::console::visit::as_sent;
use crate::console::widgets::{
    Tone, badge, conflict, copy_button, hidden, link_button, section, text_area,
};
use crate::console::{Address, Visit, aspects, sql};
use crate::http::{Code, Result, Status};

const NEW: &str = "new";
const SOURCES: [(&str, &str, &str); 2] =
    [("AGENT", "Agent", "The next run may replace it"), ("USER", "User", "It outlasts every run")];

/// A run may reorder the list while someone edits, so a query is known by what it says.
fn id(query: &SampleQuery) -> String {
    let question = query.description.as_deref().unwrap_or_default();
    format!("q{}", digest(&json!([as_sent(question).trim(), as_sent(&query.sql)])))
}

fn source(query: &SampleQuery) -> &'static str {
    if query.source.as_deref() == Some("AGENT") { "AGENT" } else { "USER" }
}

fn all(subject: &Subject<'_>) -> Vec<SampleQuery> {
    subject.aspect("queries").map(SampleQuery::all_in).unwrap_or_default()
}

fn question(query: &SampleQuery, is_open: bool, mark: Markup, actions: Markup) -> Markup {
    html! {
        details.query id=(id(query)) open[is_open] {
            summary { span.grow { (query.description.as_deref().filter(|it| !it.is_empty()).unwrap_or("A query")) } (mark) }
            (sql::listing(&query.sql))
            .actions { (copy_button(&query.sql, "Copy SQL")) (actions) }
        }
    }
}

pub(super) fn read_only(queries: &[SampleQuery]) -> Markup {
    html! { .card.rows { @for query in queries { (question(query, false, html! {}, html! {})) } } }
}

pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let queries = all(subject);
    let may_edit = subject.may(Permission::Entries(Verb::Update));
    let edited = subject.visit.query.given("query").filter(|_| may_edit);
    let one = |query: &SampleQuery| {
        let mark = if source(query) == "AGENT" {
            badge(Tone::Accent, "Agent")
        } else {
            badge(Tone::Good, "User")
        };
        let actions = html! { @if may_edit { (actions(subject, query)) } };
        question(query, subject.visit.query.get("open") == id(query), mark, actions)
    };
    let actions = html! {
        (managed_switch(subject, "queries"))
        @if may_edit { (link_button(Icon::Plus, "Add a query", address(subject).with("query", NEW))) }
    };
    let content = html! {
        .card.rows {
            @for query in &queries {
                @if edited == Some(&id(query)) { (editor(subject, &queries, query)) } @else { (one(query)) }
            }
            @if edited.is_some_and(|edited| queries.iter().all(|query| id(query) != edited)) {
                (editor(subject, &queries, &SampleQuery::default()))
            } @else if queries.is_empty() {
                p.muted { "There are no queries." }
            }
        }
    };
    html! { #queries { (section("Questions", actions, content)) } }
}

fn actions(subject: &Subject<'_>, query: &SampleQuery) -> Markup {
    html! {
        a.button.quiet href=(address(subject).with("query", id(query))) { (Icon::Edit) "Edit" }
        form.sources method="post" action=(address(subject)) {
            (hidden("about", "insights")) (hidden("query", id(query)))
            span.muted { "Source" }
            .segments role="group" aria-label="Source" {
                @for (value, words, meaning) in SOURCES {
                    button name="source" value=(value) aria-pressed=(source(query) == value) title=(meaning) { (words) }
                }
            }
        }
    }
}

/// The queries that have come since a form was opened. One of them may be the other person's version.
fn newer(visit: &Visit, all: &[SampleQuery]) -> Markup {
    let known: Vec<_> = visit.form.get("known").split(' ').collect();
    let new: Vec<_> = all.iter().filter(|query| !known.contains(&id(query).as_str())).collect();
    html! {
        @for query in &new { p { (query.description.as_deref().unwrap_or_default()) } (sql::listing(&query.sql)) }
        @if new.is_empty() { p { "Nothing: it was removed." } }
    }
}

fn editor(subject: &Subject<'_>, all: &[SampleQuery], query: &SampleQuery) -> Markup {
    let visit = subject.visit;
    let is_new = query.sql.is_empty();
    html! {
        form.editor method="post" {
            (hidden("about", "insights")) (hidden("query", if is_new { NEW.into() } else { id(query) }))
            (hidden("known", all.iter().map(id).collect::<Vec<_>>().join(" ")))
            (conflict(visit, || newer(visit, all)))
            .field {
                label for="question" { "Question" }
                textarea.short #question name="question" autofocus { "\n" (visit.typed("question", query.description.as_deref().unwrap_or_default())) }
            }
            (text_area("sql", "SQL", visit.typed("sql", &query.sql), true))
            p.hint { "Once it is saved, it is a user's, and outlasts every run." }
            footer {
                button.primary name="do" value="save" { "Save" }
                a.button href=(address(subject).at("queries")) { "Cancel" }
                @if !is_new { button.danger name="do" value="remove" data-confirm=(if source(query) == "USER" { "Remove this query?" } else { "Remove this query? The next run may write it again, unless the questions are user managed." }) { "Remove" } }
            }
        }
    }
}

/// A query, after what a form says of it. The buttons for its source send no text.
fn edited(visit: &Visit, mut query: SampleQuery) -> Result<SampleQuery> {
    query.source = Some(visit.typed("source", "USER").into());
    if let Some(sql) = visit.changed("sql", &query.sql) {
        query.sql = sql.into();
    }
    let stored_question = query.description.as_deref().unwrap_or_default();
    if let Some(question) = visit.changed("question", stored_question) {
        query.description = Some(question.trim().to_owned()).filter(|it| !it.is_empty());
    }
    if query.sql.trim().is_empty() {
        return Err(Status::invalid("a query needs its SQL"));
    }
    Ok(query)
}

pub(super) fn act(subject: Subject<'_>) -> Result<Address> {
    let visit = subject.visit;
    let mut queries = all(&subject);
    let here = address(&subject);
    let wanted = visit.form.given("query").ok_or_else(|| visit.unknown_action())?;
    let place_of = |wanted: &str| queries.iter().position(|query| id(query) == wanted);
    // A form that is sent twice finds its own text saved, under a new id.
    let resent = edited(visit, SampleQuery::default()).ok().filter(|_| visit.action() == "save");
    let place = place_of(wanted).or_else(|| place_of(&id(&resent?)));
    let saved =
        |query: &SampleQuery| here.clone().with("open", id(query)).after(Done::Saved).at(id(query));
    let next = match (visit.action(), place) {
        ("remove", Some(at)) => {
            queries.remove(at);
            here.clone().after(Done::Removed).at("queries")
        }
        (_, Some(at)) => {
            let query = edited(visit, queries[at].clone())?;
            if place_of(&id(&query)).is_some_and(|other| other != at) {
                return Err(Status::invalid(
                    "another query has the same question and SQL; change one of them, or remove this query",
                ));
            }
            queries[at] = query;
            saved(&queries[at])
        }
        ("save", None) if wanted == NEW => {
            let sql_dialect = queries.first().and_then(|query| query.sql_dialect.clone());
            let new = edited(visit, SampleQuery { sql_dialect, ..SampleQuery::default() })?;
            let next = saved(&new);
            queries.push(new);
            next
        }
        (action, None) => {
            let advice = if action == "save" { "; save again to add yours" } else { "" };
            let why = format!("that query has changed or gone since the page was loaded{advice}");
            return Err(Status::new(Code::Aborted, why));
        }
    };
    let mut data = published(&subject, "queries");
    data["queries"] = json!(queries);
    aspects::write(subject, &AspectKey::system("queries"), Some(&data)).map(|()| next)
}
