//! What a call to a connector is for, and what receives its results.

use std::sync::{Arc, Mutex};

use tributary_model::{LoggedStatement, Sink};
use wasmtime::Result;

use super::history::LoggedStatements;
use super::sample::{SampleRun, bad_evidence};

pub(crate) enum Purpose {
    /// A check, or a question about the connector itself. The result is what the call returns.
    Asking,
    Sync(Arc<Mutex<dyn Sink>>),
    Sample(SampleRun),
    History(LoggedStatements),
}

impl Purpose {
    /// Ends the run unless the call is for a sample.
    pub(crate) fn sample_run(&mut self) -> Result<&mut SampleRun> {
        match self {
            Self::Sample(run) => Ok(run),
            _ => Err(bad_evidence("no sample was asked for")),
        }
    }

    /// Ends the run unless the call is for a query history.
    pub(crate) fn history(&mut self) -> Result<&mut LoggedStatements> {
        match self {
            Self::History(statements) => Ok(statements),
            _ => Err(bad_evidence("no history was asked for")),
        }
    }

    /// There are none unless the call was for a query history.
    pub(crate) fn take_statements(&mut self) -> Vec<LoggedStatement> {
        match self {
            Self::History(statements) => std::mem::take(statements).into_vec(),
            _ => Vec::new(),
        }
    }
}
