//! Walking several bulk queries side by side, so that only one table's rows are held at a time.

use std::cmp::Ordering;

use tributary_sdk::sql::{Cursor, Row};
use tributary_sdk::{Error, ErrorKind, Result};

/// A query whose rows are sorted by table, as the listing of tables is.
pub(crate) struct ByTable(Result<Cursor>);

impl ByTable {
    /// A failed query is kept as such: each table that needs its rows gets the error.
    pub(crate) fn new(cursor: Result<Cursor>) -> Self {
        Self(cursor)
    }

    /// Reads one table's rows. `place` says how a row's table compares with that one.
    pub(crate) fn rows<T>(
        &mut self,
        place: impl Fn(Row<'_>) -> Ordering,
        mut read: impl FnMut(Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        let cursor = self.0.as_mut().map_err(|error| error.clone())?;
        let mut found = Vec::new();
        let mut walk = || {
            while let Some(row) = cursor.row()? {
                match place(row) {
                    Ordering::Less => {}
                    Ordering::Equal => found.push(read(row)),
                    Ordering::Greater => break,
                }
                cursor.advance();
            }
            Ok(())
        };
        walk().inspect_err(|error: &Error| self.0 = Err(error.clone())).map(|()| found)
    }

    /// Fails if the query did because the connection is lost: nothing after that can be read.
    pub(crate) fn connected(&self) -> Result<()> {
        match &self.0 {
            Err(error) if error.kind() == ErrorKind::Unreachable => Err(error.clone()),
            _ => Ok(()),
        }
    }
}
