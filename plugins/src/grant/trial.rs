//! Failing one of a connector's calls to its source on purpose, to see how it handles that.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::bindings::wit::http::Response;
use crate::bindings::wit::types::Error;

/// The most that is kept of the description of the call that failed.
const DESCRIPTION_CHARACTERS: usize = 120;
const MESSAGE: &str = "a failure injected by the test";

/// How a call is made to fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Injected {
    /// The source can't be reached.
    Outage,
    /// The source has an error; over HTTP, status 500.
    Error,
    /// The source refuses; over HTTP, status 403.
    Refusal,
}

/// Watches one run, in which at most one call fails. Only calls that reach the source are counted.
#[derive(Debug, Default)]
pub struct Trial {
    planned: Option<PlannedFailure>,
    calls: AtomicUsize,
    failed_call: OnceLock<String>,
    saved_state: AtomicBool,
    crashed: AtomicBool,
}

#[derive(Debug, Clone, Copy)]
struct PlannedFailure {
    call: usize,
    how: Injected,
}

impl Trial {
    /// A trial in which the call with this number, from 0, fails.
    pub fn failing(call: usize, how: Injected) -> Self {
        Self { planned: Some(PlannedFailure { call, how }), ..Self::default() }
    }

    /// How many calls were made.
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    /// What the call that failed was doing, if the run came so far.
    pub fn failed(&self) -> Option<&str> {
        self.failed_call.get().map(String::as_str)
    }

    /// Whether the connector saved any state.
    pub fn saved_state(&self) -> bool {
        self.saved_state.load(Ordering::Relaxed)
    }

    /// Whether the connector panicked or trapped, where it should have returned an error.
    pub fn crashed(&self) -> bool {
        self.crashed.load(Ordering::Relaxed)
    }

    pub(crate) fn note_saved_state(&self) {
        self.saved_state.store(true, Ordering::Relaxed);
    }

    pub(crate) fn note_crash(&self) {
        self.crashed.store(true, Ordering::Relaxed);
    }

    /// Counts a call. If it is the one to fail, keeps its description, and says how it must fail.
    pub(super) fn count_call(&self, describe: impl FnOnce() -> String) -> Option<Injected> {
        let number = self.calls.fetch_add(1, Ordering::Relaxed);
        let planned = self.planned.filter(|planned| planned.call == number)?;
        let one_line = describe().split_whitespace().collect::<Vec<_>>().join(" ");
        self.failed_call.get_or_init(|| one_line.chars().take(DESCRIPTION_CHARACTERS).collect());
        Some(planned.how)
    }
}

impl Injected {
    pub(super) fn error(self) -> Error {
        match self {
            Self::Outage => Error::Unreachable(MESSAGE.into()),
            Self::Error => Error::Other(MESSAGE.into()),
            Self::Refusal => Error::Denied(MESSAGE.into()),
        }
    }

    pub(crate) fn http_outcome(self) -> Result<Response, Error> {
        let status = match self {
            Self::Outage => return Err(self.error()),
            Self::Error => 500,
            Self::Refusal => 403,
        };
        let body = serde_json::json!({ "message": MESSAGE }).to_string().into();
        Ok(Response { status, headers: Vec::new(), body })
    }
}
