//! Reading groups and types.

use tributary_model::{Definition, GroupKind, TypeName, Types};

use super::reader::Reader;
use crate::access::permission::{Verb, on_resource};
use crate::data::definition::{DatedDefinition, Defined, Origin};
use crate::error::{Error, Result};

impl Reader {
    /// The custom groups, and then every type by kind and name.
    pub fn definitions(&self) -> Result<Vec<Defined>> {
        let built_in = |definition: &Definition| {
            definition.type_name().is_some_and(|(_, name)| name.is_system())
        };
        let system = self
            .types()
            .definitions()
            .filter(built_in)
            .map(|definition| Defined { definition, origin: Origin::System });
        let mut all: Vec<Defined> = self.store.definitions()?.into_iter().chain(system).collect();
        all.retain(|one| self.rights.sees_definition(&one.definition));
        all.sort_by_key(|one| Defined::rank(&one.definition));
        Ok(all)
    }
}

impl Reader {
    /// Every group and type that may be seen, the system's too.
    pub fn dated_definitions(&self) -> Result<Vec<DatedDefinition>> {
        let groups = self.groups.iter().filter(|group| group.name.kind() != GroupKind::Custom);
        let groups = groups.map(|group| Definition::EntryGroup(group.name.clone().into()));
        let types = self
            .types()
            .definitions()
            .filter(|one| one.type_name().is_some_and(|(_, name)| name.is_system()));
        let system = groups.chain(types).map(|definition| DatedDefinition {
            defined: Defined { definition, origin: Origin::System },
            times: None,
        });
        let mut all: Vec<DatedDefinition> =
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
    pub fn definition(&self, resource: &str) -> Result<DatedDefinition> {
        let stored = self
            .store
            .definition(resource)?
            .filter(|one| self.rights.sees_definition(&one.defined.definition));
        let found = match stored {
            Some(stored) => Some(stored),
            None => self
                .dated_definitions()?
                .into_iter()
                .find(|one| one.defined.definition.resource() == resource),
        };
        if found.is_none() && !TypeName::from(resource).is_shared() {
            self.rights.require(on_resource(resource, Verb::Get), &resource)?;
        }
        found.ok_or_else(|| no_such_definition(resource))
    }
}

pub(crate) fn no_such_definition(resource: &str) -> Error {
    Error::NotFound(format!("there is no {resource}"))
}
