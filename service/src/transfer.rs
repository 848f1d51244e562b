//! Getting metadata in and out: imports, exports and the change log.

use std::io::Write;

use tributary_catalog::{
    ChangeFilter, ChangePage, Import, Imported, LeftOut, SheetReport, SheetRow, Since,
};
use tributary_model::{GlossaryName, GroupKind, GroupName};

use crate::error::{Error, Result};
use crate::service::Service;

impl Service {
    /// Imports files in one transaction.
    pub fn import(&self, import: Import) -> Result<Imported> {
        Ok(self.catalog_to_fill(import.dry_run)?.import(&self.user, import)?)
    }

    /// Imports the rows of a spreadsheet into a glossary, in one transaction.
    pub fn import_glossary(
        &self,
        glossary: GlossaryName,
        rows: Vec<SheetRow>,
        is_dry_run: bool,
    ) -> Result<SheetReport> {
        let catalog = self.catalog_to_fill(is_dry_run)?;
        Ok(catalog.import_glossary(&self.user, glossary, rows, is_dry_run)?)
    }

    /// Writes some groups, or with none the whole catalog, in the form that an import takes back.
    pub fn export<E>(&self, groups: &[GroupName], out: &mut impl Write) -> Result<(), E>
    where
        E: From<Error> + From<tributary_catalog::Error> + From<std::io::Error>,
    {
        self.read_for_stream()?.export(groups, out)
    }

    /// Writes some groups as files that Google's catalog imports into the group `into`.
    pub fn export_for_dataplex<E>(
        &self,
        groups: &[GroupName],
        into: &GroupName,
        out: &mut impl Write,
    ) -> Result<LeftOut, E>
    where
        E: From<Error> + From<tributary_catalog::Error> + From<std::io::Error>,
    {
        if into.kind() != GroupKind::Custom {
            let why = "--group: Google's import writes only to a custom group, whose id has no `@`";
            return Err(Error::invalid(why).misuse().into());
        }
        self.read_for_stream()?.export_for_dataplex(groups, into, out)
    }

    /// Refuses a filter of changes that names what the catalog neither has nor is configured to get.
    pub fn check_change_filter(&self, filter: &ChangeFilter) -> Result<()> {
        // A principal must not learn which names the configuration has.
        let filter = match self.principal() {
            Some(_) => filter.clone(),
            None => self.config.without_own_ids(filter.clone()),
        };
        Ok(self.read()?.check_filter(&filter)?)
    }

    /// Up to `limit` of the changes that pass a filter, and that the user may see.
    pub fn changes(&self, since: Since, filter: &ChangeFilter, limit: usize) -> Result<ChangePage> {
        Ok(self.read()?.changes(since, filter, None, limit)?)
    }

    /// Makes the store if there is none, so that its first changes can be waited for.
    pub fn make_store(&self) -> Result<()> {
        self.catalog_to_fill(false).map(drop)
    }
}
