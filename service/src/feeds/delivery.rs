//! One feed's thread. Its cursor moves only once the receiver has taken all that lies before.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use tributary_catalog::{Catalog, ChangeEvent, Lock, Since};
use tributary_model::Cancel;
use tributary_net::Poster;

use super::message::Message;
use super::stored::Feed;
use super::{pubsub, webhook};
use crate::config::{Config, Receiver};
use crate::daemon::{Current, Daemon, FeedHealth};
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;
use crate::receiver::{FeedSettings, FeedTarget, SigningKey};

pub(super) const POLL: Duration = Duration::from_millis(100);
const BATCH: usize = 500;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A feed that wants none of a long run's changes stores its cursor no more often than this.
const REST: Duration = Duration::from_millis(500);
/// A change of the configuration is not in the log, so a feed also wakes this often.
const RECHECK: Duration = Duration::from_secs(2);

pub(super) fn lease_name(uid: &str) -> String {
    format!("feed {uid}")
}

/// The way to a receiver.
pub(super) struct Connection {
    poster: Poster,
    key: Option<SigningKey>,
}

impl Connection {
    pub(super) fn new(Receiver { url, auth, tls, key }: Receiver) -> Result<Self> {
        let poster = Poster::new(url, auth, tls).map_err(|why| Error::conflict(why.to_string()))?;
        Ok(Self { poster, key })
    }
}

struct Delivery<'a> {
    daemon: &'a Daemon,
    name: &'a str,
    uid: &'a str,
    health: &'a Arc<Mutex<FeedHealth>>,
    lease: Option<Lock>,
    config: Arc<Config>,
    /// It is made anew after a failure, with the secrets as they are then.
    connection: Option<(FeedTarget, Connection)>,
    batch: usize,
    /// The feed's update time at the last try.
    tried: Option<Timestamp>,
}

/// How one try at delivery ended, if it did not fail.
enum Step {
    /// There is nothing more to do until the log goes past this cursor.
    Reached(i64),
    /// Another daemon delivers the feed.
    Elsewhere,
    Deleted,
}

/// What a receiver made of a batch.
enum Sent {
    Taken,
    TooLarge,
}

/// Delivers until the feed is deleted, or the daemon stops.
pub(super) fn run(daemon: &Daemon, name: &str, uid: &str, health: &Arc<Mutex<FeedHealth>>) {
    let mut delivery = Delivery {
        daemon,
        name,
        uid,
        health,
        lease: None,
        config: daemon.current().config.clone(),
        connection: None,
        batch: BATCH,
        tried: None,
    };
    let mut wait = FIRST_WAIT;
    while !daemon.is_stopping() {
        match delivery.step() {
            Ok(Step::Deleted) => return,
            Ok(Step::Elsewhere) => std::thread::sleep(REST),
            Ok(Step::Reached(cursor)) => {
                if lock(health).error.take().is_some() {
                    tracing::info!(feed = name, "a feed delivers again");
                }
                wait = FIRST_WAIT;
                daemon.await_change(cursor, RECHECK);
            }
            Err(_) if daemon.is_stopping() => {}
            Err(error) => {
                delivery.note_failure(&error);
                delivery.back_off(wait);
                wait = LONGEST_WAIT.min(2 * wait);
            }
        }
    }
}

impl Delivery<'_> {
    fn read(&self) -> Result<Option<Feed>> {
        Ok(self.daemon.catalog.read()?.document(self.name)?)
    }

    fn step(&mut self) -> Result<Step> {
        let fenced = self.take_lease()?;
        let Some(feed) = self.read()?.filter(|feed| feed.uid == self.uid) else {
            return Ok(Step::Deleted);
        };
        let Some(fenced) = fenced else { return Ok(Step::Elsewhere) };
        self.tried = Some(feed.update_time);
        self.deliver_page(feed, &fenced).map(Step::Reached)
    }

    /// The catalog under the feed's lease, if it is this daemon's to deliver.
    fn take_lease(&mut self) -> Result<Option<Catalog>> {
        let catalog = &self.daemon.catalog;
        let name = lease_name(self.uid);
        let is_assigned_here = catalog.is_assigned_here(&name)?;
        self.lease.take_if(|lease| !is_assigned_here || lease.is_lost());
        if is_assigned_here && self.lease.is_none() {
            self.lease = catalog.lease(&name)?;
            let health = self.health.clone();
            catalog
                .watch_lease(&name, Cancel::default(), move || json!(*lock(&health)).to_string());
        }
        lock(self.health).is_here = self.lease.is_some();
        Ok(self.lease.as_ref().map(|lease| catalog.fenced_by(lease)))
    }

    /// Delivers one page of the log, and gives the cursor that more would come after.
    fn deliver_page(&mut self, feed: Feed, fenced: &Catalog) -> Result<i64> {
        let current = self.daemon.current();
        if !Arc::ptr_eq(&current.config, &self.config) {
            self.config = current.config.clone();
            self.connection = None;
            self.batch = BATCH;
        }
        let Some(FeedSettings { target, filter }) = feed.settings(&current.settings) else {
            return Ok(i64::MAX);
        };
        let reader = self.as_owner(&feed, &current)?.read()?;
        if let Some(gap) = feed.gap(&reader)? {
            return Err(Error::conflict(gap));
        }
        let page = reader.changes(Since::After(feed.cursor), &filter, None, self.batch)?;
        drop(reader);
        for change in &page.unreadable {
            tracing::warn!(feed = feed.name, change, "a damaged change was passed over");
        }
        if !page.changes.is_empty() {
            if let Sent::TooLarge = self.send(&feed, target, &page.changes)? {
                self.batch = page.changes.len() / 2;
                return Ok(feed.cursor);
            }
            let mut health = lock(self.health);
            health.events += page.changes.len() as u64;
            health.last_delivery = Some(Timestamp::now());
        }
        let cursor = page.cursor;
        if cursor != feed.cursor {
            // Someone may have moved the cursor meanwhile, or changed what the feed is for.
            fenced.amend(self.name, move |stored: &mut Feed| {
                if stored.is_unchanged_since(&feed) {
                    stored.cursor = cursor;
                }
            })?;
            if page.changes.is_empty() && !page.more {
                std::thread::sleep(REST);
            }
        }
        Ok(cursor)
    }

    fn as_owner(&self, feed: &Feed, current: &Current) -> Result<Catalog> {
        if feed.own_settings.is_none() || current.principals.is_empty() {
            return Ok(self.daemon.catalog.clone());
        }
        let owner = feed.owner.as_ref().and_then(|name| current.principals.named(name));
        owner.map(|owner| self.daemon.catalog.acting_as(owner)).ok_or_else(|| {
            let why = "its owner is no principal; whoever gives it another receiver becomes that";
            Error::new(ErrorKind::Denied, why)
        })
    }

    fn send(&mut self, feed: &Feed, target: FeedTarget, changes: &[ChangeEvent]) -> Result<Sent> {
        let connection = match self.connection.take() {
            Some((known, connection)) if known == target => connection,
            _ if feed.own_settings.is_some() => {
                Connection::new(self.config.asked_receiver(&target)?)?
            }
            _ => Connection::new(self.config.receiver(&feed.name)?)?,
        };
        let (target, Connection { poster, key }) = self.connection.insert((target, connection));
        let messages = match target {
            FeedTarget::Webhook(_) => {
                vec![webhook::message(feed, key.as_ref(), changes).map_err(Error::conflict)?]
            }
            FeedTarget::Topic(_) => pubsub::messages(&feed.name, changes),
        };
        for Message { mut headers, body } in messages {
            headers.push(("content-type", "application/json".into()));
            let answer = poster.post(&headers, &body, &self.daemon.stopping);
            let (status, answer) = answer.map_err(|why| Error::conflict(why.to_string()))?;
            let why = match (status, &*target) {
                (200..300, _) => continue,
                (413, _) if changes.len() > 1 => return Ok(Sent::TooLarge),
                (300..400, _) => format!("the receiver redirects ({status}); give its own URL"),
                (_, FeedTarget::Webhook(_)) => format!("the receiver answered {status}"),
                (_, FeedTarget::Topic(_)) => {
                    let reason = pubsub::reason(&answer).map(|why| format!(": {why}"));
                    format!("Pub/Sub answered {status}{}", reason.unwrap_or_default())
                }
            };
            return Err(Error::conflict(why));
        }
        Ok(Sent::Taken)
    }

    fn note_failure(&mut self, error: &Error) {
        // Whoever may see the feed sees this, and they are not to see the configuration's lines.
        let error = error.to_string().lines().next().unwrap_or_default().to_owned();
        let mut health = lock(self.health);
        health.failures += 1;
        if health.error.as_ref() != Some(&error) {
            tracing::warn!(feed = self.name, error, "a feed can't deliver, and will try again");
        }
        health.error = Some(error);
        self.connection = None;
    }

    /// Waits so long, unless something changes that may mend the feed.
    fn back_off(&self, wait: Duration) {
        let began = Instant::now();
        let has_changed = || {
            self.read().is_ok_and(|feed| feed.map(|it| it.update_time) != self.tried)
                || !Arc::ptr_eq(&self.config, &self.daemon.current().config)
        };
        while began.elapsed() < wait && !self.daemon.is_stopping() && !has_changed() {
            std::thread::sleep(POLL);
        }
    }
}
