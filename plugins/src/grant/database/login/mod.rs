//! The login for a PostgreSQL or MySQL server: where it is, who logs in, and how safely.

mod harmless;
mod password_file;
mod settings;
#[cfg(test)]
mod tests;
pub(crate) mod text;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use secrecy::SecretString;
use tokio_postgres::config::{ChannelBinding, TargetSessionAttrs};
use tributary_net::outbound::is_loopback;
use tributary_net::{TlsMode, TlsSettings};

use crate::capabilities::sql::Fault;
use crate::wit::types::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Product {
    Postgres,
    Mysql,
}

#[derive(Debug, Clone)]
pub(crate) struct Login {
    /// They are tried in order. There is at least one.
    pub(crate) addresses: Vec<Address>,
    pub(crate) user: String,
    pub(crate) password: Option<SecretString>,
    pub(crate) database: Option<String>,
    /// PostgreSQL's `options`, by which some hosts route a connection.
    pub(crate) options: Option<String>,
    pub(crate) tls: TlsSettings,
    /// The usual mode is raised to this one, for a URL that demands TLS and names no mode.
    least_tls: TlsMode,
    pub(crate) channel_binding: ChannelBinding,
    /// Whether the PostgreSQL server must be a primary, or a standby.
    pub(crate) server_kind: TargetSessionAttrs,
    /// Whether MySQL may be sent the password itself, once it has proved who it is.
    pub(crate) allows_cleartext: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Address {
    /// A name, an IP address, or the path of a Unix socket.
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl Product {
    fn usual_port(self) -> u16 {
        if self == Self::Postgres { 5432 } else { 3306 }
    }

    /// Whom `psql` would log in as.
    fn usual_user(self) -> Option<String> {
        let named = |variable| std::env::var(variable).ok().filter(|name| !name.is_empty());
        ["PGUSER", "USER"].into_iter().filter(|_| self == Self::Postgres).find_map(named)
    }
}

impl Login {
    /// Paths are relative to `folder`. `password` and `tls` win over the settings.
    pub(crate) fn new(
        settings: Vec<text::Setting>,
        product: Product,
        folder: &Path,
        password: Option<SecretString>,
        tls: TlsSettings,
    ) -> Result<Self, String> {
        let mut draft = settings::Draft::default();
        settings.into_iter().try_for_each(|setting| draft.set(setting, product, folder))?;
        draft.finish(product, password, tls)
    }

    pub(crate) fn tls_mode(&self, address: &Address) -> TlsMode {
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

    /// Connects to the first address that answers. Each has an equal part of `wait`. A server that
    /// refuses the login ends the search, as it does in libpq.
    pub(crate) async fn connect<'a, T, F: Future<Output = Result<T, Fault>>>(
        &'a self,
        wait: Duration,
        dial: impl Fn(&'a Address) -> F,
    ) -> Result<T, Fault> {
        if let [only] = &self.addresses[..] {
            return dial(only).await;
        }
        let each = wait / self.addresses.len() as u32;
        let mut failures = Vec::new();
        for address in &self.addresses {
            match tokio::time::timeout(each, dial(address)).await {
                Ok(Err(Fault::Failed(mut failure)))
                    if matches!(failure.error, Error::Unreachable(_)) =>
                {
                    failures.push(std::mem::take(failure.error.message()));
                }
                Ok(outcome) => return outcome,
                Err(_) => {
                    failures.push(format!("can't connect to {address}: no answer in {each:?}"))
                }
            }
        }
        Err(Error::Unreachable(failures.join("; ")).into())
    }
}

impl Address {
    pub(crate) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// The server's name in the catalog, and in a password file.
    pub(crate) fn name(&self) -> &str {
        if self.is_socket() { "localhost" } else { &self.host }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            socket if self.is_socket() => f.write_str(socket),
            address if address.contains(':') => write!(f, "[{address}]:{}", self.port),
            name => write!(f, "{name}:{}", self.port),
        }
    }
}

/// Its URL without the scheme, the password and the parameters.
impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let addresses: Vec<_> = self.addresses.iter().map(Address::to_string).collect();
        let database = self.database.as_deref().unwrap_or_default();
        write!(f, "{}@{}/{database}", self.user, addresses.join(","))
    }
}
