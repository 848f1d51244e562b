//! The configuration that is in force, and noticing when another should be.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustls::ServerConfig;

use super::Daemon;
use crate::console::end_outdated_sessions;
use crate::http::{Gate, tls_config};
use crate::{Setup, lock};

/// What mends a bad configuration may be a file that the good one does not know.
const RETRY: Duration = Duration::from_secs(5);

pub(crate) struct Current {
    pub(crate) setup: Arc<dyn Setup>,
    pub(crate) gate: Gate,
    pub(crate) tls: Option<Arc<ServerConfig>>,
}

impl Current {
    pub(super) fn new(setup: Arc<dyn Setup>, old: Option<&Self>) -> Result<Self, String> {
        let gate = Gate::new(setup.principals(), old.map(|old| &old.gate));
        let tls = setup.settings().tls.as_ref().map(tls_config).transpose()?;
        match old {
            // Half of a file must never open the catalog to everyone.
            Some(old) if gate.is_open() && !old.gate.is_open() => {
                Err("it has no principals; to serve without any, restart".into())
            }
            Some(old) if tls.is_some() != old.tls.is_some() => {
                Err("turning TLS on or off takes a restart".into())
            }
            _ => Ok(Self { setup, gate, tls }),
        }
    }
}

pub(super) struct Watcher {
    read: u64,
    seen: u64,
    failure: Option<(String, Instant)>,
    /// The changes of tokens whose sessions are still to be ended, as the store may be away.
    rotations: Vec<Arc<Current>>,
}

impl Watcher {
    pub(super) fn new(setup: &dyn Setup) -> Self {
        let read = setup.fingerprint();
        Self { read, seen: read, failure: None, rotations: Vec::new() }
    }

    /// Takes up rotated tokens, and a configuration that has changed and then stood still.
    pub(super) fn look(&mut self, daemon: &Daemon) {
        let old = daemon.current();
        let now = old.setup.fingerprint();
        let has_settled = std::mem::replace(&mut self.seen, now) == now;
        let is_news =
            daemon.hung_up.swap(false, Ordering::Relaxed) || has_settled && now != self.read;
        let is_retry =
            has_settled && self.failure.as_ref().is_some_and(|(_, time)| time.elapsed() > RETRY);
        let new = (is_news || is_retry).then(|| self.reload(daemon, &old, is_news)).flatten();
        let same = || Current {
            gate: Gate::new(old.setup.principals(), Some(&old.gate)),
            setup: old.setup.clone(),
            tls: old.tls.clone(),
        };
        let new = Arc::new(new.unwrap_or_else(same));
        *lock(&daemon.current) = new.clone();
        if !new.gate.has_tokens_of(&old.gate) {
            self.rotations.push(new);
        }
        self.rotations
            .retain(|rotated| end_outdated_sessions(&daemon.catalog, &rotated.gate).is_err());
    }

    fn reload(&mut self, daemon: &Daemon, old: &Current, is_news: bool) -> Option<Current> {
        self.read = self.seen;
        let new = old
            .setup
            .reload()
            .and_then(|setup| Current::new(setup, Some(old)))
            .and_then(|new| new.setup.apply(&daemon.catalog).map(|()| new));
        daemon.metrics.configuration_is_good.set(new.is_ok().into());
        match &new {
            Ok(_) => tracing::info!("reloaded the configuration"),
            Err(why) if is_news || self.failure.as_ref().is_none_or(|(last, _)| last != why) => {
                tracing::error!(
                    error = why,
                    "the new configuration can't be used, so the old one stays"
                );
            }
            Err(_) => {}
        }
        self.failure = new.as_ref().err().map(|why| (why.clone(), Instant::now()));
        *lock(&daemon.configuration_error) = new.as_ref().err().cloned();
        new.ok()
    }
}
