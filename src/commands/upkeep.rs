//! `source rename` and `purge`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::{Doomed, Permission, Purge};
use tributary_model::SourceName;

use super::Opened;
use crate::cli;
use crate::exit::Usage;
use crate::render::text::counted;
use crate::render::{Out, links};

pub(super) fn rename(
    opened: &Opened,
    old: &SourceName,
    new: &SourceName,
    out: &mut Out,
) -> Result<()> {
    let is_scheduled = || {
        opened.config.is_enabled(old) == Some(true)
            && opened.config.schedule(old).is_ok_and(|schedule| schedule.is_some())
    };
    if opened.session.is_some() && is_scheduled() {
        opened.catalog.rights()?.require_anywhere(Permission("catalog", "administer"))?;
        return Err(Usage(format!("the daemon would sync `{old}` anew at once; first set `enabled = false` in [sources.{old}]")).into());
    }
    let mut places =
        Vec::from_iter(opened.config.is_enabled(old).map(|_| format!("[sources.{old}]")));
    for (name, mut feed) in opened.config.feeds()? {
        if feed.filter.follow_rename(old, new) {
            places.push(format!("[feeds.{}]", name.rsplit('/').next().unwrap_or_default()));
        }
    }
    tributary_server::rename_source(&opened.catalog, &opened.user, old, new)?;
    let reminder = if places.is_empty() {
        String::new()
    } else {
        let (places, file) = (places.join(" and "), opened.config.path().display());
        format!(" Before the next sync, change `{old}` to `{new}` in {places} of {file}.")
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
        purged = opened.catalog.purge(&opened.user, &target, what, yes)?;
    }
    if out.json {
        return Ok(out.value(&json!({ "dryRun": dry_run, "purged": purged }))?);
    }
    if purged.examples.is_empty() && !all {
        return Ok(out.line("Nothing to purge. Live entries are purged only with --all.")?);
    }
    for Doomed { name, whole, personal_values, personal_links } in &purged.examples {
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
        personal(purged.personal_values)
    ))?)
}
