//! Entries and their layers.

use jiff::Timestamp;
use rusqlite::{Row, params};
use tributary_model::{AspectData, AspectKey, ColumnPath, EntryId, Fingerprint, Layer, TypeName};

use super::Store;
use super::cells::{Cell, Json};
use crate::draft::EntryWrite;
use crate::error::{Error, Result};
use crate::record::{GroupKey, Head, Key, Record, State, StoredLayer};
use crate::sync::{Holder, Listed};

macro_rules! heads {
    ($rest:literal) => {
        heads!("columns", $rest)
    };
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT key, entry_group, id, state, parent, successor, entry_type, stable_id, fingerprint,
                    create_time, update_time, fully_qualified_name, entry_source, ",
            $columns,
            ", declared FROM entries ",
            $rest
        )
    };
}

fn head(row: &Row<'_>) -> rusqlite::Result<Head> {
    Ok(Head {
        key: row.get(0)?,
        group: row.get(1)?,
        id: EntryId::opaque(row.get(2)?),
        state: row.get(3)?,
        parent: row.get(4)?,
        successor: row.get(5)?,
        entry_type: row.get_ref(6)?.as_str()?.into(),
        stable_id: row.get(7)?,
        fingerprint: row.get::<_, Cell<_>>(8)?.0,
        create_time: row.get::<_, Cell<_>>(9)?.0,
        update_time: row.get::<_, Cell<_>>(10)?.0,
        fully_qualified_name: row.get(11)?,
        source: row.get::<_, Json<_>>(12)?.0,
        columns: row.get::<_, Json<_>>(13)?.0,
        declared: row.get(14)?,
    })
}

fn layer(row: &Row<'_>) -> rusqlite::Result<StoredLayer> {
    let key = AspectKey {
        aspect_type: row.get_ref(0)?.as_str()?.into(),
        path: ColumnPath::stored(row.get(1)?),
    };
    Ok(StoredLayer {
        layer: Layer {
            key,
            writer: row.get::<_, Cell<_>>(2)?.0,
            data: AspectData::stored(row.get_ref(4)?.as_str()?),
        },
        trail: row.get::<_, Option<Json<_>>>(3)?.map(|trail| trail.0).unwrap_or_default(),
        aspect_source: row.get::<_, Option<Json<_>>>(5)?.map(|source| source.0),
    })
}

const PAGE: i64 = 500;

impl Store {
    pub(crate) fn head(&self, key: Key) -> Result<Option<Head>> {
        self.first(heads!("WHERE key = ?"), [key], head)
    }

    pub(crate) fn head_by_id(&self, group: GroupKey, id: &EntryId) -> Result<Option<Head>> {
        self.first(heads!("WHERE entry_group = ? AND id = ?"), params![group, id.as_str()], head)
    }

    /// Where an entry is, without the cost of reading it.
    pub(crate) fn place(&self, key: Key) -> Result<Option<(GroupKey, EntryId)>> {
        let sql = "SELECT entry_group, id FROM entries WHERE key = ?";
        self.first(sql, [key], |row| Ok((row.get(0)?, EntryId::opaque(row.get(1)?))))
    }

    pub(crate) fn record(&self, head: Head) -> Result<Record> {
        let sql = "SELECT aspect_type, path, writer, trail, data, aspect_source FROM layers WHERE entry = ?
                   ORDER BY aspect_type, path, writer";
        Ok(Record { layers: self.all(sql, [head.key], layer)?, head })
    }

    /// Visits entries in the order of their keys, with all their layers or those of some types.
    /// Columns are slow to read, so a head has them only if one of those layers is a column's.
    pub(crate) fn each_record<E: From<Error>>(
        &self,
        keys: &[Key],
        aspect_types: Option<&[TypeName]>,
        mut visit: impl FnMut(Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = heads!("'[]'", "WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key");
        let mut finish = |mut record: Record| {
            if record.layers().any(|layer| !layer.key.path.is_entry()) {
                record.head = self.head(record.head.key)?.unwrap_or(record.head);
            }
            visit(record)
        };
        let mut records = self
            .all(sql, [Json(keys)], |row| Ok(Record { head: head(row)?, layers: Vec::new() }))?
            .into_iter()
            .peekable();
        let sql = "SELECT aspect_type, path, writer, trail, data, aspect_source, entry FROM layers
                   WHERE entry IN (SELECT value FROM json_each(?1))
                   AND (?2 IS NULL OR +aspect_type IN (SELECT value FROM json_each(?2)))
                   ORDER BY entry, aspect_type, path, writer";
        self.each(sql, params![Json(keys), aspect_types.map(Json)], |row| {
            let owner: Key = row.get(6).map_err(Error::from)?;
            while let Some(done) = records.next_if(|record| record.head.key < owner) {
                finish(done)?;
            }
            if let Some(record) = records.peek_mut() {
                record.layers.push(layer(row).map_err(Error::from)?);
            }
            Ok::<_, E>(true)
        })?;
        records.try_for_each(finish)
    }

    pub(crate) fn layers_of_type(
        &self,
        entry: Key,
        aspect_type: &TypeName,
    ) -> Result<Vec<StoredLayer>> {
        let sql = "SELECT aspect_type, path, writer, trail, data, aspect_source FROM layers WHERE entry = ? AND aspect_type = ?";
        self.all(sql, params![entry, aspect_type.as_str()], layer)
    }

    pub(crate) fn live_fingerprint(
        &self,
        group: GroupKey,
        id: &EntryId,
    ) -> Result<Option<Fingerprint>> {
        let sql = "SELECT fingerprint FROM entries WHERE entry_group = ? AND id = ? AND state = 0";
        self.first(sql, params![group, id.as_str()], |row| Ok(row.get::<_, Cell<_>>(0)?.0))
    }

    /// Up to two entries with this stable id, other than `except` and those renamed away; live first.
    pub(crate) fn holders(
        &self,
        group: GroupKey,
        stable_id: &str,
        except: &EntryId,
    ) -> Result<Vec<Holder>> {
        let sql = "SELECT id, state = 0 FROM entries INDEXED BY entries_by_stable_id
                   WHERE entry_group = ? AND stable_id = ? AND successor IS NULL AND id <> ? ORDER BY state LIMIT 2";
        self.all(sql, params![group, stable_id, except.as_str()], |row| {
            Ok(Holder { id: EntryId::opaque(row.get(0)?), is_live: row.get(1)? })
        })
    }

    pub(crate) fn live_page(
        &self,
        group: GroupKey,
        after: Option<&EntryId>,
    ) -> Result<Vec<Listed>> {
        let sql = "SELECT id, entry_type, stable_id FROM entries
                   WHERE entry_group = ? AND id > ? AND state = 0 ORDER BY id LIMIT ?";
        self.all(sql, params![group, after.map_or("", EntryId::as_str), PAGE], |row| {
            Ok(Listed {
                id: EntryId::opaque(row.get(0)?),
                entry_type: row.get_ref(1)?.as_str()?.into(),
                stable_id: row.get(2)?,
            })
        })
    }

    /// The first live entries after an id that start with `prefix` and, if one is given, have this parent.
    pub(crate) fn live_heads(
        &self,
        group: GroupKey,
        parent: Option<Key>,
        prefix: &str,
        after: &EntryId,
        limit: u32,
    ) -> Result<Vec<Head>> {
        let (after, end) = (prefix.max(after.as_str()), format!("{prefix}{}", char::MAX));
        match parent {
        None => self.all(heads!("WHERE entry_group = ? AND id > ? AND id < ? AND state = 0 ORDER BY id LIMIT ?"), params![group, after, end, limit], head),
        Some(parent) => self.all(
            heads!("WHERE key IN (SELECT key FROM entries INDEXED BY entries_by_parent
                WHERE parent = ? AND entry_group = ? AND id > ? AND state = 0 ORDER BY id LIMIT ?) ORDER BY id"),
            params![parent, group, after, limit], head),
    }
    }

    /// The first entries after a key that were removed before a time.
    pub(crate) fn removed_before(
        &self,
        group: GroupKey,
        before: Timestamp,
        after: Key,
        limit: u32,
    ) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM entries INDEXED BY entries_removed
        WHERE entry_group = ? AND state = 1 AND key > ? AND update_time < ? ORDER BY key LIMIT ?";
        self.all(sql, params![group, after, Cell(before), limit], |row| row.get(0))
    }

    /// Visits a group's entries whose ids start with `prefix`, a page at a time in the order of their ids.
    pub(crate) fn each_page<E: From<Error>>(
        &self,
        group: GroupKey,
        prefix: &str,
        mut visit: impl FnMut(Vec<Head>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = heads!(
            "WHERE entry_group = ?1 AND id >= ?2 AND id < ?3 AND id <> ?4 ORDER BY id LIMIT ?5"
        );
        let (end, mut after) = (format!("{prefix}{}", char::MAX), String::new());
        loop {
            let page = self.all(sql, params![group, prefix.max(&after), end, after, PAGE], head)?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.id.to_string();
            visit(page)?;
        }
    }
    /// The children of an entry by name or, without one, the entries that no other of the group holds.
    pub(crate) fn each_child<E: From<Error>>(
        &self,
        group: GroupKey,
        parent: Option<Key>,
        mut visit: impl FnMut(Head) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut visit_row = |row: &Row<'_>| visit(head(row).map_err(Error::from)?).map(|()| true);
        let children =
            heads!("WHERE parent IS ? AND entry_group = ? AND state <> 2 ORDER BY leaf, key");
        self.each(children, params![parent, group], &mut visit_row)?;
        let strays = heads!(
            "WHERE entry_group = ?1 AND state <> 2 AND parent IS NOT NULL AND NOT EXISTS (SELECT 1 FROM entries holder
               WHERE holder.key = entries.parent AND holder.entry_group = ?1 AND holder.state IN (0, entries.state)) ORDER BY id"
);
        if parent.is_none() { self.each(strays, [group], visit_row) } else { Ok(()) }
    }

    /// A page of the live ones of those.
    pub(crate) fn live_children_page(
        &self,
        group: GroupKey,
        parent: Option<Key>,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<Head>> {
        let Some(parent) = parent else {
            // The index of parents is far smaller than the table, and few parents are not live.
            let sql = heads!(
                "WHERE key IN (
                   SELECT key FROM entries WHERE parent IS NULL AND entry_group = ?1
                   UNION ALL SELECT child.key FROM entries holder CROSS JOIN entries child
                   WHERE holder.key IN (SELECT parent FROM entries INDEXED BY entries_by_parent WHERE parent > 0 AND entry_group = ?1)
                   AND (holder.state <> 0 OR holder.entry_group <> ?1) AND child.parent = holder.key AND child.entry_group = ?1
                 ) AND state = 0 ORDER BY leaf, key LIMIT ?2 OFFSET ?3"
            );
            return self.all(sql, params![group, limit, offset], head);
        };
        let sql = heads!(
            "WHERE parent = ? AND entry_group = ? AND state = 0 ORDER BY leaf, key LIMIT ? OFFSET ?"
        );
        self.all(sql, params![parent, group, limit, offset], head)
    }

    /// Visits each parent from `first` to `last` with each of its children, in any group and state.
    pub(crate) fn each_parentage(
        &self,
        first: Key,
        last: Key,
        mut visit: impl FnMut(Key, Key),
    ) -> Result<()> {
        self.each(
            "SELECT parent, key FROM entries WHERE parent BETWEEN ? AND ?",
            [first, last],
            |row| {
                visit(row.get(0)?, row.get(1)?);
                Ok::<_, Error>(true)
            },
        )
    }

    /// The live children of an entry, in any group.
    pub(crate) fn live_children(&self, parent: Key) -> Result<Vec<Key>> {
        self.all("SELECT key FROM entries WHERE parent = ? AND state = 0", [parent], |row| {
            row.get(0)
        })
    }

    /// An entry of another group whose parent is in this one.
    pub(crate) fn child_elsewhere(&self, group: GroupKey) -> Result<Option<Key>> {
        let sql =
            "SELECT child.key FROM entries own CROSS JOIN entries child ON child.parent = own.key
        WHERE own.entry_group = ?1 AND child.entry_group <> ?1";
        self.first(sql, [group], |row| row.get(0))
    }

    /// The live entries that a configuration declares.
    pub(crate) fn declared(&self) -> Result<Vec<Head>> {
        self.all(heads!("WHERE declared AND state = 0"), [], head)
    }

    /// The entries of this plain name, ignoring ASCII case.
    pub(crate) fn each_named(
        &self,
        leaf: &str,
        mut visit: impl FnMut(Key, GroupKey, EntryId, State),
    ) -> Result<()> {
        let sql = "SELECT key, entry_group, id, state FROM entries WHERE leaf = ? COLLATE NOCASE AND state <> 2";
        self.each(sql, [leaf], |row| {
            visit(row.get(0)?, row.get(1)?, EntryId::opaque(row.get(2)?), row.get(3)?);
            Ok::<_, Error>(true)
        })
    }

    /// Plain names that start as this one does: the pool for "did you mean".
    pub(crate) fn leaves_like(&self, leaf: &str, groups: &[i64]) -> Result<Vec<String>> {
        let start: String = leaf.chars().take(1).collect();
        let sql = "SELECT DISTINCT leaf FROM entries
                   WHERE leaf COLLATE NOCASE BETWEEN ? AND ? AND state = 0 AND +entry_group IN (SELECT value FROM json_each(?)) LIMIT 20000";
        self.all(sql, params![start, format!("{start}{}", char::MAX), Json(groups)], |row| {
            row.get(0)
        })
    }

    /// How many live entries a group has of each type.
    pub(crate) fn census(&self, group: GroupKey) -> Result<Vec<(TypeName, u64)>> {
        let sql = "SELECT entry_type, count(*) FROM entries WHERE entry_group = ? AND state = 0 GROUP BY 1";
        self.all(sql, [group], |row| {
            Ok((row.get_ref(0)?.as_str()?.into(), row.get::<_, i64>(1)?.unsigned_abs()))
        })
    }

    pub(crate) fn next_key(&self) -> Result<Key> {
        let sql = "SELECT seq + 1 FROM sqlite_sequence WHERE name = 'entries'";
        Ok(self.first(sql, [], |row| row.get(0))?.unwrap_or(Key(1)))
    }

    /// Deletes the awaited names that nothing refers to any more.
    pub(crate) fn sweep(&self, group: GroupKey) -> Result<()> {
        let sql = "DELETE FROM entries WHERE entry_group = ? AND state = 2
                   AND NOT EXISTS (SELECT 1 FROM entries child WHERE child.parent = entries.key)
                   AND NOT EXISTS (SELECT 1 FROM links WHERE entry_0 = entries.key)
                   AND NOT EXISTS (SELECT 1 FROM links WHERE entry_1 = entries.key)";
        self.execute(sql, [group]).map(drop)
    }

    pub(super) fn write_entry(&self, write: &EntryWrite) -> Result<()> {
        let head = &write.head;
        self.execute(
            "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
             ON CONFLICT (key) DO UPDATE SET state = ?4, parent = ?5, successor = ?6, entry_type = ?7,
               stable_id = ?8, fingerprint = ?9, create_time = ?10, update_time = ?11,
               fully_qualified_name = ?13, entry_source = ?14, columns = ?15, declared = ?16",
            params![
                head.key,
                head.group,
                head.id.as_str(),
                head.state,
                head.parent,
                head.successor,
                head.entry_type.as_str(),
                head.stable_id,
                Cell(head.fingerprint),
                Cell(head.create_time),
                Cell(head.update_time),
                head.id.leaf(),
                head.fully_qualified_name,
                Json(&head.source),
                Json(&head.columns),
 head.declared,
            ],
        )?;
        if write.was_live && !head.is_live() {
            self.execute(
                "DELETE FROM out_of_scope WHERE entry_group = ? AND entry = ?",
                params![head.group, head.key],
            )?;
        }
        if head.state == State::Awaited {
            self.forget_insights(head.group, head.key)?;
        }
        if write.outdates_state {
            self.set_state(head.group, Some(&head.id), None)?;
        }
        for (key, writer) in &write.dropped_layers {
            self.execute(
                "DELETE FROM layers WHERE entry = ? AND aspect_type = ? AND path = ? AND writer = ?",
                params![head.key, key.aspect_type.as_str(), key.path.as_str(), Cell(*writer)],
            )?;
        }
        for StoredLayer { layer, trail, aspect_source } in &write.put_layers {
            let Layer { key, writer, data } = layer;
            let trail = (!trail.is_empty()).then_some(Json(trail));
            self.execute(
                "INSERT INTO layers VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                 ON CONFLICT DO UPDATE SET trail = ?5, aspect_source = ?6, data = ?7",
                params![
                    head.key,
                    key.aspect_type.as_str(),
                    key.path.as_str(),
                    Cell(*writer),
                    trail,
                    aspect_source.as_ref().map(Json),
                    data.as_str()
                ],
            )?;
        }
        Ok(())
    }
}
