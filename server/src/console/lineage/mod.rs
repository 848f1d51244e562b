//! The Lineage tab: what its address asks for, and the page round its drawing.

mod chart;
mod drawing;
mod growth;
mod list;
mod panel;
mod placement;
mod ranks;
mod words;

use maud::{Markup, html};
use tributary_catalog::{Found, LineageQuery, Reader, UnresolvedLink};
use tributary_model::{ColumnPath, EntryName};

pub(super) use list::of_column;

use super::icons::Icon;
use super::widgets::{counted, empty, hidden, unresolved_links};
use super::{Address, Visit, assets, graph};
use crate::http::Result;
use chart::{Chart, EntryCard, Way};
use growth::{Extent, Grown, MOST_WIRES, STEPPED_CARDS};
use placement::Placement;

const DEPTHS: [&str; 5] = ["1", "2", "3", "5", "all"];
/// With more cards than this, there is a box to find one.
const FEW_CARDS: usize = 12;

/// What the tab shows the lineage of.
#[derive(PartialEq)]
enum Traced {
    /// A table, a dashboard or another single entry.
    Entry,
    Column(ColumnPath),
    /// All that is in a source or a namespace.
    Contents,
}

impl Traced {
    fn of(found: &Found) -> Self {
        match found {
            Found::Entry(_, column) => Self::at(column),
            Found::Group(_) => Self::Contents,
        }
    }

    fn at(column: &ColumnPath) -> Self {
        if column.is_entry() { Self::Entry } else { Self::Column(column.clone()) }
    }

    fn follows(&self, column: &ColumnPath) -> bool {
        matches!(self, Self::Column(followed) if followed == column)
    }
}

/// What was read for the tab.
struct Findings {
    subject: Traced,
    grown: Grown,
    unresolved: Vec<UnresolvedLink>,
}

/// A chart, and the state of the page that shows it.
struct Scene<'a> {
    chart: &'a Chart,
    subject: &'a Traced,
    /// The page's address, with no edge picked.
    here: Address,
    /// The tab's address before anything was opened.
    start: Address,
    /// The id of the wire whose panel is open, if there is one.
    picked: &'a str,
    /// The side of a card that was opened last, if one was.
    last_opened: &'a str,
    is_full: bool,
}

impl Scene<'_> {
    fn own_card(&self) -> Option<usize> {
        (*self.subject != Traced::Contents).then_some(0)
    }

    /// Where the rest of one side of a card is: in this chart or, if that is full, in a list.
    fn more_address(&self, card: &EntryCard, way: Way) -> Address {
        if self.is_full {
            lineage_tab(&card.name).with("all", way.key())
        } else {
            self.here.clone().and("open", card.opener(way))
        }
    }
}

pub(super) fn lineage_tab(entry: &EntryName) -> Address {
    Address::entry(entry).with("tab", "lineage")
}

pub(super) fn tab(visit: &Visit, reader: &Reader, of: &Found) -> Result<Markup> {
    if let Some(way) = Way::BOTH.into_iter().find(|way| way.key() == visit.query.get("all")) {
        return list::all_neighbours(visit, reader, of, way);
    }
    let Findings { subject, grown, mut unresolved } = read(visit, reader, of)?;
    let Grown { mut chart, indirect, is_full } = grown;
    name_unresolved(reader, &mut chart, &mut unresolved)?;
    let unresolved = html! { #unresolved { (unresolved_links(&unresolved)) } };
    let picker = column_picker(reader, of, &subject)?;
    let here = visit.here().without("edge");
    let indirect = indirect_switch(visit, &here, indirect);
    if chart.wires.is_empty() {
        let advice = html! {
            "Lineage comes from the SQL of views and models, from query history, from jobs that report it, and from links. "
            (indirect)
        };
        return Ok(html! {
            @if subject != Traced::Entry { .graph-tools { (picker) } }
            (empty(Icon::Flow, "No lineage is known", advice)) (unresolved)
        });
    }
    let own_card = (subject != Traced::Contents).then_some(0);
    let placement = Placement::new(&chart, own_card);
    placement.untangle(&mut chart);
    let scene = Scene {
        chart: &chart,
        subject: &subject,
        start: here.clone().without("open"),
        here,
        picked: visit.query.get("edge"),
        last_opened: visit.query.get("open"),
        is_full,
    };
    Ok(html! {
        .graph-tools {
            (picker)
            @if own_card.is_some() { (depth_choices(visit, &scene)) }
            @if chart.cards.len() > FEW_CARDS {
                .inline.finder {
                    small #found-cards role="status" {}
                    input #find-card type="search" hidden placeholder="Find in the graph" aria-label="Find in the graph";
                }
            }
        }
        .graph-bar {
            p.grow { (caption(&scene)) (indirect) a href="#edges" { "Go to the list" } }
            (drawing::legend(&scene, &placement))
        }
        #graph.card.graph.lineage {
            (drawing::draw(&scene, &placement))
            (graph::zoom_buttons())
            (panel::panel(reader, &scene)?)
        }
        (unresolved)
        (list::drawn(&scene))
        @for script in ["graph.js", "lineage.js"] { script type="module" src=(assets::address(script)) {} }
    })
}

fn read(visit: &Visit, reader: &Reader, of: &Found) -> Result<Findings> {
    let Some(mut explorer) = reader.explore_lineage(of)? else { return read_contents(reader, of) };
    let extent = Extent {
        depth: match visit.query.get("depth") {
            "all" => Some(u32::MAX),
            steps => steps.parse().ok().filter(|steps| *steps > 0),
        },
        opened: visit.query.all("open"),
        with_indirect: visit.query.given("indirect").is_some(),
    };
    let grown = growth::grow(reader, &mut explorer, &extent)?;
    Ok(Findings {
        subject: Traced::at(&explorer.start().column),
        unresolved: explorer.unresolved(grown.chart.cards.iter().map(|card| &card.name))?,
        grown,
    })
}

/// The first edges of a source or a namespace.
fn read_contents(reader: &Reader, of: &Found) -> Result<Findings> {
    let query =
        LineageQuery { limit: Some(MOST_WIRES), tables_only: true, ..LineageQuery::default() };
    let lineage = reader.lineage(of, &query)?;
    let mut chart = Chart::default();
    let mut is_full = lineage.truncated;
    for edge in lineage.edges {
        let new_cards = [&edge.from, &edge.to].map(|end| chart.place_of(&end.entry).is_none());
        let cards = chart.cards.len() + new_cards.into_iter().filter(|is_new| *is_new).count();
        if cards <= STEPPED_CARDS && chart.wires.len() < MOST_WIRES {
            chart.add_wire(reader, edge)?;
        } else {
            is_full = true;
        }
    }
    let grown = Grown { chart, indirect: 0, is_full };
    Ok(Findings { subject: Traced::Contents, grown, unresolved: lineage.unresolved })
}

/// Marks the cards that have unresolved links, and gives those links their entries' dotted names.
fn name_unresolved(reader: &Reader, chart: &mut Chart, links: &mut [UnresolvedLink]) -> Result<()> {
    for link in links {
        let entry: EntryName = link.entry.parse()?;
        if let Some(card) = chart.place_of(&reader.physical(&entry)?) {
            chart.cards[card].has_unresolved_links = true;
        }
        link.entry = entry.dotted();
    }
    Ok(())
}

fn caption(scene: &Scene<'_>) -> Markup {
    let chart = scene.chart;
    let is_cut = chart.cards.iter().any(|card| !card.hidden.is_empty());
    html! {
        (words::size(chart.cards.len(), chart.wires.len())) ". "
        @if scene.is_full {
            "No more can be drawn; open a table to go on from there. "
        } @else if is_cut {
            "A card's +N shows more. "
        }
        @if !scene.last_opened.is_empty() { a href=(scene.start) { "Start again" } " " }
    }
}

fn indirect_switch(visit: &Visit, here: &Address, count: usize) -> Markup {
    let edges = counted(count as u64, "indirect input");
    let title = "Columns that only filter, join, group or order the rows";
    html! {
        @if count > 0 {
            @match visit.query.given("indirect") {
                Some(_) => a href=(here.clone().without("indirect")) title=(title) { "Hide " (edges) },
                None => a href=(here.clone().with("indirect", "shown")) title=(title) { "Show " (edges) },
            }
            " "
        }
    }
}

fn depth_choices(visit: &Visit, scene: &Scene<'_>) -> Markup {
    html! {
        nav.filter aria-label="Steps each way" {
            span { "Steps" }
            @for depth in DEPTHS {
                a.choice href=(scene.start.clone().with("depth", depth)) aria-current=[(visit.query.get("depth") == depth).then_some("true")] {
                    @if depth == "all" { "All" } @else { (depth) }
                }
            }
        }
    }
}

/// A form that goes to the tab of one of the entry's columns, or back to that of the entry.
fn column_picker(reader: &Reader, of: &Found, subject: &Traced) -> Result<Markup> {
    let (Found::Entry(entry, own), Traced::Entry | Traced::Column(_)) = (of, subject) else {
        return Ok(html! {});
    };
    let columns = reader.mention(entry)?.columns;
    Ok(html! {
        @if !columns.is_empty() {
            form.inline {
                (hidden("tab", "lineage"))
                select name="column" aria-label="Column to follow" {
                    option value="" { "The whole table" }
                    @for column in columns.iter() { option value=(column) selected[column == own] { (column) } }
                }
                button { "Follow" }
            }
        }
    })
}
