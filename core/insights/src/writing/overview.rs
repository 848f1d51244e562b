//! The overview of a namespace, and the queries that cross its tables.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use tributary_model::{InferenceSource, SampleQuery};

use super::{Graph, Role, Writing, counted, listed};

const QUERIES: usize = 20;
const SUBJECTS: usize = 6;

/// Writes of something with so many tables, from the name, the size and the writing of each namespace in it.
pub fn summarize(tables: usize, mut parts: Vec<(String, usize, Writing)>) -> Writing {
    if let [(_, size, _)] = parts[..]
        && size == tables
    {
        return parts.remove(0).2;
    }
    parts.sort_by_key(|(_, size, _)| Reverse(*size));
    let sized = parts.iter().map(|(name, size, _)| format!("{name} ({size})"));
    let held = counted(tables as u64, "table or view", "tables and views");
    let description = match parts.len() {
        0 if tables == 0 => "It holds no tables.".into(),
        0 => format!("It holds {held}."),
        count => format!(
            "It holds {held}, in {}: {}.",
            counted(count as u64, "namespace", "namespaces"),
            listed(sized, 8)
        ),
    };
    let share = QUERIES.div_ceil(parts.len().max(1));
    let queries =
        parts.into_iter().flat_map(|(.., writing)| writing.queries.into_iter().take(share));
    Writing { description, columns: Vec::new(), queries: queries.take(QUERIES).collect() }
}

impl Graph<'_> {
    /// Writes of some of its tables as a whole.
    pub fn write_overview(&self, tables: &[usize]) -> Writing {
        let ranked = self.best_connected(tables);
        Writing {
            description: self.overview(&ranked),
            columns: Vec::new(),
            queries: self.crossing_queries(&ranked),
        }
    }

    pub(crate) fn best_connected(&self, tables: &[usize]) -> Vec<usize> {
        let mut ranked = tables.to_vec();
        ranked.sort_by_key(|at| {
            (self.table(*at).is_view, Reverse(self.outgoing[*at].len() + self.incoming[*at].len()))
        });
        ranked
    }

    fn overview(&self, ranked: &[usize]) -> String {
        let (views, tables): (Vec<usize>, Vec<usize>) =
            ranked.iter().partition(|at| self.table(**at).is_view);
        let held = [(tables.len(), "table", "tables"), (views.len(), "view", "views")];
        let held = listed(
            held.iter()
                .filter(|(count, ..)| *count > 0)
                .map(|(count, one, many)| counted(*count as u64, one, many)),
            2,
        );
        if held.is_empty() {
            return "It holds no tables.".into();
        }
        let mut kinds = BTreeMap::<InferenceSource, u64>::new();
        ranked
            .iter()
            .flat_map(|at| {
                self.outgoing[*at]
                    .iter()
                    .chain(self.matches[*at].iter().filter(|one| one.source.table == *at))
            })
            .for_each(|one| *kinds.entry(one.known).or_default() += 1);
        let kind = |(known, count): (&InferenceSource, &u64)| {
            let how = match known {
                InferenceSource::User => "from people",
                InferenceSource::TableConstraints => "declared",
                InferenceSource::QueryHistory => "seen in queries",
                InferenceSource::Agent => "inferred",
            };
            match (kinds.len(), count) {
                (1, 1) => how.into(),
                (1, _) => format!("all {how}"),
                _ => format!("{count} {how}"),
            }
        };
        let mut sentences = vec![match kinds.values().sum() {
            0 => format!("It holds {held}, with no known join."),
            joins => format!(
                "It holds {held}, with {}{} {}.",
                counted(joins, "join", "joins"),
                if kinds.len() == 1 { ',' } else { ':' },
                listed(kinds.iter().map(kind), 4)
            ),
        }];
        let mut seen = HashSet::default();
        let shared: HashSet<&str> = tables
            .iter()
            .map(|at| self.table(*at).leaf())
            .filter(|leaf| !seen.insert(*leaf))
            .collect();
        // With its schema, if a table in another has the same name.
        let name = |at: usize| match (self.table(at), shared.contains(self.table(at).leaf())) {
            (table, true) => table.path[table.path.len().saturating_sub(2)..].join("."),
            (table, false) => table.leaf().into(),
        };
        let subjects = self.subjects(&tables, name);
        if !subjects.is_empty() {
            let are = if subjects.len() == 1 { "subject is" } else { "subjects are" };
            sentences.push(format!("Its main {are} {}.", listed(subjects, SUBJECTS)));
        }
        let roles: Vec<Role> = tables.iter().map(|at| self.role(*at)).collect();
        let titles = [
            (Role::Fact, "Fact tables"),
            (Role::Dimension, "Dimensions"),
            (Role::Bridge, "Bridge tables"),
            (Role::Standalone, "Joined to nothing"),
        ];
        for (role, title) in titles {
            let players =
                tables.iter().zip(&roles).filter(|(_, own)| **own == role).map(|(at, _)| *at);
            sentences.extend(
                roles
                    .contains(&role)
                    .then(|| format!("{title}: {}.", listed(players.map(name), 8))),
            );
        }
        let has_personal =
            |at: &usize| self.table(*at).columns.iter().any(|column| column.personal().is_some());
        let personal: Vec<usize> = tables.iter().copied().filter(has_personal).collect();
        sentences.extend((!personal.is_empty()).then(|| {
            format!("Personal data may be in {}.", listed(personal.into_iter().map(name), 8))
        }));
        sentences.join(" ")
    }

    /// The best-connected tables that others refer to and that are no part of another, each with the
    /// neighbours that no earlier one took.
    fn subjects(&self, ranked: &[usize], name: impl Fn(usize) -> String) -> Vec<String> {
        let mut free: HashSet<usize> = ranked.iter().copied().collect();
        let is_part = |at: usize| {
            let key = &self.namespace.shapes[at].key;
            key.len() > 1 && key.iter().any(|column| self.refers(at, *column))
        };
        let hubs: Vec<usize> = ranked
            .iter()
            .copied()
            .filter(|at| !self.children(*at).is_empty() && !is_part(*at))
            .take(SUBJECTS)
            .collect();
        free.retain(|at| !hubs.contains(at));
        let subject = |hub: &usize| {
            let members: Vec<usize> = self
                .children(*hub)
                .into_iter()
                .chain(self.parents(*hub))
                .filter(|at| free.remove(at))
                .collect();
            if members.is_empty() {
                name(*hub)
            } else {
                format!("{} (with {})", name(*hub), listed(members.into_iter().map(&name), 3))
            }
        };
        hubs.iter().map(subject).collect()
    }

    /// A few from each table in turn, facts first, and empty ones last.
    fn crossing_queries(&self, ranked: &[usize]) -> Vec<SampleQuery> {
        let mut starts: Vec<usize> = ranked
            .iter()
            .copied()
            .filter(|at| !self.parents(*at).is_empty())
            .take(10 * QUERIES)
            .collect();
        starts.sort_by_cached_key(|at| {
            let (table, role) = (self.table(*at), self.role(*at));
            (
                table.is_read_whole() && table.rows() == Some(0),
                table.is_view,
                role != Role::Fact,
                role != Role::Bridge,
            )
        });
        let from = |at: &usize| {
            let joins: Vec<_> =
                self.outgoing[*at].iter().filter(|one| one.target.table != *at).collect();
            let other = joins.iter().find(|one| one.target.table != joins[0].target.table);
            let mut queries = Vec::from_iter(
                other
                    .filter(|_| self.role(*at) == Role::Bridge)
                    .map(|other| self.pairs(joins[0], other)),
            );
            for first in joins.iter().take(2) {
                queries.push(self.per_parent(first));
                // A row that overlaps two periods would be counted twice further on.
                let may_repeat =
                    self.table(first.target.table).period_among(&first.target.columns).is_some();
                let is_onward = |second: &&&crate::Relation| {
                    second.target.table != *at
                        && second.target.table != first.target.table
                        && !may_repeat
                };
                queries.extend(
                    self.outgoing[first.target.table]
                        .iter()
                        .find(is_onward)
                        .map(|second| self.per_grandparent(first, second)),
                );
            }
            queries.into_iter().enumerate()
        };
        let mut all: Vec<_> = starts.iter().take(QUERIES / 2).flat_map(from).collect();
        all.sort_by_key(|(turn, _)| *turn / 2);
        let mut queries: Vec<_> = all.into_iter().map(|(_, query)| query).take(QUERIES).collect();
        if queries.is_empty() {
            queries.extend(
                ranked.iter().take(5).flat_map(|at| self.table_queries(*at).into_iter().take(2)),
            );
        }
        queries
    }
}
