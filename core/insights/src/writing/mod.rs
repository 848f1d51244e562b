//! Descriptions and queries, from tables' summaries and the joins between them.

mod columns;
mod describe;
mod overview;
mod path;
mod queries;
mod select;

use serde::Serialize;
use tributary_model::{InferenceSource, SampleQuery};

pub(crate) use columns::is_amount_word;
pub use overview::summarize;
pub use path::from_clause;

use crate::table::Column;
use crate::{Dialect, Namespace, Relation, Side, Table};

/// What is written of a table or a namespace.
#[derive(Debug, Clone, Default)]
pub struct Writing {
    /// What it is.
    pub description: String,
    /// The columns that there is something to say of, and what.
    pub columns: Vec<(String, String)>,
    /// Questions, and the SQL that answers them.
    pub queries: Vec<SampleQuery>,
}

/// The part that a table plays among its neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It records events or amounts, about rows of other tables.
    Fact,
    /// Others refer to its rows.
    Dimension,
    /// It pairs the rows of others.
    Bridge,
    /// It says more about the rows of others.
    Detail,
    /// It joins nothing.
    Standalone,
}

/// A namespace with the joins that readers see.
pub struct Graph<'a> {
    pub(crate) namespace: &'a Namespace<'a>,
    pub(crate) dialect: Dialect,
    /// By table, the surest first.
    pub(crate) outgoing: Vec<Vec<&'a Relation>>,
    pub(crate) incoming: Vec<Vec<&'a Relation>>,
    /// By table, the joins of queries that match columns which are no key, and so refer to nothing.
    matches: Vec<Vec<&'a Relation>>,
}

impl<'a> Graph<'a> {
    /// Joins a namespace's tables.
    pub fn new(namespace: &'a Namespace<'a>, relations: &'a [Relation], dialect: Dialect) -> Self {
        let mut sorted: Vec<&Relation> = relations.iter().collect();
        sorted.sort_by_key(|one| (one.confidence < 0.8, &one.source, &one.target));
        let mut outgoing = vec![Vec::new(); namespace.tables.len()];
        let mut incoming = vec![Vec::new(); namespace.tables.len()];
        let mut matches = outgoing.clone();
        for one in sorted {
            let Side { table, columns } = &one.target;
            let shape = &namespace.shapes[*table];
            if one.known == InferenceSource::QueryHistory
                && shape.sure_key().is_some()
                && !shape.identifies(columns, &namespace.tables[*table])
            {
                matches[one.source.table].push(one);
                matches[*table].extend((*table != one.source.table).then_some(one));
                continue;
            }
            outgoing[one.source.table].push(one);
            incoming[one.target.table].push(one);
        }
        Self { namespace, dialect, outgoing, incoming, matches }
    }

    /// Describes a table and its columns, and writes queries on it.
    pub fn write_table(&self, at: usize) -> Writing {
        let described = |(column, own): (usize, &Column)| {
            Some((own.name.clone(), self.describe_column(at, column)?))
        };
        Writing {
            description: self.describe_table(at),
            columns: self.table(at).columns.iter().enumerate().filter_map(described).collect(),
            queries: self.table_queries(at),
        }
    }

    /// The part that a table plays.
    pub fn role(&self, at: usize) -> Role {
        let table = self.table(at);
        let shape = &self.namespace.shapes[at];
        let parents = self.parents(at);
        let children = self.children(at).len();
        let has_measures = self.measures(at).next().is_some();
        let is_dated = self.dates(at).next().is_some();
        let is_content = |column: &usize| {
            let is_id = shape.key == [*column];
            !self.refers(at, *column)
                && !is_id
                && table.columns[*column].class != crate::table::Class::Moment
        };
        let content = (0..table.columns.len()).filter(is_content).count();
        let is_keyed_by_pairs =
            shape.key.len() > 1 && shape.key.iter().all(|column| self.refers(at, *column));
        let is_named = self.has_own_name(at);
        let references = self.outgoing[at].iter().filter(|one| one.target.table != at).count();
        match (parents.len(), children) {
            _ if references > 1
                && children < 2
                && !has_measures
                && (content == 0 && self.dates(at).count() < 2
                    || is_keyed_by_pairs && content < 3) =>
            {
                Role::Bridge
            }
            (0, 0) if self.matches[at].is_empty() => Role::Standalone,
            (0, 0) => Role::Detail,
            (0, _) => Role::Dimension,
            (_, 0) if has_measures && (is_dated || references > 1) => Role::Fact,
            _ if self.measures(at).any(|(_, adds_up)| adds_up) && !is_named => Role::Fact,
            (parents, _) if has_measures && is_dated && parents > children && !is_named => {
                Role::Fact
            }
            (2.., _) if is_dated && !is_named && parents.len() > children => Role::Fact,
            (_, 0) => Role::Detail,
            _ => Role::Dimension,
        }
    }

    pub(crate) fn table(&self, at: usize) -> &'a Table {
        &self.namespace.tables[at]
    }

    /// The other tables that one refers to.
    pub(crate) fn parents(&self, at: usize) -> Vec<usize> {
        others(self.outgoing[at].iter().map(|one| one.target.table), at)
    }

    /// The other tables that refer to one.
    pub(crate) fn children(&self, at: usize) -> Vec<usize> {
        others(self.incoming[at].iter().map(|one| one.source.table), at)
    }

    fn refers(&self, at: usize, column: usize) -> bool {
        self.outgoing[at].iter().any(|one| one.source.columns.contains(&column))
    }
}

fn others(tables: impl Iterator<Item = usize>, own: usize) -> Vec<usize> {
    let mut seen = foldhash::HashSet::from_iter([own]);
    tables.filter(|table| seen.insert(*table)).collect()
}

impl Table {
    /// `orders.id`, or `order_items (order_id, line)`.
    pub(crate) fn spelled(&self, columns: &[usize]) -> String {
        match &self.names(columns)[..] {
            [only] => format!("{}.{only}", self.leaf()),
            names => format!("{} ({})", self.leaf(), names.join(", ")),
        }
    }
}

/// `a, b and c`, or `a, b, c and 4 more`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> =
        items.by_ref().take(most).map(|item| item.as_ref().into()).collect();
    let more = items.count();
    shown.extend((more > 0).then(|| format!("{more} more")));
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Never 0% or 100% for what is only near.
pub(crate) fn percent(share: f64) -> String {
    let rounded = (100.0 * share).round();
    format!("{}%", if share > 0.0 && share < 1.0 { rounded.clamp(1.0, 99.0) } else { rounded })
}
