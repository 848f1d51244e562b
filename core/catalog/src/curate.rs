//! What people do to the catalog: aspects, and the names of sources.

use tributary_model::{AspectKey, EntryName, SourceName, Types};

use crate::Catalog;
use crate::change::Author;
use crate::draft::{Draft, Outcome};
use crate::error::{Error, Result};
use crate::record::Key;
use crate::sqlite::{Group, Store};
use crate::sync::rename_group;
use crate::writer::Priority;

impl Catalog {
    /// Sets `user`'s value of an aspect from JSON. Says whether readers see a change.
    pub fn set_aspect(
        &self,
        user: &str,
        entry: &EntryName,
        key: &AspectKey,
        json: &str,
    ) -> Result<bool> {
        let data = self.types().aspect(&key.aspect_type)?.check(&key.path, json)?;
        let key = key.clone();
        self.curate(user, entry, move |draft, entry| draft.set_aspect(entry, key, data))
    }

    /// Removes people's value of an aspect. Says whether readers see a change.
    pub fn remove_aspect(&self, user: &str, entry: &EntryName, key: &AspectKey) -> Result<bool> {
        self.types().aspect(&key.aspect_type)?;
        let key = key.clone();
        self.curate(user, entry, move |draft, entry| draft.remove_aspect(entry, &key))
    }

    /// Gives a source's entries, curation and history to a new name.
    pub fn rename_source(&self, user: &str, old: &SourceName, new: &SourceName) -> Result<()> {
        if old == new {
            return Err(Error::Conflict(format!("the source is already named `{new}`")));
        }
        let _locks = (self.locks().source(old)?, self.locks().source(new)?);
        let (author, old, new) = (Author::user(user), old.clone(), new.clone());
        let rename = move |store: &Store, _: &Types| {
            let group = source_group(store, &old)?;
            if let Some(taken) = store.group_of(&new)?
                && !store.delete_group_if_empty(taken.key)?
            {
                return Err(Error::Conflict(format!(
                    "the catalog already has a source `{new}`; if that is a fresh copy of `{old}`, \
                     run `tributary purge {new} --all` first"
                )));
            }
            rename_group(store, &author, &group, &group.name.with_source(&new))
        };
        self.write(Priority::Person, rename)?.wait()
    }

    fn curate(
        &self,
        user: &str,
        entry: &EntryName,
        rule: impl FnOnce(&mut Draft<'_>, Key) -> Result<()> + Send + 'static,
    ) -> Result<bool> {
        let (author, entry) = (Author::user(user), entry.clone());
        let edit = move |store: &Store, types: &Types| {
            let group = store.groups()?.into_iter().find(|group| group.name == entry.group);
            let mut draft = Draft::new(store, types, author)?;
            let key =
                group.map(|group| draft.open(store, group.key, &entry.id)).transpose()?.flatten();
            let key = key.ok_or_else(|| Error::NotFound(format!("there is no entry {entry}")))?;
            rule(&mut draft, key)?;
            Ok(draft.commit(store)?.outcome(key) != Outcome::Unchanged)
        };
        self.write(Priority::Person, edit)?.wait()
    }
}

pub(crate) fn source_group(store: &Store, source: &SourceName) -> Result<Group> {
    store
        .group_of(source)?
        .ok_or_else(|| Error::NotFound(format!("the catalog has no source `{source}`")))
}
