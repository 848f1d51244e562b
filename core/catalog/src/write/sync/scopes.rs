//! What a sync saves for the next one: the connector's state, and which entries are out of scope.

use tributary_model::{EntryId, Types};

use super::SourceSync;
use crate::error::Result;
use crate::store::Store;

impl SourceSync {
    /// What an earlier run saved for a scope.
    pub fn state(&self, scope: Option<&EntryId>) -> Result<Option<Vec<u8>>> {
        self.store.state(self.group, scope)
    }

    /// Saves scopes' state, or drops it where there is no value.
    pub fn set_state(&self, states: Vec<(Option<EntryId>, Option<Vec<u8>>)>) -> Result<()> {
        let save = move |store: &Store, _: &Types, group| store.set_states(group, &states);
        self.fenced(save)?.wait()
    }

    /// Empties the list of entries that the source's settings leave out.
    pub fn clear_out_of_scope(&self) -> Result<()> {
        self.fenced(|store, _, group| store.clear_out_of_scope(group))?.wait()
    }

    /// Adds to that list.
    pub fn add_out_of_scope(&self, ids: Vec<EntryId>) -> Result<()> {
        self.fenced(move |store, _, group| store.add_out_of_scope(group, &ids))?.wait()
    }
}
