//! The rules of links, and what readers see of the claims on one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::types::Placement;
use crate::{AspectData, ColumnPath, Columns, EntryId, Invalid, LinkType, TypeName, Types, Writer};

/// The aspects of a link, by type.
pub type LinkAspects = BTreeMap<TypeName, AspectData>;

/// One writer's word that a link exists.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// Whose word.
    pub writer: Writer,
    /// Which end declares it, 0 or 1. That end is the source side of its joins.
    pub end: usize,
    /// What it says of the link.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aspects: LinkAspects,
}

/// A live end of a link.
pub struct LinkEnd<'a> {
    /// The entry's id.
    pub id: &'a EntryId,
    /// The entry's type.
    pub entry_type: &'a TypeName,
    /// The entry's columns.
    pub columns: &'a Columns,
    /// The column that the link is on, if any.
    pub path: &'a ColumnPath,
}

/// What the claims on a link amount to.
#[derive(Debug, Default)]
pub struct Derived {
    /// The link's aspects, or `None` if it is hidden.
    pub aspects: Option<LinkAspects>,
    /// Why it, or one of its joins, is hidden.
    pub problem: Option<Invalid>,
}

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

    fn strength(&self) -> usize {
        let order = ["USER", "TABLE_CONSTRAINTS", "QUERY_HISTORY"];
        order
            .iter()
            .position(|name| self.inference_source.as_deref() == Some(name))
            .unwrap_or(order.len())
    }

    /// What two claims of the same relationship share, whatever the order of their columns.
    fn relationship(&self) -> (String, BTreeSet<(String, String)>) {
        let pairs = self.source.fields.iter().cloned().zip(self.target.fields.iter().cloned());
        (self.source.name.clone(), pairs.collect())
    }
}

impl LinkType {
    /// The rules that need neither end to exist.
    pub(crate) fn check_claim(
        &self,
        types: &Types,
        ends: [(&EntryId, &ColumnPath); 2],
        given: &[(String, String)],
    ) -> Result<LinkAspects, Invalid> {
        if !self.columns && ends.iter().any(|(_, path)| !path.is_entry()) {
            return Err(Invalid::new("its ends are entries, not columns"));
        }
        if !self.to_itself && ends[0] == ends[1] {
            return Err(Invalid::new("its two ends must differ"));
        }
        let mut aspects = LinkAspects::new();
        for (name, json) in given {
            let aspect_type = types.aspect(&name.as_str().into())?;
            let name = &aspect_type.name;
            let required = self.required_aspects.contains(name);
            if !required && (self.only_required_aspects || name.is("schema-join")) {
                return Err(Invalid::new(format!("it can't carry the aspect `{}`", name.id())));
            }
            let data = AspectData::from(&aspect_type.parse(Placement::Link, json)?);
            if name.is("schema-join") {
                check_joins(&Join::all_in(&data))?;
            }
            if aspects.insert(name.clone(), data).is_some() {
                return Err(Invalid::new(format!("the aspect `{}` is given twice", name.id())));
            }
        }
        match self.required_aspects.iter().find(|required| !aspects.contains_key(required)) {
            Some(missing) => {
                Err(Invalid::new(format!("the required aspect `{}` is missing", missing.id())))
            }
            None => Ok(aspects),
        }
    }

    /// What readers see of a link whose ends are both live.
    pub fn derive(&self, types: &Types, ends: [LinkEnd<'_>; 2], claims: &[Claim]) -> Derived {
        if let Err(problem) = ends.iter().try_for_each(|end| self.check_end(types, end)) {
            return Derived { aspects: None, problem: Some(problem) };
        }
        let mut claims: Vec<&Claim> = claims.iter().collect();
        claims.sort_by_key(|claim| claim.writer);
        let (mut aspects, mut joins, mut problem) = (LinkAspects::new(), Vec::new(), None);
        for claim in &claims {
            let [source, target] =
                if claim.end == 0 { [&ends[0], &ends[1]] } else { [&ends[1], &ends[0]] };
            for (name, data) in &claim.aspects {
                aspects.entry(name.clone()).or_insert_with(|| data.clone());
                for mut join in if name.is("schema-join") { Join::all_in(data) } else { Vec::new() }
                {
                    match bind(&mut join.source, source)
                        .and_then(|()| bind(&mut join.target, target))
                    {
                        Ok(()) => joins.push(join),
                        Err(error) => problem = Some(error),
                    }
                }
            }
        }
        if let Some((_, data)) = aspects.iter_mut().find(|(name, _)| name.is("schema-join")) {
            if joins.is_empty() {
                return Derived { aspects: None, problem };
            }
            joins.sort_by_cached_key(|join| (join.relationship(), join.strength(), join.clone()));
            joins.dedup_by_key(|join| join.relationship());
            *data = Join::aspect(&joins);
        }
        Derived { aspects: (!claims.is_empty()).then_some(aspects), problem }
    }

    fn check_end(&self, types: &Types, end: &LinkEnd<'_>) -> Result<(), Invalid> {
        let check = || {
            if self.ends.is_some() && types.entry(end.entry_type)?.role != self.ends {
                return Err(Invalid::new(format!(
                    "a {} can't be an end of this link",
                    end.entry_type.id()
                )));
            }
            end.columns.require(end.path)
        };
        check().map_err(|error| error.within(end.id.dotted()))
    }
}

fn check_joins(joins: &[Join]) -> Result<(), Invalid> {
    if joins.is_empty() {
        return Err(Invalid::new("it holds no join"));
    }
    let uneven = |join: &Join| {
        join.source.fields.is_empty() || join.source.fields.len() != join.target.fields.len()
    };
    if joins.iter().any(uneven) {
        return Err(Invalid::new(
            "both sides of a join must name equally many fields, and at least one",
        ));
    }
    Ok(())
}

/// Checks a side against its table, and names it: names are never stored in a claim.
fn bind(side: &mut JoinSide, end: &LinkEnd<'_>) -> Result<(), Invalid> {
    side.name = end.id.sql_name();
    let check = |field: &String| end.columns.require_field(field);
    side.fields.iter().try_for_each(check).map_err(|error| error.within(end.id.dotted()))
}
