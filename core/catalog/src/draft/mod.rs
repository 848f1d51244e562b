//! A draft: a snapshot of the records that a write touches, which rules then edit without I/O.

mod finish;
mod load;
mod people;
mod source;

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use tributary_model::{EntryId, EntryName, GroupName, Invalid, Types};

pub(crate) use finish::{EntryWrite, WriteSet};

use crate::change::Author;
use crate::record::{GroupKey, Head, Key, Link, LinkKey, Record};
use crate::run::LinkCounts;

/// What a batch of a source's writes did.
#[derive(Debug, Default)]
pub struct Applied {
    /// What became of each entry, in the batch's order.
    pub outcomes: Vec<Outcome>,
    /// What became of links.
    pub links: LinkCounts,
    /// Renamed entries that keep people's values, because their new names have their own.
    pub stranded: Vec<EntryId>,
}

/// What a write did to one entry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// It is new, or back.
    Created,
    /// It changed, or the links that it declares did.
    Updated,
    /// Nothing that the log records changed.
    Unchanged,
    /// It went.
    Removed,
    /// It broke a rule, and was not written.
    Refused(EntryId, Invalid),
}

/// A stored thing, and what the rules have made of it.
struct Edit<T> {
    before: Option<T>,
    after: T,
}

pub(crate) struct Draft<'a> {
    types: &'a Types,
    author: Author,
    now: Timestamp,
    groups: HashMap<GroupKey, GroupName>,
    next_key: Key,
    keys: HashMap<(GroupKey, EntryId), Key>,
    /// Entries that are only referred to.
    context: HashMap<Key, Head>,
    /// Entries that rules may edit. All their links are loaded.
    entries: BTreeMap<Key, Edit<Record>>,
    links: BTreeMap<LinkKey, Edit<Link>>,
    links_by_entry: HashMap<Key, Vec<LinkKey>>,
    /// Entries whose own set of links changed.
    redeclared: HashSet<Key>,
    /// From the new entry to the old.
    renamed_from: HashMap<Key, Key>,
}

impl Draft<'_> {
    pub(crate) fn key_of(&self, group: GroupKey, id: &EntryId) -> Option<Key> {
        self.keys.get(&(group, id.clone())).copied()
    }

    /// The key of an id that was loaded. One that the store lacks becomes an awaited entry.
    fn key_or_await(&mut self, group: GroupKey, id: &EntryId) -> Key {
        *self.keys.entry((group, id.clone())).or_insert_with(|| {
            let key = self.next_key;
            self.next_key.0 += 1;
            let after = Record {
                head: Head::awaited(key, group, id.clone(), self.now),
                layers: Vec::new(),
            };
            self.entries.insert(key, Edit { before: None, after });
            key
        })
    }

    fn head(&self, key: Key) -> Option<&Head> {
        self.entries.get(&key).map(|edit| &edit.after.head).or_else(|| self.context.get(&key))
    }

    fn record(&mut self, key: Key) -> &mut Record {
        &mut self.entries.get_mut(&key).expect("an entry is opened before a rule edits it").after
    }

    fn name(&self, key: Key) -> Option<EntryName> {
        let head = self.head(key)?;
        Some(EntryName { group: self.groups.get(&head.group)?.clone(), id: head.id.clone() })
    }

    fn add_link(&mut self, key: LinkKey, edit: Edit<Link>) {
        let [(first, _), (second, _)] = key.ends;
        self.links_by_entry.entry(first).or_default().push(key.clone());
        if second != first {
            self.links_by_entry.entry(second).or_default().push(key.clone());
        }
        self.links.insert(key, edit);
    }
}
