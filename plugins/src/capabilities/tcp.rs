//! The `tcp` capability: byte streams to the source's own hosts, with fail-over, TLS and time limits.

use std::sync::Arc;

use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_rustls::TlsConnector;
use tributary_net::TlsMode;
use tributary_net::causes::{certificate_error, explained, with_no_tls_advice};
use tributary_net::outbound::{self, Destination};
use wasmtime::component::Resource;

use crate::bindings::wit::tcp;
use crate::bindings::wit::types::Error;
use crate::grant::Grant;
use crate::grant::tcp_service::TcpAddress;
use crate::guest::GuestState;
use crate::guest::handles::{HostResource, check_room};

const MAX_CONNECTIONS: usize = 32;
/// The most that one read gives.
const READ_BYTES: usize = 64 << 10;

/// A socket, with or without TLS.
trait ByteStream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> ByteStream for T {}

struct TcpConnection {
    stream: Box<dyn ByteStream>,
    address: TcpAddress,
    /// When the reply to the last write is overdue. A reply that trickles in does not extend it.
    deadline: Instant,
}

impl HostResource for TcpConnection {
    type Wit = tcp::Connection;
}

impl tcp::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<tcp::Service, Error>> {
        let as_pair = |address: &TcpAddress| (address.host.clone(), address.port);
        Ok(self.grant.tcp_service().map(|service| tcp::Service {
            hosts: service.addresses.iter().map(as_pair).collect(),
            user: service.user.clone(),
        }))
    }

    async fn connect(
        &mut self,
        address: Option<(String, u16)>,
    ) -> wasmtime::Result<Result<Resource<tcp::Connection>, Error>> {
        check_room(self.open.tcp_connections, MAX_CONNECTIONS, "connections")?;
        if let Err(error) = self.grant.fail_if_injected(format_args!("connecting")) {
            return Ok(Err(error));
        }
        let connected = match address {
            Some((host, port)) => {
                connect_to(&self.grant, &TcpAddress { host: host.to_ascii_lowercase(), port }).await
            }
            None => connect_to_any(&self.grant, &mut self.next_tcp_address).await,
        };
        let connection = match connected {
            Ok(connection) => connection,
            Err(error) => return Ok(Err(error)),
        };
        self.open.tcp_connections += 1;
        Ok(Ok(self.handles.insert(connection)?))
    }
}

impl tcp::HostConnection for GuestState {
    async fn write(
        &mut self,
        handle: Resource<tcp::Connection>,
        bytes: Vec<u8>,
    ) -> wasmtime::Result<Result<(), Error>> {
        if let Err(error) = self.grant.fail_if_injected(format_args!("writing to a connection")) {
            return Ok(Err(error));
        }
        let TcpConnection { stream, address, deadline } = self.handles.get(&handle)?;
        let address = address.clone();
        *deadline = Instant::now() + self.grant.limits.request_timeout;
        let write = async {
            stream.write_all(&bytes).await?;
            stream.flush().await
        };
        let outcome = timeout_at(*deadline, write).await;
        Ok(fail_over_on_error(self, &address, outcome))
    }

    async fn read(
        &mut self,
        handle: Resource<tcp::Connection>,
    ) -> wasmtime::Result<Result<Vec<u8>, Error>> {
        if let Err(error) = self.grant.fail_if_injected(format_args!("reading from a connection")) {
            return Ok(Err(error));
        }
        let TcpConnection { stream, address, deadline } = self.handles.get(&handle)?;
        let address = address.clone();
        let mut bytes = Vec::with_capacity(READ_BYTES);
        let outcome = timeout_at(*deadline, stream.read_buf(&mut bytes)).await;
        // No bytes means that the server has hung up.
        if bytes.is_empty() {
            fail_over(self, &address);
        }
        Ok(fail_over_on_error(self, &address, outcome).map(|_| bytes))
    }

    async fn drop(&mut self, handle: Resource<tcp::Connection>) -> wasmtime::Result<()> {
        self.handles.remove::<TcpConnection>(handle)?;
        self.open.tcp_connections -= 1;
        Ok(())
    }
}

/// Tries each of the source's addresses, from `next`, and leaves `next` at the one that answers.
async fn connect_to_any(grant: &Grant, next: &mut usize) -> Result<TcpConnection, Error> {
    let addresses = &grant.tcp_service()?.addresses;
    let mut failures = Vec::new();
    for _ in addresses {
        match connect_to(grant, &addresses[*next % addresses.len()]).await {
            Err(Error::Unreachable(why)) => failures.push(why),
            other => return other,
        }
        *next += 1;
    }
    Err(Error::Unreachable(failures.join("; ")))
}

async fn connect_to(grant: &Grant, address: &TcpAddress) -> Result<TcpConnection, Error> {
    let service = grant.tcp_service()?;
    let is_own = service.addresses.contains(address);
    let destination = outbound::check(is_own, &address.host, address.port, &grant.allow_hosts)?;
    let tls = match (service.tls_mode(&address.host, !grant.secrets.is_empty()), destination) {
        (TlsMode::Disable, _) => None,
        (mode, Destination::Own) => Some(service.tls.client_config(mode).map_err(Error::Other)?),
        (_, Destination::Allowed) => Some(service.tls.foreign_config().map_err(Error::Other)?),
    };
    let wait = grant.limits.connect_timeout;
    let opened = timeout(wait, open_stream(address, tls))
        .await
        .unwrap_or_else(|_| Err(format!("no answer in {wait:?} (`limits.connect_timeout`)")));
    let stream =
        opened.map_err(|why| Error::Unreachable(format!("can't connect to {address}: {why}")))?;
    let deadline = Instant::now() + grant.limits.request_timeout;
    Ok(TcpConnection { stream, address: address.clone(), deadline })
}

async fn open_stream(
    TcpAddress { host, port }: &TcpAddress,
    tls: Option<ClientConfig>,
) -> Result<Box<dyn ByteStream>, String> {
    let stream =
        TcpStream::connect((host.as_str(), *port)).await.map_err(|error| explained(&error))?;
    stream.set_nodelay(true).map_err(|error| explained(&error))?;
    let Some(tls) = tls else { return Ok(Box::new(stream)) };
    let name = ServerName::try_from(host.clone()).map_err(|error| error.to_string())?;
    match TlsConnector::from(Arc::new(tls)).connect(name, stream).await {
        Ok(secured) => Ok(Box::new(secured)),
        Err(error) if certificate_error(&error).is_some() => Err(explained(&error)),
        // A server without TLS answers the handshake with something else, or hangs up.
        Err(error) => Err(with_no_tls_advice(&format!("the server does not support TLS: {error}"))),
    }
}

/// Has the next connection try first the address after the one that failed.
fn fail_over(state: &mut GuestState, failed: &TcpAddress) {
    if let Ok(service) = state.grant.tcp_service()
        && let Some(index) = service.addresses.iter().position(|address| address == failed)
    {
        state.next_tcp_address = index + 1;
    }
}

/// What the connector is told of a read or a write.
fn fail_over_on_error<T>(
    state: &mut GuestState,
    address: &TcpAddress,
    outcome: Result<std::io::Result<T>, Elapsed>,
) -> Result<T, Error> {
    let wait = state.grant.limits.request_timeout;
    let why = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => explained(&error),
        Err(_) => format!("no full reply in {wait:?} (`limits.request_timeout`)"),
    };
    fail_over(state, address);
    Err(Error::Unreachable(format!("the connection to {address} failed: {why}")))
}
