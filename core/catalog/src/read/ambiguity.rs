//! The error for a name that fits several things.

use crate::error::{Error, Result};

pub(super) const CANDIDATES_SHOWN: usize = 20;

/// The one thing that `typed` fits, if any does.
pub(crate) fn at_most_one<T: std::fmt::Display>(
    typed: &str,
    mut fitting: Vec<T>,
) -> Result<Option<T>> {
    if fitting.len() < 2 {
        return Ok(fitting.pop());
    }
    let lines: Vec<String> = fitting.iter().take(CANDIDATES_SHOWN).map(T::to_string).collect();
    Err(Error::Ambiguous(format!("`{typed}` is ambiguous; it could be:\n  {}", lines.join("\n  "))))
}
