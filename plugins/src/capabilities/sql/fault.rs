//! How a driver fails.

use std::time::Duration;

use crate::bindings::wit::sql::SqlError;
use crate::bindings::wit::types::Error;

#[derive(Debug, Clone)]
pub(super) enum SqlFault {
    /// The connector is told, and may go on.
    Failed(SqlError),
    /// The statement would have written.
    Write(String),
}

impl SqlFault {
    /// With the server's own code for the error.
    pub(super) fn coded(error: Error, code: impl ToString) -> Self {
        Self::Failed(SqlError { error, code: code.to_string() })
    }

    pub(super) fn lost(why: impl std::fmt::Display) -> Self {
        Error::Unreachable(format!("the connection to the server is lost: {why}")).into()
    }

    pub(super) fn silent(wait: Duration) -> Self {
        Self::lost(format_args!("a query got no answer in {wait:?} (`limits.query_timeout`)"))
    }

    pub(super) fn is_lost(&self) -> bool {
        matches!(self, Self::Failed(SqlError { error: Error::Unreachable(_), .. }))
    }
}

impl From<Error> for SqlFault {
    fn from(error: Error) -> Self {
        Self::coded(error, "")
    }
}
