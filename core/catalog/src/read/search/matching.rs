//! Finding the entries that meet a query's conditions, as sets of keys.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use tributary_model::{EntryType, GroupKind, GroupName, TypeKind, TypeName};

use super::assets::Assets;
use super::condition::{Condition, Facet};
use super::stored::is_unindexed;
use super::syntax::Tree;
use crate::access::permission::READ_DATA;
use crate::data::key::Key;
use crate::error::Result;
use crate::index::terms::{FACET, Lookup};
use crate::index::words::{GAP, folded, words};
use crate::index::{names, postings};
use crate::read::reader::Reader;

/// The live entries of one group, type and system.
pub(super) struct EntryClass<'a> {
    pub(super) group: &'a GroupName,
    pub(super) entry_type: &'a EntryType,
    pub(super) system: String,
    pub(super) entries: Vec<u32>,
}

/// Finds and scores the matches of one query.
pub(super) struct Matcher<'a> {
    pub(super) reader: &'a Reader,
    pub(super) classes: Vec<EntryClass<'a>>,
    pub(super) live: FixedBitSet,
    pub(super) assets: Assets,
    pub(super) glossary_terms: FixedBitSet,
    /// Each entry's score so far, by its key.
    pub(super) scores: Vec<f32>,
    /// The glossary terms through which entries were found.
    pub(super) meanings: FixedBitSet,
    /// How rare each word of a question is.
    pub(super) rarities: BTreeMap<String, f32>,
}

/// Every live entry that the caller may read, by class. Each has exactly one facet term in the index.
fn readable_classes(reader: &Reader, key_count: usize) -> Result<Vec<EntryClass<'_>>> {
    let mut every_key = FixedBitSet::with_capacity(key_count);
    every_key.insert_range(..);
    let mut by_facet = BTreeMap::<String, Vec<u32>>::new();
    let facets = Lookup::prefix(&FACET.to_string());
    postings::scan(&reader.store, &facets, &every_key, |term, entries| {
        let keys = entries.iter().map(|key| key as u32);
        by_facet.entry(term[1..].into()).or_default().extend(keys);
    })?;
    let mut classes: Vec<EntryClass<'_>> = by_facet
        .into_iter()
        .filter_map(|(facet, entries)| EntryClass::parse(reader, &facet, entries))
        .collect();
    for class in classes.iter_mut().filter(|class| !reader.rights.sees_group(class.group)) {
        let entries = std::mem::take(&mut class.entries);
        if class.group.kind() != GroupKind::Glossaries {
            continue;
        }
        // Each glossary has its own policy, so some of the group may still be readable.
        for key in entries {
            if reader.name_of(Key::at(key as usize))?.is_some_and(|name| reader.rights.sees(&name))
            {
                class.entries.push(key);
            }
        }
    }
    Ok(classes)
}

impl<'a> Matcher<'a> {
    pub(super) fn new(reader: &'a Reader) -> Result<Self> {
        let key_count = reader.store.next_key()?.index();
        let empty = FixedBitSet::with_capacity(key_count);
        let mut matcher = Self {
            reader,
            classes: readable_classes(reader, key_count)?,
            live: empty.clone(),
            assets: Assets::default(),
            glossary_terms: empty.clone(),
            scores: vec![0.0; key_count],
            meanings: empty,
            rarities: BTreeMap::new(),
        };
        matcher.live = matcher.of_classes(|_| true);
        matcher.assets = Assets::new(reader, &matcher.live)?;
        matcher.glossary_terms =
            matcher.of_classes(|class| class.entry_type.name.is("glossary-term"));
        Ok(matcher)
    }

    pub(super) fn none(&self) -> FixedBitSet {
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

    /// The entries of `within` that meet `tree`, each condition by itself or through a describer.
    /// With `scores`, conditions that are not negated add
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
            // An asset lacks a description only if all its entries do.
            Tree::Item(Condition::Described(false)) => {
                let described = Tree::Item(Condition::Described(true));
                found.difference_with(&self.find(&described, within, false)?);
            }
            Tree::Item(condition) => {
                let entries = self.assets.with_describers(within);
                let met = self.meet(condition, &entries, if scores { 1.0 } else { 0.0 })?;
                found &= self.assets.tables(met);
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
            Condition::Question(stems) => return self.question(stems, within, worth),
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
            Condition::Described(_) => return self.reader.described(within),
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
}

impl<'a> EntryClass<'a> {
    /// `facet` is a group's key, an entry type and a system, with gaps between them.
    fn parse(reader: &'a Reader, facet: &str, entries: Vec<u32>) -> Option<Self> {
        let mut parts = facet.split(GAP);
        let group_key: i64 = parts.next()?.parse().ok()?;
        let group = &reader.groups.iter().find(|group| group.key.0 == group_key)?.name;
        let entry_type = reader.types().entry(&TypeName::from(parts.next()?)).ok()?;
        let system = match parts.next() {
            None | Some("") => folded(&entry_type.system),
            Some(system) => system.into(),
        };
        Some(Self { group, entry_type, system, entries })
    }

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
