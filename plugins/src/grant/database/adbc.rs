//! A source's `driver`: which ADBC library, and the options that it is opened with.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use tributary_net::text::{masked, percent_decoded};
use url::Url;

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
pub(crate) struct Settings {
    pub(crate) driver: AdbcDriver,
    pub(crate) file: Option<PathBuf>,
    /// The server's name, or the file's. It may be empty.
    pub(crate) host: String,
    /// The URL, less its password and its parameters.
    place: String,
    secrets: Vec<SecretString>,
}

fn is_secret(name: &str) -> bool {
    SECRET_NAMES.iter().any(|word| name.to_lowercase().contains(word))
}

impl Settings {
    /// The URL is the driver's `uri`. But the drivers of files would make a missing one, and lock it
    /// for writing, so for those it is a path from `folder` that is opened read-only.
    pub(crate) fn new(
        mut driver: AdbcDriver,
        url: &str,
        folder: &Path,
        mut password: Option<SecretString>,
    ) -> Self {
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        let file = matches!(scheme, "sqlite" | "duckdb")
            .then(|| folder.join(rest.strip_prefix("//").unwrap_or(rest)));
        let mut secrets = Vec::from_iter(password.clone());
        let (host, place, implied) = if let Some(file) = &file {
            let (name, path) = (file.file_name().unwrap_or_default(), file.to_string_lossy());
            let options = if scheme == "duckdb" {
                driver.entrypoint.get_or_insert_with(|| "duckdb_adbc_init".into());
                vec![("path", path.to_string()), ("access_mode", "READ_ONLY".into())]
            } else {
                vec![("uri", format!("file:{}?mode=ro", utf8_percent_encode(&path, IN_SQLITE_URI)))]
            };
            (name.to_string_lossy().into(), path.into(), options)
        } else {
            let mut uri = url.to_owned();
            // PostgreSQL's driver takes a password nowhere else.
            if let Some(password) = password.take_if(|_| scheme.starts_with("postgres")) {
                let encoded =
                    utf8_percent_encode(password.expose_secret(), NON_ALPHANUMERIC).to_string();
                uri =
                    format!("{url}{}password={encoded}", if url.contains('?') { '&' } else { '?' });
                secrets.push(encoded.into());
            }
            // Snowflake's has no scheme.
            let parsed =
                Url::parse(&if url.contains("://") { url.into() } else { format!("db://{url}") });
            let (host, place) =
                parsed.ok().map(|url| public_parts(&url, &mut secrets)).unwrap_or_default();
            secrets.push(url.into());
            (host, place, Vec::from_iter((!url.is_empty()).then_some(("uri", uri))))
        };
        let implied = implied.into_iter().map(|(name, value)| (name, value.into()));
        for (name, value) in implied.chain(password.map(|password| ("password", password))) {
            driver.options.entry(name.into()).or_insert(value);
        }
        let hidden = driver.options.iter().filter(|(name, _)| is_secret(name));
        secrets.extend(hidden.map(|(_, value)| value.clone()));
        // One that holds another goes first.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.expose_secret().len()));
        Self { driver, file, host, place, secrets }
    }

    /// A driver's message may quote what it was given.
    pub(crate) fn without_secrets(&self, text: &str) -> String {
        masked(text.trim().into(), &self.secrets)
    }
}

/// Gives a URL's host, and all that tells its database from another's. The rest goes to `secrets`.
fn public_parts(url: &Url, secrets: &mut Vec<SecretString>) -> (String, String) {
    secrets.extend(
        url.password().into_iter().flat_map(|text| [text.into(), percent_decoded(text).into()]),
    );
    let parameters = url.query_pairs().filter(|(name, _)| is_secret(name));
    secrets.extend(parameters.map(|(_, value)| value.as_ref().into()));
    // Then a password with a slash in it was taken for the host and the path.
    if url[url::Position::BeforePath..].contains('@') && url.username().is_empty() {
        return Default::default();
    }
    let place =
        format!("{}@{}", url.username(), &url[url::Position::BeforeHost..url::Position::AfterPath]);
    (url.host_str().unwrap_or_default().into(), place.trim_start_matches('@').into())
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.place.is_empty() { "the database" } else { &self.place };
        let name = self.driver.library.file_name().unwrap_or_default();
        write!(f, "{place} through {}", name.display())
    }
}
