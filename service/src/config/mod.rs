//! `catalog.toml`: reading it, and turning its settings into values when they are used.

mod access;
mod addressing;
mod certificate;
mod declared;
mod documents;
mod error;
mod feeds;
mod file;
mod glossary;
mod insights;
mod plugin;
mod serve;
mod setting;
mod settings;
mod short_form;
mod source;
mod store;
mod template;
mod warehouses;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tributary_model::{Home, SourceName, nearest};

pub(crate) use certificate::tls_config;
pub(crate) use error::ConfigError;
pub(crate) use feeds::{FEEDS, Receiver};
use file::SourceTable;
pub(crate) use insights::{InsightsSettings, ModelSettings};
pub use plugin::{ConnectorLocation, ConnectorRef};
pub use serve::listen_address;
use setting::Setting;
pub(crate) use setting::{Unusable, unless_wrong};
pub(crate) use settings::{DaemonSettings, Principal, SourceSettings};
pub use settings::{RequestLimits, StartSettings};
pub use source::SourceAccess;
pub(crate) use store::store_at;
pub(crate) use warehouses::Warehouse;

use crate::error::Error;

/// One reading of `catalog.toml` and the files that it imports.
#[derive(Default)]
pub struct Config {
    /// The main file, and then its imports.
    documents: Vec<documents::Document>,
    catalog: file::CatalogTable,
    shared_insights: insights::SharedTable,
    defaults: Option<SourceTable>,
    /// With `[defaults]` filled in, and the place of each name.
    sources: BTreeMap<SourceName, (Range<usize>, SourceTable)>,
    /// Every file, for its groups, types and glossaries.
    files: Vec<file::File>,
}

impl Config {
    /// Reads the files. A setting's `${…}` is filled in only when the setting is used.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut config = Self::default();
        let mut main = config.read(path)?;
        let imports = config.imported(&main.imports)?;
        config.defaults = main.defaults.take();
        config.refuse_default_addressing()?;
        config.catalog = std::mem::take(&mut main.catalog);
        config.shared_insights = std::mem::take(&mut main.insights);
        config.add(main)?;
        for path in imports {
            let file = config.read(&path)?;
            config.add(file)?;
        }
        Ok(config)
    }

    fn add(&mut self, mut file: file::File) -> Result<(), ConfigError> {
        for (name, table) in std::mem::take(&mut file.sources) {
            let source = name.get_ref().parse().map_err(|why| self.error(name.span(), why))?;
            let table = match &self.defaults {
                Some(defaults) => table.or(defaults),
                None => table,
            };
            if let Some((first, _)) = self.sources.insert(source, (name.span(), table)) {
                return Err(self.error(
                    name.span(),
                    format!("this source is already at {}", self.place(&first)),
                ));
            }
        }
        self.files.push(file);
        Ok(())
    }

    /// The main file.
    pub fn path(&self) -> &Path {
        &self.documents[0].path
    }

    /// The project and the location of whatever names none.
    pub fn default_home(&self) -> Result<Home, Error> {
        Ok(self.home()?)
    }

    pub(crate) fn home(&self) -> Result<Home, Unusable> {
        self.home_with(&None, &None)
    }

    fn home_with(
        &self,
        project: &Option<Setting>,
        location: &Option<Setting>,
    ) -> Result<Home, Unusable> {
        let part =
            |own: &Option<Setting>, shared: &Option<Setting>, check: fn(&str) -> Result<(), _>| {
                self.optional(if own.is_some() { own } else { shared }, |text| {
                    check(text).map(|()| text.to_owned())
                })
            };
        let project = part(project, &self.catalog.project, Home::check_project)?;
        let location = part(location, &self.catalog.location, Home::check_location)?;
        Home::new(project.as_deref().unwrap_or("local"), location.as_deref().unwrap_or("global"))
            .map_err(|why| Unusable::Unavailable(why.to_string()))
    }

    pub(crate) fn cache_dir(&self) -> Result<Option<PathBuf>, Unusable> {
        Ok(self
            .file(&self.catalog.cache_dir)?
            .or_else(|| Some(dirs::cache_dir()?.join("tributary"))))
    }

    /// The names of its sources, disabled ones too.
    pub fn source_names(&self) -> impl Iterator<Item = &SourceName> {
        self.sources.keys()
    }

    /// Each source that has a `url`, with that as it is written and the folder that its path starts from.
    pub(crate) fn written_urls(&self) -> impl Iterator<Item = (&SourceName, &str, &Path)> {
        self.sources.iter().filter_map(|(name, (_, table))| {
            let url = table.url.as_ref()?;
            Some((name, url.get_ref().as_str(), self.document(&url.span()).folder.as_path()))
        })
    }

    /// The names of its sources and its entry groups, no two of which may be the same.
    pub(crate) fn group_names(&self) -> impl Iterator<Item = &str> {
        let groups = self.files.iter().flat_map(|file| file.entry_groups.keys());
        groups
            .map(|name| name.get_ref().as_str())
            .chain(self.sources.keys().map(SourceName::as_str))
    }

    pub(crate) fn has_defaults(&self) -> bool {
        self.defaults.is_some()
    }

    pub(crate) fn has_default_schedule(&self) -> bool {
        self.defaults.as_ref().is_some_and(|defaults| defaults.schedule.is_some())
    }

    /// Whether a source is enabled, or `None` if the file does not have it.
    pub(crate) fn is_enabled(&self, name: &SourceName) -> Option<bool> {
        self.sources.get(name).map(|(_, table)| table.enabled.unwrap_or(true))
    }

    /// The sources that are named or, if none is, the enabled ones.
    pub fn select(&self, named: &[SourceName]) -> Result<Vec<SourceName>, Error> {
        let path = self.path().display();
        if let Some(unknown) = named.iter().find(|name| !self.sources.contains_key(name)) {
            let near = nearest(unknown.as_str(), self.sources.keys().map(SourceName::as_str));
            let hint = near.map_or_else(String::new, |near| format!("; did you mean `{near}`?"));
            return Err(
                Error::not_found(format!("{path} has no source `{unknown}`{hint}")).misuse()
            );
        }
        if self.sources.is_empty() && !self.declares_anything() {
            let why = format!("{path} has no source yet; add one with `tributary init URL`");
            return Err(ConfigError::new(why).into());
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
}
