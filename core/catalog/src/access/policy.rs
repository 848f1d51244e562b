//! The policies that give people roles on a project, a group, a type, a glossary or a scan.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tributary_model::{Invalid, limits};

use super::roles::Role;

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
    pub(crate) fn validated(self) -> std::result::Result<Self, Invalid> {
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
