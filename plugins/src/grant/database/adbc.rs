//! A source's `driver`: which ADBC library, and the options that it is opened with.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use tributary_net::text::{masked, percent_decoded};
use url::{Position, Url};

/// An option, or a parameter of the URL, whose name holds one of these is kept out of errors.
const SECRET_NAMES: [&str; 7] =
    ["pass", "pwd", "secret", "token", "key", "credential", "authorization"];
const IN_SQLITE_URI: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#');

/// A source's `driver` table.
#[derive(Debug, Clone)]
pub struct AdbcDriver {
    /// The path of a library or of its manifest, or the name of an installed one.
    pub library: PathBuf,
    /// Its initialising function, if that is not the usual one.
    pub entrypoint: Option<String>,
    /// The database's options.
    pub options: BTreeMap<String, SecretString>,
}

/// A database behind a driver. It prints without any secret.
#[derive(Debug, Clone)]
pub(crate) struct AdbcDatabase {
    /// With the options that the URL and the password imply.
    pub(crate) driver: AdbcDriver,
    pub(crate) file: Option<PathBuf>,
    /// The server's name, or the file's. It may be empty.
    pub(crate) host: String,
    pub(crate) port: Option<u16>,
    /// The URL, less its password and its parameters. It may be empty.
    shown_url: String,
    secrets: Vec<SecretString>,
}

fn is_secret(name: &str) -> bool {
    SECRET_NAMES.iter().any(|word| name.to_lowercase().contains(word))
}

impl AdbcDatabase {
    /// The URL is the driver's `uri`, unless it names a file, which is relative to `folder`.
    pub(crate) fn new(
        driver: AdbcDriver,
        url: &str,
        folder: &Path,
        password: Option<SecretString>,
    ) -> Self {
        let mut database = Self {
            driver,
            file: None,
            host: String::new(),
            port: None,
            shown_url: String::new(),
            secrets: Vec::from_iter(password.clone()),
        };
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match scheme {
            "sqlite" | "duckdb" => {
                database.set_file(scheme, folder.join(rest.strip_prefix("//").unwrap_or(rest)));
            }
            _ => database.note_url(url),
        }
        match password {
            // PostgreSQL's driver takes a password nowhere but in the URL.
            Some(password) if scheme.starts_with("postgres") => {
                let encoded =
                    utf8_percent_encode(password.expose_secret(), NON_ALPHANUMERIC).to_string();
                let separator = if url.contains('?') { '&' } else { '?' };
                database.default_option("uri", format!("{url}{separator}password={encoded}"));
                database.secrets.push(encoded.into());
            }
            Some(password) => database.default_option("password", password),
            None => {}
        }
        if database.file.is_none() && !url.is_empty() {
            database.default_option("uri", url);
        }
        let secret_options = database.driver.options.iter().filter(|(name, _)| is_secret(name));
        database.secrets.extend(secret_options.map(|(_, value)| value.clone()));
        // Longest first, so that a secret that contains another is masked whole.
        database.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.expose_secret().len()));
        database
    }

    /// Sets one of the driver's options, unless it is set already.
    fn default_option(&mut self, name: &str, value: impl Into<SecretString>) {
        self.driver.options.entry(name.into()).or_insert(value.into());
    }

    /// Has the file opened read-only. Otherwise its driver would make it if it is missing, and lock
    /// it for writing.
    fn set_file(&mut self, scheme: &str, file: PathBuf) {
        let path = file.to_string_lossy().into_owned();
        if scheme == "duckdb" {
            self.driver.entrypoint.get_or_insert_with(|| "duckdb_adbc_init".into());
            self.default_option("path", path.as_str());
            self.default_option("access_mode", "READ_ONLY");
        } else {
            let encoded = utf8_percent_encode(&path, IN_SQLITE_URI);
            self.default_option("uri", format!("file:{encoded}?mode=ro"));
        }
        self.host = file.file_name().unwrap_or_default().to_string_lossy().into();
        self.shown_url = path;
        self.file = Some(file);
    }

    /// Sorts the parts of a server's URL into those that may be shown and those that are secrets.
    fn note_url(&mut self, text: &str) {
        self.secrets.push(text.into());
        // Snowflake's URL has no scheme.
        let with_scheme = if text.contains("://") { text.into() } else { format!("db://{text}") };
        let Ok(url) = Url::parse(&with_scheme) else { return };
        if let Some(password) = url.password() {
            self.secrets.extend([password.into(), percent_decoded(password).into()]);
        }
        let secret_parameters = url.query_pairs().filter(|(name, _)| is_secret(name));
        self.secrets.extend(secret_parameters.map(|(_, value)| value.as_ref().into()));
        // A password with a slash in it has been read as the host and the path.
        if url[Position::BeforePath..].contains('@') && url.username().is_empty() {
            return;
        }
        self.host = url.host_str().unwrap_or_default().into();
        self.port = url.port();
        let host_and_path = &url[Position::BeforeHost..Position::AfterPath];
        self.shown_url = match url.username() {
            "" => host_and_path.into(),
            user => format!("{user}@{host_and_path}"),
        };
    }

    /// A driver's message may quote what it was given.
    pub(crate) fn without_secrets(&self, text: &str) -> String {
        masked(text.trim().into(), &self.secrets)
    }
}

impl fmt::Display for AdbcDatabase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.shown_url.is_empty() { "the database" } else { &self.shown_url };
        let name = self.driver.library.file_name().unwrap_or_default();
        write!(f, "{place} through {}", name.display())
    }
}
