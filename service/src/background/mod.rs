//! Starting a daemon, and the threads on which it works without being asked.

mod refreshing;
mod reload;
mod retention;
mod scheduler;

use std::net::SocketAddr;
use std::sync::Arc;

use tributary_catalog::Catalog;

use crate::access::end_outdated_sessions;
use crate::config::Config;
use crate::daemon::{Current, Daemon};
use crate::error::{Error, Result};
use crate::{feeds, jobs, scans, upgrade};

impl Daemon {
    /// Opens the store as its daemon, applies the configuration, and ends the jobs that an earlier
    /// daemon left. `exposed` is an address of its own that other machines can reach, if it has one.
    pub fn open(config: Config, exposed: Option<SocketAddr>) -> Result<Arc<Self>> {
        let current = Current::new(config, None)?;
        if let Some(address) = exposed.filter(|_| current.principals.is_empty()) {
            let why = format!(
                "with no [principals.NAME], anyone who can reach {address} could do anything; add one, or listen on 127.0.0.1"
            );
            return Err(Error::conflict(why).misuse());
        }
        let catalog = Catalog::open(&current.start.store)?;
        let membership = catalog.register_daemon()?;
        catalog.edit_documents("", upgrade::convert_documents)?;
        reload::apply(&current, &catalog)?;
        end_outdated_sessions(&catalog, &current.principals)?;
        let daemon = Arc::new(Self::new(catalog, current, membership));
        fail_abandoned(&daemon)?;
        Ok(daemon)
    }

    /// Begins to follow schedules, deliver feeds and watch the configuration, until [`Self::stop`].
    pub fn start_working(self: &Arc<Self>) {
        reload::start_watching(self);
        scheduler::start(self);
        feeds::start_delivering(self);
    }
}

/// Ends the jobs that a daemon died in the middle of.
fn fail_abandoned(daemon: &Arc<Daemon>) -> Result<()> {
    jobs::fail_abandoned(daemon)?;
    scans::fail_abandoned(daemon)
}
