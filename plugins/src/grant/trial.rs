//! Failing one of a connector's calls to its source on purpose, to see what it makes of that.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::Grant;
use crate::wit::http::Response;
use crate::wit::types::Error;

const CALL_CHARACTERS: usize = 120;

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
    failure: Option<(usize, Injected)>,
    calls: AtomicUsize,
    failed: OnceLock<String>,
    saved_state: AtomicBool,
}

impl Trial {
    /// A trial in which the call with this number, from 0, fails.
    pub fn failing(call: usize, how: Injected) -> Self {
        Self { failure: Some((call, how)), ..Self::default() }
    }

    /// How many calls were made.
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    /// What the call that failed was doing, if the run came so far.
    pub fn failed(&self) -> Option<&str> {
        self.failed.get().map(String::as_str)
    }

    /// Whether the connector saved any state.
    pub fn saved_state(&self) -> bool {
        self.saved_state.load(Ordering::Relaxed)
    }

    pub(crate) fn note_state(&self) {
        self.saved_state.store(true, Ordering::Relaxed);
    }
}

const WHY: &str = "a failure injected by the test";

impl Injected {
    fn error(self) -> Error {
        match self {
            Self::Outage => Error::Unreachable(WHY.into()),
            Self::Error => Error::Other(WHY.into()),
            Self::Refusal => Error::Denied(WHY.into()),
        }
    }

    pub(crate) fn response(self) -> Result<Response, Error> {
        let status = match self {
            Self::Outage => return Err(self.error()),
            Self::Error => 500,
            Self::Refusal => 403,
        };
        let body = serde_json::json!({ "message": WHY }).to_string().into();
        Ok(Response { status, headers: Vec::new(), body })
    }
}

impl Grant {
    /// Counts a call, and says how it is to fail, if it is the one.
    pub(crate) fn injected(&self, call: fmt::Arguments<'_>) -> Option<Injected> {
        let trial = self.trial.as_ref()?;
        let number = trial.calls.fetch_add(1, Ordering::Relaxed);
        let (_, how) = trial.failure.filter(|(failing, _)| *failing == number)?;
        let call = self.without_secrets(call.to_string());
        let words = call.split_whitespace().collect::<Vec<_>>().join(" ");
        trial.failed.get_or_init(|| words.chars().take(CALL_CHARACTERS).collect());
        Some(how)
    }

    pub(crate) fn attempt(&self, call: fmt::Arguments<'_>) -> Result<(), Error> {
        self.injected(call).map_or(Ok(()), |how| Err(how.error()))
    }
}
