//! The permissions that each write of an entry or a link takes.

use tributary_model::{
    AspectKey, EntryName, GlossaryKind, GlossaryName, GroupName, LinkInput, TypeKind,
};

use super::permission::{Permission, Verb, on_part};
use super::rights::{Rights, holder};
use crate::error::Result;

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
