//! The permissions that each write of an entry or a link takes.

use tributary_model::{
    AspectKey, EntryName, GlossaryKind, GlossaryName, GroupName, LinkInput, TypeKind,
};

use super::permission::{Permission, Verb, on_part};
use super::rights::{Rights, policy_resource};
use crate::error::Result;

impl Rights {
    /// Refuses, unless they may do this to an entry, or to the part of a glossary that it stands
    /// for.
    pub(crate) fn require_on_entry(&self, verb: Verb, entry: &EntryName) -> Result<()> {
        match GlossaryName::of_entry(entry) {
            Some(part) => self.require(on_part(&part, verb), &part),
            None => self.require(Permission::Entries(verb), &entry.group),
        }
    }

    /// Whether they have a permission under the policy that covers an entry.
    pub fn may_on_entry(&self, permission: Permission, entry: &EntryName) -> bool {
        self.may(permission, &policy_resource(entry))
    }

    /// Refuses, unless they may update an entry and use the types of these aspects.
    pub(crate) fn require_aspects<'a>(
        &self,
        entry: &EntryName,
        keys: impl IntoIterator<Item = &'a AspectKey>,
    ) -> Result<()> {
        self.require(Permission::Entries(Verb::Update), &policy_resource(entry))?;
        keys.into_iter()
            .try_for_each(|key| self.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type))
    }

    /// Refuses, unless they may make an entry the end of a link.
    pub(crate) fn require_link_end(&self, end: &EntryName) -> Result<()> {
        self.require_read(end)?;
        match GlossaryName::of_entry(end) {
            Some(term) if term.kind() == GlossaryKind::Term => {
                self.require(on_part(&term, Verb::Use), &term)
            }
            _ => self.require(Permission::Entries(Verb::Link), &policy_resource(end)),
        }
    }

    /// Refuses, unless they may do this to a link that is stored in the group `kept_in`. The group
    /// of glossaries has no policy, so there the policy of the link's glossary end counts.
    pub(crate) fn require_on_link(
        &self,
        verb: Verb,
        kept_in: &GroupName,
        ends: &[&EntryName],
    ) -> Result<()> {
        let end = ends.iter().find(|end| end.group == *kept_in);
        let place = end.map_or_else(|| kept_in.to_string(), |end| policy_resource(end));
        self.require(Permission::EntryLinks(verb), &place)
    }

    /// Refuses, unless they may use a link's ends, its type and its aspects' types. The permission
    /// on the link itself is checked later, once its group is known.
    pub(crate) fn require_link_parts(&self, link: &LinkInput) -> Result<()> {
        link.entry_references.iter().try_for_each(|end| self.require_link_end(&end.name))?;
        self.require_on_type(Verb::Use, TypeKind::Link, &link.entry_link_type)?;
        link.aspects
            .keys()
            .try_for_each(|key| self.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type))
    }
}
