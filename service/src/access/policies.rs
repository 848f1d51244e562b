//! Reading and setting the policy of a resource. A scan is also covered by the policy of the group that it scans.

use tributary_catalog::Policy;
use tributary_model::{GroupName, Home};

use crate::error::Result;
use crate::scans::{SCANS, visible_scan};
use crate::service::Service;

impl Service {
    /// The policy of a resource.
    pub fn policy(&self, resource: &str) -> Result<Policy> {
        let group = self.covering_group(resource)?;
        Ok(self.read()?.policy(resource, group.as_ref())?)
    }

    /// Replaces a policy, unless it has been set since the revision that is `expected`.
    pub fn set_policy(
        &self,
        resource: &str,
        policy: Policy,
        expected: Option<u64>,
    ) -> Result<Policy> {
        let group = self.covering_group(resource)?;
        Ok(self.catalog()?.set_policy(&self.user, resource, group.as_ref(), policy, expected)?)
    }

    /// Those of some permissions, by their full names, that the user has on a resource.
    pub fn held_permissions(&self, resource: &str, names: Vec<String>) -> Result<Vec<String>> {
        let group = self.covering_group(resource)?;
        Ok(self.rights()?.held(names, resource, group.as_ref()))
    }

    fn covering_group(&self, resource: &str) -> Result<Option<GroupName>> {
        let segment = |at| resource.split('/').nth(at).unwrap_or_default();
        Home::check_project(segment(1))?;
        if segment(4) != SCANS {
            return Ok(None);
        }
        Ok(visible_scan(&self.read()?, resource)?.map(|scan| scan.group))
    }
}
