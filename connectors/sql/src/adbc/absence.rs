//! Telling a dropped table from one that the login no longer sees.
//!
//! Most servers list only what the login has a right to, so a stored table that a listing lacks is
//! asked for by name.

use std::collections::HashSet;

use tributary_sdk::sql::Inquiry;
use tributary_sdk::{Emitter, Error, ErrorKind, Id, Result, Status, filter, state};

use super::Source;

/// Files have no rights, and PostgreSQL's catalogs show every table to every role.
const COMPLETE_LISTINGS: [&str; 3] = ["duckdb", "sqlite", "postgresql"];
/// The SQLSTATEs of a table, a schema or a database that does not exist.
const MISSING: [&str; 5] = ["42S02", "42P01", "42704", "3F000", "3D000"];
/// Snowflake and SQL Server, among others, have one error for "does not exist or is not authorized".
const DOUBTS: [&str; 3] = ["authorized", "permission", "privilege"];

impl Source<'_> {
    /// Marks each stored table that is, or lies beneath, a child of `parent` that was not listed. A
    /// database or a schema stays for as long as one of its tables does.
    pub(super) fn confirm_absences(
        &self,
        parent: Option<&Id>,
        listed: &HashSet<Id>,
        out: &mut Emitter,
    ) -> Result<()> {
        if COMPLETE_LISTINGS.contains(&self.system.as_str()) {
            return Ok(());
        }
        for id in state::children(parent).iter().filter(|id| !listed.contains(id)) {
            if id.as_str().rsplit('/').nth(1) != Some("tables") {
                self.confirm_absences(Some(id), &HashSet::new(), out)?;
            } else if filter::wanted(id, 0) {
                out.mark(id, self.ask_for(id)?);
            }
        }
        Ok(())
    }

    fn ask_for(&self, table: &Id) -> Result<Status> {
        let names = table.names();
        let catalog = (!self.catalogs.contains_key("")).then(|| names[0].as_str());
        let schema = (names.len() > 2).then(|| names[1].as_str());
        match self.session.inquire(Inquiry::Columns(catalog, schema, &table.name())) {
            Ok(_) => Ok(Status::Unchanged),
            Err(error) => status(error),
        }
    }
}

fn status(error: Error) -> Result<Status> {
    let why = error.to_string();
    match error.kind() {
        ErrorKind::Auth | ErrorKind::Unreachable => Err(error),
        ErrorKind::Denied => Ok(Status::NoAccess(why)),
        _ if DOUBTS.iter().any(|word| why.to_lowercase().contains(word)) => {
            Ok(Status::NoAccess(why))
        }
        kind if kind == ErrorKind::NotFound || MISSING.contains(&error.code()) => Ok(Status::Gone),
        _ => Ok(Status::NoAccess(format!(
            "the driver neither lists it nor says that it is gone: {why}"
        ))),
    }
}
