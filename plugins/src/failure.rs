//! Why a connector could not be loaded or did not finish.

use crate::wit::types::Error as Reported;

/// A message for the user. It never holds a secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub(crate) String);

impl From<Reported> for Failure {
    fn from(error: Reported) -> Self {
        Self(match error {
            Reported::InvalidOptions(why) => format!("the connector refused its options: {why}"),
            Reported::Auth(why)
            | Reported::Denied(why)
            | Reported::NotFound(why)
            | Reported::Unreachable(why)
            | Reported::Retryable(why)
            | Reported::Unsupported(why)
            | Reported::Other(why) => why,
        })
    }
}

/// Ends the run from within a host call. Unlike an error, the connector can't carry on after it.
pub(crate) fn stop(why: impl std::fmt::Display) -> wasmtime::Error {
    wasmtime::Error::new(Failure(why.to_string()))
}
