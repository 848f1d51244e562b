//! The policies of resources.

use super::Store;
use super::cells::{Cell, cells};
use crate::access::policy::Policy;
use crate::error::Result;

impl Store {
    pub(crate) fn policies(&self) -> Result<Vec<(String, Policy)>> {
        self.all("SELECT resource, policy FROM policies", &[], |row| {
            Ok((row.get(0)?, row.json(1)?))
        })
    }

    pub(crate) fn policy(&self, resource: &str) -> Result<Option<Policy>> {
        self.first("SELECT policy FROM policies WHERE resource = ?1", &cells![resource], |row| {
            row.json(0)
        })
    }

    pub(crate) fn set_policy(&self, resource: &str, policy: &Policy) -> Result<()> {
        let sql =
            "INSERT INTO policies VALUES (?1, ?2) ON CONFLICT (resource) DO UPDATE SET policy = ?2";
        self.execute(sql, &cells![resource, Cell::json(policy)])?;
        self.change_digest(&format!("{resource} {policy:?}"))
    }

    pub(super) fn move_policy(&self, old: &str, new: &str) -> Result<()> {
        let Some(policy) = self.policy(old)? else { return Ok(()) };
        self.drop_policy(old).and_then(|()| self.set_policy(new, &policy))
    }

    /// What is made under the name later must not inherit its policy.
    pub(crate) fn drop_policy(&self, resource: &str) -> Result<()> {
        match self.0.execute("DELETE FROM policies WHERE resource = ?1", &cells![resource])? {
            0 => Ok(()),
            _ => self.change_digest(&format!("{resource} is gone")),
        }
    }
}
