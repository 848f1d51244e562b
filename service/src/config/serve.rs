//! `[serve]`, `[retention]`, `[principals.*]`, and the sources' schedules.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;
use toml::Spanned;
use tracing::Level;
use tributary_catalog::Caller;
use tributary_model::SourceName;

use super::setting::{Setting, Syntax};
use super::settings::{
    DaemonSettings, Principal, RequestLimits, Retention, SourceSettings, StartSettings, TlsFiles,
};
use super::source::{any_duration, duration};
use super::{Config, Unusable};
use crate::schedule::{BadCron, Schedule};

const SHORTEST_TOKEN: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [serve]")]
pub(super) struct ServeTable {
    listen: Option<Setting>,
    flight: Option<Setting>,
    pub(super) feeds: super::feeds::SharedTable,
    tls: Option<CertificateTable>,
    jobs_dir: Option<Setting>,
    concurrency: Option<Spanned<i64>>,
    log: LogTable,
    limits: LimitsTable,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { cert = \"cert.pem\", key = \"key.pem\" }"
)]
struct CertificateTable {
    cert: Setting,
    key: Setting,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { format = \"json\", level = \"info\" }")]
struct LogTable {
    format: Option<Setting>,
    level: Option<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { body = \"16MiB\", timeout = \"60s\" }")]
struct LimitsTable {
    body: Option<Setting>,
    requests: Option<Spanned<i64>>,
    timeout: Option<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [retention]")]
pub(super) struct RetentionTable {
    runs: Option<Setting>,
    removed_entries: Option<Setting>,
    lineage: Option<Setting>,
    changes: Option<Setting>,
    undelivered: Option<Setting>,
    jobs: Option<Setting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `token`, such as [principals.ops]")]
pub(super) struct PrincipalTable {
    token: Setting,
    #[serde(default)]
    roles: Vec<Setting>,
    #[serde(default)]
    groups: Vec<Setting>,
}

impl Config {
    /// The settings that a daemon reads once, when it starts.
    pub fn start_settings(&self) -> crate::error::Result<StartSettings> {
        Ok(self.read_start_settings()?)
    }

    fn read_start_settings(&self) -> Result<StartSettings, Unusable> {
        let ServeTable { listen, flight, log, .. } = &self.files[0].serve;
        let is_json = |text: &str| {
            ["text", "json"]
                .contains(&text)
                .then_some(text == "json")
                .ok_or("expected \"text\" or \"json\"")
        };
        let level = |text: &str| {
            text.parse().map_err(|_| "expected \"error\", \"warn\", \"info\" or \"debug\"")
        };
        Ok(StartSettings {
            store: self.store()?,
            listen: self
                .optional(listen, listen_address)?
                .unwrap_or((Ipv4Addr::LOCALHOST, 8080).into()),
            flight: self.optional(flight, listen_address)?,
            logs_json: self.optional(&log.format, is_json)?.unwrap_or(false),
            log_level: self.optional(&log.level, level)?.unwrap_or(Level::INFO),
        })
    }

    pub(crate) fn schedule(&self, name: &SourceName) -> Result<Option<Schedule>, Unusable> {
        self.optional(&self.sources[name].1.schedule, schedule)
    }

    pub(crate) fn daemon_settings(&self) -> Result<DaemonSettings, Unusable> {
        let ServeTable { tls, jobs_dir, concurrency, limits, .. } = &self.files[0].serve;
        let usual = RequestLimits::default();
        self.home()?;
        let source = |name: &SourceName| {
            let settings = SourceSettings {
                insights: self.insights_schedule(name)?,
                group: self.group(name)?,
                is_enabled: self.is_enabled(name) == Some(true),
                schedule: self.schedule(name)?,
            };
            Ok((name.clone(), settings))
        };
        let path =
            |setting: &Setting| self.file(&Some(setting.clone())).map(Option::unwrap_or_default);
        Ok(DaemonSettings {
            sources: self.source_names().map(source).collect::<Result<_, Unusable>>()?,
            feeds: self.feeds()?,
            concurrency: self.within(concurrency, "concurrency", 1..=256)?.unwrap_or(4),
            tls: tls
                .as_ref()
                .map(|tls| {
                    Ok::<_, Unusable>(TlsFiles { cert: path(&tls.cert)?, key: path(&tls.key)? })
                })
                .transpose()?,
            jobs_dir: self.file(jobs_dir)?,
            limits: RequestLimits {
                body: self.optional(&limits.body, body_size)?.unwrap_or(usual.body),
                requests: self
                    .within(&limits.requests, "requests", 1..=500)?
                    .unwrap_or(usual.requests),
                timeout: self.optional(&limits.timeout, duration)?.unwrap_or(usual.timeout),
            },
            retention: self.retention()?,
        })
    }

    fn retention(&self) -> Result<Retention, Unusable> {
        let table = &self.files[0].retention;
        let usual = Retention::default();
        Ok(Retention {
            runs: self.optional(&table.runs, age)?.unwrap_or(usual.runs),
            removed_entries: self
                .optional(&table.removed_entries, age)?
                .unwrap_or(usual.removed_entries),
            lineage: self.optional(&table.lineage, age)?.unwrap_or(usual.lineage),
            changes: self.optional(&table.changes, age)?.unwrap_or(usual.changes),
            undelivered: self.optional(&table.undelivered, age)?.unwrap_or(usual.undelivered),
            jobs: self.optional(&table.jobs, duration)?.unwrap_or(usual.jobs),
        })
    }

    /// Each with all of its settings or, where one can't be had, locked out. Besides them, the first mistake in the file.
    pub(crate) fn principals(&self) -> (Vec<Principal>, Option<super::ConfigError>) {
        let mut all = Vec::<Principal>::new();
        let mut mistake = None;
        for (name, table) in self.files.iter().flat_map(|file| &file.principals) {
            let mut caller =
                Caller { name: name.get_ref().clone(), groups: Vec::new(), roles: Vec::new() };
            let mut read = || {
                if caller.name.is_empty()
                    || caller.name.contains(|c: char| c.is_whitespace() || c.is_control())
                {
                    return Err(self
                        .error(
                            name.span(),
                            "a principal's name is one word, such as ops or \"sam@example.com\"",
                        )
                        .into());
                }
                if all.iter().any(|other| other.caller.name == caller.name) {
                    return Err(self.error(name.span(), "another file has this principal").into());
                }
                caller.roles = self.each(&table.roles, str::parse)?;
                caller.groups =
                    table.groups.iter().map(|group| self.text(group)).collect::<Result<_, _>>()?;
                self.value(&table.token, Syntax::Text, token)
            };
            let token = read().map_err(|why| match why {
                Unusable::Unavailable(why) => why,
                Unusable::Wrong(error) => mistake.get_or_insert(error).to_string(),
            });
            all.push(Principal { caller, token });
        }
        (all, mistake)
    }

    /// Finds the mistakes in what only the daemon uses, and says who would be locked out.
    pub(crate) fn check_serving(&self) -> Result<Vec<String>, super::ConfigError> {
        let (principals, mistake) = self.principals();
        let mut warnings: Vec<String> = principals
            .into_iter()
            .filter_map(|one| {
                Some(format!("`{}` can't sign in: {}", one.caller.name, one.token.err()?))
            })
            .collect();
        let at_start = [
            self.read_start_settings().err(),
            self.daemon_settings().err(),
            mistake.map(Into::into),
        ];
        let at_start =
            at_start.into_iter().flatten().map(|why| ("the daemon can't start".into(), why));
        let feeds = self.feed_problems().into_iter();
        for (what, problem) in
            at_start.chain(feeds.map(|(feed, why)| (format!("{feed} can't deliver"), why)))
        {
            match problem {
                Unusable::Wrong(error) => return Err(error),
                Unusable::Unavailable(why) => warnings.push(format!("{what}: {why}")),
            }
        }
        Ok(warnings)
    }
}

pub(super) fn schedule(text: &str) -> Result<Schedule, String> {
    if let Ok(interval) = duration(text) {
        return Ok(Schedule::every(interval, text));
    }
    Schedule::cron(text).map_err(|why| match why {
        BadCron::Line => {
            "expected an interval such as \"6h\" or \"1d\", or a cron line such as \"30 2 * * *\""
                .into()
        }
        BadCron::Zone(_) => why.to_string(),
    })
}

/// Reads an address to listen on.
pub fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.trim().replacen("localhost", "127.0.0.1", 1).parse().map_err(|_| "expected an address and a port, such as 127.0.0.1:8080, or 0.0.0.0:8080 for every interface")
}

fn token(text: &str) -> Result<secrecy::SecretString, String> {
    let token = text.trim();
    if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!(
            "a token is at least {SHORTEST_TOKEN} letters, digits and signs; `openssl rand -hex 32` makes one"
        ));
    }
    Ok(token.into())
}

fn body_size(text: &str) -> Result<usize, &'static str> {
    let size = text
        .trim()
        .parse::<ByteSize>()
        .ok()
        .filter(|size| (ByteSize::kib(1)..=ByteSize::gib(1)).contains(size));
    size.map(|size| size.0 as usize).ok_or("expected a size from 1KiB to 1GiB, such as \"16MiB\"")
}

fn age(text: &str) -> Result<Option<Duration>, &'static str> {
    if text.trim().eq_ignore_ascii_case("forever") {
        Ok(None)
    } else {
        any_duration(text).map(Some).ok_or("expected a time such as \"90d\", or \"forever\"")
    }
}
