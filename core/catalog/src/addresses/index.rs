//! Keeping the index of addresses up to date, and finding the entries that a change bears on.

use std::collections::BTreeSet;

use super::addressed::Addressed;
use super::finder::Finder;
use crate::data::key::{GroupKey, Key};
use crate::error::Result;
use crate::store::Store;

/// An entry before and after a write that changed its part in addresses.
pub(crate) struct AddressChange {
    pub(crate) key: Key,
    pub(crate) group: GroupKey,
    pub(crate) before: Option<Addressed>,
    pub(crate) after: Option<Addressed>,
}

/// Updates the index for some changes.
pub(crate) fn write(store: &Store, changes: &[AddressChange]) -> Result<()> {
    let mut gone = Vec::new();
    let mut new = Vec::new();
    let mut ended = Vec::new();
    for AddressChange { key, group, before, after } in changes {
        let [old_rows, new_rows] =
            [before, after].map(|entry| entry.as_ref().map(Addressed::rows).unwrap_or_default());
        gone.extend(old_rows.difference(&new_rows));
        new.extend(new_rows.difference(&old_rows));
        ended.extend(before.is_some().then_some((*group, *key, 0)));
    }
    new.sort_unstable();
    store.write_address_rows(&gone, &new)?;
    // Those that still look for anything are counted again when they are resolved.
    store.set_unresolved(&ended)
}

/// The entries whose links by address may have other targets after some changes.
pub(crate) fn affected(
    store: &Store,
    finder: &Finder<'_>,
    changes: &[AddressChange],
) -> Result<BTreeSet<Key>> {
    let describing = finder.describing_groups();
    let mut affected = BTreeSet::new();
    let mut digests = BTreeSet::new();
    for change in changes {
        for entry in change.before.iter().chain(&change.after) {
            digests.extend(entry.digests());
            if entry.sought().next().is_some() || describing.contains(&change.group) {
                affected.insert(change.key);
            }
        }
    }
    if describing.is_empty() && !store.has_seekers()? {
        return Ok(affected);
    }
    // A link to an entry's earlier name leads to that entry too.
    let mut earlier = BTreeSet::new();
    let mut latest: Vec<Key> = changes.iter().map(|change| change.key).collect();
    while !latest.is_empty() {
        latest = store.predecessors(&latest)?;
        latest.retain(|key| earlier.insert(*key));
    }
    for entry in finder.read(&Vec::from_iter(earlier))? {
        digests.extend(entry.digests());
    }
    let rows = store.address_rows(&Vec::from_iter(digests))?;
    let seekers = rows.iter().filter(|row| row.is_sought || describing.contains(&row.group));
    affected.extend(seekers.map(|row| row.entry));
    Ok(affected)
}
