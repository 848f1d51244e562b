//! The policies that give people roles on a project, a group, a type, a glossary or a scan.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_model::{ChangeKind, Diff, GlossaryName, GroupKind, GroupName, Invalid, limits};

use super::{Permission, Rights, Role, on_resource};
use crate::access::Verb;
use crate::change::{Detail, Event, Resource, now};
use crate::error::{Error, Result};
use crate::{Catalog, Reader};

const MEMBERS: usize = 1500;
const MEMBER_BYTES: usize = 300;

/// Who has which roles on one resource.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// The members of each role: `user:NAME`, `serviceAccount:NAME`, `group:NAME` or `allAuthenticatedUsers`.
    pub bindings: BTreeMap<String, BTreeSet<String>>,
    /// How often it has been set.
    pub revision: u64,
}

impl Policy {
    /// Checks each role and member, and gives roles their full names.
    fn settled(self) -> std::result::Result<Self, Invalid> {
        limits::at_most(
            "the policy",
            self.bindings.values().map(BTreeSet::len).sum(),
            MEMBERS,
            "members",
        )?;
        let mut bindings = BTreeMap::<_, BTreeSet<_>>::new();
        for (role, members) in self.bindings {
            let role = role.parse::<Role>()?.to_string();
            for member in members {
                limits::at_most("a member", member.len(), MEMBER_BYTES, "bytes")?;
                let is_named = matches!(member.split_once(':'), Some(("user" | "serviceAccount" | "group", name)) if !name.is_empty());
                if !is_named && member != "allAuthenticatedUsers" {
                    return Err(Invalid::new(format!(
                        "`{member}` is no member: expected user:NAME, serviceAccount:NAME, group:NAME or allAuthenticatedUsers"
                    )));
                }
                bindings.entry(role.clone()).or_default().insert(member);
            }
        }
        Ok(Self { bindings, ..self })
    }
}

impl Reader {
    /// The policy of a resource. `also` is another resource whose policy covers it.
    pub fn policy(&self, resource: &str, also: Option<&GroupName>) -> Result<Policy> {
        self.require_policy(Verb::GetIamPolicy, resource, also)?;
        Ok(self.store.policy(resource)?.unwrap_or_default())
    }

    fn require_policy(&self, verb: Verb, resource: &str, also: Option<&GroupName>) -> Result<()> {
        let permission = on_resource(resource, verb);
        if !also.is_some_and(|group| self.rights.may(permission, group)) {
            self.rights.require(permission, &resource)?;
        }
        let exists = match (GlossaryName::parse(resource), resource.parse::<GroupName>()) {
            (Some(part), _) => self.stored_head(&part.entry())?.is_some_and(|head| head.is_live()),
            (_, Ok(group)) if group.kind() == GroupKind::Glossaries => {
                return Err(Error::invalid(
                    "the group of glossaries has no policy; each glossary has its own",
                ));
            }
            (_, Ok(group)) => self.groups.iter().any(|known| known.name == group),
            _ if matches!(permission, Permission::Projects(_)) => true,
            _ => {
                self.store.definition(resource)?.is_some()
                    || self.store.document(resource)?.is_some()
            }
        };
        if exists {
            Ok(())
        } else {
            Err(Error::NotFound(format!("there is no {resource} that can have a policy")))
        }
    }
}

impl Catalog {
    /// Replaces a policy, unless it has been set since the revision that is `expected`.
    pub fn set_policy(
        &self,
        user: &str,
        resource: &str,
        also: Option<&GroupName>,
        policy: Policy,
        expected: Option<u64>,
    ) -> Result<Policy> {
        self.read()?.require_policy(Verb::SetIamPolicy, resource, also)?;
        let (author, resource, policy) =
            (self.author(user)?, resource.to_owned(), policy.settled()?);
        self.transact(false, move |store, _| {
            let old = store.policy(&resource)?.unwrap_or_default();
            if expected.is_some_and(|revision| revision != old.revision) {
                return Err(Error::stale("the policy"));
            }
            if old.bindings == policy.bindings {
                return Ok(old);
            }
            let (policy, mut diff) =
                (Policy { revision: old.revision + 1, ..policy }, Diff::default());
            store.set_policy(&resource, &policy)?;
            diff.compare_fields(&json!(old.bindings), &json!(policy.bindings));
            let group =
                store.groups()?.into_iter().find(|group| group.name.to_string() == resource);
            let detail =
                Detail { diff, ..Detail::new(ChangeKind::Update, Resource::IamPolicy, resource) };
            let event = Event {
                group: group.map(|group| group.key),
                entry: None,
                other_entry: None,
                detail,
            };
            store.append(&author, now(), &[event]).map(|()| policy)
        })
    }
}

impl Rights {
    /// Those of some permissions, by their full names, that they have on a resource.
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
