//! Purging: the one operation that erases what people attached.

use serde::Serialize;
use tributary_model::{AspectKey, EntryId, EntryName, GroupName, Invalid, Types};

use crate::change::Author;
use crate::curate::source_group;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::record::{GroupKey, Head, State};
use crate::sqlite::{Store, Stretch};
use crate::writer::Priority;
use crate::{Catalog, Found};

/// Which entries to purge, of a source or of an entry and all beneath it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Purge {
    /// Removed entries, and values that wait for a column.
    pub removed: bool,
    /// Entries that the last sync found to be out of scope.
    pub out_of_scope: bool,
    /// Every entry. Of a source, its runs and its group too.
    pub all: bool,
}

/// What a purge erases.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purged {
    /// How many entries.
    pub entries: u64,
    /// How many values that people wrote.
    pub personal_values: u64,
    /// The first entries that it touches; more of those that lose people's values than of the rest.
    pub examples: Vec<Doomed>,
}

const EXAMPLES: usize = 20;
const EXAMPLES_WITH_VALUES: usize = 500;

/// An entry that a purge touches.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Doomed {
    /// The entry.
    pub name: EntryName,
    /// Whether it goes, and not only its dormant values.
    pub whole: bool,
    /// The values of people's that go.
    pub personal_values: Vec<AspectKey>,
}

impl Catalog {
    /// Says what [`Self::purge`] would erase.
    pub fn plan_purge(&self, target: &Found, what: Purge) -> Result<Purged> {
        self.each_doomed(target, what, |_, _| Ok(()))
    }

    /// Erases entries for good. Unless `personal_values` is set, it stops at a value of a person's.
    pub fn purge(
        &self,
        user: &str,
        target: &Found,
        what: Purge,
        personal_values: bool,
    ) -> Result<Purged> {
        let source = target
            .group()
            .source()
            .ok_or_else(|| Invalid::new("only a source's entries can be purged"))?;
        let _lock = self.locks().source(&source)?;
        let purged = self.each_doomed(target, what, |group, doomed| {
            let author = Author::user(user);
            let erase = move |store: &Store, types: &Types| {
                let mut draft = Draft::new(store, types, author)?;
                for Doomed { name: EntryName { id, .. }, whole, .. } in doomed {
                    let Some(key) = draft.open(store, group, &id)? else { continue };
                    let lost = if whole { draft.purge(key) } else { draft.purge_dormant(key) };
                    if lost > 0 && !personal_values {
                        return Err(Error::Conflict(format!(
                            "{} holds values that people wrote",
                            id.dotted()
                        )));
                    }
                }
                // Or the connector might take what was purged to be stored, and skip it.
                store.clear_state(group)?;
                draft.commit(store).map(drop)
            };
            self.write(Priority::Bulk, erase)?.wait()
        })?;
        let whole_source = what.all && matches!(target, Found::Source(_));
        let tidy = move |store: &Store, _: &Types| {
            let group = source_group(store, &source)?.key;
            store.sweep(group)?;
            if whole_source { store.delete_group_if_empty(group).map(drop) } else { Ok(()) }
        };
        self.write(Priority::Bulk, tidy)?.wait()?;
        Ok(purged)
    }

    fn each_doomed(
        &self,
        target: &Found,
        what: Purge,
        mut visit: impl FnMut(GroupKey, Vec<Doomed>) -> Result<()>,
    ) -> Result<Purged> {
        let root = match target {
            Found::Source(_) => None,
            Found::Entry(name, column) if column.is_entry() => Some(&name.id),
            Found::Entry(..) => {
                return Err(Invalid::new(
                    "purge takes a source or an entry; for a column, use `aspect rm`",
                )
                .into());
            }
        };
        let store = self.connect()?;
        let group = store.groups()?.into_iter().find(|group| group.name == *target.group());
        let group = group
            .ok_or_else(|| Error::NotFound(format!("there is no group {}", target.group())))?;
        let prefix = root.map_or("", EntryId::as_str);
        let within = |head: &Head| {
            root.is_none()
                || head.id.as_str()[prefix.len()..].chars().next().is_none_or(|next| next == '/')
        };
        let (mut purged, mut after) = (Purged::default(), None);
        loop {
            let page = store.page(&Stretch { group: group.key, prefix, after: after.as_ref() })?;
            let Some(last) = page.last() else { return Ok(purged) };
            after = Some(last.id.clone());
            let mut doomed = Vec::new();
            for head in page.into_iter().filter(within) {
                doomed.extend(self.judge(&store, &group.name, head, what)?);
            }
            for one in &doomed {
                purged.entries += u64::from(one.whole);
                purged.personal_values += one.personal_values.len() as u64;
                if purged.examples.len()
                    < if one.personal_values.is_empty() { EXAMPLES } else { EXAMPLES_WITH_VALUES }
                {
                    purged.examples.push(one.clone());
                }
            }
            if !doomed.is_empty() {
                visit(group.key, doomed)?;
            }
        }
    }

    fn judge(
        &self,
        store: &Store,
        group: &GroupName,
        head: Head,
        what: Purge,
    ) -> Result<Option<Doomed>> {
        let whole = match head.state {
            State::Awaited => return Ok(None),
            State::Removed => what.all || what.removed,
            State::Live => {
                what.all || what.out_of_scope && store.is_out_of_scope(head.group, head.key)?
            }
        };
        if !whole && !what.removed {
            return Ok(None);
        }
        let record = store.record(head)?;
        let owner = record.head.owner(self.types());
        let goes = record
            .layers
            .iter()
            .filter(|stored| stored.is_personal() && (whole || owner.is_dormant(&stored.layer)));
        let personal_values: Vec<AspectKey> = goes.map(|stored| stored.layer.key.clone()).collect();
        let name = EntryName { group: group.clone(), id: record.head.id };
        Ok((whole || !personal_values.is_empty()).then_some(Doomed {
            name,
            whole,
            personal_values,
        }))
    }
}
