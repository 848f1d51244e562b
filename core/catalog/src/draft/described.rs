//! What a write to a describer means for the table that it describes: its insights are outdated.

use std::collections::BTreeSet;

use tributary_model::ChangeKind;

use crate::data::change::Resource;
use crate::data::key::{GroupKey, Key};
use crate::error::Result;
use crate::store::Store;
use crate::store::write_set::WriteSet;

/// Records that the insights are to be redone of each table whose describers a stored write set
/// has changed, as a describer's keys, joins and marks count for its table. A table's marks count
/// for its describers too.
pub(super) fn outdate_described(store: &Store, writes: &WriteSet) -> Result<()> {
    let mut describers: Vec<Key> = writes.outdated.iter().map(|(_, key)| *key).collect();
    let mut described = BTreeSet::new();
    if !describers.is_empty() {
        described.extend(store.same_as_to(&describers)?.into_iter().map(|pair| pair.0));
    }
    for event in writes.events.iter().filter(|_| !writes.author.is_insights()) {
        let is_link = |id| event.detail.type_name.as_ref().is_some_and(|name| name.is(id));
        match event.detail.resource {
            Resource::EntryLink if is_link("same-as") => described.extend(event.other_entry),
            Resource::EntryLink if is_link("schema-join") => {
                describers.extend(event.entry.into_iter().chain(event.other_entry));
            }
            Resource::Entry if event.detail.change == ChangeKind::Update => {
                let mut changed = event.detail.diff.aspects.iter();
                let bears = changed.any(|one| one.key.is_schema() || one.key.bears_on_insights());
                let has_other_columns = !event.detail.diff.columns.is_empty();
                describers.extend(event.entry.filter(|_| bears || has_other_columns));
            }
            _ => {}
        }
    }
    if described.is_empty() && (describers.is_empty() || !store.has_same_as()?) {
        return Ok(());
    }
    // A described entry may describe another in its turn.
    describers.extend(&described);
    while !describers.is_empty() {
        let tables = store.same_as_from(&describers)?.into_iter().map(|(_, table)| table);
        describers = tables.filter(|table| described.insert(*table)).collect();
    }
    let places = store.groups_and_ids(&Vec::from_iter(described))?;
    let groups: BTreeSet<GroupKey> = places.iter().map(|(_, group, _)| *group).collect();
    let mut published = BTreeSet::new();
    for group in groups {
        published.extend(store.has_published(group)?.then_some(group));
    }
    let places = places.into_iter().filter(|(_, group, _)| published.contains(group));
    store.outdate(&Vec::from_iter(places.map(|(key, group, _)| (group, key))))
}
