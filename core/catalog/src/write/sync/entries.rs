//! A sync's writes of entries, each batch in one draft.

use tributary_model::{CheckedEntry, EntryId, Invalid};

use super::SourceSync;
use crate::data::key::{GroupKey, Key};
use crate::data::sync::Successor;
use crate::draft::{AppliedBatch, Draft, Outcome};
use crate::error::Result;
use crate::handle::writer::Pending;
use crate::store::Store;

impl SourceSync {
    /// Writes entries.
    pub fn put(&self, entries: Vec<CheckedEntry>) -> Result<Pending<AppliedBatch>> {
        self.edit(move |draft, store, group| {
            draft.load_for(store, group, entries.iter())?;
            Ok(entries
                .into_iter()
                .map(|entry| refusable(entry, |entry| draft.put(group, entry)))
                .collect())
        })
    }

    /// Removes entries. They keep their values, in case they return.
    pub fn remove(&self, ids: Vec<EntryId>) -> Result<Pending<AppliedBatch>> {
        self.edit(move |draft, store, group| {
            let mut written = Vec::new();
            draft.open_all(store, group, &ids.iter().collect::<Vec<_>>())?;
            for id in &ids {
                if let Some(key) = draft.open(store, group, id)? {
                    draft.remove(key);
                    written.push(Ok(key));
                }
            }
            Ok(written)
        })
    }

    /// Removes each old entry in favour of its successor. The outcomes are the successors'.
    pub fn rename(&self, renames: Vec<(EntryId, Successor)>) -> Result<Pending<AppliedBatch>> {
        self.edit(move |draft, store, group| {
            let mut keys = Vec::new();
            for (old, successor) in renames {
                let Some(old) = draft.open(store, group, &old)? else { continue };
                match successor {
                    Successor::New(entry) => {
                        draft.load_for(store, group, std::iter::once(&*entry))?;
                        keys.push(refusable(*entry, |entry| {
                            draft.rename_to_new(group, old, entry)
                        }));
                    }
                    Successor::Stored(id) => {
                        if let Some(new) = draft.open(store, group, &id)? {
                            draft.rename(old, new);
                            keys.push(Ok(new));
                        }
                    }
                }
            }
            Ok(keys)
        })
    }

    fn edit(
        &self,
        rules: impl FnOnce(&mut Draft<'_>, &Store, GroupKey) -> Result<Vec<Written>> + Send + 'static,
    ) -> Result<Pending<AppliedBatch>> {
        let author = self.author.clone();
        self.fenced(move |store, types, group| {
            let mut draft = Draft::new(store, types, author)?;
            let written = rules(&mut draft, store, group)?;
            let finished = draft.commit(store)?;
            let outcome = |one: Written| {
                one.map_or_else(|(id, why)| Outcome::Refused(id, why), |key| finished.outcome(key))
            };
            Ok(AppliedBatch {
                outcomes: written.into_iter().map(outcome).collect(),
                links: finished.links,
                links_across: finished.links_across,
                stranded: finished.stranded,
            })
        })
    }
}

/// The key of an entry that was written, or the id of one that was refused and the reason.
type Written = std::result::Result<Key, (EntryId, Invalid)>;

fn refusable(
    entry: CheckedEntry,
    write: impl FnOnce(CheckedEntry) -> std::result::Result<Key, Invalid>,
) -> Written {
    let id = entry.id.clone();
    write(entry).map_err(|why| (id, why))
}
