//! Watching the end of the change log, and giving each feed a thread.

use std::sync::{Arc, Mutex};

use super::delivery::{self, POLL};
use super::stored::Feed;
use crate::daemon::{Daemon, FeedHealth};
use crate::error::Result;
use crate::mutex::lock;

/// Other processes write to the store too, so its log is polled.
pub(crate) fn start_delivering(daemon: &Arc<Daemon>) {
    let daemon = daemon.clone();
    std::thread::spawn(move || {
        while !daemon.is_stopping() {
            if let Err(error) = follow_log(&daemon) {
                tracing::error!(error = error.to_string(), "the change log can't be read");
                std::thread::sleep(50 * POLL);
            }
            std::thread::sleep(POLL);
        }
        let _end = lock(&daemon.feeds.log_end);
        daemon.feeds.log_moved.notify_all();
    });
}

/// The making of a feed is in the log too, so new feeds are looked for only when the log has grown.
fn follow_log(daemon: &Arc<Daemon>) -> Result<()> {
    let reader = daemon.catalog.read()?;
    let last = reader.last_sequence()?;
    if *lock(&daemon.feeds.log_end) == last {
        return Ok(());
    }
    for feed in Feed::all(&reader)? {
        lock(&daemon.feeds.running).entry(feed.uid.clone()).or_insert_with(|| spawn(daemon, feed));
    }
    *lock(&daemon.feeds.log_end) = last;
    daemon.feeds.log_moved.notify_all();
    Ok(())
}

fn spawn(daemon: &Arc<Daemon>, Feed { name, uid, .. }: Feed) -> Arc<Mutex<FeedHealth>> {
    let daemon = daemon.clone();
    let health = Arc::<Mutex<FeedHealth>>::default();
    let own = health.clone();
    std::thread::spawn(move || {
        delivery::run(&daemon, &name, &uid, &own);
        lock(&daemon.feeds.running).remove(&uid);
    });
    health
}
