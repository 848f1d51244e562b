//! The joins in a `schema-join` aspect.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{AspectData, GroupKind, Invalid, LinkEnd};

/// One way in which two tables join. Fields are in the order of their JSON keys.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Join {
    /// What the join is, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The kind of evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inference_source: Option<String>,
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

impl Join {
    /// The joins in a `schema-join` aspect.
    pub fn all_in(data: &AspectData) -> Vec<Self> {
        #[derive(Deserialize)]
        struct Joins {
            joins: Vec<Join>,
        }
        data.read::<Joins>().map(|all| all.joins).unwrap_or_default()
    }

    pub(crate) fn aspect(joins: &[Self]) -> AspectData {
        AspectData::from(&json!({ "joins": joins }))
    }

    /// A `schema-join` aspect with these joins in place of its own.
    pub(crate) fn replace_in(data: &AspectData, joins: &[Self]) -> AspectData {
        let mut fields: Map<String, Value> = data.read().unwrap_or_default();
        fields.insert("joins".into(), json!(joins));
        AspectData::from(&Value::from(fields))
    }

    pub(crate) fn check_all(joins: &[Self]) -> Result<(), Invalid> {
        if joins.is_empty() {
            return Err(Invalid::new("it holds no join"));
        }
        let uneven = |join: &Self| {
            join.source.fields.is_empty() || join.source.fields.len() != join.target.fields.len()
        };
        match joins.iter().position(uneven) {
            Some(at) => Err(Invalid::new(format!(
                "joins[{at}]: both sides of a join must name equally many fields, and at least one"
            ))),
            None => Ok(()),
        }
    }

    /// Checks each side against its table, and names it. A synced table may be renamed, so only a
    /// custom entry keeps the name that it was given.
    pub(crate) fn bind(&mut self, ends: [&LinkEnd<'_>; 2]) -> Result<(), Invalid> {
        for (side, end) in [&mut self.source, &mut self.target].into_iter().zip(ends) {
            if side.name.is_empty() || end.name.group.kind() != GroupKind::Custom {
                side.name = end.name.sql_name();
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
    pub(crate) fn source_end(&self, [first, second]: &[LinkEnd<'_>; 2]) -> usize {
        let fit = |ends: [&LinkEnd<'_>; 2]| {
            let sides = || [&self.source, &self.target].into_iter().zip(ends);
            let whole = sides().filter(|(side, end)| side.name == end.name.sql_name()).count();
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

    pub(crate) fn strength(&self) -> usize {
        let order = ["USER", "TABLE_CONSTRAINTS", "QUERY_HISTORY"];
        order
            .iter()
            .position(|name| self.inference_source.as_deref() == Some(name))
            .unwrap_or(order.len())
    }

    /// What two claims of the same relationship share, whatever the order of their columns.
    pub(crate) fn relationship(&self) -> (String, BTreeSet<(String, String)>) {
        let pairs = self.source.fields.iter().cloned().zip(self.target.fields.iter().cloned());
        (self.source.name.clone(), pairs.collect())
    }
}
