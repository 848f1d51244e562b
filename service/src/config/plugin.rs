//! The code that a source runs: its `connector` and `driver`, how far they are trusted, and whether
//! the connector is granted what it needs.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tributary_model::SourceName;
use tributary_plugins::{AdbcDriver, BUNDLED, Connector, Digest, Endpoint};

use super::file::{SettingsTable, SourceTable};
use super::setting::{Setting, Syntax};
use super::short_form::{Short, ShortForms};
use super::{Config, ConfigError, SourceAccess, Unusable};

/// In place of a connector, for a source that another process feeds.
pub(super) const PUSH: &str = "push";
/// What every connector has, whether it asks or not.
const ALWAYS_GRANTED: [&str; 6] = ["emit", "state", "filter", "log", "progress", "evidence"];

/// The connector that a source names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ConnectorRef {
    /// Where its code is.
    pub location: ConnectorLocation,
    /// What its digest must be.
    pub pin: Option<Digest>,
}

/// Where a connector's code is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ConnectorLocation {
    /// In Tributary's own binary, under this name.
    Bundled(&'static str, &'static [u8]),
    /// In a WebAssembly file.
    Component(PathBuf),
    /// In a shared library, which only a trusted source may load.
    Library(PathBuf),
}

impl ConnectorLocation {
    /// Reads a bundled connector's name, or a path from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        if let Some((name, wasm)) = BUNDLED.iter().find(|(name, _)| *name == text) {
            return Ok(Self::Bundled(name, wasm));
        }
        if !text.contains(['/', '\\', '.']) {
            let bundled: Vec<String> =
                BUNDLED.iter().map(|(name, _)| format!("\"{name}\"")).collect();
            return Err(format!(
                "unknown connector `{text}`; use {}, \"{PUSH}\", or the path of a .wasm file",
                bundled.join(", ")
            ));
        }
        let path = folder.join(text);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut endings = name.rsplit('.').skip_while(|part| part.parse::<u32>().is_ok());
        let is_library = matches!(endings.next(), Some("so" | "dylib" | "dll"));
        Ok(if is_library { Self::Library(path) } else { Self::Component(path) })
    }

    /// Its file, unless it is bundled.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Bundled(..) => None,
            Self::Component(path) | Self::Library(path) => Some(path),
        }
    }
}

impl std::fmt::Display for ConnectorLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bundled(name, _) => f.write_str(name),
            Self::Component(path) | Self::Library(path) => path.display().fmt(f),
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DriverTable {
    pub(super) library: Setting,
    entrypoint: Option<Setting>,
    #[serde(default)]
    options: SettingsTable,
}

impl ShortForms for DriverTable {
    const EXPECTED: &str = "the path of an ADBC driver, or a table with `library`";

    fn of_text(library: Setting) -> Option<Self> {
        Some(Self { library, entrypoint: None, options: SettingsTable::new() })
    }
}

impl Config {
    /// Whether another process feeds the source, in place of a connector.
    pub fn is_pushed(&self, name: &SourceName) -> bool {
        self.sources.get(name).is_some_and(|(_, table)| table.is_pushed())
    }

    pub(crate) fn connector(&self, name: &SourceName) -> Result<ConnectorRef, Unusable> {
        let (span, table) = &self.sources[name];
        let Some(setting) = &table.connector else {
            let why = format!("the source `{name}` needs a `connector`, such as \"sql\"");
            return Err(self.error(span.clone(), why).into());
        };
        if table.is_pushed() {
            let unheeded = [&table.url, &table.password, &table.path, &table.schedule];
            if let Some(key) = unheeded.into_iter().flatten().next() {
                let why = "a pushed source reads nothing and runs when it is pushed to, so it takes no such key";
                return Err(self.error(key.span(), why).into());
            }
            self.filter(name)?;
            return Err(Unusable::Unavailable("it is pushed to, and has no connector".into()));
        }
        let place = self.value(setting, Syntax::Text, |text| {
            ConnectorLocation::parse(text, self.folder(setting))
        })?;
        if let ConnectorLocation::Library(_) = place {
            self.require_trust(table, setting, "a native connector")?;
        }
        Ok(ConnectorRef { location: place, pin: self.optional(&table.sha256, str::parse)? })
    }

    fn require_trust(
        &self,
        table: &SourceTable,
        setting: &Setting,
        what: &str,
    ) -> Result<(), ConfigError> {
        if table.trusted == Some(true) {
            return Ok(());
        }
        let why = format!(
            "{what} runs outside the sandbox, with all of Tributary's rights and secrets; if you trust this one, \
             set `trusted = true` on its source"
        );
        Err(self.error(setting.span(), why))
    }

    pub(super) fn adbc(&self, table: &SourceTable) -> Result<Option<Endpoint>, Unusable> {
        let Some(Short(DriverTable { library, entrypoint, options })) = &table.driver else {
            return Ok(None);
        };
        self.require_trust(table, library, "an ADBC driver")?;
        let tls = [&table.tls.mode, &table.tls.ca, &table.tls.cert, &table.tls.key];
        if let Some(unheeded) = tls.into_iter().flatten().chain(table.auth.values()).next() {
            let why = "an ADBC driver knows nothing of `tls` and `auth`; use its own settings, in `url` or `driver.options`";
            return Err(self.error(unheeded.span(), why).into());
        }
        let name = self.text(library)?;
        let is_path = name.contains(['/', '\\', '.']);
        let driver = AdbcDriver {
            library: if is_path { self.folder(library).join(name) } else { name.into() },
            entrypoint: entrypoint.as_ref().map(|name| self.text(name)).transpose()?,
            options: self.secrets(options)?,
        };
        let url = table.url.as_ref().map(|url| self.expand(url.get_ref(), url.span(), Syntax::Url));
        Ok(Some(Endpoint::adbc(
            driver,
            &url.transpose()?.unwrap_or_default(),
            self.folder(table.url.as_ref().unwrap_or(library)),
            table.password.as_ref().map(|password| self.secret(password)).transpose()?,
        )))
    }

    /// Refuses a source that does not give its connector what that asks for.
    pub(crate) fn check_fit(
        &self,
        name: &SourceName,
        source: &SourceAccess,
        connector: &Connector,
    ) -> Result<(), ConfigError> {
        let (span, table) = &self.sources[name];
        let reached = source.grant.endpoint.as_ref().map(Endpoint::capability);
        for needed in connector.needs().iter().map(String::as_str) {
            let url = |example: &str| {
                let place = table.url.as_ref().map_or(span.clone(), |url| url.span());
                (reached == Some(needed), place, format!("a `url` such as \"{example}\""))
            };
            let key = |is_set: bool, advice: &str| (is_set, span.clone(), advice.to_owned());
            let (is_granted, place, advice) = match needed {
                "sql" => url("postgres://reader@localhost/shop"),
                "http" => url("https://catalog.example.com/api/catalog"),
                "tcp" => url("thrift://metastore.example.com:9083"),
                "files" => {
                    key(table.path.is_some(), "a `path`: the folder or the file that it may read")
                }
                "secrets" => {
                    key(!table.secrets.is_empty(), "`secrets`, such as { token = \"${TOKEN}\" }")
                }
                "iceberg" => key(table.storage.is_some(), "`storage`, such as [\"s3://lake/\"]"),
                _ if ALWAYS_GRANTED.contains(&needed) => continue,
                _ => {
                    let why = format!(
                        "its connector needs `{needed}`, which this Tributary does not offer; a later one may"
                    );
                    return Err(self.error(span.clone(), why));
                }
            };
            if !is_granted {
                return Err(self.error(
                    place,
                    format!("for its connector, the source `{name}` needs {advice}"),
                ));
            }
        }
        connector.check_options(&source.options).map_err(|bad| {
            let key = table.options.keys().find(|key| bad.path.first() == Some(key.get_ref()));
            self.error(key.map_or(span.clone(), |key| key.span()), bad.problem)
        })
    }
}
