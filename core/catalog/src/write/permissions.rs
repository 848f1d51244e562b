//! The permissions that a write of an entry needs, which depend on what it would change.

use tributary_model::{AspectKey, EntryName, GlossaryName, Mask, TypeKind};

use crate::access::permission::Verb;
use crate::data::record::Record;
use crate::draft::patch::{EntryPatch, Presence};
use crate::error::Result;
use crate::read::reader::Reader;

/// Whether a patch changes more of a stored entry than its aspects.
fn changes_fields(patch: &EntryPatch, stored: &Record) -> bool {
    let mut qualified_name = stored.head.fully_qualified_name.clone();
    let mut source = stored.head.source.clone();
    patch.mask.apply(&patch.entry, &mut qualified_name, &mut source);
    // Only a part of a glossary can get another parent.
    let may_move = GlossaryName::of_entry(&patch.entry.name).is_some()
        && (patch.entry.parent_entry.is_some() || patch.mask == Mask::All);
    may_move || qualified_name != stored.head.fully_qualified_name || source != stored.head.source
}

impl Reader {
    /// Whether a write of an entry needs the permission to create or to update.
    pub(crate) fn verb_for(&self, entry: &EntryName, presence: Presence) -> Result<Verb> {
        let exists = || Ok(self.stored_head(entry)?.is_some_and(|head| head.is_live()));
        match presence {
            Presence::New => Ok(Verb::Create),
            Presence::Existing => Ok(Verb::Update),
            Presence::Either => {
                exists().map(|exists| if exists { Verb::Update } else { Verb::Create })
            }
        }
    }

    /// Refuses, unless the caller may make every change that a patch would make.
    pub(crate) fn require_entry_write(&self, patch: &EntryPatch, presence: Presence) -> Result<()> {
        let rights = &self.rights;
        let name = &patch.entry.name;
        let verb = self.verb_for(name, presence)?;
        let live = self.stored_head(name)?.filter(|head| head.is_live());
        let stored = live.map(|head| self.store.record(head)).transpose()?;

        let writes_fields = stored.as_ref().is_none_or(|record| changes_fields(patch, record));
        if verb == Verb::Create || writes_fields {
            rights.require_on_entry(verb, name)?;
        }

        let removed = stored.as_ref().map(|record| patch.removals(record)).unwrap_or_default();
        let aspects: Vec<&AspectKey> = if verb == Verb::Create {
            patch.entry.aspects.keys().collect()
        } else {
            patch.writes(stored.as_ref()).chain(&removed).collect()
        };
        rights.require_aspects(name, aspects.iter().copied())?;

        if verb == Verb::Create
            && let Some(parent) = &patch.entry.parent_entry
        {
            rights.require_link_end(parent)?;
        }

        let stored_type = stored.as_ref().map(|record| &record.head.entry_type);
        let type_name = stored_type.or(patch.entry.entry_type.as_ref());
        let Some(entry_type) = type_name.and_then(|name| self.types().entry(name).ok()) else {
            return Ok(());
        };
        let writes_required_aspect =
            aspects.iter().any(|key| entry_type.required_aspects.contains(&key.aspect_type));
        if writes_fields || writes_required_aspect {
            rights.require_on_type(Verb::Use, TypeKind::Entry, &entry_type.name)?;
        }
        Ok(())
    }
}
