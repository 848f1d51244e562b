//! A run of insights on the tab: its progress, how it ended, and what it found without publishing.

use maud::{Markup, html};
use tributary_model::Join;
use tributary_service::{Documentation, ErrorKind, FoundJoin, RequestedInsights};

use super::descriptions::described;
use super::{address, queries};
use crate::console::entry::Subject;
use crate::console::graph;
use crate::console::widgets::{Tone, notice, section, sentence, table, time};
use crate::http::Result;

const JOINS: usize = 500;

pub(super) enum Shown {
    None,
    Expired,
    Run(String, Box<RequestedInsights>),
}

fn join_row(found: &FoundJoin) -> Markup {
    let FoundJoin { source, target, origin, confidence, evidence } = found;
    let join = Join {
        confidence: serde_json::Number::from_f64(*confidence),
        evidence: Some(evidence.clone()),
        ..Join::new(source.columns.clone(), target.columns.clone(), *origin)
    };
    html! {
        tr {
            td.name { (graph::condition(&join, [&source.table.id.leaf(), &target.table.id.leaf()])) }
            td { (graph::kind(&join)) }
            td.wide.muted { (evidence.join(" ")) }
        }
    }
}

impl Shown {
    /// The one that the address names, or else one that is under way.
    pub(super) fn find(subject: &Subject<'_>) -> Result<Self> {
        let service = &subject.visit.service;
        let id = match subject.visit.query.given("scan") {
            Some(named) => Some(named.into()),
            None => service.insights_under_way(subject.name)?,
        };
        let Some(id) = id else { return Ok(Self::None) };
        match service.requested_insights(subject.name, &id) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::Expired),
            found => Ok(Self::Run(id, Box::new(found?))),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self, Self::Run(_, run) if run.percent.is_some())
    }

    pub(super) fn state(&self, subject: &Subject<'_>) -> Markup {
        let (id, run) = match self {
            Self::None => return html! {},
            Self::Expired => {
                return notice(
                    Tone::Doubtful,
                    "That run is no longer kept. This is what is published.",
                );
            }
            Self::Run(id, run) => (id, run),
        };
        let lines = html! { @for line in run.message.lines() { p { (sentence(line)) } } };
        html! {
            @if let Some(percent) = run.percent {
                .card.padded.progress role="status" {
                    a.unlinked href=(address(subject).with("scan", id)) { (if run.publishes { "Generating and publishing…" } else { "Generating…" }) }
                    progress max="100" value=[(percent > 0).then_some(percent)] aria-label="Progress" {}
                }
            } @else if run.has_failed {
                (notice(Tone::Bad, html! { strong { "The run failed." } (lines) }))
            } @else {
                @if run.publishes {
                    (notice(Tone::Good, "The insights are published."))
                } @else if run.findings.is_some() {
                    (notice(Tone::Accent, html! { "This is a preview: nothing was published. " a href=(address(subject)) { "See what is published" } }))
                } @else {
                    (notice(Tone::Doubtful, sentence("reading a preview takes the role `dataScanDataViewer`.")))
                }
                @if !run.message.is_empty() { (notice(Tone::Doubtful, lines)) }
            }
        }
    }

    /// Leads back to the latest result that was not published, unless the page is about a run.
    pub(super) fn link_to_preview(&self, subject: &Subject<'_>) -> Result<Markup> {
        let latest = match self {
            Self::Run(..) => None,
            Self::None | Self::Expired => subject.visit.service.latest_preview(subject.name)?,
        };
        Ok(html! {
            @if let Some((id, ended)) = latest {
                (notice(Tone::Accent, html! {
                    "A run that ended " (time(ended)) " published nothing. "
                    a href=(address(subject).with("scan", id)) { "See what it found" }
                }))
            }
        })
    }

    pub(super) fn preview(&self) -> Option<Markup> {
        let Self::Run(_, run) = self else { return None };
        let Documentation { description, columns, queries, joins, .. } = run.findings.as_ref()?;
        let rows = html! { @for join in joins.iter().take(JOINS) { (join_row(join)) } };
        let list = html! {
            (table(&["Join", "Source", "Evidence"], rows))
            @if joins.len() > JOINS { p.hint { "These are the first " (JOINS) "." } }
        };
        Some(html! {
            (section("Description", "", described(html! { p.prose.verbatim { (description) } }, columns)))
            @if !queries.is_empty() { (section("Questions", "", queries::read_only(queries))) }
            @if !joins.is_empty() { (section(html! { "Joins " small { (joins.len()) } }, "", list)) }
        })
    }
}
