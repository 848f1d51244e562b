//! What a daemon tells Prometheus: its counters, and the figures that are read from the store.

use std::sync::atomic::AtomicU64;

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tributary_catalog::{Permission, Reader, Verb, unless_future};

use crate::daemon::Daemon;
use crate::error::Result;
use crate::feeds::Feed;
use crate::service::Service;

type Label = [(&'static str, String); 1];
type Seconds = Family<Label, Gauge<f64, AtomicU64>>;

impl Service {
    /// All metrics, as OpenMetrics text.
    pub fn metrics(&self) -> Result<String> {
        self.rights()?.require_anywhere(Permission::Metrics(Verb::Get))?;
        let daemon = self.daemon()?;
        let reader = daemon.catalog.read()?;
        let mut registry = Registry::with_prefix("tributary");
        daemon.metrics.register(&mut registry);
        register_sources(daemon, &reader, &mut registry)?;
        register_feeds(daemon, &reader, &mut registry)?;
        let changes: Counter = Counter::default();
        changes.inc_by(reader.last_sequence()?.unsigned_abs());
        registry.register("changes", "Changes to the catalog, by anyone", changes);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .expect("a string takes any text");
        Ok(text)
    }
}

/// An unknown time is infinitely long ago, so that it sets off the same alert as an old one.
fn seconds_since(time: Option<Timestamp>) -> f64 {
    let known = time.and_then(unless_future);
    known.map_or(f64::INFINITY, |time| Timestamp::now().duration_since(time).as_secs_f64())
}

fn register_sources(daemon: &Daemon, reader: &Reader, registry: &mut Registry) -> Result<()> {
    let ages = Seconds::default();
    for (name, _) in daemon.current().settings.sources.iter().filter(|(_, it)| it.is_enabled) {
        let good = if reader.group_of(name).is_some() { reader.last_good_run(name)? } else { None };
        let age = seconds_since(good.and_then(|run| run.end_time));
        ages.get_or_create(&[("source", name.to_string())]).set(age);
    }
    let running: Gauge = Gauge::default();
    running.set(daemon.syncs.count() as i64);
    registry.register("syncs_running", "Syncs that run, or wait for their turn", running);
    registry.register(
        "last_good_sync_age_seconds",
        "Time since a source's last sync that succeeded, in whole or in part",
        ages,
    );
    Ok(())
}

fn register_feeds(daemon: &Daemon, reader: &Reader, registry: &mut Registry) -> Result<()> {
    let events = Family::<Label, Counter>::default();
    let failures = Family::<Label, Counter>::default();
    let backlogs = Family::<Label, Gauge>::default();
    let lags = Seconds::default();
    for feed in Feed::in_force(reader, &daemon.current().settings)? {
        let label = [("feed", feed.name.clone())];
        let health = daemon.feeds.health(&feed.uid);
        events.get_or_create(&label).inc_by(health.events);
        failures.get_or_create(&label).inc_by(health.failures);
        backlogs.get_or_create(&label).set(feed.backlog(reader)?);
        let oldest = reader.time_after(feed.cursor)?;
        lags.get_or_create(&label).set(if oldest.is_some() { seconds_since(oldest) } else { 0.0 });
    }
    registry.register("feed_events", "Changes that a feed delivered", events);
    registry.register("feed_failures", "Tries at delivery that failed", failures);
    registry.register("feed_backlog", "Changes past a feed's cursor", backlogs);
    registry.register("feed_lag_seconds", "The age of the oldest of those", lags);
    Ok(())
}
