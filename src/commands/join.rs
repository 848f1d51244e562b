//! `join`.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::json;
use tributary_model::{EntryName, InferenceSource, JoinVerdict, Selector};

use super::Opened;
use crate::cli::{Join, JoinSides};
use crate::exit::Usage;
use crate::render::Out;

pub(super) fn run(opened: &Opened, command: &Join, out: &mut Out) -> Result<()> {
    let (verdict, done, JoinSides { source, target }) = match command {
        Join::Add(sides) => (JoinVerdict::Add, "Added", sides),
        Join::Confirm(sides) => (JoinVerdict::Confirm, "Confirmed", sides),
        Join::Unconfirm(sides) => (JoinVerdict::Unconfirm, "No longer confirmed:", sides),
        Join::Reject(sides) => (JoinVerdict::Reject, "Rejected", sides),
        Join::Unreject(sides) => (JoinVerdict::Unreject, "No longer rejected:", sides),
    };
    let (source, target) = (side(opened, source)?, side(opened, target)?);
    let join =
        tributary_model::Join::new(source.1.clone(), target.1.clone(), InferenceSource::User);
    let changed = opened.catalog.judge_join(
        &opened.user,
        verdict,
        [source.0.clone(), target.0.clone()],
        join,
    )?;
    for group in BTreeSet::from([&source.0.group, &target.0.group]) {
        super::insights::follow(opened, group, out);
    }
    let [first, second] = [&source, &target]
        .map(|(entry, fields)| format!("{} ({})", entry.dotted(), fields.join(", ")));
    let [source, target] =
        [source, target].map(|(entry, fields)| json!({ "entry": entry, "fields": fields }));
    Ok(out.either(
        &json!({ "source": source, "target": target, "changed": changed }),
        format!("{done} the join {first} -> {second}."),
    )?)
}

fn side(opened: &Opened, text: &str) -> Result<(EntryName, Vec<String>)> {
    let (table, fields) =
        Selector::with_fields(text).map_err(|why| Usage(format!("`{text}`: {why}")))?;
    Ok((opened.find_whole_entry(&table)?.1, fields))
}
