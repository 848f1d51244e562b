//! Erasing what is past its retention.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tributary_catalog::{Expired, RetentionCutoffs};

use crate::daemon::Daemon;
use crate::error::Result;
use crate::feeds::Feed;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

/// Starts erasing, unless that is under way. Gives the time until it should be done again.
pub(super) fn start(daemon: &Arc<Daemon>) -> Duration {
    if let Ok(task) = daemon.new_task("retention") {
        task.spawn("retention".into(), |task| erase(&task.daemon));
    }
    let retention = daemon.current().settings.retention;
    let ages = [retention.runs, retention.removed_entries, retention.lineage, retention.changes];
    let shortest = ages.into_iter().flatten().fold(retention.jobs, Duration::min);
    (shortest / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
}

fn erase(daemon: &Daemon) -> Result<()> {
    let settings = daemon.current().settings.clone();
    let retention = settings.retention;
    let before = |age: Option<Duration>| Timestamp::now().checked_sub(age?).ok();
    let reader = daemon.catalog.read()?;
    let mut following = Vec::new();
    for feed in Feed::in_force(&reader, &settings)? {
        // One that has lost changes already holds no more back.
        if feed.gap(&reader)?.is_none() {
            following.push(feed);
        }
    }
    drop(reader);
    let mut expired = daemon.catalog.expire(RetentionCutoffs {
        runs: before(retention.runs),
        removed_entries: before(retention.removed_entries),
        lineage: before(retention.lineage),
        changes: before(retention.changes),
        undelivered: following.iter().map(|feed| feed.cursor).min(),
    })?;
    // A feed whose receiver is gone for good would otherwise make the log grow without end.
    let longest = retention.changes.zip(retention.undelivered).map(|(a, b)| a.saturating_add(b));
    let overdue = RetentionCutoffs { changes: before(longest), ..RetentionCutoffs::default() };
    expired.changes += daemon.catalog.expire(overdue)?.changes;
    if expired != Expired::default() {
        tracing::info!(
            expired.runs,
            expired.removed_entries,
            expired.stale_jobs,
            expired.changes,
            expired.documents,
            "erased what was past its retention"
        );
    }
    let reader = daemon.catalog.read()?;
    for feed in Feed::in_force(&reader, &settings)? {
        let was_following = following.iter().any(|earlier| earlier.uid == feed.uid);
        if was_following && let Some(error) = feed.gap(&reader)? {
            tracing::error!(feed = feed.name, error, "a feed has lost changes");
        }
    }
    Ok(())
}
