//! What a run does with each entry and mark as it arrives.

use tributary_catalog::Error;
use tributary_model::{
    CheckedEntry, EntryId, Invalid, Mark, ReportedEntry, Status, Subject, TypeKind, Verdict,
};

use crate::Run;
use crate::fate::Fate;
use crate::ledger::{Flag, Parked};

/// How a report stands to what is stored.
enum News {
    None,
    MaybeRenamed,
    Changed,
}

impl Run {
    pub(crate) fn take_entries(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Error> {
        let mut admitted = Vec::with_capacity(entries.len());
        for mut entry in entries {
            self.vocabulary.qualify_entry(&mut entry);
            if self.passes_filter(&entry)? {
                admitted.extend(self.release(entry.id.parent())?);
                admitted.push(entry);
            }
        }
        self.admit(admitted)
    }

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

    /// The containers, from this one up, that waited for something beneath them to be included; outermost first.
    fn release(&self, container: Option<EntryId>) -> Result<Vec<ReportedEntry>, Error> {
        let ancestors = self.ledger.flag_upwards(Flag::Reported, container)?;
        ancestors
            .iter()
            .rev()
            .filter_map(|ancestor| self.ledger.unpark_container(ancestor).transpose())
            .collect()
    }

    fn admit(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Error> {
        if entries.is_empty() {
            return Ok(());
        }
        let news = self.news(&entries)?;
        for (entry, news) in entries.into_iter().zip(news) {
            if !self.ledger.present(&entry.id)? {
                self.report.warn(
                    Some(&entry.id),
                    "the connector reported it twice; the first report stands",
                );
                continue;
            }
            let unreadable = entry.unreadable_parts();
            if !unreadable.is_empty() {
                self.report.entries.unreadable += 1;
                self.trouble(Some(&entry.id), &unreadable.join("; "))?;
            }
            match news {
                News::None => self.report.entries.unchanged += u64::from(unreadable.is_empty()),
                News::MaybeRenamed => {
                    self.idle_globs.drop_includes_of(&entry.id);
                    self.ledger.park(Parked::Rename, &entry)?;
                }
                News::Changed => self.write(entry)?,
            }
        }
        Ok(())
    }

    fn news(&self, entries: &[ReportedEntry]) -> Result<Vec<News>, Error> {
        let ids: Vec<&EntryId> =
            entries.iter().map(|entry| &entry.id).filter(|_| !self.plan.full).collect();
        let stored = self.sync.fingerprints(&ids)?;
        let is_same = |entry: &ReportedEntry| {
            stored.get(&entry.id).is_some_and(|it| *it == entry.fingerprint(self.sync.types()))
        };
        let changed: Vec<Option<&ReportedEntry>> =
            entries.iter().map(|entry| Some(entry).filter(|it| !is_same(it))).collect();
        let stable_ids: Vec<&str> =
            changed.iter().flatten().filter_map(|entry| entry.stable_id.as_deref()).collect();
        let holders = self.sync.holders(&stable_ids)?;
        let news = |entry: &ReportedEntry| match entry
            .stable_id
            .as_ref()
            .and_then(|it| holders.of(it, &entry.id))
        {
            Some(_) => News::MaybeRenamed,
            None => News::Changed,
        };
        Ok(changed.into_iter().map(|entry| entry.map_or(News::None, news)).collect())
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
        self.trouble(Some(id), &format!("refused as invalid: {why}"))
    }

    /// Makes the run partial, and keeps the scopes above `id` from saving their state.
    pub(crate) fn trouble(&mut self, id: Option<&EntryId>, message: &str) -> Result<(), Error> {
        self.partial = true;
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
            Status::Unreadable(why) => self.trouble(Some(id), &format!("it can't be read: {why}")),
            Status::Unchanged if verdict == Verdict::Included => {
                self.observer.advance(1);
                self.admit(self.release(id.parent())?)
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
                self.trouble(parent, &format!("its contents can't be listed: {why}"))
            }
            // What had it included before is still in it.
            (Status::Unchanged, Some(id))
                if self.plan.filter.verdict(id) == Verdict::Unmatched
                    && self.sync.is_in_scope(id)? =>
            {
                self.admit(self.release(Some(id.clone()))?)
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
