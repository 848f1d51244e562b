//! `catalog.toml`: reading it, and turning its settings into values when they are used.

mod access;
mod error;
mod file;
mod setting;
mod source;

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tributary_model::{SourceName, nearest};

pub(crate) use error::ConfigError;
use file::{File, SourceTable};
pub(crate) use setting::Unusable;
pub(crate) use source::{ConnectorRef, Source};

use crate::exit::Usage;

/// The largest file that a setting or an argument may name.
const FILE_BYTES: u64 = 4 << 20;

pub(crate) struct Config {
    path: PathBuf,
    /// What relative paths start from.
    folder: PathBuf,
    text: String,
    catalog: file::CatalogTable,
    /// With `[defaults]` filled in, and the place of each name.
    sources: BTreeMap<SourceName, (Range<usize>, SourceTable)>,
}

impl Config {
    pub(crate) fn load(path: &Path) -> Result<Self, ConfigError> {
        let text = std::fs::File::open(path).and_then(read_text).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => ConfigError::new(format!(
                "there is no {}; write one with `tributary init`, or name another with --config",
                path.display()
            )),
            _ => ConfigError::new(format!("can't read {}: {error}", path.display())),
        })?;
        let file: File =
            toml::from_str(&text).map_err(|error| ConfigError::of_toml(path, &text, &error))?;
        let folder = std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.parent()?.to_owned()))
            .unwrap_or_default();
        let mut config = Self {
            path: path.into(),
            folder,
            text,
            catalog: file.catalog,
            sources: BTreeMap::new(),
        };
        for (name, table) in file.sources {
            let source = name.get_ref().parse().map_err(|why| config.error(name.span(), why))?;
            config.sources.insert(source, (name.span(), table.or(&file.defaults)));
        }
        Ok(config)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn store(&self) -> Result<PathBuf, Unusable> {
        let path = |text: &str| match text.split_once("://") {
            Some(_) => Err("`store` must be the path of a file"),
            None => Ok(self.folder.join(text)),
        };
        Ok(self
            .optional(&self.catalog.store, path)?
            .unwrap_or_else(|| self.folder.join(".tributary/catalog.db")))
    }

    pub(crate) fn cache_dir(&self) -> Result<Option<PathBuf>, Unusable> {
        Ok(self
            .file(&self.catalog.cache_dir)?
            .or_else(|| Some(dirs::cache_dir()?.join("tributary"))))
    }

    pub(crate) fn source_names(&self) -> impl Iterator<Item = &SourceName> {
        self.sources.keys()
    }

    /// Whether a source is enabled, or `None` if the file does not have it.
    pub(crate) fn is_enabled(&self, name: &SourceName) -> Option<bool> {
        self.sources.get(name).map(|(_, table)| table.enabled.unwrap_or(true))
    }

    /// The sources that are named or, if none is, the enabled ones.
    pub(crate) fn select(&self, named: &[SourceName]) -> Result<Vec<SourceName>, Usage> {
        let path = self.path.display();
        if let Some(unknown) = named.iter().find(|name| !self.sources.contains_key(name)) {
            let near = nearest(unknown.as_str(), self.sources.keys().map(SourceName::as_str));
            let hint = near.map_or_else(String::new, |near| format!("; did you mean `{near}`?"));
            return Err(Usage(format!("{path} has no source `{unknown}`{hint}")));
        }
        if self.sources.is_empty() {
            return Err(Usage(format!(
                "{path} has no source yet; add a [sources.NAME] table with `connector` and `url`"
            )));
        }
        let chosen = |name: &&SourceName| {
            if named.is_empty() {
                self.is_enabled(name) == Some(true)
            } else {
                named.contains(name)
            }
        };
        Ok(self.sources.keys().filter(chosen).cloned().collect())
    }

    fn error(&self, span: Range<usize>, why: impl std::fmt::Display) -> ConfigError {
        ConfigError::at(&self.path, &self.text, span, &why.to_string())
    }
}

/// Reads text that a person saved: UTF-8, or whatever its byte-order mark says.
pub(crate) fn read_text(reader: impl Read) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if reader.take(FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > FILE_BYTES {
        return Err(std::io::Error::other(format!(
            "it is over the limit of {} MiB",
            FILE_BYTES >> 20
        )));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line =
            text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(std::io::Error::other(format!(
            "line {line} is not UTF-8; save the file as UTF-8"
        )));
    }
    Ok(text.into_owned())
}
