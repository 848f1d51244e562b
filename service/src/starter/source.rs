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
    url: String,
    /// The database, if it is a file, as the current folder sees it.
    file: Option<PathBuf>,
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
                url_of_file(file, folder)?,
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
            file: endpoint.file().map(Into::into),
            password: password.cloned().or(ambient_password),
            password_origin,
        })
    }

    /// Whether `url` is this source's too. A relative path in it starts from `folder`.
    pub(super) fn is_at(&self, url: &str, folder: &Path) -> bool {
        let real = |file: &Path| file.canonicalize().ok();
        let own_file = self.file.as_deref().and_then(real);
        let other = Endpoint::parse(url, folder, Access::default()).ok();
        let other_file = other.and_then(|other| real(other.file()?));
        url == self.url || (own_file.is_some() && own_file == other_file)
    }

    pub(super) fn missing_file(&self) -> Option<PathBuf> {
        self.file.clone().filter(|file| !file.exists())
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

/// The URL of a file, as a configuration in `folder` must write it. A file within that folder keeps
/// a relative path, so that the two can move together.
fn url_of_file(file: &Path, folder: &Path) -> Result<String, String> {
    let absolute = |path: &Path| std::path::absolute(path).map_err(|error| error.to_string());
    let path = if folder.as_os_str().is_empty() {
        file.to_owned()
    } else {
        let whole = absolute(file)?;
        whole.strip_prefix(absolute(folder)?).unwrap_or(&whole).to_owned()
    };
    let url = format!("sqlite:{}", path.display());
    // In the name of a file that exists, `${` is no reference.
    Ok(if file.exists() { url.replace("${", "$${") } else { url })
}

/// A source's name, made of that of a database or a file.
fn name_for(database: &str) -> String {
    let lowercase = database.to_lowercase();
    let words = lowercase.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("_").chars().take(LONGEST_STEM).collect();
    if stem.is_empty() {
        return "db".into();
    }
    if stem.starts_with(|c: char| c.is_ascii_lowercase()) { stem } else { format!("db_{stem}") }
}
