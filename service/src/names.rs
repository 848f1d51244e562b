//! The names, titles and labels of scans, jobs, feeds and operations.

use std::collections::BTreeMap;

use tributary_model::{Home, Invalid, limits};

pub(crate) type Labels = BTreeMap<String, String>;

pub(crate) fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The full name of the resource with this id, in a collection such as `dataScans`.
pub(crate) fn resource_name(home: &Home, collection: &str, id: &str) -> Result<String, Invalid> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    if id.len() > 63
        || !id.starts_with(|c: char| c.is_ascii_lowercase())
        || !id.chars().all(is_allowed)
    {
        return Err(Invalid::new(
            "an id is up to 63 of a-z, 0-9, `_` and `-`, starting with a letter",
        ));
    }
    Ok(format!("{home}/{collection}/{id}"))
}

/// The id that was asked for or, if none was, a new one that starts with `prefix`.
pub(crate) fn id_or_new(id: &str, prefix: &str) -> String {
    if id.is_empty() { format!("{prefix}-{}", new_id()) } else { id.into() }
}

/// The id at the end of a full name.
pub(crate) fn id_of(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

/// The name of the resource that holds this one: a job's scan, or a scan's location.
pub(crate) fn parent_of(name: &str) -> &str {
    name.rsplitn(3, '/').last().unwrap_or_default()
}

pub(crate) fn check_description(text: &str) -> Result<(), Invalid> {
    let what = "its display name or description";
    limits::at_most(what, text.chars().count(), limits::DESCRIPTION_CHARACTERS, "characters")
}
