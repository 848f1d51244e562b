//! The permissions that a write of an entry needs, which depend on what it would change.

use tributary_model::{AspectKey, EntryName, GlossaryName, Mask, TypeKind};

use crate::access::permission::Verb;
use crate::draft::entries::{EntryPatch, Presence};
use crate::error::Result;
use crate::read::reader::Reader;

impl Reader {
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

    pub(crate) fn allow_entry_write(&self, patch: &EntryPatch, presence: Presence) -> Result<()> {
        let (rights, name) = (&self.rights, &patch.entry.name);
        let (verb, stored) = (self.verb_for(name, presence)?, self.stored_head(name)?);
        let stored =
            stored.filter(|head| head.is_live()).map(|head| self.store.record(head)).transpose()?;
        let writes_fields = stored.as_ref().is_none_or(|record| {
            let (mut qualified, mut fields) =
                (record.head.fully_qualified_name.clone(), record.head.source.clone());
            patch.mask.apply(&patch.entry, &mut qualified, &mut fields);
            let moves = GlossaryName::of_entry(name).is_some()
                && (patch.entry.parent_entry.is_some() || patch.mask == Mask::All);
            moves
                || (&qualified, &fields) != (&record.head.fully_qualified_name, &record.head.source)
        });
        if verb == Verb::Create || writes_fields {
            rights.require_on_entry(verb, name)?;
        }
        let removed = stored.as_ref().map(|record| patch.removals(record)).unwrap_or_default();
        let keys: Vec<&AspectKey> = if verb == Verb::Create {
            patch.entry.aspects.keys().collect()
        } else {
            patch.writes(stored.as_ref()).chain(&removed).collect()
        };
        rights.require_aspects(name, keys.iter().copied())?;
        patch
            .entry
            .parent_entry
            .iter()
            .filter(|_| verb == Verb::Create)
            .try_for_each(|parent| rights.require_end(parent))?;
        let entry_type = stored
            .as_ref()
            .map(|record| &record.head.entry_type)
            .or(patch.entry.entry_type.as_ref());
        let Some(entry_type) = entry_type.and_then(|name| self.types().entry(name).ok()) else {
            return Ok(());
        };
        if writes_fields
            || keys.iter().any(|key| entry_type.required_aspects.contains(&key.aspect_type))
        {
            rights.require_on_type(Verb::Use, TypeKind::Entry, &entry_type.name)?;
        }
        Ok(())
    }
}
