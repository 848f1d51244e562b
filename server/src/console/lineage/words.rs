//! How the kinds and the origins of edges are named, and how their wires look.

use maud::{Markup, Render, html};
use tributary_catalog::{Edge, EdgeOrigin};
use tributary_model::{EdgeKind, OriginKind};

use super::Traced;
use super::chart::{EntryCard, Way};
use crate::console::widgets::{counted, number};

#[derive(PartialEq)]
pub(super) struct WireLook {
    pub(super) class: &'static str,
    /// Empty for a plain edge between tables, which needs no word.
    pub(super) label: &'static str,
    pub(super) meaning: &'static str,
}

pub(super) static LOOKS: [WireLook; 7] = [
    WireLook { class: "copied", label: "Copy", meaning: "It has the same values." },
    WireLook {
        class: "transformed",
        label: "Transform",
        meaning: "It is computed from the values of one row.",
    },
    WireLook {
        class: "aggregated",
        label: "Aggregate",
        meaning: "It is computed from the values of many rows.",
    },
    WireLook {
        class: "indirect",
        label: "Indirect",
        meaning: "The column only filters, joins, groups or orders the rows.",
    },
    WireLook {
        class: "whole",
        label: "Whole table",
        meaning: "Either it is unknown which columns are used, or all of them are affected.",
    },
    WireLook { class: "plain", label: "", meaning: "" },
    WireLook { class: "back", label: "Closes a cycle", meaning: "Data flows from right to left." },
];

/// The look of any wire that runs from right to left.
pub(super) static BACK: &WireLook = &LOOKS[6];

pub(super) fn look_of(edge: &Edge, subject: &Traced) -> &'static WireLook {
    let at = match (edge.kind, subject) {
        (EdgeKind::Copy, _) => 0,
        (EdgeKind::Transform, _) => 1,
        (EdgeKind::Aggregate, _) => 2,
        (EdgeKind::Indirect, _) => 3,
        (EdgeKind::Table, Traced::Column(_)) => 4,
        (EdgeKind::Table, Traced::Entry | Traced::Contents) => 5,
    };
    &LOOKS[at]
}

impl Render for WireLook {
    fn render(&self) -> Markup {
        html! { @if !self.label.is_empty() { span.badge.(self.class) title=(self.meaning) { (self.label) } } }
    }
}

/// Who says that there is an edge, in a few words.
pub(super) fn origin_words(origin: &EdgeOrigin) -> String {
    let leaf = origin.entry.id.leaf();
    match origin.kind {
        OriginKind::Person => "Added by a person".into(),
        OriginKind::Connector => format!("Declared by {}", origin.entry.group.short()),
        OriginKind::View => format!("SQL of {leaf}"),
        OriginKind::QueryHistory => "Query history".into(),
        OriginKind::Job => format!("Job {leaf}"),
    }
}

/// An edge's origins, with those that tell most first. A source's word adds nothing to the SQL of
/// the same entry, so it is left out.
pub(super) fn telling_origins(edge: &Edge) -> Vec<&EdgeOrigin> {
    let is_repeated = |origin: &EdgeOrigin| {
        let is_its_sql = |it: &EdgeOrigin| it.kind == OriginKind::View && it.entry == origin.entry;
        origin.kind == OriginKind::Connector && edge.origins.iter().any(is_its_sql)
    };
    edge.origins.iter().rev().filter(|origin| !is_repeated(origin)).collect()
}

/// The words of a link that shows what is hidden on one side of a card.
pub(super) fn more_of(card: &EntryCard, way: Way, hidden: usize) -> String {
    let hidden = number(hidden as u64);
    match way {
        Way::Up => format!("Show what {} comes from: {hidden} more", card.label),
        Way::Down => format!("Show what {} feeds: {hidden} more", card.label),
    }
}

/// `3 entries, 2 edges`.
pub(super) fn size(cards: usize, wires: usize) -> String {
    format!("{}, {}", counted(cards as u64, "entry"), counted(wires as u64, "edge"))
}
