//! Scans: insights and profiles, as Dataplex's DataScanService has them.

mod jobs;
mod once;
mod results;
mod spec;
mod wire;

use std::sync::atomic::Ordering;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use tributary_catalog::{Document, Error, Found, Permission, Reader, Resource, Rights};
use tributary_model::{ColumnPath, EntryName, GroupName, Invalid, limits, read_json};

pub(crate) use jobs::{fail_abandoned, run_due};
pub(crate) use once::{Generation, generate, generation, latest_preview, under_way};
pub(crate) use results::Findings;

use super::lists::{FilterQuery, List, ListQuery, Listed, Order};
use super::mask::{Mask, UpdateQuery};
use super::operations::{Operation, Payload};
use super::wire::{At, uid};
use crate::http::{Call, NoBody, Result, Routes, Shaped, Status};
use wire::{DataScan, DataScanJob, Results, ScanState, ScanType, ScanView, Spec};

/// In one project and location.
const SCANS: usize = 1000;
const WRITABLE: [&str; 6] = [
    "displayName",
    "description",
    "labels",
    "executionSpec",
    "dataProfileSpec",
    "dataDocumentationSpec",
];

pub(super) fn add(routes: &mut Routes) {
    routes.add("CreateDataScan", "POST L/dataScans", create);
    routes.add("ListDataScans", "GET L/dataScans", list);
    routes.add("GetDataScan", "GET L/dataScans/{dataScan}", |call, query: ViewQuery, _: NoBody| {
        let reader = call.catalog.read()?;
        let kept = find(call, &reader, query.verb())?;
        match &kept.latest_results {
            _ if query.view != Some(ScanView::Full) => {
                Ok(DataScan { spec: Spec::default(), ..kept.scan })
            }
            Some(job) => Ok(DataScan { results: jobs::results(&reader, &kept, job)?, ..kept.scan }),
            None => Ok(kept.scan),
        }
    });
    routes.add("UpdateDataScan", "PATCH L/dataScans/{dataScan}", update);
    routes.add("DeleteDataScan", "DELETE L/dataScans/{dataScan}", delete);
    routes.add("RunDataScan", "POST L/dataScans/{dataScan}:run", |call, _: NoBody, _: NoBody| {
        let reader = call.catalog.read()?;
        let kept = find(call, &reader, "run")?;
        kept.scan.spec.allow(reader.rights(), &kept.group)?;
        if kept.scan.execution_spec.trigger.one_time.is_some() {
            return Err(Status::precondition("a one-time scan runs only when it is made"));
        }
        Ok(RunDataScanResponse { job: jobs::start(&call.daemon, kept, Some(call.user.clone()))? })
    });
    routes.add(
        "ListDataScanJobs",
        "GET L/dataScans/{dataScan}/jobs",
        |call, query: FilterQuery, _: NoBody| {
            let reader = call.catalog.read()?;
            let all = jobs::all(&call.daemon, &reader, &find(call, &reader, "get")?.scan.name)?;
            query.list(
                call,
                Order::NEWEST,
                all.into_iter().map(|job| DataScanJob { spec: Spec::default(), ..job }),
            )
        },
    );
    routes.add(
        "GetDataScanJob",
        "GET L/dataScans/{dataScan}/jobs/{job}",
        |call, query: ViewQuery, _: NoBody| {
            let reader = call.catalog.read()?;
            let kept = find(call, &reader, query.verb())?;
            let job = jobs::find(&call.daemon, &reader, &call.name)?;
            Ok(if query.view == Some(ScanView::Full) {
                DataScanJob { results: jobs::results(&reader, &kept, &job.name)?, ..job }
            } else {
                DataScanJob { spec: Spec::default(), ..job }
            })
        },
    );
    routes.add(
        "CancelDataScanJob",
        "POST L/dataScans/{dataScan}/jobs/{job}:cancel",
        |call, _: NoBody, _: NoBody| {
            let reader = call.catalog.read()?;
            let job = find(call, &reader, "run")
                .and_then(|_| jobs::find(&call.daemon, &reader, &call.name))?;
            let is_under_way =
                job.end_time.is_none() && call.daemon.cancel_task(&job.name, &call.user)?;
            if is_under_way {
                Ok(NoBody {})
            } else {
                Err(Status::precondition("the job has ended"))
            }
        },
    );
}

impl Listed for DataScan {
    const FIELD: &str = "dataScans";
    const FILTERS: &[&str] = &[
        "name",
        "displayName",
        "labels",
        "type",
        "state",
        "data.resource",
        "createTime",
        "updateTime",
    ];
    const PAGE: usize = 500;
}

#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    scan: DataScan,
    group: GroupName,
    /// Without one, the scan is of the whole group.
    entry: Option<EntryName>,
    /// Who last changed it, and on whose behalf its schedule publishes.
    editor: String,
    /// Its last job that has results.
    latest_results: Option<String>,
    expires: Option<Timestamp>,
}

impl Document for Kept {
    const LOGGED: Option<Resource> = Some(Resource::DataScan);

    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Kept {
    fn target(&self) -> Found {
        self.entry.clone().map_or_else(
            || Found::Group(self.group.clone()),
            |entry| Found::Entry(entry, ColumnPath::default()),
        )
    }

    /// A role counts on the scan and on its target's group.
    fn require(&self, rights: &Rights, verb: &'static str) -> std::result::Result<(), Error> {
        let permission = Permission("datascans", verb);
        if rights.may(permission, &self.scan.name) {
            Ok(())
        } else {
            rights.require(permission, &self.group)
        }
    }

    /// Settings that make it run by itself take the right to run it.
    fn allow_settings(
        &self,
        rights: &Rights,
        verb: &'static str,
    ) -> std::result::Result<(), Error> {
        self.require(rights, verb)?;
        self.scan.spec.allow(rights, &self.group)?;
        if self.scan.runs_by_itself() { self.require(rights, "run") } else { Ok(()) }
    }
}

/// The scan in a request's path, unless it is of a group that the caller can't read.
fn visible(call: &Call, reader: &Reader) -> Result<Option<Kept>> {
    Ok(reader
        .document::<Kept>(call.head(6))?
        .filter(|kept| reader.rights().sees_group(&kept.group)))
}

pub(super) fn group_of(call: &Call) -> Result<Option<GroupName>> {
    Ok(visible(call, &call.catalog.read()?)?.map(|kept| kept.group))
}

fn find(call: &Call, reader: &Reader, verb: &'static str) -> Result<Kept> {
    let kept = visible(call, reader)?.ok_or_else(|| Status::missing(call.head(6)))?;
    Ok(kept.require(reader.rights(), verb).map(|()| kept)?)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ViewQuery {
    /// BASIC, the default, has no spec and no result.
    view: Option<ScanView>,
}

impl ViewQuery {
    fn verb(&self) -> &'static str {
        if self.view == Some(ScanView::Full) { "getData" } else { "get" }
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunDataScanResponse {
    job: DataScanJob,
}

fn list(call: &Call, query: ListQuery, _: NoBody) -> Result<List<DataScan>> {
    let reader = call.catalog.read()?;
    let is_open = |kept: &Kept| {
        call.lists(&kept.scan.name)
            && reader.rights().sees_group(&kept.group)
            && kept.require(reader.rights(), "list").is_ok()
    };
    query.list(
        call,
        reader
            .documents("dataScans", call.head(2))?
            .into_iter()
            .filter(is_open)
            .map(|kept| DataScan { spec: Spec::default(), ..kept.scan }),
    )
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct CreateQuery {
    /// Its id. Without one, it is given one.
    data_scan_id: String,
    /// Check the request in full, and change nothing.
    validate_only: bool,
}

fn done(call: &Call, verb: &str, scan: &DataScan, validate_only: bool) -> Result<Operation> {
    call.daemon.scans_changed.store(true, Ordering::Relaxed);
    Operation::done(
        call,
        verb,
        &scan.name,
        Payload::Googles("DataScan", json!(scan)),
        validate_only,
    )
}

fn create(call: &Call, query: CreateQuery, given: DataScan) -> Result<Operation> {
    let (name, now, reader) =
        (call.new_name(&query.data_scan_id, "data-scan")?, Some(At::now()), call.catalog.read()?);
    let mut scan = DataScan {
        uid: uid(&name, now),
        name: name.clone(),
        state: Some(ScanState::Active),
        create_time: now,
        update_time: now,
        execution_status: None,
        results: Results::default(),
        ..given
    };
    scan.settle()?;
    let target = spec::resolve(&reader, &scan.data.resource)?;
    let (group, entry) = (
        target.group().clone(),
        if let Found::Entry(entry, _) = target { Some(entry) } else { None },
    );
    // Or a role on one project would reach into another.
    if group.home().project() != call.segment(1) {
        return Err(Status::invalid(format!(
            "a scan lives in its target's project, which is `{}`",
            group.home().project()
        )));
    }
    let kept =
        Kept { scan, group, entry, editor: call.user.clone(), latest_results: None, expires: None };
    kept.allow_settings(reader.rights(), "create")?;
    let role =
        |entry| Ok::<_, Error>(reader.types().entry(&reader.live_entry(entry)?.entry_type)?.role);
    match (kept.entry.as_ref().map(role).transpose()?, kept.scan.kind) {
        (Some(Some(tributary_model::Role::Table)), _)
        | (None | Some(Some(_)), Some(ScanType::DataDocumentation)) => {}
        (_, Some(ScanType::DataProfile)) => {
            return Err(Status::invalid("data.resource: a profile is of a table or a view"));
        }
        _ => {
            return Err(Status::invalid(
                "data.resource: it is not a table, a view, a namespace or a source",
            ));
        }
    }
    kept.scan.spec.check_columns(&reader, kept.entry.as_ref())?;
    limits::at_most(
        "the location",
        reader.documents::<Kept>("dataScans", &call.name)?.len() + 1,
        SCANS,
        "scans",
    )?;
    drop(reader);
    let new = kept.clone();
    call.catalog.rehearsing(query.validate_only).keep(&call.user, &name, move |old| match old {
        Some(_) => Err(Error::AlreadyExists(format!("{} already exists", new.scan.name))),
        None => Ok(Some(new)),
    })?;
    if kept.scan.execution_spec.trigger.one_time.is_some() && !query.validate_only {
        // It could never be run later.
        jobs::start(&call.daemon, kept.clone(), Some(call.user.clone()))
            .inspect_err(|_| drop(call.catalog.keep::<Kept>(&call.user, &name, |_| Ok(None))))?;
    }
    done(call, "create", &kept.scan, query.validate_only)
}

fn update(call: &Call, query: UpdateQuery, given: Shaped<DataScan>) -> Result<Operation> {
    let mask = Mask::or_present(&query.update_mask, &WRITABLE, &given.0)?;
    let (rights, editor) = (call.catalog.rights()?, call.user.clone());
    let reader = call.catalog.read()?;
    let (stored, sent): (_, DataScan) =
        (find(call, &reader, "update")?, read_json(&given.0.to_string())?);
    if query.update_mask.is_empty()
        && ![&stored.scan.data.resource, ""].contains(&&*sent.data.resource)
    {
        return Err(Status::invalid("a scan's `data` can't change"));
    }
    sent.spec.check_columns(&reader, stored.entry.as_ref())?;
    drop(reader);
    let edit = move |old: Kept| {
        let mut fields = json!(old.scan);
        mask.apply(&mut fields, &given.0)?;
        let mut scan = DataScan { update_time: Some(At::now()), ..read_json(&fields.to_string())? };
        scan.settle().map_err(|status| Invalid::new(status.message))?;
        if scan.execution_spec.trigger.one_time.is_some()
            != old.scan.execution_spec.trigger.one_time.is_some()
        {
            return Err(Invalid::new("whether a scan is one-time can't change").into());
        }
        let kept = Kept { scan, editor, ..old };
        kept.allow_settings(&rights, "update").map(|()| kept)
    };
    let kept =
        call.catalog
            .rehearsing(query.validate_only)
            .keep(&call.user, &call.name, |old| old.map(edit).transpose())?;
    done(
        call,
        "update",
        &kept.ok_or_else(|| Status::missing(&call.name))?.scan,
        query.validate_only,
    )
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct DeleteQuery {
    /// Delete its jobs too.
    force: bool,
}

fn delete(call: &Call, query: DeleteQuery, _: NoBody) -> Result<Operation> {
    let reader = call.catalog.read()?;
    find(call, &reader, "delete")?;
    if !query.force && !jobs::all(&call.daemon, &reader, &call.name)?.is_empty() {
        return Err(Status::precondition("the scan has jobs; `force` deletes them with it"));
    }
    drop(reader);
    for job in call.daemon.tasks_under(&format!("{}/", call.name))?.keys() {
        call.daemon.cancel_task(job, &call.user)?;
    }
    call.catalog.keep::<Kept>(&call.user, &call.name, |_| Ok(None))?;
    Operation::done(call, "delete", &call.name, Payload::Empty, false)
}
