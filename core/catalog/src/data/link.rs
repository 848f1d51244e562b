//! What a store keeps of a link.

use jiff::Timestamp;
use tributary_model::{
    Claim, ColumnPath, EntryId, EntryName, EntryReference, LinkAspects, LinkName, ReferenceType,
    TypeName, Types, Writer,
};
use xxhash_rust::xxh3::xxh3_128;

use super::key::{GroupKey, Key};
use super::trail::Trail;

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
