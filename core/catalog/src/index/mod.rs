//! The search index: how entries become terms and names, and how those are stored and looked up.
//! It is written in the same transaction as the entries.

pub(crate) mod document;
pub(crate) mod names;
pub(crate) mod postings;
pub(crate) mod terms;
pub(crate) mod wildcard;
pub(crate) mod words;

use crate::data::key::Key;
use crate::data::search_document::SearchDocument;
use crate::error::Result;
use crate::store::Store;
use crate::store::write_set::EntryWrite;
use postings::SEGMENT;

/// Updates the index for the entries of a write set, which are in the order of their keys.
pub(crate) fn reindex(store: &Store, writes: &[EntryWrite]) -> Result<()> {
    let changed =
        |write: &&EntryWrite| write.document.is_some() || write.was_live && !write.head.is_live();
    let changed: Vec<&EntryWrite> = writes.iter().filter(changed).collect();
    postings::write(store, &changed)?;
    names::write(store, &changed)
}

/// What is wrong with the index of the segment that starts at a key, given its live entries' documents.
pub(crate) fn verify(
    store: &Store,
    first: usize,
    documents: &[(Key, SearchDocument)],
) -> Result<Vec<String>> {
    let counts = [
        ("lists of terms", postings::count_wrong(store, first, documents)?),
        ("blocks of names", names::count_wrong(store, first..first + SEGMENT, documents)?),
    ];
    let line = |(what, count)| {
        format!("the search index of the entries from key {first} has wrong {what}: {count}")
    };
    Ok(counts.into_iter().filter(|(_, count)| *count > 0).map(line).collect())
}
