//! Insights at the press of a button: a one-time scan, which tidies itself away.

use std::time::Duration;

use jiff::Timestamp;
use tributary_catalog::{Reader, Verb};
use tributary_model::EntryName;

use super::results::{Documentation, ScanResult};
use super::settings::{DocumentationSpec, ScanSettings, ScanSpec, Trigger};
use super::stored::{SCANS, Scan};
use crate::daemon::JobState;
use crate::error::{Error, Result};
use crate::names::{id_of, new_id};
use crate::service::Service;

const ID_PREFIX: &str = "console-";
/// A scan that has published has nothing more to show, so it goes sooner than a preview.
const PUBLISHED_LIFE: Duration = Duration::from_hours(1);

/// How a run that someone asked for stands.
pub struct RequestedInsights {
    /// Whether it publishes, or is only a preview.
    pub publishes: bool,
    /// How far its present stage has come, until it ends.
    pub percent: Option<u8>,
    /// Whether it failed or was cancelled.
    pub has_failed: bool,
    /// Why it failed, or its warnings, a line for each.
    pub message: String,
    /// What a preview found, if the user may read that.
    pub findings: Option<Documentation>,
}

fn scan_name(target: &EntryName, id: &str) -> String {
    format!("{}/{SCANS}/{id}", target.group.home())
}

/// The scans that were asked for on an entry, of those that the reader may do this to.
fn requested(reader: &Reader, target: &EntryName, verb: Verb) -> Result<Vec<Scan>> {
    let mut all: Vec<Scan> = reader.documents(SCANS, &scan_name(target, ID_PREFIX))?;
    all.retain(|it| it.entry.as_ref() == Some(target) && it.require(reader.rights(), verb).is_ok());
    Ok(all)
}

impl Service {
    /// Starts a run of insights on an entry, and gives its id. If the same kind is under way, as
    /// after a button that was pressed twice, it gives that one.
    pub fn request_insights(&self, target: &EntryName, publishes: bool) -> Result<String> {
        if let Some(id) = self.insights_under_way(target)?
            && self.requested_insights(target, &id)?.publishes == publishes
        {
            return Ok(id);
        }
        let settings = ScanSettings {
            display_name: String::new(),
            description: String::new(),
            labels: Default::default(),
            resource: target.to_string(),
            trigger: Trigger::Once(publishes.then_some(PUBLISHED_LIFE)),
            spec: ScanSpec::Documentation(DocumentationSpec { publishes, parts: Vec::new() }),
        };
        let id = format!("{ID_PREFIX}{}", new_id());
        self.create_scan(target.group.home(), &id, settings).map(|_| id)
    }

    /// The id of a requested run on an entry that has not ended.
    pub fn insights_under_way(&self, target: &EntryName) -> Result<Option<String>> {
        let jobs = self.daemon()?.tasks_under(&scan_name(target, ID_PREFIX))?;
        if jobs.is_empty() {
            return Ok(None);
        }
        let is_running = |scan: &Scan| jobs.keys().any(|job| job.starts_with(&scan.job_prefix()));
        let found = requested(&self.read()?, target, Verb::Get)?.into_iter().find(is_running);
        Ok(found.map(|scan| id_of(&scan.name).into()))
    }

    /// The id of the latest preview of an entry's insights that the user may read, and when it ended.
    pub fn latest_preview(&self, target: &EntryName) -> Result<Option<(String, Timestamp)>> {
        let is_preview =
            |scan: &Scan| scan.latest_result.is_some() && !scan.settings.spec.publishes();
        let ended = |scan: Scan| Some((id_of(&scan.name).to_owned(), scan.latest_job?.end?));
        let all = requested(&self.read()?, target, Verb::GetData)?;
        Ok(all.into_iter().filter(is_preview).filter_map(ended).max_by_key(|(_, end)| *end))
    }

    /// How the requested run with this id stands.
    pub fn requested_insights(&self, target: &EntryName, id: &str) -> Result<RequestedInsights> {
        let name = scan_name(target, id);
        // An id with a slash in it would name a document of another kind.
        if id.contains('/') {
            return Err(Error::missing(&name));
        }
        let job = self.scan_jobs(&name)?.pop();
        let reader = self.read()?;
        let scan = Scan::find(&reader, &name, Verb::Get)?;
        let job = job.filter(|_| scan.entry.as_ref() == Some(target));
        let job = job.ok_or_else(|| Error::missing(&name))?;
        let publishes = job.spec.publishes();
        let shows_result = !publishes && scan.require(reader.rights(), Verb::GetData).is_ok();
        let result = if shows_result { scan.result_of(&reader, &job.name)? } else { None };
        Ok(RequestedInsights {
            publishes,
            percent: job.times.end.is_none().then(|| job.percent.unwrap_or(0)),
            has_failed: matches!(job.state, JobState::Failed | JobState::Cancelled),
            message: job.message,
            findings: match result {
                Some(ScanResult::Documentation(found)) => Some(found),
                _ => None,
            },
        })
    }
}
