//! Finding the entries that meet a query, as sets of keys, and scoring them on the way.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use tributary_model::{EntryType, GroupKind, GroupName, TypeKind, TypeName};

use super::condition::{Condition, Facet};
use super::stored::is_unindexed;
use super::syntax::Tree;
use crate::access::permission::READ_DATA;
use crate::data::key::Key;
use crate::data::search_document::NameKind;
use crate::error::Result;
use crate::index::terms::{FACET, Lookup, Section, WORD, WORD_BYTES, cut};
use crate::index::wildcard::Pattern;
use crate::index::words::{GAP, folded, words};
use crate::index::{names, postings};
use crate::read::reader::Reader;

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

/// The live entries of one group, type and system.
pub(super) struct EntryClass<'a> {
    pub(super) group: &'a GroupName,
    pub(super) entry_type: &'a EntryType,
    pub(super) system: String,
    pub(super) entries: Vec<u32>,
}

/// Finds and scores the matches of one query.
pub(super) struct Matcher<'a> {
    reader: &'a Reader,
    pub(super) classes: Vec<EntryClass<'a>>,
    pub(super) live: FixedBitSet,
    glossary_terms: FixedBitSet,
    /// Each entry's score so far, by its key.
    pub(super) scores: Vec<f32>,
    /// The glossary terms through which entries were found.
    pub(super) meanings: FixedBitSet,
    /// How rare each word of a question is.
    pub(super) rarities: BTreeMap<String, f32>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(reader: &'a Reader) -> Result<Self> {
        let size = reader.store.next_key()?.index();
        let mut every = FixedBitSet::with_capacity(size);
        let mut by_term = BTreeMap::<String, Vec<u32>>::new();
        every.insert_range(..);
        postings::scan(
            &reader.store,
            &Lookup::prefix(&FACET.to_string()),
            &every,
            |term, found| {
                by_term
                    .entry(term[1..].into())
                    .or_default()
                    .extend(found.iter().map(|key| key as u32));
            },
        )?;
        let class = |(term, entries): (String, Vec<u32>)| {
            let mut parts = term.split(GAP);
            let key: i64 = parts.next()?.parse().ok()?;
            let group = &reader.groups.iter().find(|group| group.key.0 == key)?.name;
            let entry_type = reader.types().entry(&TypeName::from(parts.next()?)).ok()?;
            let system = parts
                .next()
                .filter(|system| !system.is_empty())
                .map_or_else(|| folded(&entry_type.system), Into::into);
            Some(EntryClass { group, entry_type, system, entries })
        };
        let empty = FixedBitSet::with_capacity(size);
        let mut classes: Vec<EntryClass<'_>> = by_term.into_iter().filter_map(class).collect();
        for class in classes.iter_mut().filter(|class| !reader.rights.sees_group(class.group)) {
            // Each glossary has its own policy.
            let parts = std::mem::take(&mut class.entries)
                .into_iter()
                .filter(|_| class.group.kind() == GroupKind::Glossaries);
            for key in parts {
                let name = reader.name_of(Key::at(key as usize))?;
                class.entries.extend(name.filter(|name| reader.rights.sees(name)).map(|_| key));
            }
        }
        let mut matcher = Self {
            reader,
            classes,
            live: every,
            glossary_terms: empty.clone(),
            scores: vec![0.0; size],
            meanings: empty,
            rarities: BTreeMap::new(),
        };
        matcher.live = matcher.of_classes(|_| true);
        matcher.glossary_terms =
            matcher.of_classes(|class| class.entry_type.name.is("glossary-term"));
        Ok(matcher)
    }

    fn none(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.live.len())
    }

    pub(super) fn of_classes(&self, wanted: impl Fn(&EntryClass<'_>) -> bool) -> FixedBitSet {
        let mut found = self.none();
        found.extend(
            self.classes
                .iter()
                .filter(|class| wanted(class))
                .flat_map(|class| &class.entries)
                .map(|key| *key as usize),
        );
        found
    }

    /// The entries of `within` that meet `tree`. With `scores`, conditions that are not negated add
    /// to the entries' scores.
    pub(super) fn find(
        &mut self,
        tree: &Tree<Condition>,
        within: &FixedBitSet,
        scores: bool,
    ) -> Result<FixedBitSet> {
        let mut found = within.clone();
        match tree {
            _ if within.is_clear() => {}
            Tree::Not(inner) => found.difference_with(&self.find(inner, within, false)?),
            Tree::Any(branches) => {
                found.clear();
                for branch in branches {
                    found.union_with(&self.find(branch, within, scores)?);
                }
            }
            Tree::All(branches) => {
                // Cheap conditions go first, so that the costly ones test fewer entries.
                let mut branches: Vec<_> = branches.iter().collect();
                branches.sort_by_key(|branch| match branch {
                    Tree::Item(Condition::Facet(..)) => 0,
                    Tree::Item(Condition::Terms(_)) => 1,
                    Tree::Item(Condition::Described(_)) => 3,
                    _ => 2,
                });
                for branch in branches {
                    found = self.find(branch, &found, scores)?;
                }
            }
            Tree::Item(condition) => {
                found &= self.meet(condition, within, if scores { 1.0 } else { 0.0 })?
            }
        }
        Ok(found)
    }

    /// The entries that meet one condition. `worth` multiplies the scores that it adds.
    fn meet(
        &mut self,
        condition: &Condition,
        within: &FixedBitSet,
        worth: f32,
    ) -> Result<FixedBitSet> {
        let store = &self.reader.store;
        let mut found = self.none();
        match condition {
            Condition::Text(text) => return self.text(text, within, worth),
            Condition::Question(stems) => {
                for (word, stem) in stems {
                    let mut weights = self.weigh(word, stem, within)?;
                    if !word.is_ascii() {
                        self.weigh_substring(word, within, &mut weights)?;
                    }
                    // A rare word tells more than a common one, wherever it is.
                    let holders = weights.iter().filter(|weight| **weight > 0).count();
                    let rarity = (2.0 + within.count_ones(..) as f32 / holders.max(1) as f32).ln();
                    let rarity = *self.rarities.entry(word.clone()).or_insert(rarity);
                    found.union_with(&self.score(&weights, |weight| {
                        worth * rarity * (weight::WORD_OF_QUESTION + weight)
                    }));
                }
            }
            Condition::Name(kinds, needle) => {
                for kind in kinds {
                    found.union_with(&names::find(store, *kind, needle, within)?);
                }
            }
            Condition::Parent(kinds, needle) => {
                let parents = self.meet(
                    &Condition::Name(kinds.clone(), needle.clone()),
                    &self.live.clone(),
                    0.0,
                )?;
                if let (Some(first), Some(last)) = (parents.minimum(), parents.maximum()) {
                    store.each_parentage(Key::at(first), Key::at(last), |parent, child| {
                        found.set(child.index(), parents.contains(parent.index()))
                    })?;
                }
            }
            Condition::Terms(lookups) => {
                for lookup in lookups {
                    found.union_with(&self.look_up(lookup, within)?);
                }
            }
            Condition::Described(is_wanted) => {
                found = self.reader.described(within)?;
                if !is_wanted {
                    found.toggle_range(..);
                }
            }
            Condition::Meaning(text) => {
                let mut terms = self.glossary_terms.clone();
                for word in words(text) {
                    terms = self.terms_named(&word.whole, &terms)?;
                }
                return self.linked(terms);
            }
            Condition::Facet(facet, value) => {
                return Ok(self.of_classes(|class| class.has(*facet, value)));
            }
        }
        Ok(found)
    }

    fn look_up(&self, lookup: &Lookup, within: &FixedBitSet) -> Result<FixedBitSet> {
        let Reader { store, rights, .. } = self.reader;
        let types = self.reader.types();
        let about = types.names(TypeKind::Aspect).find(|name| lookup.is_about(name));
        let about = about.and_then(|name| types.aspect(name).ok());
        let mut within = within.clone();
        // A match on a value of data would give the value away.
        if lookup.is_of_values() && about.is_some_and(|aspect_type| aspect_type.holds_data()) {
            within &= self.of_classes(|class| rights.may(READ_DATA, class.group));
        }
        if let Some(aspect_type) = about.filter(|aspect_type| is_unindexed(aspect_type, lookup)) {
            return self.reader.with_stored_term(aspect_type, lookup, &within);
        }
        let mut found = self.none();
        let mut doubtful = self.none();
        postings::scan(store, lookup, &within, |term, entries| {
            let set = if lookup.cannot_judge(term) { &mut doubtful } else { &mut found };
            set.extend(entries.iter());
        })?;
        doubtful &= &within;
        if let Some(aspect_type) = about {
            found |= self.reader.with_stored_term(aspect_type, lookup, &doubtful)?;
        }
        found &= within;
        Ok(found)
    }

    fn text(&mut self, text: &str, within: &FixedBitSet, worth: f32) -> Result<FixedBitSet> {
        let both = |a: Vec<u8>, b: Vec<u8>, join: fn(u8, u8) -> u8| {
            a.into_iter().zip(b).map(|(a, b)| join(a, b)).collect::<Vec<u8>>()
        };
        // A text is as good as its weakest word, and a word in camel case as its pieces if they are better.
        let mut weakest = None;
        for word in words(text) {
            let mut weights = self.weigh(&word.whole, &word.whole, within)?;
            let pieces = word
                .pieces
                .iter()
                .map(|piece| self.weigh(piece, piece, within))
                .collect::<Result<Vec<_>>>()?;
            if let Some(pieces) = pieces.into_iter().reduce(|a, b| both(a, b, u8::min)) {
                weights = both(weights, pieces, u8::max);
            }
            weakest = Some(weakest.into_iter().fold(weights, |a, b| both(a, b, u8::min)));
        }
        let mut weights = weakest.unwrap_or_else(|| vec![0; within.len()]);
        self.weigh_substring(&folded(text), within, &mut weights)?;
        Ok(self.score(&weights, |weight| worth * weight))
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
    fn score(&mut self, weights: &[u8], worth: impl Fn(f32) -> f32) -> FixedBitSet {
        let mut found = self.none();
        for (key, weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0) {
            self.scores[key] += worth(f32::from(*weight));
            found.insert(key);
        }
        found
    }

    /// Those of some glossary terms whose names have a word that starts with `stem`.
    fn terms_named(&self, stem: &str, among: &FixedBitSet) -> Result<FixedBitSet> {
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
    fn linked(&mut self, mut terms: FixedBitSet) -> Result<FixedBitSet> {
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

fn starting(stem: &str) -> Lookup {
    Lookup::prefix(&format!("{WORD}{}", cut(stem, WORD_BYTES)))
}

impl EntryClass<'_> {
    fn has(&self, facet: Facet, value: &str) -> bool {
        let home = self.group.home();
        let name = &self.entry_type.name;
        match facet {
            Facet::Type => [name.id(), name.as_str()]
                .into_iter()
                .chain(self.entry_type.type_aliases.iter().map(String::as_str))
                .any(|known| folded(known) == value),
            Facet::System => self.system == value,
            Facet::Location => home.location() == value,
            Facet::Source => self.group.short() == value.trim_start_matches('@'),
            Facet::Project => home.project() == value,
            Facet::PartOfProject => home.project().contains(value),
        }
    }
}
