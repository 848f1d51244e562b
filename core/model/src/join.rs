//! The joins in a `schema-join` aspect.

use serde::{Deserialize, Serialize};

use crate::{AspectData, GroupKind, Invalid, LinkEnd};

/// One way in which two tables join. Fields are in the order of their JSON keys.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Join {
    /// How sure insights are of it, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<serde_json::Number>,
    /// What the join is, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Why insights believe in it, in sentences.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<String>>,
    /// The kind of evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inference_source: Option<InferenceSource>,
    /// The side that refers.
    pub source: JoinSide,
    /// The side with the key.
    pub target: JoinSide,
    /// `JOIN` or `FOREIGN_KEY`.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
}

/// One side of a [`Join`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct JoinSide {
    /// Its columns, paired by position with the other side's.
    pub fields: Vec<String>,
    /// Its table's qualified SQL name.
    #[serde(default)]
    pub name: String,
}

/// How a join is known, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum InferenceSource {
    /// A person says so.
    User,
    /// The source declares it.
    TableConstraints,
    /// Queries or views use it.
    QueryHistory,
    /// It was inferred.
    Agent,
}

impl Join {
    /// A join of these columns of the source side to those of the target.
    pub fn new(source: Vec<String>, target: Vec<String>, known: InferenceSource) -> Self {
        let [source, target] =
            [source, target].map(|fields| JoinSide { fields, name: String::new() });
        Self {
            confidence: None,
            description: None,
            evidence: None,
            inference_source: Some(known),
            source,
            target,
            kind: Some("JOIN".into()),
        }
    }

    /// The joins in a `schema-join` aspect.
    pub fn all_in(data: &AspectData) -> Vec<Self> {
        #[derive(Deserialize)]
        struct Joins {
            joins: Vec<Join>,
        }
        data.read::<Joins>().map(|all| all.joins).unwrap_or_default()
    }

    /// How it is known. One that does not say is the weakest.
    pub fn strength(&self) -> InferenceSource {
        self.inference_source.unwrap_or(InferenceSource::Agent)
    }

    pub(crate) fn order(&self) -> impl Ord {
        (&self.description, self.inference_source, &self.source, &self.target)
    }

    pub(crate) fn aspect(joins: &[Self]) -> AspectData {
        AspectData::from(&serde_json::json!({ "joins": joins }))
    }

    pub(crate) fn check_all(joins: &[Self]) -> Result<(), Invalid> {
        let check = |join: &Self| {
            if join.source.fields.is_empty() || join.source.fields.len() != join.target.fields.len()
            {
                return Err("both sides of a join must name equally many fields, and at least one");
            }
            match join.confidence.as_ref().and_then(serde_json::Number::as_f64) {
                Some(0.0..=1.0) | None => Ok(()),
                Some(_) => Err("a confidence is from 0 to 1"),
            }
        };
        joins.iter().enumerate().try_for_each(|(at, join)| {
            check(join).map_err(|why| Invalid::new(format!("joins[{at}]: {why}")))
        })
    }

    /// Checks each side against its table, and names it. A synced table may be renamed, so only a
    /// custom entry keeps the name that it was given.
    pub(crate) fn bind(&mut self, ends: [&LinkEnd<'_>; 2]) -> Result<(), Invalid> {
        for (side, end) in [&mut self.source, &mut self.target].into_iter().zip(ends) {
            if side.name.is_empty() || end.name.group.kind() != GroupKind::Custom {
                side.name = end.sql_name();
            }
            let check = |field: &String| end.columns.require_field(field);
            side.fields
                .iter()
                .try_for_each(check)
                .map_err(|error| error.within(end.name.dotted()))?;
        }
        Ok(())
    }

    /// Which end of a link its source side is: the one that the names point to, or else the one
    /// that has the fields, or else the first.
    pub fn source_end(&self, [first, second]: [&LinkEnd<'_>; 2]) -> usize {
        let fit = |ends: [&LinkEnd<'_>; 2]| {
            let sides = || [&self.source, &self.target].into_iter().zip(ends);
            let whole = sides().filter(|(side, end)| side.name == end.sql_name()).count();
            let by_leaf = |(side, end): &(&JoinSide, &LinkEnd<'_>)| {
                side.name
                    .rsplit(['.', '/'])
                    .next()
                    .is_some_and(|leaf| leaf.trim_matches(['"', '`']) == end.name.id.leaf())
            };
            (whole, sides().filter(by_leaf).count(), self.clone().bind(ends).is_ok())
        };
        usize::from(fit([second, first]) > fit([first, second]))
    }
}
