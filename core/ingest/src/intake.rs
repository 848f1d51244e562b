//! What a run does with each entry and mark as it arrives.

use tributary_catalog::Error;
use tributary_model::{
    CheckedEntry, EntryId, Invalid, Mark, ReportedEntry, Status, Subject, TypeKind, Verdict,
};

use crate::Run;
use crate::fate::Fate;
use crate::ledger::{Flag, Parked};

/// How a report compares with the stored entry.
enum Comparison {
    Same,
    /// It differs, and another stored entry has its stable id.
    MaybeRenamed,
    Changed,
}

impl Run {
    pub(crate) fn take_entries(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Error> {
        let mut admitted = Vec::with_capacity(entries.len());
        for mut entry in entries {
            self.vocabulary.qualify_entry(&mut entry);
            if self.passes_filter(&entry)? {
                admitted.extend(self.release_containers(entry.id.parent())?);
                admitted.push(entry);
            }
        }
        self.admit(admitted)
    }

    /// Whether to take an entry now. A container that no glob matches is set aside, and is taken
    /// only if something beneath it is included.
    fn passes_filter(&self, entry: &ReportedEntry) -> Result<bool, Error> {
        match self.plan.filter.verdict(&entry.id) {
            Verdict::Included => return Ok(true),
            Verdict::Unmatched
                if !self.sync.types().is_table(&entry.entry_type.as_str().into()) =>
            {
                if self.ledger.has(Flag::Reported, Some(&entry.id))? {
                    return Ok(true);
                }
                self.ledger.park(Parked::Container, entry)?;
            }
            _ => {}
        }
        self.ledger.mark(&entry.id, Fate::OutOfScope, "")?;
        Ok(false)
    }

    /// Notes that something beneath `container` is included, and returns the containers from there
    /// upwards that were set aside, outermost first.
    fn release_containers(&self, container: Option<EntryId>) -> Result<Vec<ReportedEntry>, Error> {
        let ancestors = self.ledger.flag_upwards(Flag::Reported, container)?;
        ancestors
            .iter()
            .rev()
            .filter_map(|ancestor| self.ledger.unpark_container(ancestor).transpose())
            .collect()
    }

    /// Counts, sets aside or writes each entry that passed the filter.
    fn admit(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Error> {
        if entries.is_empty() {
            return Ok(());
        }
        let comparisons = self.compare(&entries)?;
        for (entry, comparison) in entries.into_iter().zip(comparisons) {
            if !self.ledger.note_reported(&entry.id)? {
                self.report.warn(
                    Some(&entry.id),
                    "the connector reported it twice; the first report stands",
                );
                continue;
            }
            let unreadable = entry.unreadable_parts();
            if !unreadable.is_empty() {
                self.report.entries.unreadable += 1;
                self.report_trouble(Some(&entry.id), &unreadable.join("; "))?;
            }
            match comparison {
                Comparison::Same => {
                    self.report.entries.unchanged += u64::from(unreadable.is_empty())
                }
                Comparison::MaybeRenamed => {
                    self.unmatched_globs.drop_includes_of(&entry.id);
                    self.ledger.park(Parked::Rename, &entry)?;
                }
                Comparison::Changed => self.write(entry)?,
            }
        }
        Ok(())
    }

    /// Compares each report with its stored entry. In a full run, none counts as the same.
    fn compare(&self, entries: &[ReportedEntry]) -> Result<Vec<Comparison>, Error> {
        let ids: Vec<&EntryId> = if self.plan.full {
            Vec::new()
        } else {
            entries.iter().map(|entry| &entry.id).collect()
        };
        let stored = self.sync.fingerprints(&ids)?;
        let is_same = |entry: &ReportedEntry| {
            stored.get(&entry.id).is_some_and(|old| *old == entry.fingerprint(self.sync.types()))
        };
        let are_same: Vec<bool> = entries.iter().map(is_same).collect();

        let differing = entries.iter().zip(&are_same).filter(|(_, is_same)| !**is_same);
        let stable_ids: Vec<&str> =
            differing.filter_map(|(entry, _)| entry.stable_id.as_deref()).collect();
        let owners = self.sync.stable_id_owners(&stable_ids)?;
        let compare = |(entry, is_same): (&ReportedEntry, bool)| match &entry.stable_id {
            _ if is_same => Comparison::Same,
            Some(stable_id) if owners.of(stable_id, &entry.id).is_some() => {
                Comparison::MaybeRenamed
            }
            _ => Comparison::Changed,
        };
        Ok(entries.iter().zip(are_same).map(compare).collect())
    }

    /// Checks a report, and counts it as refused if it is invalid.
    pub(crate) fn check(&mut self, entry: ReportedEntry) -> Result<Option<CheckedEntry>, Error> {
        let id = entry.id.clone();
        match CheckedEntry::new(self.sync.types(), &self.plan.group, entry) {
            Ok(checked) => Ok(Some(checked)),
            Err(why) => self.refuse(&id, &why).map(|()| None),
        }
    }

    pub(crate) fn refuse(&mut self, id: &EntryId, why: &Invalid) -> Result<(), Error> {
        self.report.entries.refused += 1;
        self.report_trouble(Some(id), &format!("refused as invalid: {why}"))
    }

    /// Makes the run partial, and keeps the scopes above `id` from saving their state.
    pub(crate) fn report_trouble(
        &mut self,
        id: Option<&EntryId>,
        message: &str,
    ) -> Result<(), Error> {
        self.is_partial = true;
        self.report.warn(id, message);
        self.ledger.flag_upwards(Flag::Trouble, id.cloned()).map(drop)
    }

    pub(crate) fn take_mark(&mut self, Mark { subject, status }: Mark) -> Result<(), Error> {
        let (Subject::Entry(id) | Subject::Scope { parent: Some(id), .. }) = &subject else {
            return self.mark_scope(None, &subject, &status);
        };
        let verdict = self.plan.filter.verdict(id);
        if verdict == Verdict::Excluded {
            return Ok(());
        }
        if matches!(subject, Subject::Scope { .. }) {
            return self.mark_scope(Some(id), &subject, &status);
        }
        self.ledger.mark(id, Fate::of(&status), why(&status))?;
        match status {
            Status::Unreadable(why) => {
                self.report_trouble(Some(id), &format!("it can't be read: {why}"))
            }
            Status::Unchanged if verdict == Verdict::Included => {
                self.observer.advance(1);
                self.admit(self.release_containers(id.parent())?)
            }
            _ => Ok(()),
        }
    }

    fn mark_scope(
        &mut self,
        parent: Option<&EntryId>,
        subject: &Subject,
        status: &Status,
    ) -> Result<(), Error> {
        let Subject::Scope { entry_types, .. } = subject else { return Ok(()) };
        if entry_types.is_empty() {
            self.ledger.mark_scope(parent, None, Fate::of(status), why(status))?;
        }
        for name in entry_types {
            let name = self.vocabulary.name(TypeKind::Entry, name);
            self.sync
                .types()
                .entry(&name)
                .map_err(|error| error.within("the connector marked a scope"))?;
            self.ledger.mark_scope(parent, Some(&name), Fate::of(status), why(status))?;
        }
        match (status, parent) {
            (Status::Unreadable(why), _) => {
                self.report_trouble(parent, &format!("its contents can't be listed: {why}"))
            }
            // Its contents have not changed, so whatever got it included before is still in it.
            (Status::Unchanged, Some(id))
                if self.plan.filter.verdict(id) == Verdict::Unmatched
                    && self.sync.is_in_scope(id)? =>
            {
                self.admit(self.release_containers(Some(id.clone()))?)
            }
            _ => Ok(()),
        }
    }
}

fn why(status: &Status) -> &str {
    match status {
        Status::Unreadable(why) | Status::NoAccess(why) => why,
        _ => "",
    }
}
