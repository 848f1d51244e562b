//! The tool `trace_lineage`, whose answer has to fit in an agent's context.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use tributary_catalog::{
    Direction, Edge, EdgeOrigin, Found, Lineage, LineageQuery, Reader, UnresolvedLink,
};
use tributary_model::{EdgeKind, EntryName, OriginKind, Selector};
use tributary_service::owners_of;

use super::lookup::clipped;
use crate::http::Result;

/// In each direction.
const MOST_EDGES: usize = 200;
/// Of the edges in one direction.
const EDGE_BYTES: usize = 30_000;
/// Of an edge's origins, and of an entry's owners.
const NAMED: usize = 3;
const UNRESOLVED: usize = 10;
const STATEMENT_CHARACTERS: usize = 4000;
const SQL_BYTES: usize = 16_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Trace {
    /// `TABLE@COLUMN`, or a table, a dashboard, a schema or a source, named as for `lookup_entry`.
    entry: String,
    /// `down` for what depends on it, `up` for where it comes from, or `both`.
    #[serde(default)]
    direction: TraceDirection,
    /// The most steps. The default is to the end or, from a schema or a source, one.
    depth: Option<u32>,
    /// The most edges in each direction, up to 200. The nearest are given.
    #[serde(default = "usual_limit")]
    limit: usize,
    /// Whether to add the SQL behind the nearest edges.
    #[serde(default)]
    sql: bool,
}

fn usual_limit() -> usize {
    50
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum TraceDirection {
    Up,
    Down,
    #[default]
    Both,
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    name: String,
    /// Left out if it was not asked for. An empty list says that nothing is known.
    comes_from: Option<Vec<BriefEdge>>,
    feeds: Option<Vec<BriefEdge>>,
    /// Those of the entries that it feeds.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    owners: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sql: Vec<Statement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unresolved_links: Vec<UnresolvedLink>,
    truncated: Option<&'static str>,
}

#[derive(Serialize)]
struct BriefEdge {
    from: String,
    to: String,
    kind: EdgeKind,
    depth: u32,
    /// Each origin's type, and its entry unless that is the edge's own `to`.
    known: Vec<String>,
}

#[derive(Serialize)]
struct Statement {
    /// The entry that it makes.
    of: String,
    text: String,
}

impl BriefEdge {
    fn of(edge: &Edge) -> Self {
        let origin = |origin: &EdgeOrigin| {
            let kind = json!(origin.kind).as_str().unwrap_or_default().to_owned();
            if origin.entry == edge.to.entry {
                kind
            } else {
                format!("{kind} {}", origin.entry.dotted())
            }
        };
        let mut known: Vec<String> = edge.origins.iter().map(origin).collect();
        known.dedup();
        // Origins that read the SQL come last, and say most.
        known.drain(..known.len().saturating_sub(NAMED));
        Self {
            from: edge.from.to_string(),
            to: edge.to.to_string(),
            kind: edge.kind,
            depth: edge.depth,
            known,
        }
    }
}

pub(super) fn trace(reader: &Reader, wanted: Trace) -> Result<Value> {
    let start = reader.resolve(&wanted.entry.trim().parse::<Selector>()?)?;
    let direction = match wanted.direction {
        TraceDirection::Up => Direction::Up,
        TraceDirection::Down => Direction::Down,
        TraceDirection::Both => Direction::Both,
    };
    let query = LineageQuery {
        direction,
        depth: wanted.depth.filter(|depth| *depth > 0),
        limit: Some(wanted.limit.clamp(1, MOST_EDGES)),
        tables_only: true,
    };
    let Lineage { edges, mut unresolved, truncated } = reader.lineage(&start, &query)?;
    let upstream = fitting(edges.iter().filter(|edge| edge.is_upstream));
    let downstream = fitting(edges.iter().filter(|edge| !edge.is_upstream));
    let is_cut = truncated || upstream.len() + downstream.len() < edges.len();
    let brief = |edges: &[&Edge]| edges.iter().map(|edge| BriefEdge::of(edge)).collect();

    unresolved.truncate(UNRESOLVED);
    for link in &mut unresolved {
        if let Ok(entry) = link.entry.parse::<EntryName>() {
            link.entry = entry.dotted();
        }
    }
    Ok(json!(Answer {
        name: match &start {
            Found::Group(group) => group.short().into(),
            Found::Entry(name, column) => name.with_column(column),
        },
        comes_from: (direction != Direction::Down).then(|| brief(&upstream)),
        feeds: (direction != Direction::Up).then(|| brief(&downstream)),
        owners: owners(reader, &downstream)?,
        sql: if wanted.sql {
            statements(reader, [upstream, downstream].concat())?
        } else {
            Vec::new()
        },
        unresolved_links: unresolved,
        truncated: is_cut.then_some(
            "there are more edges; raise `limit`, or trace on from the last entries that are given"
        ),
    }))
}

/// The first edges, as far as there is room for them.
fn fitting<'e>(edges: impl Iterator<Item = &'e Edge>) -> Vec<&'e Edge> {
    let mut bytes = 0;
    let fits = |edge: &&Edge| {
        bytes += json!(BriefEdge::of(edge)).to_string().len();
        bytes <= EDGE_BYTES
    };
    edges.take_while(fits).collect()
}

fn owners(reader: &Reader, edges: &[&Edge]) -> Result<BTreeMap<String, Vec<String>>> {
    let entries: BTreeSet<&EntryName> = edges.iter().map(|edge| &edge.to.entry).collect();
    let mut all = BTreeMap::new();
    for entry in entries {
        let mut owners = owners_of(reader, entry)?;
        owners.truncate(NAMED);
        if !owners.is_empty() {
            all.insert(entry.dotted(), owners);
        }
    }
    Ok(all)
}

/// Each statement once, those of the nearest edges first, as far as there is room for them.
fn statements(reader: &Reader, mut edges: Vec<&Edge>) -> Result<Vec<Statement>> {
    edges.sort_by_key(|edge| edge.depth);
    let mut seen = BTreeSet::new();
    let mut all = Vec::new();
    let mut bytes = 0;
    for edge in edges {
        for origin in edge.origins.iter().filter(|origin| seen.insert(*origin)) {
            let Some(sql) = reader.origin_sql(origin)? else { continue };
            let text = clipped(&sql, STATEMENT_CHARACTERS);
            bytes += text.len();
            if bytes > SQL_BYTES {
                return Ok(all);
            }
            let of = if origin.kind == OriginKind::View { &origin.entry } else { &edge.to.entry };
            all.push(Statement { of: of.dotted(), text });
        }
    }
    Ok(all)
}
