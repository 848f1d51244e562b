//! Filling a draft from the store, and handing the result back to it.

use std::collections::HashMap;

use tributary_model::{CheckedEntry, EntryId, Types};

use super::finish::Finished;
use super::{Draft, Edit};
use crate::change::{Author, now};
use crate::error::Result;
use crate::record::{GroupKey, Head, Key};
use crate::sqlite::Store;

impl<'a> Draft<'a> {
    pub(crate) fn new(store: &Store, types: &'a Types, author: Author) -> Result<Self> {
        Ok(Self {
            types,
            author,
            now: now(),
            groups: store.groups()?.into_iter().map(|group| (group.key, group.name)).collect(),
            next_key: store.next_key()?,
            keys: HashMap::new(),
            context: HashMap::new(),
            entries: Default::default(),
            links: Default::default(),
            links_by_entry: HashMap::new(),
            redeclared: Default::default(),
            renamed_from: HashMap::new(),
        })
    }

    /// Loads all that the rules need to put these entries.
    pub(crate) fn load_for<'e>(
        &mut self,
        store: &Store,
        group: GroupKey,
        entries: impl Iterator<Item = &'e CheckedEntry> + Clone,
    ) -> Result<()> {
        let mut looked_up = std::collections::HashSet::new();
        for entry in entries.clone() {
            looked_up.insert(entry.id.clone());
            let mut next = self.open(store, group, &entry.id)?;
            // What people attached to a returning name is with the last of its successors.
            while let Some(successor) = next.and_then(|key| self.head(key)?.successor)
                && !self.entries.contains_key(&successor)
            {
                next = self.refer(store, successor)?;
                self.open_key(store, successor)?;
            }
        }
        for entry in entries {
            let targets = entry.links.iter().flatten().map(|link| link.target.clone());
            for id in targets.chain(entry.id.parent()) {
                if looked_up.insert(id.clone()) {
                    self.refer_by_id(store, group, &id)?;
                }
            }
        }
        Ok(())
    }

    /// Loads an entry for editing, if the store has it.
    pub(crate) fn open(
        &mut self,
        store: &Store,
        group: GroupKey,
        id: &EntryId,
    ) -> Result<Option<Key>> {
        let key = self.refer_by_id(store, group, id)?;
        key.map(|key| self.open_key(store, key)).transpose()?;
        Ok(key)
    }

    fn open_key(&mut self, store: &Store, key: Key) -> Result<()> {
        let Some(head) = self.context.remove(&key) else { return Ok(()) };
        let record = store.record(head)?;
        self.entries.insert(key, Edit { before: Some(record.clone()), after: record });
        for (link_key, link) in store.links_of(key)? {
            if !self.links.contains_key(&link_key) {
                for (end, _) in &link_key.ends {
                    self.refer(store, *end)?;
                }
                self.add_link(link_key, Edit { before: Some(link.clone()), after: link });
            }
        }
        Ok(())
    }

    fn refer(&mut self, store: &Store, key: Key) -> Result<Option<Key>> {
        if self.head(key).is_some() {
            return Ok(Some(key));
        }
        Ok(store.head(key)?.map(|head| self.remember(head)))
    }

    fn refer_by_id(&mut self, store: &Store, group: GroupKey, id: &EntryId) -> Result<Option<Key>> {
        match self.key_of(group, id) {
            Some(key) => Ok(Some(key)),
            None => Ok(store.head_by_id(group, id)?.map(|head| self.remember(head))),
        }
    }

    fn remember(&mut self, head: Head) -> Key {
        let key = head.key;
        self.keys.insert((head.group, head.id.clone()), key);
        self.context.insert(key, head);
        key
    }

    pub(crate) fn commit(self, store: &Store) -> Result<Finished> {
        let (writes, finished) = self.finish();
        store.apply(&writes)?;
        Ok(finished)
    }
}
