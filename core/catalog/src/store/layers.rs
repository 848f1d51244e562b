//! Layers: each writer's value of each aspect of an entry.

use tributary_model::{AspectData, AspectKey, Layer, TypeName};

use super::Store;
use super::cells::{Cell, Row, cells};
use super::entries::{head, heads};
use super::write_set::EntryWrite;
use crate::data::key::Key;
use crate::data::record::{Head, Record, StoredLayer};
use crate::error::{Error, Result};

macro_rules! layers {
    ($condition:literal) => {
        concat!(
            "SELECT aspect_type, path, writer, trail, data, aspect_source, entry FROM layers WHERE ",
            $condition,
            " ORDER BY entry, aspect_type, path, writer"
        )
    };
}

fn layer(row: &Row<'_>) -> Result<StoredLayer> {
    let key = AspectKey { aspect_type: row.get(0)?, path: row.get(1)? };
    Ok(StoredLayer {
        layer: Layer::new(key, row.get(2)?, AspectData::stored(row.get(4)?)),
        trail: row.json::<Option<_>>(3)?.unwrap_or_default(),
        aspect_source: row.json(5)?,
    })
}

impl Store {
    pub(crate) fn record(&self, head: Head) -> Result<Record> {
        Ok(Record { layers: self.all(layers!("entry = ?1"), &cells![head.key], layer)?, head })
    }

    /// Visits entries, which are in the order of their keys, with all their layers or those of some types.
    pub(crate) fn with_layers<E: From<Error>>(
        &self,
        heads: Vec<Head>,
        aspect_types: Option<&[TypeName]>,
        mut visit: impl FnMut(Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let keys = Cell::list(heads.iter().map(|head| head.key));
        let (sql, cells) = match aspect_types {
            None => (layers!("entry IN ?1"), vec![keys]),
            Some(types) => {
                (layers!("entry IN ?1 AND aspect_type || '' IN ?2"), vec![keys, Cell::list(types)])
            }
        };
        let mut records =
            heads.into_iter().map(|head| Record { head, layers: Vec::new() }).peekable();
        self.stream(sql, &cells, |row| {
            let owner: Key = row.get(6)?;
            while let Some(done) = records.next_if(|record| record.head.key < owner) {
                visit(done)?;
            }
            if let Some(record) = records.peek_mut() {
                record.layers.push(layer(row)?);
            }
            Ok::<_, E>(true)
        })?;
        records.try_for_each(visit)
    }

    /// As [`Self::with_layers`], given keys. Columns are slow to parse, so a head gets its columns
    /// only if one of its layers is on a column.
    pub(crate) fn each_record<E: From<Error>>(
        &self,
        keys: &[Key],
        aspect_types: Option<&[TypeName]>,
        mut visit: impl FnMut(Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let heads = self.all(
            heads!("'[]'", "WHERE key IN ?1 ORDER BY key"),
            &[Cell::list(keys.iter().copied())],
            head,
        )?;
        self.with_layers(heads, aspect_types, |mut record| {
            if record.layers().any(|layer| !layer.key.path.is_entry()) {
                record.head = self.head(record.head.key)?.unwrap_or(record.head);
            }
            visit(record)
        })
    }

    pub(crate) fn layers_of_type(
        &self,
        entry: Key,
        aspect_type: &TypeName,
    ) -> Result<Vec<StoredLayer>> {
        self.all(layers!("entry = ?1 AND aspect_type = ?2"), &cells![entry, aspect_type], layer)
    }

    pub(super) fn write_layers(&self, writes: &[EntryWrite]) -> Result<()> {
        let dropped = writes.iter().flat_map(|write| {
            write
                .dropped_layers
                .iter()
                .map(|(key, writer)| cells![write.head.key, &key.aspect_type, &key.path, *writer])
        });
        self.execute_each("DELETE FROM layers WHERE entry = ?1 AND aspect_type = ?2 AND long(path) = ?3 AND writer = ?4", dropped)?;
        let put = writes.iter().flat_map(|write| {
            write.put_layers.iter().map(
                |StoredLayer { layer: Layer { key, writer, data, .. }, trail, aspect_source }| {
                    let trail = (!trail.is_empty()).then(|| Cell::json(trail));
                    let source = aspect_source.as_ref().map(Cell::json);
                    cells![
                        write.head.key,
                        &key.aspect_type,
                        &key.path,
                        *writer,
                        trail,
                        source,
                        data.as_str()
                    ]
                },
            )
        });
        self.execute_each(
            "INSERT INTO layers VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (entry, aspect_type, hashed(path), writer)
             DO UPDATE SET trail = excluded.trail, aspect_source = excluded.aspect_source, data = excluded.data",
            put,
        )
    }
}
