//! Reading many entries or links at once, in the order in which they are stored.

use fixedbitset::FixedBitSet;
use tributary_model::{Descriptions, Entry, EntryLink, TypeName};

use super::reader::Reader;
use crate::data::key::Key;
use crate::data::link::{Link, LinkKey};
use crate::error::Error;

const BATCH: usize = 128;

/// Some of a snapshot's live entries, all of which its caller may read.
pub struct Selection(pub(crate) FixedBitSet);

impl Selection {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.count_ones(..)
    }

    pub(crate) fn holds(&self, entry: Key) -> bool {
        self.0.contains(entry.index())
    }
}

impl Reader {
    /// Visits each entry with its descriptions, and with all its aspects or those of some types.
    pub fn sweep<E: From<Error>>(
        &self,
        selection: &Selection,
        aspect_types: Option<&[TypeName]>,
        mut visit: impl FnMut(Entry, Descriptions) -> Result<(), E>,
    ) -> Result<(), E> {
        let describing = ["overview", "descriptions"].map(TypeName::from);
        let types = aspect_types.map(|types| [types, &describing].concat());
        let mut keys = selection.0.ones().map(Key::at).peekable();
        while keys.peek().is_some() {
            let batch: Vec<Key> = keys.by_ref().take(BATCH).collect();
            let mut merged = self.merged_among(&batch, types.as_deref())?;
            self.store.each_record(&batch, types.as_deref(), |record| {
                if let Some(merged) = merged.remove(&record.head.key) {
                    return visit(self.render_for_caller(&merged.record)?, merged.descriptions);
                }
                visit(self.render_for_caller(&record)?, Descriptions::new(record.layers()))
            })?;
        }
        Ok(())
    }

    /// Visits the visible links that have one of the entries at either end.
    pub fn sweep_links<E: From<Error>>(
        &self,
        selection: &Selection,
        mut visit: impl FnMut(EntryLink) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut show = |links: Vec<(LinkKey, Link)>| {
            self.cache_end_names(&links)?;
            links.iter().try_for_each(|(key, link)| {
                self.visible_link(key, link)?.map_or(Ok(()), &mut visit)
            })
        };
        let mut batch = Vec::new();
        self.store.each_visible_link(|key, link| {
            if key.ends.iter().any(|(end, _)| selection.holds(*end)) {
                batch.push((key, link));
            }
            if batch.len() < BATCH { Ok(()) } else { show(std::mem::take(&mut batch)) }
        })?;
        show(batch)
    }
}
