//! How much of the lineage of a table or a column is drawn: outwards from it, a step at a time,
//! with a few neighbours of each hub and then those that the visitor has asked for.

use std::collections::{BTreeMap, HashSet};

use tributary_catalog::{EntryOrColumn, LineageExplorer, LineageStep, Reader};
use tributary_model::{EdgeKind, EntryName};

use super::chart::{Chart, Way};
use crate::http::Result;

/// Unless a depth is asked for, no further step is taken that could pass so many cards.
const USUAL_CARDS: usize = 40;
/// Steps add cards up to this number.
pub(super) const STEPPED_CARDS: usize = 200;
/// Opening a card's side adds cards up to this number.
const MOST_CARDS: usize = 300;
pub(super) const MOST_WIRES: usize = 1000;
/// A step adds so many cards on one side of a card.
const FAN: usize = 12;
/// Opening a side adds so many more.
const OPENED_FAN: usize = 24;

/// What the page's address asks for.
pub(super) struct Extent<'a> {
    pub(super) depth: Option<u32>,
    /// The sides that were opened, in order. One may come several times.
    pub(super) opened: &'a [String],
    /// Whether to show the upstream columns that only pick rows.
    pub(super) with_indirect: bool,
}

/// A chart whose first card is the start, and what was left out of it.
pub(super) struct Grown {
    pub(super) chart: Chart,
    /// How many upstream edges of columns that only pick rows were met, whether or not they show.
    pub(super) indirect: usize,
    /// Whether it has no room for more.
    pub(super) is_full: bool,
}

/// One side of a card.
type Flank = (usize, Way);

#[derive(Default)]
struct Branch {
    /// The steps from this side that are not drawn.
    waiting: Vec<LineageStep>,
    /// How many cards it has added.
    added: usize,
}

/// A table or a column that a drawn step has led to.
struct Reached {
    place: EntryOrColumn,
    way: Way,
    depth: u32,
}

struct Growth<'a, 'r> {
    reader: &'r Reader,
    explorer: &'a mut LineageExplorer<'r>,
    with_indirect: bool,
    chart: Chart,
    branches: BTreeMap<Flank, Branch>,
    visited: HashSet<(EntryOrColumn, Way)>,
    /// The places whose steps have not been read yet.
    unread: Vec<Reached>,
    indirect: HashSet<[EntryOrColumn; 2]>,
}

pub(super) fn grow<'r>(
    reader: &'r Reader,
    explorer: &mut LineageExplorer<'r>,
    extent: &Extent<'_>,
) -> Result<Grown> {
    let start = explorer.start().clone();
    let mut growth = Growth {
        reader,
        explorer,
        with_indirect: extent.with_indirect,
        chart: Chart::default(),
        branches: BTreeMap::new(),
        visited: HashSet::new(),
        unread: Vec::new(),
        indirect: HashSet::new(),
    };
    growth.chart.add_end(reader, &start)?;
    for way in Way::BOTH {
        growth.reach(Reached { place: start.clone(), way, depth: 0 });
    }
    growth.settle()?;
    for depth in 1..=extent.depth.unwrap_or(u32::MAX) {
        let allowances = growth.allowances();
        let coming: usize = allowances.iter().map(|(_, cards)| cards).sum();
        let cards = growth.chart.cards.len();
        let is_enough = extent.depth.is_none() && depth > 1 && cards + coming > USUAL_CARDS;
        if coming == 0 || is_enough || !growth.has_room(STEPPED_CARDS) {
            break;
        }
        for (flank, allowance) in allowances {
            growth.draw(flank, allowance, STEPPED_CARDS)?;
        }
        growth.settle()?;
    }
    for opener in extent.opened.iter().take(MOST_CARDS) {
        let is_meant = |(card, way): &Flank| growth.chart.cards[*card].opener(*way) == *opener;
        if let Some(flank) = growth.branches.keys().copied().find(is_meant) {
            growth.draw(flank, OPENED_FAN, MOST_CARDS)?;
            growth.settle()?;
        }
    }
    Ok(growth.finish())
}

impl Growth<'_, '_> {
    fn has_room(&self, most_cards: usize) -> bool {
        self.chart.cards.len() < most_cards && self.chart.wires.len() < MOST_WIRES
    }

    fn reach(&mut self, reached: Reached) {
        if self.visited.insert((reached.place.clone(), reached.way)) {
            self.unread.push(reached);
        }
    }

    /// How many cards the next step may add on each side.
    fn allowances(&self) -> Vec<(Flank, usize)> {
        let allowance = |branch: &Branch| branch.hidden().min(FAN.saturating_sub(branch.added));
        self.branches.iter().map(|(flank, branch)| (*flank, allowance(branch))).collect()
    }

    /// Reads the steps from what has been reached, and draws those that need no new card. Two cards
    /// with no wire between them would say that there is no edge.
    fn settle(&mut self) -> Result<()> {
        loop {
            self.read_steps()?;
            for flank in Vec::from_iter(self.branches.keys().copied()) {
                self.draw(flank, 0, MOST_CARDS)?;
            }
            if self.unread.is_empty() {
                return Ok(());
            }
        }
    }

    fn read_steps(&mut self) -> Result<()> {
        let unread = std::mem::take(&mut self.unread);
        for way in Way::BOTH {
            let reached: Vec<&Reached> = unread.iter().filter(|it| it.way == way).collect();
            let places: Vec<&EntryOrColumn> = reached.iter().map(|it| &it.place).collect();
            for (from, steps) in reached.iter().zip(self.explorer.steps(&places, way.direction())?)
            {
                let Some(card) = self.chart.place_of(&from.place.entry) else { continue };
                for mut step in steps {
                    if way == Way::Up && step.edge.kind == EdgeKind::Indirect {
                        self.indirect.insert([step.edge.from.clone(), step.edge.to.clone()]);
                        if !self.with_indirect {
                            continue;
                        }
                    }
                    step.edge.depth = from.depth + 1;
                    self.branches.entry((card, way)).or_default().waiting.push(step);
                }
            }
        }
        Ok(())
    }

    /// Draws one side's steps to cards that are there, and to at most `allowance` new ones.
    fn draw(&mut self, flank: Flank, allowance: usize, most_cards: usize) -> Result<()> {
        let Some(mut branch) = self.branches.remove(&flank) else { return Ok(()) };
        let (_, way) = flank;
        let most_added = branch.added + allowance;
        for step in std::mem::take(&mut branch.waiting) {
            let is_new = self.chart.place_of(far_entry(&step)).is_none();
            let fits = if is_new {
                branch.added < most_added && self.has_room(most_cards)
            } else {
                self.chart.wires.len() < MOST_WIRES
            };
            if !fits {
                branch.waiting.push(step);
                continue;
            }
            let depth = step.edge.depth;
            if is_new {
                let card = self.chart.add_end(self.reader, step.edge.near_and_far()[1])?;
                let steps = i64::from(depth);
                self.chart.cards[card].level = if way == Way::Up { -steps } else { steps };
                branch.added += 1;
            }
            self.chart.add_wire(self.reader, step.edge)?;
            if let Some(place) = step.next {
                self.reach(Reached { place, way, depth });
            }
        }
        self.branches.insert(flank, branch);
        Ok(())
    }

    fn finish(mut self) -> Grown {
        for ((card, way), branch) in self.branches.iter().filter(|it| !it.1.waiting.is_empty()) {
            self.chart.cards[*card].hidden.insert(*way, branch.hidden());
        }
        Grown {
            is_full: !self.has_room(MOST_CARDS),
            indirect: self.indirect.len(),
            chart: self.chart,
        }
    }
}

impl Branch {
    /// How many entries its waiting steps lead to.
    fn hidden(&self) -> usize {
        self.waiting.iter().map(far_entry).collect::<HashSet<_>>().len()
    }
}

fn far_entry(step: &LineageStep) -> &EntryName {
    &step.edge.near_and_far()[1].entry
}
