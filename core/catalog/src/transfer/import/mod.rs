//! Import of Dataplex's metadata files, and of an export. All of it is one transaction.
//!
//! The files are read three times, for definitions, entries and links, so their order does not matter.

mod entries;
pub(crate) mod file;
mod full;
mod importer;
mod lines;
mod links;
mod problems;
pub(crate) mod request;
pub(crate) mod scope;
mod survey;

use tributary_model::GroupKind;

use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use request::{Import, ImportMode, Imported};

/// A report lists this many changes, and counts the rest.
const CHANGES_KEPT: u32 = 1000;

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
        let author = self.author(user)?;
        let locks = self.locks()?;
        import.scope.allow(&author.rights)?;
        // The sources that an export restores stay locked until it has committed.
        let (imported, _held) = self.transact(import.dry_run, move |store, types| {
            let start = store.last_sequence()?;
            let (mut imported, held) = importer::run(store, types, &author, &locks, &import)?;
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
