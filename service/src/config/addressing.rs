//! A source's `aliases` and `describes`, and the servers in its URL.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use toml::Spanned;
use tributary_model::{Addressing, Described, Describes, SourceName, nearest};

use super::file::SettingsTable;
use super::setting::{Setting, Syntax};
use super::short_form::{Short, ShortForms};
use super::{Config, ConfigError, Unusable};

/// A source's `describes`, as it is written.
#[derive(Deserialize)]
#[serde(from = "SettingsTable")]
pub(super) enum DescribesTable {
    All(Setting),
    ByName(SettingsTable),
}

impl From<SettingsTable> for DescribesTable {
    fn from(table: SettingsTable) -> Self {
        Self::ByName(table)
    }
}

impl ShortForms for DescribesTable {
    const EXPECTED: &str =
        "a source's name, or a table such as { iceberg = \"lake\", pg = \"app\" }";

    fn of_text(source: Setting) -> Option<Self> {
        Some(Self::All(source))
    }
}

impl Config {
    /// The settings of each source for which they can be read just now. A source's mistakes are
    /// reported when it is used.
    pub(crate) fn all_addressing(&self) -> BTreeMap<SourceName, Addressing> {
        let own = |name: &SourceName| Some((name.clone(), self.addressing(name).ok()?));
        self.source_names().filter_map(own).collect()
    }

    pub(crate) fn addressing(&self, name: &SourceName) -> Result<Addressing, Unusable> {
        let (_, table) = &self.sources[name];
        let aliases = self.each(&table.aliases, |text| text.trim().parse())?;
        let describes = self.describes(name, |setting| self.described(name, setting))?;
        let endpoint = self.endpoint(table)?;
        Ok(Addressing {
            system: endpoint.as_ref().and_then(|it| it.sql_system()).map(Into::into),
            servers: endpoint.as_ref().map(|it| it.servers()).unwrap_or_default(),
            database: endpoint.and_then(|it| it.database().map(Into::into)),
            aliases,
            describes,
        })
    }

    /// These say which server or source is meant, which is never the same for all sources.
    pub(super) fn refuse_default_addressing(&self) -> Result<(), ConfigError> {
        let Some(defaults) = &self.defaults else { return Ok(()) };
        let described = match &defaults.describes {
            Some(Short(DescribesTable::All(setting))) => Some(setting),
            Some(Short(DescribesTable::ByName(all))) => all.values().next(),
            None => None,
        };
        match defaults.aliases.first().or(described) {
            Some(setting) => Err(self.error(
                setting.span(),
                "`aliases` and `describes` belong to one source, so [defaults] can't have them",
            )),
            None => Ok(()),
        }
    }

    /// A source, and all that it describes, directly or through another describer.
    pub(crate) fn with_described(&self, source: &SourceName) -> BTreeSet<SourceName> {
        let mut all = BTreeSet::new();
        let mut pending = vec![source.clone()];
        while let Some(next) = pending.pop() {
            if self.sources.contains_key(&next) && all.insert(next.clone()) {
                let describes =
                    self.describes(&next, |it| self.value(it, Syntax::Text, str::parse));
                let settings =
                    Addressing { describes: describes.ok().flatten(), ..Addressing::default() };
                pending.extend(settings.described().into_iter().map(|one| one.source.clone()));
            }
        }
        all
    }

    fn describes(
        &self,
        name: &SourceName,
        read: impl Fn(&Setting) -> Result<Described, Unusable>,
    ) -> Result<Option<Describes>, Unusable> {
        let (_, table) = &self.sources[name];
        let named =
            |(key, setting): (&Spanned<String>, _)| Ok((key.get_ref().clone(), read(setting)?));
        Ok(match &table.describes {
            None => None,
            Some(Short(DescribesTable::All(setting))) => Some(Describes::All(read(setting)?)),
            Some(Short(DescribesTable::ByName(all))) if all.is_empty() => None,
            Some(Short(DescribesTable::ByName(all))) => {
                Some(Describes::ByName(all.iter().map(named).collect::<Result<_, Unusable>>()?))
            }
        })
    }

    /// Reads one source that `describer` describes.
    fn described(&self, describer: &SourceName, setting: &Setting) -> Result<Described, Unusable> {
        self.value(setting, Syntax::Text, |text| {
            let described = text.trim().parse::<Described>().map_err(|why| why.to_string())?;
            let source = &described.source;
            if !self.sources.contains_key(source) {
                let near = nearest(source.as_str(), self.source_names().map(SourceName::as_str));
                let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                Err(format!("there is no source `{source}`{hint}"))
            } else if source == describer {
                Err("a source can't describe itself".into())
            } else if self.with_described(source).contains(describer) {
                Err(format!(
                    "`{source}` describes `{describer}` in its turn; only one of the two can"
                ))
            } else {
                Ok(described)
            }
        })
    }
}
