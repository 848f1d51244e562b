//! What a store keeps of groups, entries and links.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tributary_model::{
    AspectData, AspectKey, AspectSource, Claim, ColumnPath, ColumnRename, Columns, EntryId,
    EntryName, EntryReference, EntrySource, Fingerprint, GroupName, Layer, LinkAspects, LinkName,
    Owner, ReferenceType, Schema, TypeName, Types, Writer,
};
use xxhash_rust::xxh3::xxh3_128;

use super::key::{GroupKey, Key};
use super::trail::Trail;

/// Whether readers see an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Live,
    /// Gone from its source. It keeps its layers, in case its name returns.
    Removed,
    /// Only a name: a link or a child refers to it, but no such entry has been written.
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
    /// Whether a configuration declares it, which makes its own fields read-only elsewhere.
    pub(crate) declared: bool,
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
            declared: false,
            create_time: now,
            update_time: now,
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub(crate) fn owner<'a>(&'a self, types: &'a Types, group: &'a GroupName) -> Owner<'a> {
        Owner { types, group, entry_type: &self.entry_type, columns: &self.columns }
    }
}

/// One writer's value of one aspect, with the renames that it has followed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredLayer {
    pub(crate) layer: Layer,
    pub(crate) trail: Trail,
    pub(crate) aspect_source: Option<Box<AspectSource>>,
}

impl StoredLayer {
    pub(crate) fn new(key: AspectKey, writer: Writer, data: AspectData) -> Self {
        Self { layer: Layer { key, writer, data }, trail: Trail::default(), aspect_source: None }
    }

    pub(crate) fn is_personal(&self) -> bool {
        self.layer.writer == Writer::Person
    }

    /// Whether a person's removal of the aspect takes this value.
    pub(crate) fn is_removable(&self) -> bool {
        self.is_personal()
            || self.layer.writer == Writer::Insights && self.layer.key.is_shared_with_insights()
    }
}

/// An entry with every writer's values.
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

    /// The data of its `schema` aspect.
    pub(crate) fn schema(&self) -> Option<&AspectData> {
        self.layers().find(|layer| layer.key.is_schema()).map(|layer| &layer.data)
    }

    /// The columns that have other paths here than in an earlier state of this entry, or of the one
    /// that it was renamed from. A table that was made anew has new columns, whatever their ids.
    pub(crate) fn columns_renamed_since(&self, earlier: &Self) -> Vec<ColumnRename> {
        let (Some(before), Some(now)) = (earlier.schema(), self.schema()) else {
            return Vec::new();
        };
        if before == now || earlier.head.stable_id != self.head.stable_id {
            return Vec::new();
        }
        let [before, now] = [before, now].map(|data| data.read::<Schema<'_>>().unwrap_or_default());
        now.renames_since(&before)
    }

    /// The visible aspects, less the volatile ones. The change log and the search index cover only
    /// these.
    pub(crate) fn logged_aspects(&self, owner: &Owner<'_>) -> BTreeMap<AspectKey, AspectData> {
        owner
            .visible(self.layers().filter(|layer| !owner.types.is_volatile(&layer.key.aspect_type)))
    }
}

/// What identifies a link: its type and its two ends. The ends of an undirected link within one
/// group are in the order of their ids. Across groups they stay as first written, because renaming
/// a group could change any order of names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LinkKey {
    pub(crate) ends: [(Key, ColumnPath); 2],
    pub(crate) link_type: TypeName,
}

impl LinkKey {
    /// The name of the link if nobody gave it one. It is the same in every catalog that holds the link.
    pub(crate) fn derived_name(&self, [first, second]: &[EntryName; 2]) -> LinkName {
        let mut hash = self.hash([&first.id, &second.id]);
        if first.group != second.group {
            hash ^= xxh3_128(second.group.to_string().as_bytes()) >> 64;
        }
        LinkName {
            group: first.group.clone(),
            id: format!("{}-{hash:024x}", self.link_type.id().to_lowercase()),
        }
    }

    /// The first 32 bits of the hash in its derived name. The store finds a link's name by them.
    /// Renaming a group does not change them.
    pub(crate) fn digest(&self, ids: [&EntryId; 2]) -> u32 {
        (self.hash(ids) >> 64) as u32
    }

    fn hash(&self, [first, second]: [&EntryId; 2]) -> u128 {
        let [(_, first_path), (_, second_path)] = &self.ends;
        xxh3_128(
            format!("{}\0{first}\0{first_path}\0{second}\0{second_path}", self.link_type)
                .as_bytes(),
        ) >> 32
    }

    pub(crate) fn join(first: Key, second: Key) -> Self {
        let ends = [first, second].map(|end| (end, ColumnPath::default()));
        Self { ends, link_type: "schema-join".into() }
    }

    /// The same link with its ends the other way round.
    pub(crate) fn flipped(mut self) -> Self {
        self.ends.reverse();
        self
    }
}

/// Every writer's claim that a link exists, and what readers see as a result.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Link {
    /// Sorted by writer, then end.
    pub(crate) claims: Vec<Claim>,
    /// What readers see, or `None` while it is hidden.
    pub(crate) visible: Option<LinkAspects>,
    /// The group and the id that a person gave it.
    pub(crate) name: Option<(GroupKey, String)>,
    /// For each end, the trail of people's claims.
    pub(crate) trails: [Trail; 2],
    /// Why a source's link, or one of its joins, is hidden though both ends are live.
    pub(crate) problem: Option<String>,
    pub(crate) create_time: Timestamp,
    pub(crate) update_time: Timestamp,
}

impl Link {
    pub(crate) fn unclaimed(now: Timestamp) -> Self {
        Self {
            claims: Vec::new(),
            visible: None,
            name: None,
            trails: Default::default(),
            problem: None,
            create_time: now,
            update_time: now,
        }
    }

    pub(crate) fn is_claimed_by(&self, writer: Writer) -> bool {
        self.claims.iter().any(|claim| claim.writer == writer)
    }

    /// Whether a person says that it exists, and has not only rejected joins of it.
    pub(crate) fn is_affirmed(&self, key: &LinkKey) -> bool {
        Claim::is_affirmed_among(&self.claims, key.ends[0] == key.ends[1])
    }

    /// Takes people's part of it away.
    pub(crate) fn take_personal(&mut self) -> PersonalPart {
        let claims = self.claims.extract_if(.., |claim| claim.writer == Writer::Person).collect();
        PersonalPart { claims, name: self.name.take(), trails: std::mem::take(&mut self.trails) }
    }

    pub(crate) fn set_personal(&mut self, personal: PersonalPart) {
        self.take_personal();
        self.claims.extend(personal.claims);
        self.name = personal.name;
        self.trails = personal.trails;
    }
}

/// The parts of a [`Link`] that people wrote, which move together when an end is renamed.
#[derive(Default)]
pub(crate) struct PersonalPart {
    pub(crate) claims: Vec<Claim>,
    pub(crate) name: Option<(GroupKey, String)>,
    pub(crate) trails: [Trail; 2],
}

impl PersonalPart {
    /// Makes it fit the link with its ends the other way round.
    pub(crate) fn flip(&mut self) {
        self.claims.iter_mut().for_each(|claim| claim.end = 1 - claim.end);
        self.trails.reverse();
    }
}

/// An entry group.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) key: GroupKey,
    pub(crate) name: GroupName,
    /// A digest of the source's settings when its connector last saved state.
    pub(crate) basis: Option<String>,
}

impl Head {
    /// Its display name, unless its id says as much.
    pub(crate) fn distinct_display_name(&self) -> Option<String> {
        let name = &self.source.display_name;
        (!name.is_empty() && *name != self.id.leaf()).then(|| name.clone())
    }
}

/// A link's ends as the API gives them.
pub(crate) fn references(
    types: &Types,
    key: &LinkKey,
    [first, second]: [EntryName; 2],
) -> [EntryReference; 2] {
    let directed = types.link(&key.link_type).is_ok_and(|link_type| link_type.directed);
    [(0, first, ReferenceType::Source), (1, second, ReferenceType::Target)].map(
        |(at, name, end)| EntryReference {
            name,
            path: key.ends[at].1.dataplex(),
            end: if directed { end } else { ReferenceType::Unspecified },
        },
    )
}
