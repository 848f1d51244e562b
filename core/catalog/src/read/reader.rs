//! The reader of one snapshot, and how it finds groups, entries and their names.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use tributary_model::{EntryId, EntryName, GroupKind, GroupName, Types};

use crate::access::permission::READ;
use crate::access::rights::Rights;
use crate::data::key::{GroupKey, Key};
use crate::data::record::{Group, Head, Link, LinkKey, State};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::pool::Snapshot;

const NAMES_KEPT: usize = 4096;

/// One consistent view of the catalog. It never waits for a writer.
pub struct Reader {
    pub(crate) store: Snapshot,
    pub(crate) rights: Rights,
    pub(crate) groups: Vec<Group>,
    pub(crate) catalog: Catalog,
    types: Arc<Types>,
    names: RefCell<HashMap<Key, EntryName>>,
}

impl Catalog {
    /// Takes a snapshot to read.
    pub fn read(&self) -> Result<Reader> {
        self.reader(self.snapshot()?)
    }

    /// Takes a snapshot that stays open for as long as a client takes to read a stream.
    pub fn read_for_stream(&self) -> Result<Reader> {
        self.reader(self.snapshot_for_stream()?)
    }

    fn reader(&self, (store, types, rights): (Snapshot, Arc<Types>, Rights)) -> Result<Reader> {
        Ok(Reader {
            groups: store.groups()?,
            types,
            rights,
            store,
            catalog: self.clone(),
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

    pub(crate) fn group_named(&self, name: &GroupName) -> Result<&Group> {
        self.rights.require(READ, name)?;
        let found = self.groups.iter().find(|group| group.name == *name);
        found.ok_or_else(|| Error::NotFound(format!("there is no entry group {name}")))
    }

    pub(crate) fn head_named(&self, name: &EntryName) -> Result<Head> {
        self.rights.require_sight(name)?;
        let head = self.stored_head(name)?.filter(|head| head.state != State::Awaited);
        head.ok_or_else(|| {
            match self.groups.iter().any(|group| group.name == name.group)
                || name.group.kind() == GroupKind::Glossaries
            {
                true => Error::NotFound(format!("there is no entry {name}")),
                false => Error::NotFound(format!("there is no entry group {}", name.group)),
            }
        })
    }

    pub(crate) fn live_head(&self, name: &EntryName) -> Result<Head> {
        Some(self.head_named(name)?)
            .filter(Head::is_live)
            .ok_or_else(|| Error::NotFound(format!("the entry {name} was removed")))
    }

    /// Whoever may see it, and in any state.
    pub(crate) fn stored_head(&self, name: &EntryName) -> Result<Option<Head>> {
        let group = self.groups.iter().find(|group| group.name == name.group);
        group.map_or(Ok(None), |group| self.store.head_by_id(group.key, &name.id))
    }

    pub(crate) fn name(&self, group: GroupKey, id: EntryId) -> Result<EntryName> {
        let group = self.groups.iter().find(|known| known.key == group);
        let group = group
            .ok_or_else(|| Error::Store(format!("the store is damaged: {id} has no group")))?;
        Ok(EntryName { group: group.name.clone(), id })
    }

    pub(crate) fn name_of(&self, key: Key) -> Result<Option<EntryName>> {
        self.learn_names([key])?;
        Ok(self.names.borrow().get(&key).cloned())
    }

    /// Reads names that will soon be asked for, in one round trip.
    pub(crate) fn learn_names(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut names = self.names.borrow_mut();
        let mut keys: Vec<Key> = keys.into_iter().collect();
        if names.len() > NAMES_KEPT && keys.iter().any(|key| !names.contains_key(key)) {
            names.clear();
        }
        keys.retain(|key| !names.contains_key(key));
        for (key, group, id) in self.store.places(&keys)? {
            names.insert(key, self.name(group, id)?);
        }
        Ok(())
    }

    /// The same for the ends of links.
    pub(crate) fn learn_ends(&self, links: &[(LinkKey, Link)]) -> Result<()> {
        self.learn_names(links.iter().flat_map(|(key, _)| key.ends.iter().map(|(end, _)| *end)))
    }

    /// The links that have an entry at either end.
    pub(crate) fn links_of(&self, entry: Key) -> Result<Vec<(LinkKey, Link)>> {
        let links = self.store.links_of(entry)?;
        self.learn_ends(&links).map(|()| links)
    }
}
