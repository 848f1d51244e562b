//! Starting what is due. What ran when is read from the store, so a restart forgets nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tributary_catalog::{Error, Expired, Found, Horizons, Reader, source_lease};
use tributary_model::{GroupName, SourceName};
use tributary_scan::Report;

use super::Daemon;
use super::reload::Watcher;
use crate::http::Result;
use crate::{ScanOrder, Schedule, Setup, SourceSettings, SyncOrder, api, lock};

const TICK: Duration = Duration::from_millis(100);
const WATCH: Duration = Duration::from_millis(500);
/// A time that was worked out is trusted for so long: a command may sync a source meanwhile.
const RECHECK: Duration = Duration::from_secs(60);
const ABANDONED: Duration = Duration::from_secs(5);
const AFTER_FAILED_INSIGHTS: Duration = Duration::from_secs(300);

/// Each has its own thread, as applying a configuration may wait for the store.
pub(super) fn start(daemon: &Arc<Daemon>, mut watcher: Watcher) {
    let watched = daemon.clone();
    std::thread::spawn(move || {
        while !watched.stopping.is_asked() {
            std::thread::sleep(WATCH);
            watcher.look(&watched);
        }
    });
    let mut clock = Clock {
        daemon: daemon.clone(),
        setup: daemon.setup(),
        asleep: HashMap::new(),
        leased: HashSet::new(),
    };
    std::thread::spawn(move || {
        while !clock.daemon.stopping.is_asked() {
            if let Err(status) = clock.tick() {
                tracing::error!(error = status.message, "nothing can be scheduled");
                std::thread::sleep(10 * WATCH);
            }
            std::thread::sleep(TICK);
        }
    });
}

#[derive(PartialEq, Eq, Hash)]
enum Duty {
    Sync(SourceName),
    Insights(SourceName),
    Scans,
    Retention,
    /// Seeing which sources other processes have.
    Leases,
    /// Ending the jobs of daemons that have died.
    Abandoned,
}

struct Clock {
    daemon: Arc<Daemon>,
    setup: Arc<dyn Setup>,
    /// The times before which a duty need not be looked at. Setting the system's clock back does
    /// not put them off.
    asleep: HashMap<Duty, Instant>,
    /// The leases on sources, as they were last seen.
    leased: HashSet<String>,
}

impl SourceSettings {
    /// When its next sync is due, if it has a schedule.
    pub(crate) fn due(
        &self,
        reader: &Reader,
        source: &SourceName,
    ) -> std::result::Result<Option<Timestamp>, Error> {
        let Some(schedule) = self.schedule.as_ref().filter(|_| self.enabled) else {
            return Ok(None);
        };
        let runs = reader
            .group_of(source)
            .map(|_| reader.runs(Some(source), None, Schedule::RUNS_CONSIDERED));
        Ok(schedule.due(&runs.transpose()?.unwrap_or_default()))
    }
}

fn after(wait: Duration) -> Timestamp {
    Timestamp::now().checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// The wait until a time, or `longest` if that is shorter or there is no time.
fn wait_until(time: Option<Timestamp>, longest: Duration) -> Duration {
    let wait =
        time.map(|time| time.duration_since(Timestamp::now()).try_into().unwrap_or_default());
    wait.map_or(longest, |wait| longest.min(wait))
}

impl Clock {
    fn tick(&mut self) -> Result<()> {
        let setup = self.daemon.setup();
        if !Arc::ptr_eq(&setup, &self.setup) {
            (self.setup, self.asleep) = (setup.clone(), HashMap::new());
        }
        if self.daemon.catalog.is_shared() {
            self.watch_others()?;
        }
        self.syncs(&setup)?;
        for (name, source) in &setup.settings().sources {
            self.insights(name, source)?;
        }
        if self.daemon.scans_changed.swap(false, Ordering::Relaxed) || self.is_awake(&Duty::Scans) {
            let next = api::run_due_scans(&self.daemon)?;
            self.sleep(Duty::Scans, next);
        }
        self.refresh();
        self.expire();
        Ok(())
    }

    fn is_awake(&self, duty: &Duty) -> bool {
        self.asleep.get(duty).is_none_or(|until| *until <= Instant::now())
    }

    fn sleep(&mut self, duty: Duty, until: Option<Timestamp>) {
        self.asleep.insert(duty, Instant::now() + wait_until(until, RECHECK));
    }

    fn watch_others(&mut self) -> Result<()> {
        if self.is_awake(&Duty::Leases) {
            self.leased =
                self.daemon.catalog.leased("")?.into_iter().map(|lease| lease.name).collect();
            self.sleep(Duty::Leases, Some(after(WATCH)));
        }
        if self.is_awake(&Duty::Abandoned) {
            self.sleep(Duty::Abandoned, Some(after(ABANDONED)));
            // After a long time out of reach, the others have forgotten this daemon.
            if lock(&self.daemon.claim).is_lost() {
                *lock(&self.daemon.claim) = self.daemon.catalog.claim()?;
            }
            if let Ok(task) = self.daemon.task("abandoned jobs") {
                std::thread::spawn(move || {
                    if let Err(status) = api::fail_abandoned(&task.daemon) {
                        tracing::warn!(error = status.message, "abandoned jobs can't be ended");
                    }
                });
            }
        }
        Ok(())
    }

    fn syncs(&mut self, setup: &Arc<dyn Setup>) -> Result<()> {
        let (settings, mut due) = (setup.settings(), Vec::new());
        let room = settings.concurrency.saturating_sub(self.daemon.syncs.count());
        for (name, source) in &settings.sources {
            let duty = Duty::Sync(name.clone());
            if self.daemon.syncs.of(name).is_some() || self.leased.contains(&source_lease(name)) {
                self.sleep(duty, Some(after(TICK)));
            } else if room > 0 && self.is_awake(&duty) {
                let reader = self.daemon.catalog.read()?;
                match source.due(&reader, name)? {
                    Some(time) if time <= Timestamp::now() => {
                        let last = reader
                            .group_of(name)
                            .map(|_| reader.runs(Some(name), None, 1))
                            .transpose()?;
                        due.push((
                            time,
                            name,
                            last.and_then(|mut runs| runs.pop()).map_or(0, |run| run.id),
                        ));
                    }
                    later => self.sleep(duty, later),
                }
            }
        }
        due.sort();
        // Where daemons share a store, each takes one at a time, so that the others get their share.
        let shared = self.daemon.catalog.is_shared();
        for (_, name, last) in due.into_iter().take(if shared { room.min(1) } else { room }) {
            let order = SyncOrder { after_run: Some(last), ..SyncOrder::default() };
            let started = self.daemon.start_sync(setup.clone(), name, order);
            // One that leaves no run, as when a command holds the source, would be due again at once.
            if started.is_ok_and(|sync| sync.id.wait().is_err()) {
                self.sleep(
                    Duty::Sync(name.clone()),
                    Some(after(if shared { WATCH } else { 10 * WATCH })),
                );
            }
        }
        Ok(())
    }

    fn insights(&mut self, name: &SourceName, source: &SourceSettings) -> Result<()> {
        let duty = Duty::Insights(name.clone());
        let Some(schedule) =
            source.insights.as_ref().filter(|_| source.enabled && self.is_awake(&duty))
        else {
            return Ok(());
        };
        let reader = self.daemon.catalog.read()?;
        if reader.group_of(name) != Some(&source.group) || reader.last_good_run(name)?.is_none() {
            self.sleep(duty, Some(after(WATCH)));
            return Ok(());
        }
        let (now, group) = (Timestamp::now(), source.group.clone());
        let due = reader.last_scan(&group)?.map_or(Some(now), |last| schedule.next_after(last));
        if due.is_none_or(|due| due > now) {
            self.sleep(duty, due);
            return Ok(());
        }
        // If it fails, it is still due when this time comes.
        self.asleep.insert(
            duty,
            Instant::now() + wait_until(schedule.next_after(now), AFTER_FAILED_INSIGHTS),
        );
        if let Ok(task) = self.daemon.task(&format!("insights of {group}")) {
            task.spawn(group.to_string(), move |task| {
                let order = ScanOrder::new(Some(group.short().into()), task.shared.cancel.clone());
                log(
                    &group,
                    task.daemon
                        .setup()
                        .scan(&task.catalog, &Found::Group(group.clone()), order)
                        .map(Some),
                );
                Ok(())
            });
        }
        Ok(())
    }

    fn refresh(&self) {
        lock(&self.daemon.tasks.outdated).retain(|group| {
            let (Ok(task), group) =
                (self.daemon.task(&format!("refresh of {group}")), group.clone())
            else {
                return true;
            };
            task.spawn(group.to_string(), move |task| {
                log(
                    &group,
                    task.daemon.setup().refresh(&task.catalog, &group, &task.shared.cancel),
                );
                Ok(())
            });
            false
        });
    }

    fn expire(&mut self) {
        if !self.is_awake(&Duty::Retention) {
            return;
        }
        let retention = self.setup.settings().retention;
        let kept = [retention.runs, retention.removed_entries, retention.changes];
        let shortest = kept.into_iter().flatten().fold(retention.jobs, Duration::min);
        self.asleep.insert(
            Duty::Retention,
            Instant::now() + (shortest / 10).clamp(WATCH, Duration::from_hours(1)),
        );
        let Ok(task) = self.daemon.task("retention") else { return };
        task.spawn("retention".into(), move |task| {
            let [runs, removed_entries, changes] =
                kept.map(|age| Timestamp::now().checked_sub(age?).ok());
            let undelivered = task.daemon.undelivered()?;
            let horizons = Horizons { runs, removed_entries, changes, undelivered };
            let expired = task.daemon.catalog.expire(horizons)?;
            if expired != Expired::default() {
                tracing::info!(
                    expired.runs,
                    expired.removed_entries,
                    expired.changes,
                    expired.documents,
                    "erased what was past its retention"
                );
            }
            Ok(())
        });
    }
}

fn log(group: &GroupName, outcome: std::result::Result<Option<Report>, String>) {
    let group = group.short();
    match outcome {
        Ok(None) => {}
        Ok(Some(report)) => {
            report
                .warnings
                .iter()
                .for_each(|warning| tracing::warn!(group, warning, "insights have a warning"));
            tracing::info!(
                group,
                entries = report.published.map(|changes| changes.entries),
                "published insights"
            );
        }
        Err(error) => tracing::warn!(group, error, "insights failed"),
    }
}
