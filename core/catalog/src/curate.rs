//! What people do to the catalog: entries, aspects, links, glossaries, and the names of sources.

use tributary_model::{
    AspectKey, ColumnPath, EntryName, GlossaryName, GroupKind, GroupName, Join, JoinVerdict,
    LinkInput, SourceName, Types,
};

use crate::access::ADMINISTER;
use crate::access::Verb;
use crate::draft::{Draft, Outcome};
use crate::error::{Error, Result};
use crate::record::Key;
use crate::store::{Group, Store};
use crate::sync::rename_group;
use crate::{Catalog, Documents, EntryPatch, GlossaryPart, LinkCounts, Presence};

impl Catalog {
    /// Makes or updates an entry. Of a synced one, only optional aspects can be written. Says
    /// whether readers see a change.
    pub fn write_entry(&self, user: &str, patch: EntryPatch, presence: Presence) -> Result<bool> {
        let name = patch.entry.name.clone();
        self.read()?.allow_entry_write(&patch, presence)?;
        self.curate(user, name.dotted(), move |draft, store| {
            draft.refuse_stale(store, &patch)?;
            let key = draft.write_entry(store, patch, presence, false)?;
            if name.group.kind() == GroupKind::Glossaries {
                draft.check_ancestry(store, key)?;
                draft.refuse_namesake(store, key)?;
            }
            Ok(key)
        })
    }

    /// Deletes an entry of people's making, or a part of a glossary, with its aspects and links.
    /// Says how many links.
    pub fn delete_entry(&self, user: &str, name: &EntryName) -> Result<usize> {
        let (author, name) = (self.author(user)?, name.clone());
        author.rights.require_on_entry(Verb::Delete, &name)?;
        self.transact(false, move |store, types| {
            let mut draft = Draft::new(store, types, author)?;
            let links =
                draft.delete_entry(store, &name).map_err(|error| error.within(name.dotted()))?;
            let group = draft.group(&name.group)?;
            draft.commit(store)?;
            store.sweep(group).map(|()| links)
        })
    }

    /// Removes people's value of an aspect, dormant or not. Says whether readers see a change.
    pub fn remove_aspect(&self, user: &str, name: &EntryName, aspect: &AspectKey) -> Result<bool> {
        self.rights()?.require_aspects(name, [aspect])?;
        let (name, aspect) = (name.clone(), aspect.clone());
        self.curate(user, name.dotted(), move |draft, store| {
            let key = draft.open_as(store, &name, Presence::Either)?;
            draft.remove_aspect(key, &aspect).map(|()| key)
        })
    }

    /// Makes or updates a glossary, a category or a term. Says whether readers see a change.
    pub fn write_glossary_part(
        &self,
        user: &str,
        part: GlossaryPart,
        presence: Presence,
    ) -> Result<bool> {
        let (reader, entry) = (self.read()?, part.name.entry());
        reader.rights.require_on_entry(reader.verb_for(&entry, presence)?, &entry)?;
        drop(reader);
        self.curate(user, GlossaryName::short(&part.name), move |draft, store| {
            let key = draft.write_part(store, part, presence)?;
            draft.check_ancestry(store, key)?;
            draft.refuse_namesake(store, key).map(|()| key)
        })
    }

    /// Makes a link, or replaces people's aspects on one. Says whether readers see a change.
    pub fn write_link(&self, user: &str, link: LinkInput, presence: Presence) -> Result<bool> {
        self.rights()?.require_link_parts(&link)?;
        self.curate_links(user, link_label(&link), move |draft, store| {
            draft.write_link(store, &link, presence).map(drop)
        })
    }

    /// Replaces some of people's aspects on a link, and keeps the others. Says whether readers see a change.
    pub fn patch_link(&self, user: &str, mut link: LinkInput) -> Result<bool> {
        self.rights()?.require_link_parts(&link)?;
        self.curate_links(user, link_label(&link), move |draft, store| {
            draft.fill_link(store, &mut link)?;
            draft.write_link(store, &link, Presence::Existing).map(drop)
        })
    }

    /// Deletes people's link of this type between these ends. Says whether readers see a change:
    /// they don't if it was hidden, or if a source declares it too.
    pub fn delete_link(&self, user: &str, link: LinkInput) -> Result<bool> {
        self.rights()?.require_link_parts(&link)?;
        self.curate_links(user, link_label(&link), move |draft, store| {
            draft.delete_link(store, &link).map(drop)
        })
    }

    /// Takes a person's verdict on a join, whose source side is the first of `ends`. Says whether
    /// readers see a change.
    pub fn judge_join(
        &self,
        user: &str,
        verdict: JoinVerdict,
        ends: [EntryName; 2],
        join: Join,
    ) -> Result<bool> {
        let rights = self.rights()?;
        ends.iter().try_for_each(|end| rights.require_end(end))?;
        let subject = format!("the join between {} and {}", ends[0].dotted(), ends[1].dotted());
        self.curate_links(user, subject, move |draft, store| {
            draft.judge_join(store, verdict, &ends, join)
        })
    }

    /// Gives a source's entries, curation and history to a new name. In the same transaction,
    /// `follow` updates the documents that name the source.
    pub fn rename_source(
        &self,
        user: &str,
        old: &SourceName,
        new: &SourceName,
        follow: impl FnOnce(&Documents<'_>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.rights()?.require_anywhere(ADMINISTER)?;
        if old == new {
            return Err(Error::Conflict(format!("the source is already named `{new}`")));
        }
        let _locks = (self.locks()?.source(old)?, self.locks()?.source(new)?);
        let (author, old, new) = (self.author(user)?, old.clone(), new.clone());
        let rename = move |store: &Store, types: &Types| {
            let group = source_group(store, &old)?;
            if let Some(taken) = store.group_of(&new)?
                && !store.delete_group_if_empty(taken.key)?
            {
                return Err(Error::Conflict(format!(
                    "the catalog already has a source `{new}`; if that is a fresh copy of `{old}`, \
                     run `tributary purge {new} --all` first"
                )));
            }
            rename_group(
                store,
                types,
                &author,
                &group,
                &GroupName::of_source(group.name.home().clone(), &new),
            )?;
            store.add_former_name(group.key, &old)?;
            follow(&Documents { store, author: &author })
        };
        self.transact(false, rename)
    }

    fn curate(
        &self,
        user: &str,
        subject: String,
        rule: impl FnOnce(&mut Draft<'_>, &Store) -> Result<Key> + Send + 'static,
    ) -> Result<bool> {
        let author = self.author(user)?;
        self.transact(false, move |store, types| {
            let mut draft = Draft::new(store, types, author)?;
            let key = rule(&mut draft, store).map_err(|error| error.within(subject))?;
            Ok(draft.commit(store)?.outcome(key) != Outcome::Unchanged)
        })
    }

    fn curate_links(
        &self,
        user: &str,
        subject: String,
        rule: impl FnOnce(&mut Draft<'_>, &Store) -> Result<()> + Send + 'static,
    ) -> Result<bool> {
        let author = self.author(user)?;
        self.transact(false, move |store, types| {
            let mut draft = Draft::new(store, types, author)?;
            rule(&mut draft, store).map_err(|error| error.within(subject))?;
            Ok(draft.commit(store)?.links != LinkCounts::default())
        })
    }
}

/// How a message speaks of a link.
pub(crate) fn link_label(link: &LinkInput) -> String {
    let ends = link
        .entry_references
        .iter()
        .take(2)
        .map(|end| end.name.with_column(&ColumnPath::from_dataplex(&end.path)));
    format!(
        "the {} link between {}",
        link.entry_link_type.id(),
        ends.collect::<Vec<_>>().join(" and ")
    )
}

pub(crate) fn source_group(store: &Store, source: &SourceName) -> Result<Group> {
    store
        .group_of(source)?
        .ok_or_else(|| Error::NotFound(format!("the catalog has no source `{source}`")))
}
