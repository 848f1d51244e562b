//! Setting the policy of a resource.

use serde_json::json;
use tributary_model::{ChangeKind, Diff, GroupName};

use crate::access::permission::Verb;
use crate::access::policy::Policy;
use crate::data::change::{Detail, Event, Resource};
use crate::data::clock::now;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;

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
        let author = self.author(user)?;
        let resource = resource.to_owned();
        let policy = policy.validated()?;
        self.transact(false, move |store, _| {
            let old = store.policy(&resource)?.unwrap_or_default();
            if expected.is_some_and(|revision| revision != old.revision) {
                return Err(Error::stale("the policy"));
            }
            if old.bindings == policy.bindings {
                return Ok(old);
            }
            let policy = Policy { revision: old.revision + 1, ..policy };
            let mut diff = Diff::default();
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
