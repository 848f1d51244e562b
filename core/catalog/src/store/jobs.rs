//! Jobs: their graphs, and which of them name a dataset.

use std::collections::HashMap;

use tributary_model::{DatasetRole, ObservedJob, TypeName};

use super::Store;
use super::cells::{Cell, cells};
use crate::data::key::{GroupKey, Key};
use crate::error::{Error, Result};

impl Store {
    /// Those of some entries that are live jobs, with their graphs and without their facets.
    pub(crate) fn job_graphs(&self, entries: &[Key]) -> Result<Vec<(Key, ObservedJob)>> {
        let mut jobs = Vec::new();
        let aspect_types = ObservedJob::GRAPH_ASPECTS.map(TypeName::from);
        self.each_record(entries, Some(&aspect_types), |record| {
            jobs.extend(record.job().map(|job| (record.head.key, job)));
            Ok::<_, Error>(())
        })?;
        Ok(jobs)
    }

    /// The jobs whose links to any of some entries give those a role.
    pub(crate) fn jobs_linked_to(&self, entries: &[Key], role: DatasetRole) -> Result<Vec<Key>> {
        let sql = "SELECT DISTINCT entry_0 FROM links
                   WHERE entry_1 IN ?1 AND link_type = ?2 AND visible IS NOT NULL";
        let link_type = TypeName::from(role.link_type());
        self.values(sql, &cells![Cell::list(entries.iter().copied()), &link_type])
    }

    /// The entries of a group that look for addresses with some digests, by digest.
    pub(crate) fn seekers_of(
        &self,
        digests: &[i64],
        group: GroupKey,
    ) -> Result<HashMap<i64, Vec<Key>>> {
        let mut seekers = HashMap::<i64, Vec<Key>>::new();
        let mut rows = self.address_rows(digests)?;
        rows.sort_unstable();
        for row in rows.iter().filter(|row| row.is_sought && row.group == group) {
            seekers.entry(row.digest).or_default().push(row.entry);
        }
        Ok(seekers)
    }
}
