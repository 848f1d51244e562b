//! A source that another process feeds. Its lines are set aside until the last has come, and then
//! go through a run as a connector's reports do; so a broken stream writes nothing.

mod line;
mod patch;
mod spool;
mod warnings;

use tributary_model::{GroupName, Invalid, ReportedEntry, Sink, Stopped, limits};

use crate::Run;
use crate::run::stopped;
use line::PushItem;
use spool::{Spool, Spooled};

const PUSH_BYTES: usize = 4 << 30;
const BATCH: usize = 256;
const BATCH_BYTES: usize = 2 << 20;

/// What is pushed to one source for one run.
pub struct Push {
    group: GroupName,
    spool: Spool,
    bytes: usize,
    is_complete: bool,
    has_patches: bool,
}

impl std::fmt::Debug for Push {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes for {}", self.bytes, self.group)
    }
}

impl Push {
    /// An empty push to a source's group.
    pub fn new(group: GroupName) -> Result<Self, Stopped> {
        Ok(Self { group, spool: Spool::new()?, bytes: 0, is_complete: false, has_patches: false })
    }

    /// Takes a line. `place` is what errors call it.
    pub fn add(&mut self, place: &str, line: &str) -> Result<(), Stopped> {
        let refuse = |why: Invalid| Stopped(format!("{place}: {why}"));
        self.bytes = self.bytes.saturating_add(line.len());
        limits::at_most("the push", self.bytes, PUSH_BYTES, "bytes").map_err(refuse)?;
        // `complete` and `listed` must follow what they cover. Otherwise a stream that is cut short would
        // remove the entries that it never got to.
        let too_late = |word: &str| refuse(Invalid::new(format!("it must come before {word}")));
        if self.is_complete {
            return Err(too_late("the line that says `complete`"));
        }
        for item in line::read(line, &self.group).map_err(refuse)? {
            if let Some(id) = item.entry_id()
                && self.spool.is_listed_above(id)?
            {
                return Err(too_late("the line that says its parent is `listed`"));
            }
            match item {
                PushItem::Entry(entry) => self.spool.add_entry(&entry)?,
                PushItem::Patch(patch) => {
                    self.has_patches = true;
                    self.spool.add_patch(&patch.given.id, line)?;
                }
                PushItem::Link(link) => self.spool.add_link(place, &link)?,
                PushItem::Mark(mark) => self.spool.add_mark(&mark)?,
                PushItem::Complete => self.is_complete = true,
            }
        }
        Ok(())
    }

    /// Says that the push holds all of the source, so that whatever it leaves out is gone.
    pub fn complete(&mut self) {
        self.is_complete = true;
    }

    /// Reports it all to a run.
    pub fn report(&self, run: &mut Run) -> Result<(), Stopped> {
        if let Some(place) = self.spool.stray_link()? {
            return Err(Stopped(format!(
                "{place}: a link is its source entry's to declare, and the push lacks that entry"
            )));
        }
        run.is_pushed = true;
        run.expect(self.spool.entries()?);
        let mut batch = Vec::new();
        let mut bytes = 0;
        self.spool.each_entry(|spooled| {
            let Some(entry) = self.assemble(spooled, run)? else { return Ok(()) };
            warnings::warn_of(&entry, &self.spool, self.is_complete, run)?;
            bytes += entry.size();
            batch.push(entry);
            if batch.len() < BATCH && bytes < BATCH_BYTES {
                return Ok(());
            }
            bytes = 0;
            run.entries(std::mem::take(&mut batch))?;
            run.plan.cancel.cause().map_or(Ok(()), |cause| Err(Stopped(cause.to_string())))
        })?;
        run.entries(batch)?;
        self.spool.each_mark(|mark| run.marks(vec![mark]))?;
        run.is_complete = self.is_complete;
        Ok(())
    }

    /// All that the push says of an entry, laid over what is stored if it has only patches.
    fn assemble(&self, spooled: Spooled, run: &mut Run) -> Result<Option<ReportedEntry>, Stopped> {
        let is_whole = matches!(spooled, Spooled::Whole(_));
        let (id, mut entry) = match spooled {
            Spooled::Whole(entry) => (entry.id.clone(), Some(*entry)),
            Spooled::Patched(id) => (id.clone(), run.sync.last_report(&id).map_err(stopped)?),
        };
        if self.has_patches {
            self.spool.each_patch(&id, |line| {
                let items =
                    line::read(&line, &self.group).map_err(|why| Stopped(why.to_string()))?;
                if let Some(PushItem::Patch(patch)) = items.into_iter().next() {
                    entry = Some(patch.apply(entry.take(), &run.vocabulary, self.is_complete));
                }
                Ok(())
            })?;
        }
        let Some(mut entry) = entry.filter(|entry| is_whole || !entry.entry_type.is_empty()) else {
            let why = Invalid::new(
                "the source has no such entry to update, and a new one needs an `entryType`",
            );
            return run.refuse(&id, &why).map(|()| None).map_err(stopped);
        };
        self.spool.add_links_to(&mut entry, is_whole && self.is_complete)?;
        Ok(Some(entry))
    }
}
