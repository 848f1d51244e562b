//! A SQL source's `url`: which database server or file, and the login for it.

pub(crate) mod adbc;
pub(crate) mod login;

use std::fmt;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use tokio_postgres_rustls::MakeRustlsConnect;
use tributary_net::TlsSettings;

use self::adbc::AdbcDriver;
use self::login::{Login, Product, text};
use crate::grant::endpoint::FORMS;
use crate::wit::sql::Server;

/// A database to connect to. It prints without its password.
#[derive(Debug, Clone)]
pub(crate) struct Database(pub(crate) Location);

#[derive(Debug, Clone)]
pub(crate) enum Location {
    Postgres(Login),
    Mysql(Login),
    Sqlite(PathBuf),
    Adbc(adbc::Settings),
}

impl Database {
    /// Reads a URL, in which paths are relative to `folder`. `password` and `tls` win over what it
    /// says. No error quotes the URL, as a misplaced password could be any part of it.
    pub(crate) fn parse(
        url: &str,
        folder: &Path,
        password: Option<SecretString>,
        tls: TlsSettings,
    ) -> Result<Self, String> {
        let login = |settings, product| Login::new(settings, product, folder, password, tls);
        if text::is_keywords(url) {
            return Ok(Self(Location::Postgres(login(
                text::of_keywords(url)?,
                Product::Postgres,
            )?)));
        }
        let url = url.strip_prefix("jdbc:").unwrap_or(url);
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        // SQLAlchemy's URLs name a driver too, as in `postgresql+psycopg2`.
        let location = match scheme
            .split('+')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .as_str()
        {
            "postgres" | "postgresql" | "postgis" | "pgsql" | "pdo-pgsql" => {
                Location::Postgres(login(text::of_url(rest)?, Product::Postgres)?)
            }
            "mysql" | "mariadb" | "mysql2" | "trilogy" | "mysqli" | "mysqlgis" | "pdo-mysql" => {
                // JDBC has a word for how to choose among several hosts. Here they are tried in order.
                let rest = ["replication:", "loadbalance:", "sequential:", "failover:", "aurora:"]
                    .into_iter()
                    .find_map(|word| rest.strip_prefix(word))
                    .unwrap_or(rest);
                Location::Mysql(login(text::of_url(rest)?, Product::Mysql)?)
            }
            "sqlite" | "sqlite3" => match rest.strip_prefix("//").unwrap_or(rest) {
                "" => return Err("the URL names no file; write sqlite:FILE".into()),
                path => Location::Sqlite(folder.join(path)),
            },
            _ => {
                return Err(format!(
                    "the URL must have one of the forms {FORMS}; any other database needs an ADBC `driver`"
                ));
            }
        };
        Ok(Self(location))
    }

    pub(crate) fn adbc(
        driver: AdbcDriver,
        url: &str,
        folder: &Path,
        password: Option<SecretString>,
    ) -> Self {
        Self(Location::Adbc(adbc::Settings::new(driver, url, folder, password)))
    }

    /// The password that it logs in with.
    pub(crate) fn password(&self) -> Option<&SecretString> {
        match &self.0 {
            Location::Postgres(login) | Location::Mysql(login) => login.password.as_ref(),
            Location::Sqlite(_) | Location::Adbc(_) => None,
        }
    }

    pub(crate) fn ambient_password(&self) -> Option<(SecretString, String)> {
        let Location::Postgres(login) = &self.0 else { return None };
        login.password.is_none().then(|| login.ambient_password())?
    }

    pub(crate) fn postgres(
        &self,
    ) -> Option<Result<(tokio_postgres::Config, MakeRustlsConnect), String>> {
        let Location::Postgres(login) = &self.0 else { return None };
        Some(crate::capabilities::sql::postgres::dialing_to_write(
            login,
            login.database.as_deref()?,
        ))
    }

    /// The file, if it is one.
    pub(crate) fn file(&self) -> Option<&Path> {
        if let Location::Sqlite(path) = &self.0 { Some(path) } else { None }
    }

    /// The database that it is confined to, if any.
    pub(crate) fn database(&self) -> Option<&str> {
        match &self.0 {
            Location::Postgres(login) | Location::Mysql(login) => login.database.as_deref(),
            Location::Sqlite(_) => Some("main"),
            Location::Adbc(_) => None,
        }
    }

    pub(crate) fn server(&self) -> Server {
        let name = |login: &Login| login.addresses[0].name().to_owned();
        let (dialect, host) = match &self.0 {
            Location::Postgres(login) => ("postgresql", name(login)),
            Location::Mysql(login) => ("mysql", name(login)),
            Location::Sqlite(path) => {
                ("sqlite", path.file_name().unwrap_or_default().to_string_lossy().into_owned())
            }
            Location::Adbc(settings) => ("adbc", settings.host.clone()),
        };
        Server { dialect: dialect.into(), host, database: self.database().map(Into::into) }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Location::Postgres(login) => write!(f, "postgres://{login}"),
            Location::Mysql(login) => write!(f, "mysql://{login}"),
            Location::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Location::Adbc(settings) => settings.fmt(f),
        }
    }
}

/// A URL, or libpq's keywords, without the password.
pub(crate) fn without_password(url: &str) -> Result<String, String> {
    if text::is_keywords(url) {
        return text::keywords_without_password(url);
    }
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = address.split_once("://").unwrap_or_default();
    let rest = match rest.rsplit_once('@') {
        Some((login, host)) => format!("{}@{host}", login.split(':').next().unwrap_or_default()),
        None => rest.into(),
    };
    let kept: Vec<&str> = query
        .split('&')
        .filter(|pair| !pair.is_empty() && !pair.split('=').next().is_some_and(text::is_password))
        .collect();
    Ok(format!("{scheme}://{rest}{}{}", if kept.is_empty() { "" } else { "?" }, kept.join("&")))
}
