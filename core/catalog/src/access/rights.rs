//! A caller, and what the roles and policies of one snapshot let that caller do.

use std::collections::HashMap;
use std::sync::Arc;

use tributary_model::{EntryName, GlossaryName, GroupName, TypeKind, TypeName};

use super::permission::{Permission, READ, READ_DATA, Verb, on_part};
use super::policy::Policy;
use super::roles::Role;
use crate::data::change::Detail;
use crate::error::{Error, Result};

/// Someone who has proved who they are.
#[derive(Debug, Clone, PartialEq)]
pub struct Caller {
    /// Their name.
    pub name: String,
    /// The groups of people that they are in.
    pub groups: Vec<String>,
    /// Their roles on the whole catalog.
    pub roles: Vec<Role>,
}

/// Every policy's roles, by member and then by resource.
#[derive(Debug, Default)]
pub(crate) struct Bindings(HashMap<String, HashMap<String, Vec<Role>>>);

impl Bindings {
    pub(crate) fn new(policies: Vec<(String, Policy)>) -> Self {
        let mut by_member = HashMap::<String, HashMap<String, Vec<Role>>>::new();
        for (resource, policy) in policies {
            for (role, members) in policy.bindings {
                for member in members {
                    // `serviceAccount:NAME` and `user:NAME` are the same principal.
                    let member = match member.strip_prefix("serviceAccount:") {
                        Some(name) => format!("user:{name}"),
                        None => member,
                    };
                    let by_resource = by_member.entry(member).or_default();
                    by_resource.entry(resource.clone()).or_default().extend(role.parse::<Role>());
                }
            }
        }
        Self(by_member)
    }
}

/// What a caller may do, under one snapshot's policies. With no caller, that is everything.
#[derive(Debug, Clone, Default)]
pub struct Rights(Option<(Arc<Caller>, Arc<Bindings>)>);

impl Rights {
    pub(crate) fn new(caller: Option<Arc<Caller>>, bindings: Arc<Bindings>) -> Self {
        Self(caller.map(|caller| (caller, bindings)))
    }

    /// Whether they have a permission on the whole catalog.
    pub fn may_anywhere(&self, permission: Permission) -> bool {
        self.0
            .as_ref()
            .is_none_or(|(caller, _)| caller.roles.iter().any(|role| role.allows(permission)))
    }

    /// Whether they have a permission on a resource, through its own policy or that of a resource above it.
    pub fn may(&self, permission: Permission, resource: &impl ToString) -> bool {
        let Some((caller, bindings)) = self.0.as_ref().filter(|_| !self.may_anywhere(permission))
        else {
            return true;
        };
        let resource = resource.to_string();
        let covering = with_enclosing(&resource);
        let members = [format!("user:{}", caller.name), "allAuthenticatedUsers".into()]
            .into_iter()
            .chain(caller.groups.iter().map(|group| format!("group:{group}")));
        members
            .filter_map(|member| bindings.0.get(&member))
            .flat_map(|roles| covering.iter().filter_map(|resource| roles.get(*resource)).flatten())
            .any(|role| role.allows(permission))
    }

    /// Refuses, unless they have the permission. Whether the resource exists makes no difference.
    pub fn require(&self, permission: Permission, resource: &impl ToString) -> Result<()> {
        if self.may(permission, resource) {
            Ok(())
        } else {
            Err(self.denial(permission, &resource.to_string()))
        }
    }

    /// Refuses, unless they have the permission on the whole catalog.
    pub fn require_anywhere(&self, permission: Permission) -> Result<()> {
        if self.may_anywhere(permission) {
            Ok(())
        } else {
            Err(self.denial(permission, "the whole catalog"))
        }
    }

    fn denial(&self, permission: Permission, place: &str) -> Error {
        let name = self.0.as_ref().map_or("", |(caller, _)| &caller.name);
        let hint =
            Role::least_with(permission).map(|role| format!("; the role `{}` has it", role.id()));
        Error::Denied(format!(
            "`{name}` lacks the permission {permission} on {place}{}",
            hint.unwrap_or_default()
        ))
    }

    /// Whether they may read a group's entries.
    pub fn sees_group(&self, group: &GroupName) -> bool {
        self.may(READ, group)
    }

    /// Whether they may read an entry.
    pub(crate) fn sees(&self, entry: &EntryName) -> bool {
        match GlossaryName::of_entry(entry) {
            Some(part) => self.may(READ, &part) || self.may(on_part(&part, Verb::Get), &part),
            None => self.sees_group(&entry.group),
        }
    }

    /// Whether they may read the aspects of an entry that hold its data.
    pub fn sees_data(&self, entry: &EntryName) -> bool {
        self.may_anywhere(READ_DATA) || self.may(READ_DATA, &policy_resource(entry))
    }

    /// Refuses, unless they may read an entry.
    pub(crate) fn require_read(&self, entry: &EntryName) -> Result<()> {
        if self.sees(entry) { Ok(()) } else { self.require(READ, &policy_resource(entry)) }
    }

    /// Whether they may read the entry, or both ends of the link, that a change is to.
    pub(crate) fn sees_change(&self, change: &Detail) -> bool {
        let ends = change.entry_references.iter().flatten().map(|end| &end.name);
        ends.chain(&change.name.parse().ok()).all(|entry| self.sees(entry))
    }

    /// An entry's name for an error message, or a placeholder if they may not read the entry.
    pub(crate) fn name_in_message(&self, entry: &EntryName) -> String {
        if self.sees(entry) { entry.dotted() } else { "an entry that you may not read".into() }
    }

    /// Refuses, unless they may do this to a type. Everyone may read and use the system's types and
    /// those of connectors.
    pub(crate) fn require_on_type(
        &self,
        verb: Verb,
        kind: TypeKind,
        name: &TypeName,
    ) -> Result<()> {
        if name.is_shared() {
            Ok(())
        } else {
            self.require(Permission::on_type(kind, verb), &name.resource(kind))
        }
    }
}

/// A resource name's prefixes of one to four `collection/id` pairs: its project, its location, its
/// group or glossary, and the part of that glossary.
fn with_enclosing(resource: &str) -> Vec<&str> {
    let segment_ends = resource.match_indices('/').map(|(at, _)| at).chain([resource.len()]);
    segment_ends.skip(1).step_by(2).take(4).map(|end| &resource[..end]).collect()
}

/// The resource whose policy covers an entry: its group, or the part of a glossary that it is.
pub(crate) fn policy_resource(entry: &EntryName) -> String {
    GlossaryName::of_entry(entry).map_or_else(|| entry.group.to_string(), |part| part.to_string())
}

impl Rights {
    /// Filters a list of permissions' full names down to those that they have on a resource, or on
    /// the group `also`.
    pub fn held(
        &self,
        names: Vec<String>,
        resource: &str,
        also: Option<&GroupName>,
    ) -> Vec<String> {
        let is_held = |permission| {
            self.may(permission, &resource) || also.is_some_and(|group| self.may(permission, group))
        };
        names.into_iter().filter(|name| Permission::named(name).is_some_and(is_held)).collect()
    }
}
