//! Documents that the catalog stores under resource names, and has no rules for: scans, feeds, jobs,
//! operations and the console's sessions. Whoever stores them decides who may see them.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::change::Resource;
use crate::error::{Error, Result};

/// The collection of the console's sessions. No copy of a store has it, so that restoring a backup
/// can't bring back a session that was ended.
pub const SESSIONS: &str = "sessions";

/// Something to keep, as JSON.
pub trait Document: Serialize + DeserializeOwned {
    /// What the change log calls it, if it is logged.
    const LOGGED: Option<Resource> = None;

    /// When it goes by itself, if it does.
    fn expires(&self) -> Option<Timestamp>;
}

pub(crate) fn parse_document<T: DeserializeOwned>(json: String) -> Result<T> {
    serde_json::from_str(&json).map_err(Error::damaged)
}
