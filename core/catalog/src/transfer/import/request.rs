//! What to import, and the report of what an import did.

use serde::Serialize;
use tributary_model::Cancel;

use super::file::ImportFile;
use super::scope::ImportScope;
use crate::data::change::Detail;

/// What to import, and how.
#[derive(Debug, Clone, Default)]
pub struct Import {
    /// The files.
    pub files: Vec<ImportFile>,
    /// What becomes of entries.
    pub mode: ImportMode,
    /// What it may touch.
    pub scope: ImportScope,
    /// Whether to lift the guard against mass deletion.
    pub allow_mass_delete: bool,
    /// Whether to only say what it would do.
    pub dry_run: bool,
    /// Stops it, with nothing imported.
    pub cancel: Cancel,
}

/// Dataplex's `entrySyncMode`. Aspects are always incremental.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ImportMode {
    /// Entries are made or updated.
    #[default]
    Incremental,
    /// Entries are made or replaced, and those in scope that the files omit are removed.
    Full,
    /// Only aspects are written, on entries that exist.
    None,
}

/// What an import did. The counts are Dataplex's, and a few more.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the counts' names say it all")]
pub struct Imported {
    pub created_entries: u64,
    pub updated_entries: u64,
    pub recreated_entries: u64,
    pub deleted_entries: u64,
    pub unchanged_entries: u64,
    pub created_entry_links: u64,
    pub updated_entry_links: u64,
    pub deleted_entry_links: u64,
    pub unchanged_entry_links: u64,
    /// Groups and types that were made or updated.
    pub changed_definitions: u64,
    /// Entries that were left alone, as the catalog's are newer by their source's clock.
    pub stale_entries: u64,
    /// Links and parts of glossaries that are outside the scope.
    pub skipped: u64,
    /// Aspects that were not written, as their line's `aspectKeys` or `updateMask` leaves them out.
    pub unselected_aspects: u64,
    /// The first changes.
    pub changes: Vec<Detail>,
    /// How many more there were.
    pub more_changes: u64,
}
