//! What the daemon needs of a configuration.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use secrecy::SecretString;
use tributary_catalog::{Caller, Catalog, Error, Found, Permission, Rights, RunReport};
use tributary_ingest::{Observer, Push, Removals, Run};
use tributary_model::{Cancel, GroupName, Home, SourceName, Stopped};
use tributary_scan::{Progress, Report, Scope};

use crate::{Courier, DeclaredFeed, FeedTarget, Schedule, Session, lock};

/// One reading of the configuration, and the work that depends on it.
pub trait Setup: Send + Sync {
    /// Its settings.
    fn settings(&self) -> &Settings;

    /// Who may call, with their tokens as they are now.
    fn principals(&self) -> Vec<Principal>;

    /// Differs once any of its files has changed.
    fn fingerprint(&self) -> u64;

    /// Reads it again.
    fn reload(&self) -> Result<Arc<dyn Setup>, String>;

    /// Makes the groups, types and glossaries as it declares them.
    fn apply(&self, catalog: &Catalog) -> Result<(), String>;

    /// Syncs one of its sources. This fails only if no run could be stored.
    fn sync(
        &self,
        catalog: &Catalog,
        source: &SourceName,
        order: SyncOrder,
        observer: Box<dyn Observer>,
    ) -> Result<RunReport, Error>;

    /// Works out insights from fresh evidence.
    fn scan(&self, catalog: &Catalog, target: &Found, order: ScanOrder) -> Result<Report, String>;

    /// Redoes the published insights that are outdated, if any are.
    fn refresh(
        &self,
        catalog: &Catalog,
        group: &GroupName,
        cancel: &Cancel,
    ) -> Result<Option<Report>, String>;

    /// The way to the receiver of the `declared` feed of this name; or else, if the configuration
    /// allows it, to a `target` that someone asks for.
    fn courier(&self, declared: Option<&str>, target: &FeedTarget) -> Result<Courier, Error>;

    /// Runs a command line for a caller, and gives its exit status.
    fn command(&self, session: Session) -> u8;
}

/// How the daemon behaves.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Where things live that don't say otherwise.
    pub home: Home,
    /// The sources, disabled ones too.
    pub sources: BTreeMap<SourceName, SourceSettings>,
    /// The feeds, by their full names.
    pub feeds: BTreeMap<String, DeclaredFeed>,
    /// How many syncs run at once; and, besides those, how many scans and jobs.
    pub concurrency: usize,
    /// The certificate to serve with.
    pub tls: Option<TlsFiles>,
    /// The folder that metadata jobs read and write under.
    pub jobs_dir: Option<PathBuf>,
    /// The limits on requests.
    pub limits: Limits,
    /// How long things are kept.
    pub retention: Retention,
}

impl Settings {
    /// A source's group, if someone with these rights may push to it, or else sync it.
    pub fn require_turn(
        &self,
        rights: &Rights,
        name: &SourceName,
        pushes: bool,
    ) -> Result<&GroupName, Error> {
        let permission = Permission("sources", if pushes { "push" } else { "run" });
        let Some(source) = self.sources.get(name) else {
            rights.require_anywhere(permission)?;
            return Err(Error::NotFound(format!("there is no source `{name}`")));
        };
        rights.require(permission, &source.group)?;
        Pushed::check(name, source.is_pushed, pushes).map(|()| &source.group)
    }
}

/// When a source runs.
#[derive(Debug, Clone)]
pub struct SourceSettings {
    /// Its group.
    pub group: GroupName,
    /// Whether it runs without being named.
    pub enabled: bool,
    /// Whether another process feeds it, in place of a connector.
    pub is_pushed: bool,
    /// When it is synced. Without one, only when someone asks.
    pub schedule: Option<Schedule>,
    /// When its insights are published from fresh evidence.
    pub insights: Option<Schedule>,
}

/// A certificate chain and its private key, as PEM.
#[derive(Debug, Clone)]
pub struct TlsFiles {
    /// The chain.
    pub cert: PathBuf,
    /// The key.
    pub key: PathBuf,
}

/// The limits on requests.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The bytes of a body.
    pub body: usize,
    /// How many are handled at once.
    pub requests: usize,
    /// The time to send a body, and then to answer.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { body: 16 << 20, requests: 256, timeout: Duration::from_secs(60) }
    }
}

/// How long things are kept. `None` is for ever.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// The reports of syncs.
    pub runs: Option<Duration>,
    /// Entries that are gone from their source.
    pub removed_entries: Option<Duration>,
    /// The change log.
    pub changes: Option<Duration>,
    /// Operations, metadata jobs, and scans' jobs with their results.
    pub jobs: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        let days = |count: u64| Duration::from_hours(24 * count);
        Self {
            runs: Some(days(90)),
            removed_entries: Some(days(90)),
            changes: Some(days(365)),
            jobs: days(7),
        }
    }
}

/// Someone who may call.
pub struct Principal {
    /// Who they are.
    pub caller: Caller,
    /// Their token, or why they have none.
    pub token: Result<SecretString, String>,
}

/// How to sync.
#[derive(Debug, Clone, Default)]
pub struct SyncOrder {
    /// Whether to drop saved state, and check every entry again.
    pub full: bool,
    /// What it may remove past the guard against mass deletion.
    pub removals: Removals,
    /// Who asked the daemon for it.
    pub started_by: Option<String>,
    /// What a source without a connector is to take.
    pub pushed: Option<Pushed>,
    /// The source's last run, or 0, if it is not to be synced when there has been a later one.
    pub after_run: Option<i64>,
    /// Stops it.
    pub cancel: Cancel,
}

/// A whole push, or why it broke off. Either makes a run.
#[derive(Debug, Clone)]
pub struct Pushed(Arc<Mutex<Result<Push, Stopped>>>);

impl From<Result<Push, Stopped>> for Pushed {
    fn from(push: Result<Push, Stopped>) -> Self {
        Self(Arc::new(Mutex::new(push)))
    }
}

impl Pushed {
    /// Reports it to a run, as a connector would.
    pub fn report(&self, run: &mut Run) -> Result<(), String> {
        match &*lock(&self.0) {
            Ok(push) => push.report(run).map_err(|Stopped(why)| why),
            Err(Stopped(why)) => Err(why.clone()),
        }
    }

    /// Refuses a push to a source that has a connector, and a sync of one that has none.
    pub fn check(source: &SourceName, is_pushed: bool, pushes: bool) -> Result<(), Error> {
        Err(Error::Conflict(match (is_pushed, pushes) {
            (false, true) => format!(
                "the source `{source}` has a connector; only one with `connector = \"push\"` takes a push"
            ),
            (true, false) => format!(
                "the source `{source}` has no connector to run; push to it with `tributary import --source {source}`, or through Flight"
            ),
            _ => return Ok(()),
        }))
    }
}

/// How to scan.
pub struct ScanOrder {
    /// On whose behalf the results are published, if they are.
    pub publisher: Option<String>,
    /// What to work out.
    pub scope: Scope,
    /// Is told of each step.
    pub progress: Progress,
    /// Stops it.
    pub cancel: Cancel,
}

impl ScanOrder {
    /// Everything, with nobody watching.
    pub fn new(publisher: Option<String>, cancel: Cancel) -> Self {
        Self { publisher, scope: Scope::Everything, progress: Arc::new(|_, _, _| {}), cancel }
    }
}
