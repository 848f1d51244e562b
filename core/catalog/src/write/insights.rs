//! Publishing what a run of insights found.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use tributary_model::GroupName;

use crate::access::author::Author;
use crate::data::insights::{EntryFindings, JoinFindings, OutdatedGroup, Published};
use crate::data::key::GroupKey;
use crate::draft::{Draft, Outcome};
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::handle::lock::Lock;
use crate::handle::writer::{Pending, Priority};
use crate::store::Store;

fn publish(
    store: &Store,
    mut draft: Draft<'_>,
    group: GroupKey,
    entries: Vec<EntryFindings>,
    joins: &[JoinFindings],
) -> Result<Published> {
    // Only the entries whose aspects are replaced need their layers and links loaded.
    let (edited, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| !entry.replaced.is_empty());
    let edited: Vec<_> = edited.iter().map(|entry| &entry.id).collect();
    draft.open_all(store, group, &edited)?;
    let ends = joins.iter().flat_map(|link| &link.ends);
    let others: Vec<_> = others.iter().map(|entry| &entry.id).chain(ends).collect();
    draft.load_heads(store, group, &others)?;

    let mut refused = Vec::new();
    let mut written = Vec::new();
    let mut revisions = HashMap::new();
    let mut evidence = BTreeMap::new();
    for entry in entries {
        let Some(key) = draft.load_head_unless_purged(store, group, &entry.id)? else { continue };
        revisions.extend(entry.revision.map(|revision| (key, revision)));
        if !draft.head(key).is_some_and(|head| head.is_live()) {
            continue;
        }
        evidence.extend(entry.evidence.into_iter().map(|(kind, data)| ((key, kind), data)));
        if !entry.replaced.is_empty() {
            draft.open_key(store, key)?;
            let reasons = draft.put_findings(key, &entry.replaced, &entry.aspects);
            refused.extend(reasons.into_iter().map(|why| (entry.id.clone(), why)));
            written.push(key);
        }
    }
    store.set_published(group, revisions)?;
    store.keep_evidence(&evidence)?;
    for link in joins {
        if let Err(why) = draft.put_joins(store, group, link)? {
            refused.push((link.ends[0].clone(), why));
        }
    }
    let finished = draft.commit(store)?;
    written.retain(|key| finished.outcome(*key) != Outcome::Unchanged);
    Ok(Published { entries: written.len() as u64, links: finished.links, refused })
}

impl Catalog {
    /// Records that a group's insights have been redone. It stays outdated if there has been
    /// another write since `group` was read.
    pub fn note_refreshed(&self, group: &OutdatedGroup) -> Result<()> {
        let OutdatedGroup { key, write, .. } = *group;
        self.write(Priority::Bulk, move |store, _| store.clear_outdated(key, write))?.wait()
    }

    /// Records that a group's insights heed its new marks, and that nothing else was redone.
    pub fn note_marks_heeded(&self, group: &OutdatedGroup) -> Result<()> {
        let OutdatedGroup { key, write, .. } = *group;
        self.write(Priority::Bulk, move |store, _| store.clear_new_marks(key, write))?.wait()
    }

    /// Takes the right to publish a group's insights, unless another run has it. Without it, a slow
    /// run could overwrite what a later one wrote from newer facts.
    pub fn lock_insights(&self, group: &GroupName) -> Result<Option<Lock>> {
        self.note_written();
        let digest = xxhash_rust::xxh3::xxh3_64(group.to_string().as_bytes());
        self.locks()?.take(&format!("insights-{digest:016x}"))
    }

    /// Records that a whole group's insights have been published, by a run that began at `time`.
    pub fn note_scan(&self, group: &GroupName, time: Timestamp) -> Result<()> {
        let key = self.read()?.group_named(group)?.key;
        self.write(Priority::Bulk, move |store, _| store.note_scan(key, time))?.wait()
    }

    /// Writes a batch of what a run found, on behalf of `who`. Entries that have gone since are skipped.
    pub fn publish(
        &self,
        who: &str,
        group: &GroupName,
        entries: Vec<EntryFindings>,
        joins: Vec<JoinFindings>,
    ) -> Result<Pending<Published>> {
        let author = Author::insights(who);
        let group = group.clone();
        self.write(Priority::Bulk, move |store, types| {
            let draft = Draft::new(store, types, author)?;
            let group = draft.group(&group)?;
            publish(store, draft, group, entries, &joins)
        })
    }
}
