//! A person's write to one entry: what it sends, and which parts of the entry it is to change.

use std::collections::BTreeSet;

use tributary_model::{AspectKey, EntryInput, KeyPattern, Mask};

use crate::data::record::Record;

/// A write to one entry, in the terms of Dataplex's `UpdateEntry`.
#[derive(Debug, Clone)]
pub struct EntryPatch {
    /// What to write.
    pub entry: EntryInput,
    /// Which of its fields to write, unless it is new.
    pub mask: Mask,
    /// Which aspects to write, unless it is new; with none, those that it gives.
    pub aspect_keys: Vec<KeyPattern>,
    /// Whether to remove people's aspects that those keys name and that it does not give.
    pub delete_missing_aspects: bool,
    /// Whether a change to an `entrySource` that has an update time must give one that is no earlier.
    pub keeps_source_clock: bool,
}

impl EntryPatch {
    /// Whether an aspect that it carries is one to write.
    pub(crate) fn selects(&self, key: &AspectKey) -> bool {
        self.mask.has_aspects() && (self.aspect_keys.is_empty() || self.names(key))
    }

    /// The aspects that it writes. A key that is sent back without data leaves its aspect as it is.
    pub(crate) fn writes<'a>(
        &'a self,
        stored: Option<&'a Record>,
    ) -> impl Iterator<Item = &'a AspectKey> {
        let has = move |key: &AspectKey| {
            stored.is_some_and(|record| record.layers().any(|layer| layer.key == *key))
        };
        self.entry
            .aspects
            .iter()
            .filter(move |(key, input)| self.selects(key) && !(input.is_bare() && has(key)))
            .map(|(key, _)| key)
    }

    /// The aspects that it removes people's values of.
    pub(crate) fn removals(&self, stored: &Record) -> BTreeSet<AspectKey> {
        let own = stored.layers.iter().filter(|stored| {
            self.delete_missing_aspects && self.mask.has_aspects() && stored.is_removable()
        });
        own.map(|stored| &stored.layer.key)
            .filter(|key| self.names(key) && !self.entry.aspects.contains_key(key))
            .cloned()
            .collect()
    }

    fn names(&self, key: &AspectKey) -> bool {
        self.aspect_keys.iter().any(|pattern| pattern.matches(key))
    }
}

impl From<EntryInput> for EntryPatch {
    fn from(entry: EntryInput) -> Self {
        Self {
            entry,
            mask: Mask::Given,
            aspect_keys: Vec::new(),
            delete_missing_aspects: false,
            keeps_source_clock: false,
        }
    }
}

/// Whether a write expects what it names to be there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// It must not be.
    New,
    /// It must be.
    Existing,
    /// It is made if it is not.
    Either,
}
