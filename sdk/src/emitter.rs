//! Reporting entries and scopes, in batches.

use crate::wit::emit;
use crate::{Entry, Id};

const BATCH_ITEMS: usize = 250;
const BATCH_BYTES: usize = 1 << 20;

/// Where a sync reports what it finds.
pub struct Emitter {
    entries: Vec<emit::Entry>,
    marks: Vec<emit::Mark>,
    bytes: usize,
}

/// The children of an entry, or of the top of the source, that a sync does not mention singly.
#[derive(Debug, Clone)]
pub struct Scope(emit::Scope);

impl Scope {
    /// The entries that have no parent.
    pub fn top() -> Self {
        Self(emit::Scope { parent: None, entry_types: Vec::new() })
    }

    /// The direct children of an entry.
    pub fn within(parent: &Id) -> Self {
        Self(emit::Scope { parent: Some(parent.0.clone()), entry_types: Vec::new() })
    }

    /// Narrows it to children of this type, and of any other that is named so.
    #[must_use]
    pub fn of_type(mut self, entry_type: &str) -> Self {
        self.0.entry_types.push(entry_type.into());
        self
    }
}

/// What holds for an entry or a scope, and for whatever lies beneath it unmentioned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    /// It is as last reported.
    Unchanged,
    /// It could not be read, for this reason. What is stored stays, and the run is partial.
    Unreadable(String),
    /// The login may not read it: unreadable if the catalog holds it, and otherwise nothing.
    NoAccess(String),
    /// The source's settings leave it out. What is stored stays, out of scope.
    Filtered,
    /// It does not exist.
    Gone,
}

impl Emitter {
    pub(crate) fn new() -> Self {
        Self { entries: Vec::new(), marks: Vec::new(), bytes: 0 }
    }

    /// Reports an entry. Any order will do, though parents first is cheapest.
    pub fn entry(&mut self, entry: Entry) {
        self.bytes += entry.size();
        self.entries.push(entry.finish());
        self.flush_if_full();
    }

    /// Says that every entry of the scope is reported or marked, so that any other is gone.
    pub fn listed(&mut self, scope: Scope) {
        self.mark_scope(scope, Status::Gone);
    }

    /// Speaks of an entry without reporting it in full.
    pub fn mark(&mut self, id: &Id, status: Status) {
        self.push_mark(emit::Subject::Entry(id.0.clone()), status);
    }

    /// Speaks of the entries of a scope that are not mentioned singly.
    pub fn mark_scope(&mut self, scope: Scope, status: Status) {
        self.push_mark(emit::Subject::Scope(scope.0), status);
    }

    /// Sends what is batched. Worth calling only before a long wait.
    pub fn flush(&mut self) {
        if !self.entries.is_empty() {
            emit::entries(&std::mem::take(&mut self.entries));
        }
        if !self.marks.is_empty() {
            emit::marks(&std::mem::take(&mut self.marks));
        }
        self.bytes = 0;
    }

    fn push_mark(&mut self, subject: emit::Subject, status: Status) {
        let status = match status {
            Status::Unchanged => emit::Status::Unchanged,
            Status::Unreadable(why) => emit::Status::Unreadable(why),
            Status::NoAccess(why) => emit::Status::NoAccess(why),
            Status::Filtered => emit::Status::Filtered,
            Status::Gone => emit::Status::Gone,
        };
        self.marks.push(emit::Mark { subject, status });
        self.flush_if_full();
    }

    fn flush_if_full(&mut self) {
        if self.entries.len() + self.marks.len() >= BATCH_ITEMS || self.bytes >= BATCH_BYTES {
            self.flush();
        }
    }
}
