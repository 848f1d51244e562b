//! Metadata jobs: imports and exports that a daemon runs on its own files.

mod folder;
mod spec;
mod work;

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Catalog, Document, Permission, Rights, Verb};
use tributary_model::{Cause, GroupName, Home, limits};

pub use spec::{ExportJob, ImportCounts, ImportJob, ImportJobScope, JobResult, JobSpec, SyncMode};
use work::Work;

use crate::daemon::{Daemon, JobState, Task};
use crate::error::{Error, Result};
use crate::names::{Labels, id_of, id_or_new, resource_name};
use crate::operations::Operation;
use crate::service::Service;

const JOBS: &str = "metadataJobs";

/// A metadata job.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// Its full name.
    pub name: String,
    /// When it was made.
    pub create_time: Timestamp,
    /// When its state last changed.
    pub update_time: Timestamp,
    /// Its labels.
    pub labels: Labels,
    /// What it does.
    pub spec: JobSpec,
    /// How it stands.
    pub state: JobState,
    /// Why it failed, or what else there is to say of its end.
    pub message: String,
    /// What it did, once it has succeeded.
    pub result: Option<JobResult>,
    creator: String,
    operation: String,
    /// The groups that it touches; with none, any.
    groups: Vec<GroupName>,
    /// Set when it ends.
    expires: Option<Timestamp>,
}

impl Document for Job {
    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Job {
    fn has_ended(&self) -> bool {
        self.expires.is_some()
    }

    /// Its message may name entries, so others see it only if they may read all that it touches.
    fn is_open_to(&self, user: &str, rights: &Rights) -> bool {
        match &self.groups[..] {
            _ if self.creator == user => true,
            [] => rights.may_anywhere(Permission::Entries(Verb::Get)),
            groups => groups.iter().all(|group| rights.sees_group(group)),
        }
    }

    /// Stores a new state. The job's operation ends in the same transaction as the job.
    fn save(&mut self, task: &Task, state: JobState, message: String) -> Result<()> {
        let now = Timestamp::now();
        self.state = state;
        self.message = message;
        self.update_time = now;
        self.expires = (state != JobState::Running).then(|| task.daemon.job_expiry(now));
        let job = self.clone();
        Ok(task.catalog.edit_documents(&self.creator, move |documents| {
            documents.update(&job.name, &job)?;
            let end = |expires| Operation::end(documents, &job.operation, now, expires);
            job.expires.map_or(Ok(()), end)
        })?)
    }

    fn run(mut self, task: &Task, work: Work, catalog: &Catalog) -> Result<()> {
        let cancel = &task.control.cancel;
        self.save(task, JobState::Running, String::new())?;
        let (state, message) = match work.run(catalog, &self.creator, id_of(&self.name), cancel) {
            Ok((result, message)) => {
                self.result = Some(result);
                (JobState::Succeeded, message)
            }
            Err(error) => JobState::after_error(&error, cancel),
        };
        tracing::info!(job = task.name, user = self.creator, ?state, "a metadata job ended");
        self.save(task, state, message)
    }
}

impl Service {
    /// Queues a job, and gives it with its operation. Without an id, it is given one.
    pub fn create_job(
        &self,
        home: &Home,
        id: &str,
        labels: Labels,
        spec: JobSpec,
    ) -> Result<(Job, Operation)> {
        let name = resource_name(home, JOBS, &id_or_new(id, "metadata-job"))?;
        self.rights()?.require(Permission::MetadataJobs(Verb::Create), &name)?;
        limits::labels(&labels)?;
        let work = Work::plan(self, &spec)?;
        let task = self.daemon()?.new_task(&name)?;
        let mut operation = Operation::begin(&self.user, "create", &name);
        let job = Job {
            name: name.clone(),
            create_time: operation.create_time,
            update_time: operation.create_time,
            labels,
            spec,
            state: JobState::Queued,
            message: String::new(),
            result: None,
            creator: self.user.clone(),
            operation: operation.name.clone(),
            groups: work.groups(),
            expires: None,
        };
        let (new_job, new_operation) = (job.clone(), operation.clone());
        let catalog = self.catalog()?;
        catalog.edit_documents(&self.user, move |documents| {
            documents.create(&new_job.name, &new_job)?;
            documents.create(&new_operation.name, &new_operation)
        })?;
        if self.is_rehearsal {
            operation.end_time = Some(Timestamp::now());
        } else {
            // The work has the user's rights, and outlasts their request's deadline.
            let catalog = catalog.waiting_within(None).fenced_by(&task.lease);
            let job = job.clone();
            task.spawn(name, move |task| job.run(task, work, &catalog));
        }
        Ok((job, operation))
    }

    /// The jobs of a project (`projects/ID`) that the user may see.
    pub fn jobs(&self, project: &str) -> Result<Vec<Job>> {
        let reader = self.read()?;
        reader.rights().require(Permission::MetadataJobs(Verb::List), &project)?;
        let mut all: Vec<Job> = reader.documents(JOBS, project)?;
        all.retain(|job| job.is_open_to(&self.user, reader.rights()));
        all.into_iter().map(|job| self.with_live_state(job)).collect()
    }

    /// One job.
    pub fn job(&self, name: &str) -> Result<Job> {
        self.with_live_state(self.find_job(name, Verb::Get)?)
    }

    /// The job that an operation stands for. Whoever may see the operation may see that.
    pub fn job_of(&self, operation: &Operation) -> Result<Option<Job>> {
        let job = self.read()?.document::<Job>(&operation.target)?;
        Ok(job.filter(|job| job.operation == operation.name))
    }

    /// Asks a job to stop.
    pub fn cancel_job(&self, name: &str) -> Result<()> {
        let job = self.find_job(name, Verb::Cancel)?;
        self.daemon()?.cancel_job(name, job.has_ended(), &self.user)
    }

    fn find_job(&self, name: &str, verb: Verb) -> Result<Job> {
        let reader = self.read()?;
        reader.rights().require(Permission::MetadataJobs(verb), &name)?;
        let job = reader.document::<Job>(name)?;
        let job = job.filter(|job| job.is_open_to(&self.user, reader.rights()));
        job.ok_or_else(|| Error::missing(name))
    }

    fn with_live_state(&self, mut job: Job) -> Result<Job> {
        let daemon = self.daemon()?;
        if !job.has_ended() && daemon.task_progress(&job.name).is_some_and(|it| it.is_cancelling) {
            job.state = JobState::Cancelling;
        }
        Ok(job)
    }
}

/// Ends the jobs that a daemon died in the middle of.
pub(crate) fn fail_abandoned(daemon: &Arc<Daemon>) -> Result<()> {
    daemon.each_abandoned(
        JOBS,
        |job: &Job| (!job.has_ended()).then_some(&*job.name),
        |task, mut job| job.save(task, JobState::Failed, Cause::Shutdown.to_string()),
    )
}
