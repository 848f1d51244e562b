//! The rules of people's aspects.

use std::collections::{BTreeMap, BTreeSet};

use tributary_model::limits::{self, ENTRY_BYTES, ITEMS_PER_ENTRY};
use tributary_model::{
    AspectInput, AspectKey, Columns, GroupKind, GroupName, Invalid, Layer, Types, Writer,
    withhold_values,
};

use super::Draft;
use crate::data::key::Key;
use crate::data::record::{Record, StoredLayer};
use crate::error::{Error, Result};

impl Draft<'_> {
    /// Sets people's values of the aspects in `given`, and removes their values of those in
    /// `removed`, dormant or not.
    pub(super) fn write_aspects(
        &mut self,
        entry: Key,
        given: BTreeMap<AspectKey, AspectInput>,
        removed: BTreeSet<AspectKey>,
    ) -> Result<()> {
        let types = self.types;
        let group = self.name(entry).group;
        let record = self.record(entry);
        let entry_type = types.entry(&record.head.entry_type)?;
        let mut edits = LayerEdits { removed, ..LayerEdits::default() };
        for (key, input) in given {
            edits.add(types, &group, record, key, &input)?;
        }
        let LayerEdits { written, replaced, removed } = edits;

        let is_custom = group.kind() == GroupKind::Custom;
        let is_required = |key: &&AspectKey| {
            is_custom
                && key.path.is_entry()
                && entry_type.required_aspects.contains(&key.aspect_type)
        };
        if let Some(key) = removed.iter().find(is_required) {
            return Err(Error::invalid(format!(
                "the aspect `{}` is required by the entry type `{}`, so it can't be deleted or left empty",
                key.short(),
                entry_type.name.id()
            )));
        }
        if let Some(schema) = written.iter().find(|stored| stored.layer.key.is_schema()) {
            record.head.columns = Columns::of(&schema.layer.data)?;
        } else if is_custom && removed.iter().any(AspectKey::is_schema) {
            record.head.columns = Columns::default();
        }
        for stored in &written {
            record.head.columns.require_for(&stored.layer.key)?;
        }

        let marks_before = personal_sensitivities(record);
        let removes_text_over_insights = record.layers().any(|layer| {
            layer.writer == Writer::Person
                && layer.key.is_shared_with_insights()
                && removed.contains(&layer.key)
        });
        record.layers.retain(|stored| {
            let Layer { key, writer, .. } = &stored.layer;
            let is_removed = stored.is_removable() && removed.contains(key);
            !is_removed && !replaced.contains(&(key.clone(), *writer))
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
        if removes_text_over_insights || personal_sensitivities(record) != marks_before {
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

/// What a person's write does to the layers of one entry.
#[derive(Default)]
struct LayerEdits {
    /// The layers to add.
    written: Vec<StoredLayer>,
    /// The stored layers that give way to them.
    replaced: BTreeSet<(AspectKey, Writer)>,
    /// The aspects whose personal values go.
    removed: BTreeSet<AspectKey>,
}

impl LayerEdits {
    /// Checks one aspect that a person sent, and notes what it changes.
    fn add(
        &mut self,
        types: &Types,
        group: &GroupName,
        record: &Record,
        key: AspectKey,
        input: &AspectInput,
    ) -> Result<()> {
        let data = types.check_aspect(group.home(), &key, input.json())?;
        let stack: Vec<&Layer> = record.layers().filter(|layer| layer.key == key).collect();
        let is_unchanged = |layer: &Layer, writer| layer.writer == writer && layer.data == data;

        if let Err(why) = types.check_curation(group, &record.head.entry_type, &key) {
            // People can't write this aspect, but they may send back what they read.
            let is_sent_back = stack.iter().any(|layer| is_unchanged(layer, Writer::Source));
            return if is_sent_back { Ok(()) } else { Err(why.into()) };
        }
        // If a measurement that was only sent back became the person's, it would stop following the data.
        let is_measurement = key.aspect_type.is("data-profile") || key.aspect_type.is("usage");
        if is_measurement
            && stack.first().is_some_and(|layer| is_unchanged(layer, Writer::Insights))
        {
            return Ok(());
        }
        let aspect_type = types.aspect(&key.aspect_type)?;
        if aspect_type.is_cleared_by(&data) {
            record.head.columns.require_for(&key)?;
            self.removed.insert(key);
            return Ok(());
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
            self.replaced.insert((key.clone(), writer));
            // A new layer has no trail, so it stays under this name even if an earlier name returns.
            self.written.extend(data.map(|data| StoredLayer {
                aspect_source: input.aspect_source.clone(),
                ..StoredLayer::new(key.clone(), writer, data)
            }));
        }
        Ok(())
    }
}

/// The `sensitivity` values that people gave an entry's columns, in the order of their keys.
fn personal_sensitivities(record: &Record) -> Vec<Layer> {
    let is_wanted =
        |layer: &&Layer| layer.writer == Writer::Person && layer.key.aspect_type.is("sensitivity");
    let mut layers: Vec<Layer> = record.layers().filter(is_wanted).cloned().collect();
    layers.sort_by(|a, b| a.key.cmp(&b.key));
    layers
}

/// Checks the limits on an entry's aspects. They apply to each writer separately.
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
