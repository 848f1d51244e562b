//! Finding a unit's joins, and merging them with what its links already claim.

use std::collections::{BTreeMap, BTreeSet};

use tributary_catalog::JoinFindings;
use tributary_insights::{Dialect, Namespace, Relation, Side, UsedJoin};
use tributary_model::{DirectedJoin, InferenceSource, Join, JoinClaims};

use crate::unit::Unit;
use crate::{JoinReport, JoinSide};

/// A unit's joins, as they will stand once published.
#[derive(Default)]
pub(crate) struct Joined {
    /// Those that a query can follow.
    pub(crate) relations: Vec<Relation>,
    pub(crate) reported: Vec<JoinReport>,
    pub(crate) findings: Vec<JoinFindings>,
    /// The tables that gain or lose one.
    pub(crate) changed: BTreeSet<usize>,
}

impl Unit {
    /// `has_history` says whether a pair of tables has all the history that it should.
    pub(crate) fn join(
        &self,
        namespace: &Namespace<'_>,
        views: &[(String, UsedJoin)],
        dialect: Dialect,
        has_history: &dyn Fn([usize; 2]) -> bool,
    ) -> Joined {
        let histories = self.members.iter().flat_map(|member| &member.history);
        let used =
            namespace.used_joins(histories, views.iter().map(|(view, join)| (view.as_str(), join)));
        let mut known = Vec::new();
        let mut rejected = Vec::new();
        for (ends, claims) in &self.links {
            known.extend(claims.vouched().filter_map(|one| self.relation(*ends, one)));
            for pairs in claims.rejected() {
                let (first, second): (Vec<_>, Vec<_>) = pairs.0.iter().cloned().unzip();
                rejected.extend(
                    self.side(ends[0], &first)
                        .zip(self.side(ends[1], &second))
                        .map(<[Side; 2]>::from),
                );
            }
        }
        known.extend(used.iter().cloned());
        let inferred = namespace.infer(&known, &rejected);

        let mut found: BTreeMap<[usize; 2], Vec<DirectedJoin>> =
            self.links.keys().map(|ends| (*ends, Vec::new())).collect();
        for one in used.iter().chain(&inferred) {
            let [source, target] = [one.source.table, one.target.table];
            let end = usize::from(source != target && found.contains_key(&[target, source]));
            found
                .entry(if end == 0 { [source, target] } else { [target, source] })
                .or_default()
                .push(DirectedJoin { end, join: self.claimed(one) });
        }
        let mut joined = Joined::default();
        for (ends, found) in
            found.into_iter().filter(|(ends, _)| ends.iter().any(|end| *end < self.inside))
        {
            let members = ends.map(|end| &self.members[end]);
            let mut claims = self
                .links
                .get(&ends)
                .cloned()
                .unwrap_or_else(|| JoinClaims::new(&[], ends[0] == ends[1]));
            let is_ours = members.iter().any(|member| member.covered);
            if is_ours && members.iter().all(|member| member.node.is_some()) {
                let kinds = [
                    (InferenceSource::QueryHistory, has_history(ends)),
                    (InferenceSource::Agent, members.iter().all(|member| !member.unread)),
                ];
                let covers_both = members.iter().all(|member| member.covered);
                let complete: Vec<_> = kinds
                    .into_iter()
                    .filter(|(_, could_read)| covers_both && *could_read)
                    .map(|(kind, _)| kind)
                    .collect();
                let before = claims.clone();
                claims.record_run(&found, &complete);
                let identity = |one: &DirectedJoin| {
                    (
                        one.end,
                        one.join.source.fields.clone(),
                        one.join.target.fields.clone(),
                        one.join.strength(),
                    )
                };
                if !claims
                    .shown()
                    .into_iter()
                    .map(identity)
                    .eq(before.shown().into_iter().map(identity))
                {
                    joined.changed.extend(ends);
                }
                if claims != before {
                    joined.findings.push(JoinFindings {
                        ends: ends.map(|end| self.tables[end].name.id.clone()),
                        found,
                        complete,
                    });
                }
            }
            for one in claims.shown() {
                let relation = self.relation(ends, one);
                let is_nested = [&one.join.source, &one.join.target]
                    .iter()
                    .flat_map(|side| &side.fields)
                    .any(|field| field.contains('.'));
                joined.reported.extend(
                    (is_ours && (relation.is_some() || is_nested))
                        .then(|| self.reported(ends, one)),
                );
                joined.relations.extend(relation.filter(|_| self.can_query(ends, dialect)));
            }
        }
        joined
    }

    /// No query reaches another source, nor in PostgreSQL another database.
    fn can_query(&self, ends: [usize; 2], dialect: Dialect) -> bool {
        let [first, second] = ends.map(|end| &self.tables[end]);
        first.is_queryable
            && second.is_queryable
            && first.name.group == second.name.group
            && (dialect != Dialect::Postgres || first.path.first() == second.path.first())
    }

    fn side(&self, table: usize, fields: &[String]) -> Option<Side> {
        Some(Side { table, columns: self.tables[table].places(fields)? })
    }

    pub(crate) fn relation(
        &self,
        ends: [usize; 2],
        DirectedJoin { end, join }: &DirectedJoin,
    ) -> Option<Relation> {
        Some(Relation {
            source: self.side(ends[*end], &join.source.fields)?,
            target: self.side(ends[1 - end], &join.target.fields)?,
            known: join.strength(),
            confidence: confidence(join),
            evidence: Vec::new(),
        })
    }

    fn claimed(&self, one: &Relation) -> Join {
        let [source, target] =
            [&one.source, &one.target].map(|side| self.tables[side.table].names(&side.columns));
        Join {
            confidence: serde_json::Number::from_f64(one.confidence),
            evidence: Some(one.evidence.clone()),
            ..Join::new(source, target, one.known)
        }
    }

    fn reported(&self, ends: [usize; 2], DirectedJoin { end, join }: &DirectedJoin) -> JoinReport {
        let [source, target] =
            [(ends[*end], &join.source), (ends[1 - end], &join.target)].map(|(at, side)| {
                JoinSide {
                    entry: self.tables[at].name.clone(),
                    table: self.tables[at].leaf().into(),
                    fields: side.fields.clone(),
                }
            });
        let vouched = match (join.strength(), &join.description) {
            (InferenceSource::User, _) => Some("A person says that it holds.".into()),
            (InferenceSource::TableConstraints, Some(name)) => {
                Some(format!("The source declares it, as the foreign key {name}."))
            }
            (InferenceSource::TableConstraints, None) => {
                Some("The source declares it as a foreign key.".into())
            }
            _ => None,
        };
        let evidence = vouched.into_iter().chain(join.evidence.iter().flatten().cloned()).collect();
        JoinReport {
            source,
            target,
            inference_source: join.strength(),
            confidence: confidence(join),
            evidence,
        }
    }
}

fn confidence(join: &Join) -> f64 {
    let stated = join.confidence.as_ref().and_then(serde_json::Number::as_f64);
    if join.strength() <= InferenceSource::TableConstraints { 1.0 } else { stated.unwrap_or(0.5) }
}
