//! The permissions that it takes to see or change a group or a type.

use tributary_model::{Definition, GroupKind, GroupName, TypeKind, TypeName};

use super::permission::{Verb, on_resource};
use super::rights::Rights;
use crate::error::{Error, Result};

impl Rights {
    pub(crate) fn sees_definition(&self, definition: &Definition) -> bool {
        let resource = definition.resource();
        definition.type_name().is_some_and(|(_, name)| name.is_shared())
            || self.may(on_resource(&resource, Verb::Get), &resource)
    }

    pub(crate) fn require_change(&self, verb: Verb, resource: &str) -> Result<()> {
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

    /// Refuses, unless they may use each type that a definition refers to and its `old` version did
    /// not.
    pub(crate) fn require_use_of_needed_types(
        &self,
        definition: &Definition,
        old: Option<&Definition>,
    ) -> Result<()> {
        let had: Vec<(TypeKind, &TypeName)> = old.map(Definition::needs).unwrap_or_default();
        definition
            .needs()
            .into_iter()
            .filter(|need| !had.contains(need))
            .try_for_each(|(kind, name)| self.require_on_type(Verb::Use, kind, name))
    }
}
