//! One source's settings, as the values that a run needs.

use std::time::Duration;

use bytesize::ByteSize;
use jiff::{Span, SpanRelativeTo};
use serde_json::Value;
use tributary_model::{Filter, GroupName, SourceName};
use tributary_plugins::{Grant, Limits};

use super::file::SourceTable;
use super::setting::Syntax;
use super::{Config, Unusable};

const LONGEST_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// What a source's connector is given.
#[derive(Clone)]
pub struct SourceAccess {
    /// What it may reach.
    pub grant: Grant,
    /// The source's `options`.
    pub options: Value,
}

impl Config {
    pub(crate) fn group(&self, name: &SourceName) -> Result<GroupName, Unusable> {
        let (_, table) = &self.sources[name];
        Ok(GroupName::of_source(self.home_with(&table.project, &table.location)?, name))
    }

    pub(crate) fn source(&self, name: &SourceName) -> Result<SourceAccess, Unusable> {
        let (_, table) = &self.sources[name];
        let filter = self.filter(name)?;
        let limits = self.limits(table)?;
        let mut options = serde_json::Map::new();
        for (key, value) in &table.options {
            options.insert(key.get_ref().clone(), self.option(value, &key.span())?);
        }
        let allow_hosts =
            self.each(table.allow_hosts.as_deref().unwrap_or_default(), str::parse)?;
        let grant = Grant {
            endpoint: self.endpoint(table)?,
            allow_hosts,
            secrets: self.secrets(&table.secrets)?,
            path: self.file(&table.path)?,
            filter,
            limits,
            ..Grant::default()
        };
        Ok(SourceAccess { grant, options: options.into() })
    }

    pub(crate) fn filter(&self, name: &SourceName) -> Result<Filter, Unusable> {
        let (_, table) = &self.sources[name];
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
            request_timeout: self
                .optional(&limits.request_timeout, duration)?
                .unwrap_or(usual.request_timeout),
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

/// Any time but none.
pub(super) fn any_duration(text: &str) -> Option<Duration> {
    let span: Span = text.trim().to_lowercase().parse().ok()?;
    Duration::try_from(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?)
        .ok()
        .filter(|time| !time.is_zero())
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    any_duration(text)
        .filter(|time| *time <= LONGEST_LIMIT)
        .ok_or("expected a time such as \"30s\", \"15m\" or \"1h\", up to 365 days")
}
