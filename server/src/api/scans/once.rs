//! Insights at the press of a button: a one-time scan, which tidies itself away.

use jiff::Timestamp;
use tributary_catalog::Reader;
use tributary_model::EntryName;

use super::results::Findings;
use super::wire::{
    DataScan, DataSource, DocumentationSpec, ExecutionSpec, OneTime, ScanJobState, Spec, Trigger,
};
use super::{CreateQuery, Kept, create, find, jobs};
use crate::api::wire::new_id;
use crate::http::{Call, Result, Status};

const PREFIX: &str = "console-";

/// How such a scan stands.
pub(crate) struct Generation {
    pub(crate) publishes: bool,
    /// How far its present stage has come, until it ends.
    pub(crate) percent: Option<u8>,
    pub(crate) has_failed: bool,
    /// Why it failed, or its warnings, a line for each.
    pub(crate) message: String,
    /// What it found, if it has not published that, and the caller may read it.
    pub(crate) findings: Option<Findings>,
}

fn collection(target: &EntryName) -> String {
    format!("{}/dataScans", target.group.home())
}

/// Starts one, and gives its id.
pub(crate) fn generate(call: &Call, target: &EntryName, publish: bool) -> Result<String> {
    let one_time = OneTime { ttl_after_scan_completion: publish.then(|| "3600s".into()) };
    let spec = DocumentationSpec { catalog_publishing_enabled: publish, ..Default::default() };
    let scan = DataScan {
        data: DataSource { resource: target.to_string() },
        execution_spec: ExecutionSpec {
            trigger: Trigger { one_time: Some(one_time), ..Trigger::default() },
        },
        spec: Spec { data_documentation_spec: Some(spec), ..Spec::default() },
        ..DataScan::default()
    };
    let id = format!("{PREFIX}{}", new_id());
    let query = CreateQuery { data_scan_id: id.clone(), validate_only: false };
    create(&call.at(collection(target)), query, scan).map(|_| id)
}

/// The id of one that has not ended.
pub(crate) fn under_way(call: &Call, target: &EntryName) -> Result<Option<String>> {
    let prefix = format!("{}/{PREFIX}", collection(target));
    let jobs = call.daemon.tasks_under(&prefix)?;
    if jobs.is_empty() {
        return Ok(None);
    }
    let reader = call.catalog.read()?;
    let is_running = |kept: &Kept| {
        kept.entry.as_ref() == Some(target)
            && jobs.keys().any(|job| job.starts_with(&kept.scan.name))
            && kept.require(reader.rights(), "get").is_ok()
    };
    let found = reader.documents::<Kept>("dataScans", &prefix)?.into_iter().find(is_running);
    Ok(found.and_then(|kept| Some(kept.scan.name.rsplit_once('/')?.1.into())))
}

/// The id of the latest one that has findings which it did not publish, and when it ended, if the
/// caller may read those.
pub(crate) fn latest_preview(
    reader: &Reader,
    target: &EntryName,
) -> Result<Option<(String, Timestamp)>> {
    let prefix = format!("{}/{PREFIX}", collection(target));
    let is_preview = |kept: &Kept| {
        kept.entry.as_ref() == Some(target)
            && kept.latest_results.is_some()
            && !kept.scan.spec.publishes()
            && kept.require(reader.rights(), "getData").is_ok()
    };
    let ended = |Kept { scan, .. }| {
        let end = scan.execution_status?.latest_job_end_time?;
        Some((scan.name.rsplit_once('/')?.1.to_owned(), end.0))
    };
    let all = reader.documents::<Kept>("dataScans", &prefix)?;
    Ok(all.into_iter().filter(is_preview).filter_map(ended).max_by_key(|(_, end)| *end))
}

pub(crate) fn generation(call: &Call, target: &EntryName, id: &str) -> Result<Generation> {
    let (call, reader) = (call.at(format!("{}/{id}", collection(target))), call.catalog.read()?);
    let kept = find(&call, &reader, "get")?;
    let job = jobs::all(&call.daemon, &reader, &kept.scan.name)?.pop();
    let job = job.filter(|_| kept.entry.as_ref() == Some(target));
    let job = job.ok_or_else(|| Status::missing(&call.name))?;
    let publishes = job.spec.publishes();
    let shows_results = !publishes && kept.require(reader.rights(), "getData").is_ok();
    let results = shows_results.then(|| jobs::results(&reader, &kept, &job.name)).transpose()?;
    Ok(Generation {
        publishes,
        percent: job.end_time.is_none().then(|| job.completion_percent.unwrap_or(0)),
        has_failed: matches!(job.state, Some(ScanJobState::Failed | ScanJobState::Cancelled)),
        message: job.partial_failure_message.unwrap_or(job.message),
        findings: results.and_then(|all| all.data_documentation_result).map(Findings::from),
    })
}
