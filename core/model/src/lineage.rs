//! The `lineage` aspect of a `depends-on` link: who says that data flows along it, and between
//! which columns.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::types::is_default;
use crate::{AspectData, Claim, ColumnPath, Writer};

/// How one end of an edge is made from the other.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EdgeKind {
    /// It has the same values.
    Copy,
    /// It is computed from the values of one row.
    #[default]
    Transform,
    /// It is computed from the values of many rows.
    Aggregate,
    /// The column only filters, joins, groups or orders the rows.
    Indirect,
    /// The edge is between whole entries.
    Table,
}

/// Where knowledge of an edge comes from.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum OriginKind {
    /// A person added the link.
    Person,
    /// A connector or a push declared the link.
    Connector,
    /// The SQL of a view or of a model.
    View,
    /// A statement in the query history.
    QueryHistory,
    /// A job that reported it.
    Job,
}

/// A column of a link's target, and what the link's source makes of it. Its fields are in the order
/// of their JSON keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ColumnEdge {
    /// The column that is read.
    pub from: ColumnPath,
    /// Whether it is only counted or tested for null, so that none of its values can be read back.
    #[serde(skip_serializing_if = "is_default")]
    pub hides_values: bool,
    /// How it is used.
    pub kind: EdgeKind,
    /// The column that is made from it. An indirect edge has none.
    #[serde(skip_serializing_if = "ColumnPath::is_entry")]
    pub to: ColumnPath,
}

/// What one origin says of a link. Its fields are in the order of their JSON keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LineageClaim {
    /// The edges between the columns.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Vec<ColumnEdge>,
    /// When a statement or a job last made it true. A definition holds for as long as it is stored.
    #[serde(skip_serializing_if = "is_default")]
    pub last_seen: Option<Timestamp>,
    /// Who says so. People and connectors leave it out.
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Option<OriginKind>,
    /// Whether there may be more edges than `columns` has.
    #[serde(skip_serializing_if = "is_default")]
    pub partial: bool,
    /// The statement, if it is from the query history. It has no literal values.
    #[serde(skip_serializing_if = "is_default")]
    pub sql: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Listed {
    claims: Vec<LineageClaim>,
}

impl LineageClaim {
    /// The id of the aspect type that lists such claims.
    pub const ASPECT: &str = "lineage";

    /// The claims in a `lineage` aspect.
    pub fn all_in(data: &AspectData) -> Vec<Self> {
        data.read::<Listed>().unwrap_or_default().claims
    }

    /// The `lineage` aspect that holds some claims.
    pub fn aspect(claims: Vec<Self>) -> AspectData {
        AspectData::stored(&serde_json::to_string(&Listed { claims }).unwrap_or_default())
    }

    /// What one writer says of a `depends-on` link, each claim with its origin. A writer who
    /// names no columns makes one partial claim.
    pub fn all_of(writer: &Claim) -> Vec<Self> {
        let stated = lineage_aspect(writer).map(Self::all_in).unwrap_or_default();
        let own = match writer.writer {
            Writer::Insights => return stated,
            Writer::Person => Some(OriginKind::Person),
            Writer::Source => Some(OriginKind::Connector),
        };
        // Someone who sends back a link as they read it does not take over the others' claims.
        let stated = stated.into_iter().filter(|one| one.origin.is_none() || one.origin == own);
        let mut all: Vec<Self> = stated.map(|one| Self { origin: own, ..one }).collect();
        if all.is_empty() {
            all.push(Self { origin: own, partial: true, ..Self::default() });
        }
        all
    }

    /// The aspect that readers see, if several writers have one.
    pub(crate) fn merged(writers: &[&Claim]) -> Option<AspectData> {
        let stating = || writers.iter().filter(|writer| lineage_aspect(writer).is_some());
        stating().nth(1)?;
        Some(Self::aspect(stating().flat_map(|writer| Self::all_of(writer)).collect()))
    }
}

fn lineage_aspect(writer: &Claim) -> Option<&AspectData> {
    writer.aspects.iter().find(|(name, _)| name.is(LineageClaim::ASPECT)).map(|(_, data)| data)
}
