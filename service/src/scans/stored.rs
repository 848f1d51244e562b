//! Scans, their jobs and their results as the store holds them, and who may use a scan.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Document, Documents, Found, Permission, Reader, Resource, Rights, Verb};
use tributary_model::{ColumnPath, EntryName, GroupName, SourceName};

use super::results::ScanResult;
use super::settings::{ScanSettings, ScanSpec, Trigger};
use crate::daemon::JobState;
use crate::error::{Error, Result};

/// The collection in a scan's name.
pub(crate) const SCANS: &str = "dataScans";
/// The collection in the name of a scan's job.
pub(super) const JOBS: &str = "jobs";

/// A scan: insights or a profile of something, to be run on demand or on a schedule.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scan {
    /// Its full name.
    pub name: String,
    /// When it was made.
    pub create_time: Timestamp,
    /// When its settings last changed.
    pub update_time: Timestamp,
    /// Its settings.
    pub settings: ScanSettings,
    /// The times of its latest job.
    pub latest_job: Option<JobTimes>,
    pub(crate) group: GroupName,
    /// Without one, the scan is of the whole group.
    pub(super) entry: Option<EntryName>,
    /// Who last changed it, and on whose behalf its schedule publishes.
    pub(super) editor: String,
    /// The name of its last job that has a result.
    pub(super) latest_result: Option<String>,
    pub(super) expires: Option<Timestamp>,
}

/// When a scan's job was queued, began and ended.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct JobTimes {
    pub create: Timestamp,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
}

/// One run of a scan.
#[derive(Clone, Serialize, Deserialize)]
pub struct ScanJob {
    /// Its full name.
    pub name: String,
    /// When it was queued, began and ended.
    pub times: JobTimes,
    /// How it stands.
    pub state: JobState,
    /// Why it failed, what it lacks, or its warnings, a line for each.
    pub message: String,
    /// Who ran it, unless its scan's schedule did.
    pub started_by: Option<String>,
    /// Its scan's spec, as that was then.
    pub spec: ScanSpec,
    /// How far its present stage has come, while it runs.
    #[serde(skip)]
    pub percent: Option<u8>,
    pub(super) expires: Option<Timestamp>,
}

/// A job's result is a document of its own, so that listing jobs does not read it.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredResult {
    pub(super) result: ScanResult,
    pub(super) expires: Option<Timestamp>,
}

impl Document for Scan {
    const LOGGED: Option<Resource> = Some(Resource::DataScan);

    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Document for ScanJob {
    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Document for StoredResult {
    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

pub(super) fn result_name(job: &str) -> String {
    format!("{job}/results/all")
}

/// The scan of this name, unless it is of a group that the reader can't read.
pub(crate) fn visible_scan(reader: &Reader, name: &str) -> Result<Option<Scan>> {
    Ok(reader.document::<Scan>(name)?.filter(|scan| reader.rights().sees_group(&scan.group)))
}

impl Scan {
    /// The scan of this name, if the reader may do this to it.
    pub(super) fn find(reader: &Reader, name: &str, verb: Verb) -> Result<Self> {
        let scan = visible_scan(reader, name)?.ok_or_else(|| Error::missing(name))?;
        scan.require(reader.rights(), verb).map(|()| scan)
    }

    pub(super) fn target(&self) -> Found {
        match &self.entry {
            Some(entry) => Found::Entry(entry.clone(), ColumnPath::default()),
            None => Found::Group(self.group.clone()),
        }
    }

    /// What the names of its jobs start with.
    pub(super) fn job_prefix(&self) -> String {
        format!("{}/{JOBS}/", self.name)
    }

    /// A role counts if it is on the scan, or on the group that it scans.
    pub(super) fn require(&self, rights: &Rights, verb: Verb) -> Result<()> {
        let permission = Permission::DataScans(verb);
        if !rights.may(permission, &self.name) {
            rights.require(permission, &self.group)?;
        }
        Ok(())
    }

    /// Refuses to make, change or run it for someone who may not do all that its settings ask.
    pub(super) fn require_with_settings(&self, rights: &Rights, verb: Verb) -> Result<()> {
        self.require(rights, verb)?;
        if self.settings.spec.publishes() {
            rights.require(Permission::Entries(Verb::Update), &self.group)?;
        }
        if self.settings.trigger != Trigger::OnDemand {
            self.require(rights, Verb::Run)?;
        }
        Ok(())
    }

    /// What one of its jobs found, as far as that may still be shown.
    pub(super) fn result_of(&self, reader: &Reader, job: &str) -> Result<Option<ScanResult>> {
        let mut result = reader.document::<StoredResult>(&result_name(job))?.map(|it| it.result);
        if let Some(ScanResult::Profile(profile)) = &mut result {
            let table = self.entry.as_ref().and_then(|table| reader.live_entry(table).ok());
            profile.withhold_values(table.as_ref());
        }
        Ok(result)
    }
}

/// Points the scans of a source at its new name.
pub(crate) fn follow_rename(
    documents: &Documents<'_>,
    old: &SourceName,
    new: &SourceName,
) -> Result<(), tributary_catalog::Error> {
    for mut scan in documents.list::<Scan>(SCANS, "")? {
        if scan.group.source().as_ref() != Some(old) {
            continue;
        }
        scan.group = GroupName::of_source(scan.group.home().clone(), new);
        if let Some(entry) = &mut scan.entry {
            entry.group = scan.group.clone();
        }
        if scan.settings.resource.contains(old.as_str()) {
            let entry = scan.entry.as_ref().map(ToString::to_string);
            scan.settings.resource = entry.unwrap_or_else(|| scan.group.to_string());
        }
        scan.update_time = Timestamp::now();
        documents.update(&scan.name, &scan)?;
    }
    Ok(())
}
