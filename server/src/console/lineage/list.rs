//! Lineage as plain lists, which need no script.

use maud::{Markup, html};
use tributary_catalog::{Found, LineageQuery, Reader};
use tributary_model::{ColumnPath, EntryName};

use super::chart::{Chart, EntryCard, Way, Wire};
use super::words::{look_of, more_of, origin_words, telling_origins};
use super::{Scene, Traced};
use crate::console::icons::Icon;
use crate::console::widgets::{link_button, pager, section, table};
use crate::console::{Address, Visit};
use crate::http::Result;

const PAGE: usize = 100;
/// A column's first tab lists so many of its neighbours each way.
const ON_OVERVIEW: usize = 8;
/// A row names so many origins.
const NAMED_ORIGINS: usize = 2;

/// A link to one tab of an entry or a column.
pub(super) fn end_link(card: &EntryCard, column: &ColumnPath, tab: &str) -> Markup {
    let is_code = card.title == card.name.dotted();
    let words = html! { (card.title) @if !column.is_entry() { wbr; "@" (column) } };
    html! {
        @match card.address(column) {
            Some(page) => a.name[is_code] href=(page.with("tab", tab)) { (words) },
            None => span.name[is_code] { (words) },
        }
    }
}

fn known_from(wire: &Wire) -> String {
    let mut all: Vec<String> = telling_origins(&wire.edge).into_iter().map(origin_words).collect();
    all.dedup();
    let others = all.len().saturating_sub(NAMED_ORIGINS);
    all.truncate(NAMED_ORIGINS);
    all.extend((others > 0).then(|| format!("{others} more")));
    all.join(" · ")
}

/// The edges that are drawn, nearest first, and the ways to show more.
pub(super) fn drawn(scene: &Scene<'_>) -> Markup {
    let wires = &scene.chart.wires;
    html! {
        #edges tabindex="-1" {
            @if *scene.subject == Traced::Contents {
                (section(html! { "Edges " small { (wires.len()) } }, "", edge_table(scene, wires.iter().collect())))
            } @else {
                @for way in Way::BOTH { (one_way(scene, way)) }
            }
        }
    }
}

fn one_way(scene: &Scene<'_>, way: Way) -> Markup {
    let chart = scene.chart;
    let mut wires: Vec<&Wire> = chart.wires.iter().filter(|it| Way::of(&it.edge) == way).collect();
    wires.sort_by_key(|wire| wire.edge.depth);
    let cut: Vec<_> =
        chart.cards.iter().filter_map(|it| Some((it, *it.hidden.get(&way)?))).collect();
    let is_own_cut = chart.cards[0].hidden.contains_key(&way);
    let title = html! { (way.heading()) " " small { (wires.len()) } };
    let actions = html! {
        @if is_own_cut { a.button href=(scene.start.clone().with("all", way.key())) { "List all that are one step away" } }
    };
    let content = html! {
        (edge_table(scene, wires.clone()))
        @if !cut.is_empty() {
            details.more {
                summary { "Where it goes on " small { (cut.len()) } }
                ul.card.rows { @for (card, hidden) in cut { li { a href=(scene.more_address(card, way)) { (more_of(card, way, hidden)) } } } }
            }
        }
    };
    html! { @if !wires.is_empty() { (section(title, actions, content)) } }
}

fn edge_table(scene: &Scene<'_>, wires: Vec<&Wire>) -> Markup {
    let cards = &scene.chart.cards;
    let has_steps = *scene.subject != Traced::Contents;
    let rows = html! {
        @for wire in wires {
            tr {
                @if has_steps { td.muted.step { (wire.edge.depth) } }
                td.end { (end_link(&cards[wire.from], &wire.edge.from.column, "lineage")) }
                td.end { (end_link(&cards[wire.to], &wire.edge.to.column, "lineage")) }
                td { .line {
                    (look_of(&wire.edge, scene.subject))
                    a href=(scene.here.clone().with("edge", &wire.id)) data-picked[wire.id == scene.picked] { (known_from(wire)) }
                } }
            }
        }
    };
    table(&["Step", "From", "To", "How"][usize::from(!has_steps)..], rows)
}

/// Some of the edges that are one step from an entry or a column.
struct Neighbours {
    chart: Chart,
    has_more: bool,
}

impl Neighbours {
    fn read(reader: &Reader, of: &Found, way: Way, skipped: usize, count: usize) -> Result<Self> {
        let query = LineageQuery {
            direction: way.direction(),
            depth: Some(1),
            limit: Some(skipped + count),
            tables_only: true,
        };
        let lineage = reader.lineage(of, &query)?;
        let chart = Chart::of(reader, lineage.edges.into_iter().skip(skipped))?;
        Ok(Self { chart, has_more: lineage.truncated })
    }

    /// Each one's name leads to its `tab`.
    fn table(&self, way: Way, subject: &Traced, tab: &str) -> Markup {
        let rows = html! {
            @for wire in &self.chart.wires {
                @let far = &self.chart.cards[if way == Way::Up { wire.from } else { wire.to }];
                tr {
                    td.half { (end_link(far, &wire.edge.near_and_far()[1].column, tab)) }
                    td { .line { (look_of(&wire.edge, subject)) span.muted { (known_from(wire)) } } }
                }
            }
        };
        table(&[way.heading(), "How"], rows)
    }
}

/// All the neighbours on one side, a page at a time. A hub has more than can be drawn.
pub(super) fn all_neighbours(
    visit: &Visit,
    reader: &Reader,
    of: &Found,
    way: Way,
) -> Result<Markup> {
    let skipped = (visit.page() as usize - 1) * PAGE;
    let neighbours = Neighbours::read(reader, of, way, skipped, PAGE)?;
    let back =
        link_button(Icon::Flow, "Back to the graph", visit.here().without("all").without("page"));
    let content = html! {
        (neighbours.table(way, &Traced::of(of), "lineage"))
        (pager(visit, neighbours.has_more))
    };
    Ok(section("One step away", back, content))
}

/// For a column's first tab: what it comes from, and what depends on it.
pub(in crate::console) fn of_column(
    reader: &Reader,
    entry: &EntryName,
    column: &ColumnPath,
) -> Result<Markup> {
    let of = Found::Entry(entry.clone(), column.clone());
    let tab = Address::column(entry, column).with("tab", "lineage");
    let mut tables = Vec::new();
    for way in Way::BOTH {
        let neighbours = Neighbours::read(reader, &of, way, 0, ON_OVERVIEW)?;
        if !neighbours.chart.wires.is_empty() {
            tables.push(html! {
                (neighbours.table(way, &Traced::of(&of), ""))
                @if neighbours.has_more { p.hint { a href=(tab.clone().with("all", way.key())) { "List them all" } } }
            });
        }
    }
    let content = html! { .neighbours { @for one in &tables { (one) } } };
    Ok(html! {
        @if !tables.is_empty() { #lineage { (section("Lineage", link_button(Icon::Flow, "Follow it", tab), content)) } }
    })
}
