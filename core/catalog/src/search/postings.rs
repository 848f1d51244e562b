//! Which entries have which terms. The lists are cut into segments of keys, so that a batch of new
//! entries writes only its own few pages, and a look-up is one seek in each segment.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::terms::Lookup;
use crate::draft::EntryWrite;
use crate::error::Result;
use crate::sqlite::Store;

const SEGMENT: usize = 512;

/// `writes` are in the order of their keys.
pub(super) fn write(store: &Store, writes: &[&EntryWrite]) -> Result<()> {
    let segment_of = |write: &EntryWrite| write.head.key.index() / SEGMENT;
    let slot = |write: &EntryWrite| ((write.head.key.index() % SEGMENT) as u16).to_le_bytes();
    for writes in writes.chunk_by(|a, b| segment_of(a) == segment_of(b)) {
        let segment = segment_of(writes[0]) as i64;
        let mut fresh = HashMap::<&str, Vec<u8>>::default();
        for write in writes {
            let slot = slot(write);
            for term in write.document.iter().flat_map(|document| document.terms()) {
                let entries = fresh.entry(term).or_default();
                if !entries.ends_with(&slot) {
                    entries.extend(slot);
                }
            }
        }
        let stale: HashSet<[u8; 2]> =
            writes.iter().filter(|write| write.was_live).map(|write| slot(write)).collect();
        let mut changed = Vec::new();
        if !stale.is_empty() {
            store.each_term(segment, "", &char::MAX.to_string(), |term, entries| {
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
        changed.iter().try_for_each(|(term, entries)| store.set_term(segment, term, entries))?;
        let mut fresh: Vec<_> = fresh.into_iter().collect();
        fresh.sort_unstable();
        fresh.iter().try_for_each(|(term, entries)| store.extend_term(segment, term, entries))?;
    }
    Ok(())
}

/// Some of the entries that have a term.
pub(super) struct Postings<'a> {
    base: usize,
    slots: &'a [u8],
    within: &'a FixedBitSet,
}

impl Postings<'_> {
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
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
pub(super) fn scan(
    store: &Store,
    lookup: &Lookup,
    within: &FixedBitSet,
    mut visit: impl FnMut(&str, Postings<'_>),
) -> Result<()> {
    for base in (0..within.len()).step_by(SEGMENT) {
        if within.contains_any_in_range(base..within.len().min(base + SEGMENT)) {
            store.each_term((base / SEGMENT) as i64, &lookup.from, &lookup.to, |term, slots| {
                if lookup.accepts(term) {
                    visit(term, Postings { base, slots, within });
                }
            })?;
        }
    }
    Ok(())
}
