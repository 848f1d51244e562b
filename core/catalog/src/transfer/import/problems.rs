//! Collecting the bad lines of an import, so that one error can list several.

use super::request::Import;
use crate::error::{Error, Result};

const PROBLEMS_SHOWN: usize = 20;

/// A file, by its position among the import's, and a line's number.
pub(super) type Place = (usize, u64);

/// The bad lines of one pass. A later pass would only report what follows from them.
pub(super) struct Problems<'a> {
    pub(super) import: &'a Import,
    pub(super) found: Vec<String>,
}

impl Problems<'_> {
    pub(super) fn spell(&self, (file, line): Place) -> String {
        format!("{}:{line}", self.import.files[file].label)
    }

    pub(super) fn note<T>(&mut self, place: Place, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(error @ (Error::Store(_) | Error::Cancelled)) => return Err(error),
            Err(error) => self.found.push(format!("{}: {error}", self.spell(place))),
        }
        if self.found.len() < PROBLEMS_SHOWN { Ok(None) } else { self.check().map(|()| None) }
    }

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
