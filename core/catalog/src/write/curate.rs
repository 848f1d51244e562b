//! What people do to entries, aspects, links and glossaries.

use tributary_model::{
    AspectKey, ColumnPath, EntryName, GlossaryName, GroupKind, Join, JoinVerdict, LinkInput,
};

use crate::access::permission::Verb;
use crate::data::entry_or_column::EntryOrColumn;
use crate::data::key::Key;
use crate::data::run::LinkCounts;
use crate::draft::dormant::MovedCuration;
use crate::draft::glossary::GlossaryPart;
use crate::draft::patch::{EntryPatch, Presence};
use crate::draft::{Draft, Outcome};
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::store::Store;

impl Catalog {
    /// Makes or updates an entry. Of a synced one, only optional aspects can be written. Says
    /// whether readers see a change.
    pub fn write_entry(&self, user: &str, patch: EntryPatch, presence: Presence) -> Result<bool> {
        let reader = self.read()?;
        let patch =
            if presence == Presence::New { patch } else { reader.patch_as_stored(patch)? };
        reader.require_entry_write(&patch, presence)?;
        drop(reader);
        let name = patch.entry.name.clone();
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
        let author = self.author(user)?;
        let name = name.clone();
        author.rights.require_on_entry(Verb::Delete, &name)?;
        self.transact(false, move |store, types| {
            let mut draft = Draft::new(store, types, author)?;
            let links =
                draft.delete_entry(store, &name).map_err(|error| error.within(name.dotted()))?;
            let group = draft.group(&name.group)?;
            draft.commit(store)?;
            store.delete_unused_names(group).map(|()| links)
        })
    }

    /// Removes people's value of an aspect, dormant or not. Says whether readers see a change.
    pub fn remove_aspect(&self, user: &str, name: &EntryName, aspect: &AspectKey) -> Result<bool> {
        let (name, aspect) = self.read()?.aspect_as_stored(name, aspect)?;
        self.rights()?.require_aspects(&name, [&aspect])?;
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
        let reader = self.read()?;
        let entry = part.name.entry();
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
        let is_named = link.name.is_some();
        let link = if is_named { link } else { self.read()?.link_as_stored(link)? };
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
        let link = self.read()?.link_as_stored(link)?;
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
        let ends = self.read()?.join_as_stored(ends)?;
        let rights = self.rights()?;
        ends.iter().try_for_each(|end| rights.require_link_end(end))?;
        let subject = format!("the join between {} and {}", ends[0].dotted(), ends[1].dotted());
        self.curate_links(user, subject, move |draft, store| {
            draft.judge_join(store, verdict, &ends, join)
        })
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

impl Catalog {
    /// Moves what people attached to a removed entry, or to a column that is gone. Of a database or
    /// a namespace, the curation of what it held moves too, to the entries of the same names.
    pub fn move_curation(
        &self,
        user: &str,
        from: EntryOrColumn,
        to: EntryOrColumn,
    ) -> Result<MovedCuration> {
        let author = self.author(user)?;
        for name in [&from.entry, &to.entry] {
            author.rights.require_read(name)?;
            author.rights.require_aspects(name, [])?;
        }
        self.transact(false, move |store, types| {
            let mut draft = Draft::new(store, types, author)?;
            let moved = draft.move_curation(store, &from, &to)?;
            draft.commit(store).map(|_| moved)
        })
    }
}
