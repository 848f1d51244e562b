//! Taking connections, with TLS where it is configured.

use std::sync::Arc;
use std::time::Duration;

use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tributary_service::Daemon;

const CONNECTIONS: usize = 2000;
/// For a handshake, for a request's headers, and between requests.
pub(crate) const IDLE: Duration = Duration::from_secs(75);

pub(crate) trait Socket: AsyncRead + AsyncWrite + Unpin + Send + 'static {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Socket for T {}

/// What is spoken on a port.
pub(crate) trait Protocol: Send + Sync + 'static {
    /// Its name in TLS.
    const ALPN: &[u8];

    fn converse(
        self: Arc<Self>,
        socket: TokioIo<impl Socket>,
        watcher: Watcher,
    ) -> impl Future<Output = ()> + Send;
}

/// Takes connections until it is dropped, and has `open` watch them.
pub(crate) async fn accept<P: Protocol>(
    daemon: &Daemon,
    listener: TcpListener,
    protocol: Arc<P>,
    open: &GracefulShutdown,
) {
    let room = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(permit) = room.clone().acquire_owned().await {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(error = error.to_string(), "can't take a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        drop(stream.set_nodelay(true));
        let protocol = protocol.clone();
        let watcher = open.watcher();
        let tls = daemon.tls();
        tokio::spawn(async move {
            let _permit = permit;
            let Some(mut tls) = tls else {
                return protocol.converse(TokioIo::new(stream), watcher).await;
            };
            Arc::make_mut(&mut tls).alpn_protocols = vec![P::ALPN.into()];
            match timeout(IDLE, TlsAcceptor::from(tls).accept(stream)).await {
                Ok(Ok(stream)) => protocol.converse(TokioIo::new(stream), watcher).await,
                failed => {
                    let error = failed.map(|inner| inner.err());
                    tracing::debug!(?error, "a TLS handshake failed");
                }
            }
        });
    }
}
