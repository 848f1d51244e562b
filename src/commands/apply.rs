//! `apply`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::{Detail, LinkCounts, Reconciled, Resource};
use tributary_model::{ChangeKind, TypeKind, Types};
use tributary_service::Service;

use crate::render::text::plain;
use crate::render::{Out, changes, runs};

pub(super) fn run(service: &Service, prune: bool, dry_run: bool, out: &mut Out) -> Result<()> {
    let Reconciled { changes, undeclared, links } = service.apply(prune, dry_run)?;
    if out.json {
        let mut result = json!({ "dryRun": dry_run, "changes": changes, "undeclared": undeclared });
        if !links.is_empty() {
            result["relinked"] = json!(links);
        }
        return Ok(out.value(&result)?);
    }
    for name in &undeclared {
        out.note(&plain(&format!(
            "warning: {} is no longer declared, and is kept; `tributary apply --prune` deletes it",
            changes::resource(name)
        )));
    }
    warn_of_shadows(&changes, out);
    if !links.is_empty() {
        out.line(relinked(&links))?;
    }
    match (changes.is_empty() && !links.is_empty(), dry_run) {
        (true, true) => out.line(changes::DRY_RUN)?,
        (true, false) => {}
        (false, _) => changes::report(out, &changes, dry_run)?,
    }
    Ok(())
}

/// What a change to the sources' `aliases`, `describes` or URLs did to links.
pub(super) fn relinked(links: &LinkCounts) -> String {
    format!("configuration: links: {}", runs::link_counts(links))
}

/// Warns of each new type that has the id of one of the system's.
pub(super) fn warn_of_shadows(changes: &[Detail], out: &Out) {
    let system = Types::system();
    for made in changes.iter().filter(|detail| detail.change == ChangeKind::Create) {
        let kind = match made.resource {
            Resource::AspectType => TypeKind::Aspect,
            Resource::EntryType => TypeKind::Entry,
            Resource::EntryLinkType => TypeKind::Link,
            _ => continue,
        };
        if let Some(hidden) =
            system.names(kind).find(|name| made.name.rsplit('/').next() == Some(name.id()))
        {
            out.note(&format!(
                "warning: `{}` now means your {kind}; the system's is `{}`",
                hidden.id(),
                hidden.as_str()
            ));
        }
    }
}
