//! The `state` and `filter` capabilities: what a connector may ask about its own source.

use tributary_model::{EntryId, Mark, Status, Subject};
use wasmtime::Result;

use super::entry_id::entry_id;
use crate::bindings::wit::{filter, state};
use crate::guest::GuestState;

impl state::Host for GuestState {
    fn get(&mut self, scope: Option<String>) -> Result<Option<Vec<u8>>> {
        let scope = scope.map(entry_id).transpose()?;
        Ok(self.with_sink(|sink| sink.state(scope.as_ref()))?.flatten())
    }

    fn set(&mut self, scope: Option<String>, value: Vec<u8>) -> Result<()> {
        let scope = scope.map(entry_id).transpose()?;
        if let Some(trial) = &self.grant.trial {
            trial.note_saved_state();
        }
        self.with_sink(|sink| sink.set_state(scope.as_ref(), &value)).map(drop)
    }

    fn children(&mut self, parent: Option<String>) -> Result<Vec<String>> {
        let parent = parent.map(entry_id).transpose()?;
        let children = self.with_sink(|sink| sink.children(parent.as_ref()))?.unwrap_or_default();
        Ok(children.iter().map(EntryId::to_string).collect())
    }
}

impl filter::Host for GuestState {
    fn wanted(&mut self, id: String, levels_below: u8) -> Result<bool> {
        let id = entry_id(id)?;
        let wanted = self.grant.filter.wanted(&id, levels_below.into());
        // The connector will leave the entry out of its listing. The mark keeps the sync from
        // taking that to mean that the entry is gone.
        if !wanted {
            let mark = Mark { subject: Subject::Entry(id), status: Status::Filtered };
            self.with_sink(|sink| sink.marks(vec![mark]))?;
        }
        Ok(wanted)
    }
}
