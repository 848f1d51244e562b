//! The largest things that the catalog accepts. None is below Dataplex's.

use crate::Invalid;

/// Characters in an entry id, a fully qualified name, a display name or a stable id.
pub const NAME_CHARACTERS: usize = 4000;
/// Characters in a system's or a platform's name, and in a label's key or value.
pub const LABEL_CHARACTERS: usize = 256;
/// Levels in an entry id that a connector gives.
pub const ID_LEVELS: usize = 32;
/// Bytes of JSON in one aspect. A schema is bounded only by [`ENTRY_BYTES`].
pub const ASPECT_BYTES: usize = 2 << 20;
/// Bytes in one entry, with its aspects and links.
pub const ENTRY_BYTES: usize = 8 << 20;
/// Aspects on one entry, and links that one entry declares.
pub const ITEMS_PER_ENTRY: usize = 10_000;
/// Bytes in the state of one scope.
pub const STATE_BYTES: usize = 1 << 20;

pub(crate) fn at_most(what: &str, count: usize, limit: usize, unit: &str) -> Result<(), Invalid> {
    if count <= limit {
        return Ok(());
    }
    Err(Invalid::new(format!("{what} has {count} {unit}, over the limit of {limit}")))
}

pub(crate) fn characters(what: &str, text: &str, limit: usize) -> Result<(), Invalid> {
    at_most(what, text.chars().count(), limit, "characters")
}

/// PostgreSQL can store no NUL in text, so no store gets one.
pub(crate) fn replace_nul(text: &mut String) {
    if text.contains('\0') {
        *text = text.replace('\0', "\u{fffd}");
    }
}
