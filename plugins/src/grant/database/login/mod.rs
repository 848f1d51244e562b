//! The login for a PostgreSQL or MySQL server: where it is, who logs in, and how safely.

mod harmless;
pub(super) mod password_file;
pub(super) mod settings;
pub(super) mod text;

use std::fmt;

use secrecy::SecretString;
use tokio_postgres::config::{ChannelBinding, TargetSessionAttrs};
use tributary_net::outbound::is_loopback;
use tributary_net::{TlsMode, TlsSettings};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ServerProduct {
    Postgres,
    Mysql,
}

#[derive(Debug, Clone)]
pub(crate) struct ServerLogin {
    /// They are tried in order. There is at least one.
    pub(crate) addresses: Vec<ServerAddress>,
    pub(crate) user: String,
    pub(crate) password: Option<SecretString>,
    pub(crate) database: Option<String>,
    /// PostgreSQL's `options`, by which some hosts route a connection.
    pub(crate) options: Option<String>,
    pub(crate) tls: TlsSettings,
    /// The weakest mode to connect in. It is for a URL that demands TLS and names no mode.
    least_tls: TlsMode,
    pub(crate) channel_binding: ChannelBinding,
    /// Whether the PostgreSQL server must be a primary, or a standby.
    pub(crate) server_kind: TargetSessionAttrs,
    /// Whether MySQL may be sent the password itself, once it has proved who it is.
    pub(crate) allows_cleartext: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct ServerAddress {
    /// A name, an IP address, or the path of a Unix socket.
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl ServerProduct {
    fn default_port(self) -> u16 {
        match self {
            Self::Postgres => 5432,
            Self::Mysql => 3306,
        }
    }

    /// Whom `psql` would log in as. A MySQL URL must name its user.
    fn default_user(self) -> Option<String> {
        let variable = |name| std::env::var(name).ok().filter(|user| !user.is_empty());
        match self {
            Self::Postgres => variable("PGUSER").or_else(|| variable("USER")),
            Self::Mysql => None,
        }
    }
}

impl ServerLogin {
    pub(crate) fn tls_mode(&self, address: &ServerAddress) -> TlsMode {
        if address.is_socket() {
            return TlsMode::Disable;
        }
        let mode = if is_loopback(&address.host) {
            self.tls.mode_on_loopback()
        } else {
            self.tls.mode_or_verify()
        };
        mode.max(self.least_tls)
    }
}

impl ServerAddress {
    pub(crate) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// The server's name in the catalog, and in a password file.
    pub(crate) fn name(&self) -> &str {
        if self.is_socket() { "localhost" } else { &self.host }
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            socket if self.is_socket() => f.write_str(socket),
            address if address.contains(':') => write!(f, "[{address}]:{}", self.port),
            name => write!(f, "{name}:{}", self.port),
        }
    }
}

/// Its URL without the scheme, the password and the parameters.
impl fmt::Display for ServerLogin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let addresses: Vec<_> = self.addresses.iter().map(ServerAddress::to_string).collect();
        let database = self.database.as_deref().unwrap_or_default();
        write!(f, "{}@{}/{database}", self.user, addresses.join(","))
    }
}
