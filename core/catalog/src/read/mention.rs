//! What it takes to speak of an entry from elsewhere: its name for people, and its columns.

use std::collections::BTreeMap;

use tributary_model::{Columns, EntryName};

use super::reader::Reader;
use crate::error::Result;

/// An entry, as another page or listing mentions it. It is cheaper to read than a summary.
#[derive(Debug, Clone)]
pub struct Mention {
    /// What people call it, unless that is only the end of its id.
    pub display_name: Option<String>,
    /// Its columns or, if it is removed, its last ones.
    pub columns: Columns,
}

impl Reader {
    /// Fails if the entry was erased, or the caller may not read it.
    pub fn mention(&self, name: &EntryName) -> Result<Mention> {
        let head = self.head_named(name)?;
        Ok(Mention { display_name: head.distinct_display_name(), columns: head.columns })
    }

    /// The display names of some entries, where they say more than the entries' ids.
    pub fn display_names<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a EntryName>,
    ) -> Result<BTreeMap<EntryName, String>> {
        let mut names = BTreeMap::new();
        for name in entries.into_iter().filter(|name| self.rights.sees(name)) {
            let called = self.stored_head(name)?.and_then(|head| head.distinct_display_name());
            names.extend(called.map(|called| (name.clone(), called)));
        }
        Ok(names)
    }
}
