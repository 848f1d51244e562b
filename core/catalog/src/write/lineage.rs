//! Storing the lineage that was worked out from SQL, and passing marks of personal data along lineage.

use std::collections::BTreeSet;

use tributary_model::GroupName;

use crate::access::author::Author;
use crate::data::lineage::LineageFindings;
use crate::data::run::LinkCounts;
use crate::draft::Draft;
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::handle::writer::{Pending, Priority};

const BATCH: u32 = 500;

impl Catalog {
    /// Writes a batch of what a group's entries are made from, on behalf of `who`.
    pub fn publish_lineage(
        &self,
        who: &str,
        group: &GroupName,
        findings: Vec<LineageFindings>,
    ) -> Result<Pending<LinkCounts>> {
        let author = Author::insights(who);
        let group = group.clone();
        self.write(Priority::Bulk, move |store, types| {
            let mut draft = Draft::new(store, types, author)?;
            draft.put_lineage(store, draft.group(&group)?, findings)?;
            Ok(draft.commit(store)?.links)
        })
    }

    /// Whether [`Self::spread_marks`] has work to do.
    pub fn has_stale_marks(&self) -> Result<bool> {
        Ok(!self.pooled()?.stale_marks(1)?.is_empty())
    }

    /// Brings up to date the marks that columns inherit from those that they are made from. Gives
    /// the groups in which any changed.
    ///
    /// Each write that bears on such marks records that in its own transaction, and so does this
    /// one. So a mark goes one step further in each round, and a race is mended in the next.
    pub fn spread_marks(&self) -> Result<BTreeSet<GroupName>> {
        let mut groups = BTreeSet::new();
        loop {
            let reader = self.unchecked().read()?;
            let stale = reader.store.stale_marks(BATCH)?;
            if stale.is_empty() {
                return Ok(groups);
            }
            let changes = reader.changed_marks(&stale)?;
            drop(reader);
            groups.extend(changes.iter().map(|change| change.group.clone()));
            let write = self.write(Priority::Bulk, move |store, types| {
                store.clear_stale_marks(&stale)?;
                let mut draft = Draft::new(store, types, Author::insights("lineage"))?;
                for change in changes {
                    draft.open_key(store, change.table)?;
                    if draft.head(change.table).is_some_and(|head| head.is_live()) {
                        draft.put_inherited_marks(change.table, change.marks);
                    }
                }
                draft.commit(store).map(drop)
            });
            write?.wait()?;
        }
    }
}
