//! Finding words in entries, and what each match is worth.

use fixedbitset::FixedBitSet;

use super::matching::Matcher;
use crate::data::key::Key;
use crate::data::search_document::NameKind;
use crate::error::Result;
use crate::index::terms::{Lookup, Section, WORD, WORD_BYTES, cut};
use crate::index::wildcard::Pattern;
use crate::index::words::{folded, words};
use crate::index::{names, postings};

/// What a word is worth, by where it is found. A match in a name outweighs any other.
mod weight {
    /// The worth of a whole word, and of a word that only starts with what was asked for.
    pub(super) struct Word {
        pub(super) whole: u8,
        pub(super) start: u8,
    }

    pub(super) const NAME: Word = Word { whole: 100, start: 80 };
    /// Anywhere within the entry's name.
    pub(super) const IN_NAME: u8 = 60;
    /// In the name of a glossary term that the entry is linked to.
    pub(super) const MEANING: u8 = 30;
    pub(super) const COLUMN: Word = Word { whole: 20, start: 14 };
    pub(super) const PATH: Word = Word { whole: 12, start: 10 };
    pub(super) const DESCRIPTION: Word = Word { whole: 9, start: 7 };
    pub(super) const OTHER: Word = Word { whole: 5, start: 3 };
    /// Anywhere within a column's name.
    pub(super) const IN_COLUMN: u8 = 2;
    /// Added for each word of a question that is found at all, so that more words beat better places.
    pub(super) const WORD_OF_QUESTION: f32 = 100.0;
}

impl Matcher<'_> {
    /// The entries that have every word of a text, or the text within a name. Adds to their scores.
    pub(super) fn text(
        &mut self,
        text: &str,
        within: &FixedBitSet,
        worth: f32,
    ) -> Result<FixedBitSet> {
        // A text weighs as much as its weakest word.
        let mut weakest: Option<Vec<u8>> = None;
        for word in words(text) {
            let mut weights = self.weigh(&word.whole, &word.whole, within)?;
            // A word in camel case also matches through all of its pieces, if that weighs more.
            let pieces = word.pieces.iter().map(|piece| self.weigh(piece, piece, within));
            let pieces: Vec<Vec<u8>> = pieces.collect::<Result<_>>()?;
            if let Some(by_pieces) = pieces.into_iter().reduce(|a, b| combine(a, b, u8::min)) {
                weights = combine(weights, by_pieces, u8::max);
            }
            weakest = Some(match weakest {
                Some(so_far) => combine(so_far, weights, u8::min),
                None => weights,
            });
        }
        let mut weights = weakest.unwrap_or_else(|| vec![0; within.len()]);
        self.weigh_substring(&folded(text), within, &mut weights)?;
        Ok(self.score(weights, |weight| worth * weight))
    }

    /// The entries that have any word of a question. Adds to their scores.
    pub(super) fn question(
        &mut self,
        stems: &[(String, String)],
        within: &FixedBitSet,
        worth: f32,
    ) -> Result<FixedBitSet> {
        let mut found = self.none();
        for (word, stem) in stems {
            let mut weights = self.weigh(word, stem, within)?;
            // Some scripts put no spaces between words, so the word may be within a longer run.
            if !word.is_ascii() {
                self.weigh_substring(word, within, &mut weights)?;
            }
            // A rare word tells more than a common one, wherever it is.
            let matches = weights.iter().filter(|weight| **weight > 0).count();
            let rarity = (2.0 + within.count_ones(..) as f32 / matches.max(1) as f32).ln();
            let rarity = *self.rarities.entry(word.clone()).or_insert(rarity);
            found |=
                self.score(weights, |weight| worth * rarity * (weight::WORD_OF_QUESTION + weight));
        }
        Ok(found)
    }

    /// For each entry, the weight of its best word that starts with `stem`. A word that equals
    /// `word` weighs more.
    fn weigh(&mut self, word: &str, stem: &str, within: &FixedBitSet) -> Result<Vec<u8>> {
        let mut weights = vec![0; within.len()];
        let word = cut(word, WORD_BYTES);
        let mut raise = |key: usize, weight: u8| weights[key] = weight.max(weights[key]);
        postings::scan(&self.reader.store, &starting(stem), within, |term, entries| {
            let worth = match Section::of_term(term) {
                Section::Name => weight::NAME,
                Section::Columns => weight::COLUMN,
                Section::Path => weight::PATH,
                Section::Description => weight::DESCRIPTION,
                Section::Other => weight::OTHER,
            };
            // A term is a letter for its class, the word, a gap, and a letter for the section.
            let is_whole = term[1..term.len() - 2] == *word;
            let weight = if is_whole { worth.whole } else { worth.start };
            entries.iter().for_each(|key| raise(key, weight));
        })?;
        let has_word = |text: &str| words(text).any(|found| found.whole == word);
        let placed = self.of_classes(|class| {
            has_word(class.group.short()) || has_word(class.group.home().project())
        });
        placed.intersection(within).for_each(|key| raise(key, weight::OTHER.start));
        let terms = self.terms_named(stem, &self.glossary_terms)?;
        self.linked(terms)?.intersection(within).for_each(|key| raise(key, weight::MEANING));
        self.assets.gather(&mut weights);
        Ok(weights)
    }

    /// Raises the weights of the entries that have `needle` anywhere within their name or a
    /// column's.
    fn weigh_substring(
        &self,
        needle: &str,
        within: &FixedBitSet,
        weights: &mut [u8],
    ) -> Result<()> {
        for (kind, weight) in
            [(NameKind::DisplayName, weight::IN_NAME), (NameKind::Columns, weight::IN_COLUMN)]
        {
            // One or two letters are in so many names that they say little of any.
            let weight = if needle.len() < 3 { weight::IN_COLUMN } else { weight };
            let mut lighter = self.none();
            lighter
                .extend(within.ones().filter(|key| weights[*key] < weight && !needle.is_empty()));
            names::find(&self.reader.store, kind, &Pattern::Substring(needle.into()), &lighter)?
                .ones()
                .for_each(|key| weights[key] = weight);
        }
        Ok(())
    }

    /// Adds to the score of each entry that has a weight, and returns those entries.
    fn score(&mut self, mut weights: Vec<u8>, worth: impl Fn(f32) -> f32) -> FixedBitSet {
        self.assets.gather(&mut weights);
        let mut found = self.none();
        for (key, weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0) {
            self.scores[key] += worth(f32::from(*weight));
            found.insert(key);
        }
        found
    }

    /// Those of some glossary terms whose names have a word that starts with `stem`.
    pub(super) fn terms_named(&self, stem: &str, among: &FixedBitSet) -> Result<FixedBitSet> {
        let mut found = self.none();
        postings::scan(&self.reader.store, &starting(stem), among, |term, entries| {
            // A short stem must be a whole word, or it would bring in unrelated terms and all their assets.
            let is_whole_word = term.len() == stem.len() + 3;
            if Section::of_term(term) == Section::Name && (stem.len() > 3 || is_whole_word) {
                found.extend(entries.iter());
            }
        })?;
        Ok(found)
    }

    /// What is linked to these glossary terms by `definition` or `synonym`, through any synonyms.
    pub(super) fn linked(&mut self, mut terms: FixedBitSet) -> Result<FixedBitSet> {
        let mut found = self.none();
        let mut queue = terms.ones().collect::<Vec<_>>();
        while let Some(term) = queue.pop() {
            for other in
                self.reader.store.linked_by_meaning(Key::at(term))?.into_iter().map(Key::index)
            {
                found.insert(other);
                if self.glossary_terms.contains(other) && !terms.contains(other) {
                    terms.insert(other);
                    queue.push(other);
                }
            }
        }
        self.meanings.union_with(&terms);
        Ok(found)
    }
}

/// Combines two lists of weights, entry by entry.
fn combine(first: Vec<u8>, second: Vec<u8>, pick: fn(u8, u8) -> u8) -> Vec<u8> {
    first.into_iter().zip(second).map(|(a, b)| pick(a, b)).collect()
}

/// The look-up for the words that start with `stem`.
fn starting(stem: &str) -> Lookup {
    Lookup::prefix(&format!("{WORD}{}", cut(stem, WORD_BYTES)))
}
