//! People's writes of entries, aspects, glossaries, groups and types. The catalog holds their rules,
//! and checks the user's rights.

use tributary_catalog::{
    DatedDefinition, EntryOrColumn, EntryPatch, GlossaryPart, MovedCuration, Permission, Presence,
    Reader, Verb,
};
use tributary_model::{AspectKey, AspectType, Definition, Entry, EntryName, TypeKind, TypeName};

use crate::error::Result;
use crate::names::Labels;
use crate::service::Service;

/// Labels to set, each with its value. An empty value removes a label, and the others stay.
pub type LabelEdits<'a> = &'a [(String, String)];

impl Service {
    /// Makes or updates an entry. Says whether readers see a change.
    pub fn write_entry(&self, patch: EntryPatch, presence: Presence) -> Result<bool> {
        Ok(self.catalog()?.write_entry(&self.user, patch, presence)?)
    }

    /// As [`Self::write_entry`], with some labels changed and the rest kept.
    pub fn write_labelled_entry(
        &self,
        patch: EntryPatch,
        edits: LabelEdits<'_>,
        presence: Presence,
    ) -> Result<bool> {
        self.with_labels(&patch.entry.name, edits, presence, |service, labels| {
            let mut patch = patch.clone();
            patch.entry.entry_source.get_or_insert_default().labels = labels;
            service.write_entry(patch, presence)
        })
    }

    /// Makes or updates a glossary, a category or a term. Says whether readers see a change.
    pub fn write_glossary_part(&self, part: GlossaryPart, presence: Presence) -> Result<bool> {
        let catalog = match presence {
            Presence::Existing => self.catalog()?,
            Presence::New | Presence::Either => self.catalog_to_fill(self.is_rehearsal)?,
        };
        Ok(catalog.write_glossary_part(&self.user, part, presence)?)
    }

    /// As [`Self::write_glossary_part`], with some labels changed and the rest kept.
    pub fn write_labelled_part(
        &self,
        part: GlossaryPart,
        edits: LabelEdits<'_>,
        presence: Presence,
    ) -> Result<bool> {
        self.with_labels(&part.name.entry(), edits, presence, |service, labels| {
            service.write_glossary_part(GlossaryPart { labels, ..part.clone() }, presence)
        })
    }

    /// Hands `write` the entry's labels with the edits made, or `None` if there are no edits.
    fn with_labels(
        &self,
        entry: &EntryName,
        edits: LabelEdits<'_>,
        presence: Presence,
        write: impl Fn(&Self, Option<Labels>) -> Result<bool>,
    ) -> Result<bool> {
        if edits.is_empty() {
            return write(self, None);
        }
        self.read_then_write(entry, |service| {
            let mut labels = match presence {
                Presence::New => Labels::new(),
                _ => service.read()?.entry(entry)?.entry_source.labels,
            };
            for (key, value) in edits {
                if value.is_empty() {
                    labels.remove(key);
                } else {
                    labels.insert(key.clone(), value.clone());
                }
            }
            write(service, Some(labels))
        })
    }

    /// Deletes an entry of people's making, or a part of a glossary. Says how many links went with it.
    pub fn delete_entry(&self, name: &EntryName) -> Result<usize> {
        Ok(self.catalog()?.delete_entry(&self.user, name)?)
    }

    /// Removes people's value of an aspect. Says whether readers see a change.
    pub fn remove_aspect(&self, name: &EntryName, aspect: &AspectKey) -> Result<bool> {
        Ok(self.catalog()?.remove_aspect(&self.user, name, aspect)?)
    }

    /// Moves what people attached to a table or a column that is gone, to the one that took its place.
    pub fn move_curation(&self, from: EntryOrColumn, to: EntryOrColumn) -> Result<MovedCuration> {
        Ok(self.catalog()?.move_curation(&self.user, from, to)?)
    }

    /// Makes a group or a type.
    pub fn create_definition(&self, definition: Definition) -> Result<DatedDefinition> {
        Ok(self.catalog()?.create_definition(&self.user, definition)?)
    }

    /// Replaces a group or a type with what `edit` makes of it, unless it has another etag by now.
    pub fn update_definition(
        &self,
        resource: &str,
        etag: Option<String>,
        edit: impl FnOnce(&Definition) -> Result<Definition, tributary_model::Invalid> + Send + 'static,
    ) -> Result<DatedDefinition> {
        Ok(self.catalog()?.update_definition(&self.user, resource, etag, |old| Ok(edit(old)?))?)
    }

    /// Deletes a group or a type, unless it has another etag by now.
    pub fn delete_definition(&self, resource: &str, etag: Option<String>) -> Result<()> {
        Ok(self.catalog()?.delete_definition(&self.user, resource, etag)?)
    }
}

/// Whether a reader could write an aspect on a live entry, so that a form for it is worth offering.
/// The write itself is checked again.
pub fn may_write_aspect(
    reader: &Reader,
    entry: &Entry,
    aspect_type: &AspectType,
    key: &AspectKey,
) -> bool {
    let rights = reader.rights();
    let group = &entry.name.group;
    let may_use = |kind: TypeKind, name: &TypeName| {
        name.is_shared() || rights.may(Permission::on_type(kind, Verb::Use), &name.resource(kind))
    };
    let entry_type = reader.types().entry(&entry.entry_type);
    let is_required = entry_type.is_ok_and(|it| it.required_aspects.contains(&aspect_type.name));
    rights.may_on_entry(Permission::Entries(Verb::Update), &entry.name)
        && aspect_type.fits(&key.path)
        && aspect_type.name.check_use(TypeKind::Aspect, group.home()).is_ok()
        && reader.types().check_curation(group, &entry.entry_type, key).is_ok()
        && may_use(TypeKind::Aspect, &aspect_type.name)
        && (!is_required || may_use(TypeKind::Entry, &entry.entry_type))
        && (!aspect_type.holds_data() || rights.sees_data(&entry.name))
}
