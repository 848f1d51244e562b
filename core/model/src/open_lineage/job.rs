//! A job as its events have described it, and the entry that holds it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::event::LineageEvent;
use super::facets::{Contact, JobFacet, JobQuery};
use super::graph::JobGraph;
use super::names::{JobName, Kind};
use super::runs::{JobRun, RecentRuns};
use super::stored::{self, ActivityAspect};
use crate::{
    Address, AddressLink, AspectKey, CheckedEntry, ColumnPath, EntryId, EntrySource, Finding,
    Fingerprint, GroupName, Invalid, Layer, ReportedAspect, ReportedEntry, Types, Writer,
};

/// All that the events of one job add up to.
#[derive(Debug, Clone)]
pub struct ObservedJob {
    /// What it reads and writes.
    pub graph: JobGraph,
    /// The time of its latest event.
    pub last_seen: Timestamp,
    name: JobName,
    source: EntrySource,
    owners: Contacts,
    properties: Properties,
    query: JobQuery,
    runs: RecentRuns,
    facet_times: BTreeMap<String, Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Contacts {
    identities: Vec<Contact>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Properties {
    values: BTreeMap<String, String>,
}

impl ObservedJob {
    /// The ids of the aspect types that its graph is read from.
    pub const GRAPH_ASPECTS: [&str; 2] = ["job-lineage", "job-activity"];

    /// A job of which nothing is known yet.
    pub fn new(name: JobName) -> Self {
        Self::stored(name, EntrySource::default(), std::iter::empty())
    }

    /// The job that an entry holds.
    pub fn stored<'a>(
        name: JobName,
        source: EntrySource,
        layers: impl Iterator<Item = &'a Layer>,
    ) -> Self {
        fn aspect<T: DeserializeOwned + Default>(layers: &[&Layer], id: &str) -> T {
            let found = layers.iter().find(|layer| layer.key.aspect_type.is(id));
            found.and_then(|layer| layer.data.read()).unwrap_or_default()
        }
        let own: Vec<&Layer> = layers.filter(|layer| layer.writer == Writer::Source).collect();
        let activity: ActivityAspect = aspect(&own, "job-activity");
        let (graph, runs) = stored::graph_and_runs(aspect(&own, "job-lineage"), &activity);
        Self {
            graph,
            last_seen: activity.last_seen,
            name,
            source,
            owners: aspect(&own, "contacts"),
            properties: aspect(&own, "properties"),
            query: aspect(&own, "job-query"),
            runs,
            facet_times: activity.facets,
        }
    }

    /// Takes in one of its events. Gives the datasets that are new to it, or have new symlinks.
    pub fn add(&mut self, event: &LineageEvent) -> Result<Vec<Address>, Invalid> {
        let LineageEvent { time, observed, .. } = event;
        self.last_seen = self.last_seen.max(*time);
        for facet in &event.facets {
            let known = self.facet_times.entry(facet.name().into()).or_insert(*time);
            if *known <= *time {
                *known = *time;
                self.set(facet.clone());
            }
        }
        let is_news = |address: &&Address| match self.graph.symlinks(address) {
            Some(known) => observed.symlinks.get(*address).is_some_and(|it| !it.is_subset(&known)),
            None => true,
        };
        let named = observed.datasets.keys().map(|(_, address)| address);
        let news = named.filter(is_news).cloned().collect();
        let run = match &event.run {
            Some(news) => self.runs.add(*time, news, observed),
            None => JobRun::of(*time, observed),
        };
        self.graph.add(*time, observed, &run);
        self.graph.trim()?;
        Ok(news)
    }

    fn set(&mut self, facet: JobFacet) {
        let mut set_property = |key: &str, value: String| {
            self.properties.values.insert(key.into(), value);
            self.properties.values.retain(|_, value| !value.is_empty());
        };
        match facet {
            JobFacet::Documentation(text) => self.source.description = text,
            JobFacet::Ownership(identities) => self.owners = Contacts { identities },
            JobFacet::Tags(labels) => self.source.labels = labels,
            JobFacet::Sql(query) => self.query = query,
            JobFacet::SourceCodeLocation(url) => self.source.resource = url,
            JobFacet::JobType { integration, job_type, processing_type } => {
                self.source.system = integration.to_ascii_lowercase();
                set_property("jobType", job_type);
                set_property("processingType", processing_type);
            }
            JobFacet::Parent(name) => set_property("parent", name),
        }
    }

    /// Drops the datasets and the flows that were last seen before a time. Says whether it had any.
    pub fn forget_before(&mut self, time: Timestamp) -> bool {
        self.graph.forget_before(time)
    }

    /// Its entry in the group of jobs.
    pub fn entry(&self, types: &Types, group: &GroupName) -> Result<CheckedEntry, Invalid> {
        let (lineage, mut activity) = stored::aspects(&self.graph, &self.runs);
        activity.last_seen = self.last_seen;
        activity.facets.clone_from(&self.facet_times);
        let aspects = [
            ("job-activity", Some(json!(activity))),
            ("last-run", self.runs.0.first().map(|run| json!(run.summary))),
            ("job-query", (!self.query.sql.is_empty()).then(|| json!(self.query))),
            ("properties", (!self.properties.values.is_empty()).then(|| json!(self.properties))),
            ("contacts", Some(json!(self.owners))),
        ];
        let reported = |(id, data): (&str, Option<serde_json::Value>)| {
            let data = Finding::Present(data?.to_string());
            Some(ReportedAspect { aspect_type: id.into(), path: ColumnPath::default(), data })
        };
        let (entry_type, fully_qualified_name) = match self.name.kind {
            Kind::Job => ("job", self.name.fully_qualified()),
            Kind::DatasetDeclaration => ("dataset-declaration", String::new()),
        };
        let report = ReportedEntry {
            fully_qualified_name,
            source: self.source.clone(),
            aspects: aspects.into_iter().filter_map(reported).collect(),
            ..bare_report(self.name.id(), entry_type)
        };
        let mut entry = checked(types, group, report)?;
        // These two are added after the check. No connector may declare such links, and masking
        // their names a second time could leave an address that can't be read back.
        let links: Vec<AddressLink> = self.graph.links().collect();
        let links = (!links.is_empty()).then(|| (AddressLink::ASPECT, AddressLink::aspect(links)));
        for (id, data) in links.into_iter().chain([("job-lineage", (&json!(lineage)).into())]) {
            let key = AspectKey::system(id);
            let data = types.check_aspect(group.home(), &key, data.as_str())?;
            entry.aspects.insert(key, Some(data));
        }
        Ok(entry)
    }

    /// The entry of its namespace.
    pub fn namespace_entry(
        &self,
        types: &Types,
        group: &GroupName,
    ) -> Result<CheckedEntry, Invalid> {
        checked(types, group, bare_report(self.name.namespace_id(), "job-namespace"))
    }
}

fn bare_report(id: EntryId, entry_type: &str) -> ReportedEntry {
    ReportedEntry {
        id,
        entry_type: entry_type.into(),
        stable_id: None,
        fully_qualified_name: String::new(),
        source: EntrySource::default(),
        aspects: Vec::new(),
        links: Finding::Gone,
    }
}

fn checked(
    types: &Types,
    group: &GroupName,
    report: ReportedEntry,
) -> Result<CheckedEntry, Invalid> {
    let mut entry = CheckedEntry::new(types, group, report)?;
    // A fingerprint that changed with each run would have the job's links resolved again each time.
    entry.fingerprint = Fingerprint::default();
    Ok(entry)
}
