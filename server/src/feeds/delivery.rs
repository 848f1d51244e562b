//! One feed's thread. Its cursor moves only once the receiver has taken all that lies before.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use tributary_catalog::{Catalog, ChangeEvent, Error, Lock, Since};
use tributary_model::Cancel;

use super::{Courier, FeedTarget, Health, Kept, POLL, Plan, lease_name, pubsub, webhook};
use crate::daemon::{Current, Daemon};
use crate::{Setup, lock};

const BATCH: usize = 500;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A feed that wants none of a long run's changes stores its cursor no more often than this.
const REST: Duration = Duration::from_millis(500);
/// A change of the configuration is not in the log.
const RECHECK: Duration = Duration::from_secs(2);

/// One request to a receiver.
pub(super) struct Message {
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) body: Vec<u8>,
}

struct Failure(String);

impl<E: std::fmt::Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

struct Delivery<'a> {
    daemon: &'a Daemon,
    health: &'a Arc<Mutex<Health>>,
    lease: Option<Lock>,
    setup: Arc<dyn Setup>,
    /// It is made anew after a failure, with the secrets as they are then.
    courier: Option<(FeedTarget, Courier)>,
    batch: usize,
}

/// Delivers until the feed is deleted, or the daemon stops.
pub(super) fn run(daemon: &Daemon, name: &str, uid: &str, health: &Arc<Mutex<Health>>) {
    let mut delivery = Delivery {
        daemon,
        health,
        setup: daemon.setup(),
        lease: None,
        courier: None,
        batch: BATCH,
    };
    let (mut wait, mut tried) = (FIRST_WAIT, None);
    while !daemon.stopping.is_asked() {
        let outcome = match delivery.lease(uid).and_then(|fenced| Ok((fenced, read(daemon, name)?)))
        {
            Ok((Some(fenced), Some(feed))) if feed.uid == uid => {
                tried = Some(feed.update_time);
                delivery.round(&feed, &fenced)
            }
            Ok((None, Some(feed))) if feed.uid == uid => {
                std::thread::sleep(REST);
                continue;
            }
            Ok(_) => return,
            Err(error) => Err(error.into()),
        };
        match outcome {
            Err(_) if daemon.stopping.is_asked() => {}
            Err(Failure(error)) => {
                lock(health).failures += 1;
                if lock(health).error.replace(error.clone()).as_ref() != Some(&error) {
                    tracing::warn!(feed = name, error, "a feed can't deliver, and will try again");
                }
                delivery.courier = None;
                delivery.back_off(wait, || {
                    read(daemon, name).is_ok_and(|feed| feed.map(|it| it.update_time) != tried)
                });
                wait = LONGEST_WAIT.min(2 * wait);
            }
            Ok(cursor) => {
                if lock(health).error.take().is_some() {
                    tracing::info!(feed = name, "a feed delivers again");
                }
                wait = FIRST_WAIT;
                daemon.await_change(cursor, RECHECK);
            }
        }
    }
}

fn read(daemon: &Daemon, name: &str) -> Result<Option<Kept>, Error> {
    daemon.catalog.read()?.document(name)
}

impl Delivery<'_> {
    /// The catalog under the feed's lease, if it is this daemon's to deliver.
    fn lease(&mut self, uid: &str) -> Result<Option<Catalog>, Error> {
        let (catalog, name) = (&self.daemon.catalog, lease_name(uid));
        let falls_here = catalog.falls_here(&name)?;
        self.lease.take_if(|lease| !falls_here || lease.is_lost());
        if falls_here && self.lease.is_none() {
            self.lease = catalog.lease(&name)?;
            let health = self.health.clone();
            catalog.attend(&name, Cancel::default(), move || json!(*lock(&health)).to_string());
        }
        lock(self.health).is_here = self.lease.is_some();
        Ok(self.lease.as_ref().map(|lease| catalog.under(lease)))
    }

    /// Delivers one page of the log, and gives the cursor that more would come after.
    fn round(&mut self, feed: &Kept, fenced: &Catalog) -> Result<i64, Failure> {
        let current = self.daemon.current();
        if !Arc::ptr_eq(&current.setup, &self.setup) {
            (self.setup, self.courier, self.batch) = (current.setup.clone(), None, BATCH);
        }
        let Some(Plan { target, filter }) = feed.plan(self.setup.settings()) else {
            return Ok(i64::MAX);
        };
        let catalog = self.as_owner(feed, &current)?;
        let page = catalog.read()?.changes(Since::After(feed.cursor), &filter, None, self.batch)?;
        for change in &page.unreadable {
            tracing::warn!(feed = feed.name, change, "a damaged change was passed over");
        }
        if !page.changes.is_empty() {
            if !self.send(feed, target, &page.changes)? {
                return Ok(feed.cursor);
            }
            let mut health = lock(self.health);
            health.events += page.changes.len() as u64;
            health.last_delivery = Some(Timestamp::now());
        }
        if page.cursor != feed.cursor {
            let (read, cursor) = ((feed.uid.clone(), feed.update_time), page.cursor);
            // Someone may have moved the cursor meanwhile, or changed what the feed is for.
            fenced.amend(&feed.name, move |stored: &mut Kept| {
                if (&stored.uid, stored.update_time) == (&read.0, read.1) {
                    stored.cursor = cursor;
                }
            })?;
            if page.changes.is_empty() && !page.more {
                std::thread::sleep(REST);
            }
        }
        Ok(page.cursor)
    }

    fn as_owner(&self, feed: &Kept, current: &Current) -> Result<Catalog, Error> {
        if feed.own.is_none() || current.gate.is_open() {
            return Ok(self.daemon.catalog.clone());
        }
        let owner = feed.owner.as_ref().and_then(|name| current.gate.caller(name));
        owner.map(|owner| self.daemon.catalog.acting_as(owner)).ok_or_else(|| {
            Error::Denied(
                "its owner is no principal; whoever gives it another receiver becomes that".into(),
            )
        })
    }

    /// Gives `false` if the receiver wants fewer at once.
    fn send(
        &mut self,
        feed: &Kept,
        target: FeedTarget,
        changes: &[ChangeEvent],
    ) -> Result<bool, Failure> {
        let (target, courier) = match self.courier.take().filter(|(known, _)| *known == target) {
            Some(known) => self.courier.insert(known),
            None => {
                let declared = feed.own.is_none().then_some(&*feed.name);
                let courier = self.setup.courier(declared, &target)?;
                self.courier.insert((target, courier))
            }
        };
        let messages = match target {
            FeedTarget::Webhook(_) => vec![webhook::message(feed, courier.key.as_ref(), changes)?],
            FeedTarget::Topic(_) => pubsub::messages(&feed.name, changes),
        };
        for Message { mut headers, body } in messages {
            headers.push(("content-type", "application/json".into()));
            let (status, answer) = (courier.post)(headers, &body, &self.daemon.stopping)?;
            match (status, &*target) {
                (200..300, _) => {}
                (413, _) if changes.len() > 1 => {
                    self.batch = changes.len() / 2;
                    return Ok(false);
                }
                (300..400, _) => {
                    Err(format!("the receiver redirects ({status}); give its own URL"))?
                }
                (_, FeedTarget::Webhook(_)) => Err(format!("the receiver answered {status}"))?,
                (_, FeedTarget::Topic(_)) => {
                    let why = pubsub::reason(&answer).map(|why| format!(": {why}"));
                    Err(format!("Pub/Sub answered {status}{}", why.unwrap_or_default()))?
                }
            }
        }
        Ok(true)
    }

    /// Waits so long, unless something changes that may mend the feed.
    fn back_off(&self, wait: Duration, has_changed: impl Fn() -> bool) {
        let began = Instant::now();
        while began.elapsed() < wait
            && !self.daemon.stopping.is_asked()
            && !has_changed()
            && Arc::ptr_eq(&self.setup, &self.daemon.setup())
        {
            std::thread::sleep(POLL);
        }
    }
}
