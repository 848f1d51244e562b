//! Keeping a person's mark on the data that it was meant for, when columns change their names.

use std::collections::BTreeMap;

use tributary_model::{
    ColumnPath, ColumnRename, FIELD_ID, Field, Layer, Schema, Sensitivity, Writer, withhold_values,
};

use super::Draft;
use crate::data::key::Key;
use crate::data::record::{Record, StoredLayer};

impl Draft<'_> {
    /// Curation stays with a column's name, but the data that a person marked as sensitive may now
    /// be under another name. If so, the column that has the data gets a copy of the mark.
    pub(super) fn keep_data_marked(
        &mut self,
        entry: Key,
        earlier: &Record,
        renamed: &BTreeMap<&ColumnPath, &ColumnRename>,
    ) {
        let marks: Vec<&Layer> = earlier.layers().filter(|layer| is_mark(layer)).collect();
        if marks.is_empty() {
            return;
        }
        let record = self.record(entry);
        let schemas = [earlier.schema().cloned(), record.schema().cloned()];
        let [before, now] = schemas.each_ref().map(|data| {
            let schema = data.as_ref().and_then(|data| data.read::<Schema<'_>>());
            schema.unwrap_or_default()
        });
        let [before, now] = [&before, &now].map(|it| it.fields.as_deref().unwrap_or_default());
        let has_ids = now.iter().any(|field| field.annotations.contains_key(FIELD_ID));
        for mark in marks {
            let path = &mark.key.path;
            copy_mark(record, mark, renamed.get(path).map_or(path, |rename| &rename.to));
            if !has_ids && !before.is_empty() {
                for field in likely_holders(path, before, now) {
                    copy_mark(record, mark, &ColumnPath::of([&field.name]));
                }
            }
        }
    }
}

/// Whether a layer is a person's statement that a column holds personal data.
fn is_mark(layer: &Layer) -> bool {
    layer.writer == Writer::Person
        && layer.key.aspect_type.is("sensitivity")
        && Sensitivity::is_mark(&layer.data)
}

/// Copies a mark to a column that has none. A `NONE` on that column was about the data that it held
/// before, so it is replaced.
fn copy_mark(record: &mut Record, mark: &Layer, column: &ColumnPath) {
    let mut key = mark.key.clone();
    key.path = column.clone();
    if record.head.columns.has(column) && !record.layers().any(|it| it.key == key && is_mark(it)) {
        record.layers.retain(|stored| !(stored.is_personal() && stored.layer.key == key));
        record.layers.push(StoredLayer::new(key, Writer::Person, mark.data.clone()));
        withhold_values(record.layers.iter_mut().map(|stored| &mut stored.layer));
    }
}

/// For a source without column ids, guesses which other columns may now hold a marked column's
/// data, although a column of that name exists. A rename keeps a column's type and its position.
fn likely_holders<'f, 's>(
    marked: &ColumnPath,
    before: &[Field<'_>],
    now: &'f [Field<'s>],
) -> Vec<&'f Field<'s>> {
    let Some(is_at) = now.iter().position(|field| ColumnPath::of([&field.name]) == *marked) else {
        return Vec::new();
    };
    let name = &now[is_at].name;
    let is_named_after = |field: &Field<'_>| {
        let other = field.name.to_lowercase();
        format!("_{other}_").contains(&format!("_{}_", name.to_lowercase()))
    };
    let place_before = |name: &str| before.iter().position(|field| field.name == name);
    let others = now.iter().enumerate().filter(|(at, _)| *at != is_at);
    let Some(was_at) = place_before(name) else {
        // The name is back, and where it stood is no longer known.
        return others.map(|(_, field)| field).filter(|field| is_named_after(field)).collect();
    };
    let may_hold = |(at, field): &(usize, &Field<'_>)| {
        let follows_the_same = *at > 0 && was_at > 0 && now[at - 1].name == before[was_at - 1].name;
        field.data_type == before[was_at].data_type
            && match place_before(&field.name) {
                None => *at == was_at || follows_the_same || is_named_after(field),
                // The two have swapped names, or places.
                Some(its_place) => *at == was_at && its_place == is_at,
            }
    };
    others.filter(may_hold).map(|(_, field)| field).collect()
}
