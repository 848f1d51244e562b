//! Every type that a catalog knows, and the rules that they lay on a write.

mod aspect_type;
mod definition;
mod entry_type;
mod link_type;
mod outline;

use std::collections::BTreeMap;

pub use aspect_type::{AspectType, DataClassification, Placement};
pub use definition::{Definition, EntryGroup};
pub use entry_type::{EntryType, Role};
pub use link_type::{ColumnRule, EndRule, LinkType};

use crate::{AspectData, AspectKey, GroupKind, GroupName, Home, Invalid, TypeKind, TypeName};

/// Every type that a catalog knows.
#[derive(Debug, Clone, Default)]
pub struct Types {
    aspects: BTreeMap<TypeName, AspectType>,
    entries: BTreeMap<TypeName, EntryType>,
    links: BTreeMap<TypeName, LinkType>,
}

impl Types {
    /// The built-in types.
    pub fn system() -> Self {
        let all: Vec<Definition> = serde_json::from_str(include_str!("system.json"))
            .expect("the system types are well formed");
        let mut types = Self::default();
        all.into_iter().for_each(|definition| types.insert(definition));
        types
    }

    /// Adds or replaces a type that [`Definition::settle`] has passed.
    pub fn insert(&mut self, definition: Definition) {
        match definition {
            Definition::EntryGroup(_) => {}
            Definition::AspectType(one) => drop(self.aspects.insert(one.name.clone(), *one)),
            Definition::EntryType(one) => drop(self.entries.insert(one.name.clone(), one)),
            Definition::EntryLinkType(one) => drop(self.links.insert(one.name.clone(), one)),
        }
    }

    /// Takes a type out.
    pub fn remove(&mut self, kind: TypeKind, name: &TypeName) {
        match kind {
            TypeKind::Aspect => drop(self.aspects.remove(name)),
            TypeKind::Entry => drop(self.entries.remove(name)),
            TypeKind::Link => drop(self.links.remove(name)),
        }
    }

    /// Copies of them all, by kind and then by name.
    pub fn definitions(&self) -> impl Iterator<Item = Definition> {
        let aspects =
            self.aspects.values().map(|one| Definition::AspectType(Box::new(one.clone())));
        let entries = self.entries.values().cloned().map(Definition::EntryType);
        aspects.chain(entries).chain(self.links.values().cloned().map(Definition::EntryLinkType))
    }

    /// The names of the types of one kind.
    pub fn names(&self, kind: TypeKind) -> impl Iterator<Item = &TypeName> + Clone {
        let aspects = (kind == TypeKind::Aspect).then(|| self.aspects.keys()).into_iter().flatten();
        let entries = (kind == TypeKind::Entry).then(|| self.entries.keys()).into_iter().flatten();
        aspects
            .chain(entries)
            .chain((kind == TypeKind::Link).then(|| self.links.keys()).into_iter().flatten())
    }

    /// The type that a person means by a name or a short id, for use in `user`.
    pub fn resolve(
        &self,
        kind: TypeKind,
        text: &str,
        user: Option<&Home>,
    ) -> Result<TypeName, Invalid> {
        TypeName::resolve(kind, text, self.names(kind), user)
    }

    /// The aspect type of that name.
    pub fn aspect(&self, name: &TypeName) -> Result<&AspectType, Invalid> {
        find(TypeKind::Aspect, &self.aspects, name)
    }

    /// The entry type of that name.
    pub fn entry(&self, name: &TypeName) -> Result<&EntryType, Invalid> {
        find(TypeKind::Entry, &self.entries, name)
    }

    /// The link type of that name.
    pub fn link(&self, name: &TypeName) -> Result<&LinkType, Invalid> {
        find(TypeKind::Link, &self.links, name)
    }

    /// The aspect type of that name, if what lives in `user` may use it.
    pub(crate) fn aspect_for(&self, user: &Home, name: &TypeName) -> Result<&AspectType, Invalid> {
        self.aspect(name).and_then(|found| name.check_use(TypeKind::Aspect, user).map(|()| found))
    }

    /// The entry type of that name, if what lives in `user` may use it.
    pub fn entry_for(&self, user: &Home, name: &TypeName) -> Result<&EntryType, Invalid> {
        self.entry(name).and_then(|found| name.check_use(TypeKind::Entry, user).map(|()| found))
    }

    /// The link type of that name, if what lives in `user` may use it.
    pub fn link_for(&self, user: &Home, name: &TypeName) -> Result<&LinkType, Invalid> {
        self.link(name).and_then(|found| name.check_use(TypeKind::Link, user).map(|()| found))
    }

    /// Whether entries of this type act as tables.
    pub fn is_table(&self, entry_type: &TypeName) -> bool {
        self.role(entry_type) == Some(Role::Table)
    }

    /// What entries of this type act as, if anything.
    pub fn role(&self, entry_type: &TypeName) -> Option<Role> {
        self.entries.get(entry_type).and_then(|found| found.role)
    }

    /// Whether aspects of this type drift by themselves.
    pub fn is_volatile(&self, aspect_type: &TypeName) -> bool {
        self.aspects.get(aspect_type).is_some_and(|found| found.volatile)
    }

    /// Checks JSON text for an aspect of an entry that lives in `user`.
    pub fn check_aspect(
        &self,
        user: &Home,
        key: &AspectKey,
        json: &str,
    ) -> Result<AspectData, Invalid> {
        let checked =
            self.aspect_for(user, &key.aspect_type)?.check(Placement::at(&key.path), json);
        if key.path.is_entry() {
            checked
        } else {
            checked.map_err(|error| error.within(format_args!("column `{}`", key.path)))
        }
    }

    /// Refuses an aspect that people may not write on an entry of this group and type.
    pub fn check_curation(
        &self,
        group: &GroupName,
        entry_type: &TypeName,
        key: &AspectKey,
    ) -> Result<(), Invalid> {
        let id = key.aspect_type.id();
        let custom = group.kind() == GroupKind::Custom;
        if self.aspect(&key.aspect_type)?.restricted {
            return Err(Invalid::new(format!(
                "only the source writes the `{id}` aspect, whose type is restricted"
            )));
        }
        if !custom && key.aspect_type.is("schema") {
            return Err(Invalid::new("only the source writes the `schema` aspect"));
        }
        if self.entry(entry_type)?.required_aspects.contains(&key.aspect_type) {
            let required = format!("`{id}` is required by the entry type `{}`", entry_type.id());
            if !key.path.is_entry() {
                return Err(Invalid::new(format!(
                    "{required}, so it sits on the entry and never on a column such as `{}`",
                    key.path
                )));
            }
            if !custom {
                return Err(Invalid::new(format!("{required}, so only the source writes it")));
            }
        }
        Ok(())
    }
}

fn find<'a, T>(
    kind: TypeKind,
    known: &'a BTreeMap<TypeName, T>,
    name: &TypeName,
) -> Result<&'a T, Invalid> {
    known.get(name).ok_or_else(|| name.unknown(kind, known.keys()))
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Aspect types as Dataplex lists them: `[{"type": NAME}]`.
mod aspect_list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::TypeName;
    use crate::type_name::as_resource;

    #[derive(Serialize, Deserialize, schemars::JsonSchema)]
    #[serde(deny_unknown_fields)]
    #[schemars(rename = "AspectInfo")]
    pub(super) struct Item {
        #[serde(rename = "type", serialize_with = "as_resource::aspect")]
        name: TypeName,
    }

    pub(super) fn serialize<S: Serializer>(names: &[TypeName], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(names.iter().map(|name| Item { name: name.clone() }))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<TypeName>, D::Error> {
        Ok(Vec::<Item>::deserialize(from)?.into_iter().map(|item| item.name).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_templates_are_well_formed_and_numbered() {
        for aspect in Types::system().aspects.into_values() {
            let mut template = aspect.metadata_template.clone();
            template.number(None);
            assert_eq!((template.validate(), &template), (Ok(()), &aspect.metadata_template));
        }
    }
}
