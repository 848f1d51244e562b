//! A metadata job's JSON. A count is text, as protobuf writes 64 bits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use tributary_model::{GroupName, Invalid};
use tributary_service::{self as service, ExportJob, ImportJob, Job, JobResult, JobSpec};

use crate::api::wire::{At, Labels, Payload, from_wire, numbered, to_wire, uid};

numbered!(JobType { Import = 1, Export = 2 });
numbered!(SyncMode { Full = 1, Incremental = 2, None = 3 });
numbered!(LogLevel { Debug = 1, Info = 2 });
numbered!(JobState { Queued = 1, Running = 2, Canceling = 3, Canceled = 4, Succeeded = 5, Failed = 6 });

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct MetadataJob {
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) create_time: Option<At>,
    pub(super) update_time: Option<At>,
    pub(super) labels: Labels,
    #[serde(rename = "type")]
    pub(super) kind: Option<JobType>,
    pub(super) import_spec: Option<ImportSpec>,
    pub(super) export_spec: Option<ExportSpec>,
    pub(super) import_result: Option<ImportResult>,
    pub(super) export_result: Option<ExportResult>,
    pub(super) status: JobStatus,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct JobStatus {
    pub(super) state: Option<JobState>,
    pub(super) message: String,
    pub(super) completion_percent: u8,
    pub(super) update_time: Option<At>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ImportSpec {
    /// `gs://A/B/` is the folder `A/B` under the daemon's `jobs_dir`.
    pub(super) source_storage_uri: String,
    pub(super) source_create_time: Option<At>,
    pub(super) scope: ImportScope,
    pub(super) entry_sync_mode: Option<SyncMode>,
    pub(super) aspect_sync_mode: Option<SyncMode>,
    pub(super) log_level: Option<LogLevel>,
    /// Go ahead even if most of the entries in scope would be removed.
    pub(super) allow_mass_delete: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ImportScope {
    pub(super) entry_groups: Vec<GroupName>,
    pub(super) entry_types: Vec<String>,
    pub(super) aspect_types: Vec<String>,
    pub(super) glossaries: Vec<String>,
    pub(super) entry_link_types: Vec<String>,
    /// As `projects/ID`.
    pub(super) referenced_entry_scopes: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ImportResult {
    pub(super) created_entries: String,
    pub(super) updated_entries: String,
    pub(super) deleted_entries: String,
    pub(super) unchanged_entries: String,
    pub(super) recreated_entries: String,
    pub(super) created_entry_links: String,
    pub(super) deleted_entry_links: String,
    pub(super) unchanged_entry_links: String,
    pub(super) update_time: Option<At>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ExportSpec {
    pub(super) scope: ExportScope,
    /// `gs://A/B/` is the folder `A/B` under the daemon's `jobs_dir`.
    pub(super) output_path: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ExportScope {
    pub(super) organization_level: bool,
    /// As `projects/ID`.
    pub(super) projects: Vec<String>,
    pub(super) entry_groups: Vec<GroupName>,
    pub(super) entry_types: Vec<String>,
    pub(super) aspect_types: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ExportResult {
    pub(super) exported_entries: String,
}

const SYNC_MODES: [(SyncMode, service::SyncMode); 3] = [
    (SyncMode::Full, service::SyncMode::Full),
    (SyncMode::Incremental, service::SyncMode::Incremental),
    (SyncMode::None, service::SyncMode::None),
];

/// A job as its operation gives it, with only the fields that Google's message has.
pub(in crate::api) fn payload(job: Job) -> Payload {
    let mut job = MetadataJob::from(job);
    job.import_spec.iter_mut().for_each(|spec| spec.allow_mass_delete = None);
    Payload::Googles("MetadataJob", json!(job))
}

impl From<Job> for MetadataJob {
    fn from(job: Job) -> Self {
        let create_time = Some(At(job.create_time));
        let update_time = Some(At(job.update_time));
        let state = match job.state {
            service::JobState::Queued => JobState::Queued,
            service::JobState::Running => JobState::Running,
            service::JobState::Cancelling => JobState::Canceling,
            service::JobState::Cancelled => JobState::Canceled,
            service::JobState::Succeeded | service::JobState::SucceededInPart => {
                JobState::Succeeded
            }
            service::JobState::Failed => JobState::Failed,
        };
        let mut shown = Self {
            uid: uid(&job.name, create_time),
            name: job.name,
            create_time,
            update_time,
            labels: job.labels,
            status: JobStatus {
                state: Some(state),
                message: job.message,
                completion_percent: if state == JobState::Succeeded { 100 } else { 0 },
                update_time,
            },
            ..Self::default()
        };
        match job.spec {
            JobSpec::Import(spec) => {
                shown.kind = Some(JobType::Import);
                shown.import_spec = Some(spec.into());
            }
            JobSpec::Export(spec) => {
                shown.kind = Some(JobType::Export);
                shown.export_spec = Some(spec.into());
            }
        }
        match job.result {
            Some(JobResult::Imported(counts)) => {
                shown.import_result = Some(ImportResult {
                    created_entries: counts.created_entries.to_string(),
                    updated_entries: counts.updated_entries.to_string(),
                    deleted_entries: counts.deleted_entries.to_string(),
                    unchanged_entries: counts.unchanged_entries.to_string(),
                    recreated_entries: counts.recreated_entries.to_string(),
                    created_entry_links: counts.created_links.to_string(),
                    deleted_entry_links: counts.deleted_links.to_string(),
                    unchanged_entry_links: counts.unchanged_links.to_string(),
                    update_time,
                });
            }
            Some(JobResult::Exported(count)) => {
                shown.export_result = Some(ExportResult { exported_entries: count.to_string() });
            }
            None => {}
        }
        shown
    }
}

impl MetadataJob {
    /// What a request asks for.
    pub(super) fn spec(self) -> Result<JobSpec, Invalid> {
        match (self.kind, self.import_spec, self.export_spec) {
            (None | Some(JobType::Import), Some(spec), None) => Ok(JobSpec::Import(spec.into())),
            (None | Some(JobType::Export), None, Some(spec)) => Ok(JobSpec::Export(spec.into())),
            _ => Err(Invalid::new(
                "a job has the type IMPORT and an `importSpec`, or EXPORT and an `exportSpec`",
            )),
        }
    }
}

impl From<ImportSpec> for ImportJob {
    fn from(spec: ImportSpec) -> Self {
        let scope = spec.scope;
        Self {
            source_uri: spec.source_storage_uri,
            source_create_time: spec.source_create_time.map(|At(time)| time),
            scope: service::ImportJobScope {
                entry_groups: scope.entry_groups,
                entry_types: scope.entry_types,
                aspect_types: scope.aspect_types,
                glossaries: scope.glossaries,
                link_types: scope.entry_link_types,
                referenced_projects: scope.referenced_entry_scopes,
            },
            entry_mode: spec.entry_sync_mode.and_then(|mode| from_wire(&SYNC_MODES, mode)),
            aspect_mode: spec.aspect_sync_mode.and_then(|mode| from_wire(&SYNC_MODES, mode)),
            logs_debug: spec.log_level.map(|level| level == LogLevel::Debug),
            allow_mass_delete: spec.allow_mass_delete,
        }
    }
}

impl From<ImportJob> for ImportSpec {
    fn from(job: ImportJob) -> Self {
        let scope = job.scope;
        Self {
            source_storage_uri: job.source_uri,
            source_create_time: job.source_create_time.map(At),
            scope: ImportScope {
                entry_groups: scope.entry_groups,
                entry_types: scope.entry_types,
                aspect_types: scope.aspect_types,
                glossaries: scope.glossaries,
                entry_link_types: scope.link_types,
                referenced_entry_scopes: scope.referenced_projects,
            },
            entry_sync_mode: job.entry_mode.and_then(|mode| to_wire(&SYNC_MODES, mode)),
            aspect_sync_mode: job.aspect_mode.and_then(|mode| to_wire(&SYNC_MODES, mode)),
            log_level: job
                .logs_debug
                .map(|debug| if debug { LogLevel::Debug } else { LogLevel::Info }),
            allow_mass_delete: job.allow_mass_delete,
        }
    }
}

impl From<ExportSpec> for ExportJob {
    fn from(ExportSpec { scope, output_path }: ExportSpec) -> Self {
        Self {
            output_uri: output_path,
            is_of_everything: scope.organization_level,
            projects: scope.projects,
            entry_groups: scope.entry_groups,
            entry_types: scope.entry_types,
            aspect_types: scope.aspect_types,
        }
    }
}

impl From<ExportJob> for ExportSpec {
    fn from(job: ExportJob) -> Self {
        let scope = ExportScope {
            organization_level: job.is_of_everything,
            projects: job.projects,
            entry_groups: job.entry_groups,
            entry_types: job.entry_types,
            aspect_types: job.aspect_types,
        };
        Self { scope, output_path: job.output_uri }
    }
}
