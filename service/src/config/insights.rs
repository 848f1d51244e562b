//! A source's `insights` and `storage`, and `[insights.model]`.

use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use serde::Deserialize;
use toml::Spanned;
use tributary_model::SourceName;
use tributary_net::{HttpSettings, TlsSettings};
use tributary_plugins::{Prefix, Storage};

use super::access::http_url;
use super::file::SettingsTable;
use super::serve::schedule;
use super::setting::{Setting, Syntax};
use super::short_form::ShortForms;
use super::source::duration;
use super::{Config, ConfigError, Unusable};
use crate::schedule::Schedule;

const MOST_ROWS: i64 = 10_000_000;

#[derive(Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { sample_rows = 100000, publish = true }"
)]
pub(super) struct InsightsTable {
    pub(super) schedule: Option<Setting>,
    pub(super) publish: Option<bool>,
    pub(super) sample_rows: Option<Spanned<i64>>,
    pub(super) sample_views: Option<bool>,
    pub(super) sample_timeout: Option<Setting>,
    pub(super) query_history: Option<bool>,
    pub(super) history_file: Option<Setting>,
    pub(super) history_retention: Option<Setting>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StorageTable {
    prefixes: Vec<Setting>,
    vended: bool,
    s3: SettingsTable,
    gcs: SettingsTable,
}

impl ShortForms for StorageTable {
    const EXPECTED: &str =
        "a list of prefixes such as [\"s3://lake/\"], or a table with `prefixes`";

    fn of_text(prefix: Setting) -> Option<Self> {
        Self::of_list(vec![prefix])
    }

    fn of_list(prefixes: Vec<Setting>) -> Option<Self> {
        Some(Self { prefixes, ..Self::default() })
    }
}

/// The top-level `[insights]`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [insights.model]")]
pub(super) struct SharedTable {
    model: Option<ModelTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `url` and `model`")]
struct ModelTable {
    url: Setting,
    #[serde(alias = "name")]
    model: Setting,
    api_key: Option<Setting>,
    ca: Option<Setting>,
    timeout: Option<Setting>,
    concurrency: Option<Spanned<i64>>,
    #[serde(default)]
    send_values: bool,
}

/// A source's `insights`.
pub(crate) struct InsightsSettings {
    pub(crate) schedule: Option<Schedule>,
    pub(crate) publish: Option<bool>,
    pub(crate) sample_rows: Option<u32>,
    pub(crate) sample_views: bool,
    pub(crate) sample_timeout: Duration,
    pub(crate) query_history: bool,
    pub(crate) history_file: Option<PathBuf>,
    pub(crate) history_retention: Duration,
    /// Whether the source grants any storage.
    pub(crate) has_storage: bool,
}

pub(crate) struct ModelSettings {
    pub(crate) url: String,
    pub(crate) name: String,
    pub(crate) api_key: Option<SecretString>,
    pub(crate) tls: TlsSettings,
    pub(crate) timeout: Duration,
    pub(crate) concurrency: usize,
    pub(crate) send_values: bool,
}

impl Config {
    /// A source that is not in the file has every default.
    pub(crate) fn insights(&self, name: Option<&SourceName>) -> Result<InsightsSettings, Unusable> {
        let source = name.and_then(|name| self.sources.get(name));
        let unset = InsightsTable::default();
        let table = source.map_or(&unset, |(_, source)| &source.insights);
        Ok(InsightsSettings {
            schedule: self.optional(&table.schedule, schedule)?,
            publish: table.publish,
            sample_rows: self.within(&table.sample_rows, "sample_rows", 0..=MOST_ROWS)?,
            sample_views: table.sample_views.unwrap_or(false),
            sample_timeout: self
                .optional(&table.sample_timeout, duration)?
                .unwrap_or(Duration::from_secs(60)),
            query_history: table.query_history.unwrap_or(false),
            history_file: self.file(&table.history_file)?,
            history_retention: self
                .optional(&table.history_retention, duration)?
                .unwrap_or(Duration::from_hours(90 * 24)),
            has_storage: source.is_some_and(|(_, source)| source.storage.is_some()),
        })
    }

    /// When a source's insights are published without anyone asking, if they ever are.
    pub(crate) fn insights_schedule(
        &self,
        name: &SourceName,
    ) -> Result<Option<Schedule>, Unusable> {
        let settings = self.insights(Some(name))?;
        let is_wanted = settings.publish != Some(false) && self.is_enabled(name) == Some(true);
        Ok(settings.schedule.filter(|_| is_wanted))
    }

    /// Finds the mistakes in what only insights will use.
    pub(crate) fn check_insights(&self, name: &SourceName) -> Result<(), ConfigError> {
        let problems =
            [self.insights(Some(name)).err(), self.storage(name).err(), self.model().err()];
        problems.into_iter().flatten().try_for_each(|problem| match problem {
            Unusable::Wrong(error) => Err(error),
            Unusable::Unavailable(_) => Ok(()),
        })
    }

    /// Settings that are well-formed, and won't do what they seem to.
    pub(crate) fn doubts_on_insights(&self, name: &SourceName) -> Vec<String> {
        let Ok(settings) = self.insights(Some(name)) else { return Vec::new() };
        let missing = settings.history_file.filter(|path| !path.is_file());
        let is_idle = settings.sample_views && settings.sample_rows.is_none_or(|rows| rows == 0);
        let doubts = [
            missing.map(|path| format!("its `history_file`, {}, is no file", path.display())),
            is_idle.then(|| "`sample_views` does nothing without `sample_rows`".into()),
        ];
        doubts.into_iter().flatten().collect()
    }

    /// Only insights need it, so its secrets are not looked for until they do.
    pub(crate) fn storage(&self, name: &SourceName) -> Result<Storage, Unusable> {
        let (span, source) = &self.sources[name];
        let Some(table) = source.storage.as_ref().map(|short| &short.0) else {
            return Ok(Storage::default());
        };
        if table.prefixes.is_empty() {
            return Err(self
                .error(
                    span.clone(),
                    format!("the `storage` of `{name}` needs `prefixes`, such as [\"s3://lake/\"]"),
                )
                .into());
        }
        let prefix = |setting| {
            self.value(setting, Syntax::Text, |text| Prefix::parse(text, self.folder(setting)))
        };
        let catalogs = self.http(&source.http)?;
        // The catalog's headers and its rate are its own.
        let mut http = HttpSettings::default();
        (http.proxy, http.retries) = (catalogs.proxy, catalogs.retries);
        Ok(Storage {
            prefixes: table.prefixes.iter().map(prefix).collect::<Result<_, _>>()?,
            vended: table.vended,
            s3: self.s3(&table.s3)?,
            gcs: self.gcs(&table.gcs)?,
            http,
        })
    }

    pub(crate) fn model(&self) -> Result<Option<ModelSettings>, Unusable> {
        let Some(table) = &self.shared_insights.model else { return Ok(None) };
        Ok(Some(ModelSettings {
            url: self.value(&table.url, Syntax::Url, |text| http_url(text.trim()))?.into(),
            name: self.text(&table.model)?,
            tls: TlsSettings { ca: self.file(&table.ca)?, ..TlsSettings::default() },
            timeout: self.optional(&table.timeout, duration)?.unwrap_or(Duration::from_secs(300)),
            concurrency: self.within(&table.concurrency, "concurrency", 1..=64)?.unwrap_or(2),
            send_values: table.send_values,
            api_key: Some(self.any_text(&table.api_key)?)
                .filter(|key| !key.is_empty())
                .map(Into::into),
        }))
    }
}
