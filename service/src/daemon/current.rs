//! The reading of the configuration that a daemon works by.

use std::sync::Arc;

use rustls::ServerConfig;
use tributary_model::SourceName;

use super::principals::Principals;
use crate::config::{Config, DaemonSettings, StartSettings, tls_config};
use crate::error::{Error, Result};
use crate::sources::files_stamp;

pub(crate) struct Current {
    pub(crate) config: Arc<Config>,
    pub(crate) settings: Arc<DaemonSettings>,
    /// As they were when the daemon started.
    pub(crate) start: StartSettings,
    pub(crate) principals: Principals,
    pub(crate) tls: Option<Arc<ServerConfig>>,
    /// Taken before any slow work, so that an edit made while the daemon starts is seen as one.
    pub(crate) stamp_when_read: u64,
}

impl Current {
    /// Refuses a configuration with a mistake in it, wherever that is, and one that can't take the
    /// place of `old` without a restart.
    pub(crate) fn new(config: Config, old: Option<&Self>) -> Result<Self> {
        config.check_serving()?;
        let settings = config.daemon_settings()?;
        let stamp_when_read = stamp(&config, &settings);
        let wanted = config.start_settings()?;
        let start = old.map_or(&wanted, |old| &old.start).clone();
        if wanted.store != start.store {
            return Err(Error::conflict("another `store` takes a restart"));
        }
        let enabled = settings.sources.iter().filter(|(_, source)| source.is_enabled);
        let names: Vec<SourceName> = enabled.clone().map(|(name, _)| name.clone()).collect();
        config.prepare(&names)?;
        if wanted != start {
            tracing::warn!(
                "a change to `serve.listen`, `serve.flight` or `serve.log` takes a restart"
            );
        }
        for (name, source) in enabled {
            if source.schedule.is_none() && !config.is_pushed(name) {
                tracing::info!(
                    source = name.as_str(),
                    "a source has no `schedule`, and is synced only when someone asks"
                );
            }
        }
        let principals = Principals::new(config.principals().0, old.map(|old| &old.principals));
        let tls = settings.tls.as_ref().map(tls_config).transpose().map_err(Error::conflict)?;
        match old {
            // Half of a file must never open the catalog to everyone.
            Some(old) if principals.is_empty() && !old.principals.is_empty() => {
                Err(Error::conflict("it has no principals; to serve without any, restart"))
            }
            Some(old) if tls.is_some() != old.tls.is_some() => {
                Err(Error::conflict("turning TLS on or off takes a restart"))
            }
            _ => Ok(Self {
                config: config.into(),
                settings: settings.into(),
                start,
                principals,
                tls,
                stamp_when_read,
            }),
        }
    }

    /// The same configuration, with the tokens that its files and variables hold now.
    pub(crate) fn with_fresh_tokens(&self) -> Self {
        Self {
            config: self.config.clone(),
            settings: self.settings.clone(),
            start: self.start.clone(),
            principals: Principals::new(self.config.principals().0, Some(&self.principals)),
            tls: self.tls.clone(),
            stamp_when_read: self.stamp_when_read,
        }
    }

    /// A number that differs once any of its files has changed.
    pub(crate) fn stamp(&self) -> u64 {
        stamp(&self.config, &self.settings)
    }
}

fn stamp(config: &Config, settings: &DaemonSettings) -> u64 {
    let certificate = settings.tls.iter().flat_map(|tls| [&tls.cert, &tls.key]);
    files_stamp(config.paths().into_iter().chain(certificate.cloned()))
}
