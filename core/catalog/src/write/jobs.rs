//! Recording the events of OpenLineage in the group of jobs, and forgetting what is stale there.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tributary_model::{
    Address, CheckedEntry, GroupKind, GroupName, Invalid, LineageEvent, ObservedJob, Types,
};

use super::rename_group::rename_group;
use crate::access::author::Author;
use crate::access::permission::SEND_LINEAGE;
use crate::data::key::Key;
use crate::data::record::Group;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;

/// How many events, or stale jobs, are written in one turn of the writer.
const BATCH: usize = 50;

/// Why an event was refused, or `None` if it was taken.
type Refusal = Option<Invalid>;

impl Catalog {
    /// Records events in the group of jobs, which has this name. Gives, for each, why it was
    /// refused, if it was. That depends on no entry but its own job.
    pub fn record_lineage_events(
        &self,
        user: &str,
        group: &GroupName,
        mut events: Vec<LineageEvent>,
    ) -> Result<Vec<Refusal>> {
        let author = self.author(user)?;
        author.rights.require(SEND_LINEAGE, group)?;
        let mut refusals = Vec::new();
        while !events.is_empty() {
            let batch: Vec<_> = events.drain(..events.len().min(BATCH)).collect();
            let author = author.clone();
            let name = group.clone();
            // As bulk work, events share their commits, and can't keep a sync or a person waiting.
            refusals.extend(self.transact_as(Priority::Bulk, false, move |store, types| {
                let group = group_of_jobs(store, types, &author, name)?;
                let writer = JobWriter { store, types, author: &author, group: &group };
                let record = |event: &LineageEvent| match writer.record(event) {
                    Err(Error::Invalid(why)) => Ok(Some(why)),
                    other => other.map(|()| None),
                };
                batch.iter().map(record).collect::<Result<Vec<_>>>()
            })?);
        }
        Ok(refusals)
    }

    /// Drops the lineage of jobs that was last seen before a time, and removes the jobs that have
    /// sent nothing since. Says how many jobs it changed.
    pub(super) fn expire_lineage(&self, group: &Group, before: Timestamp) -> Result<usize> {
        let mut stale = Vec::new();
        let reader = self.read()?;
        reader.store.each_page(group.key, "", |page| {
            let keys: Vec<Key> = page.iter().map(|head| head.key).collect();
            for (key, mut job) in reader.store.job_graphs(&keys)? {
                stale.extend((job.last_seen < before || job.forget_before(before)).then_some(key));
            }
            Ok::<_, Error>(())
        })?;
        drop(reader);
        for batch in stale.chunks(BATCH) {
            let batch = batch.to_vec();
            let group = group.clone();
            let forget = move |store: &Store, types: &Types| {
                let author = &Author::retention();
                let writer = JobWriter { store, types, author, group: &group };
                batch.iter().try_for_each(|job| writer.forget_before(*job, before))
            };
            self.write(Priority::Bulk, forget)?.wait()?;
        }
        Ok(stale.len())
    }
}

/// The group is made by the first event. Like a source's, it moves with the catalog's project.
fn group_of_jobs(store: &Store, types: &Types, author: &Author, name: GroupName) -> Result<Group> {
    let stored = store.groups()?.into_iter().filter(|group| group.name.kind() == GroupKind::Jobs);
    let Some(group) = stored.max_by_key(|group| group.name == name) else {
        return store.create_group(&name);
    };
    rename_group(store, types, author, &group, &name)?;
    Ok(Group { name, ..group })
}

struct JobWriter<'a> {
    store: &'a Store,
    types: &'a Types,
    author: &'a Author,
    group: &'a Group,
}

impl JobWriter<'_> {
    /// Writes nothing unless the whole event is valid.
    fn record(&self, event: &LineageEvent) -> Result<()> {
        let head = self.store.head_by_id(self.group.key, &event.job.id())?;
        let key = head.as_ref().map(|head| head.key);
        let stored = head.map(|head| self.store.record(head)).transpose()?.and_then(|it| it.job());
        let is_new = stored.is_none();
        let mut job = stored.unwrap_or_else(|| ObservedJob::new(event.job.clone()));
        let news = job.add(event)?;
        let others = self.share_symlinks(key, &mut job, &news)?;
        let mut entries = vec![job.entry(self.types, &self.group.name)?];
        if is_new {
            entries.push(job.namespace_entry(self.types, &self.group.name)?);
        }
        // Another job that has no room for a symlink does without it.
        entries.extend(others.iter().filter_map(|it| it.entry(self.types, &self.group.name).ok()));
        self.put(entries)
    }

    /// Gives some datasets of a job the symlinks that other jobs know of them, and the reverse.
    /// Returns the other jobs that this changed.
    fn share_symlinks(
        &self,
        own: Option<Key>,
        job: &mut ObservedJob,
        datasets: &[Address],
    ) -> Result<Vec<ObservedJob>> {
        if datasets.is_empty() {
            return Ok(Vec::new());
        }
        let digests: Vec<i64> = datasets.iter().map(Address::digest).collect();
        let seekers = self.store.seekers_of(&digests, self.group.key)?;
        let mut others = BTreeMap::<Key, Option<ObservedJob>>::new();
        let mut changed = BTreeSet::new();
        for address in datasets {
            let keys = seekers.get(&address.digest()).into_iter().flatten();
            for key in keys.filter(|key| Some(**key) != own) {
                if !others.contains_key(key) {
                    others.insert(*key, self.stored_job(*key)?);
                }
                let Some(Some(other)) = others.get_mut(key) else { continue };
                let Some(known) = other.graph.symlinks(address) else { continue };
                job.graph.add_symlinks(address, &known);
                let all = job.graph.symlinks(address).unwrap_or_default();
                // Stored jobs agree on a dataset's symlinks, so if one lacks none, none does.
                if !other.graph.add_symlinks(address, &all) {
                    break;
                }
                changed.insert(*key);
            }
        }
        Ok(changed.iter().filter_map(|key| others.remove(key).flatten()).collect())
    }

    fn stored_job(&self, key: Key) -> Result<Option<ObservedJob>> {
        let record = self.store.head(key)?.map(|head| self.store.record(head)).transpose()?;
        Ok(record.and_then(|record| record.job()))
    }

    fn put(&self, entries: Vec<CheckedEntry>) -> Result<()> {
        let mut draft = Draft::new(self.store, self.types, self.author.clone())?;
        draft.load_for(self.store, self.group.key, entries.iter())?;
        for entry in entries {
            draft.put(self.group.key, entry)?;
        }
        draft.commit(self.store).map(drop)
    }

    /// A job that is removed keeps what people attached to it, in case it runs again.
    fn forget_before(&self, key: Key, time: Timestamp) -> Result<()> {
        let Some(mut job) = self.stored_job(key)? else { return Ok(()) };
        if job.last_seen >= time {
            job.forget_before(time);
            return self.put(vec![job.entry(self.types, &self.group.name)?]);
        }
        let mut draft = Draft::new(self.store, self.types, self.author.clone())?;
        draft.open_key(self.store, key)?;
        draft.remove(key);
        if let Some(namespace) = draft.head(key).and_then(|head| head.parent)
            && self.store.live_children(namespace)? == [key]
        {
            draft.open_key(self.store, namespace)?;
            draft.remove(namespace);
        }
        draft.commit(self.store).map(drop)
    }
}
