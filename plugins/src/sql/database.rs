//! A SQL source's `url`: which database server or file, and the login for it.

use std::fmt;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use tokio_postgres_rustls::MakeRustlsConnect;
use url::{Host, Url};

use super::adbc::{self, AdbcDriver};
use crate::endpoint::{FORMS, decoded};
use crate::outbound::is_loopback;
use crate::wit::sql::Server;
use crate::{TlsMode, TlsSettings};

/// A database to connect to. It prints without its password.
#[derive(Debug, Clone)]
pub(crate) struct Database(pub(super) Location);

#[derive(Debug, Clone)]
pub(super) enum Location {
    Postgres(Login),
    Mysql(Login),
    Sqlite(PathBuf),
    Adbc(adbc::Settings),
}

#[derive(Debug, Clone)]
pub(super) struct Login {
    /// A name, an address, or the path of a Unix socket.
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) user: String,
    pub(super) password: Option<SecretString>,
    pub(super) database: Option<String>,
    /// PostgreSQL's `options`, by which some hosts route a connection.
    pub(super) options: Option<String>,
    pub(super) tls: TlsSettings,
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
            "postgres" | "postgresql" => {
                Location::Postgres(Login::parse(rest, 5432, folder, password, tls)?)
            }
            "mysql" | "mariadb" => {
                Location::Mysql(Login::parse(rest, 3306, folder, password, tls)?)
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

    pub(crate) fn postgres(
        &self,
    ) -> Option<Result<(tokio_postgres::Config, MakeRustlsConnect), String>> {
        let Location::Postgres(login) = &self.0 else { return None };
        Some(super::postgres::dialing(login, login.database.as_deref()?))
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

    pub(super) fn server(&self) -> Server {
        let name =
            |login: &Login| if login.is_socket() { "localhost".into() } else { login.host.clone() };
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
            Location::Postgres(login) => write!(
                f,
                "postgres://{}@{login}/{}",
                login.user,
                self.database().unwrap_or_default()
            ),
            Location::Mysql(login) => {
                write!(f, "mysql://{}@{login}/{}", login.user, self.database().unwrap_or_default())
            }
            Location::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Location::Adbc(settings) => settings.fmt(f),
        }
    }
}

impl Login {
    fn parse(
        after_scheme: &str,
        port: u16,
        folder: &Path,
        password: Option<SecretString>,
        tls: TlsSettings,
    ) -> Result<Self, String> {
        let advice =
            "if its password holds any of / ? #, percent-encode them or move it to `password`";
        let rest = after_scheme
            .strip_prefix("//")
            .ok_or_else(|| format!("the URL must have one of the forms {FORMS}"))?;
        // libpq's `user@/db?host=/socket` has a login and no host, which no URL may.
        let url = Url::parse(&format!("db://{}", rest.replacen("@/", "@localhost/", 1)));
        let url = url.map_err(|error| format!("the URL is invalid ({error}); {advice}"))?;
        let stray_in_query = url.username().is_empty()
            && url.path().is_empty()
            && url.query().is_some_and(|query| query.contains('@'));
        if url.path().contains('@') || url.fragment().is_some() || stray_in_query {
            return Err(format!("the URL has a stray @ or #; {advice}"));
        }
        let mut login = Self {
            host: match url.host() {
                Some(Host::Ipv6(address)) => address.to_string(),
                Some(host) => decoded(&host.to_string()),
                None => "localhost".into(),
            },
            port: url.port().unwrap_or(port),
            user: decoded(url.username()),
            password: url.password().map(|password| decoded(password).into()),
            database: Some(decoded(url.path().trim_matches('/'))).filter(|name| !name.is_empty()),
            options: None,
            tls: TlsSettings::default(),
        };
        for pair in url
            .query()
            .into_iter()
            .flat_map(|query| query.split('&'))
            .filter(|pair| !pair.is_empty())
        {
            let (key, value) = pair
                .split_once('=')
                .ok_or_else(|| format!("a parameter of the URL has no value; {advice}"))?;
            login.set(key, decoded(value), folder)?;
        }
        if login.user.is_empty() {
            return Err("the URL names no user; write USER@ before the host".into());
        }
        let in_url = login.tls;
        login.tls = TlsSettings {
            mode: tls.mode.or(in_url.mode),
            ca: tls.ca.or(in_url.ca),
            cert: tls.cert.or(in_url.cert),
            key: tls.key.or(in_url.key),
        };
        login.password = password.or(login.password);
        Ok(login)
    }

    fn set(&mut self, key: &str, value: String, folder: &Path) -> Result<(), String> {
        match key.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "host" | "socket" | "unixsocket" => self.host = value,
            "port" => {
                self.port = value.parse().map_err(|_| "the URL's `port` is not a port number")?
            }
            "user" => self.user = value,
            "password" => self.password = Some(value.into()),
            "dbname" => self.database = Some(value),
            "options" => self.options = Some(value),
            "sslmode" => self.tls.mode = Some(value.parse()?),
            "sslrootcert" | "sslca" if value == "system" => {
                self.tls.mode = Some(TlsMode::VerifyFull)
            }
            "sslrootcert" | "sslca" => self.tls.ca = Some(folder.join(value)),
            "sslcert" => self.tls.cert = Some(folder.join(value)),
            "sslkey" => self.tls.key = Some(folder.join(value)),
            // Often in the URLs that hosts hand out, and of no consequence to a sync.
            "applicationname" | "connecttimeout" | "charset" | "clientencoding" | "pgbouncer"
            | "channelbinding" => {}
            _ => {
                return Err("the URL has a parameter other than host, socket, port, user, password, dbname, options, \
                            sslmode, sslrootcert, sslcert and sslkey"
                    .into());
            }
        }
        Ok(())
    }

    pub(super) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    pub(super) fn tls_mode(&self) -> TlsMode {
        if self.is_socket() {
            return TlsMode::Disable;
        }
        self.tls.mode(is_loopback(&self.host))
    }
}

/// Where the server is.
impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            socket if self.is_socket() => f.write_str(socket),
            address if address.contains(':') => write!(f, "[{address}]:{}", self.port),
            name => write!(f, "{name}:{}", self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    fn parse(url: &str) -> Result<Database, String> {
        Database::parse(url, Path::new("/etc"), None, TlsSettings::default())
    }

    fn login(url: &str) -> Login {
        match parse(url).unwrap().0 {
            Location::Postgres(login) | Location::Mysql(login) => login,
            _ => panic!("{url} has no login"),
        }
    }

    #[test]
    fn urls_are_read_as_other_tools_write_them() {
        for (url, shown) in [
            (
                "postgresql+psycopg2://u:pw@db.example.com/shop",
                "postgres://u@db.example.com:5432/shop",
            ),
            ("jdbc:mariadb://[::1]:3307/a%20b?user=u&password=pw", "mysql://u@[::1]:3307/a b"),
            ("postgres://u@/shop?host=/run/postgresql", "postgres://u@/run/postgresql/shop"),
            ("sqlite:data/100%.db", "sqlite:/etc/data/100%.db"),
            ("sqlite:///var/shop.db", "sqlite:/var/shop.db"),
        ] {
            assert_eq!(parse(url).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn a_password_is_read_or_refused_but_never_shown() {
        for (typed, meant) in
            [("p@ss", "p@ss"), ("100%", "100%"), ("a$b:c", "a$b:c"), ("a%2Fb", "a/b")]
        {
            let login = login(&format!("postgres://u:{typed}@h/d"));
            assert!(!format!("{login:?}").contains(meant));
            assert_eq!(login.password.unwrap().expose_secret(), meant);
        }
        for typed in
            ["hunter/2", "12/hunter", "12#hunter", "12?hunter", "12?hunter=2", "12?host=hunter"]
        {
            let error = parse(&format!("postgres://u:{typed}@h/d")).unwrap_err();
            assert!(error.contains("`password`") && !error.contains("hunter"), "{error}");
        }
    }

    #[test]
    fn tls_is_verified_in_full_except_on_loopback() {
        for (url, mode) in [
            ("postgres://u@db.example.com", TlsMode::VerifyFull),
            ("postgres://u@localhost.example.com", TlsMode::VerifyFull),
            ("postgres://u@127.0.0.1", TlsMode::Prefer),
            ("postgres://u@localhost?sslrootcert=ca.pem", TlsMode::VerifyFull),
            ("mysql://u@db.example.com?ssl-mode=REQUIRED", TlsMode::Require),
        ] {
            assert_eq!(login(url).tls_mode(), mode, "{url}");
        }
    }
}
