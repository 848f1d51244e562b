//! The largest things that the catalog accepts. None is below Dataplex's.

use std::collections::BTreeMap;

use crate::Invalid;

/// Characters in an entry id, a fully qualified name, a display name or a stable id.
pub const NAME_CHARACTERS: usize = 4000;
/// Characters in a system's or a platform's name, and in a label's key or value.
pub(crate) const LABEL_CHARACTERS: usize = 256;
/// Levels in an entry id that a connector gives.
pub(crate) const ID_LEVELS: usize = 32;
/// Bytes of JSON in one aspect. A schema is bounded only by [`ENTRY_BYTES`].
pub const ASPECT_BYTES: usize = 2 << 20;
/// Bytes in one entry, with its aspects and links.
pub const ENTRY_BYTES: usize = 8 << 20;
/// Aspects on one entry, and links that one entry declares.
pub const ITEMS_PER_ENTRY: usize = 10_000;
/// Labels on one entry, group or type.
pub(crate) const LABELS: usize = 1000;
/// Characters in the description of a group or a type.
pub const DESCRIPTION_CHARACTERS: usize = 10_000;
/// Levels in a template.
pub const TEMPLATE_LEVELS: usize = 20;
/// Fields and enum values in a template, all levels together.
pub(crate) const TEMPLATE_ITEMS: usize = 10_000;
/// Other types that one type names.
pub const TYPES_NAMED: usize = 200;
/// Levels of categories in a glossary.
pub const CATEGORY_LEVELS: usize = 16;
/// Bytes in the state of one scope.
pub const STATE_BYTES: usize = 1 << 20;

/// Whether removing this many of those held looks more like a mistake than a clean-up.
pub fn is_mass_deletion(removals: u64, held: u64) -> bool {
    removals * 2 > held
}

/// Refuses a count that is over its limit.
pub fn at_most(what: &str, count: usize, limit: usize, unit: &str) -> Result<(), Invalid> {
    if count <= limit {
        return Ok(());
    }
    Err(Invalid::new(format!("{what} has {count} {unit}, over the limit of {limit}")))
}

pub(crate) fn characters(what: &str, text: &str, limit: usize) -> Result<(), Invalid> {
    at_most(what, text.chars().count(), limit, "characters")
}

/// Refuses labels that are too many, or too long.
pub fn labels(labels: &BTreeMap<String, String>) -> Result<(), Invalid> {
    at_most("it", labels.len(), LABELS, "labels")?;
    labels
        .iter()
        .flat_map(|(key, value)| [key, value])
        .try_for_each(|text| characters("a label", text, LABEL_CHARACTERS))
}

/// PostgreSQL can store no NUL in text, so no store gets one.
pub(crate) fn replace_nul(text: &mut String) {
    if text.contains('\0') {
        *text = text.replace('\0', "\u{fffd}");
    }
}
