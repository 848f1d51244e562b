//! What a run of insights reads.

use jiff::Timestamp;
use tributary_model::{EntryId, EntryName, GroupName, JoinClaims, TypeName};

use super::reader::Reader;
use crate::data::clock::unless_future;
use crate::data::insights::{EvidenceKind, OutdatedGroup, OutlineEntry, Revision, StudiedEntry};
use crate::error::Result;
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

    /// All that insights read of an entry.
    pub fn study(&self, name: &EntryName) -> Result<StudiedEntry> {
        let record = self.store.record(self.head_named(name)?)?;
        let head = &record.head;
        let mut joins = Vec::new();
        for (key, link) in self.links_of(head.key)? {
            let [first, second] = key.ends.map(|(end, _)| end);
            let end =
                |key| if key == head.key { Ok(Some(name.clone())) } else { self.name_of(key) };
            // What is published for the readers of one group must not speak of another.
            if key.link_type.is("schema-join")
                && let (Some(first_name), Some(second_name)) = (end(first)?, end(second)?)
                && first_name.group == second_name.group
            {
                joins.push((
                    [first_name, second_name],
                    JoinClaims::new(&link.claims, first == second),
                ));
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

    /// What an earlier run kept of an entry.
    pub fn evidence(&self, name: &EntryName, kind: EvidenceKind) -> Result<Option<String>> {
        self.store.evidence(self.group_named(&name.group)?.key, &name.id, kind)
    }
}

impl Catalog {
    /// The groups whose published insights are to be redone. The write that outdates a group
    /// records that in its own transaction, so no crash loses it.
    pub fn outdated_groups(&self) -> Result<Vec<OutdatedGroup>> {
        self.pooled()?.outdated_groups()
    }
}
