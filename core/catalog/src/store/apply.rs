//! Storing a write set.

use super::Store;
use super::write_set::{EntryWrite, WriteSet};
use crate::data::record::State;
use crate::error::Result;

impl Store {
    pub(crate) fn apply(&self, writes: &WriteSet) -> Result<()> {
        self.write_entries(&writes.entries)?;
        // A part of a glossary that is made under the name later must not inherit its policy.
        for entry in writes
            .entries
            .iter()
            .filter(|it| it.head.state == State::Awaited && it.is_glossary_part)
        {
            self.drop_policy(entry.head.id.as_str())?;
        }
        self.write_links(&writes.links)?;
        self.outdate(&writes.outdated)?;
        self.append(&writes.author, writes.time, &writes.events)?;
        let doubles = |entry: &EntryWrite| {
            let count = entry.head.key.index();
            !entry.was_live && count >= 512 && count.is_power_of_two()
        };
        if writes.entries.iter().any(doubles) { self.0.note_growth() } else { Ok(()) }
    }
}
