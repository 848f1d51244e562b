//! The part of a store's upgrade that takes the catalog's rules, and so can't be SQL.

use tributary_model::Types;

use crate::access::author::Author;
use crate::addresses::addressed::Addressed;
use crate::addresses::finder::Finder;
use crate::data::key::Key;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;
use crate::store::log::ChangesOf;

const BATCH: usize = 500;

impl Catalog {
    /// Finishes an upgrade of the store, if one is pending. This is one transaction, so if it is
    /// cut off, the next opening does it again.
    pub(crate) fn finish_upgrade(self) -> Result<Self> {
        let store = self.pooled()?;
        let is_unfinished = store.lacks_addresses()? || store.is_upgrading()?;
        drop(store);
        if is_unfinished {
            self.write(Priority::Person, upgrade)?.wait()?;
        }
        Ok(self)
    }
}

fn upgrade(store: &Store, types: &Types) -> Result<()> {
    // Another process may have got here first.
    if store.lacks_addresses()? {
        index_addresses(store, types)?;
    }
    if !store.is_upgrading()? {
        return Ok(());
    }
    let mut draft = Draft::new(store, types, Author::upgrade())?;
    reclaim_edits(store, &mut draft)?;
    mask_sources(store, &mut draft)?;
    store.note_upgraded()
}

/// Indexes the qualified names and the locations that entries had before there was an index.
fn index_addresses(store: &Store, types: &Types) -> Result<()> {
    let finder = Finder::new(store, types)?;
    let end = store.next_key()?.index();
    for first in (0..end).step_by(BATCH) {
        let keys: Vec<Key> = (first..first + BATCH).map(Key::at).collect();
        let rows: Vec<_> = finder.read(&keys)?.iter().flat_map(Addressed::rows).collect();
        store.write_address_rows(&[], &rows)?;
    }
    store.note_addresses_indexed()
}

/// Gives people the text that they wrote over insights, which the next run would replace.
fn reclaim_edits(store: &Store, draft: &mut Draft<'_>) -> Result<()> {
    for entry in store.entries_maybe_edited()? {
        let logged = store.changes(ChangesOf::Entry(entry, i64::MAX), u32::MAX)?;
        let history: Vec<_> = logged.into_iter().map(|(change, _)| change).collect();
        draft.open_key(store, entry)?;
        draft.reclaim_edits(entry, &history);
        draft.flush(store)?;
    }
    Ok(())
}

/// Masks credentials in removed entries too, which no sync would ever replace.
fn mask_sources(store: &Store, draft: &mut Draft<'_>) -> Result<()> {
    for group in store.groups()?.iter().filter(|group| group.name.source().is_some()) {
        store.each_page(group.key, "", |page| {
            let ids: Vec<_> = page.iter().map(|head| &head.id).collect();
            let keys: Vec<Key> = draft.open_all(store, group.key, &ids)?;
            keys.into_iter().for_each(|key| draft.mask_credentials(key));
            draft.flush(store).map(drop)?;
            Ok::<_, Error>(())
        })?;
    }
    Ok(())
}
