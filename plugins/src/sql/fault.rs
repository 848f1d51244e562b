//! How a driver fails.

use std::time::Duration;

use crate::wit::sql::SqlError;
use crate::wit::types::Error;

#[derive(Debug, Clone)]
pub(super) enum Fault {
    /// The connector is told, and may go on.
    Failed(SqlError),
    /// The statement would have written.
    Write(String),
}

impl Fault {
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

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::coded(error, "")
    }
}

/// The innermost cause, which is the one that says what happened.
pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Says what to do about the causes that a setting cures.
pub(super) fn with_advice(cause: String) -> String {
    let advice = if cause.contains("UnknownIssuer") {
        "the server's certificate is from an unknown authority; name that one in `tls.ca`"
    } else if cause.contains("not valid for name") {
        "connect by a name that the certificate has, or set `tls.mode = \"verify-ca\"`"
    } else if cause.contains("does not support TLS") {
        "to connect without, set `tls.mode = \"disable\"`"
    } else {
        return cause;
    };
    format!("{cause} ({advice})")
}
