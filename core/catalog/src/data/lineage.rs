//! Lineage as it is asked for, read and written.

use jiff::Timestamp;
use serde::Serialize;
use tributary_model::{ColumnPath, EdgeKind, EntryId, EntryName, LineageClaim, OriginKind, Time};

use super::entry_or_column::EntryOrColumn;
use super::unresolved::UnresolvedLink;

/// Which way to follow lineage.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Direction {
    /// To what it is made from.
    Up,
    /// To what is made from it.
    Down,
    /// Each way.
    #[default]
    Both,
}

/// How much lineage to read.
#[derive(Debug, Clone, Copy, Default)]
pub struct LineageQuery {
    /// Which way.
    pub direction: Direction,
    /// The most steps. The default is to the end or, from a source or a namespace, one.
    pub depth: Option<u32>,
    /// The most edges in each direction.
    pub limit: Option<usize>,
    /// Whether to leave out the edges between columns, unless the start is a column.
    pub tables_only: bool,
}

/// The edges that a walk met, nearest first.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct Lineage {
    /// The upstream edges, and then the downstream ones.
    pub edges: Vec<Edge>,
    /// Links of the entries that were met, whose other ends are not found. Each names its entry in full.
    pub unresolved: Vec<UnresolvedLink>,
    /// Whether the limit left edges out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// Data flows from one entry or column to another.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Edge {
    /// What is read. It is the physical table, where there is one.
    #[serde(serialize_with = "serialize_end")]
    #[schemars(with = "EntryOrColumn")]
    pub from: EntryOrColumn,
    /// What is made from it.
    #[serde(serialize_with = "serialize_end")]
    #[schemars(with = "EntryOrColumn")]
    pub to: EntryOrColumn,
    /// How.
    pub kind: EdgeKind,
    /// How many steps it is from the start, counting itself.
    pub depth: u32,
    /// Who says so.
    pub origins: Vec<EdgeOrigin>,
    /// Whether it was met on the way up.
    #[serde(skip)]
    pub is_upstream: bool,
}

/// An end names its column as a join does: a top-level one plainly, and a nested one by its dotted path.
fn serialize_end<S: serde::Serializer>(
    end: &EntryOrColumn,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Spelled<'a> {
        entry: &'a EntryName,
        #[serde(skip_serializing_if = "String::is_empty")]
        column: String,
    }
    Spelled { entry: &end.entry, column: end.column.as_field() }.serialize(serializer)
}

impl Edge {
    /// The end that is nearer to the start, and then the other.
    pub fn near_and_far(&self) -> [&EntryOrColumn; 2] {
        if self.is_upstream { [&self.to, &self.from] } else { [&self.from, &self.to] }
    }
}

/// One reason to believe an edge.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EdgeOrigin {
    /// What kind of origin it is.
    #[serde(rename = "type")]
    pub kind: OriginKind,
    /// The view, the model or the job, or else the entry whose link it is.
    pub entry: EntryName,
    /// When the statement or the job last ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Time>")]
    pub last_seen: Option<Timestamp>,
    /// The statement, if it is from the query history.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub sql: String,
}

/// An edge between two fully qualified names, which need not be those of entries.
#[derive(Debug, Clone)]
pub struct NamedLink {
    /// What finds it again in the same store.
    pub id: String,
    /// What is read.
    pub from: NamedEnd,
    /// What is made from it.
    pub to: NamedEnd,
    /// How.
    pub kind: EdgeKind,
    /// Who says so.
    pub origins: Vec<EdgeOrigin>,
}

/// One end of a [`NamedLink`].
#[derive(Debug, Clone)]
pub struct NamedEnd {
    /// Its fully qualified name.
    pub name: String,
    /// Its column, if the link is between columns.
    pub column: ColumnPath,
}

/// All that one origin says of what an entry is made from.
#[derive(Debug)]
pub struct LineageFindings {
    /// The entry.
    pub entry: EntryId,
    /// The origin, whose earlier claims for the entry are replaced.
    pub origin: OriginKind,
    /// The entries of the same group that it reads. One may come with several claims.
    pub inputs: Vec<(EntryId, LineageClaim)>,
}
