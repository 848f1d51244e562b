//! One result for each asset: what a describer matches, its table matches.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;

use crate::data::key::Key;
use crate::error::Result;
use crate::read::asset::chain_end;
use crate::read::reader::Reader;

/// Each describer that the caller may read, with its table. Both are indexes of keys.
#[derive(Default)]
pub(super) struct Assets(Vec<(usize, usize)>);

impl Assets {
    /// `readable` has the live entries that the caller may read.
    pub(super) fn new(reader: &Reader, readable: &FixedBitSet) -> Result<Self> {
        let mut pairs = reader.store.all_same_as()?;
        pairs.retain(|(describer, table)| {
            readable.contains(describer.index()) && readable.contains(table.index())
        });
        let described: HashMap<Key, Key> = pairs.into_iter().collect();
        let pair = |key: &Key| Some((key.index(), chain_end(&described, *key)?.index()));
        Ok(Self(described.keys().filter_map(pair).collect()))
    }

    /// The same entries, with each describer replaced by its table.
    pub(super) fn tables(&self, mut entries: FixedBitSet) -> FixedBitSet {
        for (describer, table) in &self.0 {
            if entries.contains(*describer) {
                entries.remove(*describer);
                entries.insert(*table);
            }
        }
        entries
    }

    /// The same entries, and their describers.
    pub(super) fn with_describers(&self, tables: &FixedBitSet) -> FixedBitSet {
        let mut entries = tables.clone();
        entries.extend(self.0.iter().filter(|pair| tables.contains(pair.1)).map(|pair| pair.0));
        entries
    }

    /// Gives each table the greatest weight in its asset, and leaves the describers none.
    pub(super) fn gather(&self, weights: &mut [u8]) {
        for (describer, table) in &self.0 {
            weights[*table] = weights[*table].max(std::mem::take(&mut weights[*describer]));
        }
    }

    /// The table of each entry that shares its asset with another.
    pub(super) fn table_by_member(&self) -> HashMap<usize, usize> {
        self.0
            .iter()
            .flat_map(|(describer, table)| [(*describer, *table), (*table, *table)])
            .collect()
    }
}
