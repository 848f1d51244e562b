//! What a push may say and yet hardly mean. Each gets a warning, and is written all the same.

use tributary_model::{EntryId, Finding, ReportedEntry, Stopped};

use super::spool::Spool;
use crate::Run;
use crate::run::stopped;

/// Warns of what an entry names that is nowhere, and of a rename that is only half said.
pub(super) fn warn_of(
    entry: &ReportedEntry,
    spool: &Spool,
    is_complete: bool,
    run: &mut Run,
) -> Result<(), Stopped> {
    let is_missing = |id: &EntryId| -> Result<bool, Stopped> {
        Ok(!spool.holds(id)? && run.sync.fingerprints(&[id]).map_err(stopped)?.is_empty())
    };
    let mut slips = Vec::new();
    if let Some(parent) = entry.id.parent()
        && is_missing(&parent)?
    {
        slips.push(format!("its parent {parent} has not been pushed"));
    }
    if let Finding::Present(links) = &entry.links {
        for link in links {
            if is_missing(&link.target)? {
                slips.push(format!("its link to {} is hidden until that is pushed", link.target));
            }
        }
    }
    if let Some(stable_id) = entry.stable_id.as_ref().filter(|_| !is_complete)
        && let Some(old) = run.sync.holders(&[stable_id]).map_err(stopped)?.of(stable_id, &entry.id)
        && old.is_live
        && !spool.holds(&old.id)?
        && !spool.may_remove(&old.id)?
    {
        slips.push(format!(
            "{} has the same `stableId`; if that was its name, push it again with a `gone` line for that",
            old.id
        ));
    }
    for slip in slips {
        run.report.warn(Some(&entry.id), &slip);
    }
    Ok(())
}
