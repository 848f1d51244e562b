//! Which rank each card is in, so that data flows from left to right.

use std::collections::BTreeSet;

use super::chart::Chart;

/// The rank of each card, from 0. Only a wire that closes a cycle runs to a lower rank, and no wire
/// joins two cards of one rank.
pub(super) fn ranks(chart: &Chart) -> Vec<usize> {
    let pairs: BTreeSet<[usize; 2]> = chart.wires.iter().map(|wire| [wire.from, wire.to]).collect();
    let order = flow_order(chart, &pairs);
    let mut turn = vec![0; order.len()];
    for (at, card) in order.iter().enumerate() {
        turn[*card] = at;
    }
    let mut before = vec![Vec::new(); order.len()];
    let mut after = vec![Vec::new(); order.len()];
    for [from, to] in pairs.into_iter().filter(|[from, to]| from != to) {
        let [left, right] = if turn[from] < turn[to] { [from, to] } else { [to, from] };
        before[right].push(left);
        after[left].push(right);
    }
    let mut ranks = vec![0; order.len()];
    for card in &order {
        ranks[*card] = before[*card].iter().map(|left| ranks[*left] + 1).max().unwrap_or(0);
    }
    // An input stands next to what reads it, and not with all the others at the far left.
    for card in order.into_iter().rev() {
        let is_input = chart.cards[card].level < 0 || before[card].len() < after[card].len();
        let nearest = after[card].iter().map(|right| ranks[*right]).min();
        if let Some(nearest) = nearest.filter(|_| is_input) {
            ranks[card] = nearest - 1;
        }
    }
    ranks
}

/// The cards, each before those that it feeds, except where a cycle makes that impossible.
fn flow_order(chart: &Chart, pairs: &BTreeSet<[usize; 2]>) -> Vec<usize> {
    fn visit(card: usize, pairs: &BTreeSet<[usize; 2]>, seen: &mut [bool], done: &mut Vec<usize>) {
        if !std::mem::replace(&mut seen[card], true) {
            for [_, next] in pairs.range([card, 0]..[card + 1, 0]) {
                visit(*next, pairs, seen, done);
            }
            done.push(card);
        }
    }
    // A cycle is cut where it returns to the page's own card, or else to the card furthest upstream.
    let mut starts: Vec<usize> = (0..chart.cards.len()).collect();
    starts.sort_by_key(|card| (chart.cards[*card].level != 0, chart.cards[*card].level));
    let mut seen = vec![false; starts.len()];
    let mut done = Vec::new();
    for card in starts {
        visit(card, pairs, &mut seen, &mut done);
    }
    done.reverse();
    done
}
