//! Listening for a daemon, from its start until a signal stops it.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tributary_service::Daemon;

use crate::commands::CommandRunner;
use crate::{api, console, flight, http, mcp};

/// What has not stopped by then is cut off, which the store takes as it takes a kill.
const GRACE: Duration = Duration::from_secs(4);
/// Enough for the most requests that can be allowed, as many writes that wait, and Flight's streams.
const BLOCKING_THREADS: usize = 1200;

/// Where the daemon listens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ports<T> {
    /// For the REST API, the console and MCP.
    pub api: T,
    /// For Arrow Flight, if it is served.
    pub flight: Option<T>,
}

impl Ports<SocketAddr> {
    /// One that other machines may reach.
    pub fn exposed(self) -> Option<SocketAddr> {
        [self.api].into_iter().chain(self.flight).find(|address| !address.ip().is_loopback())
    }
}

/// Serves until SIGTERM or SIGINT. `ready` is told the URLs once requests are answered.
pub fn serve(
    daemon: Arc<Daemon>,
    addresses: Ports<SocketAddr>,
    run_command: CommandRunner,
    ready: impl FnOnce(&Ports<String>),
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let served = runtime.block_on(run(daemon, addresses, run_command, ready));
    runtime.shutdown_background();
    served
}

async fn run(
    daemon: Arc<Daemon>,
    addresses: Ports<SocketAddr>,
    run_command: CommandRunner,
    ready: impl FnOnce(&Ports<String>),
) -> io::Result<()> {
    let take = |kind| {
        signal(kind).map_err(|error| io::Error::other(format!("can't take signals: {error}")))
    };
    let mut hangup = take(SignalKind::hangup())?;
    let mut terminate = take(SignalKind::terminate())?;
    let mut interrupt = take(SignalKind::interrupt())?;
    let has_tls = daemon.tls().is_some();
    let (api_listener, url) = bind(addresses.api, if has_tls { "https" } else { "http" }).await?;
    let (flight_listener, flight) = match addresses.flight {
        Some(address) => Some(bind(address, if has_tls { "grpc+tls" } else { "grpc" }).await?),
        None => None,
    }
    .unzip();
    if !daemon.has_principals() {
        tracing::info!("no principals are configured, so everyone on this machine may do anything");
    } else if !has_tls && addresses.exposed().is_some() {
        tracing::warn!(
            "tokens cross the network in the clear, unless a proxy adds TLS; see `serve.tls`"
        );
    }
    let doors = http::Doors {
        api: api::routes(run_command),
        console: console::answer,
        open_lineage: crate::open_lineage::answer,
        mcp: |service, request| Box::pin(mcp::answer(service, request)),
    };
    let server = http::Server::new(daemon.clone(), doors);
    let connections = GracefulShutdown::new();
    tracing::info!(url, flight, "serving");
    ready(&Ports { api: url, flight });
    daemon.start_working();
    let signals = async {
        loop {
            tokio::select! {
                _ = hangup.recv() => daemon.reload_soon(),
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
    };
    let flights = flight_listener.map(|listener| {
        http::accept(&daemon, listener, flight::Server::new(daemon.clone()), &connections)
    });
    tokio::select! {
        () = signals => {}
        () = http::accept(&daemon, api_listener, server, &connections) => {}
        Some(()) = OptionFuture::from(flights) => {}
    }
    tracing::info!("stopping");
    let work = tokio::task::spawn_blocking(move || daemon.stop(GRACE));
    let _ = tokio::join!(work, tokio::time::timeout(GRACE, connections.shutdown()));
    Ok(())
}

/// A listener, and its URL.
async fn bind(address: SocketAddr, scheme: &str) -> io::Result<(TcpListener, String)> {
    let failed = |error| io::Error::other(format!("can't listen on {address}: {error}"));
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let own = listener.local_addr().map_err(failed)?;
    Ok((listener, format!("{scheme}://{own}")))
}
