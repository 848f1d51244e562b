//! Policies, and asking what one may do.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::http::{Call, Code, NoBody, Result, Routes, Status};

macro_rules! holders {
    ($($name:literal $path:literal),*) => {
        [$(($path, [concat!("Get", $name, "IamPolicy"), concat!("Set", $name, "IamPolicy"), concat!("Test", $name, "IamPermissions")])),*]
    };
}

pub(super) fn add(routes: &mut Routes) {
    let holders = holders!(
        "Project" "projects/{project}",
        "EntryGroup" "G",
        "EntryType" "L/entryTypes/{entryType}",
        "AspectType" "L/aspectTypes/{aspectType}",
        "EntryLinkType" "L/entryLinkTypes/{entryLinkType}",
        "Glossary" "L/glossaries/{glossary}",
        "GlossaryCategory" "L/glossaries/{glossary}/categories/{category}",
        "GlossaryTerm" "L/glossaries/{glossary}/terms/{term}",
        "DataScan" "L/dataScans/{dataScan}"
    );
    for (path, [getting, setting, testing]) in holders {
        routes.add(getting, &format!("GET {path}:getIamPolicy"), |call, _: NoBody, _: NoBody| {
            Ok(Policy::of(call.service.policy(&call.name)?))
        });
        routes.add(setting, &format!("POST {path}:setIamPolicy"), set);
        routes.add(
            testing,
            &format!("POST {path}:testIamPermissions"),
            |call, _: NoBody, asked: Permissions| {
                let permissions = call.service.held_permissions(&call.name, asked.permissions)?;
                Ok(Permissions { permissions })
            },
        );
    }
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Policy {
    version: i32,
    bindings: Vec<Binding>,
    /// Sent with a new policy, it makes that fail if there has been another since.
    etag: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Binding {
    /// Such as `roles/dataplex.catalogViewer`.
    role: String,
    /// `user:NAME`, `serviceAccount:NAME`, `group:NAME` or `allAuthenticatedUsers`.
    members: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Permissions {
    /// Such as `dataplex.entries.get`.
    permissions: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct SetIamPolicyRequest {
    policy: Option<Policy>,
    /// Whether `bindings` is written, which it is by default.
    update_mask: String,
}

impl Policy {
    fn of(policy: tributary_catalog::Policy) -> Self {
        let bindings = policy
            .bindings
            .into_iter()
            .map(|(role, members)| Binding { role, members: members.into_iter().collect() });
        Self {
            version: 1,
            bindings: bindings.collect(),
            etag: BASE64_STANDARD.encode(policy.revision.to_string()),
        }
    }
}

fn set(call: &Call, _: NoBody, request: SetIamPolicyRequest) -> Result<Policy> {
    let given = request.policy.ok_or_else(|| Status::invalid("`policy` is required"))?;
    if !request.update_mask.is_empty() && !request.update_mask.contains("bindings") {
        return Err(Status::invalid("updateMask: only `bindings` can be written"));
    }
    let revision =
        || String::from_utf8(BASE64_STANDARD.decode(&given.etag).ok()?).ok()?.parse().ok();
    let expected = (!given.etag.is_empty())
        .then(|| {
            revision().ok_or_else(|| {
                Status::new(Code::Aborted, "the etag is not the policy's; read it again")
            })
        })
        .transpose()?;
    let mut policy = tributary_catalog::Policy::default();
    given.bindings.into_iter().for_each(|binding| {
        policy.bindings.entry(binding.role).or_default().extend(binding.members)
    });
    Ok(Policy::of(call.service.set_policy(&call.name, policy, expected)?))
}
