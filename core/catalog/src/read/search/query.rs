//! A search, and its results.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tributary_model::{ColumnPath, GlossaryName};

use crate::read::summary::Summary;

/// A search.
#[derive(Debug, Clone, Default)]
pub struct Query<'a> {
    /// What to find.
    pub text: &'a str,
    /// How to read it. Without a dialect, a question is semantic and anything else keyword.
    pub dialect: Option<Dialect>,
    /// What comes first.
    pub order: Order,
    /// Only entries of this project.
    pub project: Option<&'a str>,
    /// Only matches after the page that gave this.
    pub after: Option<Cursor>,
    /// How many matches to pass over.
    pub offset: usize,
    /// How many to give.
    pub limit: usize,
}

/// A choice of source, type and system to narrow a search to. An empty text chooses nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Facets<'a> {
    /// A source, or a custom group.
    pub source: &'a str,
    /// The id of an entry type.
    pub entry_type: &'a str,
    /// A system.
    pub system: &'a str,
}

/// Where a page ended. Writes to other entries don't move it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cursor {
    pub(super) last: Position,
    /// How rare each word of a question was on the first page, so that scores stay as they were.
    pub(super) rarities: BTreeMap<String, f32>,
}

/// Dataplex's two query dialects. Each takes the other's keys too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// Every word must match, and operators are in any case.
    Keyword,
    /// Words are a question, and operators are in upper case.
    Semantic,
}

/// The order of matches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// The best first.
    #[default]
    Relevance,
    /// The last changed first.
    Newest,
    /// The last changed last.
    Oldest,
}

/// What a search found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    /// The page of matches.
    pub results: Vec<Hit>,
    /// Whether there are more after it.
    pub more: bool,
    /// The way to those.
    #[serde(skip)]
    pub next: Option<Cursor>,
    /// How many there are in all.
    pub total_size: usize,
    /// The same, broken down.
    pub counts: Counts,
    /// How the query was read.
    pub dialect: Dialect,
}

/// How many matches there are of each kind.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct Counts {
    /// By source, or custom group.
    pub sources: BTreeMap<String, usize>,
    /// By the id of their entry type.
    pub types: BTreeMap<String, usize>,
    /// By system, of those that have one.
    pub systems: BTreeMap<String, usize>,
}

/// An entry that a search found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    /// The entry.
    #[serde(flatten)]
    pub entry: Summary,
    /// Its columns that match by name, by an aspect or through a term.
    pub matched_columns: Vec<ColumnPath>,
    /// The glossary terms through which it matches.
    pub matched_terms: Vec<GlossaryName>,
}

/// A match's position in the order of results. The least comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    /// Its score or its time, negated if the greatest is to come first.
    pub(super) rank: i64,
    /// Of equal ranks, the shorter name comes first.
    pub(super) name_length: usize,
    pub(super) key: usize,
}
