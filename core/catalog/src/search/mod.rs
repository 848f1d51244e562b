//! Search. A query becomes look-ups in the index, each of which gives a set of keys; so logic,
//! counts and ranking never read an entry that is not on the page.

mod condition;
mod document;
mod matching;
mod names;
mod period;
mod postings;
mod question;
mod ranking;
mod stored;
mod syntax;
mod terms;
mod wildcard;
mod words;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tributary_model::{ColumnPath, GlossaryName, GroupName};

pub(crate) use document::Document;
pub(crate) use postings::SEGMENT;

use crate::change::now;
use crate::draft::EntryWrite;
use crate::error::Result;
use crate::record::Key;
use crate::store::Store;
use crate::{Reader, Selection, Summary};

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

/// One choice from each of the [`Counts`]. What is empty is not chosen.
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
    last: ranking::Place,
    /// How rare each word of a question was on the first page, so that scores stay as they were.
    rarities: BTreeMap<String, f32>,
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

impl Reader {
    fn understand(
        &self,
        text: &str,
        dialect: Option<Dialect>,
    ) -> Result<(syntax::Tree<condition::Condition>, Dialect)> {
        let (tree, dialect) = syntax::parse(text, dialect)?;
        let tree = self
            .among_types(|types| {
                condition::Meanings { types, dialect, now: now() }.of(&tree, false)
            })
            .map_err(|fault| fault.within(text))?;
        Ok((tree, dialect))
    }

    /// All the live entries, or those of a group, that match every word and condition of a query.
    pub fn select(&self, group: Option<&GroupName>, query: Option<&str>) -> Result<Selection> {
        group.map(|group| self.group_named(group)).transpose()?;
        let mut matcher = matching::Matcher::new(self)?;
        let within = matcher.of_classes(|class| group.is_none_or(|group| class.group == group));
        let Some(text) = query else { return Ok(Selection(within)) };
        let (tree, _) = self.understand(text, Some(Dialect::Keyword))?;
        matcher.find(&tree, &within, false).map(Selection)
    }

    /// Finds live entries.
    pub fn search(&self, query: &Query<'_>) -> Result<Results> {
        self.find(self.understand(query.text, query.dialect)?, query, Facets::default())
    }

    /// The same among those with some facets, where a blank query finds all. Each kind of count
    /// passes over its own facet, so that it says what another choice would give.
    pub fn browse(&self, query: &Query<'_>, facets: Facets<'_>) -> Result<Results> {
        let understood = match query.text.trim() {
            "" => (syntax::Tree::All(Vec::new()), Dialect::Keyword),
            _ => self.understand(query.text, query.dialect)?,
        };
        self.find(understood, query, facets)
    }

    fn find(
        &self,
        (tree, dialect): (syntax::Tree<condition::Condition>, Dialect),
        query: &Query<'_>,
        facets: Facets<'_>,
    ) -> Result<Results> {
        let mut matcher = matching::Matcher::new(self)?;
        matcher.rarities.extend(query.after.iter().flat_map(|after| after.rarities.clone()));
        let within = matcher.of_classes(|class| {
            query.project.is_none_or(|project| class.group.home().project() == project)
        });
        let mut found = matcher.find(&tree, &within, true)?;

        let mut counts = Counts::default();
        for class in &matcher.classes {
            let count = class.entries.iter().filter(|key| found.contains(**key as usize)).count();
            let names = [class.group.short(), class.entry_type.name.id(), &class.system];
            let chosen = [facets.source, facets.entry_type, facets.system];
            let misses = |at: &usize| !chosen[*at].is_empty() && chosen[*at] != names[*at];
            let kinds = [&mut counts.sources, &mut counts.types, &mut counts.systems];
            for (at, counted) in kinds.into_iter().enumerate() {
                if count > 0 && !names[at].is_empty() && (0..3).filter(misses).all(|it| it == at) {
                    *counted.entry(names[at].into()).or_default() += count;
                }
            }
            if (0..3).any(|at| misses(&at)) {
                class.entries.iter().for_each(|key| found.remove(*key as usize));
            }
        }
        let (mut wanted, end, total_size) = (
            ranking::Wanted::default(),
            query.offset.saturating_add(query.limit),
            found.count_ones(..),
        );
        wanted.add(&tree);
        let (scores, after) =
            (std::mem::take(&mut matcher.scores), query.after.as_ref().map(|after| after.last));
        let mut page =
            self.rank(scores, &found, &wanted, query.order, after, end.saturating_add(1))?;
        let more = page.len() > end;
        page.truncate(end);
        let results = page
            .iter()
            .skip(query.offset)
            .map(|(.., key)| self.hit(*key, &wanted, &matcher))
            .collect::<Result<_>>()?;
        let next =
            page.pop().filter(|_| more).map(|last| Cursor { last, rarities: matcher.rarities });
        Ok(Results { results, more, next, total_size, counts, dialect })
    }
}

/// Brings the index up to date with entries that were written, which are in the order of their keys.
pub(crate) fn reindex(store: &Store, writes: &[EntryWrite]) -> Result<()> {
    let changed =
        |write: &&EntryWrite| write.document.is_some() || write.was_live && !write.head.is_live();
    let changed: Vec<&EntryWrite> = writes.iter().filter(changed).collect();
    postings::write(store, &changed)?;
    names::write(store, &changed)
}

/// What is wrong with the index of the segment that starts at a key, given its live entries' documents.
pub(crate) fn verify(
    store: &Store,
    first: usize,
    documents: &[(Key, Document)],
) -> Result<Vec<String>> {
    let counts = [
        ("lists of terms", postings::count_wrong(store, first, documents)?),
        ("blocks of names", names::count_wrong(store, first..first + SEGMENT, documents)?),
    ];
    let line = |(what, count)| {
        format!("the search index of the entries from key {first} has wrong {what}: {count}")
    };
    Ok(counts.into_iter().filter(|(_, count)| *count > 0).map(line).collect())
}
