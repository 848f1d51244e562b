//! Having a unit's tables sampled, one after another.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use tributary_insights::{Namespace, Profiler, Table};
use tributary_model::{Cell, Extent, SampleRequest, SampleSink, TableStatistics, Verdict};

use crate::unit::Unit;
use crate::{Collector, Plan, Progress, Report, Sampling, Stage};

/// A wide table has fewer rows read, which bounds the memory of counting them.
const CELLS: usize = 10_000_000;
/// Beside the tables that a run is about, so many that they may join are read too.
const NEIGHBOURS: usize = 30;

struct Sampler {
    tables: Vec<Table>,
    waiting: VecDeque<usize>,
    current: Option<(usize, Profiler)>,
    outcomes: Vec<(usize, Result<(), String>)>,
    rows: u32,
    views: bool,
    percent: Option<f64>,
    progress: Progress,
}

impl SampleSink for Sampler {
    fn next_table(&mut self) -> Option<SampleRequest> {
        (self.progress)(
            Stage::Sampling,
            self.outcomes.len(),
            self.outcomes.len() + self.waiting.len(),
        );
        let at = self.waiting.pop_front()?;
        let table = &self.tables[at];
        self.current = Some((at, Profiler::new(table)));
        let columns = table.sample_columns();
        let share = self
            .percent
            .zip(table.estimated_rows())
            .map(|(percent, rows)| ((rows as f64 * percent / 100.0).ceil() as u32).max(1));
        Some(SampleRequest {
            id: table.name.id.clone(),
            rows: self
                .rows
                .min((CELLS / columns.len().max(1)) as u32)
                .min(share.unwrap_or(u32::MAX)),
            estimated_rows: table.estimated_rows(),
            foreign: self.views,
            columns,
        })
    }

    fn row(&mut self, cells: &mut dyn Iterator<Item = Option<Cell<'_>>>) {
        if let Some((_, profiler)) = &mut self.current {
            profiler.row(cells);
        }
    }

    fn statistics(&mut self, statistics: TableStatistics) {
        if let Some((_, profiler)) = &mut self.current {
            profiler.statistics(statistics);
        }
    }

    fn end_table(&mut self, outcome: Result<Extent, String>) {
        if let Some((at, profiler)) = self.current.take() {
            self.outcomes
                .push((at, outcome.map(|extent| self.tables[at].attach(profiler.finish(extent)))));
        }
    }
}

impl Unit {
    fn may_read(&self, at: usize, sampling: &Sampling) -> bool {
        at < self.inside
            && self.members[at].is_readable
            && (sampling.views || !self.members[at].is_view)
            && sampling.filter.verdict(&self.tables[at].name.id) == Verdict::Included
    }

    /// Notes the tables that should have a sample and have none, for a run that reads nothing.
    pub(crate) fn miss_samples(&mut self, sampling: &Sampling) {
        for at in 0..self.inside {
            self.members[at].unread = sampling.is_asked_for
                && self.may_read(at, sampling)
                && !self.tables[at].is_sampled();
        }
    }

    /// Gives `false` if the source failed, and is not worth asking again.
    pub(crate) fn sample(
        &mut self,
        collector: &dyn Collector,
        sampling: &Sampling,
        plan: &Plan<'_>,
        report: &mut Report,
    ) -> bool {
        let (mut wanted, profiling): (Vec<usize>, _) =
            (self.covered().collect(), plan.scope.profiling());
        if wanted.len() < self.inside && profiling.is_none() {
            let joins = Namespace::new(&self.tables, self.inside).infer(&[], &[]);
            let ends = joins.iter().map(|one| [one.source.table, one.target.table]);
            let near: BTreeSet<usize> = ends
                .filter(|ends| ends.iter().any(|end| self.members[*end].covered))
                .flatten()
                .collect();
            wanted.extend(
                near.into_iter()
                    .filter(|at| !self.members[*at].covered && !self.tables[*at].is_sampled())
                    .take(NEIGHBOURS),
            );
        }
        wanted.retain(|at| self.may_read(*at, sampling));
        if wanted.is_empty() {
            return true;
        }
        wanted.iter().for_each(|at| self.members[*at].unread = true);
        let sampler = Arc::new(Mutex::new(Sampler {
            tables: std::mem::take(&mut self.tables),
            waiting: wanted.into(),
            current: None,
            outcomes: Vec::new(),
            rows: sampling.rows.min(profiling.and_then(|only| only.rows).unwrap_or(u32::MAX)),
            percent: profiling.and_then(|only| only.percent),
            views: sampling.views,
            progress: plan.progress.clone(),
        }));
        let outcome = collector.sample(sampler.clone());
        let mut sampler = sampler.lock().unwrap_or_else(PoisonError::into_inner);
        self.tables = std::mem::take(&mut sampler.tables);
        let mut complain = |warning| {
            if sampling.is_asked_for { report.lack(warning) } else { report.warn(warning) }
        };
        for (at, outcome) in sampler.outcomes.drain(..) {
            self.members[at].unread = outcome.is_err();
            outcome.unwrap_or_else(|why| {
                complain(format!("{} can't be profiled: {why}", self.tables[at].name.dotted()))
            });
        }
        outcome.map_err(|why| complain(format!("profiling stopped: {why}"))).is_ok()
    }
}
