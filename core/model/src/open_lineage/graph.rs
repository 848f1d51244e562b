//! What a job reads and writes, and which input feeds which output, over all of its runs.
//!
//! Each rule here goes by the times of events and not by their order of arrival, and a repeated
//! event changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::observed::{Mention, Observed};
use super::runs::JobRun;
use crate::{Address, AddressLink, ColumnEdge, ColumnPath, Invalid, LinkAspects};

use DatasetRole::{Declared, Input, Output};

/// A run with more pairs of an input and an output than this has them stored in bulk.
const PAIRS_STORED: usize = 1000;
const SYMLINKS_PER_DATASET: usize = 16;

/// About how many bytes a job's graph may take, and what each of its parts adds to its names.
const GRAPH_BYTES: usize = 1_500_000;
const BYTES_PER_NAME: usize = 150;
const BYTES_PER_FLOW: usize = 100;
const BYTES_PER_COLUMN_EDGE: usize = 45;
pub(super) const MOST_FLOWS: usize = GRAPH_BYTES / BYTES_PER_FLOW;

/// What a dataset is to a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DatasetRole {
    /// The job reads it.
    Input,
    /// The job writes it.
    Output,
    /// An event of the dataset itself gave its symlinks, and no lineage.
    Declared,
}

impl DatasetRole {
    /// The id of the type of the link from a job to such a dataset.
    pub fn link_type(self) -> &'static str {
        match self {
            Input => "reads-from",
            Output => "writes-to",
            Declared => "related",
        }
    }
}

/// An input or an output of a job.
#[derive(Debug, Clone, Default)]
pub struct Dataset {
    /// Its other names.
    pub symlinks: BTreeSet<Address>,
    /// When it was last in a run.
    pub last_seen: Timestamp,
    /// Whether a facet has said what it feeds, or what feeds it.
    pub(super) is_explained: bool,
    /// Whether it was in a run that had too many pairs to store each. All such inputs are taken to
    /// feed all such outputs.
    pub(super) is_in_bulk: bool,
}

/// One input's feeding one output.
#[derive(Debug, Clone, Default)]
pub struct Flow {
    /// Its column edges, under the producer's spelling of the columns. None if they are unknown.
    pub columns: BTreeSet<ColumnEdge>,
    /// When it was last in a run.
    pub last_seen: Timestamp,
    /// Whether a facet said so. If not, it is assumed, because a run had both ends.
    pub(super) is_stated: bool,
    /// The time of the event that its columns are from.
    pub(super) columns_time: Option<Timestamp>,
}

/// The datasets of a job, and the flows between them.
#[derive(Debug, Clone, Default)]
pub struct JobGraph {
    pub(super) datasets: BTreeMap<(DatasetRole, Address), Dataset>,
    /// By input and output.
    pub(super) flows: BTreeMap<(Address, Address), Flow>,
}

impl JobGraph {
    /// Each dataset, with its role and its address.
    pub fn datasets(&self) -> impl Iterator<Item = (DatasetRole, &Address, &Dataset)> {
        self.datasets.iter().map(|((role, address), dataset)| (*role, address, dataset))
    }

    /// The datasets in one role.
    pub fn datasets_in(&self, role: DatasetRole) -> impl Iterator<Item = (&Address, &Dataset)> {
        let least = Address::Uuid(String::new());
        let own =
            self.datasets.range((role, least)..).take_while(move |((own, _), _)| *own == role);
        own.map(|((_, address), dataset)| (address, dataset))
    }

    /// The dataset that has a role and an address.
    pub fn dataset(&self, role: DatasetRole, address: &Address) -> Option<&Dataset> {
        self.datasets.get(&(role, address.clone()))
    }

    /// The flows out of an input or into an output, each after the dataset at its other end.
    pub fn flows_of(
        &self,
        role: DatasetRole,
        address: &Address,
    ) -> Vec<(DatasetRole, &Address, Flow)> {
        let Some(near) = self.dataset(role, address) else { return Vec::new() };
        let far_role = match role {
            Input => Output,
            Output => Input,
            Declared => return Vec::new(),
        };
        let mut flows = Vec::new();
        for (far_address, far) in self.datasets_in(far_role) {
            let (input, output) =
                if role == Input { (address, far_address) } else { (far_address, address) };
            let stored = self.flows.get(&(input.clone(), output.clone())).cloned();
            let in_bulk = (near.is_in_bulk && far.is_in_bulk && may_be_assumed(near, far))
                .then(|| Flow { last_seen: near.last_seen.min(far.last_seen), ..Flow::default() });
            flows.extend(stored.or(in_bulk).map(|flow| (far_role, far_address, flow)));
        }
        flows
    }

    /// The symlinks of one of its datasets. `None` if it has no such dataset.
    pub fn symlinks(&self, address: &Address) -> Option<BTreeSet<Address>> {
        let in_roles = [Input, Output, Declared].map(|role| self.dataset(role, address));
        let mut datasets = in_roles.into_iter().flatten().peekable();
        datasets.peek()?;
        Some(datasets.flat_map(|dataset| dataset.symlinks.iter().cloned()).collect())
    }

    /// Gives one of its datasets more symlinks. Says whether any was new.
    pub fn add_symlinks(&mut self, address: &Address, symlinks: &BTreeSet<Address>) -> bool {
        let mut is_changed = false;
        for role in [Input, Output, Declared] {
            let Some(dataset) = self.datasets.get_mut(&(role, address.clone())) else { continue };
            for symlink in symlinks {
                if dataset.symlinks.len() < SYMLINKS_PER_DATASET {
                    is_changed |= dataset.symlinks.insert(symlink.clone());
                }
            }
        }
        is_changed
    }

    /// Takes in an event. `run` has all that the event's run has named so far.
    pub(super) fn add(&mut self, time: Timestamp, observed: &Observed, run: &JobRun) {
        let seen = run.summary.update_time;
        let is_bulk = run.all(Input).count() * run.all(Output).count() > PAIRS_STORED;
        for key in &run.datasets {
            let mut symlinks = self.symlinks(&key.1).unwrap_or_default();
            symlinks.extend(observed.symlinks.get(&key.1).into_iter().flatten().cloned());
            let dataset = self.datasets.entry(key.clone()).or_default();
            dataset.last_seen = dataset.last_seen.max(seen);
            dataset.is_in_bulk |= is_bulk;
            dataset.is_explained |=
                run.is_explicit || observed.datasets.get(key) == Some(&Mention::Explained);
            self.add_symlinks(&key.1, &symlinks);
        }
        for (ends, columns) in &observed.stated {
            let flow = self.flows.entry(ends.clone()).or_default();
            flow.is_stated = true;
            flow.last_seen = flow.last_seen.max(seen);
            flow.set_columns(time, columns);
        }
        if !is_bulk {
            self.assume_flows(run);
        }
        // An input that the output's facet leaves out no longer gives it any column.
        for ((input, output), flow) in &mut self.flows {
            if observed.with_columns.contains(output)
                && observed.datasets.contains_key(&(Input, input.clone()))
            {
                flow.set_columns(time, &BTreeSet::new());
            }
        }
        self.drop_unfounded_flows();
    }

    /// Each input of a run is taken to feed each of its outputs, until facets say otherwise.
    fn assume_flows(&mut self, run: &JobRun) {
        let outputs: Vec<&Address> = run.all(Output).collect();
        for input in run.all(Input) {
            for output in &outputs {
                let flow = self.flows.entry((input.clone(), (*output).clone())).or_default();
                // A stated flow is not confirmed by a run whose own facet leaves it out.
                if !(flow.is_stated && run.is_explicit) {
                    flow.last_seen = flow.last_seen.max(run.summary.update_time);
                }
            }
        }
    }

    /// Drops the flows that have lost an end, and the assumed ones that facets contradict.
    fn drop_unfounded_flows(&mut self) {
        self.flows.retain(|(input, output), flow| {
            let input = self.datasets.get(&(Input, input.clone()));
            let output = self.datasets.get(&(Output, output.clone()));
            input.zip(output).is_some_and(|(a, b)| flow.is_stated || may_be_assumed(a, b))
        });
    }

    /// Drops what was last seen before a time. Says whether there was any.
    pub(super) fn forget_before(&mut self, time: Timestamp) -> bool {
        let count = self.datasets.len() + self.flows.len();
        self.datasets.retain(|_, dataset| dataset.last_seen >= time);
        self.flows.retain(|_, flow| flow.last_seen >= time);
        self.drop_unfounded_flows();
        self.datasets.len() + self.flows.len() < count
    }

    /// Makes a graph that has outgrown its entry fit again. What was seen longest ago goes first,
    /// and then the columns of the flows that have the most.
    pub(super) fn trim(&mut self) -> Result<(), Invalid> {
        while self.size() > GRAPH_BYTES {
            let of_datasets = self.datasets.values().map(|dataset| dataset.last_seen);
            let of_flows = self.flows.values().map(|flow| flow.last_seen);
            let times = BTreeSet::from_iter(of_datasets.chain(of_flows));
            let Some(time) = times.iter().nth(times.len().div_ceil(10)) else { break };
            self.forget_before(*time);
        }
        let mut size = self.size();
        let mut flows: Vec<&mut Flow> = self.flows.values_mut().collect();
        flows.sort_by_key(|flow| flow.columns.len());
        while size > GRAPH_BYTES {
            let widest = flows.pop().ok_or_else(too_large)?;
            size -= widest.size_of_columns();
            widest.columns.clear();
        }
        Ok(())
    }

    fn size(&self) -> usize {
        let of_names = self.links().map(|link| link.target.to_string().len() + BYTES_PER_NAME);
        let of_flows = self.flows.values().map(|flow| flow.size_of_columns() + BYTES_PER_FLOW);
        of_names.chain(of_flows).sum()
    }

    /// The job's links: one to each name of each dataset.
    pub(super) fn links(&self) -> impl Iterator<Item = AddressLink> {
        let names = self.datasets().flat_map(|(role, address, dataset)| {
            [address].into_iter().chain(&dataset.symlinks).map(move |name| (role, name))
        });
        BTreeSet::from_iter(names).into_iter().map(|(role, name)| AddressLink {
            link_type: role.link_type().into(),
            column: ColumnPath::default(),
            target: name.clone(),
            target_column: ColumnPath::default(),
            aspects: LinkAspects::new(),
        })
    }
}

/// If facets account for both datasets and do not pair them, the one does not feed the other.
fn may_be_assumed(one: &Dataset, other: &Dataset) -> bool {
    !(one.is_explained && other.is_explained)
}

pub(super) fn too_large() -> Invalid {
    Invalid::new("inputs and outputs: the run's datasets and edges are more than a job can hold")
}

impl Flow {
    fn size_of_columns(&self) -> usize {
        let names = self.columns.iter().flat_map(|edge| [&edge.from, &edge.to]);
        names.map(|name| name.as_str().len()).sum::<usize>()
            + self.columns.len() * BYTES_PER_COLUMN_EDGE
    }

    /// A newer facet replaces an older one's columns. Those of one time add up.
    fn set_columns(&mut self, time: Timestamp, columns: &BTreeSet<ColumnEdge>) {
        if self.columns_time < Some(time) {
            self.columns_time = Some(time);
            self.columns.clear();
        }
        if self.columns_time == Some(time) {
            self.columns.extend(columns.iter().cloned());
        }
    }
}
