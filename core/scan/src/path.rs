//! The best way to join two tables, among the joins that the catalog holds.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use serde::Serialize;
use tributary_catalog::{Error, Reader, TableJoin};
use tributary_insights::{Dialect, Relation, Side, Table, from_clause};
use tributary_model::{EntryName, InferenceSource, Invalid};

use crate::Result;

/// The search gives up beyond so many joins, or once it has looked at so many.
const STEPS: usize = 8;
const LOOKED_AT: usize = 200_000;
/// What a declared join costs. Weaker evidence adds to that.
const STEP: u32 = 100;
/// Two tables that only refer to the same third are hardly related, and their rows multiply.
const FAN_TRAP: u32 = 250;

/// A chain of joins.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JoinPath {
    from_clause: String,
    dialect: &'static str,
    joins: Vec<Step>,
    warnings: Vec<String>,
    /// The best chain that does without this one's second table.
    #[serde(skip_serializing_if = "Option::is_none")]
    runner_up: Option<Box<Self>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Step {
    from: String,
    to: String,
    /// Of the first table, and of the second.
    columns: [Vec<String>; 2],
    cardinality: &'static str,
    known: InferenceSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<serde_json::Number>,
    /// Other pairs of columns by which the same two tables join.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    alternatives: Vec<[Vec<String>; 2]>,
}

/// A table that was reached from an earlier one.
struct Reached {
    by: TableJoin,
    previous: Option<usize>,
    steps: usize,
}

fn cost(joining: &TableJoin, came_to_key: bool) -> u32 {
    let confidence = joining.join.confidence.as_ref().and_then(serde_json::Number::as_f64);
    let doubt = match joining.join.strength() {
        InferenceSource::User => 0,
        InferenceSource::TableConstraints => 1,
        InferenceSource::QueryHistory => 20,
        InferenceSource::Agent => 50 + (100.0 * (1.0 - confidence.unwrap_or(0.5))) as u32,
    };
    STEP + doubt + if came_to_key && !joining.refers { FAN_TRAP } else { 0 }
}

fn columns(joining: &TableJoin) -> [Vec<String>; 2] {
    let sides = [&joining.join.source, &joining.join.target];
    let [from, to] = if joining.refers { [0, 1] } else { [1, 0] };
    [sides[from].fields.clone(), sides[to].fields.clone()]
}

/// The cheapest chain, by Dijkstra's method.
fn search(
    reader: &Reader,
    [from, to]: [&EntryName; 2],
    without: Option<&EntryName>,
) -> Result<Option<Vec<TableJoin>>> {
    let mut all = Vec::<Reached>::new();
    let mut queue = BinaryHeap::new();
    let mut done = HashSet::new();
    queue.push(Reverse((0, None)));
    while let Some(Reverse((spent, at))) = queue.pop() {
        let last: Option<&Reached> = at.map(|at: usize| &all[at]);
        let (table, came_to_key, steps) = last.map_or((from.clone(), false, 0), |last| {
            (last.by.other.clone(), last.by.refers, last.steps)
        });
        if steps > 0 && table == *to {
            let chain = std::iter::successors(last, |one| one.previous.map(|at| &all[at]));
            let mut chain: Vec<_> = chain.map(|one| one.by.clone()).collect();
            chain.reverse();
            return Ok(Some(chain));
        }
        // A table joins itself directly, or not at all.
        let is_far = steps == STEPS || steps > 0 && from == to || all.len() > LOOKED_AT;
        if is_far || !done.insert((table.clone(), came_to_key)) {
            continue;
        }
        for by in reader.joins(&table)? {
            let is_open = by.other.group == from.group && Some(&by.other) != without;
            if is_open && by.is_queryable && (by.other == table) == (from == to) {
                queue.push(Reverse((spent + cost(&by, came_to_key), Some(all.len()))));
                all.push(Reached { by, previous: at, steps: steps + 1 });
            }
        }
    }
    Ok(None)
}

/// Finds the shortest and surest chain of joins from one table to another.
pub fn join_path(reader: &Reader, from: &EntryName, to: &EntryName) -> Result<JoinPath> {
    let from = &reader.physical(from)?;
    let to = &reader.physical(to)?;
    let first = from.dotted();
    let last = to.dotted();
    for end in [from, to] {
        if !reader.types().is_table(&reader.live_entry(end)?.entry_type) {
            return Err(Invalid::new(format!("{} is not a table or a view", end.dotted())).into());
        }
        if !reader.mention(end)?.is_queryable {
            return Err(Invalid::new(format!("no query can read {}", end.dotted())).into());
        }
    }
    if from.group != to.group {
        let why =
            format!("{first} and {last} are in different sources, so no one query reads both");
        return Err(Invalid::new(why).into());
    }
    let chain = search(reader, [from, to], None)?.ok_or_else(|| {
        Error::NotFound(format!(
            "no chain of up to {STEPS} known joins leads from {first} to {last}; \
             `tributary insights {} --publish` infers joins that are not declared",
            from.group.short()
        ))
    })?;
    let other = match &chain[..] {
        [through, _, ..] => search(reader, [from, to], Some(&through.other))?,
        _ => None,
    };
    let other = other.map(|chain| written(reader, from, &chain)).transpose()?;
    let runner_up = other.filter(|path| path.warnings.is_empty()).map(Box::new);
    Ok(JoinPath { runner_up, ..written(reader, from, &chain)? })
}

fn written(reader: &Reader, from: &EntryName, chain: &[TableJoin]) -> Result<JoinPath> {
    let mut tables = Vec::new();
    let mut dialect = None;
    for name in [from].into_iter().chain(chain.iter().map(|joining| &joining.other)) {
        let studied = reader.study(name)?;
        dialect = dialect.or(Dialect::of_source(&studied.source));
        tables.push(Table::read(name.clone(), &studied.source, &studied.aspects, &studied.layers));
    }
    let mut relations = Vec::new();
    let mut joins = Vec::new();
    let mut warnings = Vec::new();
    for (at, joining) in chain.iter().enumerate() {
        let here = &tables[at].name;
        let own = columns(joining);
        let [near, far] = [0, 1].map(|side| Side {
            table: at + side,
            columns: tables[at + side].places(&own[side]).unwrap_or_default(),
        });
        let (source, target) = if joining.refers { (near, far) } else { (far, near) };
        let known = joining.join.strength();
        let cardinality = match tables[target.table].period_among(&target.columns) {
            // A row's period may overlap several of the key's.
            Some(_) => "many-to-many",
            None if joining.refers => "many-to-one",
            None => "one-to-many",
        };
        relations.push(Relation { source, target, known, confidence: 1.0, evidence: Vec::new() });
        if at > 0 && chain[at - 1].refers && !joining.refers {
            warnings.push(format!(
                "{} and {} both refer to {}, so each row of one is paired with many of the other; aggregate each first",
                tables[at - 1].leaf(),
                tables[at + 1].leaf(),
                tables[at].leaf()
            ));
        }
        let others = reader.joins(here)?.into_iter().filter(|one| one.other == joining.other);
        joins.push(Step {
            from: here.dotted(),
            to: joining.other.dotted(),
            cardinality,
            known,
            confidence: joining.join.confidence.clone(),
            alternatives: others.map(|one| columns(&one)).filter(|pair| *pair != own).collect(),
            columns: own,
        });
    }
    let dialect = dialect.unwrap_or(Dialect::Ansi);
    let from_clause = from_clause(dialect, &tables, &relations);
    Ok(JoinPath { from_clause, dialect: dialect.name(), joins, warnings, runner_up: None })
}
