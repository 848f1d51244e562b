//! Filling a draft from the store, and handing the result back to it. Rules rely on every loaded
//! entry having its group, and every loaded link its ends, so a store that lacks one is refused
//! here.

use std::collections::{HashMap, HashSet};

use tributary_model::{CheckedEntry, EntryId, EntryName, GroupName, Types};

use super::described::outdate_described;
use super::finish::Committed;
use super::{Draft, EarlierView, Edit, address_links, shared_marks};
use crate::access::author::Author;
use crate::data::clock::now;
use crate::data::key::{GroupKey, Key};
use crate::data::link::{Link, LinkKey};
use crate::data::record::{Head, State};
use crate::error::{Error, Result};
use crate::index;
use crate::store::Store;

const BATCH: usize = 500;

impl<'a> Draft<'a> {
    pub(crate) fn new(store: &Store, types: &'a Types, author: Author) -> Result<Self> {
        Ok(Self {
            types,
            earlier: None,
            author,
            now: now(),
            groups: store.groups()?.into_iter().map(|group| (group.key, group.name)).collect(),
            next_key: store.next_key()?,
            keys: HashMap::new(),
            heads: HashMap::new(),
            entries: Default::default(),
            links: Default::default(),
            links_by_entry: HashMap::new(),
            redeclared: Default::default(),
            renamed_from: HashMap::new(),
            stranded_columns: Default::default(),
            outdated: Default::default(),
        })
    }

    /// Logs and indexes how these entries and their links look after a change of types, or after
    /// their group moved to another project or location.
    pub(crate) fn catch_up(
        store: &Store,
        types: &'a Types,
        author: &Author,
        earlier: EarlierView<'a>,
        entries: &[Key],
    ) -> Result<()> {
        entries.chunks(BATCH).try_for_each(|batch| {
            let mut draft =
                Self { earlier: Some(earlier), ..Self::new(store, types, author.clone())? };
            batch.iter().try_for_each(|key| draft.open_key(store, *key))?;
            draft.commit(store).map(drop)
        })
    }

    pub(crate) fn group(&self, name: &GroupName) -> Result<GroupKey> {
        let found = self.groups.iter().find(|(_, known)| *known == name);
        found
            .map(|(key, _)| *key)
            .ok_or_else(|| Error::NotFound(format!("there is no entry group {name}")))
    }

    /// A system group, which is made if this is its first use.
    pub(crate) fn group_or_new(&mut self, store: &Store, name: &GroupName) -> Result<GroupKey> {
        if let Ok(key) = self.group(name) {
            return Ok(key);
        }
        if let Some(other) =
            name.source().map(|source| store.group_of(&source)).transpose()?.flatten()
        {
            return Err(Error::Conflict(format!(
                "the source `{}` is at {} in this catalog",
                name.short(),
                other.name
            )));
        }
        let key = store.create_group(name)?.key;
        self.groups.insert(key, name.clone());
        Ok(key)
    }

    /// Loads the head of an entry, which is awaited if the store lacks it.
    pub(crate) fn load_head_or_await(&mut self, store: &Store, name: &EntryName) -> Result<Key> {
        let group = self.group(&name.group)?;
        self.load_head_by_id(store, group, &name.id)?;
        Ok(self.key_or_await(group, &name.id))
    }

    /// Loads the head of an entry, if the store has it.
    pub(crate) fn load_head_named(
        &mut self,
        store: &Store,
        name: &EntryName,
    ) -> Result<Option<Key>> {
        self.group(&name.group)
            .map_or(Ok(None), |group| self.load_head_by_id(store, group, &name.id))
    }

    /// Loads the links between two entries, without all their others.
    pub(crate) fn load_between(&mut self, store: &Store, first: Key, second: Key) -> Result<()> {
        self.load_links(
            store,
            [store.links_between(first, second)?, store.links_between(second, first)?].concat(),
        )
    }

    /// Loads all that the rules need to put these entries.
    pub(crate) fn load_for<'e>(
        &mut self,
        store: &Store,
        group: GroupKey,
        entries: impl Iterator<Item = &'e CheckedEntry> + Clone,
    ) -> Result<()> {
        let own: Vec<&EntryId> = entries.clone().map(|entry| &entry.id).collect();
        for key in self.open_all(store, group, &own)? {
            // What people attached to a returning name is with the last of its successors.
            let mut next = Some(key);
            while let Some(successor) = next.and_then(|key| self.head(key)?.successor)
                && !self.entries.contains_key(&successor)
            {
                self.open_key(store, successor)?;
                next = self.head(successor).map(|head| head.key);
            }
        }
        let parents: HashSet<EntryId> = own.iter().filter_map(|id| id.parent()).collect();
        let targets =
            entries.flat_map(|entry| entry.links.iter().flatten()).map(|link| &link.target);
        let own = HashSet::<&EntryId>::from_iter(own);
        let referred_to: HashSet<&EntryId> = targets.chain(&parents).collect();
        let others: Vec<&EntryId> = referred_to.difference(&own).copied().collect();
        self.load_heads(store, group, &others).map(drop)
    }

    /// Loads the heads of those of some entries that the store has.
    pub(crate) fn load_heads(
        &mut self,
        store: &Store,
        group: GroupKey,
        ids: &[&EntryId],
    ) -> Result<Vec<Key>> {
        let mut keys: Vec<Key> = ids.iter().filter_map(|id| self.key_of(group, id)).collect();
        let missing: Vec<_> =
            ids.iter().copied().filter(|id| self.key_of(group, id).is_none()).collect();
        if !missing.is_empty() {
            for head in store.heads_by_id(group, &missing)? {
                keys.push(self.remember(head)?);
            }
        }
        Ok(keys)
    }

    /// Loads those of some entries that the store has for editing, in a few reads.
    pub(crate) fn open_all(
        &mut self,
        store: &Store,
        group: GroupKey,
        ids: &[&EntryId],
    ) -> Result<Vec<Key>> {
        let mut keys = self.load_heads(store, group, ids)?;
        keys.sort_unstable();
        let heads: Vec<Head> = keys.iter().filter_map(|key| self.heads.remove(key)).collect();
        if !heads.is_empty() {
            let links =
                store.links_of_any(&heads.iter().map(|head| head.key).collect::<Vec<_>>())?;
            store.with_layers(heads, None, |record| -> Result<()> {
                self.entries
                    .insert(record.head.key, Edit { before: Some(record.clone()), after: record });
                Ok(())
            })?;
            self.load_links(store, links)?;
        }
        Ok(keys)
    }

    /// Loads an entry for editing, if the store has it.
    pub(crate) fn open(
        &mut self,
        store: &Store,
        group: GroupKey,
        id: &EntryId,
    ) -> Result<Option<Key>> {
        let key = self.load_head_by_id(store, group, id)?;
        key.map(|key| self.open_key(store, key)).transpose()?;
        Ok(key)
    }

    /// Loads an entry for editing, with its layers and links, if the store has it.
    pub(crate) fn open_key(&mut self, store: &Store, key: Key) -> Result<()> {
        self.load_head(store, key)?;
        let Some(head) = self.heads.remove(&key) else { return Ok(()) };
        let record = store.record(head)?;
        self.entries.insert(key, Edit { before: Some(record.clone()), after: record });
        self.load_links(store, store.links_of(key)?)
    }

    pub(crate) fn load_links(&mut self, store: &Store, links: Vec<(LinkKey, Link)>) -> Result<()> {
        let ends = links.iter().flat_map(|(key, _)| &key.ends).map(|(end, _)| *end);
        self.load_heads_of(store, ends)?;
        for (key, link) in links {
            if key.ends.iter().any(|(end, _)| self.head(*end).is_none()) {
                return Err(Error::damaged("a link has lost an end"));
            }
            if link.name.as_ref().is_some_and(|(group, _)| !self.groups.contains_key(group)) {
                return Err(Error::damaged("a link has no group"));
            }
            if !self.links.contains_key(&key) {
                self.add_link(key, Edit { before: Some(link.clone()), after: link });
            }
        }
        Ok(())
    }

    /// Loads the heads of those of some entries that the store has.
    pub(super) fn load_heads_of(
        &mut self,
        store: &Store,
        keys: impl Iterator<Item = Key>,
    ) -> Result<()> {
        let missing: HashSet<Key> = keys.filter(|key| self.head(*key).is_none()).collect();
        if !missing.is_empty() {
            for head in store.heads(missing)? {
                self.remember(head)?;
            }
        }
        Ok(())
    }

    /// Loads the head of an entry, if the store has it.
    pub(crate) fn load_head(&mut self, store: &Store, key: Key) -> Result<Option<Key>> {
        if self.head(key).is_some() {
            return Ok(Some(key));
        }
        store.head(key)?.map(|head| self.remember(head)).transpose()
    }

    pub(crate) fn load_head_by_id(
        &mut self,
        store: &Store,
        group: GroupKey,
        id: &EntryId,
    ) -> Result<Option<Key>> {
        match self.key_of(group, id) {
            Some(key) => Ok(Some(key)),
            None => store.head_by_id(group, id)?.map(|head| self.remember(head)).transpose(),
        }
    }

    /// Loads the head of an entry that is live or removed. A purged entry may linger as an awaited
    /// name, and gives `None`.
    pub(crate) fn load_head_unless_purged(
        &mut self,
        store: &Store,
        group: GroupKey,
        id: &EntryId,
    ) -> Result<Option<Key>> {
        let key = self.load_head_by_id(store, group, id)?;
        Ok(key.filter(|key| self.head(*key).is_some_and(|head| head.state != State::Awaited)))
    }

    fn remember(&mut self, head: Head) -> Result<Key> {
        if !self.groups.contains_key(&head.group) {
            return Err(Error::damaged(format_args!("{} has no group", head.id)));
        }
        let key = head.key;
        self.keys.insert((head.group, head.id.clone()), key);
        self.heads.insert(key, head);
        Ok(key)
    }

    /// Commits the draft, and empties it for more work.
    pub(crate) fn flush(&mut self, store: &Store) -> Result<Committed> {
        let empty = Self::new(store, self.types, self.author.clone())?;
        let finished = std::mem::replace(self, empty).commit(store)?;
        self.next_key = store.next_key()?;
        Ok(finished)
    }

    /// Writes the draft's changes, and updates the indexes and the links by address.
    pub(crate) fn commit(self, store: &Store) -> Result<Committed> {
        let types = self.types;
        let address_changes = self.address_changes();
        let rulings = self.changed_rulings();
        let (writes, mut finished) = self.finish();
        store.apply(&writes)?;
        index::reindex(store, &writes.entries)?;
        outdate_described(store, &writes)?;
        shared_marks::share(store, types, &writes, &rulings)?;
        finished.add_links(&address_links::follow(store, types, &writes.author, address_changes)?);
        Ok(finished)
    }
}
