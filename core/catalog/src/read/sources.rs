//! Reading what the catalog holds of each source.

use tributary_model::{EntryName, GroupName, SourceName};

use super::reader::Reader;
use crate::access::permission::READ_RUNS;

use crate::data::run::RunReport;
use crate::error::Result;
use crate::store::groups::source_group;

/// A source that the catalog holds.
#[derive(Debug, Clone)]
pub struct SourceSummary {
    /// Its name.
    pub source: SourceName,
    /// Its group.
    pub group: GroupName,
    /// How many live tables and views it has.
    pub tables: u64,
    /// Its latest run.
    pub last_run: Option<RunReport>,
}

impl Reader {
    /// The names of the sources that it holds.
    pub fn source_names(&self) -> impl Iterator<Item = SourceName> {
        self.groups().filter_map(GroupName::source)
    }

    /// The sources that it holds, by name.
    pub fn sources(&self) -> Result<Vec<SourceSummary>> {
        let mut all = Vec::new();
        for group in self.groups.iter().filter(|group| self.rights.sees_group(&group.name)) {
            let Some(source) = group.name.source() else { continue };
            let mut counts = self.store.count_by_type(group.key)?;
            counts.retain(|(entry_type, _)| self.types().is_table(entry_type));
            let tables = counts.iter().map(|(_, count)| count).sum();
            let last_run = if self.rights.may(READ_RUNS, &group.name) {
                self.runs(Some(&source), None, 1)?.pop()
            } else {
                None
            };
            all.push(SourceSummary { source, group: group.name.clone(), tables, last_run });
        }
        Ok(all)
    }

    /// Up to `limit` of the entries that a source's last sync left out. One whose parent was left
    /// out too is not listed.
    pub fn out_of_scope(&self, source: &SourceName, limit: u32) -> Result<Vec<EntryName>> {
        let group = self.group_named(&source_group(&self.store, source)?.name)?.key;
        self.store
            .outermost_out_of_scope(group, limit)?
            .into_iter()
            .map(|id| self.name(group, id))
            .collect()
    }

    /// How many live entries a group has.
    pub fn count(&self, group: &GroupName) -> Result<u64> {
        Ok(self
            .store
            .count_by_type(self.group_named(group)?.key)?
            .iter()
            .map(|(_, count)| count)
            .sum())
    }
}

impl Reader {
    /// The group that a source has in the catalog, whoever may read it.
    pub fn group_of(&self, source: &SourceName) -> Option<&GroupName> {
        self.groups
            .iter()
            .map(|group| &group.name)
            .find(|name| name.source().as_ref() == Some(source))
    }

    /// The name that a source was renamed to, unless another source has taken its old name since.
    pub fn renamed_source(&self, old: &SourceName) -> Result<Option<SourceName>> {
        let mut renames = self.store.former_names()?.into_iter();
        Ok(renames.find(|(former, _)| former == old).map(|(_, now)| now))
    }
}
