//! The host and the port of a server.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

use crate::Invalid;

/// A host, and a port if that is known: `db.internal:5432`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Server {
    host: String,
    port: Option<u16>,
}

impl Server {
    /// A host's name or its IP address, in any spelling.
    pub fn new(host: &str, port: Option<u16>) -> Self {
        let host = match host.trim_matches(['[', ']']).parse::<Ipv6Addr>() {
            Ok(address) => address.to_string(),
            Err(_) => host.trim_end_matches('.').to_lowercase(),
        };
        Self { host, port }
    }

    /// Its host, in lower case.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Its port.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// The same, with this port if it has none.
    #[must_use]
    pub fn or_port(self, port: Option<u16>) -> Self {
        Self { port: self.port.or(port), ..self }
    }

    /// Whether the two have one host, and no two different ports.
    pub fn may_be(&self, other: &Self) -> bool {
        self.host == other.host && self.port.zip(other.port).is_none_or(|(own, its)| own == its)
    }
}

impl FromStr for Server {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let refusal = || Invalid::new("expected a host and maybe a port, such as db.internal:5432");
        let is_ipv6 = |text: &str| text.trim_matches(['[', ']']).parse::<Ipv6Addr>().is_ok();
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if text.contains("]:") || !is_ipv6(text) => {
                (host, Some(port.parse().map_err(|_| refusal())?))
            }
            _ => (text, None),
        };
        let server = Self::new(host, port);
        let is_name = !server.host.is_empty() && !host.contains([':', '/', '@', '[', ']']);
        if is_name || is_ipv6(host) { Ok(server) } else { Err(refusal()) }
    }
}

impl TryFrom<String> for Server {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) if self.host.contains(':') => write!(f, "[{}]:{port}", self.host),
            Some(port) => write!(f, "{}:{port}", self.host),
            None => f.write_str(&self.host),
        }
    }
}

impl Serialize for Server {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
