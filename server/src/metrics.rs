//! What the daemon tells Prometheus.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde_json::json;
use tributary_catalog::{Error, Reader, RunReport, unless_future};

use crate::daemon::Daemon;
use crate::feeds::Kept;

type Labels<const N: usize> = [(&'static str, String); N];
type Seconds = Family<Labels<1>, Gauge<f64, AtomicU64>>;

/// What is counted as it happens. The rest is read from the store when it is asked for.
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

    pub(crate) fn count_request(&self, method: &str, code: u16, took: Duration) {
        self.requests
            .get_or_create(&[("method", method.into()), ("code", code.to_string())])
            .observe(took.as_secs_f64());
    }

    pub(crate) fn count_run(&self, run: &RunReport) {
        let (source, entries) = (("source", run.source.to_string()), &run.entries);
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
    /// All of them, as OpenMetrics text.
    pub(crate) fn scrape(&self) -> Result<String, Error> {
        let (own, reader, ages) = (&self.metrics, self.catalog.read()?, Seconds::default());
        for source in self
            .setup()
            .settings()
            .sources
            .iter()
            .filter(|(_, source)| source.enabled)
            .map(|(name, _)| name)
        {
            let good = reader
                .group_of(source)
                .map(|_| reader.last_good_run(source))
                .transpose()?
                .flatten();
            let age = good
                .and_then(|run| unless_future(run.end_time?))
                .map(|end| Timestamp::now().duration_since(end).as_secs_f64());
            // One that never succeeded must set off the same alert.
            ages.get_or_create(&[("source", source.to_string())]).set(age.unwrap_or(f64::INFINITY));
        }
        let (changes, syncs): (Counter, Gauge) = Default::default();
        changes.inc_by(reader.last_sequence()?.unsigned_abs());
        syncs.set(self.syncs.count() as i64);
        let mut registry = Registry::with_prefix("tributary");
        registry.register("sync_runs", "Syncs that have ended", own.runs.clone());
        registry.register("sync_duration_seconds", "How long syncs took", own.run_seconds.clone());
        registry.register("sync_entries", "Entries that syncs changed", own.entries.clone());
        registry.register("syncs_running", "Syncs that run, or wait for their turn", syncs);
        registry.register(
            "last_good_sync_age_seconds",
            "Time since a source's last sync that succeeded, in whole or in part",
            ages,
        );
        registry.register("changes", "Changes to the catalog, by anyone", changes);
        registry.register(
            "request_duration_seconds",
            "How long requests took",
            own.requests.clone(),
        );
        registry.register(
            "configuration_ok",
            "Whether the configuration could be used when it was last read",
            own.configuration_is_good.clone(),
        );
        self.scrape_feeds(&reader, &mut registry)?;
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .expect("a string takes any text");
        Ok(text)
    }

    fn scrape_feeds(&self, reader: &Reader, registry: &mut Registry) -> Result<(), Error> {
        let [events, failures] = <[Family<Labels<1>, Counter>; 2]>::default();
        let (backlogs, lags) = (Family::<Labels<1>, Gauge>::default(), Seconds::default());
        let setup = self.setup();
        for feed in Kept::all(reader)?.iter().filter(|it| it.plan(setup.settings()).is_some()) {
            let (label, health) = ([("feed", feed.name.clone())], self.feeds.health(feed));
            events.get_or_create(&label).inc_by(health.events);
            failures.get_or_create(&label).inc_by(health.failures);
            backlogs.get_or_create(&label).set((reader.last_sequence()? - feed.cursor).max(0));
            let lag = reader.time_after(feed.cursor)?.map(|time| {
                let age = unless_future(time).map(|time| Timestamp::now().duration_since(time));
                age.map_or(f64::INFINITY, |age| age.as_secs_f64())
            });
            lags.get_or_create(&label).set(lag.unwrap_or(0.0));
        }
        registry.register("feed_events", "Changes that a feed delivered", events);
        registry.register("feed_failures", "Tries at delivery that failed", failures);
        registry.register("feed_backlog", "Changes past a feed's cursor", backlogs);
        registry.register("feed_lag_seconds", "The age of the oldest of those", lags);
        Ok(())
    }
}
