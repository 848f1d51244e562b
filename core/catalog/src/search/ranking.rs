//! Putting matches in order, and saying of each why it matched.

use fixedbitset::FixedBitSet;
use tributary_model::{ColumnPath, GlossaryName};

use super::condition::Condition;
use super::document::Document;
use super::matching::Matcher;
use super::names::{self, NameKind};
use super::syntax::Tree;
use super::terms::{GAP, Lookup, NAME, UPDATED, WORD_BYTES, cut};
use super::wildcard::Pattern;
use super::words::{folded, smallest_words, squashed, words};
use super::{Hit, Order, postings};
use crate::Reader;
use crate::error::{Error, Result};
use crate::record::Key;

/// For a name that is the query; it outweighs all else.
const WHOLE_NAME: f32 = 1e6;
/// For one column whose name is the query's words.
const WHOLE_COLUMN: f32 = 8.0;

/// A match's rank, the length of its name, and its key. The least comes first.
pub(super) type Place = (i64, usize, usize);

/// What a query asks for, less what it negates.
#[derive(Default)]
pub(super) struct Wanted<'a> {
    words: Vec<String>,
    /// The starts of those words that their other forms share.
    stems: Vec<String>,
    names: Vec<String>,
    columns: Vec<&'a Pattern>,
    lookups: Vec<&'a Lookup>,
}

impl<'a> Wanted<'a> {
    pub(super) fn add(&mut self, tree: &'a Tree<Condition>) {
        match tree {
            Tree::All(branches) | Tree::Any(branches) => {
                branches.iter().for_each(|branch| self.add(branch))
            }
            Tree::Item(Condition::Text(text)) => {
                for word in smallest_words(text) {
                    self.stems.push(word.clone());
                    self.words.push(word);
                }
            }
            Tree::Item(Condition::Question(stems)) => {
                self.words.extend(stems.iter().map(|(word, _)| word.clone()));
                self.stems.extend(stems.iter().map(|(_, stem)| stem.clone()));
            }
            Tree::Item(Condition::Name(kinds, pattern)) if kinds.contains(&NameKind::Columns) => {
                self.columns.push(pattern)
            }
            Tree::Item(Condition::Name(_, pattern)) => self.names.push(pattern.needle()),
            Tree::Item(Condition::Terms(lookups)) => self.lookups.extend(lookups),
            _ => {}
        }
    }
}

impl Reader {
    /// The first `count` of the matches. Of equals, those with shorter names come first.
    pub(super) fn rank(
        &self,
        mut scores: Vec<f32>,
        found: &FixedBitSet,
        wanted: &Wanted<'_>,
        order: Order,
        after: Option<Place>,
        count: usize,
    ) -> Result<Vec<Place>> {
        let mut ranked: Vec<Place> = Vec::with_capacity(found.count_ones(..));
        if order == Order::Relevance {
            self.favor_whole_names(&mut scores, found, wanted)?;
            // The bits of a positive float are in its order.
            ranked.extend(found.ones().map(|key| (-i64::from(scores[key].to_bits()), 0, key)));
        } else {
            postings::scan(
                &self.store,
                &Lookup::prefix(&UPDATED.to_string()),
                found,
                |term, entries| {
                    let time = (u64::from_str_radix(&term[1..], 16).unwrap_or(0) / 2).cast_signed();
                    ranked.extend(
                        entries
                            .iter()
                            .map(|key| (if order == Order::Newest { -time } else { time }, 0, key)),
                    );
                },
            )?;
        }
        ranked.retain(|(rank, ..)| after.is_none_or(|after| *rank >= after.0));
        // Which of those that tie with the last page's end were on it is known only from their names.
        let needed =
            count
                .saturating_add(after.map_or(0, |after| {
                    ranked.iter().filter(|(rank, ..)| *rank == after.0).count()
                }));
        if needed < ranked.len() {
            let last = ranked.select_nth_unstable(needed).1.0;
            ranked.retain(|(rank, ..)| *rank <= last);
        }
        let (mut left, mut lengths) =
            (FixedBitSet::with_capacity(found.len()), vec![0_u16; found.len()]);
        left.extend(ranked.iter().map(|(.., key)| *key));
        names::scan(&self.store, NameKind::DisplayName, "", &left, |key, name| {
            lengths[key] = name.len().try_into().unwrap_or(u16::MAX)
        })?;
        ranked.iter_mut().for_each(|(_, length, key)| *length = lengths[*key].into());
        ranked.retain(|place| Some(*place) > after);
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked.sort_unstable();
        Ok(ranked)
    }

    fn favor_whole_names(
        &self,
        scores: &mut [f32],
        found: &FixedBitSet,
        wanted: &Wanted<'_>,
    ) -> Result<()> {
        let names = wanted.names.iter().map(|name| squashed(name)).chain([wanted.words.concat()]);
        for name in names.filter(|name| !name.is_empty()) {
            let lookup = Lookup::exact(&format!("{NAME}{}", cut(&name, WORD_BYTES)));
            postings::scan(&self.store, &lookup, found, |_, entries| {
                entries.iter().for_each(|key| scores[key] += WHOLE_NAME)
            })?;
        }
        if let [first, _, ..] = &wanted.words[..] {
            let needles =
                ["_", ""].map(|separator| format!("{GAP}{}{GAP}", wanted.words.join(separator)));
            let finders = needles.each_ref().map(memchr::memmem::Finder::new);
            names::scan(
                &self.store,
                NameKind::Columns,
                &format!("{GAP}{first}"),
                found,
                |key, columns| {
                    if finders.iter().any(|finder| finder.find(columns).is_some()) {
                        scores[key] += WHOLE_COLUMN;
                    }
                },
            )?;
        }
        Ok(())
    }

    pub(super) fn hit(
        &self,
        key: usize,
        wanted: &Wanted<'_>,
        matcher: &Matcher<'_>,
    ) -> Result<Hit> {
        let head = self.store.head(Key::at(key))?.ok_or_else(|| {
            Error::Store("the store is damaged: the index has an entry that is missing".into())
        })?;
        let entry = self.summary(&head)?;
        let fit = |column: &ColumnPath| {
            let name = folded(column.as_str()).replace('`', "");
            let patterns = wanted.columns.iter().filter(|pattern| pattern.matches(&name));
            patterns.count()
                + wanted
                    .stems
                    .iter()
                    .map(String::as_str)
                    .filter(|stem| stem.len() > 1 || words(&name).any(|word| word.whole == *stem))
                    .filter(|text| name.contains(text))
                    .count()
        };
        let fits: Vec<usize> = head.columns.iter().map(fit).collect();
        let best = fits.iter().max().filter(|best| **best > 0);
        let fittest = head.columns.iter().zip(&fits).filter(|(_, fit)| Some(*fit) == best);
        let mut matched_columns: Vec<ColumnPath> =
            fittest.map(|(column, _)| column.clone()).collect();
        let mut matched_terms = Vec::new();
        let links = if matcher.meanings.is_clear() || entry.type_id == "glossary-term" {
            Vec::new()
        } else {
            self.store.links_of(head.key)?
        };
        for (link, _) in links.iter().filter(|(key, link)| {
            link.visible.is_some()
                && ["definition", "synonym"].iter().any(|id| key.link_type.is(id))
        }) {
            let here = usize::from(link.ends[1].0 == head.key);
            let ((_, column), (other, _)) = (&link.ends[here], link.ends[1 - here].clone());
            if matcher.meanings.contains(other.index()) {
                matched_columns.extend((!column.is_entry()).then(|| column.clone()));
                matched_terms
                    .extend(self.name_of(other)?.as_ref().and_then(GlossaryName::of_entry));
            }
        }
        if !wanted.lookups.is_empty() {
            let record = self.store.record(head)?;
            let on_columns = record.layers().filter(|layer| {
                !layer.key.path.is_entry()
                    && (self.rights.sees_data(&entry.name) || !self.holds_data(&layer.key))
            });
            for (key, data) in
                record.head.owner(self.types(), &entry.name.group).visible(on_columns)
            {
                let document = Document::of_aspect(self.types(), &key, &data);
                let matches = document
                    .terms()
                    .any(|term| wanted.lookups.iter().any(|lookup| lookup.finds(term)));
                matched_columns.extend(matches.then_some(key.path));
            }
        }
        matched_columns.sort();
        matched_columns.dedup();
        matched_terms.sort();
        matched_terms.dedup();
        Ok(Hit { entry, matched_columns, matched_terms })
    }
}
