//! A scan's jobs. Their results are documents of their own, which nothing indexes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Catalog, Document, Found, Permission, Reader};
use tributary_model::Cause;
use tributary_scan::Scope;

use super::Kept;
use super::results::{DocumentationResult, ProfileResult};
use super::wire::{DataScanJob, ExecutionStatus, Results, ScanJobState};
use crate::ScanOrder;
use crate::api::lists::Listed;
use crate::api::wire::{At, new_id};
use crate::daemon::{Daemon, Task};
use crate::http::{Code, Result, Status};

impl Listed for DataScanJob {
    const FIELD: &str = "dataScanJobs";
    const FILTERS: &[&str] = &["state", "createTime", "startTime", "endTime"];
}

/// A job, or its results. It has no expiry until the job ends.
#[derive(Clone, Serialize, Deserialize)]
struct Expiring<T>(T, Option<Timestamp>);

impl<T: Clone + Send + Serialize + serde::de::DeserializeOwned + 'static> Document for Expiring<T> {
    fn expires(&self) -> Option<Timestamp> {
        self.1
    }
}

pub(super) fn all(daemon: &Daemon, reader: &Reader, scan: &str) -> Result<Vec<DataScanJob>> {
    Ok(reader
        .documents("jobs", &format!("{scan}/"))?
        .into_iter()
        .map(|Expiring(job, _)| shown(daemon, job))
        .collect())
}

pub(super) fn find(daemon: &Daemon, reader: &Reader, name: &str) -> Result<DataScanJob> {
    reader
        .document(name)?
        .map(|Expiring(job, _)| shown(daemon, job))
        .ok_or_else(|| Status::missing(name))
}

/// What a job of a scan found, as far as that may still be shown.
pub(super) fn results(reader: &Reader, scan: &Kept, job: &str) -> Result<Results> {
    let stored = reader.document(&format!("{job}/results/all"))?;
    let mut results: Results = stored.map(|Expiring(results, _)| results).unwrap_or_default();
    if let Some(profile) = &mut results.data_profile_result {
        let table = scan.entry.as_ref().and_then(|table| reader.live_entry(table).ok());
        profile.withhold_values(table.as_ref());
    }
    Ok(results)
}

fn shown(daemon: &Daemon, mut job: DataScanJob) -> DataScanJob {
    if let Some(task) = job.end_time.is_none().then(|| daemon.standing(&job.name)).flatten() {
        job.completion_percent = Some(task.percent);
        job.state = if task.is_cancelling { Some(ScanJobState::Canceling) } else { job.state };
    }
    job
}

/// Queues a job of a scan, for someone or for its schedule.
pub(super) fn start(
    daemon: &Arc<Daemon>,
    scan: Kept,
    started_by: Option<String>,
) -> Result<DataScanJob> {
    let (uid, jobs) = (new_id(), format!("{}/jobs/", scan.scan.name));
    let job = DataScanJob {
        name: format!("{jobs}{uid}"),
        uid,
        create_time: Some(At::now()),
        state: Some(ScanJobState::Pending),
        started_by,
        kind: scan.scan.kind,
        spec: scan.scan.spec.clone(),
        ..DataScanJob::default()
    };
    let (task, mut own) = (daemon.task(&job.name)?, job.clone());
    let new = Expiring(job.clone(), None);
    daemon.catalog.keep("", &job.name, |_| Ok(Some(new)))?;
    note(&task.catalog, &job, None)?;
    task.spawn(scan.group.to_string(), move |task| {
        (own.state, own.start_time) = (Some(ScanJobState::Running), Some(At::now()));
        save(task, &own, None)?;
        let outcome = work(task, &scan, &mut own);
        let (state, message) = match (&outcome, task.shared.cancel.cause()) {
            (Ok(_), _) if own.partial_failure_message.is_some() => {
                (ScanJobState::SucceededWithErrors, String::new())
            }
            (Ok(_), _) => (ScanJobState::Succeeded, own.message),
            (Err(_), Some(cause @ Cause::Person(_))) => {
                (ScanJobState::Cancelled, cause.to_string())
            }
            (Err(_), Some(cause)) => (ScanJobState::Failed, cause.to_string()),
            (Err(status), None) => (ScanJobState::Failed, status.clone().discreet().message),
        };
        tracing::info!(job = task.name, state = ?state, "a scan ended");
        save(
            task,
            &DataScanJob { state: Some(state), message, end_time: Some(At::now()), ..own },
            outcome.ok(),
        )
    });
    Ok(job)
}

fn work(task: &Task, scan: &Kept, job: &mut DataScanJob) -> Result<Results> {
    let (catalog, shared, scope) = (&task.catalog, task.shared.clone(), job.spec.scope());
    if job.started_by.is_none() {
        allow_schedule(&task.daemon, scan)?;
    }
    job.spec.check_columns(&catalog.read()?, scan.entry.as_ref())?;
    let target = scan.target();
    let order = ScanOrder {
        publisher: job
            .spec
            .publishes()
            .then(|| job.started_by.clone().unwrap_or_else(|| scan.editor.clone())),
        scope: scope.clone(),
        cancel: shared.cancel.clone(),
        progress: Arc::new(move |_, done, all| {
            shared.percent.store((100 * done / all.max(1)) as u8, Ordering::Relaxed)
        }),
    };
    let report = task.daemon.setup().scan(catalog, &target, order).map_err(Status::precondition)?;
    let (reader, warnings) = (catalog.read()?, report.warnings.join("\n"));
    let entry =
        if let Found::Entry(name, _) = &target { Some(reader.live_entry(name)?) } else { None };
    let table = entry.filter(|entry| reader.types().is_table(&entry.entry_type));
    *if report.partial {
        job.partial_failure_message.insert(String::new())
    } else {
        &mut job.message
    } = warnings.clone();
    let Scope::Profile(_) = scope else {
        let result =
            DocumentationResult::new(report, table.map(|table| table.name.to_string()), &scope);
        return Ok(Results { data_documentation_result: Some(result), ..Results::default() });
    };
    match report.profile.zip(table) {
        Some((profile, table)) => Ok(Results {
            data_profile_result: Some(ProfileResult::new(&profile, &table, job.spec.publishes())),
            ..Results::default()
        }),
        None if report.partial => {
            job.partial_failure_message = None;
            Err(Status::precondition(warnings))
        }
        None => Err(Status::precondition(
            "there is no profile: its source must allow sampling, with `insights.sample_rows`, and for a view `insights.sample_views`",
        )),
    }
}

/// A schedule does only what its last editor still may.
fn allow_schedule(daemon: &Daemon, scan: &Kept) -> Result<()> {
    let principals = daemon.setup().principals();
    if principals.is_empty() {
        return Ok(());
    }
    let editor = principals.into_iter().find(|one| one.caller.name == scan.editor);
    let editor = editor.ok_or_else(|| {
        Status::precondition(format!(
            "`{}`, who last changed the scan, is no principal",
            scan.editor
        ))
    })?;
    let rights = daemon.catalog.acting_as(Arc::new(editor.caller)).rights()?;
    rights.require(Permission("entries", "get"), &scan.group)?;
    Ok(scan.allow_settings(&rights, "run")?)
}

/// Does nothing if the scan has been deleted meanwhile.
fn save(
    Task { daemon, catalog, .. }: &Task,
    job: &DataScanJob,
    results: Option<Results>,
) -> Result<()> {
    let expires = job.end_time.map(|end| end.plus(daemon.setup().settings().retention.jobs));
    let has_results = results.is_some();
    if let Some(results) = results.filter(|_| {
        daemon.catalog.read().is_ok_and(|reader| find(daemon, &reader, &job.name).is_ok())
    }) {
        catalog.keep("", &format!("{}/results/all", job.name), move |_| {
            Ok(Some(Expiring(results, expires)))
        })?;
    }
    note(catalog, job, has_results.then(|| job.name.clone()))?;
    let new = Expiring(job.clone(), expires);
    catalog.keep("", &job.name, |old| Ok(old.map(|_| new)))?;
    Ok(())
}

/// Tells a job's scan of it.
fn note(catalog: &Catalog, job: &DataScanJob, with_results: Option<String>) -> Result<()> {
    let status = ExecutionStatus {
        latest_job_create_time: job.create_time,
        latest_job_start_time: job.start_time,
        latest_job_end_time: job.end_time,
    };
    let edit = move |Quietly(mut kept): Quietly| {
        kept.expires = kept
            .scan
            .time_to_live()
            .ok()
            .flatten()
            .zip(status.latest_job_end_time)
            .map(|(time, end)| end.plus(time));
        kept.latest_results = with_results.or(kept.latest_results);
        kept.scan.execution_status = Some(status);
        Quietly(kept)
    };
    catalog
        .keep("", job.name.rsplitn(3, '/').last().unwrap_or_default(), |kept| Ok(kept.map(edit)))?;
    Ok(())
}

/// A scan, for a write that the change log leaves out.
#[derive(Clone, Serialize, Deserialize)]
struct Quietly(Kept);

impl Document for Quietly {
    fn expires(&self) -> Option<Timestamp> {
        self.0.expires
    }
}

pub(crate) fn fail_abandoned(daemon: &Arc<Daemon>) -> Result<()> {
    let is_open = |job: &Expiring<DataScanJob>| job.0.end_time.is_none();
    let all = daemon.catalog.read()?.documents("jobs", "")?;
    for task in all.into_iter().filter(is_open).filter_map(|job| daemon.task(&job.0.name).ok()) {
        // It may have ended just before its name was free.
        let Some(Expiring(job, _)) = daemon.catalog.read()?.document(&task.name)?.filter(is_open)
        else {
            continue;
        };
        let (state, message) = (Some(ScanJobState::Failed), Cause::Shutdown.to_string());
        save(&task, &DataScanJob { state, message, end_time: Some(At::now()), ..job }, None)?;
    }
    Ok(())
}

/// Starts the scans whose cron lines have come round, and says when the next does.
pub(crate) fn run_due(daemon: &Arc<Daemon>) -> Result<Option<Timestamp>> {
    // Or two daemons would both find one due.
    let Some(_lease) = daemon.catalog.lease("scans")? else { return Ok(Some(Timestamp::now())) };
    let (mut next, all) = (Vec::new(), daemon.catalog.read()?.documents::<Kept>("dataScans", "")?);
    for kept in all {
        let Ok(Some(schedule)) = kept.scan.schedule() else { continue };
        let status = kept.scan.execution_status.as_ref();
        let times =
            [status.and_then(|status| status.latest_job_create_time), kept.scan.update_time];
        let last = times
            .into_iter()
            .flatten()
            .filter_map(|At(time)| tributary_catalog::unless_future(time))
            .max();
        match last.map_or(Some(Timestamp::UNIX_EPOCH), |last| schedule.next_after(last)) {
            Some(due) if due <= Timestamp::now() => {
                next.extend(schedule.next_after(Timestamp::now()));
                if daemon.tasks_under(&format!("{}/", kept.scan.name))?.is_empty() {
                    start(daemon, kept, None).map(drop).or_else(|status| {
                        if status.code == Code::Internal { Err(status) } else { Ok(()) }
                    })?;
                }
            }
            later => next.extend(later),
        }
    }
    Ok(next.into_iter().min())
}
