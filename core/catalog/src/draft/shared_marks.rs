//! People's marks of personal data, between a table and its describers.
//!
//! The values are the table's, so a mark on a describer is also stored on the table. It then holds
//! whatever becomes of the describer. Those who may edit only the describer can add a mark to the
//! table in this way, and can't lift one.

use std::collections::BTreeMap;

use tributary_model::{
    AspectData, AspectKey, ChangeKind, ColumnPath, Sensitivity, Types, Writer, withhold_values,
};

use super::Draft;
use crate::access::permission::{Permission, Verb};
use crate::data::change::Resource;
use crate::data::key::Key;
use crate::data::record::{Record, StoredLayer};
use crate::error::Result;
use crate::store::Store;
use crate::store::write_set::WriteSet;

/// For some entries, the columns whose `sensitivity` a person has set, or with `None` removed.
pub(super) type Rulings = BTreeMap<Key, Vec<(ColumnPath, Option<AspectData>)>>;

/// Passes a stored write set's rulings on to the other entries of their assets, and gives each table
/// the marks of its new describers.
pub(super) fn share(
    store: &Store,
    types: &Types,
    writes: &WriteSet,
    edits: &Rulings,
) -> Result<()> {
    let new_links = writes.events.iter().filter(|event| {
        let is_same_as = event.detail.type_name.as_ref().is_some_and(|name| name.is("same-as"));
        is_same_as
            && (event.detail.resource, event.detail.change)
                == (Resource::EntryLink, ChangeKind::Create)
    });
    let mut marked: Vec<Key> = new_links.filter_map(|event| event.entry).collect();
    if !marked.is_empty() {
        marked = store.marked_among(&marked)?;
    }
    if edits.is_empty() && marked.is_empty() || !store.has_same_as()? {
        return Ok(());
    }
    let edited = Vec::from_iter(edits.keys().copied());
    let mut draft = Draft::new(store, types, writes.author.clone())?;
    for (describer, table) in store.same_as_from(&marked)? {
        draft.open_key(store, describer)?;
        draft.open_key(store, table)?;
        for (column, data) in rulings_on(draft.record(describer)) {
            draft.add_mark(table, &column, data);
        }
    }
    for (describer, table) in store.same_as_from(&edited)? {
        draft.open_key(store, table)?;
        for (column, data) in edits[&describer].clone() {
            match data {
                _ if draft.may_edit(table) => draft.set_ruling(table, &column, data),
                Some(data) => draft.add_mark(table, &column, data),
                None => {}
            }
        }
    }
    for (describer, table) in store.same_as_to(&edited)? {
        draft.open_key(store, describer)?;
        for (column, data) in edits[&table].clone() {
            if draft.may_edit(describer) && draft.has_ruling(describer, &column) {
                draft.set_ruling(describer, &column, data);
            }
        }
    }
    draft.commit(store).map(drop)
}

/// People's `sensitivity` values on the columns that an entry has.
fn rulings_on(record: &Record) -> BTreeMap<ColumnPath, AspectData> {
    let personal = record.layers().filter(|layer| layer.writer == Writer::Person);
    personal
        .filter(|it| it.key.aspect_type.is("sensitivity") && record.head.columns.has(&it.key.path))
        .map(|layer| (layer.key.path.clone(), layer.data.clone()))
        .collect()
}

impl Draft<'_> {
    /// The rulings that the rules have changed, on columns that were there before and still are.
    pub(super) fn changed_rulings(&self) -> Rulings {
        let mut all = Rulings::new();
        for (key, edit) in &self.entries {
            let Some(before) = edit.before.as_ref().filter(|_| edit.after.head.is_live()) else {
                continue;
            };
            let old = rulings_on(before);
            let new = rulings_on(&edit.after);
            let removed = old.keys().filter(|path| !new.contains_key(path));
            // A sync moves rulings after a rename, and never takes one back.
            let removed = removed
                .filter(|path| self.author.run.is_none() && edit.after.head.columns.has(path));
            let set = new.iter().filter(|(path, data)| old.get(path) != Some(data));
            let set =
                set.filter(|(_, data)| self.author.run.is_none() || Sensitivity::is_mark(data));
            let changed: Vec<_> = (removed.map(|path| (path.clone(), None)))
                .chain(set.map(|(path, data)| (path.clone(), Some(data.clone()))))
                .collect();
            if !changed.is_empty() {
                all.insert(*key, changed);
            }
        }
        all
    }

    fn may_edit(&self, entry: Key) -> bool {
        let is_a_person = self.author.run.is_none();
        is_a_person
            && self.author.rights.may_on_entry(Permission::Entries(Verb::Update), &self.name(entry))
    }

    fn has_ruling(&mut self, entry: Key, column: &ColumnPath) -> bool {
        let record = self.record(entry);
        let own = record.head.columns.matching(column);
        own.is_some_and(|own| rulings_on(record).contains_key(&own))
    }

    /// Marks a column, unless a person has ruled on it there.
    fn add_mark(&mut self, entry: Key, column: &ColumnPath, data: AspectData) {
        if Sensitivity::is_mark(&data) && !self.has_ruling(entry, column) {
            self.set_ruling(entry, column, Some(data));
        }
    }

    fn set_ruling(&mut self, entry: Key, column: &ColumnPath, data: Option<AspectData>) {
        let record = self.record(entry);
        let Some(path) = record.head.columns.matching(column) else { return };
        let key = AspectKey { path, ..AspectKey::system("sensitivity") };
        let is_it = |stored: &StoredLayer| stored.is_personal() && stored.layer.key == key;
        if record.layers.iter().find(|it| is_it(it)).map(|it| &it.layer.data) == data.as_ref() {
            return;
        }
        record.layers.retain(|stored| !is_it(stored));
        record.layers.extend(data.map(|data| StoredLayer::new(key, Writer::Person, data)));
        withhold_values(record.layers.iter_mut().map(|stored| &mut stored.layer));
        self.outdated.insert(entry);
    }
}
