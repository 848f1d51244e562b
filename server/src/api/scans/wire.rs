//! The JSON of a scan and of its jobs.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_model::Invalid;
use tributary_service::{self as service, DocumentationPart, JobState, ScanResult, ScanSpec};

use super::results::{DocumentationResult, ProfileResult};
use crate::api::wire::{At, Labels, from_wire, numbered, to_wire, uid};
use crate::http::NoBody;

numbered!(ScanType { DataProfile = 2, DataDocumentation = 4 });
numbered!(ScanState { Active = 1 });
numbered!(ScanView { Basic = 1, Full = 10 });
numbered!(ProfileMode { Standard = 1, Lightweight = 2 });
numbered!(GenerationScope { All = 1, TableAndColumnDescriptions = 2, SqlQueries = 3 });
numbered!(ScanJobState { Running = 1, Canceling = 2, Cancelled = 3, Succeeded = 4, Failed = 5, Pending = 7, SucceededWithErrors = 8 });

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DataScan {
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) display_name: String,
    pub(super) description: String,
    pub(super) labels: Labels,
    pub(super) state: Option<ScanState>,
    pub(super) create_time: Option<At>,
    pub(super) update_time: Option<At>,
    pub(super) data: DataSource,
    pub(super) execution_spec: ExecutionSpec,
    pub(super) execution_status: Option<ExecutionStatus>,
    #[serde(rename = "type")]
    pub(super) kind: Option<ScanType>,
    #[serde(flatten)]
    pub(super) spec: Spec,
    #[serde(flatten)]
    pub(super) results: Results,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DataSource {
    /// The full name of a table, a namespace or a source's group; or a name such as `shop.orders`.
    pub(super) resource: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ExecutionSpec {
    pub(super) trigger: Trigger,
}

/// One of the three; on demand, by default.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Trigger {
    pub(super) on_demand: Option<NoBody>,
    pub(super) schedule: Option<CronTrigger>,
    pub(super) one_time: Option<OneTime>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct CronTrigger {
    /// In UTC, unless it starts with `CRON_TZ=ZONE`.
    pub(super) cron: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct OneTime {
    /// When the scan is deleted, as in `3600s`; after a day, by default.
    pub(super) ttl_after_scan_completion: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ExecutionStatus {
    pub(super) latest_job_create_time: Option<At>,
    pub(super) latest_job_start_time: Option<At>,
    pub(super) latest_job_end_time: Option<At>,
}

/// One of the two.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Spec {
    pub(super) data_profile_spec: Option<ProfileSpec>,
    pub(super) data_documentation_spec: Option<DocumentationSpec>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ProfileSpec {
    /// It lowers the source's `sample_rows`, and never raises it.
    pub(super) sampling_percent: f64,
    pub(super) include_fields: Option<SelectedFields>,
    pub(super) exclude_fields: Option<SelectedFields>,
    pub(super) catalog_publishing_enabled: bool,
    /// LIGHTWEIGHT reads at most 1,000 rows.
    pub(super) mode: Option<ProfileMode>,
    /// Not supported: the connector writes the query.
    pub(super) row_filter: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct SelectedFields {
    pub(super) field_names: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DocumentationSpec {
    pub(super) catalog_publishing_enabled: bool,
    pub(super) generation_scopes: Vec<GenerationScope>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Results {
    pub(super) data_profile_result: Option<ProfileResult>,
    pub(super) data_documentation_result: Option<DocumentationResult>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DataScanJob {
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) create_time: Option<At>,
    pub(super) start_time: Option<At>,
    pub(super) end_time: Option<At>,
    pub(super) state: Option<ScanJobState>,
    pub(super) message: String,
    pub(super) partial_failure_message: Option<String>,
    /// How far its present stage has come, while it runs.
    pub(super) completion_percent: Option<u8>,
    /// Who ran it, unless its schedule did.
    pub(super) started_by: Option<String>,
    #[serde(rename = "type")]
    pub(super) kind: Option<ScanType>,
    #[serde(flatten)]
    pub(super) spec: Spec,
    #[serde(flatten)]
    pub(super) results: Results,
}

impl DataScan {
    /// Without its spec and its result.
    pub(super) fn basic(scan: service::Scan) -> Self {
        Self { spec: Spec::default(), ..Self::full(scan, None) }
    }

    pub(super) fn full(scan: service::Scan, result: Option<ScanResult>) -> Self {
        let settings = scan.settings;
        let create_time = Some(At(scan.create_time));
        Self {
            uid: uid(&scan.name, create_time),
            name: scan.name,
            display_name: settings.display_name,
            description: settings.description,
            labels: settings.labels,
            state: Some(ScanState::Active),
            create_time,
            update_time: Some(At(scan.update_time)),
            data: DataSource { resource: settings.resource },
            execution_spec: ExecutionSpec { trigger: settings.trigger.into() },
            execution_status: scan.latest_job.map(|times| ExecutionStatus {
                latest_job_create_time: Some(At(times.create)),
                latest_job_start_time: times.start.map(At),
                latest_job_end_time: times.end.map(At),
            }),
            kind: Some(ScanType::of(&settings.spec)),
            spec: settings.spec.into(),
            results: result.map(Results::from).unwrap_or_default(),
        }
    }

    /// The settings that a request gives.
    pub(super) fn settings(self) -> Result<service::ScanSettings, Invalid> {
        let spec = self.spec.read()?;
        if self.kind.is_some_and(|given| given != ScanType::of(&spec)) {
            return Err(Invalid::new("its spec is not of its `type`, which never changes"));
        }
        Ok(service::ScanSettings {
            display_name: self.display_name,
            description: self.description,
            labels: self.labels,
            resource: self.data.resource,
            trigger: self.execution_spec.trigger.read()?,
            spec,
        })
    }
}

impl DataScanJob {
    /// Without its spec and its result.
    pub(super) fn basic(job: service::ScanJob) -> Self {
        Self { spec: Spec::default(), ..Self::full(job, None) }
    }

    pub(super) fn full(job: service::ScanJob, result: Option<ScanResult>) -> Self {
        let state = match job.state {
            JobState::Queued => ScanJobState::Pending,
            JobState::Running => ScanJobState::Running,
            JobState::Cancelling => ScanJobState::Canceling,
            JobState::Cancelled => ScanJobState::Cancelled,
            JobState::Succeeded => ScanJobState::Succeeded,
            JobState::SucceededInPart => ScanJobState::SucceededWithErrors,
            JobState::Failed => ScanJobState::Failed,
        };
        let (message, partial_failure_message) = match job.state {
            JobState::SucceededInPart => (String::new(), Some(job.message)),
            _ => (job.message, None),
        };
        Self {
            uid: job.name.rsplit('/').next().unwrap_or_default().into(),
            name: job.name,
            create_time: Some(At(job.times.create)),
            start_time: job.times.start.map(At),
            end_time: job.times.end.map(At),
            state: Some(state),
            message,
            partial_failure_message,
            completion_percent: job.percent,
            started_by: job.started_by,
            kind: Some(ScanType::of(&job.spec)),
            spec: job.spec.into(),
            results: result.map(Results::from).unwrap_or_default(),
        }
    }
}

impl ScanType {
    fn of(spec: &ScanSpec) -> Self {
        match spec {
            ScanSpec::Profile(_) => Self::DataProfile,
            ScanSpec::Documentation(_) => Self::DataDocumentation,
        }
    }
}

impl From<service::Trigger> for Trigger {
    fn from(trigger: service::Trigger) -> Self {
        let mut shown = Self::default();
        match trigger {
            service::Trigger::OnDemand => shown.on_demand = Some(NoBody {}),
            service::Trigger::Cron(cron) => shown.schedule = Some(CronTrigger { cron }),
            service::Trigger::Once(time) => {
                let ttl_after_scan_completion = time.map(|time| format!("{}s", time.as_secs_f64()));
                shown.one_time = Some(OneTime { ttl_after_scan_completion });
            }
        }
        shown
    }
}

impl Trigger {
    fn read(self) -> Result<service::Trigger, Invalid> {
        let seconds = |text: String| {
            let seconds = text.strip_suffix('s').and_then(|number| number.parse().ok());
            seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or_else(|| {
                Invalid::new("`ttlAfterScanCompletion` is a time in seconds, such as \"3600s\"")
            })
        };
        match (self.on_demand, self.schedule, self.one_time) {
            (_, None, None) => Ok(service::Trigger::OnDemand),
            (None, Some(CronTrigger { cron }), None) => Ok(service::Trigger::Cron(cron)),
            (None, None, Some(once)) => {
                Ok(service::Trigger::Once(once.ttl_after_scan_completion.map(seconds).transpose()?))
            }
            _ => Err(Invalid::new("a trigger is one of `onDemand`, `schedule` and `oneTime`")),
        }
    }
}

const PROFILE_MODES: [(ProfileMode, service::ProfileMode); 2] = [
    (ProfileMode::Standard, service::ProfileMode::Standard),
    (ProfileMode::Lightweight, service::ProfileMode::Lightweight),
];
const SCOPES: [(GenerationScope, DocumentationPart); 3] = [
    (GenerationScope::All, DocumentationPart::All),
    (GenerationScope::TableAndColumnDescriptions, DocumentationPart::Descriptions),
    (GenerationScope::SqlQueries, DocumentationPart::Queries),
];

impl From<ScanSpec> for Spec {
    fn from(spec: ScanSpec) -> Self {
        let selected = |field_names: Vec<String>| {
            (!field_names.is_empty()).then_some(SelectedFields { field_names })
        };
        let mut shown = Self::default();
        match spec {
            ScanSpec::Profile(spec) => {
                shown.data_profile_spec = Some(ProfileSpec {
                    sampling_percent: spec.sampling_percent,
                    include_fields: selected(spec.include),
                    exclude_fields: selected(spec.exclude),
                    catalog_publishing_enabled: spec.publishes,
                    mode: spec.mode.and_then(|mode| to_wire(&PROFILE_MODES, mode)),
                    row_filter: None,
                });
            }
            ScanSpec::Documentation(spec) => {
                let scopes = spec.parts.into_iter().filter_map(|part| to_wire(&SCOPES, part));
                shown.data_documentation_spec = Some(DocumentationSpec {
                    catalog_publishing_enabled: spec.publishes,
                    generation_scopes: scopes.collect(),
                });
            }
        }
        shown
    }
}

impl Spec {
    fn read(self) -> Result<ScanSpec, Invalid> {
        match (self.data_profile_spec, self.data_documentation_spec) {
            (Some(spec), None) if spec.row_filter.as_ref().is_some_and(|it| !it.is_empty()) => {
                Err(Invalid::new(
                    "`rowFilter` is not supported: no caller's SQL is run on a source. Profile a view instead",
                ))
            }
            (Some(spec), None) => Ok(ScanSpec::Profile(service::ProfileSpec {
                publishes: spec.catalog_publishing_enabled,
                sampling_percent: spec.sampling_percent,
                include: spec.include_fields.unwrap_or_default().field_names,
                exclude: spec.exclude_fields.unwrap_or_default().field_names,
                mode: spec.mode.and_then(|mode| from_wire(&PROFILE_MODES, mode)),
            })),
            (None, Some(spec)) => {
                let scopes = spec.generation_scopes.into_iter();
                Ok(ScanSpec::Documentation(service::DocumentationSpec {
                    publishes: spec.catalog_publishing_enabled,
                    parts: scopes.filter_map(|scope| from_wire(&SCOPES, scope)).collect(),
                }))
            }
            _ => Err(Invalid::new(
                "a scan has either a `dataDocumentationSpec` or a `dataProfileSpec`",
            )),
        }
    }
}

impl From<ScanResult> for Results {
    fn from(result: ScanResult) -> Self {
        let mut shown = Self::default();
        match result {
            ScanResult::Profile(found) => shown.data_profile_result = Some(found.into()),
            ScanResult::Documentation(found) => {
                shown.data_documentation_result = Some(found.into())
            }
        }
        shown
    }
}
