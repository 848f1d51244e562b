//! `aspect`, `source rename` and `purge`.

use anyhow::{Context, Result};
use serde_json::json;
use tributary_catalog::{Doomed, Found, Purge};
use tributary_model::{AspectKey, Selector, SourceName};

use super::Opened;
use crate::cli;
use crate::config::read_text;
use crate::exit::Usage;
use crate::render::Out;
use crate::render::text::counted;

/// Whom the change log names.
fn user() -> String {
    ["USER", "USERNAME", "LOGNAME"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or_else(|| "local".into())
}

/// Sets an aspect or, with no data, removes it.
pub(super) fn aspect(
    opened: &Opened,
    selector: &Selector,
    aspect_type: &str,
    data: Option<&str>,
    out: &mut Out,
) -> Result<()> {
    let (entry, path) = match opened.find(selector)?.1 {
        Found::Entry(entry, path) => (entry, path),
        Found::Source(group) => {
            let source = group.id().trim_start_matches('@');
            return Err(Usage(format!("`{source}` is a source, and aspects go on entries; `tributary ls {source}` lists its own")).into());
        }
    };
    let key = AspectKey { aspect_type: aspect_type.into(), path };
    let (changed, line) = match data.map(json_argument).transpose()? {
        Some(json) => (
            opened.catalog.set_aspect(&user(), &entry, &key, &json)?,
            format!("Set {} on {}.", key.short(), entry.dotted()),
        ),
        None => (
            opened.catalog.remove_aspect(&user(), &entry, &key)?,
            format!("Removed {} from {}.", key.short(), entry.dotted()),
        ),
    };
    Ok(out.either(&json!({ "entry": entry, "aspect": key, "changed": changed }), line)?)
}

fn json_argument(argument: &str) -> Result<String> {
    match argument.strip_prefix('@') {
        Some(path) => std::fs::File::open(path)
            .and_then(read_text)
            .with_context(|| format!("can't read {path}")),
        None if argument == "-" => read_text(std::io::stdin()).context("can't read standard input"),
        None if argument.trim_start().starts_with(['{', '[']) => Ok(argument.into()),
        None => Err(Usage(
            r#"an aspect's data is a JSON object, such as '{"content": "One row per order."}'"#
                .into(),
        )
        .into()),
    }
}

pub(super) fn rename(
    opened: &Opened,
    old: &SourceName,
    new: &SourceName,
    out: &mut Out,
) -> Result<()> {
    opened.catalog.rename_source(&user(), old, new)?;
    let reminder = match opened.config.is_enabled(old) {
        Some(_) => format!(
            " Before the next sync, rename [sources.{old}] in {} too.",
            opened.config.path().display()
        ),
        None => String::new(),
    };
    Ok(out.either(
        &json!({ "source": new, "previousName": old }),
        format!("Renamed {old} to {new} in the catalog.{reminder}"),
    )?)
}

pub(super) fn purge(opened: &Opened, arguments: &cli::Purge, out: &mut Out) -> Result<()> {
    let cli::Purge { removed, out_of_scope, all, dry_run, yes, .. } = *arguments;
    let unsaid = !(removed || out_of_scope || all);
    let what = Purge { removed: removed || unsaid, out_of_scope: out_of_scope || unsaid, all };
    let (_, target) = opened.find(&arguments.target)?;
    let mut purged = opened.catalog.plan_purge(&target, what)?;
    let personal = |count| counted(count, "value that people wrote", "values that people wrote");
    if !dry_run {
        if purged.personal_values > 0 && !yes {
            let values = personal(purged.personal_values);
            return Err(Usage(format!("this would erase {values}, so nothing was purged. Look with --dry-run, then add --yes")).into());
        }
        purged = opened.catalog.purge(&user(), &target, what, yes)?;
    }
    if out.json {
        return Ok(out.value(&json!({ "dryRun": dry_run, "purged": purged }))?);
    }
    if purged.examples.is_empty() && !all {
        return Ok(out.line("Nothing to purge. Live entries are purged only with --all.")?);
    }
    for Doomed { name, whole, personal_values } in &purged.examples {
        out.line(if *whole {
            format!("- {}", name.dotted())
        } else {
            format!("~ {}, which stays", name.dotted())
        })?;
        personal_values
            .iter()
            .try_for_each(|key| out.line(format!("    - {}, by a person", key.short())))?;
    }
    let unlisted = purged.entries - purged.examples.iter().filter(|one| one.whole).count() as u64;
    if unlisted > 0 {
        out.line(format!("and {unlisted} more"))?;
    }
    let verb = if dry_run { "Would purge" } else { "Purged" };
    Ok(out.line(format!(
        "{verb} {} and {}.",
        counted(purged.entries, "entry", "entries"),
        personal(purged.personal_values)
    ))?)
}
