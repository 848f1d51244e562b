//! A source's `url`, whose scheme decides which capability its connector gets.

use std::fmt;
use std::path::Path;

use secrecy::SecretString;
use tokio_postgres_rustls::MakeRustlsConnect;
use tributary_model::Server;
use tributary_net::{Auth, HttpService, HttpSettings, TlsSettings};

use super::database::adbc::{AdbcDatabase, AdbcDriver};
use super::database::{self, Database};
use super::tcp_service::TcpService;

/// Where a source is, and how to log in there. It prints without any secret.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub(super) kind: EndpointKind,
}

#[derive(Debug, Clone)]
pub(super) enum EndpointKind {
    Sql(Database),
    Http(Box<HttpService>),
    Tcp(TcpService),
}

/// What a source sets beside its URL. It wins over what the URL says.
#[derive(Debug, Clone, Default)]
pub struct Access {
    /// The password of the URL's user.
    pub password: Option<SecretString>,
    /// How an HTTP source logs in.
    pub auth: Option<Auth>,
    /// The `tls` table.
    pub tls: TlsSettings,
    /// The `http` table.
    pub http: HttpSettings,
}

impl Endpoint {
    /// Reads a URL, in which paths are relative to `folder`. No error quotes it, as a misplaced
    /// password could be any part of it.
    pub fn parse(url: &str, folder: &Path, access: Access) -> Result<Self, String> {
        let Access { password, auth, tls, http } = access;
        let url = url.trim();
        let scheme = url.split(':').next().unwrap_or_default().to_ascii_lowercase();
        let kind = match scheme.as_str() {
            "http" | "https" => {
                EndpointKind::Http(Box::new(HttpService::parse(url, password, auth, tls, http)?))
            }
            _ if auth.is_some() => {
                return Err("`auth` is only for a source with an http or https URL".into());
            }
            "thrift" | "tcp" => EndpointKind::Tcp(TcpService::parse(url, password, tls)?),
            _ => EndpointKind::Sql(Database::parse(url, folder, password, tls)?),
        };
        Ok(Self { kind })
    }

    /// A database behind an ADBC driver. The driver reads the URL, which may be empty.
    pub fn adbc(
        driver: AdbcDriver,
        url: &str,
        folder: &Path,
        password: Option<SecretString>,
    ) -> Self {
        let database = AdbcDatabase::new(driver, url.trim(), folder, password);
        Self { kind: EndpointKind::Sql(Database::Adbc(database)) }
    }

    /// The capability that leads to it: `sql`, `http` or `tcp`.
    pub fn capability(&self) -> &'static str {
        match self.kind {
            EndpointKind::Sql(_) => "sql",
            EndpointKind::Http(_) => "http",
            EndpointKind::Tcp(_) => "tcp",
        }
    }

    /// `postgresql`, `mysql` or `sqlite`, if a built-in SQL driver reaches it.
    pub fn sql_system(&self) -> Option<&'static str> {
        match self.as_database()? {
            Database::Postgres(_) => Some("postgresql"),
            Database::Mysql(_) => Some("mysql"),
            Database::Sqlite(_) => Some("sqlite"),
            Database::Adbc(_) => None,
        }
    }

    /// The password that it logs in with.
    pub fn password(&self) -> Option<&SecretString> {
        match &self.kind {
            EndpointKind::Sql(database) => database.password(),
            EndpointKind::Http(service) => service.password(),
            EndpointKind::Tcp(_) => None,
        }
    }

    /// For a PostgreSQL login with no password, the one that `psql` would find in `PGPASSWORD` or
    /// `~/.pgpass`, and which of those it is from. A sync never falls back on it.
    pub fn ambient_password(&self) -> Option<(SecretString, String)> {
        self.as_database()?.ambient_password()
    }

    /// The text of a URL without its password.
    pub fn without_password(url: &str) -> Result<String, String> {
        database::without_password(url.trim())
    }

    /// How to connect to it in order to write, if it is one database of a PostgreSQL server.
    pub fn postgres(&self) -> Option<Result<(tokio_postgres::Config, MakeRustlsConnect), String>> {
        self.as_database()?.store_config()
    }

    /// The file, if it is a SQLite database.
    pub fn file(&self) -> Option<&Path> {
        if let Database::Sqlite(path) = self.as_database()? { Some(path) } else { None }
    }

    /// The servers that it names, with their hosts as its connector is told them.
    pub fn servers(&self) -> Vec<Server> {
        match &self.kind {
            EndpointKind::Sql(Database::Postgres(login) | Database::Mysql(login)) => {
                login.addresses.iter().map(|one| Server::new(one.name(), Some(one.port))).collect()
            }
            EndpointKind::Sql(Database::Adbc(AdbcDatabase { host, port: Some(port), .. })) => {
                vec![Server::new(host, Some(*port))]
            }
            EndpointKind::Sql(_) => Vec::new(),
            EndpointKind::Http(service) => vec![Server::new(service.host(), service.port())],
            EndpointKind::Tcp(service) => {
                service.addresses.iter().map(|one| Server::new(&one.host, Some(one.port))).collect()
            }
        }
    }

    /// The database that it is confined to, if any.
    pub fn database(&self) -> Option<&str> {
        self.as_database()?.confined_to()
    }

    /// Takes the connector's token endpoint and scope, where an OAuth2 login has none of its own.
    pub(crate) fn set_oauth_defaults(&mut self, token_path: &str, scope: &str) {
        if let EndpointKind::Http(service) = &mut self.kind {
            service.set_oauth_defaults(token_path, scope);
        }
    }

    fn as_database(&self) -> Option<&Database> {
        if let EndpointKind::Sql(database) = &self.kind { Some(database) } else { None }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            EndpointKind::Sql(database) => database.fmt(f),
            EndpointKind::Http(service) => service.fmt(f),
            EndpointKind::Tcp(service) => service.fmt(f),
        }
    }
}
