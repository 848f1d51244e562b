//! The permissions that each write of an entry or a link takes.

use tributary_model::{
    AspectKey, EntryName, GlossaryKind, GlossaryName, GroupName, LinkInput, Mask, TypeKind,
};

use super::{Permission, Rights, holder, on_part};
use crate::access::Verb;
use crate::error::Result;
use crate::{EntryPatch, Presence, Reader};

impl Rights {
    /// On an entry, or on the part of a glossary that it stands for.
    pub(crate) fn require_on_entry(&self, verb: Verb, entry: &EntryName) -> Result<()> {
        match GlossaryName::of_entry(entry) {
            Some(part) => self.require(on_part(&part, verb), &part),
            None => self.require(Permission::Entries(verb), &entry.group),
        }
    }

    pub(crate) fn require_aspects<'a>(
        &self,
        entry: &EntryName,
        keys: impl IntoIterator<Item = &'a AspectKey>,
    ) -> Result<()> {
        self.require(Permission::Entries(Verb::Update), &holder(entry))?;
        keys.into_iter()
            .try_for_each(|key| self.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type))
    }

    /// The right to make something an end of a link.
    pub(crate) fn require_end(&self, end: &EntryName) -> Result<()> {
        self.require_sight(end)?;
        match GlossaryName::of_entry(end) {
            Some(term) if term.kind() == GlossaryKind::Term => {
                self.require(on_part(&term, Verb::Use), &term)
            }
            _ => self.require(Permission::Entries(Verb::Link), &holder(end)),
        }
    }

    /// A link that is kept with glossaries goes by the policy of its end there.
    pub(crate) fn require_on_link(
        &self,
        verb: Verb,
        kept_in: &GroupName,
        ends: &[&EntryName],
    ) -> Result<()> {
        let end = ends.iter().find(|end| end.group == *kept_in);
        let place = end.map_or_else(|| kept_in.to_string(), |end| holder(end));
        self.require(Permission::EntryLinks(verb), &place)
    }

    /// All that a write of a link takes but the right to keep it, which depends on where it is.
    pub(crate) fn require_link_parts(&self, link: &LinkInput) -> Result<()> {
        link.entry_references.iter().try_for_each(|end| self.require_end(&end.name))?;
        self.require_on_type(Verb::Use, TypeKind::Link, &link.entry_link_type)?;
        link.aspects
            .keys()
            .try_for_each(|key| self.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type))
    }
}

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
