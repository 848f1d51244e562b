//! How a driver fails.

use std::time::Duration;

use crate::wit::sql::SqlError;
use crate::wit::types::Error;

#[derive(Debug, Clone)]
pub(crate) enum Fault {
    /// The connector is told, and may go on.
    Failed(SqlError),
    /// The statement would have written.
    Write(String),
}

impl Fault {
    pub(crate) fn coded(error: Error, code: impl ToString) -> Self {
        Self::Failed(SqlError { error, code: code.to_string() })
    }

    pub(crate) fn lost(why: impl std::fmt::Display) -> Self {
        Error::Unreachable(format!("the connection to the server is lost: {why}")).into()
    }

    pub(crate) fn silent(wait: Duration) -> Self {
        Self::lost(format_args!("a query got no answer in {wait:?} (`limits.query_timeout`)"))
    }

    pub(crate) fn is_lost(&self) -> bool {
        matches!(self, Self::Failed(SqlError { error: Error::Unreachable(_), .. }))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::coded(error, "")
    }
}
