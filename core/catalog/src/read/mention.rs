//! The little that another page or listing needs to mention an entry: its display name and its
//! columns.

use std::collections::BTreeMap;

use tributary_model::{Columns, EntryName, Relation};

use super::reader::Reader;
use crate::error::{Error, Result};

/// An entry, as another page or listing mentions it. It is cheaper to read than a summary.
#[derive(Debug, Clone)]
pub struct Mention {
    /// What people call it, unless that is only the end of its id.
    pub display_name: Option<String>,
    /// Its columns or, if it is removed, its last ones.
    pub columns: Columns,
    /// False if its source says that no query can read it.
    pub is_queryable: bool,
}

impl Reader {
    /// Fails if the entry was erased, or the caller may not read it.
    pub fn mention(&self, name: &EntryName) -> Result<Mention> {
        let head = self.head_named(name)?;
        Ok(Mention {
            display_name: head.distinct_display_name(),
            is_queryable: head.relation != Relation::Nameless,
            columns: head.columns,
        })
    }

    /// The display name of each [`Self::mention`] that has one. Entries that can't be mentioned are
    /// left out.
    pub fn display_names<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a EntryName>,
    ) -> Result<BTreeMap<EntryName, String>> {
        let mut names = BTreeMap::new();
        for name in entries {
            match self.mention(name) {
                Ok(Mention { display_name: Some(called), .. }) => {
                    names.insert(name.clone(), called);
                }
                Ok(_) | Err(Error::NotFound(_) | Error::Denied(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(names)
    }
}
