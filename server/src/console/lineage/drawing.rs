//! A chart as SVG.

use std::fmt::Write;

use maud::{Markup, html};
use tributary_model::ColumnPath;

use super::chart::{Chart, EntryCard, Way, Wire};
use super::placement::{CARD_HEAD, CARD_ROW, CARD_ROWS, Placement, Slot};
use super::words::{BACK, LOOKS, WireLook, look_of, more_of};
use super::{Scene, lineage_tab};
use crate::console::graph::{CELLS, fitted};
use crate::console::icons::Icon;

/// A wire that runs back meets its cards this much lower, to be told from one that runs forward.
const BACK_DROP: f64 = 7.0;
/// How far a wire between two columns of one card bends out.
const BULGE: f64 = 34.0;
/// The width of a character in a card's second line.
const SMALL_CELL: f64 = 6.4;
/// Where a card's two lines of text start.
const TEXT_LEFT: f64 = 34.0;
/// A large chart opens at this scale, and not whole.
const READABLE_SCALE: f64 = 0.75;

pub(super) fn draw(scene: &Scene<'_>, placement: &Placement) -> Markup {
    let chart = scene.chart;
    html! {
        svg viewBox={ "0 0 " (placement.width) " " (placement.height) } tabindex="0" role="group" data-readable=(READABLE_SCALE)
            aria-label="Graph of lineage. The arrow keys pan, and plus and minus zoom. Its edges are also listed below." {
            defs { @for look in &LOOKS {
                marker id=(look.class) class=(look.class) viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9"
                    markerUnits="userSpaceOnUse" orient="auto" { path d="M0 1 10 5 0 9z" {} }
            } }
            @for (wire, lanes) in chart.wires.iter().zip(&placement.lanes) {
                @let path = path(chart, placement, wire, lanes);
                @let look = drawn_look(scene, placement, wire);
                // The list has the same links, in an order that suits a keyboard.
                a.edge.(look.class) href=(scene.here.clone().with("edge", &wire.id)) tabindex="-1"
                    data-from=(port_name(chart, wire.from, &wire.edge.from.column))
                    data-to=(port_name(chart, wire.to, &wire.edge.to.column))
                    aria-current=[(wire.id == scene.picked).then_some("true")] {
                    title { (chart.spelled(wire)) }
                    path.reach d=(path) {}
                    path.wire d=(path) marker-end={ "url(#" (look.class) ")" } {}
                }
            }
            @for at in 0..chart.cards.len() { (card(scene, at, &placement.slots[at])) }
        }
    }
}

/// Explains the wires that don't look plain.
pub(super) fn legend(scene: &Scene<'_>, placement: &Placement) -> Markup {
    let wires = &scene.chart.wires;
    let is_drawn =
        |look: &&WireLook| wires.iter().any(|it| drawn_look(scene, placement, it) == *look);
    html! {
        ul.legend { @for look in LOOKS.iter().filter(|look| !look.label.is_empty()).filter(is_drawn) {
            li title=(look.meaning) { svg class=(look.class) viewBox="0 0 26 8" aria-hidden="true" { path.wire d="M0 4h26" {} } (look.label) }
        } }
    }
}

fn runs_back(placement: &Placement, wire: &Wire) -> bool {
    placement.slots[wire.to].rank < placement.slots[wire.from].rank
}

fn drawn_look(scene: &Scene<'_>, placement: &Placement, wire: &Wire) -> &'static WireLook {
    if runs_back(placement, wire) { BACK } else { look_of(&wire.edge, scene.subject) }
}

/// What the script calls a card, `3`, or one of its rows, `3.1`.
fn port_name(chart: &Chart, card: usize, column: &ColumnPath) -> String {
    match chart.cards[card].rows.iter().position(|row| row == column) {
        Some(row) => format!("{card}.{row}"),
        None => card.to_string(),
    }
}

fn path(chart: &Chart, placement: &Placement, wire: &Wire, lanes: &[usize]) -> String {
    let is_back = runs_back(placement, wire);
    let drop = if is_back { BACK_DROP } else { 0.0 };
    // Where the wire comes to a slot, and where it leaves it.
    let sides = |slot: usize| {
        let Slot { x, width, .. } = placement.slots[slot];
        if is_back { [x + width, x] } else { [x, x + width] }
    };
    let mut x = sides(wire.from)[1];
    let mut y = placement.port(chart, wire.from, &wire.edge.from.column) + drop;
    let end = placement.port(chart, wire.to, &wire.edge.to.column) + drop;
    let mut path = format!("M{x} {y}");
    if wire.from == wire.to {
        return format!("{path}c{BULGE} 0 {BULGE} {rise} 0 {rise}", rise = end - y);
    }
    let passed = lanes.iter().map(|lane| (sides(*lane), placement.slots[*lane].middle));
    for ([entry, exit], height) in passed.chain([([sides(wire.to)[0]; 2], end)]) {
        let middle = (x + entry) / 2.0;
        let _ = write!(path, "C{middle} {y} {middle} {height} {entry} {height}");
        if exit != entry {
            let _ = write!(path, "H{exit}");
        }
        x = exit;
        y = height;
    }
    path
}

fn card(scene: &Scene<'_>, at: usize, slot: &Slot) -> Markup {
    let card = &scene.chart.cards[at];
    let is_own = scene.own_card() == Some(at);
    let is_last_opened = Way::BOTH.iter().any(|way| card.opener(*way) == scene.last_opened);
    let is_heart = is_last_opened || is_own && scene.last_opened.is_empty();
    let small_cells = ((slot.width - TEXT_LEFT - 6.0) / SMALL_CELL) as usize;
    let unlisted = card.rows.len().saturating_sub(CARD_ROWS);
    html! {
        g.node.own[is_own] data-port=(at) data-name={ (card.label) " " (card.name.dotted()) } data-heart[is_heart]
            transform={ "translate(" (slot.x) " " (slot.top()) ")" } {
            rect.body width=(slot.width) height=(slot.height) rx="8" {}
            a href=(lineage_tab(&card.name)) autofocus[is_last_opened && scene.picked.is_empty()] {
                title { (card.title) " (" (card.type_id) ")" }
                rect.head x="1" y="1" width=(slot.width - 2.0) height=(CARD_HEAD - 2.0) rx="7" {}
                path.icon d=(card.icon().strokes()) transform="translate(11 13)" {}
                text.label x=(TEXT_LEFT) y="19" { (fitted(&card.label, CELLS)) }
                text.within x=(TEXT_LEFT) y="33" { (fitted(&second_line(card), small_cells)) }
            }
            @for (row, column) in card.rows.iter().enumerate().take(CARD_ROWS) {
                @let top = CARD_HEAD + CARD_ROW * row as f64;
                @let address = card.address(column).map(|page| page.with("tab", "lineage"));
                a.row.followed[is_own && scene.subject.follows(column)] href=[address] data-port={ (at) "." (row) } {
                    title { (card.title) "@" (column) }
                    rect x="1" y=(top) width=(slot.width - 2.0) height=(CARD_ROW - 1.0) rx="6" {}
                    text x="12" y=(top + 15.0) { (fitted(column.as_str(), CELLS)) }
                }
            }
            @if unlisted > 0 { text x="12" y=(slot.height - 7.0) { "and " (unlisted) " more" } }
            @if card.has_unresolved_links {
                a.warning href="#unresolved" {
                    title { (card.label) " has unresolved links" }
                    circle cx=(slot.width - 22.0) cy="0" r="9" {}
                    path.icon d=(Icon::Warning.strokes()) transform={ "translate(" (slot.width - 28.0) " -6.5) scale(.75)" } {}
                }
            }
            @for way in Way::BOTH { (expander(scene, card, way, slot)) }
        }
    }
}

/// `+N` on one side of a card, if not all of that side is shown.
fn expander(scene: &Scene<'_>, card: &EntryCard, way: Way, slot: &Slot) -> Markup {
    let Some(hidden) = card.hidden.get(&way) else { return html! {} };
    let words = format!("+{hidden}");
    let width = 12.0 + 7.0 * words.len() as f64;
    let left = if way == Way::Up { 6.0 - width } else { slot.width - 6.0 };
    html! {
        a.expand href=(scene.more_address(card, way)) {
            title { (more_of(card, way, *hidden)) }
            rect x=(left) y=(CARD_HEAD / 2.0 - 9.5) width=(width) height="19" rx="9.5" {}
            text x=(left + width / 2.0) y=(CARD_HEAD / 2.0 + 4.0) { (words) }
        }
    }
}

/// An entry's source, and then the namespace of a table or the type of anything else.
fn second_line(card: &EntryCard) -> String {
    let source = card.name.group.short();
    match (&*card.type_id, &card.name.names()[..]) {
        ("table" | "view" | "generic", [.., namespace, _]) => format!("{source} · {namespace}"),
        ("table" | "view" | "generic", _) => source.into(),
        (type_id, _) => format!("{source} · {type_id}"),
    }
}
