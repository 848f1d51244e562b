//! Metadata jobs.

mod wire;

use schemars::JsonSchema;
use serde::Deserialize;

pub(super) use wire::payload;

use super::lists::{ListQuery, Listed};
use super::operations::Operation;
use crate::http::{Call, NoBody, Result, Routes};
use wire::MetadataJob;

pub(super) fn add(routes: &mut Routes) {
    const JOB: &str = "L/metadataJobs/{metadataJob}";
    routes.add("CreateMetadataJob", "POST L/metadataJobs", create);
    routes.add("ListMetadataJobs", "GET L/metadataJobs", |call, query: ListQuery, _: NoBody| {
        let all = call.service.jobs(call.path().project())?.into_iter();
        query.list(call, all.filter(|job| call.path().holds(&job.name)).map(MetadataJob::from))
    });
    routes.add("GetMetadataJob", &format!("GET {JOB}"), |call, _: NoBody, _: NoBody| {
        Ok(MetadataJob::from(call.service.job(&call.name)?))
    });
    routes.add("CancelMetadataJob", &format!("POST {JOB}:cancel"), |call, _: NoBody, _: NoBody| {
        Ok(call.service.cancel_job(&call.name).map(|()| NoBody {})?)
    });
}

impl Listed for MetadataJob {
    const FIELD: &str = "metadataJobs";
    const FILTERS: &[&str] =
        &["name", "labels", "type", "status.state", "createTime", "updateTime"];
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
    let service = call.service.rehearsing(query.validate_only);
    let labels = given.labels.clone();
    let (job, mut operation) =
        service.create_job(&call.path().home()?, &query.metadata_job_id, labels, given.spec()?)?;
    // That of a request that was only checked has ended already.
    operation.reply = operation.end_time.map(|_| payload(job).into_json());
    Ok(operation.into())
}
