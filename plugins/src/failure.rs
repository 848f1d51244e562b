//! Why a connector could not be loaded or did not finish.

use crate::grant::limits::CALL_BYTES;
use crate::wit::types::Error as Reported;

/// What Rust's and wasmtime's words for some crashes leave unsaid.
const ADVICE: [(&str, &str); 2] = [
    ("time not implemented", "; for a clock, build it for wasm32-wasip2"),
    ("out of bounds memory access", "; its stack may have overflowed"),
];

/// A message for the user. It never holds a secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub(crate) String);

impl Failure {
    pub(crate) fn crash(why: impl std::fmt::Display) -> Self {
        let why = why.to_string().replace('\n', " ");
        let advice = ADVICE.iter().find(|(words, _)| why.contains(words));
        Self(format!("the connector crashed: {why}{}", advice.map_or("", |(_, advice)| advice)))
    }

    pub(crate) fn oversized() -> Self {
        Self(format!(
            "the connector was stopped: it handed over more than the limit of {} MiB in one call",
            CALL_BYTES >> 20
        ))
    }
}

impl Reported {
    pub(crate) fn message(&mut self) -> &mut String {
        match self {
            Self::Auth(why)
            | Self::Denied(why)
            | Self::NotFound(why)
            | Self::Unreachable(why)
            | Self::Retryable(why)
            | Self::InvalidOptions(why)
            | Self::Unsupported(why)
            | Self::Other(why) => why,
        }
    }
}

impl From<Reported> for Failure {
    fn from(mut error: Reported) -> Self {
        Self(match error {
            Reported::InvalidOptions(why) => format!("the connector refused its options: {why}"),
            _ => std::mem::take(error.message()),
        })
    }
}

impl From<tributary_net::Error> for Failure {
    fn from(error: tributary_net::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<tributary_net::Error> for Reported {
    fn from(error: tributary_net::Error) -> Self {
        use tributary_net::Error;
        match error {
            Error::Auth(why) => Self::Auth(why),
            Error::Denied(why) => Self::Denied(why),
            Error::Unreachable(why) => Self::Unreachable(why),
            Error::Cancelled(why) | Error::Other(why) => Self::Other(why),
        }
    }
}

/// Ends the run from within a host call. Unlike an error, the connector can't carry on after it.
pub(crate) fn stop(why: impl std::fmt::Display) -> wasmtime::Error {
    wasmtime::Error::new(Failure(why.to_string()))
}
