//! The source that a URL stands for: its connector, its name and its password.

use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use tributary_model::{Invalid, SourceName};
use tributary_plugins::{Access, Endpoint};

pub(super) const USUAL_SCHEDULE: &str = "15m";
/// This leaves room for a prefix and a number.
const LONGEST_STEM: usize = 50;

pub(super) struct NewSource {
    pub(super) name: SourceName,
    connector: &'static str,
    /// Without its password.
    pub(super) url: String,
    pub(super) password: Option<SecretString>,
    /// Where the password is from, if not from the URL.
    pub(super) password_origin: Option<String>,
}

impl NewSource {
    /// `folder` is that of the configuration. A file's path will do for a URL.
    pub(super) fn of_url(url: &str, folder: &Path) -> Result<Self, String> {
        let url = if Path::new(url).is_file() { format!("sqlite:{url}") } else { url.to_owned() };
        let endpoint = Endpoint::parse(&url, Path::new(""), Access::default())?;
        let (connector, usual_name) = match endpoint.capability() {
            "http" => ("iceberg-rest", "lake"),
            "tcp" => ("hive", "hive"),
            _ => ("sql", "server"),
        };
        let (name, url) = match endpoint.file() {
            Some(file) => (
                name_for(&file.file_stem().unwrap_or_default().to_string_lossy()),
                format!("sqlite:{}", as_seen_from(folder, file)?.display()),
            ),
            None => (name_for(endpoint.database().unwrap_or(usual_name)), url),
        };
        // A reference such as ${PASSWORD} is no secret, and stays where it is.
        let password = endpoint.password().filter(|text| !text.expose_secret().starts_with("${"));
        let url = if password.is_some() { Endpoint::without_password(&url)? } else { url };
        let (ambient_password, password_origin) = endpoint.ambient_password().unzip();
        Ok(Self {
            name: name.parse().map_err(|why: Invalid| why.to_string())?,
            connector,
            url,
            password: password.cloned().or(ambient_password),
            password_origin,
        })
    }

    /// A `shop` that is taken becomes `shop_2`, or else `shop_3`.
    pub(super) fn with_free_name(self, is_taken: impl Fn(&str) -> bool) -> Result<Self, Invalid> {
        let mut name = self.name.to_string();
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            name = format!("{}_{number}", self.name);
        }
        Ok(Self { name: name.parse()?, ..self })
    }

    /// Where its password goes, if it has one.
    pub(super) fn secret_file(&self, folder: &Path) -> Option<PathBuf> {
        self.password.as_ref().map(|_| secret_path(folder, self.name.as_str()))
    }

    /// Its `[sources.NAME]`, after an empty line.
    pub(super) fn table(&self, schedule: Option<&str>) -> String {
        let Self { name, connector, .. } = self;
        let url = toml::Value::from(self.url.as_str());
        let mut table = format!("\n[sources.{name}]\nconnector = \"{connector}\"\nurl = {url}\n");
        if let Some(schedule) = schedule {
            table.push_str(&format!("schedule = \"{schedule}\"\n"));
        }
        if self.password.is_some() {
            table.push_str(&format!("password = \"${{file:secrets/{name}}}\"\n"));
        }
        table
    }
}

pub(super) fn secret_path(folder: &Path, source: &str) -> PathBuf {
    folder.join("secrets").join(source)
}

/// In a configuration, a relative path starts from its folder and not from the current one.
fn as_seen_from(folder: &Path, file: &Path) -> Result<PathBuf, String> {
    if folder.as_os_str().is_empty() {
        return Ok(file.into());
    }
    std::path::absolute(file).map_err(|error| error.to_string())
}

/// A source's name, made of that of a database or a file.
fn name_for(database: &str) -> String {
    let plain =
        database.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let stem: String = plain.chars().take(LONGEST_STEM).collect();
    if stem.starts_with(|c: char| c.is_ascii_lowercase()) { stem } else { format!("db_{stem}") }
}
