//! Erasing runs, changes and removed entries that are past their retention. What people attached is
//! never erased here.

use jiff::Timestamp;
use serde::Serialize;
use tributary_model::{GroupKind, Types};

use crate::access::author::Author;
use crate::data::key::Key;
use crate::data::record::Group;
use crate::draft::Draft;
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;

const BATCH: u32 = 500;

/// For each kind of thing, the time before which it is erased. With `None`, it is kept.
#[derive(Debug, Clone, Copy, Default)]
pub struct RetentionCutoffs {
    /// Of runs, but for each source's latest and its latest good one.
    pub runs: Option<Timestamp>,
    /// Of entries that are gone from their source.
    pub removed_entries: Option<Timestamp>,
    /// Of what jobs were last seen to read and write, and of jobs that send nothing more.
    pub lineage: Option<Timestamp>,
    /// Of the change log.
    pub changes: Option<Timestamp>,
    /// The changes after this cursor stay longer, as a feed has yet to deliver them.
    pub undelivered: Option<i64>,
}

/// How many of each thing went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Expired {
    pub runs: usize,
    pub removed_entries: usize,
    pub stale_jobs: usize,
    pub changes: usize,
    pub documents: usize,
}

impl Catalog {
    /// Erases what is older than its cutoff, and expired documents, in short transactions.
    pub fn expire(&self, cutoffs: RetentionCutoffs) -> Result<Expired> {
        let needed = cutoffs.undelivered.unwrap_or(i64::MAX);
        let mut expired = Expired {
            runs: cutoffs.runs.map_or(Ok(0), |before| {
                self.in_batches(move |store| store.trim_runs(before, BATCH))
            })?,
            changes: cutoffs.changes.map_or(Ok(0), |before| {
                self.in_batches(move |store| store.trim_changes(before, needed, BATCH))
            })?,
            documents: self.in_batches(|store| {
                let names = store.expired_documents(BATCH)?;
                names.iter().try_for_each(|name| store.delete_document(name)).map(|()| names.len())
            })?,
            removed_entries: 0,
            stale_jobs: 0,
        };
        if let Some(before) = cutoffs.lineage {
            let groups = self.read()?.groups.clone();
            for group in groups.iter().filter(|group| group.name.kind() == GroupKind::Jobs) {
                expired.stale_jobs += self.expire_lineage(group, before)?;
            }
        }
        if let Some(before) = cutoffs.removed_entries {
            let groups = self.read()?.groups.clone();
            for group in &groups {
                expired.removed_entries += self.expire_entries(group, before)?;
            }
        }
        Ok(expired)
    }

    fn in_batches(
        &self,
        step: impl Fn(&Store) -> Result<usize> + Copy + Send + 'static,
    ) -> Result<usize> {
        let mut total = 0;
        while let count @ 1.. = self.write(Priority::Bulk, move |store, _| step(store))?.wait()? {
            total += count;
        }
        Ok(total)
    }

    fn expire_entries(&self, group: &Group, before: Timestamp) -> Result<usize> {
        let key = group.key;
        let mut total = 0;
        let mut after = Key(0);
        loop {
            let batch = self.read()?.store.removed_before(key, before, after, BATCH)?;
            let Some(last) = batch.last() else { return Ok(total) };
            after = *last;
            let erase = move |store: &Store, types: &Types| {
                let mut draft = Draft::new(store, types, Author::retention())?;
                let mut count = 0;
                for entry in batch {
                    count += usize::from(draft.expire(store, entry, before)?);
                }
                draft.commit(store)?;
                store.delete_unused_names(key).map(|()| count)
            };
            total += self.write(Priority::Bulk, erase)?.wait()?;
        }
    }
}
