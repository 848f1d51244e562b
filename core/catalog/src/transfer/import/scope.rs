//! What an import may touch.

use tributary_model::{
    EntryName, GlossaryName, GroupKind, GroupName, KeyPattern, LinkInput, TypeName,
};

use crate::access::permission::{Permission, Verb};
use crate::access::rights::Rights;
use crate::error::{Error, Result};

const IMPORT: Permission = Permission::EntryGroups(Verb::Import);

/// Dataplex's `ImportJobScope`. A list that is empty sets no bound.
#[derive(Debug, Clone, Default)]
pub struct ImportScope {
    /// An entry of another group halts the import, and a link in one is skipped.
    pub entry_groups: Vec<GroupName>,
    /// An entry of another type halts the import.
    pub entry_types: Vec<TypeName>,
    /// An aspect of another type halts the import, unless its entry's type requires it.
    pub aspect_types: Vec<TypeName>,
    /// The parts of other glossaries are skipped.
    pub glossaries: Vec<GlossaryName>,
    /// Links of other types are skipped.
    pub link_types: Vec<TypeName>,
    /// Links with an end in another project are skipped.
    pub referenced_projects: Vec<String>,
}

fn allows<T: PartialEq>(list: &[T], item: &T) -> bool {
    list.is_empty() || list.contains(item)
}

impl ImportScope {
    /// Refuses, unless they may import into all of it.
    pub fn allow(&self, rights: &Rights) -> Result<()> {
        if !self.names_a_place() {
            return rights.require_anywhere(IMPORT);
        }
        self.entry_groups.iter().try_for_each(|group| rights.require(IMPORT, group))?;
        self.glossaries
            .iter()
            .try_for_each(|glossary| rights.require(Permission::Glossaries(Verb::Import), glossary))
    }

    pub(super) fn names_a_place(&self) -> bool {
        !self.entry_groups.is_empty() || !self.glossaries.is_empty()
    }

    /// Whether to take an entry, or to skip it.
    pub(super) fn takes_entry(&self, name: &EntryName) -> Result<bool> {
        match GlossaryName::of_entry(name) {
            _ if !self.names_a_place() || self.entry_groups.contains(&name.group) => Ok(true),
            Some(part) => Ok(self.glossaries.contains(&part.glossary())),
            None => Err(Error::invalid(format!(
                "its group, {}, is outside the import's scope",
                name.group
            ))),
        }
    }

    pub(super) fn has_entry_type(&self, name: &TypeName) -> bool {
        allows(&self.entry_types, name)
    }

    pub(super) fn has_aspect_type(&self, name: &TypeName) -> bool {
        allows(&self.aspect_types, name)
    }

    /// Keeps a key that names every type to those in scope.
    pub(super) fn narrow(&self, pattern: KeyPattern) -> Vec<KeyPattern> {
        if pattern.aspect_type.is_some() || self.aspect_types.is_empty() {
            return vec![pattern];
        }
        let of_type = |name: &TypeName| {
            let mut narrowed = pattern.clone();
            narrowed.aspect_type = Some(name.clone());
            narrowed
        };
        self.aspect_types.iter().map(of_type).collect()
    }

    pub(super) fn takes_link(&self, link: &LinkInput) -> bool {
        let ends = || link.entry_references.iter().map(|end| &end.name);
        let group =
            link.name.as_ref().map(|name| &name.group).or(ends().next().map(|name| &name.group));
        let is_in_place = |group: &GroupName| {
            self.entry_groups.contains(group)
                || group.kind() == GroupKind::Glossaries
                    && ends().any(|end| {
                        GlossaryName::of_entry(end)
                            .is_some_and(|part| self.glossaries.contains(&part.glossary()))
                    })
        };
        allows(&self.link_types, &link.entry_link_type)
            && (!self.names_a_place() || group.is_none_or(is_in_place))
            && self.has_ends(ends())
    }

    pub(super) fn has_ends<'a>(&self, mut ends: impl Iterator<Item = &'a EntryName>) -> bool {
        ends.all(|end| allows(&self.referenced_projects, &end.group.home().project().into()))
    }
}
