//! The reader of one snapshot, and how it finds groups, entries and their names.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use tributary_model::{EntryId, EntryName, GroupKind, GroupName, Types};

use crate::access::permission::READ;
use crate::access::rights::Rights;
use crate::data::key::{GroupKey, Key};
use crate::data::link::{Link, LinkKey};
use crate::data::record::{Group, Head, State};
use crate::error::{Error, Result};
use crate::handle::catalog::{Catalog, View};
use crate::handle::pool::Snapshot;

/// A reader's cache of names is emptied when it grows past this size.
const NAMES_KEPT: usize = 4096;

/// One consistent view of the catalog. It never waits for a writer.
pub struct Reader {
    pub(crate) store: Snapshot,
    pub(crate) rights: Rights,
    pub(crate) groups: Vec<Group>,
    pub(crate) catalog: Catalog,
    pub(super) has_describers: OnceCell<bool>,
    types: Arc<Types>,
    names: RefCell<HashMap<Key, EntryName>>,
}

impl Catalog {
    /// Takes a snapshot to read.
    pub fn read(&self) -> Result<Reader> {
        self.reader(self.view()?)
    }

    /// Takes a snapshot that stays open for as long as a client takes to read a stream.
    pub fn read_for_stream(&self) -> Result<Reader> {
        self.reader(self.view_for_stream()?)
    }

    fn reader(&self, View { store, types, rights }: View) -> Result<Reader> {
        Ok(Reader {
            groups: store.groups()?,
            types,
            rights,
            store,
            catalog: self.clone(),
            has_describers: OnceCell::new(),
            names: RefCell::default(),
        })
    }
}

impl Reader {
    /// What its caller may do.
    pub fn rights(&self) -> &Rights {
        &self.rights
    }

    /// The names of its groups, of every kind.
    pub fn groups(&self) -> impl Iterator<Item = &GroupName> {
        self.groups.iter().map(|group| &group.name).filter(|name| self.rights.sees_group(name))
    }

    /// The catalog's types.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The group of this name, if the caller may read it.
    pub(crate) fn group_named(&self, name: &GroupName) -> Result<&Group> {
        self.rights.require(READ, name)?;
        let found = self.groups.iter().find(|group| group.name == *name);
        found.ok_or_else(|| Error::NotFound(format!("there is no entry group {name}")))
    }

    /// The head of a live or removed entry, if the caller may read it.
    pub(crate) fn head_named(&self, name: &EntryName) -> Result<Head> {
        self.rights.require_read(name)?;
        if let Some(head) = self.stored_head(name)?.filter(|head| head.state != State::Awaited) {
            return Ok(head);
        }
        // The group of glossaries is made by its first write, so it never counts as missing.
        let has_group = name.group.kind() == GroupKind::Glossaries
            || self.groups.iter().any(|group| group.name == name.group);
        Err(Error::NotFound(if has_group {
            format!("there is no entry {name}")
        } else {
            format!("there is no entry group {}", name.group)
        }))
    }

    pub(crate) fn live_head(&self, name: &EntryName) -> Result<Head> {
        Some(self.head_named(name)?)
            .filter(Head::is_live)
            .ok_or_else(|| Error::NotFound(format!("the entry {name} was removed")))
    }

    /// The head of an entry in any state, with no check of rights.
    pub(crate) fn stored_head(&self, name: &EntryName) -> Result<Option<Head>> {
        let group = self.groups.iter().find(|group| group.name == name.group);
        group.map_or(Ok(None), |group| self.store.head_by_id(group.key, &name.id))
    }

    pub(crate) fn name(&self, group: GroupKey, id: EntryId) -> Result<EntryName> {
        let group = self.groups.iter().find(|known| known.key == group);
        let group = group.ok_or_else(|| Error::damaged(format_args!("{id} has no group")))?;
        Ok(EntryName { group: group.name.clone(), id })
    }

    pub(crate) fn name_of(&self, key: Key) -> Result<Option<EntryName>> {
        self.cache_names([key])?;
        Ok(self.names.borrow().get(&key).cloned())
    }

    /// Reads the names of some entries into the cache, in one round trip.
    pub(crate) fn cache_names(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut names = self.names.borrow_mut();
        let mut keys: Vec<Key> = keys.into_iter().collect();
        if names.len() > NAMES_KEPT && keys.iter().any(|key| !names.contains_key(key)) {
            names.clear();
        }
        keys.retain(|key| !names.contains_key(key));
        for (key, group, id) in self.store.groups_and_ids(&keys)? {
            names.insert(key, self.name(group, id)?);
        }
        Ok(())
    }

    /// Reads the names of some links' ends into the cache.
    pub(crate) fn cache_end_names(&self, links: &[(LinkKey, Link)]) -> Result<()> {
        self.cache_names(links.iter().flat_map(|(key, _)| key.ends.iter().map(|(end, _)| *end)))
    }

    /// The links that have an entry at either end.
    pub(crate) fn links_of(&self, entry: Key) -> Result<Vec<(LinkKey, Link)>> {
        let links = self.store.links_of(entry)?;
        self.cache_end_names(&links).map(|()| links)
    }
}
