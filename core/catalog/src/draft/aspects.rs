//! The rules of people's aspects.

use std::collections::{BTreeMap, BTreeSet};

use tributary_model::limits::{self, ENTRY_BYTES, ITEMS_PER_ENTRY};
use tributary_model::{AspectInput, AspectKey, Columns, GroupKind, Invalid, Writer};

use super::Draft;
use crate::error::{Error, Result};
use crate::record::{Key, StoredLayer};

impl Draft<'_> {
    /// Sets people's values of some aspects, and removes their values of others, dormant or not.
    pub(super) fn write_aspects(
        &mut self,
        entry: Key,
        given: BTreeMap<AspectKey, AspectInput>,
        removed: BTreeSet<AspectKey>,
    ) -> Result<()> {
        let (types, name) = (self.types, self.name(entry));
        let record = self.record(entry);
        let (entry_type, custom) =
            (types.entry(&record.head.entry_type)?, name.group.kind() == GroupKind::Custom);
        let mut written = Vec::new();
        for (key, input) in given {
            let data = types.check_aspect(name.group.home(), &key, input.json())?;
            if let Err(why) = types.check_curation(&name.group, &entry_type.name, &key) {
                // What was read may be sent back as it is.
                if record.layers().any(|layer| {
                    layer.writer == Writer::Source && layer.key == key && layer.data == data
                }) {
                    continue;
                }
                return Err(why.into());
            }
            // With no trail, it stays under this name even if an earlier one returns.
            written.push(StoredLayer {
                aspect_source: input.aspect_source,
                ..StoredLayer::new(key, Writer::Person, data)
            });
        }
        if let Some(key) = removed.iter().find(|key| {
            custom && key.path.is_entry() && entry_type.required_aspects.contains(&key.aspect_type)
        }) {
            let (aspect, kind) = (key.short(), entry_type.name.id());
            return Err(Error::invalid(format!(
                "the aspect `{aspect}` is required by the entry type `{kind}`, so it can't be deleted"
            )));
        }
        if let Some(schema) = written.iter().find(|stored| stored.layer.key.is_schema()) {
            record.head.columns = Columns::of(&schema.layer.data)?;
        } else if custom && removed.iter().any(AspectKey::is_schema) {
            record.head.columns = Columns::default();
        }
        for key in written.iter().map(|stored| &stored.layer.key) {
            record
                .head
                .columns
                .require(&key.path)
                .map_err(|error| error.within(format_args!("aspect `{}`", key.short())))?;
        }
        let is_written =
            |key: &AspectKey| written.binary_search_by(|stored| stored.layer.key.cmp(key)).is_ok();
        record.layers.retain(|stored| {
            !stored.is_personal()
                || !removed.contains(&stored.layer.key) && !is_written(&stored.layer.key)
        });
        if !written.is_empty() {
            record.layers.extend(written);
            check_size(&record.layers)?;
        }
        Ok(entry_type.check_required(|required| {
            record.layers().any(|layer| layer.key == AspectKey::of(required))
        })?)
    }

    /// Removes people's value of an aspect, which must be there.
    pub(crate) fn remove_aspect(&mut self, entry: Key, key: &AspectKey) -> Result<()> {
        let writers =
            self.record(entry).layers().filter(|layer| layer.key == *key).map(|layer| layer.writer);
        match writers.min() {
            Some(Writer::Person) => {
                self.write_aspects(entry, BTreeMap::new(), [key.clone()].into())
            }
            Some(_) => Err(Error::invalid(format!(
                "the aspect `{}` is the source's, and only a person's value can be removed",
                key.short()
            ))),
            None => Err(Error::NotFound(format!("it has no aspect `{}`", key.short()))),
        }
    }
}

/// People have as much room on an entry as its source does.
pub(super) fn check_size(layers: &[StoredLayer]) -> std::result::Result<(), Invalid> {
    [true, false].into_iter().try_for_each(|personal| {
        let own = layers.iter().filter(|stored| stored.is_personal() == personal);
        limits::at_most("the entry", own.clone().count(), ITEMS_PER_ENTRY, "aspects")?;
        limits::at_most(
            "the entry",
            own.map(|stored| stored.layer.data.as_str().len()).sum(),
            ENTRY_BYTES,
            "bytes",
        )
    })
}
