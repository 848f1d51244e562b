//! The change log.

use jiff::Timestamp;

use super::cells::{Cell, Row, cells};
use super::{Store, number_after};
use crate::access::author::Author;
use crate::data::change::{Change, Detail, Event};
use crate::data::key::{GroupKey, Key};
use crate::error::{Error, Result};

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

impl Store {
    /// Adds events to the log. The last change is never trimmed, so no sequence number is used
    /// twice.
    pub(crate) fn append(&self, author: &Author, time: Timestamp, events: &[Event]) -> Result<()> {
        let last = if events.is_empty() { 0 } else { self.last_sequence()? };
        let rows = events.iter().zip(number_after(last)?..).map(|(event, sequence)| {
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
            let entries = [row.get(6)?, row.get(5)?];
            let bytes = row.get::<&str>(4)?.len();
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

    /// Deletes up to `limit` of the oldest changes. It stops at the first that was made at or after
    /// `before`, or that comes after `needed_after`. The latest change always stays.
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
