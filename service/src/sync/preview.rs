//! The diff of a dry run: the change log of a real run on a copy of the catalog.

use tributary_catalog::{Catalog, Detail, Reader, Resource, RunReport};
use tributary_model::{AspectKey, ChangeKind, EntryName, Schema};

use crate::error::Result;

/// The most that are named of each source.
const OUT_OF_SCOPE_NAMED: u32 = 1000;

/// What a dry run would change.
pub struct Preview {
    pub(super) copy: Reader,
    runs: Vec<i64>,
    /// The entries that the sources' filters leave out, and that would be kept.
    pub out_of_scope: Vec<EntryName>,
}

impl Preview {
    pub(super) fn of<'a>(
        copy: &Catalog,
        runs: impl Iterator<Item = &'a RunReport>,
    ) -> Result<Self> {
        let mut preview = Self { copy: copy.read()?, runs: Vec::new(), out_of_scope: Vec::new() };
        for run in runs {
            preview.runs.push(run.id);
            preview
                .out_of_scope
                .extend(preview.copy.out_of_scope(&run.source, OUT_OF_SCOPE_NAMED)?);
        }
        Ok(preview)
    }

    /// Visits each change. They are not held in memory, as a first sync's are as many as its entries.
    pub fn each_change<E: From<tributary_catalog::Error>>(
        &self,
        mut visit: impl FnMut(&Detail) -> Result<(), E>,
    ) -> Result<(), E> {
        self.runs.iter().try_for_each(|run| {
            self.copy.each_change_of_run(*run, |change| visit(&self.with_columns(change.detail)?))
        })
    }

    /// The log holds no copy of what is created, so a new entry's columns are read from the entry.
    fn with_columns(&self, mut change: Detail) -> Result<Detail, tributary_catalog::Error> {
        let is_new = (change.change, change.resource) == (ChangeKind::Create, Resource::Entry);
        if is_new && change.previous_name.is_none() {
            let entry = self.copy.entry(&change.name.parse()?)?;
            let schema = entry.aspects.get(&AspectKey::system("schema"));
            let schema: Schema<'_> = schema.and_then(|it| it.data.read()).unwrap_or_default();
            change.diff.compare_columns(&Schema::default(), &schema);
        }
        Ok(change)
    }
}
