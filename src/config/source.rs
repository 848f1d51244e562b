//! One source's settings, as the values that a run needs.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use jiff::{Span, SpanRelativeTo};
use secrecy::SecretString;
use serde_json::Value;
use tributary_model::{Filter, GroupName, SourceName};
use tributary_plugins::{BUNDLED, Connector, Endpoint, Grant, Limits, TlsSettings};

use super::file::SourceTable;
use super::setting::{Setting, Syntax};
use super::{Config, ConfigError, Unusable};

const LONGEST_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum ConnectorRef {
    Bundled(&'static [u8]),
    File(PathBuf),
}

pub(crate) struct Source {
    pub(crate) connector: ConnectorRef,
    pub(crate) grant: Grant,
    pub(crate) options: Value,
}

impl Config {
    pub(crate) fn group(&self, name: &SourceName) -> Result<GroupName, Unusable> {
        let (span, table) = &self.sources[name];
        let part =
            |own: &Option<Setting>, shared: &Option<Setting>, check: fn(&str) -> Result<(), _>| {
                self.optional(if own.is_some() { own } else { shared }, |text| {
                    check(text).map(|()| text.to_owned())
                })
            };
        let project = part(&table.project, &self.catalog.project, GroupName::check_project)?;
        let location = part(&table.location, &self.catalog.location, GroupName::check_location)?;
        let group = GroupName::of_source(
            project.as_deref().unwrap_or("local"),
            location.as_deref().unwrap_or("global"),
            name,
        );
        Ok(group.map_err(|why| self.error(span.clone(), why))?)
    }

    pub(crate) fn source(&self, name: &SourceName) -> Result<Source, Unusable> {
        let (span, table) = &self.sources[name];
        let connector = self.optional(&table.connector, |text| self.connector(text))?;
        let connector = connector.ok_or_else(|| {
            self.error(
                span.clone(),
                format!("the source `{name}` needs a `connector`, such as \"sql\""),
            )
        })?;
        let (filter, limits) = (self.filter(table)?, self.limits(table)?);
        let mut options = serde_json::Map::new();
        for (key, value) in &table.options {
            options.insert(key.get_ref().clone(), self.option(value, &key.span())?);
        }
        Ok(Source {
            connector,
            grant: Grant { endpoint: self.endpoint(table)?, filter, limits },
            options: options.into(),
        })
    }

    /// Refuses a source that does not give its connector what that asks for.
    pub(crate) fn check_fit(
        &self,
        name: &SourceName,
        source: &Source,
        connector: &Connector,
    ) -> Result<(), ConfigError> {
        let (span, table) = &self.sources[name];
        if connector.needs("sql") && source.grant.endpoint.is_none() {
            return Err(self.error(span.clone(), format!("the source `{name}` needs a `url`, such as \"postgres://reader@localhost/shop\"")));
        }
        connector.check_options(&source.options).map_err(|bad| {
            let key = table.options.keys().find(|key| bad.path.first() == Some(key.get_ref()));
            self.error(key.map_or(span.clone(), |key| key.span()), bad.problem)
        })
    }

    fn connector(&self, text: &str) -> Result<ConnectorRef, String> {
        if let Some((_, wasm)) = BUNDLED.iter().find(|(name, _)| *name == text) {
            return Ok(ConnectorRef::Bundled(wasm));
        }
        if text.contains(['/', '\\', '.']) {
            return Ok(ConnectorRef::File(self.folder.join(text)));
        }
        let bundled: Vec<String> = BUNDLED.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        Err(format!(
            "unknown connector `{text}`; use {}, or the path of a .wasm file",
            bundled.join(" or ")
        ))
    }

    fn endpoint(&self, table: &SourceTable) -> Result<Option<Endpoint>, Unusable> {
        let Some(url) = &table.url else { return Ok(None) };
        let tls = &table.tls;
        let tls = TlsSettings {
            mode: self.optional(&tls.mode, str::parse)?,
            ca: self.file(&tls.ca)?,
            cert: self.file(&tls.cert)?,
            key: self.file(&tls.key)?,
        };
        let parse = |password| {
            self.value(url, Syntax::Url, |url| {
                Endpoint::parse(url, &self.folder, password, tls.clone())
            })
        };
        // A mistake in the URL is reported even where the password is not at hand.
        parse(None)?;
        let password = table
            .password
            .as_ref()
            .map(|password| self.expand(password.get_ref(), password.span(), Syntax::Text));
        parse(password.transpose()?.map(SecretString::from)).map(Some)
    }

    fn filter(&self, table: &SourceTable) -> Result<Filter, Unusable> {
        let mut filter = Filter::default();
        for glob in table.include.iter().flatten() {
            self.value(glob, Syntax::Text, |glob| filter.include(glob))?;
        }
        for glob in table.exclude.iter().flatten() {
            self.value(glob, Syntax::Text, |glob| filter.exclude(glob))?;
        }
        Ok(filter)
    }

    fn limits(&self, SourceTable { limits, .. }: &SourceTable) -> Result<Limits, Unusable> {
        let usual = Limits::default();
        Ok(Limits {
            memory: self.optional(&limits.memory, memory)?.unwrap_or(usual.memory),
            timeout: self.optional(&limits.timeout, duration)?.unwrap_or(usual.timeout),
            connect_timeout: self
                .optional(&limits.connect_timeout, duration)?
                .unwrap_or(usual.connect_timeout),
            query_timeout: self
                .optional(&limits.query_timeout, duration)?
                .unwrap_or(usual.query_timeout),
        })
    }

    fn option(
        &self,
        value: &toml::Value,
        span: &std::ops::Range<usize>,
    ) -> Result<Value, Unusable> {
        Ok(match value {
            toml::Value::String(text) => self.expand(text, span.clone(), Syntax::Text)?.into(),
            toml::Value::Integer(number) => (*number).into(),
            toml::Value::Float(number) => (*number).into(),
            toml::Value::Boolean(flag) => (*flag).into(),
            toml::Value::Datetime(time) => time.to_string().into(),
            toml::Value::Array(items) => {
                items.iter().map(|item| self.option(item, span)).collect::<Result<_, _>>()?
            }
            toml::Value::Table(table) => table
                .iter()
                .map(|(key, item)| Ok((key, self.option(item, span)?)))
                .collect::<Result<_, Unusable>>()?,
        })
    }
}

fn memory(text: &str) -> Result<u64, &'static str> {
    let size = text.trim().parse::<ByteSize>().ok().filter(|size| *size >= ByteSize::mib(1));
    size.map(|size| size.0).ok_or("expected a size of at least 1MiB, such as \"256MiB\"")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parse = || {
        let span: Span = text.trim().to_lowercase().parse().ok()?;
        Duration::try_from(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?).ok()
    };
    parse()
        .filter(|time| !time.is_zero() && *time <= LONGEST_LIMIT)
        .ok_or("expected a time such as \"30s\", \"15m\" or \"1h\", up to 365 days")
}
