//! Lineage in words: as trees, as a list, and as what a change would break.

use std::collections::HashMap;
use std::io;

use tributary_catalog::{Edge, EdgeOrigin, EntryOrColumn, UnresolvedLink};
use tributary_model::{ColumnPath, EdgeKind, EntryName, OriginKind};
use tributary_service::{Affected, Breakage, BreakingChange};

use super::names::Names;
use super::text::counted;
use super::{Out, links};

/// Deeper steps are indented no further, and show their depth as a number.
const INDENTED_STEPS: u32 = 20;

/// What one entry or column comes from, and what it feeds.
pub(crate) fn trees(
    out: &mut Out,
    start: &EntryOrColumn,
    edges: &[Edge],
    names: &Names,
) -> io::Result<()> {
    out.line(start.to_string())?;
    for (heading, is_upstream) in [("Comes from", true), ("Feeds", false)] {
        let side = edges.iter().filter(|edge| edge.is_upstream == is_upstream);
        let line = |edge: &Edge| {
            let indent = "  ".repeat(edge.depth.min(INDENTED_STEPS) as usize - 1);
            let number = if edge.depth > INDENTED_STEPS {
                format!("{}: ", edge.depth)
            } else {
                String::new()
            };
            format!("{indent}{number}{}", far_end(edge, &start.column, names))
        };
        out.section(heading, in_tree_order(side).into_iter().map(line).collect())?;
    }
    Ok(())
}

/// Each edge once, after the edge that leads to it.
fn in_tree_order<'e>(edges: impl Iterator<Item = &'e Edge>) -> Vec<&'e Edge> {
    let mut waiting = Vec::new();
    let mut by_near_end = HashMap::<(&EntryName, u32), Vec<&Edge>>::new();
    for edge in edges {
        match edge.depth {
            1 => waiting.push(edge),
            _ => by_near_end
                .entry((&edge.near_and_far()[0].entry, edge.depth))
                .or_default()
                .push(edge),
        }
    }
    waiting.reverse();
    let mut ordered = Vec::new();
    while let Some(edge) = waiting.pop() {
        ordered.push(edge);
        let [_, far] = edge.near_and_far();
        let is_end = edge.is_upstream && edge.kind == EdgeKind::Indirect;
        let Some(next) = by_near_end.get_mut(&(&far.entry, edge.depth + 1)).filter(|_| !is_end)
        else {
            continue;
        };
        let follows = |next: &mut &Edge| {
            let near = &next.near_and_far()[0].column;
            near.is_entry() || near.holds(&far.column) || far.column.holds(near)
        };
        let start = waiting.len();
        waiting.extend(next.extract_if(.., follows));
        waiting[start..].reverse();
    }
    ordered
}

/// `shop.main.orders@total  [copy; view]`: the other end of an edge, how it is made, and who says so.
/// `start` is the column that was asked about, if any.
pub(crate) fn far_end(edge: &Edge, start: &ColumnPath, names: &Names) -> String {
    let [_, EntryOrColumn { entry, column }] = edge.near_and_far();
    let whole = (!start.is_entry()).then_some("any column");
    let how = kind(edge.kind).or(whole).map(|kind| format!("{kind}; ")).unwrap_or_default();
    format!("{}  [{how}{}]", names.label(entry, column), origins(edge))
}

pub(super) fn kind(kind: EdgeKind) -> Option<&'static str> {
    match kind {
        EdgeKind::Copy => Some("copy"),
        EdgeKind::Transform => Some("transform"),
        EdgeKind::Aggregate => Some("aggregate"),
        EdgeKind::Indirect => Some("indirect"),
        EdgeKind::Table => None,
    }
}

fn origins(edge: &Edge) -> String {
    let has_sql = |entry: &EntryName| {
        edge.origins.iter().any(|origin| origin.kind == OriginKind::View && origin.entry == *entry)
    };
    let spelled = |EdgeOrigin { kind, entry, .. }: &EdgeOrigin| match kind {
        OriginKind::Person => Some("a person".into()),
        OriginKind::Connector if has_sql(entry) => None,
        OriginKind::Connector => Some(format!("declared by {}", entry.group.short())),
        OriginKind::View if *entry == edge.to.entry => Some("view".into()),
        OriginKind::View => Some(format!("SQL of {}", entry.dotted())),
        OriginKind::QueryHistory => Some("query history".into()),
        OriginKind::Job => Some(format!("job {}", entry.dotted())),
    };
    let mut all: Vec<String> = edge.origins.iter().filter_map(spelled).collect();
    all.dedup();
    all.join(", ")
}

/// The edges of a source or a namespace.
pub(crate) fn list(out: &mut Out, edges: &[Edge]) -> io::Result<()> {
    let row = |edge: &Edge| [edge.from.to_string(), edge.to.to_string(), origins(edge)];
    let mut rows: Vec<_> = edges.iter().map(row).collect();
    rows.sort();
    out.table(["FROM", "TO", "ORIGIN"], &rows)
}

pub(crate) fn unresolved(out: &mut Out, all: &[UnresolvedLink]) -> io::Result<()> {
    let lines = |link: &UnresolvedLink| {
        let entry = link.entry.parse::<EntryName>().map(|entry| entry.with_column(&link.column));
        let fix = link.fix.iter().map(|fix| format!("  fix: {fix}"));
        let line = format!("{}: {}", entry.unwrap_or_default(), links::unresolved(link));
        [line].into_iter().chain(fix).collect::<Vec<_>>()
    };
    out.section("Unresolved links", all.iter().flat_map(lines).collect())
}

/// Each breaking change and, after a dry run, what is downstream of it.
pub(crate) fn breaking(out: &mut Out, all: &[BreakingChange], is_dry_run: bool) -> io::Result<()> {
    let mut lines = Vec::new();
    for BreakingChange { subject, change, downstream, truncated } in all {
        let change = match change {
            Breakage::Dropped => "is dropped".into(),
            Breakage::Renamed { to } => format!("is renamed to {to}"),
            Breakage::Narrowed { from, to } => format!("is narrowed from {from} to {to}"),
            Breakage::Retyped { from, to } => format!("changes type from {from} to {to}"),
        };
        let effect = match downstream.len() as u64 {
            _ if !is_dry_run => String::new(),
            0 => "; nothing is known to depend on it".into(),
            count if *truncated => format!("; over {count} depend on it:"),
            count => format!("; {} on it:", counted(count, "depends", "depend")),
        };
        lines.push(format!("{subject} {change}{effect}"));
        for Affected { place, owners, .. } in downstream {
            let owners = if owners.is_empty() { "no owner".into() } else { owners.join(", ") };
            lines.push(format!("  {place}  [{owners}]"));
        }
    }
    out.section("Breaking changes", lines)?;
    if all.is_empty() { Ok(()) } else { out.line("") }
}
