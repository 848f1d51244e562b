//! Long-running operations. All but a metadata job's are done in the first reply.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use tributary_catalog::{Catalog, Document, Permission, Rights};

use super::lists::{FilterQuery, Listed, Order};
use super::wire::{At, new_id};
use crate::http::{Call, NoBody, Result, Routes, Status};

pub(super) fn add(routes: &mut Routes) {
    routes.add("ListOperations", "GET L/operations", |call, query: FilterQuery, _: NoBody| {
        let reader = call.catalog.read()?;
        let all = reader.documents::<Kept>("operations", call.head(2))?.into_iter();
        query.list(
            call,
            Order::NAME,
            all.filter(|one| {
                call.lists(&one.operation.name) && one.is_open_to(call, reader.rights())
            })
            .map(|one| one.operation),
        )
    });
    routes.add("GetOperation", "GET L/operations/{operation}", |call, _: NoBody, _: NoBody| {
        find(call)
    });
    routes.add(
        "DeleteOperation",
        "DELETE L/operations/{operation}",
        |call, _: NoBody, _: NoBody| {
            call.catalog.keep::<Kept>(&call.user, &find(call)?.name, |_| Ok(None))?;
            Ok(NoBody {})
        },
    );
    routes.add(
        "CancelOperation",
        "POST L/operations/{operation}:cancel",
        |call, _: NoBody, _: NoBody| {
            let operation = find(call)?;
            if let Some(target) = operation.metadata["target"].as_str().filter(|_| !operation.done)
            {
                call.daemon.cancel_task(target, &call.user)?;
            }
            Ok(NoBody {})
        },
    );
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Operation {
    pub(super) name: String,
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

/// What an operation gives. Google's clients refuse a field here that Google's message lacks.
pub(super) enum Payload {
    Empty,
    /// A message of Dataplex's, by name.
    Googles(&'static str, Value),
    Ours(Value),
}

#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    operation: Operation,
    creator: String,
    expires: Option<Timestamp>,
}

impl Document for Kept {
    fn expires(&self) -> Option<Timestamp> {
        self.expires
    }
}

impl Kept {
    fn is_open_to(&self, call: &Call, rights: &Rights) -> bool {
        self.creator == call.user || rights.may_anywhere(Permission("operations", "get"))
    }
}

fn find(call: &Call) -> Result<Operation> {
    let reader = call.catalog.read()?;
    let kept =
        reader.document::<Kept>(&call.name)?.filter(|kept| kept.is_open_to(call, reader.rights()));
    kept.map(|kept| kept.operation).ok_or_else(|| Status::missing(&call.name))
}

fn typed(message: &str, mut fields: Value) -> Map<String, Value> {
    fields["@type"] = format!("type.googleapis.com/google.{message}").into();
    fields.as_object_mut().map(std::mem::take).unwrap_or_default()
}

impl Operation {
    pub(super) fn new(call: &Call, verb: &str, target: &str) -> Self {
        let metadata =
            json!({ "target": target, "verb": verb, "createTime": At::now(), "apiVersion": "v1" });
        Self {
            name: format!("{}/operations/operation-{}", call.head(4), new_id()),
            done: false,
            metadata: typed("cloud.dataplex.v1.OperationMetadata", metadata),
            response: None,
        }
    }

    /// One that is over as it begins. That of a request that was only checked is not kept.
    pub(super) fn done(
        call: &Call,
        verb: &str,
        target: &str,
        payload: Payload,
        validate_only: bool,
    ) -> Result<Self> {
        let operation = Self::new(call, verb, target).ended(payload);
        if validate_only { Ok(operation) } else { operation.keep(call) }
    }

    pub(super) fn keep(self, call: &Call) -> Result<Self> {
        let expires = self.done.then(|| At::now().plus(call.setup.settings().retention.jobs));
        let kept = Kept { operation: self.clone(), creator: call.user.clone(), expires };
        call.catalog.keep(&call.user, &self.name, |_| Ok(Some(kept)))?;
        Ok(self)
    }

    /// Ends one that was kept, unless it has been deleted.
    pub(super) fn end(
        catalog: &Catalog,
        name: &str,
        payload: Payload,
        expires: Option<Timestamp>,
    ) -> Result<()> {
        catalog.keep("", name, move |kept| {
            Ok(kept.map(|kept: Kept| Kept {
                operation: kept.operation.ended(payload),
                expires,
                ..kept
            }))
        })?;
        Ok(())
    }

    fn ended(mut self, payload: Payload) -> Self {
        self.metadata.insert("endTime".into(), json!(At::now()));
        let response = match payload {
            Payload::Empty => typed("protobuf.Empty", json!({})),
            Payload::Googles(message, fields) => {
                typed(&format!("cloud.dataplex.v1.{message}"), fields)
            }
            Payload::Ours(fields) => typed("protobuf.Struct", json!({ "value": fields })),
        };
        Self { done: true, response: Some(response), ..self }
    }
}
