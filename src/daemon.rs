//! `serve`: the configuration and the sandbox, as the daemon's setup.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};
use tributary_catalog::{Catalog, Error, Found, RunReport};
use tributary_ingest::Observer;
use tributary_model::{Cancel, GroupName, SourceName};
use tributary_net::Poster;
use tributary_scan::Report;
use tributary_server::{
    Courier, FeedTarget, Ports, Post, Principal, ScanOrder, ServeError, Session, Settings, Setup,
    SyncOrder,
};

use crate::config::{Config, Fixed, Receiver};
use crate::exit::{Exit, Usage};
use crate::render::Out;
use crate::{commands, connectors, scans, sources};

pub(crate) fn run(
    config: Config,
    listen: Option<SocketAddr>,
    flight: Option<SocketAddr>,
    out: &mut Out,
) -> Result<Exit> {
    let fixed = config.fixed()?;
    let log = fmt::layer().with_writer(std::io::stderr).with_target(false);
    let log = if fixed.logs_json { log.json().flatten_event(true).boxed() } else { log.boxed() };
    // Libraries may log what they send, secrets too.
    tracing_subscriber::registry()
        .with(log.with_filter(Targets::new().with_target("tributary", fixed.log_level)))
        .init();
    let served = Served::new(config, fixed.clone())?;
    let ports = Ports { api: listen.unwrap_or(fixed.listen), flight: flight.or(fixed.flight) };
    let ready = |Ports { api, flight }: &Ports<String>| {
        if out.json {
            let urls = json!({ "url": api, "flight": flight });
            drop(writeln!(out.writer, "{urls}").and_then(|()| out.writer.flush()));
        }
    };
    match tributary_server::serve(Catalog::open(&fixed.store)?, Arc::new(served), ports, ready) {
        Err(error @ ServeError::Unguarded(_)) => Err(Usage(error.to_string()).into()),
        served => Ok(served.map(|()| Exit::Done)?),
    }
}

struct Served {
    config: Arc<Config>,
    settings: Settings,
    /// As they were at the start.
    fixed: Fixed,
}

fn told(error: anyhow::Error) -> String {
    format!("{error:#}")
}

impl Served {
    /// Refuses a configuration with a mistake in it, wherever that is.
    fn new(config: Config, fixed: Fixed) -> Result<Self> {
        config.check_serving()?;
        let (settings, wanted) = (config.serving()?, config.fixed()?);
        ensure!(wanted.store == fixed.store, "another `store` takes a restart");
        let enabled: Vec<SourceName> = settings
            .sources
            .iter()
            .filter(|(_, source)| source.enabled)
            .map(|(name, _)| name.clone())
            .collect();
        sources::prepare(&config, &enabled)?;
        if wanted != fixed {
            tracing::warn!(
                "a change to `serve.listen`, `serve.flight` or `serve.log` takes a restart"
            );
        }
        let is_idle = |name: &&SourceName| {
            settings.sources[name].schedule.is_none() && !config.is_pushed(name)
        };
        for source in enabled.iter().filter(is_idle) {
            tracing::info!(
                source = source.as_str(),
                "a source has no `schedule`, and is synced only when someone asks"
            );
        }
        Ok(Self { config: Arc::new(config), settings, fixed })
    }
}

impl Setup for Served {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn principals(&self) -> Vec<Principal> {
        self.config.principals().0
    }

    fn fingerprint(&self) -> u64 {
        let certificate = self.settings.tls.iter().flat_map(|tls| [&tls.cert, &tls.key]);
        connectors::stamp(self.config.paths().into_iter().chain(certificate.cloned()))
    }

    fn reload(&self) -> Result<Arc<dyn Setup>, String> {
        Ok(Arc::new(
            Config::load(self.config.path())
                .and_then(|config| Self::new(config, self.fixed.clone()))
                .map_err(told)?,
        ))
    }

    fn apply(&self, catalog: &Catalog) -> Result<(), String> {
        let changes =
            commands::declare(&self.config, catalog, "daemon", false).map_err(told)?.changes.len();
        if changes > 0 {
            tracing::info!(changes, "applied what the configuration declares");
        }
        Ok(())
    }

    fn sync(
        &self,
        catalog: &Catalog,
        source: &SourceName,
        order: SyncOrder,
        observer: Box<dyn Observer>,
    ) -> Result<RunReport, Error> {
        let ready = sources::prepare(&self.config, std::slice::from_ref(source))
            .map_err(told)
            .and_then(|mut all| all.remove(0));
        sources::run(&self.config, catalog, source, ready, order, observer)
    }

    fn scan(&self, catalog: &Catalog, target: &Found, order: ScanOrder) -> Result<Report, String> {
        scans::scan(&self.config, catalog, target, order).map_err(told)
    }

    fn refresh(
        &self,
        catalog: &Catalog,
        group: &GroupName,
        cancel: &Cancel,
    ) -> Result<Option<Report>, String> {
        scans::refresh(&self.config, catalog, group, cancel).map_err(told)
    }

    fn courier(&self, declared: Option<&str>, target: &FeedTarget) -> Result<Courier, Error> {
        let Receiver { url, auth, tls, key } = match declared {
            Some(name) => self.config.receiver(name)?,
            None => self.config.asked_receiver(target)?,
        };
        let poster =
            Poster::new(url, auth, tls).map_err(|error| Error::Conflict(error.to_string()))?;
        let post: Post = Box::new(move |headers, body, cancel| {
            poster.post(&headers, body, cancel).map_err(|error| error.to_string())
        });
        Ok(Courier { key, post })
    }

    fn command(&self, session: Session) -> u8 {
        commands::run_for(self.config.clone(), session)
    }
}
