//! The rules that keep a write from replacing something newer, by the clock of the entry's source.

use std::cmp::Ordering;

use jiff::Timestamp;
use tributary_model::AspectSource;

use super::Draft;
use super::patch::EntryPatch;
use crate::data::key::Key;
use crate::error::{Error, Result};
use crate::store::Store;

/// How an imported entry or aspect compares with the stored one, by the times that their source
/// gave them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freshness {
    Stale,
    Current,
    /// The source has made it anew.
    Remade,
}

/// When something was made and last changed, by its source's clock.
#[derive(Clone, Copy, Default)]
struct SourceTimes {
    created: Option<Timestamp>,
    updated: Option<Timestamp>,
}

impl SourceTimes {
    fn of_aspect(source: Option<&AspectSource>) -> Self {
        source.map_or_else(Self::default, |source| Self {
            created: source.create_time,
            updated: source.update_time,
        })
    }
}

impl Freshness {
    /// A time that either side lacks decides nothing.
    fn of(given: SourceTimes, stored: SourceTimes) -> Self {
        let compare =
            |given: Option<Timestamp>, stored: Option<Timestamp>| Some(given?.cmp(&stored?));
        match (compare(given.created, stored.created), compare(given.updated, stored.updated)) {
            (Some(Ordering::Greater), _) => Self::Remade,
            (Some(Ordering::Less), _) | (_, Some(Ordering::Less)) => Self::Stale,
            _ => Self::Current,
        }
    }
}

impl Draft<'_> {
    /// Refuses a change that may be older, by its source's clock, than what is stored.
    pub(crate) fn refuse_stale(&mut self, store: &Store, patch: &EntryPatch) -> Result<()> {
        let key = self.load_head_named(store, &patch.entry.name)?;
        let Some(head) = key.and_then(|key| self.head(key)) else { return Ok(()) };
        let Some(stored) = head.source.update_time else { return Ok(()) };
        if !head.is_live() || !patch.keeps_source_clock {
            return Ok(());
        }
        let mut source = head.source.clone();
        patch.mask.apply(&patch.entry, &mut String::new(), &mut source);
        let given = patch.entry.entry_source.as_ref().and_then(|given| given.update_time);
        if source == head.source || given >= Some(stored) {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "a change to its entrySource needs an updateTime that is not before the stored {stored}"
        )))
    }

    /// Compares an imported entry with the stored one, and takes out of the patch each aspect that
    /// is older than its stored value. With `whole`, one such aspect makes the whole entry stale.
    pub(crate) fn drop_stale(
        &mut self,
        key: Key,
        patch: &mut EntryPatch,
        whole: bool,
    ) -> Freshness {
        let record = self.record(key);
        if !record.head.is_live() {
            return Freshness::Current;
        }
        let given = patch.entry.entry_source.as_ref().map_or_else(SourceTimes::default, |source| {
            SourceTimes { created: source.create_time, updated: source.update_time }
        });
        let source = &record.head.source;
        let freshness = Freshness::of(
            given,
            SourceTimes { created: source.create_time, updated: source.update_time },
        );
        for stored in record.layers.iter().filter(|stored| stored.is_personal()) {
            let Some(input) = patch.entry.aspects.get_mut(&stored.layer.key) else { continue };
            let given = SourceTimes::of_aspect(input.aspect_source.as_deref());
            let known = SourceTimes::of_aspect(stored.aspect_source.as_deref());
            if freshness == Freshness::Current && Freshness::of(given, known) == Freshness::Stale {
                if whole {
                    return Freshness::Stale;
                }
                // Put the stored value in its place: an aspect that is left out would be deleted.
                *input = tributary_model::AspectInput::new(stored.layer.data.as_str());
                input.aspect_source.clone_from(&stored.aspect_source);
            }
        }
        freshness
    }
}
