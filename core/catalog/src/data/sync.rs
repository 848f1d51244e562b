//! What a sync learns of stored entries, to decide which are renamed or gone.

use std::collections::HashMap;

use tributary_model::{CheckedEntry, EntryId, TypeName};

/// The parts of a live entry that a sync needs to decide whether it is gone or renamed.
#[derive(Debug, Clone)]
pub struct LiveEntry {
    /// Its id.
    pub id: EntryId,
    /// Its type.
    pub entry_type: TypeName,
    /// The id that outlives a rename.
    pub stable_id: Option<String>,
}

/// The entry that has a given stable id.
#[derive(Debug, Clone)]
pub struct StableIdOwner {
    /// Its id.
    pub id: EntryId,
    /// Whether it is live, and not removed.
    pub is_live: bool,
}

/// For each of some stable ids, the entries that have it, live ones first.
#[derive(Debug)]
pub struct StableIdOwners(pub(crate) HashMap<String, Vec<StableIdOwner>>);

impl StableIdOwners {
    /// The entry other than `except` that has this stable id. A live entry wins over removed ones.
    /// Two live ones, or two removed ones and no live one, are ambiguous and give `None`.
    pub fn of(&self, stable_id: &str, except: &EntryId) -> Option<StableIdOwner> {
        let mut others = self.0.get(stable_id)?.iter().filter(|owner| owner.id != *except);
        let first = others.next()?;
        let is_ambiguous = others.next().is_some_and(|second| second.is_live == first.is_live);
        (!is_ambiguous).then(|| first.clone())
    }
}

/// What an entry was renamed to.
#[derive(Debug)]
pub enum Successor {
    /// An entry that is yet to be written.
    New(Box<CheckedEntry>),
    /// One that an earlier run wrote, but could not tell to be a rename.
    Stored(EntryId),
}
