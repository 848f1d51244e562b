//! The end of a run whose connector succeeded: fates, then renames, the guard, removals and state.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use tributary_catalog::{Error, LiveEntry, Outcome, Successor};
use tributary_model::{EntryId, ReportedEntry, Role};

use crate::Run;
use crate::fate::{Evidence, Fate};
use crate::guard::Counts;
use crate::ledger::Flag;
use crate::tally::{Counted, Tally};

const BATCH_BYTES: usize = 2 << 20;

/// The evidence that all entries of one type under one parent have in common, so that it is read
/// once.
struct Siblings {
    parent: Option<EntryId>,
    scope: Option<(Fate, String)>,
    ancestor: Option<Fate>,
    /// Whether their parent already has [`Flag::HoldsInScope`].
    is_parent_flagged: bool,
}

impl Run {
    pub(crate) fn reconcile(&mut self) -> Result<(), Error> {
        let live = self.decide_fates()?;
        let counted = Counted::choose(live, self.created);
        let before = live.of(counted).saturating_sub(self.created.of(counted));
        self.each_page(Fate::Gone, Self::rename)?;
        while let Some(entry) = self.ledger.unpark_leftover()? {
            self.write_leftover(entry)?;
        }
        self.drain()?;

        self.report.entries.unchanged += self.tally(Fate::Unchanged)?.entries;
        self.report.entries.unreadable += self.tally(Fate::Unreadable)?.entries
            + self.tally(Fate::NoAccess)?.entries
            + self.ledger.count_unreadable_marks()?;
        let left_out = self.tally(Fate::OutOfScope)?;
        let gone = self.tally(Fate::Gone)?;
        self.report.entries.out_of_scope = left_out.entries;
        self.sync.clear_out_of_scope()?;
        self.each_page(Fate::OutOfScope, |run, page| run.sync.add_out_of_scope(ids(page)))?;

        let counts = Counts {
            counted,
            live: before + self.created.of(counted),
            earlier: before.saturating_sub(left_out.of(counted)),
            gone: gone.of(counted),
        };
        if self.remove_gone(&counts)? {
            self.commit_state()?;
        }
        for glob in self.unmatched_globs.includes() {
            self.report.warn(None, &format!("`include` has `{glob}`, which matches nothing; case matters, and the source's name is no part of a glob"));
        }
        self.sync.warn_of_hidden_links(&mut self.report)
    }

    /// Gives a fate to each live entry that was not reported in full. Counts all that are live.
    fn decide_fates(&mut self) -> Result<Tally, Error> {
        let mut live = Tally::default();
        let mut after = None;
        loop {
            let page = self.sync.live_after(after.as_ref())?;
            let Some(last) = page.last() else { break };
            after = Some(last.id.clone());
            let mut known = HashMap::new();
            for entry in page {
                let role = self.sync.types().role(&entry.entry_type);
                live.add(role, 1);
                self.unmatched_globs.drop_includes_of(&entry.id);
                let mark = self.ledger.mark_of(&entry.id)?;
                if !matches!(mark, Some((Fate::Present, _))) {
                    let siblings = match known.entry((entry.id.parent(), entry.entry_type.clone()))
                    {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(place) => place.insert(self.siblings(&entry)?),
                    };
                    self.decide(&entry, role == Some(Role::Table), mark, siblings)?;
                }
            }
        }
        // A container stays for as long as something in it does.
        self.ledger.revise(Fate::Gone, Flag::HoldsInScope, Fate::Unchanged)?;
        self.ledger.revise(Fate::OutOfScope, Flag::HoldsInScope, Fate::Unchanged)?;
        self.ledger.revise(Fate::Gone, Flag::HoldsOutOfScope, Fate::OutOfScope)?;
        Ok(live)
    }

    fn siblings(&self, of: &LiveEntry) -> Result<Siblings, Error> {
        let parent = of.id.parent();
        let above = of.id.ancestors().find_map(|id| self.ledger.fate_of(&id).transpose());
        Ok(Siblings {
            scope: self.ledger.scope_of(parent.as_ref(), &of.entry_type)?,
            ancestor: match above.transpose()? {
                None | Some(Fate::Present) if self.is_complete => Some(Fate::Gone),
                fate => fate,
            },
            parent,
            is_parent_flagged: false,
        })
    }

    /// Records the fate of one entry, and flags its ancestors if it stays.
    fn decide(
        &mut self,
        entry: &LiveEntry,
        is_table: bool,
        mark: Option<(Fate, String)>,
        siblings: &mut Siblings,
    ) -> Result<(), Error> {
        let mut evidence = Evidence {
            verdict: self.plan.filter.verdict(&entry.id),
            is_table,
            mark: mark.as_ref().map(|(fate, _)| *fate),
            scope: siblings.scope.as_ref().map(|(fate, _)| *fate),
            ancestor: siblings.ancestor,
            has_reported_descendant: false,
        };
        // A reported descendant can only keep an entry, so one that stays anyway needs no look-up.
        if evidence.fate() != Fate::Unchanged {
            evidence.has_reported_descendant = self.ledger.has(Flag::Reported, Some(&entry.id))?;
        }
        let fate = evidence.fate();
        self.ledger.decide(entry, fate)?;
        if fate == Fate::NoAccess {
            match (&mark, &siblings.scope) {
                (Some((_, why)), _) => self.warn_of_lost_access(Some(&entry.id), why)?,
                (None, Some((_, why))) => {
                    self.warn_of_lost_access(siblings.parent.as_ref(), why)?
                }
                // The warning is on an ancestor.
                (None, None) => {}
            }
        }
        match fate {
            Fate::Gone => {}
            Fate::OutOfScope => {
                self.ledger.flag_upwards(Flag::HoldsOutOfScope, siblings.parent.clone())?;
            }
            _ if siblings.is_parent_flagged => {}
            _ => {
                self.ledger.flag_upwards(Flag::HoldsInScope, siblings.parent.clone())?;
                siblings.is_parent_flagged = true;
            }
        }
        Ok(())
    }

    /// Warns, once for each entry, that the login may no longer read something that the catalog holds.
    fn warn_of_lost_access(&mut self, id: Option<&EntryId>, why: &str) -> Result<(), Error> {
        if !self.ledger.flag(Flag::Warned, id)? {
            return Ok(());
        }
        let remedy = "if that is for good, exclude it, or purge it with --all";
        self.report_trouble(id, &format!("it can no longer be read: {why} ({remedy})"))
    }

    /// Visits the entries that have a fate, children before their parents.
    pub(crate) fn each_page(
        &mut self,
        fate: Fate,
        mut visit: impl FnMut(&mut Self, Vec<LiveEntry>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut before = None;
        loop {
            let page = self.ledger.decided(fate, before.as_ref())?;
            let Some(last) = page.last() else { return Ok(()) };
            before = Some(last.id.clone());
            visit(self, page)?;
        }
    }

    /// Of the entries that are gone, renames those whose stable id turned up under another name.
    fn rename(&mut self, gone: Vec<LiveEntry>) -> Result<(), Error> {
        let mut renames = Vec::new();
        let mut bytes = 0;
        let owners = self.sync.stable_id_owners(
            &gone.iter().filter_map(|it| it.stable_id.as_deref()).collect::<Vec<_>>(),
        )?;
        for LiveEntry { id, stable_id, .. } in gone {
            let Some(stable_id) = stable_id else { continue };
            let successor = if let Some(entry) = self.ledger.unpark_rename(&stable_id)? {
                bytes += entry.size();
                self.check(entry)?.map(|entry| Successor::New(Box::new(entry)))
            } else if let Some(owner) = owners.of(&stable_id, &id)
                && owner.is_live
                && self.ledger.fate_of(&owner.id)? == Some(Fate::Present)
            {
                self.report.entries.unchanged = self.report.entries.unchanged.saturating_sub(1);
                Some(Successor::Stored(owner.id))
            } else {
                continue;
            };
            // If its successor was refused, it stays as it is.
            self.ledger.forget(&id)?;
            renames.extend(successor.map(|successor| (id, successor)));
            if bytes >= BATCH_BYTES {
                bytes = 0;
                self.apply_renames(std::mem::take(&mut renames))?;
            }
        }
        if renames.is_empty() { Ok(()) } else { self.apply_renames(renames) }
    }

    /// Writes a report that waited as a possible rename, and matched no entry that is gone in this
    /// run. It may still be the new name of an entry that an earlier run removed, as when the
    /// filter left out a name in between.
    fn write_leftover(&mut self, entry: ReportedEntry) -> Result<(), Error> {
        let stable_id = entry.stable_id.as_deref().unwrap_or_default();
        let owner = self.sync.stable_id_owners(&[stable_id])?.of(stable_id, &entry.id);
        let Some(old) = owner.filter(|old| !old.is_live) else { return self.write(entry) };
        if self.ledger.fate_of(&old.id)? == Some(Fate::Present) {
            return self.write(entry);
        }
        let renamed = self.check(entry)?.map(|entry| (old.id, Successor::New(Box::new(entry))));
        self.apply_renames(renamed.into_iter().collect())
    }

    fn apply_renames(&mut self, renames: Vec<(EntryId, Successor)>) -> Result<(), Error> {
        let applied = self.sync.rename(renames)?.wait()?;
        self.note_effects(&applied);
        for outcome in applied.outcomes {
            match outcome {
                Outcome::Refused(id, why) => self.refuse(&id, &why)?,
                _ => self.report.entries.renamed += 1,
            }
        }
        Ok(())
    }

    /// Stores the state that the connector saved. A scope in which something was unreadable or
    /// refused loses its state, so that the next run reads all of it.
    fn commit_state(&mut self) -> Result<(), Error> {
        let mut states = Vec::new();
        let mut bytes = 0;
        while let Some((scope, value)) = self.ledger.take_state()? {
            bytes += value.len() + 1024;
            let sound = !self.ledger.has(Flag::Trouble, scope.as_ref())?;
            states.push((scope, sound.then_some(value)));
            if bytes >= BATCH_BYTES {
                bytes = 0;
                self.sync.set_state(std::mem::take(&mut states))?;
            }
        }
        if states.is_empty() { Ok(()) } else { self.sync.set_state(states) }
    }

    fn tally(&self, fate: Fate) -> Result<Tally, Error> {
        let mut tally = Tally::default();
        for (entry_type, count) in self.ledger.count(fate)? {
            tally.add(self.sync.types().role(&entry_type), count);
        }
        Ok(tally)
    }
}

pub(crate) fn ids(entries: Vec<LiveEntry>) -> Vec<EntryId> {
    entries.into_iter().map(|entry| entry.id).collect()
}
