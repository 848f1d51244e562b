//! Reading the history of a source, an entry, a column or a run from the change log.

use std::collections::BTreeMap;

use tributary_model::{EntryName, GlossaryKind, GlossaryName};

use super::reader::Reader;
use super::resolve::Found;
use crate::access::permission::{Permission, READ, Verb};
use crate::data::change::{Change, Detail, Resource};
use crate::error::{Error, Result};
use crate::store::groups::source_group;
use crate::store::log::ChangesOf;

impl Reader {
    /// The latest changes to a source, or to an entry and its links under all its names; newest first.
    /// A glossary's include those to its categories and terms.
    /// A column's are the parts of its table's changes that are about it, under all its names.
    pub fn history(&self, of: &Found, limit: u32) -> Result<Vec<Change>> {
        let mut column = match of {
            Found::Entry(_, column) if !column.is_entry() => column.clone(),
            _ => return self.whole_history(of, limit),
        };
        let mut changes = self.whole_history(of, u32::MAX)?;
        changes.retain_mut(|Change { detail: Detail { diff, .. }, .. }| {
            let is_about_it = diff.narrow(&column);
            if let Some(old) = diff.columns.iter().find_map(|one| one.previous_name.clone()) {
                column = old;
            }
            is_about_it
        });
        changes.truncate(limit as usize);
        Ok(changes)
    }

    fn whole_history(&self, of: &Found, limit: u32) -> Result<Vec<Change>> {
        let mut queue = vec![match of {
            Found::Group(name) => ChangesOf::Group(self.group_named(name)?.key),
            Found::Entry(name, _) => ChangesOf::Entry(self.head_named(name)?.key, i64::MAX),
        }];
        let mut found = match of {
            Found::Entry(name, _) => self.changes_to_parts(name, limit)?,
            Found::Group(_) => BTreeMap::new(),
        };
        while let Some(next) = queue.pop() {
            for (change, other) in self.store.changes(next, limit)? {
                // The event of a rename leads to the history under the earlier name.
                if let ChangesOf::Entry(key, _) = next
                    && change.detail.resource == Resource::Entry
                    && let Some(earlier) = other
                    && earlier != key
                    && !found.contains_key(&change.sequence)
                {
                    queue.push(ChangesOf::Entry(earlier, change.sequence));
                }
                found.insert(change.sequence, change);
            }
        }
        let is_seen = |Change { detail, .. }: &Change| match detail.resource {
            Resource::IamPolicy => {
                self.rights.may(Permission::EntryGroups(Verb::GetIamPolicy), &detail.name)
            }
            _ => self.rights.sees_change(detail),
        };
        Ok(found.into_values().rev().filter(is_seen).take(limit as usize).collect())
    }

    /// If the entry is a glossary, the latest changes to what it holds or held, by sequence number.
    /// They are found by name, since a part that was deleted has no row.
    fn changes_to_parts(&self, entry: &EntryName, limit: u32) -> Result<BTreeMap<i64, Change>> {
        let mut found = BTreeMap::new();
        if GlossaryName::of_entry(entry).is_some_and(|name| name.kind() == GlossaryKind::Glossary) {
            let prefix = format!("{entry}/");
            self.store.each_change_in(self.head_named(entry)?.group, |change| {
                if change.detail.name.starts_with(&prefix) {
                    found.insert(change.sequence, change);
                }
                found.len() < limit as usize
            })?;
        }
        Ok(found)
    }

    /// Visits in order those of a run's changes that the caller may see.
    pub fn each_change_of_run<E: From<Error>>(
        &self,
        run: i64,
        mut visit: impl FnMut(Change) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if !self.rights.may_anywhere(READ) {
            let source = self.run(run)?.source;
            self.rights.require(READ, &source_group(&self.store, &source)?.name)?;
        }
        self.store.each_change_of_run(run, |change| {
            if self.rights.sees_change(&change.detail) { visit(change) } else { Ok(()) }
        })
    }

    /// The sequence number of the latest change, which is how many there have been.
    pub fn last_sequence(&self) -> Result<i64> {
        self.store.last_sequence()
    }
}
