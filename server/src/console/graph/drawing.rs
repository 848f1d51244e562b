//! A graph as SVG: a card for each table with its joined columns, and a wire for each join.

use std::fmt::Write;

use maud::{Markup, html};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::joins::{KINDS, kind};
use super::layout::{CELLS, Card, HEAD, LOOP, Layout, ROW, ROWS};
use super::{Edge, Graph, MOST_TABLES, Node, digest};
use crate::console::Address;
use crate::console::widgets::counted;

impl Card<'_> {
    /// Where a wire meets a column, on the side that faces `towards`.
    fn port(&self, column: Option<&String>, towards: f64) -> (f64, f64) {
        let row = self.columns.iter().position(|name| Some(*name) == column.map(String::as_str));
        let x = if towards < self.x { self.x } else { self.x + self.width };
        (x, self.y + HEAD + 3.0 + ROW * (row.unwrap_or(0).min(ROWS) as f64 + 0.5))
    }
}

pub(super) fn draw(graph: &Graph, here: &Address, picked: &str) -> Markup {
    let layout = Layout::new(graph);
    let (width, height) = layout.size();
    let Layout { cards, bends } = layout;
    html! {
        svg viewBox=(format!("0 0 {width:.0} {height:.0}")) tabindex="0" role="group"
            aria-label="Graph of joins. The arrow keys pan, and plus and minus zoom." {
            defs { @for one in &KINDS {
                marker id=(one.class) class=(one.class) viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9"
                    markerUnits="userSpaceOnUse" orient="auto" { path d="M0 1 10 5 0 9z" {} }
            } }
            @for (edge, bends) in graph.edges.iter().zip(&bends) {
                @let (path, kind) = (wire(edge, &cards, bends), kind(&edge.join));
                a.edge.(kind.class) href=(here.clone().with("join", &edge.id)) data-join=(edge.id)
                    data-ends={ (edge.ends[0]) " " (edge.ends[1]) } aria-current=[(edge.id == picked).then_some("true")] {
                    title { (graph.condition(edge)) " (" (kind.label) ")" }
                    path.reach d=(path) {}
                    path.wire d=(path) marker-end={ "url(#" (kind.class) ")" } {}
                }
            }
            @for (at, (node, card)) in graph.nodes.iter().zip(&cards).enumerate() {
                (table(at, node, card, (graph.nodes.len() < MOST_TABLES).then_some(here)))
            }
        }
    }
}

fn wire(Edge { ends, join, .. }: &Edge, cards: &[Card<'_>], bends: &[(f64, f64)]) -> String {
    let [source, target] = ends.map(|at| &cards[at]);
    let start = source.port(join.source.fields.first(), target.x);
    let end = target.port(join.target.fields.first(), source.x);
    let mut path = format!("M{} {}", start.0, start.1);
    let mut from = start;
    if source.x == target.x {
        return format!("{path}c{LOOP} 6 {LOOP} {rise} 0 {rise}", rise = end.1 - start.1 - 2.0);
    }
    let across = source.width.copysign(end.0 - start.0);
    let entries = bends.iter().map(|(x, y)| ((x - across / 2.0, *y), across));
    for ((x, y), level) in entries.chain([(end, 0.0)]) {
        let middle = (from.0 + x) / 2.0;
        let _ = write!(path, "C{middle:.0} {:.0} {middle:.0} {y:.0} {x:.0} {y:.0}", from.1);
        if level != 0.0 {
            let _ = write!(path, "h{level}");
        }
        from = (x + level, y);
    }
    path
}

/// A name that fits so many cells. A long one loses its middle, as such names often differ only at the end.
pub(in crate::console) fn fitted(name: &str, cells: usize) -> String {
    fn half(characters: impl Iterator<Item = char>, cells: usize) -> Vec<char> {
        let mut used = 0;
        let fits = |character: &char| {
            used += character.width().unwrap_or(1);
            used < cells / 2
        };
        characters.take_while(fits).collect()
    }
    if name.width() <= cells {
        return name.into();
    }
    let start = half(name.chars(), cells);
    let end = half(name.chars().rev(), cells);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// With the page's address, it offers the tables that are not shown.
fn table(at: usize, node: &Node, card: &Card<'_>, here: Option<&Address>) -> Markup {
    let rest = card.columns.len().saturating_sub(ROWS);
    let rows = card.columns.iter().take(ROWS).map(|name| fitted(name, CELLS));
    let rows = rows.chain((rest > 0).then(|| format!("and {rest} more")));
    html! {
        g.node.own[node.is_own] data-node=(at) transform={ "translate(" (card.x) " " (card.y) ")" } {
            rect.body width=(card.width) height=(card.height) rx="8" {}
            a href=(Address::entry(&node.name)) {
                title { (node.name.dotted()) }
                rect.head x="1" y="1" width=(card.width - 2.0) height=(HEAD - 2.0) rx="7" {}
                text.label x="12" y="21" { (fitted(&node.label, CELLS)) }
            }
            @for (row, name) in rows.enumerate() { text x="12" y=(HEAD + 18.0 + ROW * row as f64) { (name) } }
            @if let Some(here) = here.filter(|_| node.hidden > 0) {
                a.expand href=(here.clone().and("open", digest(&node.name))) {
                    title { "Show more of what " (node.label) " joins: " (counted(node.hidden as u64, "table")) " not shown" }
                    rect x=(card.width - 36.0) y="-10" width="44" height="19" rx="9.5" {}
                    text x=(card.width - 14.0) y="3.5" { "+" (node.hidden) }
                }
            }
        }
    }
}
