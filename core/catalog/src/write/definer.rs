//! Custom groups and types: who may change one, and what that does to stored entries.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tributary_model::{
    AspectKey, ChangeKind, Definition, Diff, EntryName, EntryType, TypeKind, TypeName, Types,
};

use crate::access::author::Author;
use crate::data::change::{Detail, Event, Resource};
use crate::data::clock::now;
use crate::data::definition::{DECLARED, Defined, Origin};
use crate::data::key::Key;
use crate::data::record::{Group, Record};
use crate::draft::{Draft, EarlierView};
use crate::error::{Error, Result};
use crate::store::Store;

/// Changes to definitions, within one transaction.
pub(crate) struct Definer<'a> {
    store: &'a Store,
    author: &'a Author,
    before: &'a Types,
    types: Types,
    pub(crate) stored: BTreeMap<String, Defined>,
    /// The types whose entries and links may now look different to readers.
    changed: BTreeSet<(TypeKind, TypeName)>,
}

impl<'a> Definer<'a> {
    pub(crate) fn new(store: &'a Store, types: &'a Types, author: &'a Author) -> Result<Self> {
        let stored =
            store.definitions()?.into_iter().map(|one| (one.definition.resource(), one)).collect();
        Ok(Self {
            store,
            author,
            before: types,
            types: types.clone(),
            stored,
            changed: BTreeSet::new(),
        })
    }

    /// Takes a definition from an import. If the configuration declares it, the two must be equal.
    pub(crate) fn offer(&mut self, mut definition: Definition, origin: Origin) -> Result<()> {
        let Some(stored) = self.stored.get(&definition.resource()) else {
            return self.put(definition, origin);
        };
        match stored.origin {
            Origin::Person => self.put(definition, Origin::Person),
            Origin::Declared
                if definition.settle(&self.types).is_err() || definition != stored.definition =>
            {
                Err(Error::Conflict(format!("{}: {DECLARED}", definition.label())))
            }
            // A connector's types only grow, so its own are at least as good as a file's.
            _ => Ok(()),
        }
    }

    /// Makes or updates a definition for its origin, which may take over one that a person made.
    pub(crate) fn put(&mut self, mut definition: Definition, origin: Origin) -> Result<()> {
        definition.settle(&self.types)?;
        let resource = definition.resource();
        let label = definition.label();
        let old = self.stored.get(&resource);
        let has_shared_name = definition.type_name().is_some_and(|(_, name)| name.is_shared());
        let is_from_connector = matches!(origin, Origin::Connector(_));
        let belongs_elsewhere =
            old.is_some_and(|old| old.origin != origin && old.origin != Origin::Person);
        if has_shared_name != is_from_connector || belongs_elsewhere {
            return Err(Error::Conflict(format!(
                "{label} belongs to a connector, and only that defines it"
            )));
        }
        let defined = Defined { definition, origin };
        if old == Some(&defined) {
            return Ok(());
        }
        let old = old.map(|old| &old.definition);
        if let (None, Definition::EntryGroup(group)) = (old, &defined.definition) {
            self.store.create_group(&group.name)?;
        }
        let affects_entries = self.check_change(old, &defined.definition).map_err(|error| {
            error.within(format_args!("{label}: the update could make stored data invalid"))
        })?;
        if affects_entries && let Some((kind, name)) = defined.definition.type_name() {
            self.changed.insert((kind, name.clone()));
        }
        self.types.insert(defined.definition.clone());
        self.write(resource, Some(defined))
    }

    /// Refuses a change that stored entries or links would not pass. Says whether readers may see
    /// them differently afterwards.
    fn check_change(&self, old: Option<&Definition>, new: &Definition) -> Result<bool> {
        match (old, new) {
            (Some(Definition::EntryType(old)), Definition::EntryType(new)) => {
                self.check_entries(old, new)
            }
            (Some(Definition::EntryLinkType(old)), Definition::EntryLinkType(new))
                if !new.allows_all_of(old) =>
            {
                self.refuse_use(TypeKind::Link, &new.name)
                    .map_err(|error| error.within("it would allow less than it does"))?;
                Ok(false)
            }
            (Some(_), Definition::EntryLinkType(_)) | (_, Definition::AspectType(_)) => Ok(true),
            _ => Ok(false),
        }
    }

    /// Deletes a definition that nothing needs. The aspects of a deleted type lie dormant.
    pub(crate) fn delete(&mut self, definition: &Definition) -> Result<()> {
        let refused =
            |error: Error| error.within(format_args!("{} can't be deleted", definition.label()));
        if let Some((kind, name)) = definition.type_name() {
            if let Some(user) =
                self.stored.values().find(|other| other.definition.needs().contains(&(kind, name)))
            {
                let user = if self.author.rights.sees_definition(&user.definition) {
                    user.definition.label()
                } else {
                    "a type that you may not read".into()
                };
                return Err(refused(Error::Conflict(format!("{user} needs it"))));
            }
            if kind == TypeKind::Aspect {
                self.changed.insert((kind, name.clone()));
            } else {
                self.refuse_use(kind, name).map_err(refused)?;
            }
            self.types.remove(kind, name);
        } else if let Some(group) = self
            .store
            .groups()?
            .into_iter()
            .find(|group| group.name.to_string() == definition.resource())
        {
            self.store.delete_unused_names(group.key)?;
            if let Some(child) = self.store.child_elsewhere(group.key)? {
                let child =
                    self.author.rights.name_in_message(&self.load(&self.store.groups()?, child)?.0);
                return Err(refused(Error::Conflict(format!("the parent of {child} is in it"))));
            }
            if !self.store.delete_group_if_empty(group.key)? {
                let why = format!(
                    "it holds entries or links; `tributary purge {} --all` erases them",
                    group.name.id()
                );
                return Err(refused(Error::Conflict(why)));
            }
        }
        self.write(definition.resource(), None)
    }

    /// Brings the log and the index up to date with the changes, and gives the types as they now are.
    pub(crate) fn finish(self) -> Result<Types> {
        let mut users = Vec::new();
        for kind in [TypeKind::Aspect, TypeKind::Entry, TypeKind::Link] {
            let names: Vec<&TypeName> =
                self.changed.iter().filter(|(of, _)| *of == kind).map(|(_, name)| name).collect();
            users.extend(self.store.users_of(kind, &names)?);
        }
        users.sort_unstable();
        users.dedup();
        Draft::catch_up(
            self.store,
            &self.types,
            self.author,
            EarlierView { types: self.before, group: None },
            &users,
        )?;
        Ok(self.types)
    }

    fn refuse_use(&self, kind: TypeKind, name: &TypeName) -> Result<()> {
        let Some(key) = self.store.users_of(kind, &[name])?.first().copied() else { return Ok(()) };
        let (user, record) = self.load(&self.store.groups()?, key)?;
        let what = if kind == TypeKind::Link { "a link of " } else { "" };
        let removed = if record.head.is_live() { "" } else { ", which is removed but not purged" };
        Err(Error::Conflict(format!(
            "it is in use, by {what}{}{removed}",
            self.author.rights.name_in_message(&user)
        )))
    }

    /// Refuses an update that a stored entry would not pass. Says whether readers may see its
    /// entries differently.
    fn check_entries(&self, old: &EntryType, new: &EntryType) -> Result<bool> {
        if new.restricted && !old.restricted {
            self.refuse_use(TypeKind::Entry, &new.name)?;
        }
        let added: Vec<&TypeName> = new
            .required_aspects
            .iter()
            .filter(|name| !old.required_aspects.contains(name))
            .collect();
        if !added.is_empty() {
            let mut types = self.types.clone();
            types.insert(Definition::EntryType(new.clone()));
            let groups = self.store.groups()?;
            for key in self.store.users_of(TypeKind::Entry, &[&new.name])? {
                let (name, record) = self.load(&groups, key)?;
                let visible = record.head.owner(&types, &name.group).visible(record.layers());
                if let Some(missing) =
                    added.iter().find(|added| !visible.contains_key(&AspectKey::of(added)))
                {
                    return Err(Error::Conflict(format!(
                        "{} lacks the aspect `{}`, which would be required",
                        self.author.rights.name_in_message(&name),
                        missing.id()
                    )));
                }
                let mut keys = record.layers().map(|layer| &layer.key);
                if let Some(key) =
                    keys.find(|key| !key.path.is_entry() && added.contains(&&key.aspect_type))
                {
                    return Err(Error::Conflict(format!(
                        "{} has the aspect `{}`, and a required aspect never sits on a column",
                        if self.author.rights.sees(&name) {
                            name.with_column(&key.path)
                        } else {
                            self.author.rights.name_in_message(&name)
                        },
                        key.aspect_type.id()
                    )));
                }
            }
        }
        Ok(new.required_aspects != old.required_aspects)
    }

    fn load(&self, groups: &[Group], key: Key) -> Result<(EntryName, Record)> {
        let damaged = || Error::damaged("an entry is missing");
        let head = self.store.head(key)?.ok_or_else(damaged)?;
        let group = groups.iter().find(|group| group.key == head.group).ok_or_else(damaged)?;
        Ok((EntryName { group: group.name.clone(), id: head.id.clone() }, self.store.record(head)?))
    }

    fn write(&mut self, name: String, new: Option<Defined>) -> Result<()> {
        self.store.write_definition(&name, new.as_ref())?;
        let old = self.stored.remove(&name);
        let (change, subject) = match (&old, &new) {
            (None, Some(new)) => (ChangeKind::Create, new),
            (Some(_), Some(new)) => (ChangeKind::Update, new),
            (Some(old), None) => (ChangeKind::Delete, old),
            (None, None) => return Ok(()),
        };
        let resource = match Defined::rank(&subject.definition) {
            None => Resource::EntryGroup,
            Some(TypeKind::Aspect) => Resource::AspectType,
            Some(TypeKind::Entry) => Resource::EntryType,
            Some(TypeKind::Link) => Resource::EntryLinkType,
        };
        let mut diff = Diff::default();
        if let Some(new) = &new {
            let [before, after] = [old.as_ref(), Some(new)]
                .map(|one| one.iter().flat_map(|one| one.definition.outline()).collect::<Value>());
            diff.compare_fields(&before, &after);
            if let Some(old) = &old {
                let origin = |one: &Defined| serde_json::json!({ "origin": one.origin });
                diff.compare_fields(&origin(old), &origin(new));
            }
        }
        let detail = Detail { diff, ..Detail::new(change, resource, name.clone()) };
        self.stored.extend(new.map(|new| (name, new)));
        self.store.append(
            self.author,
            now(),
            &[Event { group: None, entry: None, other_entry: None, detail }],
        )
    }
}
