//! The rule that people can tell the parts of a glossary apart by name.

use unicode_normalization::UnicodeNormalization;

use super::Draft;
use crate::data::key::Key;
use crate::data::record::Head;
use crate::error::{Error, Result};
use crate::store::Store;

impl Draft<'_> {
    /// Refuses a part that was just made, renamed or moved, if another of its kind under the same
    /// parent has its name. Imports don't ask, as a file from elsewhere may have such pairs.
    pub(crate) fn refuse_namesake(&self, store: &Store, part: Key) -> Result<()> {
        let place = |head: &Head| {
            let name = head.source.display_name.to_lowercase().nfc().collect::<String>();
            head.is_live().then(|| (head.parent, head.entry_type.clone(), name))
        };
        let edit = &self.entries[&part];
        let own = &edit.after.head;
        let wanted = place(own);
        if edit.before.as_ref().is_some_and(|before| place(&before.head) == wanted) {
            return Ok(());
        }
        store.each_child(own.group, own.parent, |other| {
            if other.key == part || place(&other) != wanted {
                return Ok(());
            }
            Err(Error::AlreadyExists(format!(
                "there is already a {} called `{}` here",
                own.entry_type.id().trim_start_matches("glossary-"),
                own.source.display_name
            )))
        })
    }
}
