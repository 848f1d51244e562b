//! The panel of one edge: its columns, and the SQL or the job behind it.

use maud::{Markup, html};
use tributary_catalog::{Direction, Edge, EdgeOrigin, Found, LineageQuery, Reader};
use tributary_model::{ColumnPath, EdgeKind, OriginKind};

use super::Scene;
use super::chart::{EntryCard, Wire};
use super::list::end_link;
use super::words::{look_of, origin_words, telling_origins};
use crate::console::icons::Icon;
use crate::console::names::entry_link;
use crate::console::sql;
use crate::console::widgets::{copy_button, counted, time};
use crate::http::Result;

const MOST_ORIGINS: usize = 10;
const MOST_COLUMN_EDGES: usize = 200;

/// Empty, unless the address picks an edge that is drawn.
pub(super) fn panel(reader: &Reader, scene: &Scene<'_>) -> Result<Markup> {
    let Some(wire) = scene.chart.wires.iter().find(|wire| wire.id == scene.picked) else {
        return Ok(html! {});
    };
    let edge = &wire.edge;
    let look = look_of(edge, scene.subject);
    let origins = telling_origins(edge);
    Ok(html! {
        aside.card.flow tabindex="-1" autofocus aria-label="Edge" {
            header {
                h3 { "Edge" } (look)
                .actions { a.button.quiet href=(scene.here) data-close aria-label="Close" { (Icon::Close) } }
            }
            dl.pairs {
                dt { "From" } dd { (end_link(&scene.chart.cards[wire.from], &edge.from.column, "")) }
                dt { "To" } dd { (end_link(&scene.chart.cards[wire.to], &edge.to.column, "")) }
            }
            @if !look.meaning.is_empty() { p.muted { (look.meaning) } }
            @for one in origins.iter().take(MOST_ORIGINS) { (origin(reader, one)?) }
            @if origins.len() > MOST_ORIGINS {
                p.muted { "And " (counted((origins.len() - MOST_ORIGINS) as u64, "other origin")) "." }
            }
            @if edge.kind == EdgeKind::Table && !ends_at_its_job(edge) { (columns(reader, scene, wire)?) }
        }
    })
}

/// On a job's own tab, the job stands between its tables. It has no columns.
fn ends_at_its_job(edge: &Edge) -> bool {
    let mut jobs = edge.origins.iter().filter(|origin| origin.kind == OriginKind::Job);
    jobs.any(|job| job.entry == edge.from.entry || job.entry == edge.to.entry)
}

fn origin(reader: &Reader, origin: &EdgeOrigin) -> Result<Markup> {
    let statement = reader.origin_sql(origin)?;
    let holder = entry_link(reader, &origin.entry, &ColumnPath::default());
    Ok(html! {
        article {
            header {
                h4 { @match origin.kind {
                    OriginKind::View => { "SQL of " (holder) }
                    OriginKind::Job => { "Job " (holder) }
                    _ => (origin_words(origin)),
                } }
                @if let Some(at) = origin.last_seen { small { "Last ran " (time(at)) } }
                @if let Some(text) = &statement { .actions { (copy_button(text, "Copy SQL")) } }
            }
            @if let Some(text) = &statement { (sql::listing(text)) }
        }
    })
}

/// The edges between the columns of a wire's two entries. Each column's name follows that column.
fn columns(reader: &Reader, scene: &Scene<'_>, wire: &Wire) -> Result<Markup> {
    let [input, output] = [wire.from, wire.to].map(|card| &scene.chart.cards[card]);
    let query =
        LineageQuery { direction: Direction::Up, depth: Some(1), ..LineageQuery::default() };
    let mut edges =
        reader.lineage(&Found::Entry(output.name.clone(), ColumnPath::default()), &query)?.edges;
    edges.retain(|Edge { from, to, kind, .. }| {
        from.entry == input.name && to.entry == output.name && *kind != EdgeKind::Table
    });
    edges.sort_by_key(|edge| edge.kind == EdgeKind::Indirect);
    let name = |card: &EntryCard, column: &ColumnPath| {
        html! {
            @match card.address(column) {
                _ if column.is_entry() => span.muted { "its rows" },
                Some(page) => a.name href=(page.with("tab", "lineage")) { (column) },
                None => span.name { (column) },
            }
        }
    };
    Ok(html! {
        @if edges.is_empty() {
            p.muted { "It is unknown which columns are used." }
        } @else {
            div {
                h4 { "Columns " small { (edges.len()) } }
                ul.column-edges { @for edge in edges.iter().take(MOST_COLUMN_EDGES) {
                    li { span { (name(input, &edge.from.column)) " → " (name(output, &edge.to.column)) } (look_of(edge, scene.subject)) }
                } }
                @if edges.len() > MOST_COLUMN_EDGES {
                    p.muted { "The first " (MOST_COLUMN_EDGES) " are listed. Each column's own page has its edges." }
                }
            }
        }
    })
}
