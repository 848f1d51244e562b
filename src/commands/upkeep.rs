//! `source rename` and `purge`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::{Purge, PurgedEntry};
use tributary_model::SourceName;
use tributary_service::Service;

use crate::cli;
use crate::render::text::counted;
use crate::render::{Out, links};

pub(super) fn rename(
    service: &Service,
    old: &SourceName,
    new: &SourceName,
    out: &mut Out,
) -> Result<()> {
    let places = service.rename_source(old, new)?;
    let reminder = if places.is_empty() {
        String::new()
    } else {
        let places = places.join(" and ");
        let file = service.configuration_path().display();
        format!(" Before the next sync, change `{old}` to `{new}` in {places} of {file}.")
    };
    Ok(out.either(
        &json!({ "source": new, "previousName": old }),
        format!("Renamed {old} to {new} in the catalog.{reminder}"),
    )?)
}

pub(super) fn purge(service: &Service, arguments: &cli::Purge, out: &mut Out) -> Result<()> {
    let cli::Purge { removed, out_of_scope, all, dry_run, yes, .. } = *arguments;
    let unsaid = !(removed || out_of_scope || all);
    let what = Purge { removed: removed || unsaid, out_of_scope: out_of_scope || unsaid, all };
    let (_, target) = service.find(&arguments.target)?;
    let purged = if dry_run {
        service.plan_purge(&target, what)
    } else {
        service.purge(&target, what, yes)
    }?;
    if out.json {
        return Ok(out.value(&json!({ "dryRun": dry_run, "purged": purged }))?);
    }
    if purged.examples.is_empty() && !all {
        return Ok(out.line("Nothing to purge. Live entries are purged only with --all.")?);
    }
    for PurgedEntry { name, whole, personal_values, personal_links } in &purged.examples {
        out.line(if *whole {
            format!("- {}", name.dotted())
        } else {
            format!("~ {}, which stays", name.dotted())
        })?;
        personal_values
            .iter()
            .try_for_each(|key| out.line(format!("    - {}, by a person", key.short())))?;
        personal_links.iter().try_for_each(|link| {
            out.line(format!(
                "    - {} {}, by a person",
                link.entry_link_type.id(),
                links::ends(&link.entry_references[0], &link.entry_references[1])
            ))
        })?;
    }
    let unlisted = purged.entries - purged.examples.iter().filter(|one| one.whole).count() as u64;
    if unlisted > 0 {
        out.line(format!("and {unlisted} more"))?;
    }
    let verb = if dry_run { "Would purge" } else { "Purged" };
    Ok(out.line(format!(
        "{verb} {} and {}.",
        counted(purged.entries, "entry", "entries"),
        counted(purged.personal_values, "value that people wrote", "values that people wrote")
    ))?)
}
