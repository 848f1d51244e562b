//! What a run of insights reads from the catalog, and what it hands back.

use std::collections::BTreeMap;

use tributary_model::{
    AspectData, AspectKey, DirectedJoin, EntryId, EntryName, EntrySource, GroupName,
    InferenceSource, Invalid, JoinClaims, Layer, TypeName,
};

use super::key::GroupKey;
use super::run::LinkCounts;

/// A group whose published insights may be out of date, because of a sync or a person's write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutdatedGroup {
    /// The group.
    pub name: GroupName,
    /// Whether one of those writes was to an entry that has a `sensitivity` aspect.
    pub has_new_marks: bool,
    pub(crate) key: GroupKey,
    /// The number of the latest such write.
    pub(crate) write: i64,
}

/// An entry in the outline of a group, which is the tree that a run of insights plans from.
#[derive(Debug, Clone)]
pub struct OutlineEntry {
    /// Its id.
    pub id: EntryId,
    /// The index of its parent in the outline.
    pub parent: Option<usize>,
    /// The index of the entry that it was renamed to.
    pub successor: Option<usize>,
    /// Its type.
    pub entry_type: TypeName,
    /// Whether it is live, and not removed.
    pub is_live: bool,
    /// Whether it is gone from its source, and live only because the guard keeps it.
    pub is_held_back: bool,
    /// Whether a person or its source has given it, or a column of it, a `sensitivity` aspect.
    pub has_rulings: bool,
    /// Whether it has such an aspect, which published insights may not heed yet.
    pub is_newly_marked: bool,
    /// Whether its published insights are up to date.
    pub insights: InsightsState,
    /// Entries that are close in this order are stored together, and are cheapest to write together.
    pub order: usize,
}

/// Whether an entry's published insights are up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InsightsState {
    /// None were published.
    Unpublished,
    /// They describe the entry as it is now.
    Current,
    /// Its source has since changed or removed the entry, or a person's write affects them.
    Outdated,
}

/// A digest of the entry as a run read it. If the entry's digest differs later, its insights are
/// outdated.
#[derive(Debug, Clone, Copy)]
pub struct Revision(pub(crate) Option<u128>);

impl Revision {
    /// The revision of an entry that is gone from its source.
    pub const REMOVED: Self = Self(None);
}

/// What a run keeps of an entry for later runs. No reader sees it, and no export holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EvidenceKind {
    /// Counts and hashes of its values.
    Sample = 0,
    /// The statements that used it.
    History = 1,
    /// A language model's last reply.
    Reply = 2,
}

/// An entry, as insights read it.
#[derive(Debug)]
pub struct StudiedEntry {
    /// Whether it is live, and not removed.
    pub is_live: bool,
    /// What its source says of it.
    pub source: EntrySource,
    /// Its visible aspects.
    pub aspects: BTreeMap<AspectKey, AspectData>,
    /// Every writer's values.
    pub layers: Vec<Layer>,
    /// Whether the last sync left it out.
    pub out_of_scope: bool,
    /// Its state.
    pub revision: Revision,
    /// The two ends of each of its `schema-join` links within its group, hidden ones too, and the claims on it.
    pub joins: Vec<([EntryName; 2], JoinClaims)>,
}

/// What a run found of one entry.
#[derive(Debug)]
pub struct EntryFindings {
    /// Which entry.
    pub id: EntryId,
    /// The revision that the run read. With `None`, the entry does not count as published.
    pub revision: Option<Revision>,
    /// The system aspect types that this run replaces. An earlier value that `aspects` lacks is deleted.
    pub replaced: Vec<&'static str>,
    /// Aspects, as JSON.
    pub aspects: Vec<(AspectKey, String)>,
    /// Evidence to keep. An empty text takes away what was kept.
    pub evidence: Vec<(EvidenceKind, String)>,
}

impl EntryFindings {
    /// Empty findings for an entry.
    pub fn of(id: EntryId) -> Self {
        Self { id, revision: None, replaced: Vec::new(), aspects: Vec::new(), evidence: Vec::new() }
    }
}

/// What a run found between two tables.
#[derive(Debug)]
pub struct JoinFindings {
    /// The tables.
    pub ends: [EntryId; 2],
    /// The joins.
    pub found: Vec<DirectedJoin>,
    /// The kinds of evidence that the run searched in full. An earlier join of such a kind is deleted
    /// unless `found` has it.
    pub complete: Vec<InferenceSource>,
}

/// What publishing changed.
#[derive(Debug, Default)]
pub struct Published {
    /// How many entries readers see a change in.
    pub entries: u64,
    /// What became of links.
    pub links: LinkCounts,
    /// What broke a rule, and was not written.
    pub refused: Vec<(EntryId, Invalid)>,
}
