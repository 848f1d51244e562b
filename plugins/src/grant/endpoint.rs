//! A source's `url`, whose scheme decides which capability its connector gets.

use std::fmt;
use std::path::Path;

use secrecy::SecretString;
use tokio_postgres_rustls::MakeRustlsConnect;
use tributary_net::{Auth, HttpService, HttpSettings, TlsSettings};

use super::database as sql;
use crate::AdbcDriver;
use crate::capabilities::tcp;

pub(crate) const FORMS: &str = "postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE, sqlite:FILE, https://HOST/PATH or thrift://HOST:PORT";

/// Where a source is, and the way in. It prints without any secret.
#[derive(Debug, Clone)]
pub struct Endpoint(pub(crate) Kind);

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Sql(sql::Database),
    Http(Box<HttpService>),
    Tcp(tcp::Service),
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
        let url = url.trim();
        let kind = match url.split(':').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "http" | "https" => {
                let Access { password, auth, tls, http } = access;
                Kind::Http(Box::new(HttpService::parse(url, password, auth, tls, http)?))
            }
            _ if access.auth.is_some() => {
                return Err("`auth` is only for a source with an http or https URL".into());
            }
            "thrift" | "tcp" => Kind::Tcp(tcp::Service::parse(url, access)?),
            _ => Kind::Sql(sql::Database::parse(url, folder, access.password, access.tls)?),
        };
        Ok(Self(kind))
    }

    /// A database behind an ADBC driver, which makes sense of the URL itself. That may be empty.
    pub fn adbc(
        driver: AdbcDriver,
        url: &str,
        folder: &Path,
        password: Option<SecretString>,
    ) -> Self {
        Self(Kind::Sql(sql::Database::adbc(driver, url.trim(), folder, password)))
    }

    /// The capability that leads to it: `sql`, `http` or `tcp`.
    pub fn capability(&self) -> &'static str {
        match self.0 {
            Kind::Sql(_) => "sql",
            Kind::Http(_) => "http",
            Kind::Tcp(_) => "tcp",
        }
    }

    /// The password that it logs in with.
    pub fn password(&self) -> Option<&SecretString> {
        match &self.0 {
            Kind::Sql(database) => database.password(),
            Kind::Http(service) => service.password(),
            Kind::Tcp(_) => None,
        }
    }

    /// For a PostgreSQL login with no password, the one that `psql` would find in `PGPASSWORD` or
    /// `~/.pgpass`, and which of those it is from. It is never used unasked.
    pub fn ambient_password(&self) -> Option<(SecretString, String)> {
        if let Kind::Sql(database) = &self.0 { database.ambient_password() } else { None }
    }

    /// The text of a URL without its password.
    pub fn without_password(url: &str) -> Result<String, String> {
        sql::without_password(url.trim())
    }

    /// How to connect to it in order to write, if it is one database of a PostgreSQL server.
    pub fn postgres(&self) -> Option<Result<(tokio_postgres::Config, MakeRustlsConnect), String>> {
        if let Kind::Sql(database) = &self.0 { database.postgres() } else { None }
    }

    /// The file, if it is one.
    pub fn file(&self) -> Option<&Path> {
        if let Kind::Sql(database) = &self.0 { database.file() } else { None }
    }

    /// The database that it is confined to, if any.
    pub fn database(&self) -> Option<&str> {
        if let Kind::Sql(database) = &self.0 { database.database() } else { None }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Sql(database) => database.fmt(f),
            Kind::Http(service) => service.fmt(f),
            Kind::Tcp(service) => service.fmt(f),
        }
    }
}
