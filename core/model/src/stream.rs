//! What a connector reports during a sync, and the interface that receives it.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{Address, ColumnPath, EntryId, EntrySource, Types};

/// What a connector found when it looked at one part of an entry.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Finding<T> {
    /// It is this.
    Present(T),
    /// It is as last reported.
    Unchanged,
    /// It could not be read, for this reason. What is stored stays.
    Unreadable(String),
    /// It was not looked at, by the user's choice. What is stored stays.
    Filtered,
    /// It does not exist.
    Gone,
}

/// An entry as a connector gave it, not yet checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReportedEntry {
    /// Its id in the source's group.
    pub id: EntryId,
    /// Its type's id or name.
    pub entry_type: String,
    /// An id that outlives a rename.
    pub stable_id: Option<String>,
    /// The name by which other systems know it.
    pub fully_qualified_name: String,
    /// What the source says of it.
    pub source: EntrySource,
    /// All of the source's aspects: one that is left out is gone.
    pub aspects: Vec<ReportedAspect>,
    /// All the links that it declares.
    pub links: Finding<Vec<ReportedLink>>,
}

/// An aspect of a [`ReportedEntry`].
#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct ReportedAspect {
    /// Its type's id or name.
    pub aspect_type: String,
    /// Its column, if any.
    pub path: ColumnPath,
    /// Its data, as JSON.
    pub data: Finding<String>,
}

/// A link that a [`ReportedEntry`] declares, and is the source end of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ReportedLink {
    /// Its type's id or name.
    pub link_type: String,
    /// The declaring entry's column, if any.
    pub path: ColumnPath,
    /// The other end.
    pub target: LinkTarget,
    /// The other end's column, if any.
    pub target_path: ColumnPath,
    /// Pairs of an aspect type and its JSON.
    pub aspects: Vec<(String, String)>,
}

/// How a [`ReportedLink`] names its other end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkTarget {
    /// By its id in the same group.
    Entry(EntryId),
    /// By an address, which is not yet checked.
    Address(String),
}

impl LinkTarget {
    /// An address if the text is meant as one, and otherwise the id that `id` makes of it.
    pub fn read<E>(text: String, id: impl FnOnce(String) -> Result<EntryId, E>) -> Result<Self, E> {
        if Address::is_meant_by(&text) {
            Ok(Self::Address(text))
        } else {
            id(text).map(Self::Entry)
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Entry(id) => id.as_str(),
            Self::Address(text) => text,
        }
    }
}

/// The text alone tells the two kinds apart.
impl Hash for LinkTarget {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

/// Digests of a report. One equal to the last needs neither checking nor writing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of everything but volatile aspects.
    pub content: u128,
    /// Of the volatile aspects.
    pub volatile: u64,
}

impl ReportedEntry {
    /// Digests the report as given.
    pub fn fingerprint(&self, types: &Types) -> Fingerprint {
        let mut content = Xxh3::new();
        let mut volatile = Xxh3::new();
        (&self.entry_type, &self.stable_id, &self.fully_qualified_name, &self.source, &self.links)
            .hash(&mut content);
        for aspect in &self.aspects {
            let drifts = types.is_volatile(&aspect.aspect_type.as_str().into());
            aspect.hash(if drifts { &mut volatile } else { &mut content });
        }
        Fingerprint { content: content.digest128(), volatile: volatile.digest() }
    }

    /// Roughly how many bytes it holds.
    pub fn size(&self) -> usize {
        let aspects = self.aspects.iter().map(|aspect| match &aspect.data {
            Finding::Present(text) | Finding::Unreadable(text) => {
                aspect.path.as_str().len() + text.len()
            }
            _ => aspect.path.as_str().len(),
        });
        let declared = if let Finding::Present(links) = &self.links { &links[..] } else { &[] };
        let links = declared.iter().map(|link| {
            let aspects: usize = link.aspects.iter().map(|(_, json)| json.len()).sum();
            link.target.as_str().len()
                + link.path.as_str().len()
                + link.target_path.as_str().len()
                + aspects
        });
        let labels = self.source.labels.iter().map(|(key, value)| key.len() + value.len());
        self.id.as_str().len()
            + self.source.description.len()
            + aspects.chain(links).chain(labels).sum::<usize>()
    }

    /// Why parts of it could not be read.
    pub fn unreadable_parts(&self) -> Vec<String> {
        let aspects = self.aspects.iter().map(|aspect| match &aspect.data {
            Finding::Unreadable(why) => {
                Some(format!("its {} can't be read: {why}", aspect.aspect_type))
            }
            _ => None,
        });
        let links = match &self.links {
            Finding::Unreadable(why) => Some(format!("its links can't be read: {why}")),
            _ => None,
        };
        aspects.chain([links]).flatten().collect()
    }
}

/// A connector's word on something that it does not report in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// What it speaks of.
    pub subject: Subject,
    /// What it says.
    pub status: Status,
}

/// What a [`Mark`] speaks of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    /// One entry.
    Entry(EntryId),
    /// The children of an entry that the run does not mention one by one.
    Scope {
        /// The entry, or `None` for the top of the source.
        parent: Option<EntryId>,
        /// Only children of these types; all, if empty.
        entry_types: Vec<String>,
    },
}

/// What a [`Mark`] says.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// It is as last reported.
    Unchanged,
    /// It could not be read, for this reason.
    Unreadable(String),
    /// The login may not read it. That is a problem only if the catalog holds it.
    NoAccess(String),
    /// The source's settings leave it out.
    Filtered,
    /// It does not exist. Of a scope: it was listed completely.
    Gone,
}

/// How much a log line matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// For the connector's author.
    Debug,
    /// For a user who asks.
    Info,
    /// For the run's report.
    Warning,
}

/// The receiver can take no more, for this reason, and the run fails.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Stopped(pub String);

/// Receives one run of one connector. A call blocks while the receiver is behind.
pub trait Sink: Send {
    /// Takes a batch of entries.
    fn entries(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Stopped>;
    /// Takes a batch of marks.
    fn marks(&mut self, marks: Vec<Mark>) -> Result<(), Stopped>;
    /// What an earlier run saved for a scope.
    fn state(&mut self, scope: Option<&EntryId>) -> Result<Option<Vec<u8>>, Stopped>;
    /// Saves a scope's state, if the run ends with all of that scope stored.
    fn set_state(&mut self, scope: Option<&EntryId>, value: &[u8]) -> Result<(), Stopped>;
    /// The live children that the catalog holds of an entry, or of the top of the source.
    fn children(&mut self, parent: Option<&EntryId>) -> Result<Vec<EntryId>, Stopped>;
    /// Takes a log line.
    fn log(&mut self, level: Level, message: &str);
    /// Takes word that this many more entries are to come.
    fn expect(&mut self, entries: u64);
}
