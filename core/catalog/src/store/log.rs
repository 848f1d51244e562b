//! The change log and the run reports.

use jiff::Timestamp;

use super::Store;
use super::cells::{Cell, Row, cells, damaged};
use crate::change::{Author, Change, Detail, Event};
use crate::error::{Error, Result};
use crate::record::{GroupKey, Key};
use crate::run::{RunReport, RunStatus};

/// Whose history to read.
#[derive(Clone, Copy)]
pub(crate) enum ChangesOf {
    Group(GroupKey),
    /// An entry's and its links', before a sequence number.
    Entry(Key, i64),
}

/// A change, with the keys that it is found by.
pub(crate) struct Logged {
    pub(crate) change: Change,
    pub(crate) group: Option<GroupKey>,
    /// Its entry and the one that it was renamed from, or a link's ends.
    pub(crate) entries: [Option<Key>; 2],
    /// How much room it takes in the log.
    pub(crate) bytes: usize,
}

/// A change whose row is damaged. The changes around it can still be read.
pub(crate) struct Unreadable {
    pub(crate) sequence: i64,
    pub(crate) why: Error,
}

macro_rules! changes {
    ($rest:literal) => {
        concat!("SELECT sequence, time, actor, run, detail, other_entry, entry, entry_group FROM changes ", $rest)
    };
}

fn change(row: &Row<'_>) -> Result<Change> {
    Ok(Change {
        sequence: row.get(0)?,
        time: row.get(1)?,
        actor: row.get(2)?,
        run: row.get(3)?,
        detail: row.json(4)?,
    })
}

/// The id and the source's name are the row's: the first is not known at the start of a run, and
/// the second may change after its end.
fn report(row: &Row<'_>) -> Result<RunReport> {
    Ok(RunReport {
        id: row.get(0)?,
        source: row.get::<&str>(1)?.parse().map_err(damaged)?,
        ..row.json(2)?
    })
}

macro_rules! reports {
    ($rest:literal) => {
        concat!(
            "SELECT id, source, report FROM runs JOIN entry_groups ON key = entry_group ",
            $rest
        )
    };
}

impl Store {
    /// The last change is never trimmed, so no sequence number is used twice.
    pub(crate) fn append(&self, author: &Author, time: Timestamp, events: &[Event]) -> Result<()> {
        let last = if events.is_empty() { 0 } else { self.last_sequence()? };
        let rows = events.iter().zip(last + 1..).map(|(event, sequence)| {
            cells![
                sequence,
                time,
                &author.actor,
                author.run,
                event.group,
                event.entry,
                event.other_entry,
                Cell::json(&event.detail)
            ]
        });
        self.execute_each("INSERT INTO changes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)", rows)
    }

    /// The latest changes that can be read, newest first, each with its event's other entry.
    pub(crate) fn changes(&self, of: ChangesOf, limit: u32) -> Result<Vec<(Change, Option<Key>)>> {
        let read = |row: &Row<'_>| Ok(change(row).ok().zip(Some(row.get(5)?)));
        let found = match of {
            ChangesOf::Group(group) => {
                self.all(changes!("WHERE entry_group = ?1 ORDER BY sequence DESC LIMIT ?2"), &cells![group, limit], read)
            }
            ChangesOf::Entry(key, before) => self.all(
                changes!("WHERE (entry = ?1 OR other_entry = ?1) AND +sequence < ?2 ORDER BY +sequence DESC LIMIT ?3"),
                &cells![key, before, limit],
                read,
            ),
        };
        Ok(found?.into_iter().flatten().collect())
    }

    /// Visits a group's changes, newest first, until `visit` gives `false`.
    pub(crate) fn each_change_in(
        &self,
        group: GroupKey,
        mut visit: impl FnMut(Change) -> bool,
    ) -> Result<()> {
        let sql = changes!("WHERE entry_group = ?1 ORDER BY sequence DESC");
        self.stream(sql, &cells![group], |row| Ok(change(row).map_or(true, &mut visit)))
    }

    /// Visits those of a run's changes that can be read.
    pub(crate) fn each_change_of_run<E: From<Error>>(
        &self,
        run: i64,
        mut visit: impl FnMut(Change) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = changes!(
            "WHERE sequence > (SELECT after_sequence FROM runs WHERE id = ?1) AND run = ?1 ORDER BY sequence"
        );
        self.stream(sql, &cells![run], |row| change(row).map_or(Ok(()), &mut visit).map(|()| true))
    }

    /// Visits the changes after a sequence number in order, until `visit` gives `false`.
    pub(crate) fn each_change_after(
        &self,
        sequence: i64,
        mut visit: impl FnMut(std::result::Result<Logged, Unreadable>) -> Result<bool>,
    ) -> Result<()> {
        self.stream(changes!("WHERE sequence > ?1 ORDER BY sequence"), &cells![sequence], |row| {
            let (entries, bytes) = ([row.get(6)?, row.get(5)?], row.get::<&str>(4)?.len());
            visit(match change(row) {
                Ok(change) => Ok(Logged { change, group: row.get(7)?, entries, bytes }),
                Err(why) => Err(Unreadable { sequence: row.get(0)?, why }),
            })
        })
    }

    pub(crate) fn time_after(&self, sequence: i64) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT time FROM changes WHERE sequence > ?1 ORDER BY sequence LIMIT 1",
            &cells![sequence],
        )
    }

    /// The sequence number of the oldest change that is kept, or that the first will have.
    pub(crate) fn first_sequence(&self) -> Result<i64> {
        Ok(self.value("SELECT min(sequence) FROM changes", &[])?.unwrap_or(1))
    }

    /// The sequence number of the latest change.
    pub(crate) fn last_sequence(&self) -> Result<i64> {
        Ok(self.value("SELECT max(sequence) FROM changes", &[])?.unwrap_or(0))
    }

    /// What the first changes after a sequence number did.
    pub(crate) fn details_after(&self, sequence: i64, limit: u32) -> Result<Vec<Detail>> {
        let sql = changes!("WHERE sequence > ?1 ORDER BY sequence LIMIT ?2");
        self.all(sql, &cells![sequence, limit], |row| Ok(change(row)?.detail))
    }

    /// Stores a run as running, in place of any of its group's that still seems to be.
    pub(crate) fn begin_run(&self, group: GroupKey, report: &RunReport) -> Result<i64> {
        if let Some(last) =
            self.runs(group, i64::MAX, 1)?.pop().filter(|run| run.status == RunStatus::Running)
        {
            self.end_run(&RunReport { status: RunStatus::Interrupted, ..last })?;
        }
        let id = self.count("runs")?;
        let row = cells![id, group, self.last_sequence()?, report.start_time, Cell::json(report)];
        self.execute("INSERT INTO runs VALUES (?1, ?2, 1, ?3, ?4, 0, ?5)", &row).map(|()| id)
    }

    pub(crate) fn is_running(&self, run: i64) -> Result<bool> {
        Ok(self.value("SELECT running FROM runs WHERE id = ?1", &cells![run])?.unwrap_or(false))
    }

    pub(crate) fn end_run(&self, report: &RunReport) -> Result<()> {
        let is_good = matches!(report.status, RunStatus::Succeeded | RunStatus::Partial);
        let sql = "UPDATE runs SET running = 0, good = ?1, report = ?2 WHERE id = ?3";
        self.execute(sql, &cells![is_good, Cell::json(report), report.id])
    }

    pub(crate) fn run(&self, id: i64) -> Result<Option<RunReport>> {
        self.first(reports!("WHERE id = ?1"), &cells![id], report)
    }

    /// The latest runs before one, newest first.
    pub(crate) fn runs(&self, group: GroupKey, before: i64, limit: u32) -> Result<Vec<RunReport>> {
        self.all(
            reports!("WHERE entry_group = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3"),
            &cells![group, before, limit],
            report,
        )
    }

    pub(crate) fn last_good_run(&self, group: GroupKey) -> Result<Option<RunReport>> {
        self.first(
            reports!("WHERE entry_group = ?1 AND good = 1 ORDER BY id DESC LIMIT 1"),
            &cells![group],
            report,
        )
    }

    /// Deletes some runs that began before a time, but no source's latest, nor its latest good one.
    pub(crate) fn trim_runs(&self, before: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE start_time < ?1 AND id NOT IN
            (SELECT max(id) FROM runs GROUP BY entry_group UNION SELECT max(id) FROM runs WHERE good = 1 GROUP BY entry_group) LIMIT ?2)";
        Ok(self.0.execute(sql, &cells![before, limit])? as usize)
    }

    /// Deletes the first changes, as far as they were made before a time and are not `needed_after`
    /// a sequence number. The last always stays.
    pub(crate) fn trim_changes(
        &self,
        before: Timestamp,
        needed_after: i64,
        limit: u32,
    ) -> Result<usize> {
        let sql = "WITH oldest AS (SELECT sequence, time FROM changes ORDER BY sequence LIMIT ?2)
            DELETE FROM changes WHERE sequence < coalesce((SELECT min(sequence) FROM oldest WHERE time >= ?1 OR sequence > ?3), (SELECT max(sequence) FROM oldest))";
        Ok(self.0.execute(sql, &cells![before, limit + 1, needed_after])? as usize)
    }
}
