//! A draft: a snapshot of the records that a write touches, which rules then edit without I/O.

pub(crate) mod address_links;
mod aspects;
mod carry;
mod columns;
mod described;
pub(crate) mod dormant;
mod entries;
mod findings;
mod finish;
pub(crate) mod freshness;
pub(crate) mod glossary;
mod joins;
mod lineage;
mod links;
mod load;
mod marks;
mod namesakes;
pub(crate) mod patch;
pub(crate) mod purge;
mod reclaim;
pub(crate) mod restore;
mod shared_marks;
mod source;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use tributary_model::{ColumnPath, EntryId, EntryName, GroupName, Invalid, Owner, Types};

use crate::access::author::Author;
use crate::data::key::{GroupKey, Key};
use crate::data::link::{Link, LinkKey};
use crate::data::record::{Head, Record};
use crate::data::run::LinkCounts;

/// What a batch of a source's writes did.
#[derive(Debug, Default)]
pub struct AppliedBatch {
    /// What became of each entry, in the batch's order.
    pub outcomes: Vec<Outcome>,
    /// What became of links.
    pub links: LinkCounts,
    /// The part of that with an end in another group.
    pub links_across: LinkCounts,
    /// Renamed entries and columns that keep people's values, because their new names have their own.
    pub stranded: Vec<(EntryId, ColumnPath)>,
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

/// An entry or a link as it is stored, and as the rules have left it.
struct Edit<T> {
    before: Option<T>,
    after: T,
}

/// The types and the group name that entries had before either changed. A draft compares against
/// these to log what readers now see differently.
#[derive(Clone, Copy)]
pub(crate) struct EarlierView<'a> {
    pub(crate) types: &'a Types,
    /// A group that has moved, under its old name.
    pub(crate) group: Option<(GroupKey, &'a GroupName)>,
}

/// The entries and links that one write touches. `load` fills it, the other files' rules edit it,
/// and `finish` turns the difference into a write set.
pub(crate) struct Draft<'a> {
    types: &'a Types,
    earlier: Option<EarlierView<'a>>,
    author: Author,
    now: Timestamp,
    groups: HashMap<GroupKey, GroupName>,
    next_key: Key,
    keys: HashMap<(GroupKey, EntryId), Key>,
    /// Entries that rules may read and not edit. Only their heads are loaded.
    heads: HashMap<Key, Head>,
    /// The entries that are open, which rules may edit. All their layers and links are loaded.
    entries: BTreeMap<Key, Edit<Record>>,
    links: BTreeMap<LinkKey, Edit<Link>>,
    links_by_entry: HashMap<Key, Vec<LinkKey>>,
    /// Entries whose source now declares other links than before.
    redeclared: HashSet<Key>,
    /// From the new entry to the old.
    renamed_from: HashMap<Key, Key>,
    /// Renamed columns that keep people's values, because their new names have their own.
    stranded_columns: BTreeSet<(Key, ColumnPath)>,
    /// Entries whose published insights no longer agree with what people say.
    outdated: HashSet<Key>,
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

    pub(crate) fn head(&self, key: Key) -> Option<&Head> {
        self.entries.get(&key).map(|edit| &edit.after.head).or_else(|| self.heads.get(&key))
    }

    fn record(&mut self, key: Key) -> &mut Record {
        &mut self.entries.get_mut(&key).expect("an entry is opened before a rule edits it").after
    }

    /// The name of an entry that was loaded.
    pub(crate) fn name(&self, key: Key) -> EntryName {
        let head = self.head(key).expect("an entry is loaded before a rule names it");
        EntryName { group: self.groups[&head.group].clone(), id: head.id.clone() }
    }

    pub(crate) fn end_names(&self, link: &LinkKey) -> [EntryName; 2] {
        link.ends.each_ref().map(|(end, _)| self.name(*end))
    }

    fn owner<'s>(&'s self, head: &'s Head) -> Owner<'s> {
        head.owner(self.types, &self.groups[&head.group])
    }

    /// A link to edit. One that was not loaded is taken not to exist.
    fn link(&mut self, key: &LinkKey) -> &mut Link {
        if !self.links.contains_key(key) {
            self.add_link(key.clone(), Edit { before: None, after: Link::unclaimed(self.now) });
        }
        &mut self.links.get_mut(key).expect("it was just added").after
    }

    /// The loaded links that have this entry at either end.
    fn links_of(&self, entry: Key) -> impl Iterator<Item = (&LinkKey, &Link)> {
        self.links_by_entry
            .get(&entry)
            .into_iter()
            .flatten()
            .map(|key| (key, &self.links[key].after))
    }

    /// The key under which a link between these ends is stored, and whether that key has the ends
    /// the other way round.
    fn stored_key(&self, key: LinkKey) -> (LinkKey, bool) {
        let is_directed = self.types.link(&key.link_type).is_ok_and(|link_type| link_type.directed);
        let [(first, first_path), (second, second_path)] = &key.ends;
        let is_flipped = match (self.head(*first), self.head(*second)) {
            _ if is_directed => false,
            (Some(first), Some(second)) if first.group == second.group => {
                (&second.id, second_path) < (&first.id, first_path)
            }
            // Across groups, the order in which the link was first written holds.
            _ => self.links.contains_key(&key.clone().flipped()),
        };
        (if is_flipped { key.flipped() } else { key }, is_flipped)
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
