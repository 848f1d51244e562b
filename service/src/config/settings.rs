//! The settings of a daemon, as plain values.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use tributary_catalog::{Caller, Location};
use tributary_model::{GroupName, SourceName};

use crate::receiver::FeedSettings;
use crate::schedule::Schedule;

/// The settings that a daemon reads once, when it starts.
#[derive(Clone, PartialEq)]
pub struct StartSettings {
    pub(crate) store: Location,
    /// Where the API and the console are served.
    pub listen: SocketAddr,
    /// Where Arrow Flight is served, if it is.
    pub flight: Option<SocketAddr>,
    /// Whether each line of the log is JSON.
    pub logs_json: bool,
    /// The least that is logged.
    pub log_level: tracing::Level,
}

/// The settings that a daemon takes up again at each reload.
#[derive(Debug, Clone)]
pub(crate) struct DaemonSettings {
    /// Disabled sources too.
    pub(crate) sources: BTreeMap<SourceName, SourceSettings>,
    /// The declared feeds, by their full names. Of a webhook's URL they have only the origin.
    pub(crate) feeds: BTreeMap<String, FeedSettings>,
    /// How many syncs run at once; and, besides those, how many scans and jobs.
    pub(crate) concurrency: usize,
    pub(crate) tls: Option<TlsFiles>,
    /// The folder that metadata jobs read and write under.
    pub(crate) jobs_dir: Option<PathBuf>,
    pub(crate) limits: RequestLimits,
    pub(crate) retention: Retention,
}

#[derive(Debug, Clone)]
pub(crate) struct SourceSettings {
    pub(crate) group: GroupName,
    /// When it is synced without anyone asking. A disabled source keeps its schedule, which is not followed.
    pub(crate) schedule: Option<Schedule>,
    pub(crate) is_enabled: bool,
    /// When its insights are published from fresh evidence.
    pub(crate) insights: Option<Schedule>,
}

/// A certificate chain and its private key, as PEM.
#[derive(Debug, Clone)]
pub(crate) struct TlsFiles {
    pub(crate) cert: PathBuf,
    pub(crate) key: PathBuf,
}

/// The limits on requests to a daemon.
#[derive(Debug, Clone, Copy)]
pub struct RequestLimits {
    /// The bytes of a body.
    pub body: usize,
    /// How many are handled at once; and, besides those, how many writes wait for the store.
    pub requests: usize,
    /// The time to send a body, and then to answer.
    pub timeout: Duration,
}

impl Default for RequestLimits {
    fn default() -> Self {
        Self { body: 16 << 20, requests: 256, timeout: Duration::from_secs(60) }
    }
}

/// How long things are kept. `None` is for ever.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Retention {
    /// The reports of syncs.
    pub(crate) runs: Option<Duration>,
    /// Entries that are gone from their source.
    pub(crate) removed_entries: Option<Duration>,
    /// What jobs were last seen to read and write, and jobs that send nothing more.
    pub(crate) lineage: Option<Duration>,
    /// The change log.
    pub(crate) changes: Option<Duration>,
    /// How much longer than that a change is kept for a feed that has yet to deliver it.
    pub(crate) undelivered: Option<Duration>,
    /// Operations, metadata jobs, and scans' jobs with their results.
    pub(crate) jobs: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        let days = |count: u64| Duration::from_hours(24 * count);
        Self {
            runs: Some(days(90)),
            removed_entries: Some(days(90)),
            lineage: None,
            changes: Some(days(365)),
            undelivered: Some(days(30)),
            jobs: days(7),
        }
    }
}

/// Someone who may call the daemon.
pub(crate) struct Principal {
    pub(crate) caller: Caller,
    /// Their token, or why they have none.
    pub(crate) token: Result<SecretString, String>,
}
