//! Exports, in three formats: Tributary's own, a metadata job's, and that of Google's import.

pub(crate) mod dataplex;
pub(crate) mod job;
pub(crate) mod native;
mod walk;
