//! What one run has seen. It is a temporary database, so that memory does not grow with the source.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql, params};
use tributary_catalog::{Error, LiveEntry};
use tributary_model::{EntryId, ReportedEntry, TypeName};

use crate::fate::Fate;

const SCHEMA: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -4000; BEGIN;
    CREATE TABLE marks (id TEXT PRIMARY KEY, fate, why) WITHOUT ROWID;
    CREATE TABLE scopes (parent TEXT, entry_type TEXT, fate, why, PRIMARY KEY (parent, entry_type)) WITHOUT ROWID;
    CREATE TABLE flags (flag, id TEXT, PRIMARY KEY (flag, id)) WITHOUT ROWID;
    CREATE TABLE parked (reason, id TEXT, stable_id TEXT, report, UNIQUE (reason, id));
    CREATE INDEX parked_by_stable_id ON parked (reason, stable_id);
    CREATE TABLE states (scope TEXT PRIMARY KEY, value);
    CREATE TABLE fates (id TEXT PRIMARY KEY, fate, entry_type, stable_id) WITHOUT ROWID;
";

const PAGE: i64 = 500;

type Result<T> = std::result::Result<T, Error>;

/// A fact about what lies at or beneath an entry. The top of the source has the empty id.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// Something that the connector reported.
    Reported,
    /// Something unreadable or refused.
    Trouble,
    /// A stored entry that stays, and is in scope.
    HoldsInScope,
    /// A stored entry that stays, out of scope.
    HoldsOutOfScope,
    /// Something that the login may not read, of which the report already warns.
    Warned,
    /// An entry that is gone, and that the guard keeps.
    HeldBack,
}

/// Why a report is set aside until later in the run.
#[derive(Clone, Copy)]
pub(crate) enum Parked {
    /// It is wanted only if something beneath it turns out to be.
    Container,
    /// Another entry has its stable id, so it may be a rename.
    Rename,
}

impl ToSql for Fate {
    fn to_sql(&self, cell: Assign) -> rusqlite::Result<()> {
        (*self as i64).to_sql(cell)
    }
}

impl FromSql for Fate {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let number = value.as_i64()?;
        Self::ALL
            .into_iter()
            .find(|fate| *fate as i64 == number)
            .ok_or(FromSqlError::OutOfRange(number))
    }
}

fn text(id: Option<&EntryId>) -> &str {
    id.map_or("", EntryId::as_str)
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Store(format!("the run's temporary storage failed: {error}"))
}

fn report(row: &Row<'_>) -> rusqlite::Result<ReportedEntry> {
    Ok(serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?)
}

pub(crate) struct Ledger(Connection);

impl Ledger {
    pub(crate) fn new() -> Result<Self> {
        let connection = Connection::open("").map_err(failed)?;
        connection.set_prepared_statement_cache_capacity(32);
        connection.execute_batch(SCHEMA).map_err(failed)?;
        Ok(Self(connection))
    }

    /// Notes that an entry was reported in full. Gives `false` if it already was.
    pub(crate) fn note_reported(&self, id: &EntryId) -> Result<bool> {
        let sql = "INSERT INTO marks VALUES (?1, ?2, '') ON CONFLICT DO UPDATE SET fate = ?2 WHERE fate <> ?2";
        Ok(self.execute(sql, params![id.as_str(), Fate::Present])? > 0)
    }

    /// Records the connector's word on an entry, unless it has already said something safer.
    pub(crate) fn mark(&self, id: &EntryId, fate: Fate, why: &str) -> Result<()> {
        let sql = "INSERT INTO marks VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET fate = ?2, why = ?3 WHERE fate < ?2";
        self.execute(sql, params![id.as_str(), fate, why]).map(drop)
    }

    pub(crate) fn mark_of(&self, id: &EntryId) -> Result<Option<(Fate, String)>> {
        self.first("SELECT fate, why FROM marks WHERE id = ?", [id.as_str()], |row| row.try_into())
    }

    /// Marks the children of one type or, with none, of every type.
    pub(crate) fn mark_scope(
        &self,
        parent: Option<&EntryId>,
        entry_type: Option<&TypeName>,
        fate: Fate,
        why: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO scopes VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET fate = ?3, why = ?4 WHERE fate < ?3";
        self.execute(sql, params![text(parent), entry_type.map_or("", TypeName::as_str), fate, why])
            .map(drop)
    }

    pub(crate) fn scope_of(
        &self,
        parent: Option<&EntryId>,
        entry_type: &TypeName,
    ) -> Result<Option<(Fate, String)>> {
        let sql = "SELECT fate, why FROM scopes WHERE parent = ? AND entry_type IN ('', ?) ORDER BY fate DESC";
        self.first(sql, [text(parent), entry_type.as_str()], |row| row.try_into())
    }

    /// Gives `false` if the flag was already there.
    pub(crate) fn flag(&self, flag: Flag, id: Option<&EntryId>) -> Result<bool> {
        Ok(self
            .execute("INSERT OR IGNORE INTO flags VALUES (?, ?)", params![flag as i64, text(id)])?
            > 0)
    }

    /// Flags an entry and all above it, and gives those that are newly flagged.
    pub(crate) fn flag_upwards(&self, flag: Flag, mut id: Option<EntryId>) -> Result<Vec<EntryId>> {
        let mut flagged = Vec::new();
        while self.flag(flag, id.as_ref())?
            && let Some(current) = id
        {
            id = current.parent();
            flagged.push(current);
        }
        Ok(flagged)
    }

    pub(crate) fn has(&self, flag: Flag, id: Option<&EntryId>) -> Result<bool> {
        let sql = "SELECT 1 FROM flags WHERE flag = ? AND id = ?";
        Ok(self.first(sql, params![flag as i64, text(id)], |_| Ok(()))?.is_some())
    }

    pub(crate) fn park(&self, reason: Parked, entry: &ReportedEntry) -> Result<()> {
        let json = serde_json::to_string(entry).map_err(failed)?;
        let values = params![reason as i64, entry.id.as_str(), entry.stable_id, json];
        self.execute("REPLACE INTO parked VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub(crate) fn unpark_container(&self, id: &EntryId) -> Result<Option<ReportedEntry>> {
        let sql = "DELETE FROM parked WHERE reason = ? AND id = ? RETURNING report";
        self.first(sql, params![Parked::Container as i64, id.as_str()], report)
    }

    pub(crate) fn unpark_rename(&self, stable_id: &str) -> Result<Option<ReportedEntry>> {
        let sql = "DELETE FROM parked WHERE rowid = (SELECT rowid FROM parked WHERE reason = ? AND stable_id = ?)
                   RETURNING report";
        self.first(sql, params![Parked::Rename as i64, stable_id], report)
    }

    /// Takes the next report that was set aside as a possible rename, and that no gone entry has
    /// matched.
    pub(crate) fn unpark_leftover(&self) -> Result<Option<ReportedEntry>> {
        let sql = "DELETE FROM parked WHERE rowid = (SELECT rowid FROM parked WHERE reason = ? ORDER BY id)
                   RETURNING report";
        self.first(sql, [Parked::Rename as i64], report)
    }

    pub(crate) fn stage_state(&self, scope: Option<&EntryId>, value: &[u8]) -> Result<()> {
        self.execute("REPLACE INTO states VALUES (?, ?)", params![text(scope), value]).map(drop)
    }

    pub(crate) fn take_state(&self) -> Result<Option<(Option<EntryId>, Vec<u8>)>> {
        let sql = "DELETE FROM states WHERE rowid = (SELECT min(rowid) FROM states) RETURNING scope, value";
        let state = self.first(sql, [], |row| <(String, _)>::try_from(row))?;
        Ok(state.map(|(scope, value)| ((!scope.is_empty()).then(|| EntryId::opaque(scope)), value)))
    }

    /// Records the fate of a stored entry that was not reported in full.
    pub(crate) fn decide(&self, entry: &LiveEntry, fate: Fate) -> Result<()> {
        let values = params![entry.id.as_str(), fate, entry.entry_type.as_str(), entry.stable_id];
        self.execute("REPLACE INTO fates VALUES (?, ?, ?, ?)", values).map(drop)
    }

    /// The fate decided for an entry or, failing that, the connector's word on it.
    pub(crate) fn fate_of(&self, id: &EntryId) -> Result<Option<Fate>> {
        let sql = "SELECT coalesce((SELECT fate FROM fates WHERE id = ?1), (SELECT fate FROM marks WHERE id = ?1))";
        Ok(self.first(sql, [id.as_str()], |row| row.get(0))?.flatten())
    }

    /// Changes one fate to another, for the entries that have a flag.
    pub(crate) fn revise(&self, from: Fate, flag: Flag, to: Fate) -> Result<()> {
        let sql = "UPDATE fates SET fate = ? WHERE fate = ? AND id IN (SELECT id FROM flags WHERE flag = ?)";
        self.execute(sql, params![to, from, flag as i64]).map(drop)
    }

    pub(crate) fn forget(&self, id: &EntryId) -> Result<()> {
        self.execute("DELETE FROM fates WHERE id = ?", [id.as_str()]).map(drop)
    }

    /// The next page of entries with a fate, children before their parents.
    pub(crate) fn decided(&self, fate: Fate, before: Option<&EntryId>) -> Result<Vec<LiveEntry>> {
        let sql = "SELECT id, entry_type, stable_id FROM fates WHERE fate = ? AND id < ? ORDER BY id DESC LIMIT ?";
        let before = before.map_or_else(|| char::MAX.to_string(), EntryId::to_string);
        self.all(sql, params![fate, before, PAGE], |row| {
            Ok(LiveEntry {
                id: EntryId::opaque(row.get(0)?),
                entry_type: row.get_ref(1)?.as_str()?.into(),
                stable_id: row.get(2)?,
            })
        })
    }

    /// How many entries of each type have a fate.
    pub(crate) fn count(&self, fate: Fate) -> Result<Vec<(TypeName, u64)>> {
        self.all(
            "SELECT entry_type, count(*) FROM fates WHERE fate = ? GROUP BY 1",
            [fate],
            |row| Ok((row.get_ref(0)?.as_str()?.into(), row.get::<_, i64>(1)?.unsigned_abs())),
        )
    }

    /// How many entries were marked unreadable that the catalog does not hold.
    pub(crate) fn count_unreadable_marks(&self) -> Result<u64> {
        let sql = "SELECT count(*) FROM marks WHERE fate = ? AND id NOT IN (SELECT id FROM fates)";
        Ok(self
            .first(sql, [Fate::Unreadable], |row| row.get(0).map(i64::unsigned_abs))?
            .unwrap_or(0))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.execute(params))
            .map_err(failed)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_row(params, read).optional())
            .map_err(failed)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map(params, read)?.collect())
            .map_err(failed)
    }
}
