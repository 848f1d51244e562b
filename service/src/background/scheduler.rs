//! Starting what is due. What ran when is read from the store, so a restart forgets nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tributary_catalog::{Found, source_lease};
use tributary_model::SourceName;

use super::refreshing::{AFTER_FAILURE, Refresher, log_insights};
use super::{fail_abandoned, retention};
use crate::config::SourceSettings;
use crate::daemon::{Current, Daemon};
use crate::error::Result;
use crate::insights::{self, InsightsOrder};
use crate::mutex::lock;
use crate::scans;
use crate::sources::SyncOrder;

const TICK: Duration = Duration::from_millis(100);
/// How often the store is checked for what other processes have done.
const POLL: Duration = Duration::from_millis(500);
/// A time that was worked out is trusted for so long: a command may sync a source meanwhile.
const RECHECK: Duration = Duration::from_secs(60);
const AFTER_ERROR: Duration = Duration::from_secs(5);
const ABANDONED_POLL: Duration = Duration::from_secs(5);

pub(super) fn start(daemon: &Arc<Daemon>) {
    let mut scheduler = Scheduler {
        daemon: daemon.clone(),
        current: daemon.current(),
        asleep: HashMap::new(),
        leased: HashSet::new(),
        refresher: Refresher::default(),
    };
    std::thread::spawn(move || {
        while !scheduler.daemon.is_stopping() {
            if let Err(error) = scheduler.tick() {
                tracing::error!(error = error.to_string(), "nothing can be scheduled");
                std::thread::sleep(AFTER_ERROR);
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
    /// Seeing which sources other processes are syncing.
    Leases,
    /// Ending the jobs of daemons that have died.
    Abandoned,
}

struct Scheduler {
    daemon: Arc<Daemon>,
    current: Arc<Current>,
    /// The times before which a duty need not be looked at. Setting the system's clock back does
    /// not put them off.
    asleep: HashMap<Duty, Instant>,
    /// The leases, as they were last seen.
    leased: HashSet<String>,
    refresher: Refresher,
}

/// A source whose time has come. They sort by how long they have waited.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DueSync {
    since: Timestamp,
    source: SourceName,
    /// The number of its last run, or 0.
    last_run: i64,
}

/// The wait until a time, or `longest` if that is shorter or there is no time.
fn wait_until(time: Option<Timestamp>, longest: Duration) -> Duration {
    let wait =
        time.map(|time| time.duration_since(Timestamp::now()).try_into().unwrap_or_default());
    wait.map_or(longest, |wait| longest.min(wait))
}

impl Scheduler {
    fn tick(&mut self) -> Result<()> {
        let current = self.daemon.current();
        if !Arc::ptr_eq(&current.config, &self.current.config) {
            self.current = current.clone();
            self.asleep.clear();
            self.refresher = Refresher::default();
        }
        if self.daemon.catalog.is_shared() {
            self.watch_other_daemons()?;
        }
        self.start_syncs(&current)?;
        for (name, source) in &current.settings.sources {
            self.start_insights(name, source)?;
        }
        if self.daemon.scans_changed.swap(false, Ordering::Relaxed) || self.is_awake(&Duty::Scans) {
            let next = scans::start_due(&self.daemon)?;
            self.sleep(Duty::Scans, wait_until(next, RECHECK));
        }
        self.refresher.start_due(&self.daemon)?;
        if self.is_awake(&Duty::Retention) {
            let pause = retention::start(&self.daemon);
            self.sleep(Duty::Retention, pause);
        }
        Ok(())
    }

    fn is_awake(&self, duty: &Duty) -> bool {
        self.asleep.get(duty).is_none_or(|until| *until <= Instant::now())
    }

    fn sleep(&mut self, duty: Duty, wait: Duration) {
        self.asleep.insert(duty, Instant::now() + wait);
    }

    fn watch_other_daemons(&mut self) -> Result<()> {
        if self.is_awake(&Duty::Leases) {
            self.leased =
                self.daemon.catalog.live_leases("")?.into_iter().map(|it| it.name).collect();
            self.sleep(Duty::Leases, POLL);
        }
        if self.is_awake(&Duty::Abandoned) {
            self.sleep(Duty::Abandoned, ABANDONED_POLL);
            // After a long time out of reach, the others have forgotten this daemon.
            if lock(&self.daemon.membership).is_lost() {
                *lock(&self.daemon.membership) = self.daemon.catalog.register_daemon()?;
            }
            if let Ok(task) = self.daemon.new_task("abandoned jobs") {
                std::thread::spawn(move || {
                    if let Err(error) = fail_abandoned(&task.daemon) {
                        tracing::warn!(error = error.to_string(), "abandoned jobs can't be ended");
                    }
                });
            }
        }
        Ok(())
    }

    fn start_syncs(&mut self, current: &Current) -> Result<()> {
        let room = current.settings.concurrency.saturating_sub(self.daemon.syncs.count());
        let mut due = Vec::new();
        for (name, source) in &current.settings.sources {
            if self.daemon.syncs.of(name).is_some() || self.leased.contains(&source_lease(name)) {
                self.sleep(Duty::Sync(name.clone()), TICK);
            } else if room > 0 {
                due.extend(self.sync_if_due(name, source)?);
            }
        }
        due.sort();
        // Where daemons share a store, each takes one at a time, so that the others get their share.
        let is_shared = self.daemon.catalog.is_shared();
        due.truncate(if is_shared { room.min(1) } else { room });
        for DueSync { source, last_run, .. } in due {
            let order = SyncOrder { after_run: Some(last_run), ..SyncOrder::default() };
            let started = self.daemon.start_sync(&current.config, &source, order);
            // A sync stores no run if a command holds the source. Without a pause it would be due again at once.
            if started.is_ok_and(|sync| sync.run.wait().is_err()) {
                self.sleep(Duty::Sync(source), if is_shared { POLL } else { AFTER_ERROR });
            }
        }
        Ok(())
    }

    fn sync_if_due(
        &mut self,
        name: &SourceName,
        source: &SourceSettings,
    ) -> Result<Option<DueSync>> {
        let duty = Duty::Sync(name.clone());
        let schedule =
            source.schedule.as_ref().filter(|_| source.is_enabled && self.is_awake(&duty));
        let Some(schedule) = schedule else { return Ok(None) };
        let reader = self.daemon.catalog.read()?;
        let due = schedule.sync_due(&reader, name)?;
        let Some(since) = due.filter(|due| *due <= Timestamp::now()) else {
            self.sleep(duty, wait_until(due, RECHECK));
            return Ok(None);
        };
        let last = match reader.group_of(name) {
            Some(_) => reader.runs(Some(name), None, 1)?.pop(),
            None => None,
        };
        Ok(Some(DueSync { since, source: name.clone(), last_run: last.map_or(0, |run| run.id) }))
    }

    fn start_insights(&mut self, name: &SourceName, source: &SourceSettings) -> Result<()> {
        let duty = Duty::Insights(name.clone());
        let Some(schedule) = source.insights.as_ref().filter(|_| self.is_awake(&duty)) else {
            return Ok(());
        };
        let reader = self.daemon.catalog.read()?;
        let now = Timestamp::now();
        // A source that has moved to another project has its new group only after its next sync.
        let is_in_place = reader.group_of(name) == Some(&source.group);
        match schedule.insights_due(&reader, name)?.filter(|_| is_in_place) {
            None => self.sleep(duty, POLL),
            Some(due) if due > now => self.sleep(duty, wait_until(Some(due), RECHECK)),
            Some(_) => {
                // If it fails, it is still due when this time comes.
                self.sleep(duty, wait_until(schedule.next_after(now), AFTER_FAILURE));
                self.publish(source);
            }
        }
        Ok(())
    }

    fn publish(&self, source: &SourceSettings) {
        let group = source.group.clone();
        let Ok(task) = self.daemon.new_task(&format!("insights of {group}")) else { return };
        task.spawn(group.to_string(), move |task| {
            let order = InsightsOrder::unattended(&group, task.control.cancel.clone());
            let config = task.daemon.current().config.clone();
            let target = Found::Group(group.clone());
            log_insights(&group, insights::scan(&config, &task.catalog, &target, order));
            Ok(())
        });
    }
}
