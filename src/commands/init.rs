//! `init`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tributary_model::SourceName;
use tributary_service::{DbtStart, Started, WarehouseChoice, start_configuration};

use crate::render::Out;

const SAMPLE: &[u8] = include_bytes!("../../examples/shop.db");

pub(super) fn run(path: &Path, url: Option<&str>, sample: bool, out: &mut Out) -> Result<()> {
    let Started { is_addition, files, source, password_origin, missing_file, has_defaults, dbt } =
        start_configuration(path, url, sample.then_some(SAMPLE))?;
    let files: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
    let origin = password_origin.map(|origin| format!(", with the password from {origin}"));
    let origin = origin.unwrap_or_default();
    if let Some(file) = missing_file {
        out.warn(format_args!(
            "there is no file {}, so this source can't be synced yet",
            file.display()
        ));
    }
    let program = &out.program;
    let mut report = json!({ "files": files, "source": source });
    let mut next = format!("{program} sync");
    let mut advice = Vec::new();
    if let Some((source, DbtStart { has_manifest, warehouse: choice })) = source.as_ref().zip(dbt) {
        if !has_manifest {
            next = format!("run `dbt docs generate` in the project, and then {next}");
        }
        advice = advice_on_describes(source, &choice, program);
        match choice {
            WarehouseChoice::One(warehouse) => report["describes"] = json!(warehouse),
            WarehouseChoice::Undecided(candidates) => report["candidates"] = json!(candidates),
        }
    }
    let line = match &source {
        Some(source) if is_addition => {
            let secret = files.get(1).map(|file| format!(" and wrote {file}")).unwrap_or_default();
            let inherits = if has_defaults { " It inherits [defaults]." } else { "" };
            format!(
                "Added the source {source} to {}{secret}{origin}.{inherits} Next: {next} {source}",
                path.display()
            )
        }
        None if !sample => format!("Wrote {}. Add a source with: {program} init URL", files[0]),
        _ => format!("Wrote {}{origin}. Next: {next}", files.join(" and ")),
    };
    if out.json {
        return Ok(out.value(&report)?);
    }
    out.line(line)?;
    Ok(advice.iter().try_for_each(|line| out.line(line))?)
}

/// Lines that say what a dbt source describes, or how to have it do so.
fn advice_on_describes(
    source: &SourceName,
    choice: &WarehouseChoice,
    program: &str,
) -> Vec<String> {
    let key = |name: &str| format!("  describes = \"{name}\"");
    match choice {
        WarehouseChoice::One(warehouse) => vec![format!("It describes the tables of {warehouse}.")],
        WarehouseChoice::Undecided(candidates) if candidates.is_empty() => vec![
            "No source fits its warehouse, so its models won't be shown with their tables.".into(),
            format!(
                "Add the warehouse with `{program} init URL`, and then this line to [sources.{source}]:"
            ),
            key("WAREHOUSE"),
        ],
        WarehouseChoice::Undecided(candidates) => {
            let mut lines = vec![
                "It is not certain which source has its tables.".into(),
                format!(
                    "To show each model with its table, add the right line to [sources.{source}]:"
                ),
            ];
            lines.extend(candidates.iter().map(|name| key(name.as_str())));
            lines
        }
    }
}
