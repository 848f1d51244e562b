//! The guard against mass deletion: which of the entries that are gone a run removes.

use std::collections::HashSet;

use tributary_catalog::{Catalog, Error, LiveEntry};
use tributary_model::limits::is_mass_deletion;
use tributary_model::{EntryId, GroupName};

use crate::Run;
use crate::ending::ids;
use crate::fate::Fate;
use crate::ledger::Flag;
use crate::tally::Counted;

/// Which removals a person has allowed past the guard.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Removals {
    /// The guard decides.
    #[default]
    Guarded,
    /// The removals that are held back now are allowed. If none are held back, all are allowed.
    Allowed,
    /// The removals that the run of this number held back are allowed.
    HeldBackBy(i64),
}

impl Removals {
    /// What `--allow-mass-delete` means, with or without a run's number.
    pub fn new(is_allowed: bool, run: Option<i64>) -> Self {
        match run {
            Some(run) => Self::HeldBackBy(run),
            None if is_allowed => Self::Allowed,
            None => Self::Guarded,
        }
    }

    /// Refuses the number of a run that held back nothing of this source.
    pub(crate) fn check(self, catalog: &Catalog, group: &GroupName) -> Result<(), Error> {
        let Self::HeldBackBy(run) = self else { return Ok(()) };
        let report = catalog.read()?.run(run)?;
        if report.entries.held_back > 0 && Some(report.source) == group.source() {
            return Ok(());
        }
        Err(Error::Conflict(format!("run {run} held back no removal of `{}`", group.short())))
    }
}

/// How many entries of the counted kind a source has at the end of a run, before any removal.
pub(crate) struct Counts {
    pub(crate) counted: Counted,
    pub(crate) live: u64,
    /// Those that are in scope, and were there before the run.
    pub(crate) earlier: u64,
    pub(crate) gone: u64,
}

impl Run {
    /// Removes the entries that are gone, as far as the guard lets it. Says whether it removed all.
    pub(crate) fn remove_gone(&mut self, counts: &Counts) -> Result<bool, Error> {
        let last_hold = self.sync.last_holding_run()?;
        let allowed_run = match self.plan.removals {
            Removals::Guarded => None,
            Removals::Allowed => last_hold,
            Removals::HeldBackBy(run) => Some(run),
        };
        let is_lifted = self.plan.removals == Removals::Allowed && allowed_run.is_none();
        // What a held-back run created must not make the same removals look small the next time.
        let basis = self.sync.settled_tables()?.unwrap_or(u64::MAX).min(counts.earlier);
        let is_stopped = !is_lifted && self.is_too_many(counts, basis)?;

        // An allowance covers only what its report named, however little else has gone since.
        let is_limited = is_stopped || self.has_allowed_removals(allowed_run)?;
        let mut held_count = 0;
        self.each_page(Fate::Gone, |run, mut page| {
            if is_limited {
                let held = run.take_held(&mut page, allowed_run)?;
                held_count += run.counted_among(counts.counted, &held).len() as u64;
                run.sync.hold_back(ids(held))?;
            }
            run.remove(page)
        })?;
        if last_hold.is_some() {
            self.sync.release_earlier_holds()?;
        }
        let removed_count = counts.gone - held_count;
        let removed_all = self.report.entries.held_back == 0;
        if removed_all || removed_count > 0 {
            self.sync.settle(counts.live.saturating_sub(removed_count))?;
        }
        if !removed_all {
            self.explain_hold(counts.counted, held_count, removed_count, basis);
        }
        Ok(removed_all)
    }

    /// Whether removing those that are gone, of `basis`, is a mass deletion. Entries that were created since
    /// the last run that got past the guard don't count. So if the wrong database was synced by
    /// mistake, the next sync of the right one removes its tables.
    fn is_too_many(&mut self, counts: &Counts, basis: u64) -> Result<bool, Error> {
        if !is_mass_deletion(counts.gone, basis) {
            return Ok(false);
        }
        let mut strays = 0;
        self.each_page(Fate::Gone, |run, page| {
            strays += run.sync.count_unsettled(&run.counted_among(counts.counted, &page))?;
            Ok(())
        })?;
        Ok(is_mass_deletion(counts.gone.saturating_sub(strays), basis))
    }

    fn has_allowed_removals(&mut self, allowed_run: Option<i64>) -> Result<bool, Error> {
        let Some(allowed_run) = allowed_run else { return Ok(false) };
        let mut has_any = false;
        self.each_page(Fate::Gone, |run, page| {
            has_any = has_any || !run.sync.held_since(allowed_run, &ids(page))?.is_empty();
            Ok(())
        })?;
        Ok(has_any)
    }

    /// Takes the entries that must stay out of a page, and notes them in the report. Children come
    /// before their parents, so a container stays if anything in it does.
    fn take_held(
        &mut self,
        page: &mut Vec<LiveEntry>,
        allowed_run: Option<i64>,
    ) -> Result<Vec<LiveEntry>, Error> {
        let allowed = allowed_run.map(|run| self.sync.held_since(run, &ids(page.clone())));
        let allowed: HashSet<EntryId> = allowed.transpose()?.into_iter().flatten().collect();
        let mut held = Vec::new();
        for entry in std::mem::take(page) {
            if allowed.contains(&entry.id) && !self.ledger.has(Flag::HeldBack, Some(&entry.id))? {
                page.push(entry);
            } else {
                self.ledger.flag_upwards(Flag::HeldBack, entry.id.parent())?;
                self.report.hold_back(&entry.id);
                held.push(entry);
            }
        }
        Ok(held)
    }

    fn counted_among(&self, counted: Counted, entries: &[LiveEntry]) -> Vec<EntryId> {
        let counts =
            |entry: &&LiveEntry| counted.includes(self.sync.types().role(&entry.entry_type));
        entries.iter().filter(counts).map(|entry| entry.id.clone()).collect()
    }

    fn remove(&mut self, gone: Vec<LiveEntry>) -> Result<(), Error> {
        if gone.is_empty() {
            return Ok(());
        }
        let applied = self.sync.remove(ids(gone))?.wait()?;
        self.report.links += applied.links;
        self.report.entries.removed += applied.outcomes.len() as u64;
        Ok(())
    }

    /// Makes the run partial, and says in its report why removals were held back.
    fn explain_hold(&mut self, counted: Counted, held_count: u64, removed_count: u64, basis: u64) {
        self.is_partial = true;
        if removed_count > 0 {
            self.report.error = Some(format!(
                "this run removed the entries that were allowed, and held back {} more that have gone \
                 since. The next run removes those, unless they are most of what is left",
                self.report.entries.held_back
            ));
            return;
        }
        let total = basis.max(held_count);
        let noun = counted.noun();
        let source = &self.report.source;
        let remedy = if self.is_pushed {
            "push again with --allow-mass-delete, or in Flight with `allowMassDelete`".into()
        } else if self.is_rehearsal {
            format!("run `tributary sync {source} --allow-mass-delete`")
        } else {
            format!("run `tributary sync {source} --allow-mass-delete={}`", self.report.id)
        };
        self.report.error = Some(format!(
            "this run would remove {held_count} of the source's {total} {noun}, so it removed \
             nothing. If they are really gone, {remedy}"
        ));
    }
}
