//! Taking in the events of OpenLineage.

use serde_json::Value;
use tributary_model::{EntryName, GroupName, Invalid, LineageEvent, limits};

use crate::error::Result;
use crate::service::Service;

/// The most events that one call takes.
const EVENTS_PER_BATCH: usize = 10_000;

/// An event that was not recorded.
#[derive(Debug)]
pub struct RefusedEvent {
    /// Its place in the batch, from 0.
    pub index: usize,
    /// What is wrong with it.
    pub reason: Invalid,
}

fn read_event(json: &Value) -> std::result::Result<LineageEvent, Invalid> {
    LineageEvent::read(json)?.unless_after(jiff::Timestamp::now())
}

impl Service {
    /// Records each of some events that is valid, and gives the others.
    pub fn record_lineage_events(&self, events: &[Value]) -> Result<Vec<RefusedEvent>> {
        limits::at_most("the batch", events.len(), EVENTS_PER_BATCH, "events")?;
        self.record(events.iter().map(read_event))
    }

    /// Records one event, and gives it as it was read, with its job's name.
    pub fn record_lineage_event(&self, json: &Value) -> Result<(EntryName, LineageEvent)> {
        let event = read_event(json);
        if let Some(refused) = self.record([event.clone()].into_iter())?.pop() {
            return Err(refused.reason.into());
        }
        let event = event?;
        Ok((EntryName { group: GroupName::of_jobs(self.home()?), id: event.job.id() }, event))
    }

    /// The user's permission is checked even if no event is valid.
    fn record(
        &self,
        events: impl Iterator<Item = std::result::Result<LineageEvent, Invalid>>,
    ) -> Result<Vec<RefusedEvent>> {
        let mut refused = Vec::new();
        let mut valid = Vec::new();
        let mut indexes = Vec::new();
        for (index, event) in events.enumerate() {
            match event {
                Ok(event) if event.is_worth_keeping() => {
                    valid.push(event);
                    indexes.push(index);
                }
                Ok(_) => {}
                Err(reason) => refused.push(RefusedEvent { index, reason }),
            }
        }
        let group = GroupName::of_jobs(self.home()?);
        let refusals = self.catalog()?.record_lineage_events(&self.user, &group, valid)?;
        for (index, refusal) in indexes.into_iter().zip(refusals) {
            refused.extend(refusal.map(|reason| RefusedEvent { index, reason }));
        }
        refused.sort_by_key(|event| event.index);
        Ok(refused)
    }
}
