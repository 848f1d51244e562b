//! The metrics that a daemon counts as things happen.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde_json::json;
use tributary_catalog::RunReport;

use super::Daemon;

type Labels<const N: usize> = [(&'static str, String); N];

pub(crate) struct Metrics {
    runs: Family<Labels<2>, Counter>,
    run_seconds: Family<Labels<1>, Histogram>,
    entries: Family<Labels<2>, Counter>,
    requests: Family<Labels<2>, Histogram>,
    pub(crate) configuration_is_good: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let configuration_is_good = Gauge::default();
        configuration_is_good.set(1);
        Self {
            runs: Family::default(),
            run_seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.25, 4.0, 8))
            }),
            entries: Family::default(),
            requests: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.000_25, 2.0, 16))
            }),
            configuration_is_good,
        }
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        registry.register("sync_runs", "Syncs that have ended", self.runs.clone());
        registry.register("sync_duration_seconds", "How long syncs took", self.run_seconds.clone());
        registry.register("sync_entries", "Entries that syncs changed", self.entries.clone());
        let requests = self.requests.clone();
        registry.register("request_duration_seconds", "How long requests took", requests);
        registry.register(
            "configuration_ok",
            "Whether the configuration could be used when it was last read",
            self.configuration_is_good.clone(),
        );
    }

    pub(super) fn count_run(&self, run: &RunReport) {
        let source = ("source", run.source.to_string());
        let entries = &run.entries;
        self.runs
            .get_or_create(&[
                source.clone(),
                ("status", json!(run.status).as_str().unwrap_or_default().into()),
            ])
            .inc();
        for (change, count) in [
            ("created", entries.created),
            ("updated", entries.updated),
            ("renamed", entries.renamed),
            ("removed", entries.removed),
        ] {
            self.entries.get_or_create(&[source.clone(), ("change", change.into())]).inc_by(count);
        }
        let took = run.end_time.unwrap_or(run.start_time).duration_since(run.start_time);
        self.run_seconds.get_or_create(&[source]).observe(took.as_secs_f64());
    }
}

impl Daemon {
    /// Counts a request that has been answered with this HTTP status.
    pub fn count_request(&self, method: &str, code: u16, took: Duration) {
        let labels = [("method", method.into()), ("code", code.to_string())];
        self.metrics.requests.get_or_create(&labels).observe(took.as_secs_f64());
    }
}
