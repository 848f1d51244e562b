//! Collecting the bad lines of an import, so that one error can list several.

use super::request::Import;
use crate::error::{Error, Result};

const PROBLEMS_SHOWN: usize = 20;

/// Where a line is.
#[derive(Clone, Copy)]
pub(super) struct FileLine {
    /// The index of its file among the import's.
    pub(super) file: usize,
    pub(super) line: u64,
}

/// The bad lines of one pass. A later pass would only report what follows from them.
pub(super) struct Problems<'a> {
    pub(super) import: &'a Import,
    pub(super) found: Vec<String>,
}

impl Problems<'_> {
    /// A line's place for a message, such as `entries.jsonl:12`.
    pub(super) fn label(&self, FileLine { file, line }: FileLine) -> String {
        format!("{}:{line}", self.import.files[file].label)
    }

    /// Records a line's error, and lets the import go on to find more. Fails once there are enough
    /// to show, or if the error is not the line's fault.
    pub(super) fn note<T>(&mut self, place: FileLine, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(error @ (Error::Store(_) | Error::Cancelled)) => return Err(error),
            Err(error) => self.found.push(format!("{}: {error}", self.label(place))),
        }
        if self.found.len() < PROBLEMS_SHOWN { Ok(None) } else { self.check().map(|()| None) }
    }

    /// Fails if any line was bad.
    pub(super) fn check(&self) -> Result<()> {
        match self.found.len() {
            0 => Ok(()),
            PROBLEMS_SHOWN.. => Err(Error::invalid(format!(
                "nothing was imported; the first bad lines are:\n{}",
                self.found.join("\n")
            ))),
            _ => Err(Error::invalid(format!("nothing was imported:\n{}", self.found.join("\n")))),
        }
    }
}
