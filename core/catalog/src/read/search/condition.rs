//! What each item of a query asks of the index.

use crate::data::search_document::NameKind;
use crate::index::terms::Lookup;
use crate::index::wildcard::Pattern;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Condition {
    /// All its words are somewhere in the entry, or it is part of a name.
    Text(String),
    /// Any of these words is in the entry, and the more the better. Each comes with its stem.
    Question(Vec<(String, String)>),
    /// A name of one of these kinds matches.
    Name(Vec<NameKind>, Pattern),
    /// The parent has such a name.
    Parent(Vec<NameKind>, Pattern),
    /// Whether a person or the source has described the entry itself.
    Described(bool),
    /// The entry has a term that one of these finds.
    Terms(Vec<Lookup>),
    /// The entry is linked to a glossary term whose name has these words, or to a synonym of that.
    Meaning(String),
    Facet(Facet, String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Facet {
    Type,
    System,
    Location,
    Source,
    Project,
    PartOfProject,
}
