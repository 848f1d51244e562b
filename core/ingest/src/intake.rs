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
                admitted.extend(self.release_ancestors(&entry.id)?);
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

    /// The containers that waited for something beneath them to be included, outermost first.
    fn release_ancestors(&self, id: &EntryId) -> Result<Vec<ReportedEntry>, Error> {
        let ancestors = self.ledger.flag_upwards(Flag::Reported, id.parent())?;
        ancestors
            .iter()
            .rev()
            .filter_map(|ancestor| self.ledger.unpark_container(ancestor).transpose())
            .collect()
    }

    fn admit(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Error> {
        let news = self.sync.snapshot(|| {
            entries.iter().map(|entry| self.news(entry)).collect::<Result<Vec<_>, _>>()
        })?;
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

    fn news(&self, entry: &ReportedEntry) -> Result<News, Error> {
        let stored = self.sync.fingerprint(&entry.id)?.filter(|_| !self.plan.full);
        if stored.is_some_and(|stored| stored == entry.fingerprint(self.sync.types())) {
            return Ok(News::None);
        }
        let holder = entry
            .stable_id
            .as_ref()
            .map(|stable_id| self.sync.holder(stable_id, &entry.id))
            .transpose()?;
        Ok(if holder.flatten().is_some() { News::MaybeRenamed } else { News::Changed })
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
                let released = self.release_ancestors(id)?;
                if released.is_empty() { Ok(()) } else { self.admit(released) }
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
        match status {
            Status::Unreadable(why) => {
                self.trouble(parent, &format!("its contents can't be listed: {why}"))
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
