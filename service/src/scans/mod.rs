//! Scans: insights and profiles that are kept as resources, with their jobs and results.

mod jobs;
mod on_request;
mod results;
mod settings;
mod stored;

use std::sync::atomic::Ordering;

use jiff::Timestamp;
use tributary_catalog::{Error as CatalogError, Found, Verb};
use tributary_model::{Home, limits};

pub(crate) use jobs::{fail_abandoned, start_due};
pub use on_request::RequestedInsights;
pub use results::{
    ColumnProfile, Documentation, FoundJoin, JoinedColumns, Lengths, Numbers, ScanResult,
    TableProfile, TopValue,
};
pub use settings::{
    DocumentationPart, DocumentationSpec, ProfileMode, ProfileSpec, ScanSettings, ScanSpec, Trigger,
};
use stored::JOBS;
pub use stored::{JobTimes, Scan, ScanJob};
pub(crate) use stored::{SCANS, StoredResult, follow_rename, visible_scan};

use crate::daemon::JobState;
use crate::error::{Error, Result};
use crate::names::{id_or_new, parent_of, resource_name};
use crate::service::{Service, until_not_stale};

/// In one project and location.
const MOST_SCANS: usize = 1000;

impl Service {
    /// Makes a scan, and starts it if it is to run once. Without an id, it is given one.
    pub fn create_scan(&self, home: &Home, id: &str, settings: ScanSettings) -> Result<Scan> {
        let daemon = self.daemon()?;
        let scan = self.new_scan(home, id, settings)?;
        let new = scan.clone();
        let collection = format!("{home}/{SCANS}/");
        self.catalog()?.edit_documents(&self.user, move |documents| {
            let count = documents.list::<Scan>(SCANS, &collection)?.len() + 1;
            limits::at_most("the location", count, MOST_SCANS, "scans")?;
            documents.create(&new.name, &new)
        })?;
        daemon.scans_changed.store(true, Ordering::Relaxed);
        if scan.settings.trigger.is_once()
            && !self.is_rehearsal
            && let Err(error) = jobs::start(daemon, &daemon.catalog, &scan, Some(&self.user))
        {
            // It could never be run later.
            daemon.catalog.edit_documents(&self.user, move |all| all.delete::<Scan>(&scan.name))?;
            return Err(error);
        }
        Ok(scan)
    }

    fn new_scan(&self, home: &Home, id: &str, settings: ScanSettings) -> Result<Scan> {
        let name = resource_name(home, SCANS, &id_or_new(id, "data-scan"))?;
        settings.check()?;
        let reader = self.read()?;
        let target = settings.find_target(&reader)?;
        let group = target.group().clone();
        // Or a role on one project would reach into another.
        if group.home().project() != home.project() {
            return Err(Error::invalid(format!(
                "a scan lives in its target's project, which is `{}`",
                group.home().project()
            )));
        }
        let now = Timestamp::now();
        let scan = Scan {
            name,
            create_time: now,
            update_time: now,
            settings,
            latest_job: None,
            group,
            entry: if let Found::Entry(entry, _) = target { Some(entry) } else { None },
            editor: self.user.clone(),
            latest_result: None,
            expires: None,
        };
        scan.require_with_settings(reader.rights(), Verb::Create)?;
        scan.settings.spec.check_target(&reader, scan.entry.as_ref())?;
        scan.settings.spec.check_columns(&reader, scan.entry.as_ref())?;
        Ok(scan)
    }

    /// Gives a scan the settings that `edit` makes of it.
    pub fn update_scan(
        &self,
        name: &str,
        edit: impl Fn(&Scan) -> Result<ScanSettings>,
    ) -> Result<Scan> {
        let updated = until_not_stale(|| {
            let reader = self.read()?;
            let old = Scan::find(&reader, name, Verb::Update)?;
            let settings = edit(&old)?;
            settings.check()?;
            settings.check_change_from(&old.settings)?;
            if settings.spec != old.settings.spec {
                settings.spec.check_columns(&reader, old.entry.as_ref())?;
            }
            let wanted = Scan { settings, ..old };
            wanted.require_with_settings(reader.rights(), Verb::Update)?;
            drop(reader);
            self.replace_settings(wanted)
        })?;
        self.daemon()?.scans_changed.store(true, Ordering::Relaxed);
        Ok(updated)
    }

    /// Fails if the stored settings have changed since `wanted` was read. What its jobs have noted
    /// in the scan meanwhile is kept.
    fn replace_settings(&self, wanted: Scan) -> Result<Scan> {
        let editor = self.user.clone();
        Ok(self.catalog()?.edit_documents(&self.user, move |documents| {
            let Scan { name, update_time, settings, .. } = wanted;
            let stored = documents.get::<Scan>(&name)?.filter(|it| it.update_time == update_time);
            let stale = || CatalogError::Stale(format!("{name} was changed meanwhile; try again"));
            let scan = Scan {
                settings,
                editor,
                update_time: Timestamp::now(),
                ..stored.ok_or_else(stale)?
            };
            documents.update(&name, &scan).map(|()| scan)
        })?)
    }

    /// Deletes a scan. If it has jobs, that takes `with_jobs`, and those that run are cancelled.
    pub fn delete_scan(&self, name: &str, with_jobs: bool) -> Result<()> {
        let daemon = self.daemon()?;
        let scan = Scan::find(&self.read()?, name, Verb::Delete)?;
        let prefix = scan.job_prefix();
        self.catalog()?.edit_documents(&self.user, move |documents| {
            if !with_jobs && !documents.list::<ScanJob>(JOBS, &scan.job_prefix())?.is_empty() {
                let why = "the scan has jobs; `force` deletes them with it";
                return Err(CatalogError::Conflict(why.into()));
            }
            documents.delete::<Scan>(&scan.name)
        })?;
        for job in daemon.tasks_under(&prefix)?.keys() {
            daemon.cancel_task(job, &self.user)?;
        }
        Ok(())
    }

    /// The scans of a project (`projects/ID`) that the user may list.
    pub fn scans(&self, project: &str) -> Result<Vec<Scan>> {
        let reader = self.read()?;
        let rights = reader.rights();
        let mut all: Vec<Scan> = reader.documents(SCANS, project)?;
        all.retain(|it| rights.sees_group(&it.group) && it.require(rights, Verb::List).is_ok());
        Ok(all)
    }

    /// One scan.
    pub fn scan(&self, name: &str) -> Result<Scan> {
        Scan::find(&self.read()?, name, Verb::Get)
    }

    /// One scan, with its latest result.
    pub fn scan_with_result(&self, name: &str) -> Result<(Scan, Option<ScanResult>)> {
        let reader = self.read()?;
        let scan = Scan::find(&reader, name, Verb::GetData)?;
        let result = scan.latest_result.as_ref().map(|job| scan.result_of(&reader, job));
        Ok((scan, result.transpose()?.flatten()))
    }

    /// Queues a job of a scan.
    pub fn run_scan(&self, name: &str) -> Result<ScanJob> {
        let reader = self.read()?;
        let scan = Scan::find(&reader, name, Verb::Run)?;
        scan.require_with_settings(reader.rights(), Verb::Run)?;
        drop(reader);
        if scan.settings.trigger.is_once() {
            return Err(Error::conflict("a one-time scan runs only when it is made"));
        }
        jobs::start(self.daemon()?, &self.catalog()?, &scan, Some(&self.user))
    }

    /// The jobs of a scan.
    pub fn scan_jobs(&self, scan: &str) -> Result<Vec<ScanJob>> {
        let reader = self.read()?;
        let all = reader.documents(JOBS, &Scan::find(&reader, scan, Verb::Get)?.job_prefix())?;
        all.into_iter().map(|job| self.with_live_progress(job)).collect()
    }

    /// One job of a scan.
    pub fn scan_job(&self, name: &str) -> Result<ScanJob> {
        self.find_scan_job(name, Verb::Get)
    }

    /// One job of a scan, with its result.
    pub fn scan_job_with_result(&self, name: &str) -> Result<(ScanJob, Option<ScanResult>)> {
        let job = self.find_scan_job(name, Verb::GetData)?;
        let reader = self.read()?;
        let scan = Scan::find(&reader, parent_of(name), Verb::GetData)?;
        Ok((job, scan.result_of(&reader, name)?))
    }

    /// Asks a scan's job to stop.
    pub fn cancel_scan_job(&self, name: &str) -> Result<()> {
        let job = self.find_scan_job(name, Verb::Run)?;
        self.daemon()?.cancel_job(name, job.times.end.is_some(), &self.user)
    }

    fn find_scan_job(&self, name: &str, verb: Verb) -> Result<ScanJob> {
        let reader = self.read()?;
        Scan::find(&reader, parent_of(name), verb)?;
        self.with_live_progress(reader.document(name)?.ok_or_else(|| Error::missing(name))?)
    }

    fn with_live_progress(&self, mut job: ScanJob) -> Result<ScanJob> {
        if job.times.end.is_none()
            && let Some(progress) = self.daemon()?.task_progress(&job.name)
        {
            job.percent = Some(progress.percent);
            if progress.is_cancelling {
                job.state = JobState::Cancelling;
            }
        }
        Ok(job)
    }
}
