//! A SQL source's `url`: which database server or file, and the login for it.

pub(crate) mod adbc;
pub(crate) mod login;
pub(crate) mod postgres_config;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use tokio_postgres_rustls::MakeRustlsConnect;
use tributary_net::TlsSettings;

use self::adbc::AdbcDatabase;
use self::login::settings::read_login;
use self::login::text::{self, URL_FORMS};
use self::login::{ServerLogin, ServerProduct, password_file};

/// The words by which a JDBC URL says how to choose among several hosts. Here they are always
/// tried in order.
const JDBC_HOST_CHOICES: [&str; 5] =
    ["replication:", "loadbalance:", "sequential:", "failover:", "aurora:"];

/// A database to connect to. It prints without its password.
#[derive(Debug, Clone)]
pub(crate) enum Database {
    Postgres(ServerLogin),
    Mysql(ServerLogin),
    Sqlite(PathBuf),
    Adbc(AdbcDatabase),
}

impl Database {
    /// Reads a URL, in which paths are relative to `folder`. `password` and `tls` win over what it
    /// says. No error quotes the URL, as a misplaced password could be any part of it.
    pub(super) fn parse(
        url: &str,
        folder: &Path,
        password: Option<SecretString>,
        tls: TlsSettings,
    ) -> Result<Self, String> {
        let login = |settings, product| read_login(settings, product, folder, password, tls);
        if text::is_keywords(url) {
            return login(text::keyword_settings(url)?, ServerProduct::Postgres)
                .map(Self::Postgres);
        }
        let url = url.strip_prefix("jdbc:").unwrap_or(url);
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        // SQLAlchemy's URLs name a driver too, as in `postgresql+psycopg2`.
        let scheme = scheme.split('+').next().unwrap_or_default().to_ascii_lowercase();
        match scheme.as_str() {
            "postgres" | "postgresql" | "postgis" | "pgsql" | "pdo-pgsql" => {
                login(text::url_settings(rest)?, ServerProduct::Postgres).map(Self::Postgres)
            }
            "mysql" | "mariadb" | "mysql2" | "trilogy" | "mysqli" | "mysqlgis" | "pdo-mysql" => {
                let after_choice =
                    JDBC_HOST_CHOICES.iter().find_map(|word| rest.strip_prefix(word));
                let settings = text::url_settings(after_choice.unwrap_or(rest))?;
                login(settings, ServerProduct::Mysql).map(Self::Mysql)
            }
            "sqlite" | "sqlite3" => match rest.strip_prefix("//").unwrap_or(rest) {
                "" => Err("the URL names no file; write sqlite:FILE".into()),
                path => Ok(Self::Sqlite(folder.join(path))),
            },
            _ => Err(format!(
                "the URL must have one of the forms {URL_FORMS}; any other database needs an ADBC `driver`"
            )),
        }
    }

    /// The password that it logs in with.
    pub(super) fn password(&self) -> Option<&SecretString> {
        match self {
            Self::Postgres(login) | Self::Mysql(login) => login.password.as_ref(),
            Self::Sqlite(_) | Self::Adbc(_) => None,
        }
    }

    pub(super) fn ambient_password(&self) -> Option<(SecretString, String)> {
        match self {
            Self::Postgres(login) if login.password.is_none() => password_file::find(login),
            _ => None,
        }
    }

    /// `None` unless it is one database of a PostgreSQL server.
    pub(super) fn store_config(
        &self,
    ) -> Option<Result<(tokio_postgres::Config, MakeRustlsConnect), String>> {
        let Self::Postgres(login) = self else { return None };
        Some(postgres_config::for_store(login, login.database.as_deref()?))
    }

    /// The one database that a connector may open, if the URL names one.
    pub(crate) fn confined_to(&self) -> Option<&str> {
        match self {
            Self::Postgres(login) | Self::Mysql(login) => login.database.as_deref(),
            Self::Sqlite(_) => Some("main"),
            Self::Adbc(_) => None,
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Postgres(login) => write!(f, "postgres://{login}"),
            Self::Mysql(login) => write!(f, "mysql://{login}"),
            Self::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Self::Adbc(database) => database.fmt(f),
        }
    }
}

/// A URL, or libpq's keywords, without the password.
pub(super) fn without_password(url: &str) -> Result<String, String> {
    if text::is_keywords(url) {
        return text::keywords_without_password(url);
    }
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = address.split_once("://").unwrap_or_default();
    let rest = match rest.rsplit_once('@') {
        Some((login, host)) => format!("{}@{host}", login.split(':').next().unwrap_or_default()),
        None => rest.into(),
    };
    let is_password = |pair: &str| pair.split('=').next().is_some_and(text::is_password);
    let parameters: Vec<&str> =
        query.split('&').filter(|pair| !pair.is_empty() && !is_password(pair)).collect();
    let separator = if parameters.is_empty() { "" } else { "?" };
    Ok(format!("{scheme}://{rest}{separator}{}", parameters.join("&")))
}
