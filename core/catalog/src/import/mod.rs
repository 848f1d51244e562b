//! Import of Dataplex's metadata files, and of an export. All of it is one transaction.
//!
//! The files are read three times, for definitions, entries and links, so their order does not matter.

mod file;
mod full;
mod job;
mod lines;
mod scope;

use serde::Serialize;
use tributary_model::{Cancel, GroupKind};

pub use file::ImportFile;
pub use scope::ImportScope;

use crate::Catalog;
use crate::change::Detail;
use crate::error::{Error, Result};

/// A report lists this many changes, and counts the rest.
const CHANGES_KEPT: u32 = 1000;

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

impl Catalog {
    /// Imports all of the files, or nothing.
    pub fn import(&self, user: &str, import: Import) -> Result<Imported> {
        if import.mode == ImportMode::Full {
            if !import.scope.names_a_place() {
                return Err(Error::invalid(
                    "a full import needs a scope: the groups or glossaries that its files hold in full",
                ));
            }
            if let Some(group) =
                import.scope.entry_groups.iter().find(|group| group.kind() != GroupKind::Custom)
            {
                return Err(Error::invalid(format!(
                    "a full import can't have the system group `{}` in its scope",
                    group.id()
                )));
            }
        }
        let (author, locks) = (self.author(user)?, self.locks()?);
        import.scope.allow(&author.rights)?;
        // The sources that an export restores stay locked until it has committed.
        let (imported, _held) = self.transact(import.dry_run, move |store, types| {
            let start = store.last_sequence()?;
            let (mut imported, held) = job::run(store, types, &author, &locks, &import)?;
            imported.changes = store.details_after(start, CHANGES_KEPT)?;
            imported.changes.retain(|change| author.rights.sees_change(change));
            imported.more_changes = (store.last_sequence()? - start)
                .unsigned_abs()
                .saturating_sub(imported.changes.len() as u64);
            Ok((imported, held))
        })?;
        Ok(imported)
    }
}
