//! A write set: all the rows, events and search documents that one draft changes.

use jiff::Timestamp;
use tributary_model::{AspectKey, Writer};

use crate::access::author::Author;
use crate::data::change::Event;
use crate::data::key::{GroupKey, Key};
use crate::data::link::{Link, LinkKey};
use crate::data::record::{Head, StoredLayer};
use crate::data::search_document::SearchDocument;

/// All that one draft changes. It commits together.
pub(crate) struct WriteSet {
    pub(crate) author: Author,
    pub(crate) time: Timestamp,
    pub(crate) entries: Vec<EntryWrite>,
    pub(crate) links: Vec<LinkWrite>,
    pub(crate) events: Vec<Event>,
    /// The entries whose published insights are to be redone.
    pub(crate) outdated: Vec<(GroupKey, Key)>,
}

pub(crate) struct LinkWrite {
    pub(crate) key: LinkKey,
    /// `None` deletes the link.
    pub(crate) link: Option<Link>,
    /// See [`LinkKey::digest`].
    pub(crate) digest: u32,
}

pub(crate) struct EntryWrite {
    pub(crate) head: Head,
    pub(crate) was_live: bool,
    pub(crate) is_glossary_part: bool,
    /// Whether what a connector saved about it, such as an ETag, no longer describes what is stored.
    pub(crate) outdates_state: bool,
    pub(crate) put_layers: Vec<StoredLayer>,
    pub(crate) dropped_layers: Vec<(AspectKey, Writer)>,
    /// Its new search document, if it needs one.
    pub(crate) document: Option<SearchDocument>,
}
