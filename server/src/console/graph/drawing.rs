//! A graph as SVG: a card for each table with its joined columns, and a wire for each join.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use dagre::graph::GraphOptions;
use dagre::{Acyclicer, EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use maud::{Markup, html};

use super::joins::{KINDS, kind};
use super::{Edge, Graph, MOST_TABLES, Node, digest};
use crate::console::Address;
use crate::console::widgets::{clipped, counted};

const HEAD: f64 = 32.0;
const ROW: f64 = 22.0;
/// How far a wire bends out that returns to its own table.
const LOOP: f64 = 44.0;
/// So many tables fit above one another.
const RANK: usize = 6;
const ROWS: usize = 10;
const CHARACTERS: usize = 26;
/// About how wide a character is.
const CHARACTER: f64 = 7.5;

struct Card<'a> {
    columns: Vec<&'a str>,
    /// The same for all, so that wires can pass straight through a rank.
    width: f64,
    height: f64,
    x: f64,
    y: f64,
}

impl Card<'_> {
    /// Where a wire meets a column, on the side that faces `towards`.
    fn port(&self, column: Option<&String>, towards: f64) -> (f64, f64) {
        let row = self.columns.iter().position(|name| Some(*name) == column.map(String::as_str));
        let x = if towards < self.x { self.x } else { self.x + self.width };
        (x, self.y + HEAD + 3.0 + ROW * (row.unwrap_or(0).min(ROWS) as f64 + 0.5))
    }
}

pub(super) fn draw(graph: &Graph, here: &Address, picked: &str) -> Markup {
    let mut cards: Vec<_> = (0..graph.nodes.len()).map(|at| card(graph, at)).collect();
    let names = cards.iter().flat_map(|card| card.columns.iter().copied());
    let lengths =
        names.chain(graph.nodes.iter().map(|node| &*node.label)).map(|it| it.chars().count());
    let widest = lengths.max().unwrap_or(0).clamp(12, CHARACTERS + 1) as f64 * CHARACTER + 26.0;
    cards.iter_mut().for_each(|card| card.width = widest.round());
    let bends = place(graph, &mut cards);
    untangle(graph, &mut cards, &bends);
    let width = cards.iter().map(|card| card.x + card.width + LOOP).fold(0.0, f64::max);
    let lowest =
        cards.iter().map(|card| card.y + card.height).chain(bends.iter().flatten().map(|it| it.1));
    let height = lowest.fold(0.0, f64::max) + LOOP / 2.0;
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

fn card(graph: &Graph, at: usize) -> Card<'_> {
    let mut columns = Vec::new();
    for end in [0, 1] {
        for Edge { join, .. } in graph.edges.iter().filter(|edge| edge.ends[end] == at) {
            for name in &[&join.source, &join.target][end].fields {
                if !columns.contains(&name.as_str()) {
                    columns.push(name.as_str());
                }
            }
        }
    }
    let rows = columns.len().min(ROWS + 1) as f64;
    Card {
        columns,
        width: 0.0,
        height: HEAD + if rows > 0.0 { rows * ROW + 6.0 } else { 0.0 },
        x: 0.0,
        y: 0.0,
    }
}

/// The tables to put on the far side of the only one that they join, as too many stand before it.
fn turned(graph: &Graph) -> BTreeSet<usize> {
    let pairs: BTreeSet<[usize; 2]> = graph.edges.iter().map(|edge| edge.ends).collect();
    let is_leaf = |at: &usize| pairs.iter().filter(|pair| pair.contains(at)).count() == 1;
    let surplus = |hub: usize| {
        let before: Vec<_> =
            pairs.iter().filter(|pair| pair[1] == hub).map(|pair| pair[0]).collect();
        let after = pairs.iter().filter(|pair| pair[0] == hub).count();
        let half = if before.len() > RANK { before.len().saturating_sub(after) / 2 } else { 0 };
        before.into_iter().filter(is_leaf).take(half)
    };
    (0..graph.nodes.len()).flat_map(surplus).collect()
}

/// Puts the cards in ranks from left to right, and gives where each wire passes through a rank.
fn place(graph: &Graph, cards: &mut [Card<'_>]) -> Vec<Vec<(f64, f64)>> {
    let mut layers = dagre::graph::Graph::with_options(GraphOptions {
        directed: true,
        multigraph: true,
        compound: false,
    });
    for (at, card) in cards.iter().enumerate() {
        layers.set_node(
            at.to_string(),
            Some(NodeLabel { width: card.width, height: card.height, ..NodeLabel::default() }),
        );
    }
    let turned = turned(graph);
    let ends = |Edge { ends: [source, target], .. }: &Edge| {
        if turned.contains(source) { [target, source] } else { [source, target] }
            .map(usize::to_string)
    };
    for edge in graph.edges.iter().filter(|edge| edge.ends[0] != edge.ends[1]) {
        let [source, target] = ends(edge);
        layers.set_edge(source, target, Some(EdgeLabel::default()), Some(&edge.id));
    }
    let options = LayoutOptions {
        rankdir: RankDir::LR,
        nodesep: 26.0,
        edgesep: 8.0,
        ranksep: 70.0,
        acyclicer: Some(Acyclicer::Greedy),
        marginx: LOOP / 2.0,
        marginy: LOOP / 2.0,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut layers, Some(options));
    for (at, card) in cards.iter_mut().enumerate() {
        let (x, y) =
            layers.node(&at.to_string()).and_then(|node| node.x.zip(node.y)).unwrap_or_default();
        (card.x, card.y) = ((x - card.width / 2.0).round(), (y - card.height / 2.0).round());
    }
    let bends = |edge: &Edge| {
        let [source, target] = ends(edge);
        let points = layers.edge(&source, &target, Some(&edge.id)).map_or(&[][..], |it| &it.points);
        // Between its two ends, the points are in a gap and in a rank by turns.
        let inner = &points[..points.len().saturating_sub(1)];
        inner.iter().skip(2).step_by(2).map(|point| (point.x, point.y)).collect()
    };
    graph.edges.iter().map(bends).collect()
}

/// Puts the columns that refer in the order of where their wires go, so that those don't cross.
fn untangle(graph: &Graph, cards: &mut [Card<'_>], bends: &[Vec<(f64, f64)>]) {
    let mut heights = BTreeMap::new();
    for (Edge { ends, join, .. }, bends) in graph.edges.iter().zip(bends) {
        let height = bends.first().map_or(cards[ends[1]].y + HEAD, |bend| bend.1) as i64;
        for name in &join.source.fields {
            heights.entry((ends[0], name.as_str())).or_insert(height);
        }
        heights.extend(join.target.fields.iter().map(|key| ((ends[1], key.as_str()), i64::MIN)));
    }
    for (at, card) in cards.iter_mut().enumerate() {
        card.columns.sort_by_key(|name| heights.get(&(at, *name)));
    }
}

fn wire(Edge { ends, join, .. }: &Edge, cards: &[Card<'_>], bends: &[(f64, f64)]) -> String {
    let [source, target] = ends.map(|at| &cards[at]);
    let (start, end) = (
        source.port(join.source.fields.first(), target.x),
        target.port(join.target.fields.first(), source.x),
    );
    let (mut path, mut from) = (format!("M{} {}", start.0, start.1), start);
    if ends[0] == ends[1] {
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

/// With the page's address, it offers the tables that are not shown.
fn table(at: usize, node: &Node, card: &Card<'_>, here: Option<&Address>) -> Markup {
    let rest = card.columns.len().saturating_sub(ROWS);
    let rows = card.columns.iter().take(ROWS).map(|name| clipped(name, CHARACTERS));
    let rows = rows.chain((rest > 0).then(|| format!("and {rest} more")));
    html! {
        g.node.own[node.is_own] data-node=(at) transform={ "translate(" (card.x) " " (card.y) ")" } {
            rect.body width=(card.width) height=(card.height) rx="8" {}
            a href=(Address::entry(&node.name)) {
                title { (node.name.dotted()) }
                rect.head x="1" y="1" width=(card.width - 2.0) height=(HEAD - 2.0) rx="7" {}
                text.label x="12" y="21" { (clipped(&node.label, CHARACTERS)) }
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
