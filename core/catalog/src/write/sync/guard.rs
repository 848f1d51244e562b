//! What the guard against mass deletion remembers from one sync to the next.

use tributary_model::EntryId;

use super::SourceSync;
use crate::error::Result;

impl SourceSync {
    /// How many tables the source had when a run last applied its removals, if it had any.
    pub fn settled_tables(&self) -> Result<Option<u64>> {
        self.store.settled_tables(self.group)
    }

    /// Records that this run applied its removals, and left this many tables.
    pub fn settle(&self, tables: u64) -> Result<()> {
        self.fenced(move |store, _, group| store.settle_tables(group, tables))?.wait()
    }

    /// How many of these entries were created since a run last applied its removals.
    pub fn count_unsettled(&self, ids: &[EntryId]) -> Result<u64> {
        self.store.count_unsettled(self.group, ids)
    }

    /// The latest run that held removals back, if they are still held back.
    pub fn last_holding_run(&self) -> Result<Option<i64>> {
        self.store.last_holding_run(self.group)
    }

    /// Those of some entries whose removal has been held back ever since a run.
    pub fn held_since(&self, run: i64, ids: &[EntryId]) -> Result<Vec<EntryId>> {
        self.store.held_since(self.group, run, ids)
    }

    /// Records that this run holds back the removal of these entries.
    pub fn hold_back(&self, ids: Vec<EntryId>) -> Result<()> {
        let run = self.run;
        self.fenced(move |store, _, group| store.hold_back(group, run, &ids))?.wait()
    }

    /// Forgets the removals that earlier runs held back, and this one did not.
    pub fn release_earlier_holds(&self) -> Result<()> {
        let run = self.run;
        self.fenced(move |store, _, group| store.release_others(group, run))?.wait()
    }
}
