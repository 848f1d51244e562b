//! What a sync learns of stored entries, to decide which are renamed or gone.

use std::collections::HashMap;

use tributary_model::{CheckedEntry, EntryId, TypeName};

/// A live entry, as much as reconciliation needs of it.
#[derive(Debug, Clone)]
pub struct Listed {
    /// Its id.
    pub id: EntryId,
    /// Its type.
    pub entry_type: TypeName,
    /// The id that outlives a rename.
    pub stable_id: Option<String>,
}

/// An entry that has some stable id.
#[derive(Debug, Clone)]
pub struct Holder {
    /// Its id.
    pub id: EntryId,
    /// Whether it is live, and not removed.
    pub is_live: bool,
}

/// The entries that have some stable ids, the live ones first.
#[derive(Debug)]
pub struct Holders(pub(crate) HashMap<String, Vec<Holder>>);

impl Holders {
    /// The entry other than `except` that has this stable id, unless that is ambiguous.
    pub fn of(&self, stable_id: &str, except: &EntryId) -> Option<Holder> {
        let mut others = self.0.get(stable_id)?.iter().filter(|holder| holder.id != *except);
        let first = others.next()?;
        others.next().is_none_or(|second| second.is_live != first.is_live).then(|| first.clone())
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
