//! A scan's job, from queued to ended.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use jiff::Timestamp;
use tributary_catalog::{Catalog, Documents, Permission, Verb, unless_future};
use tributary_model::Cause;

use super::results::{Documentation, ScanResult, TableProfile};
use super::settings::ScanSpec;
use super::stored::{JOBS, JobTimes, SCANS, Scan, ScanJob, StoredResult, result_name};
use crate::daemon::{Daemon, JobState, Task};
use crate::error::{Error, ErrorKind, Result};
use crate::insights::{self, InsightsOrder};
use crate::names::{new_id, parent_of};
use crate::schedule::later;

/// What a job that did not fail has to show.
struct Findings {
    result: ScanResult,
    is_partial: bool,
    /// A line for each.
    warnings: String,
}

/// Queues a job of a scan, for someone or for its schedule. The job is stored through `catalog`.
pub(super) fn start(
    daemon: &Arc<Daemon>,
    catalog: &Catalog,
    scan: &Scan,
    started_by: Option<&str>,
) -> Result<ScanJob> {
    let job = ScanJob {
        name: format!("{}{}", scan.job_prefix(), new_id()),
        times: JobTimes { create: Timestamp::now(), start: None, end: None },
        state: JobState::Queued,
        message: String::new(),
        started_by: started_by.map(Into::into),
        spec: scan.settings.spec.clone(),
        percent: None,
        expires: None,
    };
    let task = daemon.new_task(&job.name)?;
    let new = job.clone();
    if !catalog.edit_documents("", move |documents| store(documents, &new, None))? {
        return Err(Error::missing(&scan.name));
    }
    let (scan, queued) = (scan.clone(), job.clone());
    task.spawn(scan.group.to_string(), move |task| run(task, &scan, queued));
    Ok(job)
}

fn run(task: &Task, scan: &Scan, mut job: ScanJob) -> Result<()> {
    job.state = JobState::Running;
    job.times.start = Some(Timestamp::now());
    save(task, job.clone(), None)?;
    let (state, message, result) = match work(task, scan, &job) {
        Ok(Findings { result, is_partial, warnings }) => {
            let state = if is_partial { JobState::SucceededInPart } else { JobState::Succeeded };
            (state, warnings, Some(result))
        }
        Err(error) => {
            let (state, message) = JobState::after_error(&error, &task.control.cancel);
            (state, message, None)
        }
    };
    tracing::info!(job = task.name, ?state, "a scan ended");
    end(task, ScanJob { state, message, ..job }, result)
}

fn work(task: &Task, scan: &Scan, job: &ScanJob) -> Result<Findings> {
    let catalog = &task.catalog;
    if job.started_by.is_none() {
        allow_schedule(&task.daemon, scan)?;
    }
    job.spec.check_columns(&catalog.read()?, scan.entry.as_ref())?;
    let control = task.control.clone();
    let publisher = job.started_by.as_ref().unwrap_or(&scan.editor);
    let order = InsightsOrder {
        publisher: job.spec.publishes().then(|| publisher.clone()),
        scope: job.spec.scope(),
        cancel: control.cancel.clone(),
        progress: Arc::new(move |_, done, all| {
            control.percent.store((100 * done / all.max(1)) as u8, Ordering::Relaxed)
        }),
    };
    let report = insights::scan(&task.daemon.current().config, catalog, &scan.target(), order)?;
    let reader = catalog.read()?;
    let entry = scan.entry.as_ref().map(|name| reader.live_entry(name)).transpose()?;
    let table = entry.filter(|entry| reader.types().is_table(&entry.entry_type));
    let is_partial = report.partial;
    let warnings = report.warnings.join("\n");
    let result = match &job.spec {
        ScanSpec::Documentation(_) => {
            let table = table.map(|table| table.name);
            ScanResult::Documentation(Documentation::new(report, table, &job.spec.scope()))
        }
        ScanSpec::Profile(spec) => match report.profile.zip(table) {
            Some((profile, table)) => {
                ScanResult::Profile(TableProfile::new(&profile, &table, spec.publishes))
            }
            None if is_partial => return Err(Error::conflict(warnings)),
            None => {
                return Err(Error::conflict(
                    "there is no profile: its source must allow sampling, with `insights.sample_rows`, and for a view `insights.sample_views`",
                ));
            }
        },
    };
    Ok(Findings { result, is_partial, warnings })
}

/// A schedule does only what its last editor still may.
fn allow_schedule(daemon: &Daemon, scan: &Scan) -> Result<()> {
    let (principals, _) = daemon.current().config.principals();
    if principals.is_empty() {
        return Ok(());
    }
    let Some(editor) = principals.into_iter().find(|one| one.caller.name == scan.editor) else {
        let why = format!("`{}`, who last changed the scan, is no principal", scan.editor);
        return Err(Error::conflict(why));
    };
    let rights = daemon.catalog.acting_as(Arc::new(editor.caller)).rights()?;
    rights.require(Permission::Entries(Verb::Get), &scan.group)?;
    scan.require_with_settings(&rights, Verb::Run)
}

fn end(task: &Task, mut job: ScanJob, result: Option<ScanResult>) -> Result<()> {
    let now = Timestamp::now();
    job.times.end = Some(now);
    job.expires = Some(task.daemon.job_expiry(now));
    save(task, job, result)
}

/// Does nothing if the job has been deleted with its scan meanwhile.
fn save(task: &Task, job: ScanJob, result: Option<ScanResult>) -> Result<()> {
    task.catalog.edit_documents("", move |documents| {
        Ok(documents.get::<ScanJob>(&job.name)?.is_some() && store(documents, &job, result)?)
    })?;
    Ok(())
}

/// Stores a job and its result, and notes them in its scan. Says whether there is such a scan.
fn store(
    documents: &Documents<'_>,
    job: &ScanJob,
    result: Option<ScanResult>,
) -> Result<bool, tributary_catalog::Error> {
    let Some(mut scan) = documents.get::<Scan>(parent_of(&job.name))? else { return Ok(false) };
    documents.save_quietly(&job.name, job)?;
    if let Some(result) = result {
        let stored = StoredResult { result, expires: job.expires };
        documents.save_quietly(&result_name(&job.name), &stored)?;
        scan.latest_result = Some(job.name.clone());
    }
    scan.latest_job = Some(job.times);
    scan.expires =
        job.times.end.zip(scan.settings.trigger.time_to_live()).map(|(end, time)| later(end, time));
    documents.save_quietly(&scan.name, &scan).map(|()| true)
}

/// Ends the jobs that a daemon died in the middle of.
pub(crate) fn fail_abandoned(daemon: &Arc<Daemon>) -> Result<()> {
    daemon.each_abandoned(
        JOBS,
        |job: &ScanJob| job.times.end.is_none().then_some(&*job.name),
        |task, job| {
            let message = Cause::Shutdown.to_string();
            end(task, ScanJob { state: JobState::Failed, message, ..job }, None)
        },
    )
}

/// Starts the scans whose cron lines have come round, and says when the next does.
pub(crate) fn start_due(daemon: &Arc<Daemon>) -> Result<Option<Timestamp>> {
    // Or two daemons would both find one due.
    let Some(_lease) = daemon.catalog.lease("scans")? else { return Ok(Some(Timestamp::now())) };
    let all: Vec<Scan> = daemon.catalog.read()?.documents(SCANS, "")?;
    let mut next = Vec::new();
    for scan in all {
        let Ok(Some(schedule)) = scan.settings.trigger.schedule() else { continue };
        let times = scan.latest_job.map(|job| job.create).into_iter().chain([scan.update_time]);
        let now = Timestamp::now();
        let due = schedule.due_after(times.filter_map(unless_future).max());
        if due.is_none_or(|due| due > now) {
            next.extend(due);
            continue;
        }
        next.extend(schedule.next_after(now));
        // A time at which the last job still runs, or there is no room for another, is passed over.
        if daemon.tasks_under(&scan.job_prefix())?.is_empty()
            && let Err(error) = start(daemon, &daemon.catalog, &scan, None)
            && error.kind() == ErrorKind::Internal
        {
            return Err(error);
        }
    }
    Ok(next.into_iter().min())
}
