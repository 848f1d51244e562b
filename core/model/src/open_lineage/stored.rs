//! The two aspects that hold a job's graph and its runs.
//!
//! `job-lineage` changes only when the edges do, and is in the change log. `job-activity` has all
//! that changes with each run, and is volatile. Both refer to a dataset by its place in the first.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::graph::{Dataset, DatasetRole, Flow, JobGraph};
use super::runs::{JobRun, RecentRuns, RunSummary};
use crate::types::is_default;
use crate::{Address, ColumnEdge};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LineageAspect {
    datasets: Vec<StoredDataset>,
    flows: Vec<StoredFlow>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredDataset {
    role: DatasetRole,
    address: Address,
    #[serde(default, skip_serializing_if = "is_default")]
    symlinks: BTreeSet<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    explained: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    in_bulk: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredFlow {
    input: usize,
    output: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    stated: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    columns: BTreeSet<ColumnEdge>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ActivityAspect {
    pub(super) last_seen: Timestamp,
    /// The time of the event that each of the job's facets is from.
    pub(super) facets: BTreeMap<String, Timestamp>,
    /// When each dataset was last seen.
    datasets: Vec<Timestamp>,
    flows: Vec<FlowTimes>,
    runs: Vec<StoredRun>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct FlowTimes {
    last_seen: Timestamp,
    columns_time: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredRun {
    summary: RunSummary,
    datasets: Vec<usize>,
    #[serde(skip_serializing_if = "is_default")]
    explicit: bool,
}

/// How many places of datasets the runs may hold in all. The oldest runs beyond that hold none.
const PLACES_IN_RUNS: usize = 30_000;

pub(super) fn aspects(graph: &JobGraph, runs: &RecentRuns) -> (LineageAspect, ActivityAspect) {
    let places: BTreeMap<(DatasetRole, &Address), usize> =
        graph.datasets().map(|(role, address, _)| (role, address)).zip(0..).collect();
    let mut lineage = LineageAspect::default();
    let mut activity = ActivityAspect::default();
    for (role, address, dataset) in graph.datasets() {
        activity.datasets.push(dataset.last_seen);
        lineage.datasets.push(StoredDataset {
            role,
            address: address.clone(),
            symlinks: dataset.symlinks.clone(),
            explained: dataset.is_explained,
            in_bulk: dataset.is_in_bulk,
        });
    }
    for ((input, output), flow) in &graph.flows {
        activity
            .flows
            .push(FlowTimes { last_seen: flow.last_seen, columns_time: flow.columns_time });
        lineage.flows.push(StoredFlow {
            input: places[&(DatasetRole::Input, input)],
            output: places[&(DatasetRole::Output, output)],
            stated: flow.is_stated,
            columns: flow.columns.clone(),
        });
    }
    let mut room = PLACES_IN_RUNS;
    for run in &runs.0 {
        let own = run.datasets.iter().filter_map(|(role, address)| places.get(&(*role, address)));
        let datasets: Vec<usize> = own.copied().take(room).collect();
        room -= datasets.len();
        let summary = run.summary.clone();
        activity.runs.push(StoredRun { summary, datasets, explicit: run.is_explicit });
    }
    (lineage, activity)
}

/// An import may have brought aspects that disagree. A place that is not there is passed over.
pub(super) fn graph_and_runs(
    lineage: LineageAspect,
    activity: &ActivityAspect,
) -> (JobGraph, RecentRuns) {
    let keys: Vec<(DatasetRole, Address)> =
        lineage.datasets.iter().map(|stored| (stored.role, stored.address.clone())).collect();
    let address = |place: usize, role| {
        keys.get(place).filter(|(own, _)| *own == role).map(|(_, address)| address.clone())
    };
    let mut graph = JobGraph::default();
    for (place, stored) in lineage.datasets.into_iter().enumerate() {
        let dataset = Dataset {
            symlinks: stored.symlinks,
            last_seen: activity.datasets.get(place).copied().unwrap_or(activity.last_seen),
            is_explained: stored.explained,
            is_in_bulk: stored.in_bulk,
        };
        graph.datasets.insert((stored.role, stored.address), dataset);
    }
    for (place, stored) in lineage.flows.into_iter().enumerate() {
        let times = activity.flows.get(place);
        let flow = Flow {
            columns: stored.columns,
            last_seen: times.map_or(activity.last_seen, |times| times.last_seen),
            is_stated: stored.stated,
            columns_time: times.and_then(|times| times.columns_time),
        };
        let input = address(stored.input, DatasetRole::Input);
        let output = address(stored.output, DatasetRole::Output);
        graph.flows.extend(input.zip(output).map(|ends| (ends, flow)));
    }
    let run = |stored: &StoredRun| JobRun {
        summary: stored.summary.clone(),
        datasets: stored.datasets.iter().filter_map(|place| keys.get(*place).cloned()).collect(),
        is_explicit: stored.explicit,
    };
    (graph, RecentRuns(activity.runs.iter().map(run).collect()))
}
