//! Importing the line of an entry.

use tributary_model::{AspectKey, EntryInput, GroupKind, KeyPattern, Mask, TypeKind};

use super::importer::Importer;
use super::lines::ImportLine;
use super::problems::FileLine;
use super::request::ImportMode;
use crate::access::permission::Verb;
use crate::data::definition::Origin;
use crate::data::key::Key;
use crate::draft::freshness::Freshness;
use crate::draft::patch::{EntryPatch, Presence};
use crate::draft::restore::SavedEntry;
use crate::error::{Error, Result};

impl Importer<'_> {
    pub(super) fn entry(&mut self, mut line: ImportLine, place: FileLine) -> Result<()> {
        let is_removed = line.removed_entry.is_some();
        let Some(entry) = line.entry.take().or(line.removed_entry.take()) else { return Ok(()) };
        let name = entry.name.clone();
        self.write_entry(entry, is_removed, line, place)
            .map_err(|error| error.within(name.dotted()))
    }

    /// `line` is the rest of the entry's line.
    fn write_entry(
        &mut self,
        entry: EntryInput,
        is_removed: bool,
        line: ImportLine,
        place: FileLine,
    ) -> Result<()> {
        if !self.import.scope.takes_entry(&entry.name)? {
            self.report.skipped += 1;
            return Ok(());
        }
        let key = self.draft.open_to_write(self.store, &entry.name, Presence::Either)?;
        let first = self.entries.insert(key, place);
        self.refuse_repeat(first)?;
        self.check_scope(key, &entry, line.aspect_keys.as_deref().unwrap_or_default())?;
        self.require_types_and_parent(&entry)?;

        let is_glossary_part = entry.name.group.kind() == GroupKind::Glossaries;
        if self.survey.exports.contains(&place.file) {
            let ImportLine { origin, stable_id, renamed_to, layers, .. } = line;
            let declared = origin == Origin::Declared;
            let saved =
                SavedEntry { entry, removed: is_removed, declared, stable_id, renamed_to, layers };
            let only_aspects = self.import.mode == ImportMode::None;
            self.draft.restore_entry(self.store, saved, only_aspects)?;
            if !is_removed {
                self.batch.push((key, false));
            }
        } else if is_removed || !line.layers.is_empty() {
            return Err(Error::invalid(
                "this line is from an export, so its file must start with the export's `formatVersion` line",
            ));
        } else {
            self.dataplex_entry(key, entry, line)?;
        }
        if is_glossary_part && !is_removed {
            self.parts.push((key, place));
        }
        Ok(())
    }

    /// Refuses, unless the caller may use the entry's type, its aspects' types and its parent.
    fn require_types_and_parent(&self, entry: &EntryInput) -> Result<()> {
        if let Some(entry_type) = &entry.entry_type {
            self.rights.require_on_type(Verb::Use, TypeKind::Entry, entry_type)?;
        }
        for key in entry.aspects.keys() {
            self.rights.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type)?;
        }
        self.require_ends(entry.parent_entry.iter())
    }

    /// Refuses an entry whose type, or one of whose aspects' types, is outside the import's scope.
    fn check_scope(&self, key: Key, entry: &EntryInput, keys: &[KeyPattern]) -> Result<()> {
        let scope = &self.import.scope;
        let stored =
            self.draft.head(key).filter(|head| head.is_live()).map(|head| &head.entry_type);
        let in_glossary = entry.name.group.kind() == GroupKind::Glossaries;
        if let Some(name) = entry
            .entry_type
            .iter()
            .chain(stored)
            .find(|name| !in_glossary && !scope.has_entry_type(name))
        {
            return Err(Error::invalid(format!(
                "the entry type `{name}` is outside the import's scope"
            )));
        }
        let entry_type =
            entry.entry_type.as_ref().or(stored).and_then(|name| self.types.entry(name).ok());
        let is_required =
            |name| entry_type.is_some_and(|entry_type| entry_type.required_aspects.contains(name));
        let mut named = entry
            .aspects
            .keys()
            .map(|key| &key.aspect_type)
            .chain(keys.iter().filter_map(|key| key.aspect_type.as_ref()));
        match named.find(|name| !scope.has_aspect_type(name) && !is_required(name)) {
            Some(name) => Err(Error::invalid(format!(
                "the aspect type `{name}` is outside the import's scope"
            ))),
            None => Ok(()),
        }
    }

    /// Writes a line of Dataplex's format, as the import's mode says.
    fn dataplex_entry(&mut self, key: Key, entry: EntryInput, line: ImportLine) -> Result<()> {
        let mode = self.import.mode;
        let mask = line.mask()?;
        for name in line.aspect_keys.iter().flatten().filter_map(|key| key.aspect_type.as_ref()) {
            self.types.aspect(name).map_err(|error| error.within("aspectKeys"))?;
        }
        let keys = line
            .aspect_keys
            .into_iter()
            .flatten()
            .flat_map(|pattern| self.import.scope.narrow(pattern));
        let mut patch = EntryPatch {
            entry,
            mask,
            aspect_keys: keys.collect(),
            delete_missing_aspects: true,
            keeps_source_clock: false,
        };
        match mode {
            ImportMode::Incremental => {}
            ImportMode::None => {
                let aspects = std::mem::take(&mut patch.entry.aspects);
                patch.entry = patch.entry.name.into();
                patch.mask = Mask::Given;
                patch.entry.aspects = aspects;
            }
            ImportMode::Full => {
                patch.mask = Mask::All;
                let entry_type =
                    patch.entry.entry_type.as_ref().and_then(|name| self.types.entry(name).ok());
                if let Some(entry_type) = entry_type.filter(|_| !patch.aspect_keys.is_empty()) {
                    patch.aspect_keys.extend(
                        entry_type
                            .required_aspects
                            .iter()
                            .map(|name| KeyPattern::from(&AspectKey::of(name))),
                    );
                }
            }
        }
        let freshness = self.draft.drop_stale(key, &mut patch, mode == ImportMode::Full);
        if freshness == Freshness::Stale {
            self.report.stale_entries += 1;
            return Ok(());
        }
        if freshness != Freshness::Remade && self.draft.head(key).is_some_and(|head| head.is_live())
        {
            self.report.unselected_aspects +=
                patch.entry.aspects.keys().filter(|key| !patch.selects(key)).count() as u64;
        }
        let removed = self.draft.removals(key, &patch);
        removed.iter().try_for_each(|key| {
            self.rights.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type)
        })?;
        let presence = if mode == ImportMode::None { Presence::Existing } else { Presence::Either };
        self.draft.write_entry(self.store, patch, presence, freshness == Freshness::Remade)?;
        self.batch.push((key, freshness == Freshness::Remade));
        Ok(())
    }
}
