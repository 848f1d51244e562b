//! When something is to run: at an interval, or by a cron line; and sooner or later after a failure.

use std::fmt;
use std::time::Duration;

use croner::Cron;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tributary_catalog::{Error, Reader, RunReport, RunStatus, unless_future};
use tributary_model::SourceName;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How many of a source's latest runs decide when the next is due.
const RUNS_CONSIDERED: u32 = 12;
const MOST_JITTER: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_secs(30);

/// An interval, or a cron line.
#[derive(Debug, Clone)]
pub(crate) struct Schedule {
    text: String,
    rule: Rule,
}

#[derive(Debug, Clone)]
enum Rule {
    Every(Duration),
    Cron(Box<Cron>, TimeZone),
}

/// What is wrong with a cron line.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadCron {
    #[error("`{0}` is no time zone, such as Europe/Paris")]
    Zone(String),
    #[error("expected a cron line such as \"30 2 * * *\"")]
    Line,
}

/// The time after a wait.
pub(crate) fn later(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

impl Schedule {
    /// An interval, and how it was written.
    pub(crate) fn every(interval: Duration, text: &str) -> Self {
        Self { text: text.trim().into(), rule: Rule::Every(interval) }
    }

    /// A cron line, which is in UTC unless it starts with `CRON_TZ=ZONE` or `TZ=ZONE`.
    pub(crate) fn cron(text: &str) -> Result<Self, BadCron> {
        let text = text.trim();
        let zoned = text
            .strip_prefix("CRON_TZ=")
            .or(text.strip_prefix("TZ="))
            .and_then(|rest| rest.split_once(' '));
        let (zone, line) = zoned.unwrap_or(("UTC", text));
        let zone = TimeZone::get(zone).map_err(|_| BadCron::Zone(zone.into()))?;
        let cron = Some(line.trim())
            .filter(|line| line.is_ascii() && line.len() < 1000)
            .and_then(|line| line.parse().ok());
        let schedule =
            cron.map(|cron| Self { text: text.into(), rule: Rule::Cron(Box::new(cron), zone) });
        schedule
            .filter(|schedule| schedule.next_after(Timestamp::now()).is_some())
            .ok_or(BadCron::Line)
    }

    /// When the run after one at `last` is due.
    pub(crate) fn next_after(&self, last: Timestamp) -> Option<Timestamp> {
        match &self.rule {
            Rule::Every(interval) => last.checked_add(*interval).ok(),
            Rule::Cron(cron, zone) => {
                let last =
                    Timestamp::from_second(last.as_second()).ok()?.to_zoned_datetime(zone.clone());
                cron.find_next_occurrence(&last, false).ok().map(|next| next.timestamp())
            }
        }
    }

    /// When work is due that last began at `last`. Work that never ran is due at once. `None` is never.
    pub(crate) fn due_after(&self, last: Option<Timestamp>) -> Option<Timestamp> {
        last.map_or(Some(Timestamp::UNIX_EPOCH), |last| self.next_after(last))
    }

    /// When a source's next sync is due.
    pub(crate) fn sync_due(
        &self,
        reader: &Reader,
        source: &SourceName,
    ) -> Result<Option<Timestamp>, Error> {
        let runs = match reader.group_of(source) {
            Some(_) => reader.runs(Some(source), None, RUNS_CONSIDERED)?,
            None => Vec::new(),
        };
        Ok(self.due(&runs))
    }

    /// When a source's insights are next to be published. `None` until it has had a good sync.
    pub(crate) fn insights_due(
        &self,
        reader: &Reader,
        source: &SourceName,
    ) -> Result<Option<Timestamp>, Error> {
        let Some(group) = reader.group_of(source) else { return Ok(None) };
        if reader.last_good_run(source)?.is_none() {
            return Ok(None);
        }
        Ok(self.due_after(reader.last_scan(group)?))
    }

    /// When a source is due, given its latest runs, newest first. However many times have been
    /// missed, this is one time, so one run makes up for them.
    fn due(&self, runs: &[RunReport]) -> Option<Timestamp> {
        let is_dated = |run: &&RunReport| {
            [run.start_time]
                .into_iter()
                .chain(run.end_time)
                .all(|time| unless_future(time).is_some())
        };
        let Some(last) = runs.first().filter(is_dated) else { return Some(Timestamp::UNIX_EPOCH) };
        let regular = self.next_after(last.start_time)?;
        let period = self
            .next_after(regular)
            .map_or(Duration::MAX, |next| next.duration_since(regular).unsigned_abs());
        let failures = runs
            .iter()
            .take_while(|run| matches!(run.status, RunStatus::Failed | RunStatus::Interrupted))
            .count() as u32;
        let (time, spread) = match failures {
            0 => (regular, period),
            1 if last.status == RunStatus::Interrupted => return Some(last.start_time),
            _ => {
                let longest =
                    period.saturating_mul(8).clamp(Duration::from_mins(1), Duration::from_hours(1));
                let wait = period.min(FIRST_RETRY).saturating_mul(1 << (failures - 1)).min(longest);
                (last.end_time.unwrap_or(last.start_time).checked_add(wait).ok()?, wait)
            }
        };
        // The same run always draws the same share, so the time that the API shows holds.
        let share = xxh3_64_with_seed(last.source.as_str().as_bytes(), last.id.cast_unsigned())
            as f64
            / u64::MAX as f64;
        time.checked_add((spread / 10).min(MOST_JITTER).mul_f64(share)).ok()
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NOON: &str = "2026-03-28T12:00:00Z";

    /// The seconds from noon to the next run, after runs at noon that ended so.
    fn wait(schedule: &Schedule, statuses: &[&str]) -> i64 {
        let run = |status| json!({ "id": 7, "source": "shop", "status": status, "startTime": NOON, "endTime": NOON, "entries": {}, "links": {}, "warnings": [], "moreWarnings": 0 });
        let runs: Vec<RunReport> =
            serde_json::from_value(statuses.iter().map(run).collect()).unwrap();
        schedule.due(&runs).unwrap().duration_since(NOON.parse().unwrap()).as_secs()
    }

    #[test]
    fn failures_are_tried_again_ever_later_up_to_an_hour() {
        let daily = Schedule::every(Duration::from_hours(24), "1d");
        for (statuses, least, most) in [
            (&["succeeded", "failed"][..], 86_400, 86_430),
            (&["cancelled"], 86_400, 86_430),
            (&["interrupted", "succeeded"], 0, 0),
            (&["interrupted", "interrupted"], 60, 66),
            (&["failed", "partial"], 30, 33),
            (&["failed"; 3], 120, 132),
            (&["failed"; 12], 3600, 3630),
        ] {
            assert!((least..=most).contains(&wait(&daily, statuses)), "{statuses:?}");
        }
        assert!(wait(&daily, &[]) < 0);
        assert!(
            (16..=17)
                .contains(&wait(&Schedule::every(Duration::from_secs(2), "2s"), &["failed"; 4]))
        );
    }

    #[test]
    fn a_cron_line_follows_its_zone_into_summer_time() {
        let next = |line| {
            Schedule::cron(line).unwrap().next_after(NOON.parse().unwrap()).unwrap().to_string()
        };
        assert_eq!(next("0 6 * * *"), "2026-03-29T06:00:00Z");
        assert_eq!(next("CRON_TZ=Europe/Paris 0 6 * * *"), "2026-03-29T04:00:00Z");
        assert!(
            ["0 0 30 2 *", "TZ=Mars/Base 0 6 * * *", "soon"]
                .iter()
                .all(|line| Schedule::cron(line).is_err())
        );
    }
}
