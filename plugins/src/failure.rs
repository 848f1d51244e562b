//! Why a connector could not be loaded or did not finish.

use std::fmt::Display;

use wasmtime::Trap;

use crate::bindings::wit::types::Error;
use crate::grant::Grant;
use crate::grant::limits::MAX_CALL_BYTES;

/// A message for the user. It never holds a secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    /// Whether the connector panicked or trapped. Otherwise it returned an error, or was stopped.
    is_crash: bool,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_crash: false }
    }

    pub(crate) fn crash(why: impl Display) -> Self {
        let why = why.to_string().replace('\n', " ");
        // A panic reaches the host only as text. This one is from Rust's standard library.
        let advice = if why.contains("time not implemented") {
            "; for a clock, build it for wasm32-wasip2"
        } else {
            ""
        };
        Self { message: format!("the connector crashed: {why}{advice}"), is_crash: true }
    }

    pub(crate) fn oversized_call() -> Self {
        Self::new(format!(
            "the connector was stopped: it handed over more than the limit of {} MiB in one call",
            MAX_CALL_BYTES >> 20
        ))
    }

    /// Why a call into a connector was cut off: a capability stopped it, or it crashed.
    pub(crate) fn of_aborted_call(error: &wasmtime::Error, panic_message: Option<&str>) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        let cause = error.root_cause().to_string();
        match (panic_message, error.downcast_ref::<Trap>()) {
            (Some(message), _) => Self::crash(message),
            (None, Some(trap @ Trap::MemoryOutOfBounds)) => {
                Self::crash(format_args!("{trap}; its stack may have overflowed"))
            }
            (None, Some(trap)) => Self::crash(trap),
            // The type of this error is private to wasmtime.
            _ if cause.contains("fuel allocated for hostcalls") => Self::oversized_call(),
            _ => Self::new(format!("the connector was stopped: {cause}")),
        }
    }

    pub(crate) fn is_crash(&self) -> bool {
        self.is_crash
    }

    pub(crate) fn without_secrets(self, grant: &Grant) -> Self {
        Self { message: grant.without_secrets(self.message), ..self }
    }
}

impl From<Error> for Failure {
    fn from(mut error: Error) -> Self {
        Self::new(match error {
            Error::InvalidOptions(why) => format!("the connector refused its options: {why}"),
            _ => std::mem::take(error.message_mut()),
        })
    }
}

impl From<tributary_net::Error> for Failure {
    fn from(error: tributary_net::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// Ends the run from within a host call. The connector can handle an [`Error`], but not this.
pub(crate) fn stop(why: impl Display) -> wasmtime::Error {
    wasmtime::Error::new(Failure::new(why.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_known_by_how_the_call_ended_and_not_by_its_words() {
        let trapped = Failure::of_aborted_call(&Trap::MemoryOutOfBounds.into(), None);
        assert!(trapped.to_string().ends_with("its stack may have overflowed"));
        assert!(trapped.clone().without_secrets(&Grant::default()).is_crash());

        assert!(!Failure::from(Error::Other(trapped.to_string())).is_crash());
        assert!(!Failure::of_aborted_call(&stop("at a limit"), Some("a panic")).is_crash());
    }
}
