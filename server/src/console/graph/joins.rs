//! Single joins: how each kind looks, its evidence, and people's verdicts.

use maud::{Markup, Render, html};
use tributary_catalog::{Permission, Reader, RejectedJoin, Verb};
use tributary_model::{ColumnPath, EntryName, InferenceSource, Join, JoinVerdict};

use super::{Edge, Graph};
use crate::console::frame::Done;
use crate::console::icons::Icon;
use crate::console::names::short_name;
use crate::console::widgets::{Tone, badge, bar, hidden, percent, section, table};
use crate::console::{Address, Visit};
use crate::http::Result;

/// How a join is known.
#[derive(PartialEq)]
pub(in crate::console) struct Kind {
    pub(in crate::console) class: &'static str,
    pub(in crate::console) label: &'static str,
    tone: Tone,
    meaning: &'static str,
}

/// In the order of [`InferenceSource`].
pub(super) static KINDS: [Kind; 4] = [
    Kind { class: "confirmed", label: "Confirmed", tone: Tone::Good, meaning: "A person says so." },
    Kind {
        class: "declared",
        label: "Declared",
        tone: Tone::Plain,
        meaning: "The source has a foreign key.",
    },
    Kind {
        class: "observed",
        label: "In queries",
        tone: Tone::Accent,
        meaning: "Queries or views use it.",
    },
    Kind {
        class: "inferred",
        label: "Inferred",
        tone: Tone::Doubtful,
        meaning: "It is inferred from names, types and values.",
    },
];

pub(in crate::console) fn kind(join: &Join) -> &'static Kind {
    &KINDS[join.strength() as usize]
}

impl Render for Kind {
    fn render(&self) -> Markup {
        badge(self.tone, self.label)
    }
}

/// `orders.customer_id → customers.id`, given what to call its tables.
pub(in crate::console) fn condition(join: &Join, tables: [&str; 2]) -> String {
    sides(join, tables).join(" → ")
}

fn sides(join: &Join, tables: [&str; 2]) -> [String; 2] {
    let side = |table: &str, fields: &[String]| match fields {
        [one] => format!("{table}.{one}"),
        _ => format!("{table} ({})", fields.join(", ")),
    };
    [side(tables[0], &join.source.fields), side(tables[1], &join.target.fields)]
}

pub(super) fn legend(graph: &Graph) -> Markup {
    let drawn = KINDS.iter().filter(|one| graph.edges.iter().any(|edge| kind(&edge.join) == *one));
    html! {
        ul.legend { @for one in drawn {
            li title=(one.meaning) { svg class=(one.class) viewBox="0 0 26 8" aria-hidden="true" { path.wire d="M0 4h26" {} } (one.label) }
        } }
    }
}

fn verdicts(reader: &Reader, ends: [&EntryName; 2], join: &Join, buttons: Markup) -> Markup {
    let may_link =
        |end: &&EntryName| reader.rights().may(Permission::Entries(Verb::Link), &end.group);
    html! {
        @if ends.iter().all(may_link) {
            form.actions method="post" {
                (hidden("about", "join")) (hidden("source", ends[0].to_string())) (hidden("target", ends[1].to_string()))
                @for (from, to) in join.source.fields.iter().zip(&join.target.fields) { (hidden("from", from)) (hidden("to", to)) }
                (buttons)
            }
        }
    }
}

pub(super) fn panel(
    reader: &Reader,
    graph: &Graph,
    edge: &Edge,
    here: &Address,
    is_picked: bool,
) -> Markup {
    let join = &edge.join;
    let [source, target] = edge.ends.map(|at| &graph.nodes[at]);
    let buttons = html! {
        @if join.strength() != InferenceSource::User { button.primary name="do" value="confirm" { (Icon::Check) "Confirm" } }
        @else { button name="do" value="unconfirm" title="A join that only a person claimed then goes" { "Undo the confirmation" } }
        button.danger name="do" value="reject" { "Reject" }
    };
    html! {
        aside.card.join id={ "join-" (edge.id) } hidden[!is_picked] tabindex="-1" aria-label="Join" {
            header {
                h3 { "Join" } (kind(join))
                .actions { a.button.quiet href=(here) data-join="" aria-label="Close" { (Icon::Close) } }
            }
            .pairing {
                @for node in [source, target] { a.title href=(Address::entry(&node.name)) { (node.label) } }
                @for (from, to) in join.source.fields.iter().zip(&join.target.fields) {
                    @for (node, field) in [(source, from), (target, to)] {
                        a.name.unlinked href=(Address::column(&node.name, &ColumnPath::of([field]))) { (field) }
                    }
                }
            }
            p { (kind(join).meaning) " " (join.description.as_deref().unwrap_or_default()) }
            @if let Some(share) = join.confidence.as_ref().and_then(|it| it.as_f64()) {
                .shares { (bar("Confidence", share)) span { (percent(share)) " confidence" } }
            }
            @if let Some(evidence) = join.evidence.as_ref().filter(|all| !all.is_empty()) {
                div { h4 { "Evidence" } ul.evidence { @for line in evidence { li { (line) } } } }
            }
            (verdicts(reader, [&source.name, &target.name], join, buttons))
        }
    }
}

pub(super) fn rejected(reader: &Reader, all: &[RejectedJoin]) -> Markup {
    let rows = html! {
        @for RejectedJoin { entries, columns } in all {
            @let (from, to) = columns.0.iter().cloned().unzip();
            @let join = Join::new(from, to, InferenceSource::User);
            tr {
                // A rejection holds in either direction.
                td.wide.name { (sides(&join, [&short_name(reader, &entries[0]), &short_name(reader, &entries[1])]).join(" ↔ ")) }
                td { (verdicts(reader, entries.each_ref(), &join, html! { button name="do" value="unreject" { "Restore" } })) }
            }
        }
    };
    html! { @if !all.is_empty() { #rejected { (section("Rejected joins", "", table(&["Join", "Action"], rows))) } } }
}

pub(in crate::console) fn judge(visit: &Visit) -> Result<Address> {
    let form = &visit.form;
    let (verdict, next) = match visit.action() {
        "confirm" => (JoinVerdict::Confirm, visit.here().after(Done::Confirmed)),
        "unconfirm" => (JoinVerdict::Unconfirm, visit.here().after(Done::Unconfirmed)),
        "reject" => (JoinVerdict::Reject, visit.here().without("join").after(Done::Rejected)),
        "unreject" => (JoinVerdict::Unreject, visit.here().after(Done::Restored)),
        _ => return Err(visit.unknown_action()),
    };
    let ends = [form.get("source").parse()?, form.get("target").parse()?];
    visit.service.judge_join(verdict, ends, [form.all("from").into(), form.all("to").into()])?;
    Ok(next)
}
