//! What a run of insights reads.

use jiff::Timestamp;
use serde_json::{Map, Value};
use tributary_model::{
    AspectData, AspectKey, EntryId, EntryName, GroupName, JoinClaims, Layer, Sensitivity, TypeName,
    Writer,
};

use super::reader::Reader;
use crate::data::clock::unless_future;
use crate::data::insights::{EvidenceKind, OutdatedGroup, OutlineEntry, Revision, StudiedEntry};
use crate::data::record::Record;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;

impl Reader {
    /// A group's live and removed entries.
    pub fn outline(&self, group: &GroupName) -> Result<Vec<OutlineEntry>> {
        self.store.outline(self.group_named(group)?.key)
    }

    /// Whether insights were published for anything in a group.
    pub fn has_published(&self, group: &GroupName) -> Result<bool> {
        self.store.has_published(self.group_named(group)?.key)
    }

    /// A group's live entries on which insights have written an aspect of this type. Entries whose
    /// insights were published whole are left out, unless `whole_too`.
    pub fn with_generated(
        &self,
        group: &GroupName,
        aspect: &TypeName,
        whole_too: bool,
    ) -> Result<Vec<EntryId>> {
        self.store.with_generated(self.group_named(group)?.key, aspect, whole_too)
    }

    /// When insights were last published for a whole group, from fresh evidence.
    pub fn last_scan(&self, group: &GroupName) -> Result<Option<Timestamp>> {
        Ok(self.store.last_scan(self.group_named(group)?.key)?.and_then(unless_future))
    }

    /// All that insights read of an entry. What they publish is for all who may read its group, so
    /// they get its asset's keys, joins and marks of personal data, and no other entry's words.
    pub fn study(&self, name: &EntryName) -> Result<StudiedEntry> {
        let mut record = self.store.record(self.head_named(name)?)?;
        let key = record.head.key;
        let merged = self.merged(key, Some(&["schema", "sensitivity"].map(TypeName::from)))?;
        merged.into_iter().for_each(|merged| take_facts(&mut record, merged.record));
        let links = if self.table_of(key)? == key {
            self.asset_links(key)?
        } else {
            self.stored_links(&[key])?
        };
        // An inherited mark binds insights as the source's own word would.
        for stored in &mut record.layers {
            if stored.layer.is_inherited_mark() && record.head.columns.has(&stored.layer.key.path) {
                stored.layer.writer = Writer::Source;
            }
        }
        let head = &record.head;
        let mut joins = Vec::new();
        for one in links.iter().filter(|one| one.key.link_type.is("schema-join")) {
            let ends = self.end_names(&one.key)?;
            // What is published for the readers of one group must not speak of another.
            if ends[0].group == ends[1].group {
                let mut claims = JoinClaims::new(&one.link.claims, ends[0] == ends[1]);
                if one.is_moved {
                    claims.drop_words();
                }
                joins.push((ends, claims));
            }
        }
        Ok(StudiedEntry {
            is_live: head.is_live(),
            aspects: head.owner(self.types(), &name.group).visible(record.layers()),
            out_of_scope: self.store.is_out_of_scope(head.group, head.key)?,
            revision: Revision(Some(head.fingerprint.content)),
            joins,
            source: record.head.source,
            layers: record.layers.into_iter().map(|stored| stored.layer).collect(),
        })
    }

    /// An entry's own `schema` aspect, if the entry is there and has one.
    pub fn schema(&self, name: &EntryName) -> Result<Option<AspectData>> {
        let head = match self.head_named(name) {
            Err(Error::NotFound(_)) => return Ok(None),
            head => head?,
        };
        let key = AspectKey::system("schema");
        let layers = self.store.layers_of_type(head.key, &key.aspect_type)?;
        let owner = head.owner(self.types(), &name.group);
        Ok(owner.visible(layers.iter().map(|stored| &stored.layer)).remove(&key))
    }

    /// What an earlier run kept of an entry.
    pub fn evidence(&self, name: &EntryName, kind: EvidenceKind) -> Result<Option<String>> {
        self.store.evidence(self.group_named(&name.group)?.key, &name.id, kind)
    }
}

/// Gives an entry the keys and the marks that it shows when it is merged with its asset. Only a
/// mark is taken, as those who may edit a describer must not be able to lift one.
fn take_facts(table: &mut Record, merged: Record) {
    for stored in merged.layers {
        let Layer { key, writer, data, from } = &stored.layer;
        if key.is_schema() {
            let own = table.layers.iter_mut().find(|own| own.layer.key.is_schema());
            own.into_iter().for_each(|own| own.layer.data = with_keys_of(&own.layer.data, data));
        } else if from.is_some()
            && (*writer != Writer::Insights || stored.layer.is_inherited_mark())
            && Sensitivity::is_mark(data)
        {
            table.layers.push(stored);
        }
    }
    table
        .layers
        .sort_by(|a, b| (&a.layer.key, a.layer.writer).cmp(&(&b.layer.key, b.layer.writer)));
}

/// A schema with the keys of another, and its own comments.
fn with_keys_of(own: &AspectData, merged: &AspectData) -> AspectData {
    let mut schema: Map<String, Value> = merged.read().unwrap_or_default();
    let mut own: Map<String, Value> = own.read().unwrap_or_default();
    schema.extend(own.remove_entry("fields"));
    AspectData::from(&Value::from(schema))
}

impl Catalog {
    /// The groups whose published insights are to be redone. The write that outdates a group
    /// records that in its own transaction, so no crash loses it.
    pub fn outdated_groups(&self) -> Result<Vec<OutdatedGroup>> {
        self.pooled()?.outdated_groups()
    }
}
