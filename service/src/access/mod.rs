//! Letting a daemon's callers in, and the policies that give them roles.

mod policies;
mod sessions;

use std::sync::Arc;

pub use sessions::SESSION_LIFE;
pub(crate) use sessions::end_outdated_sessions;

use crate::daemon::Daemon;
use crate::error::{Error, ErrorKind, Result};
use crate::service::Service;

impl Daemon {
    /// The service for the holder of a token. A daemon with no principals needs none.
    pub fn admit(self: &Arc<Self>, token: Option<&str>) -> Result<Service> {
        let principals = &self.current().principals;
        let caller = match token {
            _ if principals.is_empty() => None,
            Some(token) => Some(principals.with_token(token)?),
            None => {
                let why = "send a token, as `Authorization: Bearer TOKEN`";
                return Err(Error::new(ErrorKind::Unauthenticated, why));
            }
        };
        Ok(Service::in_daemon(self, caller))
    }
}
