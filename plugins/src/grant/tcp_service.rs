//! A TCP source's `url`: its hosts, its user and its TLS.

use std::fmt;

use secrecy::SecretString;
use tributary_net::outbound::{host_and_port, is_loopback};
use tributary_net::text::percent_decoded;
use tributary_net::{TlsMode, TlsSettings};

/// The usual port of a Hive Metastore.
const THRIFT_PORT: u16 = 9083;

#[derive(Debug, Clone)]
pub(crate) struct TcpService {
    pub(crate) addresses: Vec<TcpAddress>,
    pub(crate) user: String,
    pub(crate) tls: TlsSettings,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TcpAddress {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl TcpService {
    /// Takes `thrift://a:1,b:2`, and `thrift://a:1,thrift://b:2` as `hive.metastore.uris` has it.
    pub(super) fn parse(
        url: &str,
        password: Option<SecretString>,
        tls: TlsSettings,
    ) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (user, hosts) = rest.rsplit_once('@').unwrap_or(("", rest));
        if user.contains(':') || password.is_some() {
            let why = "over TCP the connector logs in itself, so it must be granted the password: \
                       write `secrets = { password = \"${PASSWORD}\" }`";
            return Err(why.into());
        }
        let default_port = scheme.eq_ignore_ascii_case("thrift").then_some(THRIFT_PORT);
        let addresses = hosts.split(',').map(|text| TcpAddress::parse(text, default_port));
        let addresses = addresses.collect::<Option<_>>().ok_or(
            "the URL must have the form thrift://HOST:PORT, with commas between several hosts",
        )?;
        Ok(Self { addresses, user: percent_decoded(user), tls })
    }

    /// A raw stream can't ask whether the server has TLS, and few do. So it is off unless it is
    /// set, or a secret could leave the machine.
    pub(crate) fn tls_mode(&self, host: &str, connector_has_secrets: bool) -> TlsMode {
        let secret_could_leave = connector_has_secrets && !is_loopback(host);
        if self.tls.is_given() || secret_could_leave {
            self.tls.mode_or_verify()
        } else {
            TlsMode::Disable
        }
    }
}

impl TcpAddress {
    fn parse(text: &str, default_port: Option<u16>) -> Option<Self> {
        let text = text.trim().trim_end_matches('/');
        let without_scheme = text.split_once("://").map_or(text, |(_, address)| address);
        let (host, port) = host_and_port(without_scheme)?;
        Some(Self { host, port: port.or(default_port)? })
    }
}

impl fmt::Display for TcpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let addresses: Vec<_> = self.addresses.iter().map(TcpAddress::to_string).collect();
        write!(f, "tcp://{}@{}", self.user, addresses.join(","))
    }
}

impl fmt::Display for TcpAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}
