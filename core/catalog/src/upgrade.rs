//! The part of a store's upgrade that takes the catalog's rules, and so can't be SQL.

use tributary_model::Types;

use crate::Catalog;
use crate::change::Author;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::record::Key;
use crate::store::Store;
use crate::writer::Priority;

impl Catalog {
    /// Masks the credentials that a store of format 1 kept, in removed entries too, which no sync
    /// would ever replace. It is one transaction, so the next opening does one that was cut off.
    pub(crate) fn finish_upgrade(self) -> Result<Self> {
        let is_unfinished = self.pooled()?.has_unmasked_text()?;
        if is_unfinished {
            self.write(Priority::Person, mask_sources)?.wait()?;
        }
        Ok(self)
    }
}

fn mask_sources(store: &Store, types: &Types) -> Result<()> {
    // Another process may have got here first.
    if !store.has_unmasked_text()? {
        return Ok(());
    }
    let mut draft = Draft::new(store, types, Author::upgrade())?;
    for group in store.groups()?.iter().filter(|group| group.name.source().is_some()) {
        store.each_page(group.key, "", |page| {
            let ids: Vec<_> = page.iter().map(|head| &head.id).collect();
            let keys: Vec<Key> = draft.open_all(store, group.key, &ids)?;
            keys.into_iter().for_each(|key| draft.mask_credentials(key));
            draft.flush(store).map(drop)?;
            Ok::<_, Error>(())
        })?;
    }
    store.note_masked()
}
