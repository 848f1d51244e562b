//! Warnings for what is probably a mistake in a push. The entry is written all the same.

use tributary_model::{EntryId, Finding, LinkTarget, ReportedEntry, Stopped};

use super::spool::Spool;
use crate::Run;
use crate::run::stopped;

/// Warns if an entry's parent or a link's target is missing, and if the entry looks like a rename
/// whose old name was not pushed as `gone`.
pub(super) fn warn_of(
    entry: &ReportedEntry,
    spool: &Spool,
    is_complete: bool,
    run: &mut Run,
) -> Result<(), Stopped> {
    let is_missing = |id: &EntryId| -> Result<bool, Stopped> {
        Ok(!spool.holds(id)? && run.sync.fingerprints(&[id]).map_err(stopped)?.is_empty())
    };
    let mut warnings = Vec::new();
    if let Some(parent) = entry.id.parent()
        && is_missing(&parent)?
    {
        warnings.push(format!("its parent {parent} has not been pushed"));
    }
    if let Finding::Present(links) = &entry.links {
        for link in links {
            if let LinkTarget::Entry(target) = &link.target
                && is_missing(target)?
            {
                warnings.push(format!("its link to {target} is hidden until that is pushed"));
            }
        }
    }
    if let Some(stable_id) = entry.stable_id.as_ref().filter(|_| !is_complete)
        && let Some(old) =
            run.sync.stable_id_owners(&[stable_id]).map_err(stopped)?.of(stable_id, &entry.id)
        && old.is_live
        && !spool.holds(&old.id)?
        && !spool.may_remove(&old.id)?
    {
        warnings.push(format!(
            "{} has the same `stableId`; if that was its name, push it again with a `gone` line for that",
            old.id
        ));
    }
    for warning in warnings {
        run.report.warn(Some(&entry.id), &warning);
    }
    Ok(())
}
