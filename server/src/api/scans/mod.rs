//! Scans: insights and profiles, as Dataplex's DataScanService has them.

mod results;
mod wire;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_model::read_json;
use tributary_service::{Scan, Service};

use super::lists::{FilterQuery, List, ListQuery, Listed, Order};
use super::mask::{Mask, UpdateQuery};
use super::operations::Operation;
use super::wire::Payload;
use crate::http::{Call, NoBody, Result, Routes, Shaped};
use wire::{DataScan, DataScanJob, ScanView};

const WRITABLE: [&str; 6] = [
    "displayName",
    "description",
    "labels",
    "executionSpec",
    "dataProfileSpec",
    "dataDocumentationSpec",
];

pub(super) fn add(routes: &mut Routes) {
    const SCAN: &str = "L/dataScans/{dataScan}";
    routes.add("CreateDataScan", "POST L/dataScans", create);
    routes.add("ListDataScans", "GET L/dataScans", list);
    routes.add("GetDataScan", &format!("GET {SCAN}"), get);
    routes.add("UpdateDataScan", &format!("PATCH {SCAN}"), update);
    routes.add("DeleteDataScan", &format!("DELETE {SCAN}"), delete);
    routes.add("RunDataScan", &format!("POST {SCAN}:run"), |call, _: NoBody, _: NoBody| {
        let job = DataScanJob::full(call.service.run_scan(&call.name)?, None);
        Ok(RunDataScanResponse { job })
    });
    routes.add("ListDataScanJobs", &format!("GET {SCAN}/jobs"), list_jobs);
    routes.add("GetDataScanJob", &format!("GET {SCAN}/jobs/{{job}}"), get_job);
    routes.add(
        "CancelDataScanJob",
        &format!("POST {SCAN}/jobs/{{job}}:cancel"),
        |call, _: NoBody, _: NoBody| {
            Ok(call.service.cancel_scan_job(&call.name).map(|()| NoBody {})?)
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

impl Listed for DataScanJob {
    const FIELD: &str = "dataScanJobs";
    const FILTERS: &[&str] = &["state", "createTime", "startTime", "endTime"];
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ViewQuery {
    /// BASIC, the default, has no spec and no result.
    view: Option<ScanView>,
}

#[derive(Serialize, JsonSchema)]
struct RunDataScanResponse {
    job: DataScanJob,
}

fn list(call: &Call, query: ListQuery, _: NoBody) -> Result<List<DataScan>> {
    let all = call.service.scans(call.path().project())?.into_iter();
    query.list(call, all.filter(|scan| call.path().holds(&scan.name)).map(DataScan::basic))
}

fn get(call: &Call, query: ViewQuery, _: NoBody) -> Result<DataScan> {
    if query.view != Some(ScanView::Full) {
        return Ok(DataScan::basic(call.service.scan(&call.name)?));
    }
    let (scan, result) = call.service.scan_with_result(&call.name)?;
    Ok(DataScan::full(scan, result))
}

fn list_jobs(call: &Call, query: FilterQuery, _: NoBody) -> Result<List<DataScanJob>> {
    let all = call.service.scan_jobs(call.path().top_resource())?;
    query.list(call, Order::NEWEST, all.into_iter().map(DataScanJob::basic))
}

fn get_job(call: &Call, query: ViewQuery, _: NoBody) -> Result<DataScanJob> {
    if query.view != Some(ScanView::Full) {
        return Ok(DataScanJob::basic(call.service.scan_job(&call.name)?));
    }
    let (job, result) = call.service.scan_job_with_result(&call.name)?;
    Ok(DataScanJob::full(job, result))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct CreateQuery {
    /// Its id. Without one, it is given one.
    data_scan_id: String,
    /// Check the request in full, and change nothing.
    validate_only: bool,
}

fn done(service: &Service, verb: &str, scan: Scan) -> Result<Operation> {
    let name = scan.name.clone();
    let reply = Payload::Googles("DataScan", json!(DataScan::full(scan, None)));
    Operation::done(service, verb, &name, reply)
}

fn create(call: &Call, query: CreateQuery, given: DataScan) -> Result<Operation> {
    let service = call.service.rehearsing(query.validate_only);
    let scan = service.create_scan(&call.path().home()?, &query.data_scan_id, given.settings()?)?;
    done(&service, "create", scan)
}

fn update(call: &Call, query: UpdateQuery, given: Shaped<DataScan>) -> Result<Operation> {
    let mask = Mask::or_present(&query.update_mask, &WRITABLE, &given.0)?;
    let service = call.service.rehearsing(query.validate_only);
    // Without a mask, all that the body has is meant.
    let resource = given.0["data"]["resource"].as_str();
    let resource = resource.filter(|text| query.update_mask.is_empty() && !text.is_empty());
    let scan = service.update_scan(&call.name, |stored| {
        let mut fields = json!(DataScan::full(stored.clone(), None));
        mask.apply(&mut fields, &given.0)?;
        let mut settings = read_json::<DataScan>(&fields.to_string())?.settings()?;
        if let Some(resource) = resource {
            settings.resource = resource.into();
        }
        Ok(settings)
    })?;
    done(&service, "update", scan)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct DeleteQuery {
    /// Delete its jobs too.
    force: bool,
}

fn delete(call: &Call, query: DeleteQuery, _: NoBody) -> Result<Operation> {
    call.service.delete_scan(&call.name, query.force)?;
    Operation::done(&call.service, "delete", &call.name, Payload::Empty)
}
