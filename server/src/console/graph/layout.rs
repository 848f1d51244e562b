//! Where a graph's cards and wires go: in ranks from left to right, along the joins.

use std::collections::{BTreeMap, BTreeSet};

use dagre::graph::GraphOptions;
use dagre::{Acyclicer, EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use unicode_width::UnicodeWidthStr;

use super::{Edge, Graph, grid};

pub(super) const HEAD: f64 = 32.0;
pub(super) const ROW: f64 = 22.0;
/// How far a wire bends out that returns to the side that it came from.
pub(super) const LOOP: f64 = 44.0;
/// A card lists so many columns.
pub(super) const ROWS: usize = 10;
/// The widest that a name is drawn, in the cells of a monospaced font.
pub(in crate::console) const CELLS: usize = 26;
/// The width of such a cell in a card's heading.
pub(in crate::console) const CELL: f64 = 7.6;
/// So many tables fit above one another.
const RANK: usize = 6;
/// The width and the height that a laptop has for the drawing.
const FRAME: (f64, f64) = (970.0, 570.0);
/// At a smaller scale, names are hard to read.
const READABLE: f64 = 0.55;

/// The middle of each rank that a wire passes through, at the height where it does.
pub(super) type Bends = Vec<(f64, f64)>;

#[derive(Clone)]
pub(super) struct Card<'a> {
    pub(super) columns: Vec<&'a str>,
    /// The same for all, so that wires can pass straight through a rank.
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) x: f64,
    pub(super) y: f64,
}

/// A card for each of a graph's nodes, and the bends of each of its edges.
pub(super) struct Layout<'a> {
    pub(super) cards: Vec<Card<'a>>,
    pub(super) bends: Vec<Bends>,
}

impl<'a> Layout<'a> {
    /// Ranks show best which way the joins run. If they come out too tall or too long to read, the
    /// cards are put in a grid.
    pub(super) fn new(graph: &'a Graph) -> Self {
        let mut cards: Vec<_> = (0..graph.nodes.len()).map(|at| card(graph, at)).collect();
        let columns = cards.iter().flat_map(|card| card.columns.iter().copied());
        let names = columns.chain(graph.nodes.iter().map(|node| &*node.label));
        let widest = names.map(UnicodeWidthStr::width).max().unwrap_or(0).clamp(12, CELLS);
        cards.iter_mut().for_each(|card| card.width = (widest as f64 * CELL + 26.0).round());
        let bends = place(graph, &mut cards);
        let mut layout = Self { cards, bends };
        if scale_to_fit(layout.size()) < READABLE {
            let wrapped = grid::wrap(graph, layout.cards.clone());
            if scale_to_fit(wrapped.size()) > scale_to_fit(layout.size()) {
                layout = wrapped;
            }
        }
        untangle(graph, &mut layout.cards, &layout.bends);
        layout
    }

    /// Its width and its height.
    pub(super) fn size(&self) -> (f64, f64) {
        let rights = self.cards.iter().map(|card| card.x + card.width);
        let bottoms = self.cards.iter().map(|card| card.y + card.height);
        let bottoms = bottoms.chain(self.bends.iter().flatten().map(|(_, y)| *y));
        (rights.fold(0.0, f64::max) + LOOP, bottoms.fold(0.0, f64::max) + LOOP / 2.0)
    }
}

/// The scale at which a drawing of this size fits the frame.
pub(super) fn scale_to_fit((width, height): (f64, f64)) -> f64 {
    (FRAME.0 / width).min(FRAME.1 / height)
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
fn place(graph: &Graph, cards: &mut [Card<'_>]) -> Vec<Bends> {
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
fn untangle(graph: &Graph, cards: &mut [Card<'_>], bends: &[Bends]) {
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
