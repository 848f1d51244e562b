//! What a run found, as readers would see it once published.

use serde::Serialize;
use serde_json::Value;
use tributary_catalog::LinkCounts;
use tributary_insights::Role;
use tributary_model::{EntryName, InferenceSource, SampleQuery, Sensitivity};

const WARNINGS: usize = 100;

/// What a run found of a table, a namespace or a source.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// What it is.
    pub description: String,
    /// A table's columns, where there is something to say.
    pub columns: Vec<ColumnReport>,
    /// Questions, and the SQL that answers them.
    pub queries: Vec<SampleQuery>,
    /// The joins with an end in it.
    pub joins: Vec<JoinReport>,
    /// The tables that it is, or holds.
    pub tables: Vec<TableReport>,
    /// A table's `data-profile`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Value>,
    /// A table's `usage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Value>,
    /// How much history there was to read.
    pub history: HistoryCounts,
    /// What publishing changed, if the run published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<Changes>,
    /// Whether some evidence that was asked for could not be read.
    pub partial: bool,
    /// What went wrong, up to a hundred things.
    pub warnings: Vec<String>,
}

/// A column of a [`Report`].
#[derive(Debug, Serialize)]
pub struct ColumnReport {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub description: String,
    /// Why it looks personal, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<Sensitivity>,
}

/// A table of a [`Report`].
#[derive(Debug, Serialize)]
pub struct TableReport {
    /// Its entry.
    pub entry: EntryName,
    /// Its plain name.
    pub table: String,
    /// The part that it plays.
    pub role: Role,
    /// What it is.
    pub description: String,
}

/// A join of a [`Report`].
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JoinReport {
    /// The side that refers.
    pub source: JoinSide,
    /// The side with the key.
    pub target: JoinSide,
    /// How it is known.
    pub inference_source: InferenceSource,
    /// From 0 to 1.
    pub confidence: f64,
    /// Why, in sentences.
    pub evidence: Vec<String>,
}

/// A side of a [`JoinReport`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct JoinSide {
    /// The table's entry.
    pub entry: EntryName,
    /// Its plain name.
    pub table: String,
    /// The columns.
    pub fields: Vec<String>,
}

/// How many statements and views' definitions a run met.
#[derive(Debug, Default, Serialize)]
pub struct HistoryCounts {
    /// Those that were parsed.
    pub parsed: u64,
    /// Those that could not be.
    pub skipped: u64,
    /// Of those that were parsed and that fill a table, those whose lineage is not known in full.
    #[serde(skip_serializing_if = "is_zero")]
    pub unfollowed: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// What publishing changed.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// How many entries.
    pub entries: u64,
    /// What became of links.
    pub links: LinkCounts,
}

impl Report {
    pub(crate) fn warn(&mut self, warning: String) {
        match self.warnings.len() {
            ..WARNINGS => self.warnings.push(warning),
            WARNINGS => self.warnings.push("there are more warnings than these".into()),
            _ => {}
        }
    }

    /// Warns of evidence that could not be read.
    pub(crate) fn lack(&mut self, warning: String) {
        self.partial = true;
        self.warn(warning);
    }
}
