//! Storing a write set.

use super::Store;
use super::write_set::{EntryWrite, WriteSet};
use crate::data::record::State;
use crate::error::Result;

impl Store {
    /// Stores a write set's rows and events. The caller updates the search index.
    pub(crate) fn apply(&self, writes: &WriteSet) -> Result<()> {
        self.write_entries(&writes.entries)?;
        for entry in &writes.entries {
            // A part of a glossary that is made under the name later must not inherit its policy.
            if entry.is_glossary_part && entry.head.state == State::Awaited {
                self.drop_policy(entry.head.id.as_str())?;
            }
        }
        self.write_links(&writes.links)?;
        self.outdate(&writes.outdated)?;
        self.note_stale_marks(writes)?;
        self.note_stale_sql(writes)?;
        self.append(&writes.author, writes.time, &writes.events)?;
        // Keys count up, so a new key that is a power of two means that the store has doubled.
        let doubles_the_store = |entry: &EntryWrite| {
            let count = entry.head.key.index();
            !entry.was_live && count >= 512 && count.is_power_of_two()
        };
        if writes.entries.iter().any(doubles_the_store) {
            self.0.note_growth()?;
        }
        Ok(())
    }
}
