//! Reading the policy of a resource.

use tributary_model::{GlossaryName, GroupKind, GroupName};

use super::reader::Reader;
use crate::access::permission::{Permission, Verb, on_resource};
use crate::access::policy::Policy;
use crate::error::{Error, Result};

impl Reader {
    /// The policy of a resource. `also` is another resource whose policy covers it.
    pub fn policy(&self, resource: &str, also: Option<&GroupName>) -> Result<Policy> {
        self.require_policy(Verb::GetIamPolicy, resource, also)?;
        Ok(self.store.policy(resource)?.unwrap_or_default())
    }

    pub(crate) fn require_policy(
        &self,
        verb: Verb,
        resource: &str,
        also: Option<&GroupName>,
    ) -> Result<()> {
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
