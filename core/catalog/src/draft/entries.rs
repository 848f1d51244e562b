//! The rules by which people make, change and delete entries.

use std::collections::BTreeSet;

use tributary_model::{
    AspectKey, EntryInput, EntryName, GlossaryName, GroupKind, Mask, settle_fields,
};

use super::Draft;
use super::patch::{EntryPatch, Presence};
use crate::data::key::Key;
use crate::data::record::{Head, State};
use crate::error::{Error, Result};
use crate::store::Store;

impl Draft<'_> {
    /// Opens an entry, as an awaited name if the store lacks it. Refuses if it is not in the state
    /// that `presence` expects.
    pub(crate) fn open_as(
        &mut self,
        store: &Store,
        name: &EntryName,
        presence: Presence,
    ) -> Result<Key> {
        let key = self.load_head_or_await(store, name)?;
        self.open_key(store, key)?;
        match (presence, self.record(key).head.state) {
            (Presence::New, State::Live) => Err(Error::AlreadyExists("it already exists".into())),
            (Presence::Existing, State::Removed) => Err(Error::Conflict("it was removed".into())),
            (Presence::Existing, State::Awaited) => {
                Err(Error::NotFound("there is no such entry".into()))
            }
            _ => Ok(key),
        }
    }

    /// As [`Self::open_as`], but a group of glossaries is made by its first write.
    pub(crate) fn open_to_write(
        &mut self,
        store: &Store,
        name: &EntryName,
        presence: Presence,
    ) -> Result<Key> {
        if name.group.kind() == GroupKind::Glossaries {
            self.group_or_new(store, &name.group)?;
        }
        self.open_as(store, name, presence)
    }

    /// Writes an entry of any kind of group. With `remade`, its type and parent may change too.
    pub(crate) fn write_entry(
        &mut self,
        store: &Store,
        mut patch: EntryPatch,
        presence: Presence,
        remade: bool,
    ) -> Result<Key> {
        let name = &patch.entry.name;
        let key = self.open_to_write(store, name, presence)?;
        let is_new = remade || !self.record(key).head.is_live();
        if is_new {
            patch.mask = Mask::All;
            patch.aspect_keys = Vec::new();
        }
        match name.group.kind() {
            GroupKind::Custom => self.write_custom_fields(store, key, &patch, is_new)?,
            GroupKind::Glossaries => self.write_glossary_entry(store, key, &patch)?,
            GroupKind::Source | GroupKind::Jobs => {
                self.refuse_synced_fields(store, key, &patch, is_new)?;
            }
        }
        let removed = patch.removals(self.record(key));
        let written: BTreeSet<AspectKey> = patch.writes(Some(self.record(key))).cloned().collect();
        let mut given = std::mem::take(&mut patch.entry.aspects);
        given.retain(|key, _| written.contains(key));
        self.write_aspects(key, given, removed)?;
        Ok(key)
    }

    fn write_custom_fields(
        &mut self,
        store: &Store,
        key: Key,
        EntryPatch { entry, mask, .. }: &EntryPatch,
        is_new: bool,
    ) -> Result<()> {
        let parent =
            self.given_parent(store, entry).map_err(|error| error.within("parentEntry"))?;
        if is_new {
            entry.name.id.check_custom()?;
            let name = entry
                .entry_type
                .as_ref()
                .ok_or_else(|| Error::invalid("a new entry needs an entry type"))?;
            if self.types.entry_for(entry.name.group.home(), name)?.restricted {
                return Err(Error::invalid(format!(
                    "the entry type `{}` is restricted: only a source makes its entries. Use `generic`, or a type of your own",
                    name.id()
                )));
            }
            // Its old parent is named in the log.
            self.record(key).head.parent.map(|old| self.load_head(store, old)).transpose()?;
            let head = &mut self.revive(key).head;
            head.entry_type = name.clone();
            head.parent = parent;
            self.ancestors(store, key)?;
        }
        let head = &mut self.record(key).head;
        check_immutable(head, entry, parent)?;
        mask.apply(entry, &mut head.fully_qualified_name, &mut head.source);
        Ok(settle_fields(&mut head.fully_qualified_name, &mut head.source)?)
    }

    fn refuse_synced_fields(
        &mut self,
        store: &Store,
        key: Key,
        EntryPatch { entry, mask, .. }: &EntryPatch,
        is_new: bool,
    ) -> Result<()> {
        let maker = match entry.name.group.source() {
            Some(source) => format!("the source `{source}`"),
            None => "OpenLineage".into(),
        };
        if is_new {
            return Err(Error::invalid(format!("only {maker} makes entries in its group")));
        }
        let parent = self.given_parent(store, entry)?;
        let head = &self.record(key).head;
        check_immutable(head, entry, parent)?;
        let mut qualified = head.fully_qualified_name.clone();
        let mut fields = head.source.clone();
        mask.apply(entry, &mut qualified, &mut fields);
        if (&qualified, &fields) != (&head.fully_qualified_name, &head.source) {
            return Err(Error::invalid(format!(
                "only {maker} writes its fields; on a synced entry people may add optional aspects, such as `overview`, and nothing else"
            )));
        }
        Ok(())
    }

    pub(super) fn given_parent(
        &mut self,
        store: &Store,
        entry: &EntryInput,
    ) -> Result<Option<Key>> {
        entry.parent_entry.as_ref().map(|name| self.load_head_or_await(store, name)).transpose()
    }

    /// Loads an entry's parent, and so on upwards. Refuses a circle of parents.
    pub(super) fn ancestors(&mut self, store: &Store, entry: Key) -> Result<Vec<Key>> {
        let mut ancestors = Vec::new();
        while let Some(parent) =
            self.head(*ancestors.last().unwrap_or(&entry)).and_then(|head| head.parent)
        {
            if parent == entry || ancestors.contains(&parent) {
                return Err(Error::invalid("its parents go round in a circle"));
            }
            if self.load_head(store, parent)?.is_none() {
                return Err(Error::damaged("an entry has lost its parent"));
            }
            ancestors.push(parent);
            tributary_model::limits::at_most("it", ancestors.len(), ANCESTORS, "ancestors")?;
        }
        Ok(ancestors)
    }

    /// Deletes an entry of people's making, with its aspects and links. Says how many links.
    pub(crate) fn delete_entry(&mut self, store: &Store, name: &EntryName) -> Result<usize> {
        let key = self.open_as(store, name, Presence::Existing)?;
        if name.group.kind() == GroupKind::Source {
            return Err(Error::invalid(
                "only its source removes a synced entry; `purge --all` erases it until the next sync",
            ));
        }
        self.refuse_declared(key)?;
        match GlossaryName::of_entry(name) {
            Some(part) => self.release_children(store, key, part.kind())?,
            None => self.refuse_children(store, key)?,
        }
        Ok(self.purge(key, true).links.len())
    }

    pub(super) fn refuse_children(&mut self, store: &Store, key: Key) -> Result<()> {
        for child in store.live_children(key)? {
            self.load_head(store, child)?;
            if self.head(child).is_some_and(|head| head.is_live() && head.parent == Some(key)) {
                return Err(Error::Conflict(format!(
                    "an entry with children can't be deleted, and it has {}",
                    self.author.rights.name_in_message(&self.name(child))
                )));
            }
        }
        Ok(())
    }

    /// The aspects of an open entry that a write would remove.
    pub(crate) fn removals(&mut self, key: Key, patch: &EntryPatch) -> BTreeSet<AspectKey> {
        patch.removals(self.record(key))
    }
}

const ANCESTORS: usize = 100;

fn check_immutable(head: &Head, entry: &EntryInput, parent: Option<Key>) -> Result<()> {
    if entry.entry_type.as_ref().is_some_and(|name| *name != head.entry_type) {
        return Err(Error::invalid(format!(
            "entryType: an entry's type can't change, and it is `{}`",
            head.entry_type
        )));
    }
    if parent.is_some() && parent != head.parent {
        return Err(Error::invalid("parentEntry: an entry's parent can't change"));
    }
    Ok(())
}
