//! The jobs that a read has loaded, with the entries that their datasets are to its caller.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use tributary_model::{Address, Dataset, DatasetRole, Flow, GroupKind, JobGraph};

use crate::addresses::finder::Finder;
use crate::data::key::{GroupKey, Key};
use crate::error::Result;
use crate::read::reader::Reader;

pub(super) struct LoadedJobs<'r> {
    reader: &'r Reader,
    groups: Vec<GroupKey>,
    jobs: HashMap<Key, LoadedJob>,
    /// By digest, the datasets of the loaded jobs that have a name with that digest.
    by_name: HashMap<i64, BTreeSet<JobDataset>>,
    /// The digests for which all jobs are loaded.
    sought: BTreeSet<i64>,
}

struct LoadedJob {
    graph: JobGraph,
    /// The entry at each of its addresses that the caller can find.
    found: HashMap<Address, Key>,
}

/// An input or an output of a loaded job.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct JobDataset {
    pub(super) job: Key,
    pub(super) role: DatasetRole,
    pub(super) address: Address,
}

impl<'r> LoadedJobs<'r> {
    /// `None` if there are no jobs that the caller may read.
    pub(super) fn new(reader: &'r Reader) -> Option<Self> {
        let of_jobs = reader.groups.iter().filter(|group| group.name.kind() == GroupKind::Jobs);
        let readable = of_jobs.filter(|group| reader.rights.sees_group(&group.name));
        let groups: Vec<GroupKey> = readable.map(|group| group.key).collect();
        (!groups.is_empty()).then(|| Self {
            reader,
            groups,
            jobs: HashMap::new(),
            by_name: HashMap::new(),
            sought: BTreeSet::new(),
        })
    }

    /// Loads those of some entries that are jobs, and returns them.
    pub(super) fn load_among(&mut self, entries: &[Key]) -> Result<Vec<Key>> {
        let store = &self.reader.store;
        let mut places = store.groups_and_ids(entries)?;
        places.retain(|(_, group, _)| self.groups.contains(group));
        let mut keys: Vec<Key> = places.into_iter().map(|(key, ..)| key).collect();
        let missing =
            Vec::from_iter(keys.iter().copied().filter(|key| !self.jobs.contains_key(key)));
        if !missing.is_empty() {
            let mut finder = Finder::new(store, self.reader.types())?;
            let seekers = finder.read(&missing)?;
            finder.prepare(&seekers)?;
            let mut graphs: HashMap<Key, _> = store.job_graphs(&missing)?.into_iter().collect();
            for seeker in &seekers {
                let Some(job) = graphs.remove(&seeker.key) else { continue };
                let found = self.reader.readable_targets(&finder.resolve(seeker))?;
                self.insert(seeker.key, LoadedJob { graph: job.graph, found });
            }
        }
        keys.retain(|key| self.jobs.contains_key(key));
        Ok(keys)
    }

    fn insert(&mut self, key: Key, job: LoadedJob) {
        for (role, address, dataset) in job.graph.datasets() {
            for name in [address].into_iter().chain(&dataset.symlinks) {
                let own = JobDataset { job: key, role, address: address.clone() };
                self.by_name.entry(name.digest()).or_default().insert(own);
            }
        }
        self.jobs.insert(key, job);
    }

    /// Loads the jobs that have any of some entries in a role. Gives each entry with each dataset
    /// that it is.
    pub(super) fn datasets_at(
        &mut self,
        entries: &[Key],
        role: DatasetRole,
    ) -> Result<Vec<(Key, JobDataset)>> {
        let linked = self.reader.store.jobs_linked_to(entries, role)?;
        let wanted: BTreeSet<Key> = entries.iter().copied().collect();
        let mut all = Vec::new();
        for job in self.load_among(&linked)? {
            for dataset in self.datasets(job, role) {
                let own = self.entries(&dataset).into_iter().filter(|key| wanted.contains(key));
                all.extend(own.map(|entry| (entry, dataset.clone())));
            }
        }
        Ok(all)
    }

    /// Loads the jobs that have a dataset under a name with one of these digests.
    pub(super) fn load_naming(&mut self, mut digests: Vec<i64>) -> Result<()> {
        digests.retain(|digest| self.sought.insert(*digest));
        if digests.is_empty() {
            return Ok(());
        }
        let mut keys = BTreeSet::new();
        for group in &self.groups {
            keys.extend(self.reader.store.seekers_of(&digests, *group)?.into_values().flatten());
        }
        self.load_among(&Vec::from_iter(keys)).map(drop)
    }

    /// Loads the jobs that [`Self::namesakes`] needs for some datasets.
    pub(super) fn load_namesakes<'d>(
        &mut self,
        datasets: impl Iterator<Item = &'d JobDataset>,
    ) -> Result<()> {
        let digests = datasets.flat_map(|dataset| self.names(dataset)).map(Address::digest);
        self.load_naming(digests.collect())
    }

    /// The loaded datasets in a role that have a name with this digest.
    pub(super) fn named(
        &self,
        digest: i64,
        role: DatasetRole,
    ) -> impl Iterator<Item = &JobDataset> {
        self.by_name.get(&digest).into_iter().flatten().filter(move |dataset| dataset.role == role)
    }

    /// The datasets in a role that share a name with this one, and are no entries either.
    pub(super) fn namesakes(
        &self,
        dataset: &JobDataset,
        role: DatasetRole,
    ) -> BTreeSet<JobDataset> {
        let mut all = BTreeSet::new();
        for name in self.names(dataset) {
            let alike = self.named(name.digest(), role);
            all.extend(alike.filter(|other| self.names(other).any(|own| own == name)).cloned());
        }
        all.retain(|other| self.entries(other).is_empty());
        all
    }

    pub(super) fn datasets(&self, job: Key, role: DatasetRole) -> Vec<JobDataset> {
        let own = self.jobs[&job].graph.datasets_in(role);
        own.map(|(address, _)| JobDataset { job, role, address: address.clone() }).collect()
    }

    fn stored(&self, dataset: &JobDataset) -> &Dataset {
        let found = self.jobs[&dataset.job].graph.dataset(dataset.role, &dataset.address);
        found.expect("a dataset comes from its job's graph")
    }

    pub(super) fn last_seen(&self, dataset: &JobDataset) -> Timestamp {
        self.stored(dataset).last_seen
    }

    /// Its address, and its symlinks.
    pub(super) fn names<'d>(
        &'d self,
        dataset: &'d JobDataset,
    ) -> impl Iterator<Item = &'d Address> {
        [&dataset.address].into_iter().chain(&self.stored(dataset).symlinks)
    }

    /// The entries that have any of its names. A table that two sources list is two entries.
    pub(super) fn entries(&self, dataset: &JobDataset) -> BTreeSet<Key> {
        let found = &self.jobs[&dataset.job].found;
        self.names(dataset).filter_map(|name| found.get(name).copied()).collect()
    }

    /// The flows out of an input or into an output, each with the dataset at its other end.
    pub(super) fn flows(&self, near: &JobDataset) -> Vec<(JobDataset, Flow)> {
        let flows = self.jobs[&near.job].graph.flows_of(near.role, &near.address).into_iter();
        let far =
            |role, address: &Address| JobDataset { job: near.job, role, address: address.clone() };
        flows.map(|(role, address, flow)| (far(role, address), flow)).collect()
    }
}
