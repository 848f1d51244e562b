//! The visible `same-as` links, each as a describer and the entry that it describes.

use super::Store;
use super::cells::{Cell, Row};
use crate::data::key::Key;
use crate::error::Result;

macro_rules! same_as {
    ($index:literal, $rest:literal) => {
        concat!(
            "SELECT entry_0, entry_1 FROM links INDEXED BY ",
            $index,
            " WHERE link_type = 'dataplex-types.global.same-as' AND visible IS NOT NULL ",
            $rest
        )
    };
}

fn pair(row: &Row<'_>) -> Result<(Key, Key)> {
    Ok((row.get(0)?, row.get(1)?))
}

impl Store {
    pub(crate) fn has_same_as(&self) -> Result<bool> {
        Ok(self.first(same_as!("same_as_by_describer", "LIMIT 1"), &[], pair)?.is_some())
    }

    pub(crate) fn all_same_as(&self) -> Result<Vec<(Key, Key)>> {
        self.all(same_as!("same_as_by_describer", ""), &[], pair)
    }

    pub(crate) fn same_as_from(&self, describers: &[Key]) -> Result<Vec<(Key, Key)>> {
        let keys = Cell::list(describers.iter().copied());
        self.all(same_as!("same_as_by_describer", "AND entry_0 IN ?1"), &[keys], pair)
    }

    pub(crate) fn same_as_to(&self, described: &[Key]) -> Result<Vec<(Key, Key)>> {
        let keys = Cell::list(described.iter().copied());
        self.all(same_as!("same_as_by_table", "AND entry_1 IN ?1"), &[keys], pair)
    }
}
