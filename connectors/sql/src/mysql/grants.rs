//! Whether a login sees all of a table's columns.
//!
//! `information_schema` lists only the columns that the login has a right to, and does not show what
//! it holds through roles. So the server is asked to run statements that need a right on the whole table.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use tributary_sdk::sql::Session;
use tributary_sdk::{Error, ErrorKind, Result};

use super::quoted;
use crate::sample::ALIAS;

/// A statement's lock on a table holds up a migration until its session ends.
const PROBES_PER_SESSION: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Probe {
    /// Needs `SELECT` on every column. It reads no row.
    Select,
    /// Needs some right on the table itself.
    ShowCreate,
}

/// What a login may read, found out as it is needed.
pub(super) struct Grants<'a> {
    main: &'a Session,
    /// A session for the probes that lock a table.
    own: Option<Session>,
    probes: usize,
    /// Whether a probe is allowed on every table of a database.
    throughout: HashMap<(String, Probe), bool>,
}

impl<'a> Grants<'a> {
    pub(super) fn new(main: &'a Session) -> Self {
        Self { main, own: None, probes: 0, throughout: HashMap::new() }
    }

    /// Whether the login may select from every table of a database, and so sees all their columns.
    pub(super) fn cover(&mut self, database: &str) -> Result<bool> {
        self.is_allowed_throughout(Probe::Select, database)
    }

    /// `listed` holds the login's rights on each column that it sees, such as `select,references`.
    pub(super) fn hide_columns(
        &mut self,
        [database, table]: [&str; 2],
        is_view: bool,
        listed: &[String],
    ) -> Result<bool> {
        let is_on_all = |right: &str| listed.iter().all(|rights| rights.contains(right));
        if listed.is_empty() {
            Ok(false)
        } else if is_on_all("select") {
            self.is_denied(Probe::Select, database, table)
        } else if ["references", "insert", "update"].into_iter().any(is_on_all) {
            // Showing a view takes `SELECT` too, so a refusal would prove nothing.
            Ok(!is_view && self.is_denied(Probe::ShowCreate, database, table)?)
        } else {
            // A right on the table would be on each of its columns.
            Ok(true)
        }
    }

    /// Only a login with the right on the whole database is told that a table does not exist.
    fn is_allowed_throughout(&mut self, probe: Probe, database: &str) -> Result<bool> {
        Ok(match self.throughout.entry((database.to_owned(), probe)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => *place
                .insert(probe.refusal(self.main, database, ALIAS)? == Some(ErrorKind::NotFound)),
        })
    }

    fn is_denied(&mut self, probe: Probe, database: &str, table: &str) -> Result<bool> {
        if self.is_allowed_throughout(probe, database)? {
            return Ok(false);
        }
        if self.probes.is_multiple_of(PROBES_PER_SESSION) {
            // The last one is closed first. The login may be limited to one connection.
            self.own = None;
            self.own = Session::open(None).ok();
        }
        self.probes += 1;
        let session = self.own.as_ref().unwrap_or(self.main);
        Ok(probe.refusal(session, database, table)? == Some(ErrorKind::Denied))
    }
}

impl Probe {
    /// How the server refuses it, if it does.
    fn refusal(self, session: &Session, database: &str, table: &str) -> Result<Option<ErrorKind>> {
        let name = format!("{}.{}", quoted(database), quoted(table));
        let sql = match self {
            Self::Select => format!("select * from {name} as {ALIAS} limit 0"),
            Self::ShowCreate => format!("show create table {name}"),
        };
        match session.all(&sql, &[], |_| ()) {
            Err(error) if error.kind() == ErrorKind::Unreachable => Err(error),
            outcome => Ok(outcome.as_ref().err().map(Error::kind)),
        }
    }
}
