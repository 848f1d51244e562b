//! The hops that jobs make: from what a job reads to what it writes.
//!
//! A dataset that is no entry, or none that the caller may read, is crossed to the next job that
//! names it. If nothing is found beyond a job, the job itself is the other end of the hop.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use jiff::Timestamp;
use tributary_model::{
    ColumnEdge, ColumnPath, DatasetRole, EdgeKind, Flow, LineageClaim, OriginKind,
};

use super::hops::{Hop, Side};
use super::loaded_jobs::{JobDataset, LoadedJobs};
use crate::data::key::Key;
use crate::error::Result;
use crate::read::reader::Reader;

/// The most jobs between two entries.
const LONGEST_CHAIN: usize = 8;
/// The most ways across datasets that are no entries, for one step of a walk.
const MOST_CROSSINGS: usize = 50_000;

/// A way from an entry through one or more jobs, to a dataset of the last of them.
#[derive(Clone)]
struct Route {
    start: Key,
    /// Each job, with the dataset by which the route leaves it.
    steps: Vec<JobDataset>,
    /// `None` if any of the jobs does not give its columns.
    columns: Option<BTreeSet<ColumnEdge>>,
    last_seen: Timestamp,
}

/// What some jobs say of two entries, before it is made into hops.
#[derive(Default)]
struct Claims(BTreeMap<(Key, Key, Key), LineageClaim>);

impl Side {
    /// What a dataset is to the jobs that are on this side of it.
    pub(super) fn role(self) -> DatasetRole {
        match self {
            Self::Up => DatasetRole::Output,
            Self::Down => DatasetRole::Input,
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

impl Reader {
    /// The hops that jobs make into some entries, or out of them. Of the jobs among those entries,
    /// the ones in `start` have a hop for each of their datasets.
    pub(super) fn job_hops(
        &self,
        entries: &[Key],
        side: Side,
        start: &HashSet<Key>,
    ) -> Result<Vec<Hop>> {
        let Some(mut jobs) = LoadedJobs::new(self) else { return Ok(Vec::new()) };
        let mut claims = Claims::default();
        let uses = jobs.datasets_at(entries, side.role())?;
        for (entry, dataset) in follow_uses(&mut jobs, uses, side, &mut claims)? {
            claims.add_job_as_end(&jobs, entry, &dataset, side);
        }

        // A job's own hops are those that the walks from its datasets would give it.
        let own = jobs.load_among(entries)?;
        let backwards = side.opposite();
        let datasets =
            Vec::from_iter(own.iter().flat_map(|job| jobs.datasets(*job, backwards.role())));
        let mut uses = Vec::new();
        let mut routes = Vec::new();
        for dataset in datasets {
            if start.contains(&dataset.job) {
                let last_seen = jobs.last_seen(&dataset);
                routes.push(Route {
                    start: dataset.job,
                    steps: vec![dataset],
                    columns: None,
                    last_seen,
                });
            } else {
                uses.extend(
                    jobs.entries(&dataset).into_iter().map(|entry| (entry, dataset.clone())),
                );
            }
        }
        follow(&mut jobs, routes, side, &mut claims)?;
        for (entry, dataset) in follow_uses(&mut jobs, uses, backwards, &mut Claims::default())? {
            claims.add_job_as_end(&jobs, entry, &dataset, backwards);
        }
        let hop =
            |((from, to, holder), claim)| Hop { from, to, holder, claim, is_of_one_column: false };
        Ok(claims.0.into_iter().map(hop).collect())
    }
}

/// Follows each entry through the job that has it as a dataset. Returns those that lead to no
/// other entry.
fn follow_uses(
    jobs: &mut LoadedJobs<'_>,
    mut uses: Vec<(Key, JobDataset)>,
    side: Side,
    claims: &mut Claims,
) -> Result<Vec<(Key, JobDataset)>> {
    let mut routes = Vec::new();
    for (entry, dataset) in &uses {
        routes.extend(jobs.flows(dataset).into_iter().map(|(far, flow)| Route {
            start: *entry,
            steps: vec![far],
            last_seen: flow.last_seen,
            columns: known_columns(flow),
        }));
    }
    let led_on = follow(jobs, routes, side, claims)?;
    uses.retain(|(entry, dataset)| !led_on.contains(&(*entry, dataset.job)));
    Ok(uses)
}

/// Takes routes on until they reach entries. Returns the start and the first job of each that
/// reached another entry than its start.
fn follow(
    jobs: &mut LoadedJobs<'_>,
    mut routes: Vec<Route>,
    side: Side,
    claims: &mut Claims,
) -> Result<HashSet<(Key, Key)>> {
    let mut led_on = HashSet::default();
    let mut crossings = 0;
    while !routes.is_empty() {
        let mut unfinished = Vec::new();
        for route in std::mem::take(&mut routes) {
            let entries = jobs.entries(route.end());
            for entry in &entries {
                claims.add(&route, *entry, side);
                led_on.extend((*entry != route.start).then_some((route.start, route.steps[0].job)));
            }
            if entries.is_empty() && route.steps.len() < LONGEST_CHAIN {
                unfinished.push(route);
            }
        }
        jobs.load_namesakes(unfinished.iter().map(Route::end))?;
        for route in unfinished {
            for near in jobs.namesakes(route.end(), side.role()) {
                for (far, flow) in jobs.flows(&near) {
                    if crossings < MOST_CROSSINGS && !route.steps.contains(&far) {
                        crossings += 1;
                        routes.push(route.extended(far, flow, side));
                    }
                }
            }
        }
    }
    Ok(led_on)
}

fn known_columns(flow: Flow) -> Option<BTreeSet<ColumnEdge>> {
    Some(flow.columns).filter(|columns| !columns.is_empty())
}

impl Route {
    fn end(&self) -> &JobDataset {
        self.steps.last().expect("a route goes through a job")
    }

    fn extended(&self, far: JobDataset, flow: Flow, side: Side) -> Self {
        let last_seen = self.last_seen.min(flow.last_seen);
        let columns =
            self.columns.as_ref().zip(known_columns(flow)).map(|(so_far, next)| match side {
                Side::Up => composed(&next, so_far),
                Side::Down => composed(so_far, &next),
            });
        Self { start: self.start, steps: [&self.steps[..], &[far]].concat(), columns, last_seen }
    }
}

/// The edges across a dataset, given those into it and those out of it.
fn composed(into: &BTreeSet<ColumnEdge>, out_of: &BTreeSet<ColumnEdge>) -> BTreeSet<ColumnEdge> {
    let folded = |column: &ColumnPath| column.as_str().to_lowercase();
    let mut by_column = BTreeMap::<String, Vec<&ColumnEdge>>::new();
    for edge in out_of {
        by_column.entry(folded(&edge.from)).or_default().push(edge);
    }
    let mut edges = BTreeSet::new();
    for first in into {
        if first.kind == EdgeKind::Indirect {
            edges.insert(first.clone());
        }
        edges.extend(by_column.get(&folded(&first.to)).into_iter().flatten().map(|second| {
            // The kinds are in the order of how much they change a value.
            let kind = first.kind.max(second.kind);
            ColumnEdge {
                from: first.from.clone(),
                kind,
                to: second.to.clone(),
                hides_values: false,
            }
        }));
    }
    edges
}

impl Claims {
    /// Each job on a route is an origin of the hop.
    fn add(&mut self, route: &Route, far: Key, side: Side) {
        let (from, to) = if side == Side::Up { (far, route.start) } else { (route.start, far) };
        for step in &route.steps {
            let claim = self.0.entry((from, to, step.job)).or_default();
            claim.origin = Some(OriginKind::Job);
            claim.last_seen = claim.last_seen.max(Some(route.last_seen));
            claim.partial |= route.columns.is_none();
            claim.columns.extend(route.columns.iter().flatten().cloned());
        }
    }

    /// The hop between an entry and the job that is on one side of it.
    fn add_job_as_end(
        &mut self,
        jobs: &LoadedJobs<'_>,
        entry: Key,
        dataset: &JobDataset,
        side: Side,
    ) {
        let last_seen = jobs.last_seen(dataset);
        let route = Route { start: entry, steps: vec![dataset.clone()], columns: None, last_seen };
        self.add(&route, dataset.job, side);
    }
}
