//! Long-running operations. All but a metadata job's are done in the first reply.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use tributary_service::Service;

use super::lists::{FilterQuery, Listed, Order};
use super::wire::Payload;
use crate::http::{Call, NoBody, Result, Routes};

pub(super) fn add(routes: &mut Routes) {
    const ONE: &str = "L/operations/{operation}";
    routes.add("ListOperations", "GET L/operations", |call, query: FilterQuery, _: NoBody| {
        let all = call.service.operations(call.path().project())?.into_iter();
        let listed = all.filter(|one| call.path().holds(&one.name)).map(|one| stored(call, one));
        query.list(call, Order::NAME, listed.collect::<Result<Vec<_>>>()?)
    });
    routes.add("GetOperation", &format!("GET {ONE}"), |call, _: NoBody, _: NoBody| {
        stored(call, call.service.operation(&call.name)?)
    });
    routes.add("DeleteOperation", &format!("DELETE {ONE}"), |call, _: NoBody, _: NoBody| {
        Ok(call.service.delete_operation(&call.name).map(|()| NoBody {})?)
    });
    routes.add("CancelOperation", &format!("POST {ONE}:cancel"), |call, _: NoBody, _: NoBody| {
        Ok(call.service.cancel_operation(&call.name).map(|()| NoBody {})?)
    });
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Operation {
    name: String,
    done: bool,
    /// Its `target`, `verb`, `createTime` and `endTime`.
    metadata: Map<String, Value>,
    /// The resource, with its `@type`.
    response: Option<Map<String, Value>>,
}

impl Listed for Operation {
    const FIELD: &str = "operations";
    const FILTERS: &[&str] =
        &["name", "done", "metadata.target", "metadata.verb", "metadata.createTime"];
    const PAGE: usize = 100;
}

/// A metadata job's operation gives the job, once that has ended.
fn stored(call: &Call, mut operation: tributary_service::Operation) -> Result<Operation> {
    if operation.end_time.is_some() && operation.reply.is_none() {
        let job = call.service.job_of(&operation)?;
        operation.reply = job.map(|job| super::jobs::payload(job).into_json());
    }
    Ok(operation.into())
}

impl From<tributary_service::Operation> for Operation {
    fn from(operation: tributary_service::Operation) -> Self {
        let mut metadata = json!({
            "target": operation.target,
            "verb": operation.verb,
            "createTime": operation.create_time,
            "apiVersion": "v1",
        });
        if let Some(end) = operation.end_time {
            metadata["endTime"] = json!(end);
        }
        let object =
            |value: Value| if let Value::Object(fields) = value { fields } else { Map::new() };
        Self {
            name: operation.name,
            done: operation.end_time.is_some(),
            metadata: object(Payload::Googles("OperationMetadata", metadata).into_json()),
            response: operation.reply.map(object),
        }
    }
}

impl Operation {
    /// The operation of a write that has been made through this service.
    pub(super) fn done(
        service: &Service,
        verb: &str,
        target: &str,
        reply: Payload,
    ) -> Result<Self> {
        Ok(service.record_operation(verb, target, reply.into_json())?.into())
    }
}
