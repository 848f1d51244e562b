//! How sources and their runs stand, and starting and cancelling a run without waiting for it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tributary_catalog::{Permission, Reader, RunReport, Verb};
use tributary_ingest::Removals;
use tributary_model::{GroupName, SourceName};

use super::RUN;
use crate::daemon::SyncProgress;
use crate::error::{Error, ErrorKind, Result};
use crate::service::Service;
use crate::sources::SyncOrder;

const READ: Permission = Permission::Sources(Verb::Get);
const POLL: Duration = Duration::from_millis(20);
/// How long a refusal waits to learn the number of the run that is in its way.
const NUMBER_PATIENCE: Duration = Duration::from_secs(2);

/// How a source stands to the configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceState {
    /// It runs without being named.
    Enabled,
    /// It runs only when it is named.
    Disabled,
    /// The catalog has it, and the configuration no longer does.
    Orphaned,
}

/// A source of a daemon.
pub struct SourceStatus {
    /// Its resource name.
    pub name: String,
    /// The group that holds its entries.
    pub entry_group: GroupName,
    /// How it stands to the configuration.
    pub state: SourceState,
    /// Its schedule, as it was written.
    pub schedule: Option<String>,
    /// When that next syncs it.
    pub next_run_time: Option<Timestamp>,
    /// Its latest run.
    pub last_run: Option<SourceRun>,
    /// When its last run ended that succeeded, in whole or in part.
    pub last_good_run_time: Option<Timestamp>,
}

/// One run of a source.
pub struct SourceRun {
    /// Its resource name.
    pub name: String,
    /// Its report.
    pub report: RunReport,
    /// How far it has come, while it is under way.
    pub progress: Option<SyncProgress>,
}

/// The configuration's files can't be used, and the daemon goes on with an earlier reading.
pub struct ConfigurationProblem {
    /// The error may quote the files, so only an admin is told it.
    pub error: Option<String>,
}

impl SourceState {
    /// `enabled`, `disabled` or `orphaned`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Enabled => "enabled",
            Self::Disabled => "disabled",
            Self::Orphaned => "orphaned",
        }
    }
}

/// The resource name of the source whose entries a group holds.
pub fn source_resource(group: &GroupName) -> String {
    format!("{}/sources/{}", group.home(), group.short())
}

/// These methods name a source by its group, which also says in which project it is meant.
impl Service {
    /// How a source stands to the configuration.
    pub fn source_state(&self, source: &SourceName) -> SourceState {
        match self.config.is_enabled(source) {
            Some(true) => SourceState::Enabled,
            Some(false) => SourceState::Disabled,
            None => SourceState::Orphaned,
        }
    }

    /// The sources that the user may read, of those whose resource names are wanted.
    pub fn sources(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<SourceStatus>> {
        let reader = self.read()?;
        let mut names: BTreeSet<SourceName> =
            self.whole_catalog()?.read()?.source_names().collect();
        names.extend(self.config.source_names().cloned());
        let mut found = Vec::new();
        for source in names {
            let Some(group) = self.current_group(&reader, &source) else { continue };
            if is_wanted(&source_resource(&group)) && reader.rights().may(READ, &group) {
                found.push(self.status(&reader, &source, group)?);
            }
        }
        Ok(found)
    }

    /// One source.
    pub fn source(&self, group: &GroupName) -> Result<SourceStatus> {
        let reader = self.read()?;
        let source = self.require_source(&reader, group, READ)?;
        self.status(&reader, &source, group.clone())
    }

    /// Up to `limit` of a source's runs from before the one with this number, newest first.
    pub fn runs(
        &self,
        group: &GroupName,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<SourceRun>> {
        let reader = self.read()?;
        let source = self.require_source(&reader, group, READ)?;
        self.runs_in(&reader, &source, group, before, limit)
    }

    /// One run of a source.
    pub fn run(&self, group: &GroupName, number: i64) -> Result<SourceRun> {
        self.find_run(group, number, READ)
    }

    /// A run once it has ended, or as it is after `patience`.
    pub fn wait_for_run(
        &self,
        group: &GroupName,
        number: i64,
        patience: Duration,
    ) -> Result<SourceRun> {
        let began = Instant::now();
        while self.run(group, number)?.progress.is_some() && began.elapsed() < patience {
            std::thread::sleep(POLL);
        }
        // It may have ended between the reading of its report and of its progress.
        self.run(group, number)
    }

    /// Whether [`Self::start_run`] would be allowed.
    pub fn may_start_run(&self, reader: &Reader, group: &GroupName) -> bool {
        self.allow_start(reader, group).is_ok()
    }

    /// Has the daemon sync a source, and gives the run as it begins.
    pub fn start_run(
        &self,
        group: &GroupName,
        full: bool,
        removals: Removals,
    ) -> Result<SourceRun> {
        let daemon = self.daemon()?;
        let source = self.allow_start(&self.read()?, group)?;
        let catalog = self.catalog()?;
        let _waiting = catalog.count_as_waiting()?;
        let started_by = Some(self.user.clone());
        let order = SyncOrder { full, removals, started_by, ..SyncOrder::default() };
        let other = match daemon.start_sync(&self.config, &source, order) {
            Ok(sync) => {
                let number = sync.run.wait().clone()?;
                let report = daemon.catalog.read()?.run(number)?;
                let report = self.read()?.shown_run(report);
                return Ok(self.with_progress(group, report));
            }
            Err(other) => other,
        };
        let began = Instant::now();
        while other.run.get().is_none() && began.elapsed() < NUMBER_PATIENCE {
            std::thread::sleep(POLL);
        }
        let why = match other.run.get().cloned().transpose()? {
            Some(number) => format!("{}/runs/{number} is under way", source_resource(group)),
            None => format!("a sync of `{source}` is about to begin"),
        };
        Err(Error::new(ErrorKind::Stale, why))
    }

    /// Asks a run to stop. One that is not under way is refused.
    pub fn cancel_run(&self, group: &GroupName, number: i64) -> Result<()> {
        let run = self.find_run(group, number, RUN)?;
        if !self.daemon()?.cancel_sync(&run.report, &self.user)? {
            return Err(Error::conflict("the daemon is not running it"));
        }
        Ok(())
    }

    /// What is wrong with the configuration's files, if the daemon has refused them.
    pub fn configuration_problem(&self, reader: &Reader) -> Option<ConfigurationProblem> {
        let error = crate::mutex::lock(&self.daemon.as_ref()?.configuration_error).clone()?;
        let is_admin = reader.rights().may_anywhere(Permission::Catalog(Verb::Administer));
        Some(ConfigurationProblem { error: is_admin.then_some(error) })
    }

    fn allow_start(&self, reader: &Reader, group: &GroupName) -> Result<SourceName> {
        let source = self.require_source(reader, group, RUN)?;
        if self.source_state(&source) == SourceState::Orphaned {
            let why = format!("the configuration no longer has the source `{source}`");
            return Err(Error::conflict(why));
        }
        self.refuse_if_pushed(&source).map(|()| source)
    }

    /// Where the configuration puts a source, or else where the catalog has it.
    fn current_group(&self, reader: &Reader, source: &SourceName) -> Option<GroupName> {
        self.group_of(source).or_else(|| reader.group_of(source).cloned())
    }

    fn require_source(
        &self,
        reader: &Reader,
        group: &GroupName,
        permission: Permission,
    ) -> Result<SourceName> {
        reader.rights().require(permission, group)?;
        let is_there =
            |source: &SourceName| self.current_group(reader, source).as_ref() == Some(group);
        group.source().filter(is_there).ok_or_else(|| Error::missing(&source_resource(group)))
    }

    fn find_run(
        &self,
        group: &GroupName,
        number: i64,
        permission: Permission,
    ) -> Result<SourceRun> {
        let reader = self.read()?;
        let source = self.require_source(&reader, group, permission)?;
        let report = reader.run(number)?;
        if report.source != source {
            return Err(Error::missing(&format!("{}/runs/{number}", source_resource(group))));
        }
        Ok(self.with_progress(group, report))
    }

    fn runs_in(
        &self,
        reader: &Reader,
        source: &SourceName,
        group: &GroupName,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<SourceRun>> {
        if reader.group_of(source).is_none() {
            return Ok(Vec::new());
        }
        let reports = reader.runs(Some(source), before, limit)?;
        Ok(reports.into_iter().map(|report| self.with_progress(group, report)).collect())
    }

    fn with_progress(&self, group: &GroupName, report: RunReport) -> SourceRun {
        SourceRun {
            name: format!("{}/runs/{}", source_resource(group), report.id),
            progress: self.daemon.as_ref().and_then(|daemon| daemon.sync_progress(&report)),
            report,
        }
    }

    fn status(
        &self,
        reader: &Reader,
        source: &SourceName,
        group: GroupName,
    ) -> Result<SourceStatus> {
        let current = self.daemon()?.current();
        let settings = current.settings.sources.get(source);
        let schedule = settings.and_then(|settings| settings.schedule.as_ref());
        let state = self.source_state(source);
        let due = match schedule.filter(|_| state == SourceState::Enabled) {
            Some(schedule) => schedule.sync_due(reader, source)?,
            None => None,
        };
        let last_run = self.runs_in(reader, source, &group, None, 1)?.pop();
        let last_good = if last_run.is_some() { reader.last_good_run(source)? } else { None };
        Ok(SourceStatus {
            name: source_resource(&group),
            entry_group: group,
            state,
            schedule: schedule.map(ToString::to_string),
            next_run_time: due.map(|due| due.max(Timestamp::now())),
            last_run,
            last_good_run_time: last_good.and_then(|run| run.end_time),
        })
    }
}
