//! What a store keeps of groups, entries and links.

use jiff::Timestamp;
use tributary_model::{
    Claim, ColumnPath, Columns, EntryId, EntrySource, Fingerprint, Layer, LinkAspects, Owner,
    TypeName, Types, Writer,
};
use xxhash_rust::xxh3::xxh3_128;

/// The internal id of an entry. It belongs to one name for good, and is never used again.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Key(pub(crate) i64);

/// The internal id of an entry group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupKey(pub(crate) i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Live,
    /// Gone from its source. It keeps its layers, for the day that the name is back.
    Removed,
    /// Only a name, which a link or a child refers to.
    Awaited,
}

/// An entry without its aspects.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Head {
    pub(crate) key: Key,
    pub(crate) group: GroupKey,
    pub(crate) id: EntryId,
    pub(crate) state: State,
    pub(crate) parent: Option<Key>,
    /// The entry that this removed one was renamed to.
    pub(crate) successor: Option<Key>,
    pub(crate) entry_type: TypeName,
    pub(crate) stable_id: Option<String>,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) fully_qualified_name: String,
    pub(crate) source: EntrySource,
    /// Derived from the schema, so that checking a link need not parse one.
    pub(crate) columns: Columns,
    pub(crate) create_time: Timestamp,
    pub(crate) update_time: Timestamp,
}

impl Head {
    pub(crate) fn awaited(key: Key, group: GroupKey, id: EntryId, now: Timestamp) -> Self {
        Self {
            key,
            group,
            id,
            state: State::Awaited,
            parent: None,
            successor: None,
            entry_type: "".into(),
            stable_id: None,
            fingerprint: Fingerprint::default(),
            fully_qualified_name: String::new(),
            source: EntrySource::default(),
            columns: Columns::default(),
            create_time: now,
            update_time: now,
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub(crate) fn owner<'a>(&'a self, types: &'a Types) -> Owner<'a> {
        Owner { types, entry_type: &self.entry_type, columns: &self.columns }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredLayer {
    pub(crate) layer: Layer,
    /// The entries that renames carried it from, oldest first. It goes back to one that returns.
    pub(crate) trail: Vec<Key>,
}

impl StoredLayer {
    pub(crate) fn is_personal(&self) -> bool {
        self.layer.writer == Writer::Person
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Record {
    pub(crate) head: Head,
    /// Sorted by key, then writer.
    pub(crate) layers: Vec<StoredLayer>,
}

impl Record {
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Layer> + Clone {
        self.layers.iter().map(|stored| &stored.layer)
    }
}

/// What makes a link one of a kind. An undirected link's ends are in the order of their ids.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LinkKey {
    pub(crate) ends: [(Key, ColumnPath); 2],
    pub(crate) link_type: TypeName,
}

impl LinkKey {
    /// The link's id, which is the same in every catalog that holds the link.
    pub(crate) fn id(&self, ends: [&EntryId; 2]) -> String {
        let [(_, first), (_, second)] = &self.ends;
        let identity = format!("{}\0{}\0{first}\0{}\0{second}", self.link_type, ends[0], ends[1]);
        format!("{}-{:024x}", self.link_type.id(), xxh3_128(identity.as_bytes()) >> 32)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Link {
    /// Sorted by writer, then end.
    pub(crate) claims: Vec<Claim>,
    /// What readers see, or `None` while it is hidden.
    pub(crate) visible: Option<LinkAspects>,
    /// Why it or one of its joins is hidden though both ends are live.
    pub(crate) problem: Option<String>,
    pub(crate) create_time: Timestamp,
    pub(crate) update_time: Timestamp,
}
