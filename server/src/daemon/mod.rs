//! The daemon's state, its start and its end.

mod clock;
mod reload;
mod syncs;
mod tasks;
mod turns;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tributary_catalog::{Catalog, Lock};
use tributary_model::{Cancel, Cause};

pub(crate) use reload::Current;
pub(crate) use syncs::Progress;
pub(crate) use tasks::Task;

use crate::feeds::Feeds;
use crate::metrics::Metrics;
use crate::{Setup, api, console, flight, http, lock};
use reload::Watcher;

/// What has not stopped by then is cut off, which the store takes as it takes a kill.
const GRACE: Duration = Duration::from_secs(4);

pub(crate) struct Daemon {
    pub(crate) catalog: Catalog,
    pub(crate) metrics: Metrics,
    pub(crate) syncs: syncs::Syncs,
    pub(crate) tasks: tasks::Tasks,
    pub(crate) feeds: Feeds,
    pub(crate) stopping: Cancel,
    /// Its place among the store's daemons.
    claim: Mutex<Lock>,
    current: Mutex<Arc<Current>>,
    /// Why the configuration's files can't be used, while an earlier reading stays in force.
    configuration_error: Mutex<Option<String>>,
    hung_up: AtomicBool,
    /// Whether a scan was made, changed or deleted since the clock last looked.
    pub(crate) scans_changed: AtomicBool,
}

impl Daemon {
    pub(crate) fn current(&self) -> Arc<Current> {
        lock(&self.current).clone()
    }

    pub(crate) fn setup(&self) -> Arc<dyn Setup> {
        self.current().setup.clone()
    }

    pub(crate) fn configuration_error(&self) -> Option<String> {
        lock(&self.configuration_error).clone()
    }

    async fn stop(&self) {
        self.stopping.ask(Cause::Shutdown);
        self.syncs.cancel_all();
        self.tasks.cancel_all();
        let began = Instant::now();
        while self.syncs.count() + self.tasks.count() > 0 && began.elapsed() < GRACE {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

/// Where the daemon listens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ports<T> {
    /// For the REST API and MCP.
    pub api: T,
    /// For Arrow Flight, if it is served.
    pub flight: Option<T>,
}

impl Ports<SocketAddr> {
    /// One that other machines may reach.
    fn exposed(self) -> Option<SocketAddr> {
        [self.api].into_iter().chain(self.flight).find(|address| !address.ip().is_loopback())
    }
}

/// Why the daemon did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// It was to listen beyond this machine, with no principals.
    #[error(
        "with no [principals.NAME], anyone who can reach {0} could do anything; add one, or listen on 127.0.0.1"
    )]
    Unguarded(SocketAddr),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl From<String> for ServeError {
    fn from(why: String) -> Self {
        Self::Failed(why)
    }
}

/// Serves until SIGTERM or SIGINT. `ready` is told the URLs once requests are answered.
pub fn serve(
    catalog: Catalog,
    setup: Arc<dyn Setup>,
    addresses: Ports<SocketAddr>,
    ready: impl FnOnce(&Ports<String>),
) -> Result<(), ServeError> {
    if let Some(address) = addresses.exposed().filter(|_| setup.principals().is_empty()) {
        return Err(ServeError::Unguarded(address));
    }
    // First of all, so that an edit made while the daemon starts is seen as one.
    let watcher = Watcher::new(&*setup);
    let claim = catalog.claim().map_err(|error| error.to_string())?;
    let current = Current::new(setup, None)?;
    current.setup.apply(&catalog)?;
    let daemon = Arc::new(Daemon {
        catalog,
        claim: Mutex::new(claim),
        metrics: Metrics::new(),
        syncs: Default::default(),
        tasks: Default::default(),
        feeds: Feeds::default(),
        stopping: Cancel::default(),
        current: Mutex::new(Arc::new(current)),
        configuration_error: Mutex::default(),
        hung_up: AtomicBool::new(false),
        scans_changed: AtomicBool::new(true),
    });
    api::fail_abandoned(&daemon).map_err(|status| status.message)?;
    console::end_outdated_sessions(&daemon.catalog, &daemon.current().gate)
        .map_err(|status| status.message)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build()
        .map_err(|error| error.to_string())?;
    let served = runtime.block_on(run(daemon, watcher, addresses, ready));
    runtime.shutdown_background();
    Ok(served?)
}

async fn run(
    daemon: Arc<Daemon>,
    watcher: Watcher,
    addresses: Ports<SocketAddr>,
    ready: impl FnOnce(&Ports<String>),
) -> Result<(), String> {
    let [hangup, terminate, interrupt] =
        [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()]
            .map(|kind| signal(kind).map_err(|error| format!("can't take signals: {error}")));
    let (mut hangup, mut terminate, mut interrupt) = (hangup?, terminate?, interrupt?);
    let (is_open, has_tls) = (daemon.current().gate.is_open(), daemon.current().tls.is_some());
    let (api, url) = bind(addresses.api, if has_tls { "https" } else { "http" }).await?;
    let (flights, flight) = match addresses.flight {
        Some(address) => Some(bind(address, if has_tls { "grpc+tls" } else { "grpc" }).await?),
        None => None,
    }
    .unzip();
    if is_open {
        tracing::info!("no principals are configured, so everyone on this machine may do anything");
    } else if !has_tls && addresses.exposed().is_some() {
        tracing::warn!(
            "tokens cross the network in the clear, unless a proxy adds TLS; see `serve.tls`"
        );
    }
    let (server, open) =
        (http::Server::new(daemon.clone(), api::routes()), GracefulShutdown::new());
    tracing::info!(url, flight, "serving");
    ready(&Ports { api: url, flight });
    clock::start(&daemon, watcher);
    daemon.start_feeds();
    let signals = async {
        loop {
            tokio::select! {
                _ = hangup.recv() => daemon.hung_up.store(true, Ordering::Relaxed),
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
    };
    let flights =
        flights.map(|it| http::accept(&daemon, it, flight::Server::new(daemon.clone()), &open));
    tokio::select! {
        () = signals => {}
        () = http::accept(&daemon, api, server, &open) => {}
        Some(()) = OptionFuture::from(flights) => {}
    }
    tracing::info!("stopping");
    let _ = tokio::join!(daemon.stop(), tokio::time::timeout(GRACE, open.shutdown()));
    Ok(())
}

/// A listener, and its URL.
async fn bind(address: SocketAddr, scheme: &str) -> Result<(TcpListener, String), String> {
    let bound = TcpListener::bind(address).await.and_then(|it| Ok((it.local_addr()?, it)));
    let (own, listener) = bound.map_err(|error| format!("can't listen on {address}: {error}"))?;
    Ok((listener, format!("{scheme}://{own}")))
}
