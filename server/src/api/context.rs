//! `:lookupContext`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_model::{Invalid, limits};
use tributary_service::ContextRequest;

use crate::http::names::entry_name;
use crate::http::{Call, NoBody, Result, Routes, Status};

const RESOURCES: usize = 10;

pub(super) fn add(routes: &mut Routes) {
    routes.add("LookupContext", "POST L:lookupContext", look_up);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct LookupContextRequest {
    /// The full names of up to ten entries.
    resources: Vec<String>,
    /// What it is wanted for. Columns that this names are the last to be cut.
    context: String,
    /// `format` is yaml (the default), json or xml. `context_budget` is the most characters wanted.
    options: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
struct LookupContextResponse {
    context: String,
}

fn look_up(call: &Call, _: NoBody, request: LookupContextRequest) -> Result<LookupContextResponse> {
    limits::at_most("`resources`", request.resources.len(), RESOURCES, "names")?;
    limits::at_most("`context`", request.context.len(), limits::DESCRIPTION_CHARACTERS, "bytes")?;
    if request.resources.is_empty() {
        return Err(Status::invalid("`resources` is required"));
    }
    let mut wanted =
        ContextRequest { purpose: &request.context, format: "yaml", budget: usize::MAX };
    for (key, value) in &request.options {
        match &**key {
            "format" => wanted.format = value,
            "context_budget" | "contextBudget" => {
                wanted.budget = value
                    .trim()
                    .parse()
                    .map_err(|_| Status::invalid("`context_budget` is a number of characters"))?
            }
            _ => {
                let known = ["format", "context_budget"].into_iter();
                return Err(Invalid::unknown("option", key, known).into());
            }
        }
    }
    let names = request.resources.iter().map(|name| entry_name("resources", name));
    let names = names.collect::<Result<Vec<_>>>()?;
    Ok(LookupContextResponse { context: wanted.of(&call.service.read()?, &names)? })
}
