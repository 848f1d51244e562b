//! Metadata jobs: their methods, and their life from queued to ended.

mod folder;
mod wire;
mod work;

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_catalog::{Document, Error, Permission, Reader, Rights};
use tributary_model::{Cause, GroupName};

use super::lists::{ListQuery, Listed};
use super::names::check_about;
use super::operations::{Operation, Payload};
use super::wire::{At, uid};
use crate::daemon::{Daemon, Task};
use crate::http::{Call, NoBody, Result, Routes, Status};
use wire::{JobState, JobStatus, MetadataJob};
use work::Work;

pub(super) fn add(routes: &mut Routes) {
    routes.add("CreateMetadataJob", "POST L/metadataJobs", create);
    routes.add("ListMetadataJobs", "GET L/metadataJobs", |call, query: ListQuery, _: NoBody| {
        let reader = call.catalog.read()?;
        reader.rights().require(Permission("metadataJobs", "list"), &call.head(2))?;
        let all = reader.documents::<Kept>("metadataJobs", call.head(2))?.into_iter();
        query.list(
            call,
            all.filter(|one| call.lists(&one.job.name) && one.is_open_to(call, reader.rights()))
                .map(|one| one.shown(call)),
        )
    });
    routes.add(
        "GetMetadataJob",
        "GET L/metadataJobs/{metadataJob}",
        |call, _: NoBody, _: NoBody| Ok(find(call, &call.catalog.read()?, "get")?.shown(call)),
    );
    routes.add(
        "CancelMetadataJob",
        "POST L/metadataJobs/{metadataJob}:cancel",
        |call, _: NoBody, _: NoBody| {
            let kept = find(call, &call.catalog.read()?, "cancel")?;
            let is_under_way =
                kept.expires.is_none() && call.daemon.cancel_task(&call.name, &call.user)?;
            if is_under_way {
                Ok(NoBody {})
            } else {
                Err(Status::precondition("the job has ended"))
            }
        },
    );
}

impl Listed for MetadataJob {
    const FIELD: &str = "metadataJobs";
    const FILTERS: &[&str] =
        &["name", "labels", "type", "status.state", "createTime", "updateTime"];
}

#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    job: MetadataJob,
    creator: String,
    operation: String,
    /// The groups that it touches; with none, any.
    groups: Vec<GroupName>,
    /// Set when it ends.
    expires: Option<Timestamp>,
}

impl Document for Kept {
    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Kept {
    /// Its messages name entries.
    fn is_open_to(&self, call: &Call, rights: &Rights) -> bool {
        let sees_all = self.groups.iter().all(|group| rights.sees_group(group));
        self.creator == call.user
            || if self.groups.is_empty() {
                rights.may_anywhere(Permission("entries", "get"))
            } else {
                sees_all
            }
    }

    fn shown(mut self, call: &Call) -> MetadataJob {
        if self.expires.is_none()
            && call.daemon.standing(&self.job.name).is_some_and(|task| task.is_cancelling)
        {
            self.job.status.state = Some(JobState::Canceling);
        }
        self.job
    }

    fn save(
        &mut self,
        Task { daemon, catalog, .. }: &Task,
        state: JobState,
        message: String,
    ) -> Result<()> {
        let (now, has_ended) = (At::now(), state != JobState::Running);
        self.job.status = JobStatus {
            state: Some(state),
            message,
            completion_percent: if state == JobState::Succeeded { 100 } else { 0 },
            update_time: Some(now),
        };
        self.job.update_time = Some(now);
        self.expires = has_ended.then(|| now.plus(daemon.setup().settings().retention.jobs));
        let kept = self.clone();
        catalog.keep(&self.creator, &self.job.name, |_| Ok(Some(kept)))?;
        if has_ended {
            Operation::end(catalog, &self.operation, payload(&self.job), self.expires)
        } else {
            Ok(())
        }
    }
}

fn payload(job: &MetadataJob) -> Payload {
    let mut job = job.clone();
    job.import_spec.iter_mut().for_each(|spec| spec.allow_mass_delete = None);
    Payload::Googles("MetadataJob", json!(job))
}

fn find(call: &Call, reader: &Reader, verb: &'static str) -> Result<Kept> {
    reader.rights().require(Permission("metadataJobs", verb), &call.name)?;
    reader
        .document::<Kept>(&call.name)?
        .filter(|kept| kept.is_open_to(call, reader.rights()))
        .ok_or_else(|| Status::missing(&call.name))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct CreateQuery {
    /// Its id. Without one, it is given one.
    metadata_job_id: String,
    /// Check the request, and run nothing.
    validate_only: bool,
}

fn create(call: &Call, query: CreateQuery, given: MetadataJob) -> Result<Operation> {
    let (name, now) = (call.new_name(&query.metadata_job_id, "metadata-job")?, Some(At::now()));
    call.catalog.rights()?.require(Permission("metadataJobs", "create"), &name)?;
    check_about(["", ""], &given.labels)?;
    let status =
        JobStatus { state: Some(JobState::Queued), update_time: now, ..JobStatus::default() };
    let mut job = MetadataJob {
        uid: uid(&name, now),
        name: name.clone(),
        create_time: now,
        update_time: now,
        status,
        import_result: None,
        export_result: None,
        ..given
    };
    let work = Work::plan(call, &mut job)?;
    let (task, operation) = (call.daemon.task(&name)?, Operation::new(call, "create", &name));
    let kept = Kept {
        job,
        creator: call.user.clone(),
        operation: operation.name.clone(),
        groups: work.groups(),
        expires: None,
    };
    let new = kept.clone();
    call.catalog.rehearsing(query.validate_only).keep(&call.user, &name, move |old| match old {
        Some(_) => Err(Error::AlreadyExists(format!("{} already exists", new.job.name))),
        None => Ok(Some(new)),
    })?;
    if query.validate_only {
        return Operation::done(call, "create", &name, payload(&kept.job), true);
    }
    let (operation, catalog) = (operation.keep(call)?, call.catalog.under(&task.lease));
    task.spawn(name, move |task| run(task, kept, work, &catalog));
    Ok(operation)
}

fn run(
    task: &Task,
    mut kept: Kept,
    work: Work,
    catalog: &tributary_catalog::Catalog,
) -> Result<()> {
    let cancel = &task.shared.cancel;
    kept.save(task, JobState::Running, String::new())?;
    let (state, message) =
        match (work.run(catalog, &kept.creator, cancel, &mut kept.job), cancel.cause()) {
            (Ok(message), _) => (JobState::Succeeded, message),
            (Err(_), Some(cause @ Cause::Person(_))) => (JobState::Canceled, cause.to_string()),
            (Err(_), Some(cause)) => (JobState::Failed, cause.to_string()),
            (Err(status), None) => (JobState::Failed, status.discreet().message),
        };
    tracing::info!(job = task.name, user = kept.creator, state = ?state, "a metadata job ended");
    kept.save(task, state, message)
}

pub(super) fn fail_abandoned(daemon: &Arc<Daemon>) -> Result<()> {
    let is_open = |kept: &Kept| kept.expires.is_none();
    let all = daemon.catalog.read()?.documents("metadataJobs", "")?;
    for task in all.into_iter().filter(is_open).filter_map(|kept| daemon.task(&kept.job.name).ok())
    {
        // It may have ended just before its name was free.
        let Some(mut kept) = daemon.catalog.read()?.document(&task.name)?.filter(is_open) else {
            continue;
        };
        kept.save(&task, JobState::Failed, Cause::Shutdown.to_string())?;
    }
    Ok(())
}
