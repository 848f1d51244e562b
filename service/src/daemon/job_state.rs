//! How a metadata job or a scan's job stands.

use serde::{Deserialize, Serialize};
use tributary_model::{Cancel, Cause};

use crate::error::Error;

/// How a metadata job or a scan's job stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum JobState {
    /// It waits for its turn.
    Queued,
    /// It is under way.
    Running,
    /// It has been asked to stop. This is shown, and never stored.
    Cancelling,
    /// A person stopped it.
    Cancelled,
    /// It did all of its work.
    Succeeded,
    /// It did a part of its work, and its message says what is missing.
    SucceededInPart,
    /// Its message says why it failed.
    Failed,
}

impl JobState {
    /// The state and the message of a job whose work ended with an error.
    pub(crate) fn after_error(error: &Error, cancel: &Cancel) -> (Self, String) {
        match cancel.cause() {
            Some(cause @ Cause::Person(_)) => (Self::Cancelled, cause.to_string()),
            Some(cause @ Cause::Shutdown) => (Self::Failed, cause.to_string()),
            None => (Self::Failed, error.for_caller()),
        }
    }
}
