//! The source that a URL or a dbt project's path stands for: its connector, its name and its password.

use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use tributary_model::{Invalid, SourceName};
use tributary_plugins::{Access, Endpoint};

use super::DbtStart;
use super::dbt_project::DbtProject;
use super::dbt_warehouse::{DbtTarget, WarehouseChoice};
use crate::config::Config;

pub(super) const USUAL_SCHEDULE: &str = "15m";
/// This leaves room for a prefix and a number.
const LONGEST_STEM: usize = 50;

pub(super) struct NewSource {
    pub(super) name: SourceName,
    connector: &'static str,
    input: SourceInput,
    pub(super) password: Option<SecretString>,
    /// Where the password is from, if not from the URL.
    pub(super) password_origin: Option<String>,
}

/// What a new source reads.
enum SourceInput {
    Url {
        /// Without its password.
        url: String,
        /// The database, if it is a file, as the current folder sees it.
        file: Option<PathBuf>,
    },
    Dbt {
        project: DbtProject,
        /// The source's `path`, as the configuration writes it.
        path: String,
        /// `None` if there is no manifest yet.
        target: Option<DbtTarget>,
        choice: WarehouseChoice,
    },
}

impl NewSource {
    /// `text` is a URL, or the path of a dbt project or a SQLite file. `folder` is that of the configuration.
    pub(super) fn of(text: &str, folder: &Path) -> Result<Self, String> {
        match DbtProject::at(Path::new(text)) {
            Some(project) => Self::of_dbt(project, folder),
            None if Path::new(text).is_dir() => Err(format!(
                "{text} is a folder with no dbt_project.yml or manifest.json; give a dbt project, or a URL"
            )),
            None => Self::of_url(text, folder),
        }
    }

    fn of_dbt(project: DbtProject, folder: &Path) -> Result<Self, String> {
        let manifest = &project.manifest;
        let target = manifest.exists().then(|| DbtTarget::read(manifest)).transpose();
        let target = target
            .map_err(|why| format!("can't read {} as a dbt manifest: {why}", manifest.display()))?;
        let path = written_path(&project.path, folder)?.replace("${", "$${");
        let choice = WarehouseChoice::Undecided(Vec::new());
        Ok(Self {
            name: "dbt".parse().map_err(|why: Invalid| why.to_string())?,
            connector: "dbt",
            input: SourceInput::Dbt { project, path, target, choice },
            password: None,
            password_origin: None,
        })
    }

    fn of_url(url: &str, folder: &Path) -> Result<Self, String> {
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
            input: SourceInput::Url { url, file: endpoint.file().map(Into::into) },
            password: password.cloned().or(ambient_password),
            password_origin,
        })
    }

    /// The configured source that reads the same, and a word for what that is.
    pub(super) fn duplicate<'a>(
        &self,
        config: &'a Config,
    ) -> Option<(&'a SourceName, &'static str)> {
        match &self.input {
            SourceInput::Url { url, file } => {
                let real = |file: &Path| file.canonicalize().ok();
                let own_file = file.as_deref().and_then(real);
                let (name, ..) = config.written_urls().find(|(_, other_url, folder)| {
                    let other = Endpoint::parse(other_url, folder, Access::default()).ok();
                    let other_file = other.and_then(|other| real(other.file()?));
                    other_url == url || (own_file.is_some() && own_file == other_file)
                })?;
                Some((name, "URL"))
            }
            SourceInput::Dbt { project, .. } => {
                let (name, _) = config.dbt_paths().find(|(_, path)| {
                    DbtProject::at(path).is_some_and(|other| other.is_same_as(project))
                })?;
                Some((name, "dbt project"))
            }
        }
    }

    /// Has a dbt source describe the configured source that fits it, if only one does.
    pub(super) fn choose_warehouse(&mut self, config: &Config) {
        if let SourceInput::Dbt { target, choice, .. } = &mut self.input {
            *choice = WarehouseChoice::choose(target.as_ref(), config);
        }
    }

    pub(super) fn missing_file(&self) -> Option<PathBuf> {
        let file = match &self.input {
            SourceInput::Url { file, .. } => file.as_ref()?,
            SourceInput::Dbt { project, .. } => &project.manifest,
        };
        (!file.exists()).then(|| file.clone())
    }

    pub(super) fn dbt_start(&self) -> Option<DbtStart> {
        let SourceInput::Dbt { target, choice, .. } = &self.input else { return None };
        Some(DbtStart { has_manifest: target.is_some(), warehouse: choice.clone() })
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
        let quoted = |text: &str| toml::Value::from(text);
        let mut table = format!("\n[sources.{name}]\nconnector = \"{connector}\"\n");
        match &self.input {
            SourceInput::Url { url, .. } => table.push_str(&format!("url = {}\n", quoted(url))),
            SourceInput::Dbt { path, choice, .. } => {
                table.push_str(&format!("path = {}\n", quoted(path)));
                if let WarehouseChoice::One(source) = choice {
                    table.push_str(&format!("describes = \"{source}\"\n"));
                }
            }
        }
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

/// A path as a configuration in `folder` must write it. One within that folder stays relative, so that
/// the two can move together.
fn written_path(path: &Path, folder: &Path) -> Result<String, String> {
    if folder.as_os_str().is_empty() {
        return Ok(path.display().to_string());
    }
    let absolute = |path: &Path| std::path::absolute(path).map_err(|error| error.to_string());
    let whole = absolute(path)?;
    let path = whole.strip_prefix(absolute(folder)?).unwrap_or(&whole);
    Ok(if path.as_os_str().is_empty() { ".".into() } else { path.display().to_string() })
}

/// The URL of a file, as a configuration in `folder` must write it.
fn url_of_file(file: &Path, folder: &Path) -> Result<String, String> {
    let url = format!("sqlite:{}", written_path(file, folder)?);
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
