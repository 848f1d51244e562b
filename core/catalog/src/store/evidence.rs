//! What runs of insights keep: evidence, and the state in which each entry was published.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use tributary_model::{EntryId, Fingerprint, TypeName};

use super::Store;
use super::cells::{Cell, cells};
use crate::data::insights::{EvidenceKind, InsightsState, OutlineEntry, Revision};
use crate::data::key::{GroupKey, Key};
use crate::error::Result;

impl Revision {
    fn bytes(self) -> Vec<u8> {
        self.0.iter().flat_map(|content| content.to_le_bytes()).collect()
    }
}

impl Store {
    pub(crate) fn outline(&self, group: GroupKey) -> Result<Vec<OutlineEntry>> {
        let sql = "SELECT key, parent, id, entry_type, state = 0, fingerprint,
                     (SELECT revision FROM published WHERE published.entry_group = ?1 AND entry = key),
                     EXISTS (SELECT 1 FROM held_back WHERE held_back.entry_group = ?1 AND entry = key),
                     EXISTS (SELECT 1 FROM layers WHERE entry = key AND aspect_type = ?2 AND (writer <> 2 OR data LIKE '{_inherited_:%'))
                OR EXISTS (SELECT 1 FROM links INDEXED BY same_as_by_table CROSS JOIN layers
                    WHERE entry_1 = key AND link_type = 'dataplex-types.global.same-as' AND visible IS NOT NULL
                    AND entry = entry_0 AND aspect_type = ?2 AND writer <> 2),
                     EXISTS (SELECT 1 FROM outdated WHERE outdated.entry_group = ?1 AND entry = key), successor
                   FROM entries WHERE entry_group = ?1 AND state <> 2 ORDER BY long(id)";
        let sensitivity: TypeName = "sensitivity".into();
        let rows = self.all(sql, &cells![group, &sensitivity], |row| {
            let key: Key = row.get(0)?;
            let is_live: bool = row.get(4)?;
            let fingerprint: Fingerprint = row.get(5)?;
            let current = Revision(is_live.then_some(fingerprint.content));
            let has_rulings: bool = row.get(8)?;
            let is_outdated_by_a_person: bool = row.get(9)?;
            let insights = match row.get::<Option<&[u8]>>(6)? {
                None => InsightsState::Unpublished,
                Some(published) if published == current.bytes() && !is_outdated_by_a_person => {
                    InsightsState::Current
                }
                Some(_) => InsightsState::Outdated,
            };
            let outlined = OutlineEntry {
                id: row.get(2)?,
                parent: None,
                successor: None,
                entry_type: row.get(3)?,
                is_live,
                is_held_back: row.get(7)?,
                has_rulings,
                is_newly_marked: has_rulings && is_outdated_by_a_person,
                insights,
                order: key.index(),
            };
            Ok((key, [row.get(1)?, row.get(10)?], outlined))
        })?;
        let places: HashMap<Key, usize> = rows.iter().map(|row| row.0).zip(0..).collect();
        let placed = |(_, [parent, successor], outlined): (Key, [Option<Key>; 2], OutlineEntry)| {
            OutlineEntry {
                parent: parent.and_then(|parent| places.get(&parent).copied()),
                successor: successor.and_then(|successor| places.get(&successor).copied()),
                ..outlined
            }
        };
        Ok(rows.into_iter().map(placed).collect())
    }

    pub(crate) fn with_generated(
        &self,
        group: GroupKey,
        aspect: &TypeName,
        whole_too: bool,
    ) -> Result<Vec<EntryId>> {
        let mut sql = String::from(
            "SELECT id FROM entries WHERE entry_group = ?1 AND state = 0
             AND EXISTS (SELECT 1 FROM layers WHERE entry = key AND aspect_type = ?2 AND writer = 2)",
        );
        if !whole_too {
            sql += " AND NOT EXISTS (SELECT 1 FROM published WHERE published.entry_group = ?1 AND entry = key)";
        }
        self.all(&sql, &cells![group, aspect], |row| row.get(0))
    }

    pub(crate) fn last_scan(&self, group: GroupKey) -> Result<Option<Timestamp>> {
        self.value("SELECT scan_time FROM entry_groups WHERE key = ?1", &cells![group])
    }

    pub(crate) fn note_scan(&self, group: GroupKey, time: Timestamp) -> Result<()> {
        self.execute("UPDATE entry_groups SET scan_time = ?1 WHERE key = ?2", &cells![time, group])
    }

    pub(crate) fn has_published(&self, group: GroupKey) -> Result<bool> {
        let sql = "SELECT 1 FROM published WHERE entry_group = ?1 LIMIT 1";
        Ok(self.value(sql, &cells![group])?.unwrap_or(false))
    }

    pub(crate) fn set_published(&self, group: GroupKey, all: HashMap<Key, Revision>) -> Result<()> {
        let sql = "INSERT INTO published VALUES (?1, ?2, ?3) ON CONFLICT (entry_group, entry)
                   DO UPDATE SET revision = excluded.revision WHERE published.revision <> excluded.revision";
        self.execute_each(
            sql,
            all.into_iter().map(|(entry, revision)| cells![group, entry, revision.bytes()]),
        )
    }

    pub(crate) fn evidence(
        &self,
        group: GroupKey,
        id: &EntryId,
        kind: EvidenceKind,
    ) -> Result<Option<String>> {
        let sql = "SELECT data FROM evidence
                   WHERE entry = (SELECT key FROM entries WHERE entry_group = ?1 AND long(id) = ?2) AND kind = ?3";
        self.value(sql, &cells![group, id, kind as i64])
    }

    /// Stores evidence. An empty text deletes what was stored.
    pub(crate) fn keep_evidence(&self, all: &BTreeMap<(Key, EvidenceKind), String>) -> Result<()> {
        let (gone, kept): (Vec<_>, Vec<_>) = all.iter().partition(|(_, data)| data.is_empty());
        let sql = "DELETE FROM evidence WHERE entry = ?1 AND kind = ?2";
        self.execute_each(
            sql,
            gone.into_iter().map(|((entry, kind), _)| cells![*entry, *kind as i64]),
        )?;
        let sql = "INSERT INTO evidence VALUES (?1, ?2, ?3) ON CONFLICT (entry, kind)
                   DO UPDATE SET data = excluded.data WHERE evidence.data <> excluded.data";
        self.execute_each(
            sql,
            kept.into_iter().map(|((entry, kind), data)| cells![*entry, *kind as i64, data]),
        )
    }

    pub(super) fn forget_insights(
        &self,
        entries: impl Iterator<Item = (GroupKey, Key)> + Clone,
    ) -> Result<()> {
        self.execute_each(
            "DELETE FROM evidence WHERE entry = ?1",
            entries.clone().map(|(_, entry)| [Cell::from(entry)]),
        )?;
        let sql = "DELETE FROM published WHERE entry_group = ?1 AND entry = ?2";
        self.execute_each(sql, entries.map(|(group, entry)| cells![group, entry]))
    }
}
