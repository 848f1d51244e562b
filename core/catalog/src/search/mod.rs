//! Search by words. Matches are ranked in tiers, so that its cost follows the page, not the catalog.

mod document;
mod words;

use std::collections::HashSet;

use serde::Serialize;
use tributary_model::{ColumnPath, Invalid, Types};

pub(crate) use document::{Document, Scalar};
pub(crate) use words::Word;

use crate::error::Result;
use crate::record::Head;
use crate::{Reader, Summary};

const QUERY_CHARACTERS: usize = 500;
/// A tier is sorted among at least this many of its matches.
const SORTED_AMONG: usize = 200;

/// An entry that a search found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    /// The entry.
    #[serde(flatten)]
    pub entry: Summary,
    /// Its columns whose names hold the most words of the query.
    pub matched_columns: Vec<ColumnPath>,
}

/// One condition that a store can answer from its index.
#[derive(Clone)]
pub(crate) enum Match<'a> {
    /// The plain name is this, ignoring case.
    Name(&'a str),
    /// These parts hold every word or, with `prefix`, a word that starts with it.
    Words { words: &'a [Word], parts: Parts, prefix: bool },
    /// The names may hold each of these. The caller checks that they do.
    Substrings(&'a [String]),
    /// An aspect's top-level field has this value.
    Value { field: String, text: String },
}

#[derive(Clone, Copy)]
pub(crate) enum Parts {
    Name,
    /// The names of the entry, its ancestors and its columns.
    Names,
    All,
}

impl Reader {
    /// The live entries that match every term, best first. A term is a word, or
    /// `aspect:TYPE.FIELD=VALUE`.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let (conditions, plain) = parse(self.types(), query)?;
        let text = plain.join(" ");
        let words: Vec<Word> = words::words(&text).collect();
        let terms: Vec<String> = plain.iter().map(|term| words::folded(term)).collect();
        let (mut seen, mut hits) = (HashSet::new(), Vec::new());
        for tier in tiers(&text, &words, &terms) {
            let recheck = matches!(tier, Some(Match::Substrings(_)));
            let matches: Vec<Match<'_>> =
                tier.into_iter().chain(conditions.iter().cloned()).collect();
            let mut found = Vec::new();
            self.store.each_match(&matches, |key| {
                if !seen.contains(&key)
                    && let Some(head) = self.store.head(key)?
                    && (!recheck || holds_all(&document::names(&head), &terms))
                {
                    seen.insert(key);
                    found.push(head);
                }
                Ok(found.len() < limit.max(SORTED_AMONG))
            })?;
            found.sort_by_cached_key(|head| (head.source.display_name.len(), head.id.clone()));
            for head in found.iter().take(limit - hits.len()) {
                hits.push(Hit {
                    entry: self.summary(head)?,
                    matched_columns: matched_columns(head, &words),
                });
            }
            if hits.len() == limit {
                break;
            }
        }
        Ok(hits)
    }
}

/// Splits a query into its conditions on aspects and its plain terms.
fn parse<'q>(types: &Types, query: &'q str) -> Result<(Vec<Match<'static>>, Vec<&'q str>)> {
    if query.chars().count() > QUERY_CHARACTERS {
        return Err(Invalid::new(format!(
            "the query is over the limit of {QUERY_CHARACTERS} characters"
        ))
        .into());
    }
    let (mut conditions, mut plain) = (Vec::new(), Vec::new());
    for term in
        query.split(|c: char| c.is_whitespace() || c == '\0').filter(|term| !term.is_empty())
    {
        match term.strip_prefix("aspect:").map(|condition| condition.split_once('=')) {
            None => plain.push(term),
            Some(Some((field, value))) if let Some((aspect_type, name)) = field.split_once('.') => {
                types.aspect(&aspect_type.into())?.check_field(name)?;
                conditions
                    .push(Match::Value { field: words::folded(field), text: words::folded(value) });
            }
            Some(_) => {
                return Err(Invalid::new(format!(
                    "`{term}` is not of the form aspect:TYPE.FIELD=VALUE"
                ))
                .into());
            }
        }
    }
    if conditions.is_empty() && plain.is_empty() {
        return Err(Invalid::new("the query is empty").into());
    }
    Ok((conditions, plain))
}

/// Best first. `None` is the one tier of a query that has only conditions.
fn tiers<'a>(text: &'a str, words: &'a [Word], terms: &'a [String]) -> Vec<Option<Match<'a>>> {
    if terms.is_empty() {
        return vec![None];
    }
    let by_words = [
        (Parts::Name, false),
        (Parts::Name, true),
        (Parts::Names, false),
        (Parts::Names, true),
        (Parts::All, true),
    ];
    let by_words = by_words
        .into_iter()
        .filter(|_| !words.is_empty())
        .map(|(parts, prefix)| Match::Words { words, parts, prefix });
    [Match::Name(text)]
        .into_iter()
        .chain(by_words)
        .chain([Match::Substrings(terms)])
        .map(Some)
        .collect()
}

fn holds_all(names: &str, terms: &[String]) -> bool {
    terms.iter().all(|term| names.contains(term))
}

fn matched_columns(head: &Head, words: &[Word]) -> Vec<ColumnPath> {
    let wanted: Vec<&String> = words
        .iter()
        .flat_map(|word| {
            if word.pieces.is_empty() { std::slice::from_ref(&word.whole) } else { &word.pieces }
        })
        .collect();
    let score = |column: &ColumnPath| {
        let name = words::folded(column.as_str());
        wanted.iter().filter(|word| name.contains(word.as_str())).count()
    };
    let best = head.columns.iter().map(score).max().unwrap_or(0);
    head.columns.iter().filter(|column| best > 0 && score(column) == best).cloned().collect()
}
