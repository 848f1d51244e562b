//! `apply`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::{Detail, Reconciled, Resource};
use tributary_model::{ChangeKind, TypeKind, Types};
use tributary_service::Service;

use crate::render::text::plain;
use crate::render::{Out, changes};

pub(super) fn run(service: &Service, prune: bool, dry_run: bool, out: &mut Out) -> Result<()> {
    let Reconciled { changes, undeclared } = service.apply(prune, dry_run)?;
    if out.json {
        return Ok(
            out.value(&json!({ "dryRun": dry_run, "changes": changes, "undeclared": undeclared }))?
        );
    }
    for name in &undeclared {
        out.note(&plain(&format!(
            "warning: {} is no longer declared, and is kept; `tributary apply --prune` deletes it",
            changes::resource(name)
        )));
    }
    warn_of_shadows(&changes, out);
    Ok(changes::report(out, &changes, dry_run)?)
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
