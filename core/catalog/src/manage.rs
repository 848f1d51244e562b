//! Reading, making, changing and deleting one group or type at a time.

use jiff::Timestamp;
use tributary_model::{Definition, GroupKind, GroupName, TypeKind, TypeName, Types};
use xxhash_rust::xxh3::xxh3_64;

use crate::access::Verb;
use crate::access::{Rights, on_resource};
use crate::change::Author;
use crate::define::{DECLARED, Definer};
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::{Catalog, Defined, Origin, Reader};

/// A group or a type, with its history.
#[derive(Debug, Clone)]
pub struct Dated {
    /// What it is.
    pub defined: Defined,
    /// When it was made and last changed, unless it is the system's.
    pub times: Option<[Timestamp; 2]>,
}

impl Dated {
    /// Differs after any change.
    pub fn etag(&self) -> String {
        let json = serde_json::to_string(&(&self.defined, self.times)).unwrap_or_default();
        format!("{:016x}", xxh3_64(json.as_bytes()))
    }

    fn check(&self, etag: Option<&str>) -> Result<()> {
        let label = self.defined.definition.label();
        match &self.defined.origin {
            Origin::Person if etag.is_some_and(|etag| etag != self.etag()) => {
                Err(Error::stale(&label))
            }
            Origin::Person => Ok(()),
            Origin::Declared => Err(Error::Conflict(format!("{label}: {DECLARED}"))),
            _ => Err(Error::Conflict(format!(
                "{label} belongs to a connector, and only that defines it"
            ))),
        }
    }
}

impl Rights {
    pub(crate) fn sees_definition(&self, definition: &Definition) -> bool {
        let resource = definition.resource();
        definition.type_name().is_some_and(|(_, name)| name.is_shared())
            || self.may(on_resource(&resource, Verb::Get), &resource)
    }

    fn require_change(&self, verb: Verb, resource: &str) -> Result<()> {
        let is_system = match resource.parse::<GroupName>() {
            Ok(group) => group.kind() != GroupKind::Custom,
            Err(_) => TypeName::from(resource).is_system(),
        };
        if is_system {
            return Err(Error::Denied(format!(
                "{resource} is the system's, and nobody can {verb} it"
            )));
        }
        self.require(on_resource(resource, verb), &resource)
    }

    fn require_needs(&self, definition: &Definition, old: Option<&Definition>) -> Result<()> {
        let had: Vec<(TypeKind, &TypeName)> = old.map(Definition::needs).unwrap_or_default();
        definition
            .needs()
            .into_iter()
            .filter(|need| !had.contains(need))
            .try_for_each(|(kind, name)| self.require_on_type(Verb::Use, kind, name))
    }
}

impl Reader {
    /// Every group and type that may be seen, the system's too.
    pub fn dated(&self) -> Result<Vec<Dated>> {
        let groups = self.groups.iter().filter(|group| group.name.kind() != GroupKind::Custom);
        let groups = groups.map(|group| Definition::EntryGroup(group.name.clone().into()));
        let types = self
            .types()
            .definitions()
            .filter(|one| one.type_name().is_some_and(|(_, name)| name.is_system()));
        let system = groups.chain(types).map(|definition| Dated {
            defined: Defined { definition, origin: Origin::System },
            times: None,
        });
        let mut all: Vec<Dated> =
            self.store.dated_definitions()?.into_iter().chain(system).collect();
        all.retain(|one| self.rights.sees_definition(&one.defined.definition));
        Ok(all)
    }

    /// Looks something up among the types. What a failure suggests is only what the caller may see.
    pub fn among_types<T, E>(
        &self,
        find: impl Fn(&Types) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        find(self.types()).or_else(|_| {
            let mut seen = Types::default();
            self.types()
                .definitions()
                .filter(|one| self.rights.sees_definition(one))
                .for_each(|one| seen.insert(one));
            find(&seen)
        })
    }

    /// The group or the type of this resource name.
    pub fn definition(&self, resource: &str) -> Result<Dated> {
        let stored = self
            .store
            .definition(resource)?
            .filter(|one| self.rights.sees_definition(&one.defined.definition));
        let found = match stored {
            Some(stored) => Some(stored),
            None => {
                self.dated()?.into_iter().find(|one| one.defined.definition.resource() == resource)
            }
        };
        if found.is_none() && !TypeName::from(resource).is_shared() {
            self.rights.require(on_resource(resource, Verb::Get), &resource)?;
        }
        found.ok_or_else(|| missing(resource))
    }
}

fn missing(resource: &str) -> Error {
    Error::NotFound(format!("there is no {resource}"))
}

fn put(store: &Store, types: &Types, author: &Author, definition: Definition) -> Result<Dated> {
    let (resource, mut definer) = (definition.resource(), Definer::new(store, types, author)?);
    definer.put(definition, Origin::Person)?;
    definer.finish()?;
    store.definition(&resource)?.ok_or_else(|| missing(&resource))
}

impl Catalog {
    /// Makes a group or a type.
    pub fn create_definition(&self, user: &str, definition: Definition) -> Result<Dated> {
        let (author, rights) = (self.author(user)?, self.read()?.rights);
        rights.require_change(Verb::Create, &definition.resource())?;
        rights.require_needs(&definition, None)?;
        self.transact(false, move |store, types| {
            match store.definition(&definition.resource())? {
                Some(_) => {
                    Err(Error::AlreadyExists(format!("{} already exists", definition.label())))
                }
                None => put(store, types, &author, definition),
            }
        })
    }

    /// Replaces a group or a type with what `edit` makes of it, under the same name.
    pub fn update_definition(
        &self,
        user: &str,
        resource: &str,
        etag: Option<String>,
        edit: impl FnOnce(&Definition) -> Result<Definition> + Send + 'static,
    ) -> Result<Dated> {
        let (author, rights, resource) =
            (self.author(user)?, self.read()?.rights, resource.to_owned());
        rights.require_change(Verb::Update, &resource)?;
        self.transact(false, move |store, types| {
            let old = store.definition(&resource)?.ok_or_else(|| missing(&resource))?;
            old.check(etag.as_deref())?;
            let new = edit(&old.defined.definition)?;
            if new.resource() != resource {
                return Err(Error::invalid("its name can't change"));
            }
            rights.require_needs(&new, Some(&old.defined.definition))?;
            put(store, types, &author, new)
        })
    }

    /// Deletes a type that nothing needs, or a group with all its entries and links.
    pub fn delete_definition(
        &self,
        user: &str,
        resource: &str,
        etag: Option<String>,
    ) -> Result<()> {
        let (author, rights, resource) =
            (self.author(user)?, self.read()?.rights, resource.to_owned());
        rights.require_change(Verb::Delete, &resource)?;
        self.transact(false, move |store, types| {
            let old = store.definition(&resource)?.ok_or_else(|| missing(&resource))?;
            old.check(etag.as_deref())?;
            if let Definition::EntryGroup(group) = &old.defined.definition {
                Draft::new(store, types, author.clone())?.empty_group(store, &group.name)?;
            }
            let mut definer = Definer::new(store, types, &author)?;
            definer.delete(&old.defined.definition)?;
            definer.finish().map(drop)
        })
    }
}
