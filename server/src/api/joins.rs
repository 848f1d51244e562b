//! People's verdicts on joins.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_model::JoinVerdict;

use crate::http::names::entry_name;
use crate::http::{Call, NoBody, Result, Routes};

pub(super) fn add(routes: &mut Routes) {
    for (id, verb, verdict) in [
        ("AddJoin", "add", JoinVerdict::Add),
        ("ConfirmJoin", "confirm", JoinVerdict::Confirm),
        ("UnconfirmJoin", "unconfirm", JoinVerdict::Unconfirm),
        ("RejectJoin", "reject", JoinVerdict::Reject),
        ("UnrejectJoin", "unreject", JoinVerdict::Unreject),
    ] {
        routes.add(id, &format!("POST L/joins:{verb}"), move |call, _: NoBody, sides| {
            judge(call, verdict, sides)
        });
    }
    routes.add("LookupRejectedJoins", "GET L/joins:lookupRejected", rejected);
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct JoinSides {
    /// The side that refers.
    source: JoinSide,
    /// The side with the key.
    target: JoinSide,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct JoinSide {
    /// The table's full name.
    entry: String,
    /// Its columns, paired by position with the other side's.
    fields: Vec<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Judged {
    /// Whether readers see a change.
    changed: bool,
}

fn judge(
    call: &Call,
    verdict: JoinVerdict,
    JoinSides { source, target }: JoinSides,
) -> Result<Judged> {
    let ends =
        [entry_name("source.entry", &source.entry)?, entry_name("target.entry", &target.entry)?];
    Ok(Judged { changed: call.service.judge_join(verdict, ends, [source.fields, target.fields])? })
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct EntryQuery {
    /// The table's full name.
    entry: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RejectedJoins {
    joins: Vec<JoinSides>,
}

fn rejected(call: &Call, query: EntryQuery, _: NoBody) -> Result<RejectedJoins> {
    let details = call.service.read()?.details(&entry_name("entry", &query.entry)?)?;
    let sides = |join: tributary_catalog::RejectedJoin| {
        let (first, second) = join.columns.0.into_iter().unzip();
        JoinSides {
            source: JoinSide { entry: join.entries[0].to_string(), fields: first },
            target: JoinSide { entry: join.entries[1].to_string(), fields: second },
        }
    };
    Ok(RejectedJoins { joins: details.rejected_joins.into_iter().map(sides).collect() })
}
