//! Publishing what a run of insights found.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use tributary_model::{GroupName, Types};

use crate::access::author::Author;
use crate::data::insights::{EntryFindings, JoinFindings, OutdatedGroup, Published};
use crate::draft::{Draft, Outcome};
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::handle::lock::Lock;
use crate::handle::writer::{Pending, Priority};
use crate::store::Store;

impl Catalog {
    /// Records that a group's insights have been redone. It stays outdated if there has been
    /// another write since `group` was read.
    pub fn note_refreshed(&self, group: &OutdatedGroup) -> Result<()> {
        let OutdatedGroup { key, write, .. } = *group;
        self.write(Priority::Bulk, move |store, _| store.clear_outdated(key, write))?.wait()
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

    /// Writes a batch of what a run found, on behalf of `who`. What has gone since is passed over.
    pub fn publish(
        &self,
        who: &str,
        group: &GroupName,
        entries: Vec<EntryFindings>,
        joins: Vec<JoinFindings>,
    ) -> Result<Pending<Published>> {
        let (author, group) = (Author::insights(who), group.clone());
        self.write(Priority::Bulk, move |store: &Store, types: &Types| {
            let mut draft = Draft::new(store, types, author)?;
            let (group, mut published) = (draft.group(&group)?, Published::default());
            let (mut written, mut revisions, mut evidence) =
                (Vec::new(), HashMap::new(), BTreeMap::new());
            let (replacing, others): (Vec<_>, Vec<_>) =
                entries.iter().partition(|entry| !entry.replaced.is_empty());
            draft.open_all(
                store,
                group,
                &replacing.iter().map(|entry| &entry.id).collect::<Vec<_>>(),
            )?;
            let ends = joins.iter().flat_map(|link| &link.ends);
            draft.refer_all(
                store,
                group,
                &others.iter().map(|entry| &entry.id).chain(ends).collect::<Vec<_>>(),
            )?;
            for entry in entries {
                let Some(key) = draft.refer_unless_purged(store, group, &entry.id)? else {
                    continue;
                };
                let is_live = draft.head(key).is_some_and(|head| head.is_live());
                revisions.extend(entry.revision.map(|revision| (key, revision)));
                let kept = entry.evidence.into_iter().filter(|_| is_live);
                evidence.extend(kept.map(|(kind, data)| ((key, kind), data)));
                if is_live && !entry.replaced.is_empty() {
                    draft.open_key(store, key)?;
                    let refused = draft.put_findings(key, &entry.replaced, &entry.aspects);
                    published
                        .refused
                        .extend(refused.into_iter().map(|why| (entry.id.clone(), why)));
                    written.push(key);
                }
            }
            store.set_published(group, revisions).and_then(|()| store.keep_evidence(&evidence))?;
            for link in joins {
                let refused = draft.put_joins(store, group, &link)?.err();
                published.refused.extend(refused.map(|why| (link.ends[0].clone(), why)));
            }
            let finished = draft.commit(store)?;
            written.retain(|key| finished.outcome(*key) != Outcome::Unchanged);
            Ok(Published { entries: written.len() as u64, links: finished.links, ..published })
        })
    }
}
