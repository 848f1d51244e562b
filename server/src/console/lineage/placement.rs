//! Where a chart's cards and wires go.
//!
//! The graph of joins leaves this to dagre, which gives each long wire a lane of its own and may put
//! a card far from all its neighbours. Here the wires from one card share a lane, and the cards
//! gather round the page's own, which is the part of a large chart that is seen first.

use std::collections::BTreeMap;

use tributary_model::ColumnPath;
use unicode_width::UnicodeWidthStr;

use super::chart::{Chart, EntryCard, Wire};
use super::ranks::ranks;
use crate::console::graph::{CELL, CELLS};

pub(super) const CARD_HEAD: f64 = 42.0;
pub(super) const CARD_ROW: f64 = 22.0;
/// A card lists so many columns. The rest share one more row.
pub(super) const CARD_ROWS: usize = 12;
/// The room on a card beside its name, for its icon and its padding.
const CARD_PADDING: f64 = 50.0;
const NARROWEST_CELLS: usize = 11;
const CARD_GAP: f64 = 12.0;
const LANE_GAP: f64 = 7.0;
/// The least and the most room between two ranks.
const RANK_GAP: [f64; 2] = [64.0, 200.0];
/// Steep wires are hard to tell apart, so a gap is this share of the most that a wire climbs in it.
const GAP_PER_CLIMB: f64 = 0.14;
/// It has room for the widest `+N`, and keeps cards from under the zoom buttons.
const MARGIN: f64 = 72.0;
const SWEEPS: usize = 4;

/// A card, or a lane in which wires pass through a rank.
#[derive(Clone, Default)]
pub(super) struct Slot {
    pub(super) x: f64,
    pub(super) width: f64,
    pub(super) middle: f64,
    /// A lane has none.
    pub(super) height: f64,
    pub(super) rank: usize,
    /// The slots that wires lead to in the rank before, and in the rank after.
    left: Vec<usize>,
    right: Vec<usize>,
}

impl Slot {
    pub(super) fn top(&self) -> f64 {
        self.middle - self.height / 2.0
    }
}

pub(super) struct Placement {
    /// The cards in their own order, and then the lanes.
    pub(super) slots: Vec<Slot>,
    /// For each wire, the lanes that it passes through on its way.
    pub(super) lanes: Vec<Vec<usize>>,
    pub(super) width: f64,
    pub(super) height: f64,
    /// The slots of each rank, from the top.
    ranks: Vec<Vec<usize>>,
}

/// Which neighbours a rank is lined up with.
#[derive(Clone, Copy)]
enum Pull {
    Left,
    Right,
}

impl Placement {
    /// The cards gather round `own`, or else round the fullest rank.
    pub(super) fn new(chart: &Chart, own: Option<usize>) -> Self {
        let slot = |(card, rank): (&EntryCard, usize)| Slot {
            width: card_width(card),
            height: card_height(card),
            rank,
            ..Slot::default()
        };
        let slots = chart.cards.iter().zip(ranks(chart)).map(slot).collect();
        let mut placement =
            Self { slots, lanes: Vec::new(), width: 0.0, height: 0.0, ranks: Vec::new() };
        let mut shared = BTreeMap::new();
        for wire in &chart.wires {
            placement.route(wire, &mut shared);
        }
        let count = placement.slots.iter().map(|slot| slot.rank + 1).max().unwrap_or(0);
        placement.ranks = vec![Vec::new(); count];
        for (at, slot) in placement.slots.iter().enumerate() {
            placement.ranks[slot.rank].push(at);
        }
        let fullest = (0..count).max_by_key(|rank| placement.ranks[*rank].len()).unwrap_or(0);
        placement.arrange(own.map_or(fullest, |card| placement.slots[card].rank));
        placement.spread();
        placement
    }

    /// The height at which a wire meets a card, or one of its columns.
    pub(super) fn port(&self, chart: &Chart, card: usize, column: &ColumnPath) -> f64 {
        let top = self.slots[card].top();
        match chart.cards[card].rows.iter().position(|row| row == column) {
            Some(row) => top + CARD_HEAD + CARD_ROW * (row.min(CARD_ROWS) as f64 + 0.5),
            None => top + CARD_HEAD / 2.0,
        }
    }

    /// Puts each card's columns in the order of the other ends of their wires, so that few cross.
    pub(super) fn untangle(&self, chart: &mut Chart) {
        for card in self.ranks.iter().flatten().copied() {
            if chart.cards.get(card).is_none_or(|card| card.rows.len() < 2) {
                continue;
            }
            let mut heights = BTreeMap::<ColumnPath, Vec<f64>>::new();
            for Wire { from, to, edge, .. } in &chart.wires {
                if *to == card {
                    let height = self.port(chart, *from, &edge.from.column);
                    heights.entry(edge.to.column.clone()).or_default().push(height);
                } else if *from == card {
                    let height = self.port(chart, *to, &edge.to.column);
                    heights.entry(edge.from.column.clone()).or_default().push(height);
                }
            }
            let height =
                |row: &ColumnPath| heights.get(row).and_then(|all| mean(all)).unwrap_or(f64::MIN);
            let rows = &mut chart.cards[card].rows;
            let listed = rows.len().min(CARD_ROWS);
            rows[..listed].sort_by(|a, b| height(a).total_cmp(&height(b)));
        }
    }

    /// Gives a wire a lane in each rank between its ends. Wires with one start share theirs.
    fn route<'c>(
        &mut self,
        wire: &'c Wire,
        shared: &mut BTreeMap<(usize, &'c ColumnPath, usize), usize>,
    ) {
        let [first, last] = [wire.from, wire.to].map(|card| self.slots[card].rank);
        let between: Vec<usize> = if first < last {
            (first + 1..last).collect()
        } else {
            (last + 1..first).rev().collect()
        };
        let lane = |rank: usize| {
            *shared.entry((wire.from, &wire.edge.from.column, rank)).or_insert_with(|| {
                self.slots.push(Slot { rank, ..Slot::default() });
                self.slots.len() - 1
            })
        };
        let lanes: Vec<usize> = between.into_iter().map(lane).collect();
        let stops = [&[wire.from][..], &lanes, &[wire.to]].concat();
        for pair in stops.windows(2).filter(|_| first != last) {
            let [left, right] = if first < last { [pair[0], pair[1]] } else { [pair[1], pair[0]] };
            if !self.slots[left].right.contains(&right) {
                self.slots[left].right.push(right);
                self.slots[right].left.push(left);
            }
        }
        self.lanes.push(lanes);
    }

    /// Orders the ranks so that few wires cross, sweeping out from one rank and back to it.
    fn arrange(&mut self, anchor: usize) {
        let count = self.ranks.len();
        for rank in 0..count {
            self.stack(rank);
        }
        for sweep in 0..=SWEEPS {
            if sweep > 0 {
                (1..=anchor).for_each(|rank| self.line_up(rank, Pull::Left));
                (anchor..count - 1).rev().for_each(|rank| self.line_up(rank, Pull::Right));
            }
            (0..anchor).rev().for_each(|rank| self.line_up(rank, Pull::Right));
            (anchor + 1..count).for_each(|rank| self.line_up(rank, Pull::Left));
        }
    }

    /// Moves each slot of a rank level with its neighbours on one side, as far as there is room.
    fn line_up(&mut self, rank: usize, pull: Pull) {
        for at in self.ranks[rank].iter().copied() {
            let neighbours = match pull {
                Pull::Left => &self.slots[at].left,
                Pull::Right => &self.slots[at].right,
            };
            let heights: Vec<f64> = neighbours.iter().map(|it| self.slots[*it].middle).collect();
            if let Some(wanted) = mean(&heights) {
                self.slots[at].middle = wanted;
            }
        }
        self.ranks[rank].sort_by(|a, b| self.slots[*a].middle.total_cmp(&self.slots[*b].middle));
        self.stack(rank);
    }

    /// Moves a rank's slots apart, by as little as it takes. Slots that would overlap are gathered
    /// into a pile, which is centred on where they want to be.
    fn stack(&mut self, rank: usize) {
        struct Pile {
            /// The sum of where its slots want the top of a wholly packed rank to be.
            wanted: f64,
            slots: usize,
        }
        let origin = |pile: &Pile| pile.wanted / pile.slots as f64;
        let mut offsets = Vec::new();
        let mut piles: Vec<Pile> = Vec::new();
        let mut filled = 0.0;
        for slot in self.ranks[rank].iter().map(|at| &self.slots[*at]) {
            let room = slot.height + if slot.height > 0.0 { CARD_GAP } else { LANE_GAP };
            let offset = filled + room / 2.0;
            filled += room;
            offsets.push(offset);
            let mut pile = Pile { wanted: slot.middle - offset, slots: 1 };
            while let Some(above) = piles.pop_if(|above| origin(above) > origin(&pile)) {
                pile = Pile { wanted: above.wanted + pile.wanted, slots: above.slots + pile.slots };
            }
            piles.push(pile);
        }
        let origins = piles.iter().flat_map(|pile| std::iter::repeat_n(origin(pile), pile.slots));
        for ((at, offset), origin) in self.ranks[rank].iter().zip(offsets).zip(origins) {
            self.slots[*at].middle = origin + offset;
        }
    }

    /// Sets the ranks side by side, and moves the whole to within its margins.
    fn spread(&mut self) {
        let top = self.slots.iter().map(Slot::top).fold(f64::MAX, f64::min);
        let mut x = MARGIN;
        for rank in &self.ranks {
            let slots = || rank.iter().map(|at| &self.slots[*at]);
            let width = slots().map(|slot| slot.width).fold(0.0, f64::max);
            let climbs = slots().flat_map(|slot| {
                slot.right.iter().map(|next| (self.slots[*next].middle - slot.middle).abs())
            });
            let gap = (climbs.fold(0.0, f64::max) * GAP_PER_CLIMB).clamp(RANK_GAP[0], RANK_GAP[1]);
            for at in rank {
                self.slots[*at].x = x;
                self.slots[*at].width = width;
            }
            self.width = x + width + MARGIN;
            x += width + gap.round();
        }
        for slot in &mut self.slots {
            slot.middle = (slot.middle - top + MARGIN / 2.0).round();
            self.height = self.height.max(slot.top() + slot.height + MARGIN / 2.0);
        }
    }
}

fn mean(all: &[f64]) -> Option<f64> {
    (!all.is_empty()).then(|| all.iter().sum::<f64>() / all.len() as f64)
}

fn card_width(card: &EntryCard) -> f64 {
    let names = card.rows.iter().take(CARD_ROWS).map(ColumnPath::as_str).chain([&*card.label]);
    let names = names.chain([&*card.type_id, card.name.group.short()]);
    let cells = names.map(UnicodeWidthStr::width).max().unwrap_or(0).clamp(NARROWEST_CELLS, CELLS);
    (cells as f64 * CELL + CARD_PADDING).round()
}

fn card_height(card: &EntryCard) -> f64 {
    CARD_HEAD + CARD_ROW * card.rows.len().min(CARD_ROWS + 1) as f64
}
