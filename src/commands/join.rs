//! `join`.

use anyhow::Result;
use serde_json::json;
use tributary_model::{EntryName, JoinVerdict, Selector};
use tributary_service::Service;

use crate::cli::{Join, JoinSides};
use crate::exit::Usage;
use crate::render::Out;

pub(super) fn run(service: &Service, command: &Join, out: &mut Out) -> Result<()> {
    let (verdict, done, JoinSides { source, target }) = match command {
        Join::Add(sides) => (JoinVerdict::Add, "Added", sides),
        Join::Confirm(sides) => (JoinVerdict::Confirm, "Confirmed", sides),
        Join::Unconfirm(sides) => (JoinVerdict::Unconfirm, "No longer confirmed:", sides),
        Join::Reject(sides) => (JoinVerdict::Reject, "Rejected", sides),
        Join::Unreject(sides) => (JoinVerdict::Unreject, "No longer rejected:", sides),
    };
    let (source, target) = (side(service, source)?, side(service, target)?);
    let tables = [source.0.clone(), target.0.clone()];
    let changed = service.judge_join(verdict, tables, [source.1.clone(), target.1.clone()])?;
    let [first, second] = [&source, &target]
        .map(|(entry, fields)| format!("{} ({})", entry.dotted(), fields.join(", ")));
    let [source, target] =
        [source, target].map(|(entry, fields)| json!({ "entry": entry, "fields": fields }));
    Ok(out.either(
        &json!({ "source": source, "target": target, "changed": changed }),
        format!("{done} the join {first} -> {second}."),
    )?)
}

fn side(service: &Service, text: &str) -> Result<(EntryName, Vec<String>)> {
    let (table, fields) =
        Selector::with_fields(text).map_err(|why| Usage(format!("`{text}`: {why}")))?;
    Ok((service.find_whole_entry(&table)?, fields))
}
