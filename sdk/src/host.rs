//! The host's small capabilities.

/// The source's `include` and `exclude`. The host applies them anyway; asking saves work.
pub mod filter {
    use crate::{Id, wit};

    /// Whether this entry, or one up to `levels_below` beneath it, can be included. One that is
    /// not may be left out of a listing that is then called complete.
    pub fn wanted(id: &Id, levels_below: u8) -> bool {
        wit::filter::wanted(id.as_str(), levels_below)
    }
}

/// Lines for the user.
pub mod log {
    use crate::wit::log::{Level, write};

    /// Shown under `-vv`.
    pub fn debug(message: &str) {
        write(Level::Debug, message);
    }

    /// Shown under `-v`.
    pub fn info(message: &str) {
        write(Level::Info, message);
    }

    /// Kept in the run's report. It does not make the run partial.
    pub fn warn(message: &str) {
        write(Level::Warning, message);
    }
}

/// The progress bar.
pub mod progress {
    /// Says that this many more entries are to come.
    pub fn expect(entries: u64) {
        crate::wit::progress::expect(entries);
    }
}

/// What earlier runs left. A scope is an entry, or `None` for the top of the source.
pub mod state {
    use crate::{Id, wit};

    /// What an earlier run saved. The host drops it when the source's settings change.
    pub fn get(scope: Option<&Id>) -> Option<Vec<u8>> {
        wit::state::get(scope.map(Id::as_str))
    }

    /// Saves up to 1 MiB with the run's removals, if all beneath the scope was read and stored.
    pub fn set(scope: Option<&Id>, value: &[u8]) {
        wit::state::set(scope.map(Id::as_str), value);
    }

    /// The live children that the catalog holds of an entry.
    pub fn children(parent: Option<&Id>) -> Vec<Id> {
        wit::state::children(parent.map(Id::as_str)).into_iter().map(Id).collect()
    }
}

/// The values that the source grants in its `secrets`.
pub mod secrets {
    /// The secret of this name, if it is granted.
    pub fn get(name: &str) -> Option<String> {
        crate::wit::secrets::get(name)
    }
}
