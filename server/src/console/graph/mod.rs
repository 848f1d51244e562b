//! The Relationships tab: which tables it shows, and the page round their drawing.

mod drawing;
mod grid;
mod joins;
mod layout;

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use tributary_catalog::{Found, Reader, TableJoin};
use tributary_model::{EntryName, Join};

pub(super) use drawing::fitted;
pub(super) use joins::{condition, judge, kind};
pub(super) use layout::{CELL, CELLS};

use super::address::digest;
use super::icons::Icon;
use super::names::short_name;
use super::widgets::{counted, empty, number, section, table};
use super::{Address, Visit, assets};
use crate::http::Result;

/// A graph of up to so many tables is shown whole.
const SMALL: usize = 20;
/// A larger one starts with so many, and grows by as many at a time.
const STEP: usize = 12;
const MOST_TABLES: usize = 100;
const MOST_JOINS: usize = 300;

/// A table that is shown.
struct Node {
    name: EntryName,
    label: String,
    /// Whether the page is of it.
    is_own: bool,
    /// How many tables it joins that are not shown.
    hidden: usize,
}

/// A join between two tables that are shown.
struct Edge {
    id: String,
    /// The places of its source side's table and of its target's.
    ends: [usize; 2],
    join: Join,
}

struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// How many more joins there are between its tables.
    undrawn: usize,
}

impl Graph {
    /// Each time that a table is `opened`, more of those that it joins are added.
    fn new(reader: &Reader, of: &Found, first: Vec<EntryName>, opened: &[String]) -> Result<Self> {
        let read = |name: EntryName| -> Result<(EntryName, Vec<TableJoin>)> {
            Ok((name.clone(), reader.joins(&name)?))
        };
        let mut shown = first.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        for id in opened.iter().take(MOST_TABLES) {
            let joins = shown
                .iter()
                .find(|(name, _)| digest(name) == *id)
                .map_or(&[][..], |(_, joins)| joins);
            let others = joins
                .iter()
                .map(|one| &one.other)
                .filter(|it| shown.iter().all(|(name, _)| name != *it));
            let others: BTreeSet<_> = others.cloned().collect();
            for name in others.into_iter().take(STEP.min(MOST_TABLES - shown.len())) {
                shown.push(read(name)?);
            }
        }
        let places: BTreeMap<&EntryName, usize> =
            shown.iter().map(|(name, _)| name).zip(0..).collect();
        let labels: Vec<_> = shown.iter().map(|(name, _)| short_name(reader, name)).collect();
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        for (at, (name, joins)) in shown.iter().enumerate() {
            let mut hidden = BTreeSet::new();
            for TableJoin { other, refers, join, .. } in joins {
                match places.get(other) {
                    Some(far) if *refers || *far == at => {
                        let id = digest(&format!(
                            "{name}{other}{:?}{:?}",
                            join.source.fields, join.target.fields
                        ));
                        edges.push(Edge { id, ends: [at, *far], join: join.clone() });
                    }
                    Some(_) => {}
                    None => drop(hidden.insert(other)),
                }
            }
            let has_namesake = labels.iter().filter(|label| **label == labels[at]).count() > 1;
            let names = name.names();
            nodes.push(Node {
                label: if has_namesake {
                    names[names.len().saturating_sub(2)..].join(".")
                } else {
                    labels[at].clone()
                },
                is_own: matches!(of, Found::Entry(own, _) if own == name),
                hidden: hidden.len(),
                name: name.clone(),
            });
        }
        edges.sort_by_key(|edge| edge.ends[0].max(edge.ends[1]));
        let undrawn = edges.drain(MOST_JOINS.min(edges.len())..).count();
        Ok(Self { nodes, edges, undrawn })
    }

    fn condition(&self, edge: &Edge) -> String {
        condition(&edge.join, edge.ends.map(|at| &*self.nodes[at].label))
    }
}

/// Says what is drawn: the `first` tables of a `total`, if some are left out, and those that `+N` added.
fn caption(graph: &Graph, first: usize, total: Option<usize>) -> Markup {
    let added = graph.nodes.len() - first;
    html! {
        (counted(graph.nodes.len() as u64, "table")) ", " (counted((graph.edges.len() + graph.undrawn) as u64, "join")) ". "
        @if let Some(total) = total {
            "The " (first) " best-connected of " (number(total as u64)) " joined tables"
            @if added > 0 { ", and " (added) " more that you opened" } ". "
        }
        @if graph.undrawn > 0 { "Too many to draw: " (counted(graph.undrawn as u64, "join")) ". " }
    }
}

pub(super) fn tab(visit: &Visit, reader: &Reader, of: &Found) -> Result<Markup> {
    let asked =
        visit.query.get("tables").parse::<usize>().ok().map(|count| count.clamp(2, MOST_TABLES));
    let network = reader.network(of, MOST_TABLES)?;
    let total = network.total;
    let first = asked.unwrap_or(if total > SMALL { STEP } else { SMALL }).min(network.tables.len());
    let rejected = joins::rejected(reader, &network.rejected);
    if total == 0 {
        let advice = html! {
            "The source declares no foreign keys here. "
            @match of {
                Found::Entry(name, _) => a href=(Address::entry(name).with("tab", "insights")) { "Publish insights" },
                Found::Group(_) => "Publish a database's insights",
            }
            " to infer joins from names and values."
        };
        return Ok(html! { (empty(Icon::Graph, "No joins are known", advice)) (rejected) });
    }
    let graph = Graph::new(reader, of, network.tables[..first].into(), visit.query.all("open"))?;
    let is_hidden = |at: &usize| graph.nodes.iter().all(|node| node.name != network.tables[*at]);
    let next: Vec<usize> = (first..network.tables.len()).filter(is_hidden).take(STEP).collect();
    let is_whole = next.is_empty() && total == network.tables.len();
    let here = visit.here().without("join");
    let picked = visit.query.get("join");
    let rows = html! {
        @for edge in &graph.edges {
            tr {
                td.wide { a.name href=(here.clone().with("join", &edge.id)) data-join=(edge.id) { (graph.condition(edge)) } }
                td { (kind(&edge.join)) }
            }
        }
    };
    Ok(html! {
        .graph-bar {
            p.grow {
                (caption(&graph, first, (!is_whole).then_some(total)))
                @if let Some(last) = next.last().filter(|_| graph.nodes.len() < MOST_TABLES) {
                    a href=(here.clone().with("tables", last + 1)) { "Show more" } " "
                }
                @if asked.is_some() || visit.query.given("open").is_some() {
                    a href=(here.clone().without("tables").without("open")) { "Start again" }
                }
            }
            (joins::legend(&graph))
        }
        #graph.card.graph {
            (drawing::draw(&graph, &here, picked))
            (zoom_buttons())
            @for edge in &graph.edges { (joins::panel(reader, &graph, edge, &here, edge.id == picked)) }
        }
        (section(html! { "Joins " small { (graph.edges.len()) } }, "", table(&["Join", "Source"], rows)))
        (rejected)
        @for script in ["graph.js", "joins.js"] { script type="module" src=(assets::address(script)) {} }
    })
}

pub(super) fn zoom_buttons() -> Markup {
    html! {
        .zoom {
            @for (action, words, icon) in [("in", "Zoom in", Icon::Plus), ("out", "Zoom out", Icon::Minus), ("fit", "Fit", Icon::Fit)] {
                button type="button" data-zoom=(action) aria-label=(words) title=(words) { (icon) }
            }
        }
    }
}
