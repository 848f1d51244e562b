//! Batches on their way to the store, with back-pressure, and the counting of what they did.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tributary_catalog::{AppliedBatch, Error, Outcome, Pending};
use tributary_model::{CheckedEntry, ReportedEntry, Role};

use crate::Run;

const BATCH_ENTRIES: usize = 500;
const BATCH_BYTES: usize = 2 << 20;
/// A slow source's entries show without waiting for a full batch.
const BATCH_AGE: Duration = Duration::from_secs(2);
/// One batch is written while the next waits and a third is checked.
const IN_FLIGHT: usize = 2;

#[derive(Default)]
pub(crate) struct Writes {
    batch: Vec<CheckedEntry>,
    facts: Vec<EntryFacts>,
    bytes: usize,
    begun: Option<Instant>,
    in_flight: VecDeque<(Pending<AppliedBatch>, Vec<EntryFacts>)>,
}

/// What counting needs to know of an entry once it is written.
struct EntryFacts {
    role: Option<Role>,
    counted_as_unreadable: bool,
}

impl Run {
    pub(crate) fn write(&mut self, entry: ReportedEntry) -> Result<(), Error> {
        let bytes = entry.size();
        let counted_as_unreadable = !entry.unreadable_parts().is_empty();
        let Some(entry) = self.check(entry)? else { return Ok(()) };
        let writes = &mut self.writes;
        writes.facts.push(EntryFacts {
            role: self.sync.types().role(&entry.entry_type),
            counted_as_unreadable,
        });
        writes.batch.push(entry);
        writes.bytes += bytes;
        let age = writes.begun.get_or_insert_with(Instant::now).elapsed();
        if writes.batch.len() >= BATCH_ENTRIES || writes.bytes >= BATCH_BYTES || age >= BATCH_AGE {
            self.send(IN_FLIGHT)?;
        }
        Ok(())
    }

    /// Writes all that is batched, and waits for it.
    pub(crate) fn drain(&mut self) -> Result<(), Error> {
        self.send(0)
    }

    /// Sends the current batch to the writer, and waits until at most `left_in_flight` batches are
    /// unfinished.
    fn send(&mut self, left_in_flight: usize) -> Result<(), Error> {
        let Writes { batch, facts, in_flight, .. } = std::mem::take(&mut self.writes);
        self.writes.in_flight = in_flight;
        if !batch.is_empty() {
            self.writes.in_flight.push_back((self.sync.put(batch)?, facts));
        }
        while self.writes.in_flight.len() > left_in_flight
            && let Some((pending, facts)) = self.writes.in_flight.pop_front()
        {
            let applied = pending.wait()?;
            self.note_effects(&applied);
            for (outcome, facts) in applied.outcomes.into_iter().zip(facts) {
                self.count(outcome, &facts)?;
            }
        }
        Ok(())
    }

    /// Puts in the report what a batch did to links and to people's curation.
    pub(crate) fn note_effects(&mut self, applied: &AppliedBatch) {
        self.report.links += applied.links;
        self.report.links_across += applied.links_across;
        for (entry, column) in &applied.stranded {
            let warning = if column.is_entry() {
                "it was renamed, but what people wrote on it stays under this name, as the new one has its own; see it with `show --removed`".into()
            } else {
                format!(
                    "its column `{column}` was renamed, but some of what people wrote on it stays under that name, as the new one has its own; see it with `show`"
                )
            };
            self.report.warn(Some(entry), &warning);
        }
    }

    fn count(&mut self, outcome: Outcome, facts: &EntryFacts) -> Result<(), Error> {
        let counts = &mut self.report.entries;
        match outcome {
            Outcome::Created => {
                counts.created += 1;
                self.created.add(facts.role, 1);
            }
            Outcome::Updated => counts.updated += 1,
            Outcome::Unchanged => counts.unchanged += u64::from(!facts.counted_as_unreadable),
            Outcome::Removed => counts.removed += 1,
            Outcome::Refused(id, why) => self.refuse(&id, &why)?,
        }
        Ok(())
    }
}
