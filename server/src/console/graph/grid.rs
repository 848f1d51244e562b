//! A layout for graphs whose ranks come out too tall or too long: columns that fill the frame.

use std::collections::{BTreeMap, BTreeSet};

use super::Graph;
use super::layout::{Bends, Card, LOOP, Layout, scale_to_fit};

/// The room between columns, and between the cards of a column.
const ACROSS: f64 = 60.0;
const DOWN: f64 = 24.0;
const MARGIN: f64 = LOOP / 2.0;
/// How many times the cards are moved towards those that they join.
const SWEEPS: usize = 4;

/// Takes cards that stand in ranks, and keeps them in that order from left to right.
pub(super) fn wrap<'a>(graph: &Graph, mut cards: Vec<Card<'a>>) -> Layout<'a> {
    let clusters = clusters(graph);
    let mut order: Vec<usize> = (0..cards.len()).collect();
    order.sort_by_key(|at| (clusters[*at], cards[*at].x as i64, cards[*at].y as i64));
    let mut columns = into_columns(&order, &cards);
    stack(&columns, &mut cards);
    for _ in 0..SWEEPS {
        for at in 0..columns.len() {
            columns[at].sort_by_cached_key(|card| height_of_neighbours(graph, &cards, *card));
            stack(&columns, &mut cards);
        }
    }
    Layout { bends: route(graph, &cards, &columns), cards }
}

/// For each table, the first of those that joins lead to from it.
fn clusters(graph: &Graph) -> Vec<usize> {
    let mut firsts: Vec<usize> = (0..graph.nodes.len()).collect();
    for edge in &graph.edges {
        let [one, other] = edge.ends.map(|at| firsts[at]);
        let merged = firsts.iter_mut().filter(|first| **first == one.max(other));
        merged.for_each(|first| *first = one.min(other));
    }
    firsts
}

/// Cuts the cards into as many columns of about one height as fit the frame best.
fn into_columns(order: &[usize], cards: &[Card<'_>]) -> Vec<Vec<usize>> {
    let whole: f64 = cards.iter().map(|card| card.height + DOWN).sum();
    let scale = |count: usize| {
        scale_to_fit((count as f64 * (cards[0].width + ACROSS), whole / count as f64))
    };
    let count = (1..=cards.len()).max_by(|a, b| scale(*a).total_cmp(&scale(*b))).unwrap_or(1);
    let mut columns = vec![Vec::new(); count];
    let mut above = 0.0;
    for at in order {
        let middle = above + cards[*at].height / 2.0;
        columns[(middle / whole * count as f64) as usize].push(*at);
        above += cards[*at].height + DOWN;
    }
    columns.retain(|column| !column.is_empty());
    columns
}

fn stack(columns: &[Vec<usize>], cards: &mut [Card<'_>]) {
    for (number, column) in columns.iter().enumerate() {
        let mut y = MARGIN;
        for at in column {
            let card = &mut cards[*at];
            card.x = MARGIN + number as f64 * (card.width + ACROSS);
            card.y = y;
            y += card.height + DOWN;
        }
    }
}

/// The mean height of a card and those that it joins.
fn height_of_neighbours(graph: &Graph, cards: &[Card<'_>], own: usize) -> i64 {
    let joins = graph.edges.iter().filter(|edge| edge.ends.contains(&own));
    let all: BTreeSet<usize> = joins.flat_map(|edge| edge.ends).chain([own]).collect();
    (all.iter().map(|at| cards[*at].y).sum::<f64>() / all.len() as f64) as i64
}

/// Leads each wire through the gaps between cards. In a gap, the wires to one table share a lane.
fn route(graph: &Graph, cards: &[Card<'_>], columns: &[Vec<usize>]) -> Vec<Bends> {
    let gaps: Vec<_> = graph.edges.iter().map(|edge| gaps(edge.ends, cards, columns)).collect();
    let mut lanes = BTreeMap::<usize, BTreeSet<usize>>::new();
    for (edge, gaps) in graph.edges.iter().zip(&gaps) {
        for above in gaps {
            lanes.entry(*above).or_default().insert(edge.ends[1]);
        }
    }
    let bend = |above: usize, target: usize| {
        let card = &cards[above];
        let lanes = &lanes[&above];
        let share = (lanes.range(..target).count() + 1) as f64 / (lanes.len() + 1) as f64;
        (card.x + card.width / 2.0, card.y + card.height + DOWN * share)
    };
    let wires = graph.edges.iter().zip(gaps);
    wires.map(|(edge, gaps)| gaps.into_iter().map(|at| bend(at, edge.ends[1])).collect()).collect()
}

/// In each column between two cards, the card whose underside is nearest to the straight way.
fn gaps(ends: [usize; 2], cards: &[Card<'_>], columns: &[Vec<usize>]) -> Vec<usize> {
    let [from, to] = ends.map(|at| &cards[at]);
    let [start, end] = [from, to].map(|card| card.y + card.height / 2.0);
    let nearest = |column: &Vec<usize>| {
        let share = (cards[column[0]].x - from.x) / (to.x - from.x);
        let wanted = start + share * (end - start);
        let distance = |at: &usize| (cards[*at].y + cards[*at].height - wanted).abs() as i64;
        column.iter().copied().min_by_key(distance).filter(|_| share > 0.0 && share < 1.0)
    };
    let mut gaps: Vec<_> = columns.iter().filter_map(nearest).collect();
    if to.x < from.x {
        gaps.reverse();
    }
    gaps
}
