//! Which entries have which terms. The lists are cut into segments of keys, so that a batch of new
//! entries writes only its own few pages, and a look-up is one seek in each segment.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::terms::Lookup;
use crate::data::key::Key;
use crate::data::search_document::SearchDocument;
use crate::error::Result;
use crate::store::Store;
use crate::store::write_set::EntryWrite;

pub(crate) const SEGMENT: usize = 512;
/// So many segments are read at once.
const READ_SEGMENTS: usize = 64;

fn slot(key: Key) -> [u8; 2] {
    ((key.index() % SEGMENT) as u16).to_le_bytes()
}

/// The list of each term that some documents of one segment have.
fn lists<'a>(
    documents: impl Iterator<Item = (Key, &'a SearchDocument)>,
) -> HashMap<&'a str, Vec<u8>> {
    let mut lists = HashMap::<&str, Vec<u8>>::default();
    for (key, document) in documents {
        let slot = slot(key);
        for term in document.terms() {
            let entries = lists.entry(term).or_default();
            if !entries.ends_with(&slot) {
                entries.extend(slot);
            }
        }
    }
    lists
}

/// How many terms of the segment that starts at a key don't list just what its documents give.
pub(crate) fn count_wrong(
    store: &Store,
    first: usize,
    documents: &[(Key, SearchDocument)],
) -> Result<usize> {
    let mut wanted = lists(documents.iter().map(|(key, document)| (*key, document)));
    let mut wrong = 0;
    store.each_term(
        &[(first / SEGMENT) as i64],
        "",
        &char::MAX.to_string(),
        |_, term, entries| {
            let mut slots = entries.as_chunks::<2>().0.to_vec();
            slots.sort_by_key(|slot| u16::from_le_bytes(*slot));
            wrong += usize::from(wanted.remove(term).as_deref() != Some(slots.as_flattened()));
        },
    )?;
    Ok(wrong + wanted.len())
}

/// `writes` are in the order of their keys.
pub(crate) fn write(store: &Store, writes: &[&EntryWrite]) -> Result<()> {
    let segment_of = |write: &EntryWrite| write.head.key.index() / SEGMENT;
    for writes in writes.chunk_by(|a, b| segment_of(a) == segment_of(b)) {
        let segment = segment_of(writes[0]) as i64;
        let mut fresh = lists(
            writes.iter().filter_map(|write| Some((write.head.key, write.document.as_ref()?))),
        );
        let stale: HashSet<[u8; 2]> = writes
            .iter()
            .filter(|write| write.was_live)
            .map(|write| slot(write.head.key))
            .collect();
        let mut changed = Vec::new();
        if !stale.is_empty() {
            store.each_term(&[segment], "", &char::MAX.to_string(), |_, term, entries| {
                let slots = || entries.as_chunks::<2>().0.iter();
                if slots().any(|slot| stale.contains(slot)) {
                    let back = fresh.remove(term).unwrap_or_default();
                    if !slots().filter(|slot| stale.contains(*slot)).flatten().eq(&back) {
                        let kept = slots().filter(|slot| !stale.contains(*slot)).flatten().copied();
                        changed.push((term.to_owned(), kept.chain(back).collect::<Vec<u8>>()));
                    }
                }
            })?;
        }
        store.set_terms(segment, &changed)?;
        let mut fresh: Vec<_> = fresh.into_iter().collect();
        fresh.sort_unstable();
        store.extend_terms(segment, &fresh)?;
    }
    Ok(())
}

/// Some of the entries that have a term.
pub(crate) struct Postings<'a> {
    base: usize,
    slots: &'a [u8],
    within: &'a FixedBitSet,
}

impl Postings<'_> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        let keys = self
            .slots
            .as_chunks::<2>()
            .0
            .iter()
            .map(|slot| self.base + usize::from(u16::from_le_bytes(*slot)));
        keys.filter(|key| self.within.contains(*key))
    }
}

/// Visits each term that `lookup` finds, once for each segment that has it, with its entries in `within`.
pub(crate) fn scan(
    store: &Store,
    lookup: &Lookup,
    within: &FixedBitSet,
    mut visit: impl FnMut(&str, Postings<'_>),
) -> Result<()> {
    let is_wanted =
        |base: &usize| within.contains_any_in_range(*base..within.len().min(base + SEGMENT));
    let bases = (0..within.len()).step_by(SEGMENT).filter(is_wanted);
    let segments: Vec<i64> = bases.map(|base| (base / SEGMENT) as i64).collect();
    segments.chunks(READ_SEGMENTS).try_for_each(|segments| {
        store.each_term(segments, &lookup.from, &lookup.to, |segment, term, slots| {
            if lookup.accepts(term) {
                visit(term, Postings { base: segment as usize * SEGMENT, slots, within });
            }
        })
    })
}
