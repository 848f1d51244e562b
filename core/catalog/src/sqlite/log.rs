//! The change log and the run reports.

use jiff::Timestamp;
use rusqlite::types::FromSqlError;
use rusqlite::{Row, params};

use super::Store;
use super::cells::{Cell, Json};
use crate::change::{Author, Change, Detail, Event};
use crate::error::{Error, Result};
use crate::record::{GroupKey, Key};
use crate::run::RunReport;

/// Whose history to read.
#[derive(Clone, Copy)]
pub(crate) enum ChangesOf {
    Group(GroupKey),
    /// An entry's and its links', before a sequence number.
    Entry(Key, i64),
}

macro_rules! changes {
    ($rest:literal) => {
        concat!("SELECT sequence, time, actor, run, detail, other_entry FROM changes ", $rest)
    };
}

fn change(row: &Row<'_>) -> rusqlite::Result<Change> {
    Ok(Change {
        sequence: row.get(0)?,
        time: row.get::<_, Cell<_>>(1)?.0,
        actor: row.get(2)?,
        run: row.get(3)?,
        detail: row.get::<_, Json<_>>(4)?.0,
    })
}

/// The id and the source's name are the row's: the first is not known at the start of a run, and
/// the second may change after its end.
fn report(row: &Row<'_>) -> rusqlite::Result<RunReport> {
    let source = row.get_ref(1)?.as_str()?.parse().map_err(FromSqlError::other)?;
    Ok(RunReport { id: row.get(0)?, source, ..row.get::<_, Json<_>>(2)?.0 })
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
    pub(crate) fn append(&self, author: &Author, time: Timestamp, events: &[Event]) -> Result<()> {
        for event in events {
            self.execute(
                "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    Cell(time),
                    author.actor,
                    author.run,
                    event.group,
                    event.entry,
                    event.other_entry,
                    Json(&event.detail)
                ],
            )?;
        }
        Ok(())
    }

    /// The latest changes, newest first, each with its event's other entry.
    pub(crate) fn changes(&self, of: ChangesOf, limit: u32) -> Result<Vec<(Change, Option<Key>)>> {
        let read = |row: &Row<'_>| Ok((change(row)?, row.get(5)?));
        match of {
            ChangesOf::Group(group) => {
                self.all(changes!("WHERE entry_group = ? ORDER BY sequence DESC LIMIT ?"), params![group, limit], read)
            }
            ChangesOf::Entry(key, before) => self.all(
                changes!("WHERE (entry = ?1 OR other_entry = ?1) AND +sequence < ?2 ORDER BY +sequence DESC LIMIT ?3"),
                params![key, before, limit],
                read,
            ),
        }
    }

    pub(crate) fn each_change_of_run<E: From<Error>>(
        &self,
        run: i64,
        mut visit: impl FnMut(Change) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = changes!(
            "WHERE sequence > (SELECT after_sequence FROM runs WHERE id = ?1) AND run = ?1 ORDER BY sequence"
        );
        self.each(sql, [run], |row| visit(change(row).map_err(Error::from)?).map(|()| true))
    }

    /// The sequence number of the latest change.
    pub(crate) fn last_sequence(&self) -> Result<i64> {
        Ok(self
            .first("SELECT coalesce(max(sequence), 0) FROM changes", [], |row| row.get(0))?
            .unwrap_or(0))
    }

    /// What the first changes after a sequence number did.
    pub(crate) fn details_after(&self, sequence: i64, limit: u32) -> Result<Vec<Detail>> {
        self.all(
            changes!("WHERE sequence > ? ORDER BY sequence LIMIT ?"),
            params![sequence, limit],
            |row| Ok(change(row)?.detail),
        )
    }

    /// Stores a run as running, in place of any of its group's that still seems to be.
    pub(crate) fn begin_run(&self, group: GroupKey, report: &RunReport) -> Result<i64> {
        self.execute(
            "UPDATE runs SET running = 0, report = json_set(report, '$.status', 'interrupted')
             WHERE running AND id = (SELECT max(id) FROM runs WHERE entry_group = ?)",
            [group],
        )?;
        self.execute(
            "INSERT INTO runs VALUES (NULL, ?, 1, (SELECT coalesce(max(sequence), 0) FROM changes), ?)",
            params![group, Json(report)],
        )?;
        Ok(self.0.last_insert_rowid())
    }

    pub(crate) fn is_running(&self, run: i64) -> Result<bool> {
        Ok(self
            .first("SELECT running FROM runs WHERE id = ?", [run], |row| row.get(0))?
            .unwrap_or(false))
    }

    pub(crate) fn end_run(&self, report: &RunReport) -> Result<()> {
        self.execute(
            "UPDATE runs SET running = 0, report = ? WHERE id = ?",
            params![Json(report), report.id],
        )
        .map(drop)
    }

    pub(crate) fn run(&self, id: i64) -> Result<Option<RunReport>> {
        self.first(reports!("WHERE id = ?"), [id], report)
    }

    /// The latest runs, newest first.
    pub(crate) fn runs(&self, group: Option<GroupKey>, limit: u32) -> Result<Vec<RunReport>> {
        match group {
            Some(group) => self.all(
                reports!("WHERE entry_group = ? ORDER BY id DESC LIMIT ?"),
                params![group, limit],
                report,
            ),
            None => self.all(reports!("ORDER BY id DESC LIMIT ?"), [limit], report),
        }
    }
}
