//! The rules of people's aspects.

use std::collections::{BTreeMap, BTreeSet};

use tributary_model::limits::{self, ENTRY_BYTES, ITEMS_PER_ENTRY};
use tributary_model::{
    AspectInput, AspectKey, Columns, GroupKind, Invalid, Layer, Writer, withhold_values,
};

use super::Draft;
use crate::data::key::Key;
use crate::data::record::StoredLayer;
use crate::error::{Error, Result};

impl Draft<'_> {
    /// Sets people's values of some aspects, and removes their values of others, dormant or not.
    pub(super) fn write_aspects(
        &mut self,
        entry: Key,
        given: BTreeMap<AspectKey, AspectInput>,
        mut removed: BTreeSet<AspectKey>,
    ) -> Result<()> {
        let (types, name) = (self.types, self.name(entry));
        let record = self.record(entry);
        let (entry_type, custom) =
            (types.entry(&record.head.entry_type)?, name.group.kind() == GroupKind::Custom);
        let (mut written, mut replaced) = (Vec::new(), BTreeSet::new());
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
            // Sent back as it was read, a measurement would stop following the data.
            let is_measured = key.aspect_type.is("data-profile") || key.aspect_type.is("usage");
            let stack: Vec<_> = record.layers().filter(|layer| layer.key == key).collect();
            if is_measured
                && stack
                    .first()
                    .is_some_and(|layer| layer.writer == Writer::Insights && layer.data == data)
            {
                continue;
            }
            let aspect_type = types.aspect(&key.aspect_type)?;
            if aspect_type.is_cleared_by(&data) {
                record.head.columns.require_for(&key)?;
                removed.insert(key);
                continue;
            }
            if stack.iter().all(|layer| layer.data != data) {
                aspect_type.refuse_blanks(&data)?;
            }
            if key.is_outdated_copy(&data, &stack) {
                return Err(Error::Stale(format!(
                    "insights have rewritten its `{}` since this copy was read; read it again, or \
                     send only your own text, without `job`",
                    key.short()
                )));
            }
            for (writer, data) in key.split_write(data, &stack) {
                replaced.insert((key.clone(), writer));
                // With no trail, it stays under this name even if an earlier one returns.
                written.extend(data.map(|data| StoredLayer {
                    aspect_source: input.aspect_source.clone(),
                    ..StoredLayer::new(key.clone(), writer, data)
                }));
            }
        }
        if let Some(key) = removed.iter().find(|key| {
            custom && key.path.is_entry() && entry_type.required_aspects.contains(&key.aspect_type)
        }) {
            let (aspect, kind) = (key.short(), entry_type.name.id());
            return Err(Error::invalid(format!(
                "the aspect `{aspect}` is required by the entry type `{kind}`, so it can't be deleted or left empty"
            )));
        }
        if let Some(schema) = written.iter().find(|stored| stored.layer.key.is_schema()) {
            record.head.columns = Columns::of(&schema.layer.data)?;
        } else if custom && removed.iter().any(AspectKey::is_schema) {
            record.head.columns = Columns::default();
        }
        for key in written.iter().map(|stored| &stored.layer.key) {
            record.head.columns.require_for(key)?;
        }
        let people_say = |layers: &[StoredLayer]| -> (Vec<Layer>, usize) {
            let own = || {
                layers
                    .iter()
                    .map(|stored| &stored.layer)
                    .filter(|layer| layer.writer == Writer::Person)
            };
            let mut marks: Vec<_> =
                own().filter(|layer| layer.key.aspect_type.is("sensitivity")).cloned().collect();
            marks.sort_by(|a, b| a.key.cmp(&b.key));
            (
                marks,
                own()
                    .filter(|layer| {
                        layer.key.is_shared_with_insights() && removed.contains(&layer.key)
                    })
                    .count(),
            )
        };
        let said = people_say(&record.layers);
        record.layers.retain(|stored| {
            let Layer { key, writer, .. } = &stored.layer;
            !(stored.is_removable() && removed.contains(key)
                || replaced.contains(&(key.clone(), *writer)))
        });
        if !written.is_empty() {
            record.layers.extend(written);
            check_size(&record.layers)?;
            withhold_values(record.layers.iter_mut().map(|stored| &mut stored.layer));
        }
        entry_type.check_required(|required| {
            record.layers().any(|layer| layer.key == AspectKey::of(required))
        })?;
        // Generated text leaves personal columns out, and comes back when a person's own is removed.
        if people_say(&record.layers) != said {
            self.outdated.insert(entry);
        }
        Ok(())
    }

    /// Removes people's value of an aspect, which must be there.
    pub(crate) fn remove_aspect(&mut self, entry: Key, key: &AspectKey) -> Result<()> {
        let layers = &self.record(entry).layers;
        let stack: Vec<_> = layers.iter().filter(|stored| stored.layer.key == *key).collect();
        let whose = match stack.first().map(|stored| stored.layer.writer) {
            _ if stack.iter().any(|stored| stored.is_removable()) => {
                return self.write_aspects(entry, BTreeMap::new(), [key.clone()].into());
            }
            None => return Err(Error::NotFound(format!("it has no aspect `{}`", key.short()))),
            Some(Writer::Insights) if key.aspect_type.is("sensitivity") => {
                return Err(Error::invalid(
                    r#"insights wrote its `sensitivity`; to overrule that, set it to {"kind": "NONE"}"#,
                ));
            }
            Some(Writer::Insights) => "generated",
            Some(_) => "the source's",
        };
        Err(Error::invalid(format!(
            "the aspect `{}` is {whose}, and only a person's value can be removed",
            key.short()
        )))
    }
}

/// Each writer has the same room on an entry.
pub(super) fn check_size(layers: &[StoredLayer]) -> std::result::Result<(), Invalid> {
    [Writer::Person, Writer::Source, Writer::Insights].into_iter().try_for_each(|writer| {
        let own = layers.iter().filter(|stored| stored.layer.writer == writer);
        limits::at_most("the entry", own.clone().count(), ITEMS_PER_ENTRY, "aspects")?;
        limits::at_most(
            "the entry",
            own.map(|stored| stored.layer.data.as_str().len()).sum(),
            ENTRY_BYTES,
            "bytes",
        )
    })
}
