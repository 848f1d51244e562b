//! Where renames carried a person's value from, so that it can go back when an old name returns.

use serde::{Deserialize, Serialize};
use tributary_model::{ColumnPath, ColumnRename, Columns};

use super::key::Key;

/// One rename that a value followed. An export names entries where the store has their keys.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an entry's full name, or a column's `from` and `to`")]
pub(crate) enum Step<Entry = Key> {
    /// The entry that the value was on.
    Entry(Entry),
    Column(ColumnRename),
}

/// The renames that a value followed, oldest first. A person's edit empties it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Trail(pub(crate) Vec<Step>);

impl Trail {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has_been_on(&self, entry: Key) -> bool {
        self.0.contains(&Step::Entry(entry))
    }

    /// Notes a move between entries. A move back forgets the entries visited in between.
    pub(crate) fn move_between(&mut self, from: Key, to: Key) {
        let Some(home) = self.0.iter().position(|step| *step == Step::Entry(to)) else {
            return self.0.push(Step::Entry(from));
        };
        let later = self.0.split_off(home);
        self.0.extend(later.into_iter().filter(|step| matches!(step, Step::Column(_))));
    }

    pub(crate) fn follow(&mut self, rename: ColumnRename) {
        self.0.push(Step::Column(rename));
    }

    /// The first name that a column had, among those that are in `columns` again. The renames
    /// since that name are forgotten.
    pub(crate) fn go_back(&mut self, column: &ColumnPath, columns: &Columns) -> Option<ColumnPath> {
        let mut name = column;
        let mut undone = Vec::new();
        for (at, step) in self.0.iter().enumerate().rev() {
            if let Step::Column(rename) = step
                && rename.to == *name
            {
                name = &rename.from;
                undone.push((at, name.clone()));
            }
        }
        let oldest = undone.iter().rposition(|(_, name)| columns.has(name))?;
        for (at, _) in &undone[..=oldest] {
            self.0.remove(*at);
        }
        Some(undone.swap_remove(oldest).1)
    }
}
