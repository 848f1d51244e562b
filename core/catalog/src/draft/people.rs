//! The rules of people's writes: setting and removing aspects, and purging.

use tributary_model::{AspectData, AspectKey, Invalid, Layer, Writer};

use super::Draft;
use crate::error::{Error, Result};
use crate::record::{Head, Key, StoredLayer};

impl Draft<'_> {
    /// Sets the person's value of an aspect.
    pub(crate) fn set_aspect(
        &mut self,
        entry: Key,
        key: AspectKey,
        data: AspectData,
    ) -> Result<()> {
        let types = self.types;
        let record = self.record(entry);
        if !record.head.is_live() {
            return Err(Error::Conflict(format!(
                "{} was removed from its source",
                record.head.id.dotted()
            )));
        }
        types.check_curation(&record.head.entry_type, &key.aspect_type)?;
        record
            .head
            .columns
            .require(&key.path)
            .map_err(|error| error.within(record.head.id.dotted()))?;
        record.layers.retain(|stored| !(stored.is_personal() && stored.layer.key == key));
        if record.layers.len() >= tributary_model::limits::ITEMS_PER_ENTRY {
            return Err(Invalid::new("the entry already has as many aspects as one may").into());
        }
        // With no trail, it stays under this name even if an earlier one returns.
        record.layers.push(StoredLayer {
            layer: Layer { key, writer: Writer::Person, data },
            trail: Vec::new(),
        });
        Ok(())
    }

    /// Removes the person's value of an aspect, dormant or not.
    pub(crate) fn remove_aspect(&mut self, entry: Key, key: &AspectKey) -> Result<()> {
        let record = self.record(entry);
        if let Some(at) =
            record.layers.iter().position(|stored| stored.is_personal() && stored.layer.key == *key)
        {
            record.layers.remove(at);
            return Ok(());
        }
        let (aspect, name) = (key.short(), record.head.id.dotted());
        if record.layers().any(|layer| layer.key == *key) {
            return Err(Invalid::new(format!(
                "`{aspect}` on {name} is the source's, and only a person's value can be removed"
            ))
            .into());
        }
        Err(Error::NotFound(format!("{name} has no aspect `{aspect}`")))
    }

    /// Erases an entry, and says how many values of people's went with it. Its name stays awaited
    /// for as long as another entry's link or child refers to it.
    pub(crate) fn purge(&mut self, entry: Key) -> usize {
        self.withdraw(entry, |_| true);
        let now = self.now;
        let record = self.record(entry);
        record.head = Head::awaited(entry, record.head.group, record.head.id.clone(), now);
        record.layers.drain(..).filter(StoredLayer::is_personal).count()
    }

    /// Erases people's dormant values on an entry, and says how many there were.
    pub(crate) fn purge_dormant(&mut self, entry: Key) -> usize {
        let types = self.types;
        let record = self.record(entry);
        let owner = record.head.owner(types);
        record
            .layers
            .extract_if(.., |stored| stored.is_personal() && owner.is_dormant(&stored.layer))
            .count()
    }
}
