//! Where a push waits. It is a temporary database, so that memory does not grow with the push.

use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tributary_model::{EntryId, Finding, Mark, ReportedEntry, Status, Stopped, Subject, limits};

use super::line::Declared;

const SCHEMA: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -4000; BEGIN;
    -- A whole entry has a report. A line with a mask is kept as it came.
    CREATE TABLE entries (id TEXT, report TEXT, patch TEXT);
    CREATE INDEX entries_by_id ON entries (id);
    CREATE TABLE links (source TEXT, place TEXT, link TEXT);
    CREATE INDEX links_by_source ON links (source);
    CREATE TABLE marks (listed TEXT, gone TEXT, mark TEXT);
    CREATE INDEX marks_by_listed ON marks (listed);
    CREATE INDEX marks_by_gone ON marks (gone);
";

type Result<T> = std::result::Result<T, Stopped>;

pub(super) struct Spool(Connection);

pub(super) enum Spooled {
    Whole(Box<ReportedEntry>),
    Patched(EntryId),
}

fn failed(error: impl std::fmt::Display) -> Stopped {
    Stopped(format!("the push's temporary storage failed: {error}"))
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(failed)
}

impl Spool {
    pub(super) fn new() -> Result<Self> {
        let connection = Connection::open("").map_err(failed)?;
        connection.execute_batch(SCHEMA).map_err(failed)?;
        Ok(Self(connection))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.0.prepare_cached(sql).and_then(|mut sql| sql.execute(params)).map(drop).map_err(failed)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let found = self.0.prepare_cached(sql).and_then(|mut sql| sql.query_row(params, read));
        found.optional().map_err(failed)
    }

    /// Visits the JSON in each row.
    fn each<T: DeserializeOwned>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql).map_err(failed)?;
        for text in statement.query_map(params, |row| row.get::<_, String>(0)).map_err(failed)? {
            visit(serde_json::from_str(&text.map_err(failed)?).map_err(failed)?)?;
        }
        Ok(())
    }

    pub(super) fn add_entry(&self, entry: &ReportedEntry) -> Result<()> {
        self.execute("INSERT INTO entries VALUES (?, ?, NULL)", [entry.id.as_str(), &json(entry)?])
    }

    pub(super) fn add_patch(&self, id: &EntryId, line: &str) -> Result<()> {
        self.execute("INSERT INTO entries VALUES (?, NULL, ?)", [id.as_str(), &json(&line)?])
    }

    /// Visits the lines that patch an entry, in their order.
    pub(super) fn each_patch(
        &self,
        id: &EntryId,
        visit: impl FnMut(String) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT patch FROM entries WHERE id = ? AND patch IS NOT NULL ORDER BY rowid";
        self.each(sql, [id.as_str()], visit)
    }

    pub(super) fn add_link(&self, place: &str, Declared(source, link): &Declared) -> Result<()> {
        self.execute("INSERT INTO links VALUES (?, ?, ?)", [source.as_str(), place, &json(link)?])
    }

    pub(super) fn add_mark(&self, mark: &Mark) -> Result<()> {
        let (listed, gone) = match (&mark.subject, &mark.status) {
            (Subject::Scope { parent, .. }, Status::Gone) => {
                (Some(parent.as_ref().map_or("", EntryId::as_str)), None)
            }
            (Subject::Entry(id), Status::Gone) => (None, Some(id.as_str())),
            _ => (None, None),
        };
        self.execute("INSERT INTO marks VALUES (?, ?, ?)", params![listed, gone, json(mark)?])
    }

    fn finds(&self, sql: &str, id: &str) -> Result<bool> {
        Ok(self.first(sql, [id], |_| Ok(()))?.is_some())
    }

    pub(super) fn holds(&self, id: &EntryId) -> Result<bool> {
        self.finds("SELECT 1 FROM entries WHERE id = ?", id.as_str())
    }

    /// Whether a mark says that an entry which is not here, or something above it, is gone.
    pub(super) fn may_remove(&self, id: &EntryId) -> Result<bool> {
        for id in [id.clone()].into_iter().chain(id.ancestors()) {
            if self.finds("SELECT 1 FROM marks WHERE gone = ?", id.as_str())?
                || self.is_listed_above(&id)? && !self.holds(&id)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether an entry's parent has been said to be listed.
    pub(super) fn is_listed_above(&self, id: &EntryId) -> Result<bool> {
        let parent = id.parent();
        let parent = parent.as_ref().map_or("", EntryId::as_str);
        self.finds("SELECT 1 FROM marks WHERE listed = ?", parent)
    }

    /// The place of the first link whose source entry is not here.
    pub(super) fn stray_link(&self) -> Result<Option<String>> {
        let sql =
            "SELECT place FROM links WHERE source NOT IN (SELECT id FROM entries) ORDER BY rowid";
        self.first(sql, [], |row| row.get(0))
    }

    pub(super) fn entries(&self) -> Result<u64> {
        let count = self.first("SELECT count(*) FROM entries", [], |row| row.get::<_, i64>(0))?;
        Ok(count.unwrap_or(0).unsigned_abs())
    }

    /// Visits the whole entries, and then the id of each entry that is only patched.
    pub(super) fn each_entry(&self, mut visit: impl FnMut(Spooled) -> Result<()>) -> Result<()> {
        let whole = "SELECT report FROM entries WHERE report IS NOT NULL ORDER BY rowid";
        self.each(whole, [], |entry| visit(Spooled::Whole(entry)))?;
        let patched = "SELECT json_quote(id) FROM entries GROUP BY id HAVING count(report) = 0";
        self.each(patched, [], |id| visit(Spooled::Patched(EntryId::opaque(id))))
    }

    /// Gives an entry the links that other lines declare for it. Unless it `has_all` its links in
    /// the push, one with no link there keeps those that it had: they may have been about to follow.
    pub(super) fn add_links_to(&self, entry: &mut ReportedEntry, has_all: bool) -> Result<()> {
        let (mut links, is_given) = match std::mem::replace(&mut entry.links, Finding::Unchanged) {
            Finding::Present(links) => (links, true),
            _ => (Vec::new(), false),
        };
        // One more than the limit is enough for the run to refuse the entry.
        let most = limits::ITEMS_PER_ENTRY as i64 + 1;
        let sql = "SELECT link FROM links WHERE source = ? ORDER BY rowid LIMIT ?";
        self.each(sql, params![entry.id.as_str(), most], |link| {
            links.push(link);
            Ok(())
        })?;
        if is_given || has_all || !links.is_empty() {
            entry.links = Finding::Present(links);
        }
        Ok(())
    }

    pub(super) fn each_mark(&self, visit: impl FnMut(Mark) -> Result<()>) -> Result<()> {
        self.each("SELECT mark FROM marks ORDER BY rowid", [], visit)
    }
}
