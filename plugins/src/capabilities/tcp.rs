//! The `tcp` capability: byte streams to the source's own hosts, with fail-over, TLS and time limits.

use std::fmt;
use std::sync::Arc;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_rustls::TlsConnector;
use tributary_net::causes::{certificate_error, explained, with_no_tls_advice};
use tributary_net::outbound::{self, Destination, host_and_port, is_loopback};
use tributary_net::text::percent_decoded;
use tributary_net::{TlsMode, TlsSettings};
use wasmtime::component::Resource;

use crate::failure::stop;
use crate::grant::endpoint::Kind;
use crate::guest::GuestState;
use crate::wit::tcp;
use crate::wit::types::Error;
use crate::{Access, Endpoint, Grant};

const CONNECTIONS: usize = 32;
const READ_BYTES: usize = 64 << 10;
const THRIFT_PORT: u16 = 9083;

type Address = (String, u16);

/// A TCP source's `url`.
#[derive(Debug, Clone)]
pub(crate) struct Service {
    hosts: Vec<Address>,
    user: String,
    tls: TlsSettings,
}

impl Service {
    /// Takes `thrift://a:1,b:2`, and `thrift://a:1,thrift://b:2` as `hive.metastore.uris` has it.
    pub(crate) fn parse(url: &str, access: Access) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (user, hosts) = rest.rsplit_once('@').unwrap_or(("", rest));
        if user.contains(':') || access.password.is_some() {
            return Err(
                "over TCP the connector logs in itself, so it must be granted the password: \
                        write `secrets = { password = \"${PASSWORD}\" }`"
                    .into(),
            );
        }
        let address = |text: &str| {
            let text = text.trim().trim_end_matches('/');
            let (host, port) =
                host_and_port(text.split_once("://").map_or(text, |(_, address)| address))?;
            Some((host, port.or(scheme.eq_ignore_ascii_case("thrift").then_some(THRIFT_PORT))?))
        };
        let hosts = hosts.split(',').map(address).collect::<Option<_>>();
        let hosts = hosts.ok_or(
            "the URL must have the form thrift://HOST:PORT, with commas between several hosts",
        )?;
        Ok(Self { hosts, user: percent_decoded(user), tls: access.tls })
    }

    /// A raw stream can't ask whether the server has TLS, and few do. So it is off unless it is
    /// set, or a secret could leave the machine.
    fn tls_mode(&self, host: &str, holds_secrets: bool) -> TlsMode {
        if self.tls.is_given() || holds_secrets && !is_loopback(host) {
            self.tls.mode_or_verify()
        } else {
            TlsMode::Disable
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<String> =
            self.hosts.iter().map(|(host, port)| format!("{host}:{port}")).collect();
        write!(f, "tcp://{}@{}", self.user, hosts.join(","))
    }
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

async fn open_stream(
    host: &str,
    port: u16,
    tls: Option<rustls::ClientConfig>,
) -> Result<Box<dyn Stream>, String> {
    let stream = TcpStream::connect((host, port)).await.map_err(|error| explained(&error))?;
    stream.set_nodelay(true).map_err(|error| explained(&error))?;
    let Some(tls) = tls else { return Ok(Box::new(stream)) };
    let name = ServerName::try_from(host.to_owned()).map_err(|error| error.to_string())?;
    match TlsConnector::from(Arc::new(tls)).connect(name, stream).await {
        Ok(secured) => Ok(Box::new(secured)),
        Err(error) if certificate_error(&error).is_some() => Err(explained(&error)),
        // A server without TLS answers the handshake with something else, or hangs up.
        Err(error) => Err(with_no_tls_advice(&format!("the server does not support TLS: {error}"))),
    }
}

/// A connector's handle on a stream.
#[expect(unreachable_pub, reason = "the bindings re-export it")]
pub struct Connection {
    stream: Box<dyn Stream>,
    address: Address,
    /// When the reply to the last write is overdue. A drip of bytes does not put it off.
    deadline: Instant,
}

#[derive(Default)]
pub(crate) struct Connections {
    open: usize,
    /// The index of the host to try first.
    preferred: usize,
}

impl Grant {
    fn tcp(&self) -> Result<&Service, Error> {
        match &self.endpoint {
            Some(Endpoint(Kind::Tcp(service))) => Ok(service),
            _ => Err(Error::Denied("the source's `url` names no TCP service".into())),
        }
    }

    async fn dial(&self, address: &Address) -> Result<Connection, Error> {
        let (service, (host, port)) = (self.tcp()?, address);
        let destination =
            outbound::check(service.hosts.contains(address), host, *port, &self.allow_hosts)?;
        let tls = match (service.tls_mode(host, !self.secrets.is_empty()), destination) {
            (TlsMode::Disable, _) => None,
            (mode, Destination::Own) => {
                Some(service.tls.client_config(mode).map_err(Error::Other)?)
            }
            (_, Destination::Allowed) => Some(service.tls.foreign_config().map_err(Error::Other)?),
        };
        let connect = open_stream(host, *port, tls);
        let wait = self.limits.connect_timeout;
        let why = match timeout(wait, connect).await {
            Ok(Ok(stream)) => {
                return Ok(Connection {
                    stream,
                    address: address.clone(),
                    deadline: Instant::now() + self.limits.request_timeout,
                });
            }
            Ok(Err(why)) => why,
            Err(_) => format!("no answer in {wait:?} (`limits.connect_timeout`)"),
        };
        Err(Error::Unreachable(format!("can't connect to {host}:{port}: {why}")))
    }

    async fn dial_any(&self, preferred: &mut usize) -> Result<Connection, Error> {
        let (hosts, mut failures) = (&self.tcp()?.hosts, Vec::new());
        for _ in hosts {
            match self.dial(&hosts[*preferred % hosts.len()]).await {
                Err(Error::Unreachable(why)) => failures.push(why),
                other => return other,
            }
            *preferred += 1;
        }
        Err(Error::Unreachable(failures.join("; ")))
    }
}

impl GuestState {
    /// Has the next connection go to the host after this one.
    fn shun(&mut self, address: &Address) {
        if let Some(at) = self
            .grant
            .tcp()
            .ok()
            .and_then(|service| service.hosts.iter().position(|host| host == address))
        {
            self.tcp.preferred = at + 1;
        }
    }

    fn settle<T>(
        &mut self,
        address: &Address,
        outcome: Result<std::io::Result<T>, tokio::time::error::Elapsed>,
    ) -> Result<T, Error> {
        let why = match outcome {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => explained(&error),
            Err(_) => format!(
                "no full reply in {:?} (`limits.request_timeout`)",
                self.grant.limits.request_timeout
            ),
        };
        self.shun(address);
        Err(Error::Unreachable(format!(
            "the connection to {}:{} failed: {why}",
            address.0, address.1
        )))
    }
}

impl tcp::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<tcp::Service, Error>> {
        Ok(self.grant.tcp().map(|service| tcp::Service {
            hosts: service.hosts.clone(),
            user: service.user.clone(),
        }))
    }

    async fn connect(
        &mut self,
        address: Option<Address>,
    ) -> wasmtime::Result<Result<Resource<Connection>, Error>> {
        if self.tcp.open >= CONNECTIONS {
            return Err(stop(format!(
                "the connector was stopped at the limit of {CONNECTIONS} open connections"
            )));
        }
        let connection = match (self.grant.attempt(format_args!("connecting")), address) {
            (Err(error), _) => Err(error),
            (_, Some((host, port))) => self.grant.dial(&(host.to_ascii_lowercase(), port)).await,
            (_, None) => self.grant.dial_any(&mut self.tcp.preferred).await,
        };
        self.tcp.open += usize::from(connection.is_ok());
        match connection {
            Ok(connection) => Ok(Ok(self.table.push(connection)?)),
            Err(error) => Ok(Err(error)),
        }
    }
}

impl tcp::HostConnection for GuestState {
    async fn write(
        &mut self,
        connection: Resource<Connection>,
        bytes: Vec<u8>,
    ) -> wasmtime::Result<Result<(), Error>> {
        if let Err(error) = self.grant.attempt(format_args!("writing to a connection")) {
            return Ok(Err(error));
        }
        let Connection { stream, address, deadline } = self.table.get_mut(&connection)?;
        *deadline = Instant::now() + self.grant.limits.request_timeout;
        let write = async {
            stream.write_all(&bytes).await?;
            stream.flush().await
        };
        let (outcome, address) = (timeout_at(*deadline, write).await, address.clone());
        Ok(self.settle(&address, outcome))
    }

    async fn read(
        &mut self,
        connection: Resource<Connection>,
    ) -> wasmtime::Result<Result<Vec<u8>, Error>> {
        if let Err(error) = self.grant.attempt(format_args!("reading from a connection")) {
            return Ok(Err(error));
        }
        let Connection { stream, address, deadline } = self.table.get_mut(&connection)?;
        let mut bytes = Vec::with_capacity(READ_BYTES);
        let (outcome, address) =
            (timeout_at(*deadline, stream.read_buf(&mut bytes)).await, address.clone());
        if bytes.is_empty() {
            self.shun(&address);
        }
        Ok(self.settle(&address, outcome).map(|_| bytes))
    }

    async fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        self.tcp.open -= 1;
        self.table.delete(connection)?;
        Ok(())
    }
}
