//! Assets: a table and the entries that describe it, read as one.
//!
//! Nothing merged is stored. Each read follows the `same-as` links between the entries that its
//! caller may read, so a hidden group leaves no trace.

pub(crate) mod links;
pub(crate) mod merge;
mod schema;
mod writes;

use std::collections::{HashMap, HashSet};

use tributary_model::{EntryName, TypeName};

use super::reader::Reader;
use crate::access::permission::READ;
use crate::data::key::Key;
use crate::error::{Error, Result};
use merge::{Member, Merged};

/// The longest chain of describers that is followed. The configuration allows no circle, but an
/// import could bring one.
const LONGEST_CHAIN: usize = 16;

/// The table at the end of an entry's chain of `same-as` links, if the entry describes any.
pub(crate) fn chain_end(described: &HashMap<Key, Key>, entry: Key) -> Option<Key> {
    let chain = std::iter::successors(described.get(&entry), |step| described.get(step));
    chain.take(LONGEST_CHAIN).find(|step| !described.contains_key(step)).copied()
}

impl Reader {
    /// The entry that SQL reads: the table that this entry describes, or else the entry itself.
    pub fn physical(&self, name: &EntryName) -> Result<EntryName> {
        let table = self.table_of(self.head_named(name)?.key)?;
        Ok(self.name_of(table)?.unwrap_or_else(|| name.clone()))
    }

    pub(crate) fn table_of(&self, entry: Key) -> Result<Key> {
        Ok(self.tables_of(&[entry])?.remove(&entry).unwrap_or(entry))
    }

    /// For each of these entries that describes a table, that table.
    pub(crate) fn tables_of(&self, entries: &[Key]) -> Result<HashMap<Key, Key>> {
        let mut described = HashMap::new();
        let mut next = if self.has_describers()? { entries.to_vec() } else { Vec::new() };
        while !next.is_empty() {
            let mut pairs = self.readable(self.store.same_as_from(&next)?)?;
            pairs.retain(|(describer, table)| described.insert(*describer, *table).is_none());
            next = pairs.into_iter().map(|(_, table)| table).collect();
        }
        let pair = |entry: &Key| Some((*entry, chain_end(&described, *entry)?));
        Ok(entries.iter().filter_map(pair).collect())
    }

    /// All the entries of an entry's asset. Each comes before the one that it describes, so the
    /// table is the last.
    pub(crate) fn members_of(&self, entry: Key) -> Result<Vec<Key>> {
        if !self.has_describers()? {
            return Ok(vec![entry]);
        }
        let mut members = vec![self.table_of(entry)?];
        let mut seen: HashSet<Key> = members.iter().copied().collect();
        let mut level = members.clone();
        while !level.is_empty() {
            let pairs = self.readable(self.store.same_as_to(&level)?)?;
            level = pairs.into_iter().map(|(describer, _)| describer).collect();
            level.retain(|describer| seen.insert(*describer));
            // By name, as keys depend on the order of syncs.
            level.sort_by_cached_key(|key| self.name_of(*key).ok());
            members.splice(..0, level.iter().copied());
        }
        Ok(members)
    }

    /// An entry with the values of its whole asset, or those of some aspect types. `None` if it is
    /// the only entry of its asset.
    pub(crate) fn merged(
        &self,
        entry: Key,
        aspect_types: Option<&[TypeName]>,
    ) -> Result<Option<Merged>> {
        let keys = self.members_of(entry)?;
        if keys.len() == 1 {
            return Ok(None);
        }
        let mut members = Vec::new();
        self.store.with_layers(
            self.store.heads(keys.iter().copied())?,
            aspect_types,
            |mut record| {
                let name = self.name(record.head.group, record.head.id.clone())?;
                if record.head.key != entry && !self.rights.sees_data(&name) {
                    record.layers.retain(|stored| !self.holds_data(&stored.layer.key));
                }
                members.push(Member { name, record });
                Ok::<_, Error>(())
            },
        )?;
        members.sort_by_key(|member| keys.iter().position(|key| *key == member.record.head.key));
        Ok(Merged::new(self.types(), &members, entry))
    }

    /// [`Self::merged`] of each of some entries that is not alone.
    pub(crate) fn merged_among(
        &self,
        entries: &[Key],
        aspect_types: Option<&[TypeName]>,
    ) -> Result<HashMap<Key, Merged>> {
        let mut all = HashMap::new();
        if self.has_describers()? {
            let describers = self.store.same_as_from(entries)?.into_iter().map(|pair| pair.0);
            let tables = self.store.same_as_to(entries)?.into_iter().map(|pair| pair.1);
            for key in describers.chain(tables).collect::<HashSet<Key>>() {
                all.extend(self.merged(key, aspect_types)?.map(|merged| (key, merged)));
            }
        }
        Ok(all)
    }

    /// Whether any entry describes another. Most catalogs have none, and need ask no more.
    pub(crate) fn has_describers(&self) -> Result<bool> {
        if let Some(known) = self.has_describers.get() {
            return Ok(*known);
        }
        let found = self.store.has_same_as()?;
        Ok(*self.has_describers.get_or_init(|| found))
    }

    /// Those of some pairs of which the caller may read both entries.
    pub(crate) fn readable(&self, pairs: Vec<(Key, Key)>) -> Result<Vec<(Key, Key)>> {
        if self.rights.may_anywhere(READ) {
            return Ok(pairs);
        }
        let keys: Vec<Key> = pairs.iter().flat_map(|(first, second)| [*first, *second]).collect();
        let seen = self.groups.iter().filter(|group| self.rights.sees_group(&group.name));
        let seen: HashSet<_> = seen.map(|group| group.key).collect();
        let mut places = self.store.groups_and_ids(&keys)?;
        places.retain(|(_, group, _)| seen.contains(group));
        let open: HashSet<Key> = places.into_iter().map(|(key, ..)| key).collect();
        Ok(pairs.into_iter().filter(|(a, b)| open.contains(a) && open.contains(b)).collect())
    }
}
