//! Where a catalog is kept: in a file, or in a PostgreSQL database.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::Error;
use crate::mutex::lock_mutex;

/// Where a catalog is kept. It prints without its password.
#[derive(Clone)]
pub struct Location(pub(crate) Backend);

/// The two kinds of store.
#[derive(Clone)]
pub(crate) enum Backend {
    File(PathBuf),
    Postgres(Arc<PostgresServer>),
}

/// How to connect to PostgreSQL.
#[derive(Clone)]
pub struct PostgresLogin {
    /// The server, the database and the user.
    pub config: tokio_postgres::Config,
    /// Which certificates to trust.
    pub tls: MakeRustlsConnect,
}

/// A PostgreSQL store's settings, which all of a process's connections share.
pub(crate) struct PostgresServer {
    pub(crate) label: String,
    /// How long a lease lasts unless it is renewed.
    pub(crate) lease_duration: Duration,
    /// The `application_name` of this process's connections, and the name of its own lease.
    pub(crate) process: String,
    login: Mutex<PostgresLogin>,
    renew: Box<dyn Fn() -> Option<PostgresLogin> + Send + Sync>,
}

impl Location {
    /// The embedded store in this file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Backend::File(path.into()))
    }

    /// The schema `tributary` of a PostgreSQL database, which messages call `label`. A process that
    /// is silent for `lease` loses its work to others. `renew` is asked when a password is refused.
    pub fn postgres(
        label: String,
        login: PostgresLogin,
        lease: Duration,
        renew: impl Fn() -> Option<PostgresLogin> + Send + Sync + 'static,
    ) -> Self {
        let process = format!("tributary {} {:012x}", std::process::id(), fastrand::u64(..1 << 48));
        let login = Mutex::new(login);
        let renew = Box::new(renew);
        Self(Backend::Postgres(Arc::new(PostgresServer {
            label,
            lease_duration: lease,
            process,
            login,
            renew,
        })))
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        if let Backend::File(path) = &self.0 { Some(path) } else { None }
    }

    /// An error whose message starts with this location.
    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::Store(format!("{self}: {cause}"))
    }
}

impl PostgresServer {
    pub(crate) fn login(&self) -> PostgresLogin {
        lock_mutex(&self.login).clone()
    }

    /// Reads the login again, as its password may have been rotated.
    pub(crate) fn renewed_login(&self) -> Option<PostgresLogin> {
        (self.renew)().inspect(|login| *lock_mutex(&self.login) = login.clone())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Backend::File(path) => path.display().fmt(f),
            Backend::Postgres(server) => f.write_str(&server.label),
        }
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}
