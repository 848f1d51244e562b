//! Search by substring. Names are kept in blocks of keys, each with a Bloom filter of its trigrams:
//! a rare substring reads few blocks, and a common one is checked at the speed of memory.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::wildcard::Pattern;
use crate::data::key::Key;
use crate::data::search_document::{NameKind, SearchDocument};
use crate::error::Result;
use crate::store::Store;
use crate::store::write_set::EntryWrite;

const BLOCK: usize = 64;
/// So many are read at once.
const READ_BLOCKS: usize = 256;
const FILTER_BYTES: usize = 1024;

impl NameKind {
    fn block(self, key: usize) -> i64 {
        (self as i64) << 48 | (key / BLOCK) as i64
    }
}

/// For each trigram, a byte of a filter and the bit in it.
fn bits(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    text.windows(3).map(|trigram| {
        let hash = u32::from_le_bytes([trigram[0], trigram[1], trigram[2], 0])
            .wrapping_mul(0x9e37_79b1)
            >> 16;
        (hash as usize / 8 % FILTER_BYTES, 1 << (hash % 8))
    })
}

fn filter(names: &str) -> Vec<u8> {
    let mut filter = vec![0; FILTER_BYTES];
    bits(names.as_bytes()).for_each(|(byte, bit)| filter[byte] |= bit);
    filter
}

fn read(store: &Store, blocks: &[i64]) -> Result<HashMap<i64, String>> {
    let mut all = HashMap::default();
    store.each_block(blocks, |block, names| {
        drop(all.insert(block, String::from_utf8_lossy(names).into_owned()))
    })?;
    Ok(all)
}

/// A block of names, with the lines of some entries replaced.
fn edited<'a>(
    old: &'a str,
    kind: NameKind,
    documents: impl Iterator<Item = (Key, Option<&'a SearchDocument>)>,
) -> String {
    let mut lines: Vec<&str> = old.split('\n').collect();
    lines.resize(BLOCK, "");
    for (key, document) in documents {
        lines[key.index() % BLOCK] = document.map_or("", |document| &document.names[kind as usize]);
    }
    lines.join("\n")
}

/// `writes` are in the order of their keys.
pub(crate) fn write(store: &Store, writes: &[&EntryWrite]) -> Result<()> {
    let runs = writes.chunk_by(|a, b| a.head.key.index() / BLOCK == b.head.key.index() / BLOCK);
    let blocks: Vec<_> = runs
        .flat_map(|run| NameKind::ALL.map(|kind| (kind.block(run[0].head.key.index()), kind, run)))
        .collect();
    blocks.chunks(READ_BLOCKS).try_for_each(|blocks| {
        let stored = read(store, &blocks.iter().map(|(block, ..)| *block).collect::<Vec<_>>())?;
        let changed = blocks.iter().filter_map(|(block, kind, run)| {
            let old = stored.get(block).map_or("", String::as_str);
            let new = edited(
                old,
                *kind,
                run.iter().map(|write| (write.head.key, write.document.as_ref())),
            );
            (new != old).then(|| (*block, filter(&new))).map(|(block, filter)| (block, new, filter))
        });
        store.set_blocks(&changed.collect::<Vec<_>>())
    })
}

/// How many blocks of these keys don't hold just what their documents give.
pub(crate) fn count_wrong(
    store: &Store,
    keys: Range<usize>,
    documents: &[(Key, SearchDocument)],
) -> Result<usize> {
    let mut wrong = 0;
    for kind in NameKind::ALL {
        let blocks: Vec<i64> = keys.clone().step_by(BLOCK).map(|key| kind.block(key)).collect();
        let mut stored = read(store, &blocks)?;
        for block in blocks {
            let own = documents.iter().filter(|(key, _)| kind.block(key.index()) == block);
            let wanted = edited("", kind, own.map(|(key, document)| (*key, Some(document))));
            let is_right = match stored.remove(&block) {
                Some(names) => {
                    names == wanted
                        && store.blocks(block, block, |bits| bits == filter(&wanted))? == [block]
                }
                None => wanted.trim_matches('\n').is_empty(),
            };
            wrong += usize::from(!is_right);
        }
    }
    Ok(wrong)
}

/// Visits the line of each entry of `within` whose block may hold `needle`.
pub(crate) fn scan(
    store: &Store,
    kind: NameKind,
    needle: &str,
    within: &FixedBitSet,
    mut visit: impl FnMut(usize, &[u8]),
) -> Result<()> {
    let (Some(first), Some(last)) = (within.minimum(), within.maximum()) else { return Ok(()) };
    let wanted: Vec<(usize, u8)> = bits(needle.as_bytes()).collect();
    let may_hold = |filter: &[u8]| {
        wanted.iter().all(|(byte, bit)| filter.get(*byte).is_some_and(|set| set & bit != 0))
    };
    let first = kind.block(first);
    let last = kind.block(last);
    let mut blocks = if wanted.is_empty() {
        (first..=last).collect()
    } else {
        store.blocks(first, last, may_hold)?
    };
    let base = |block: i64| (block - kind.block(0)) as usize * BLOCK;
    blocks.retain(|block| {
        within.contains_any_in_range(base(*block)..within.len().min(base(*block) + BLOCK))
    });
    blocks.chunks(READ_BLOCKS).try_for_each(|blocks| {
        store.each_block(blocks, |block, names| {
            let mut start = 0;
            for (key, end) in
                (base(block)..).zip(memchr::memchr_iter(b'\n', names).chain([names.len()]))
            {
                if within.contains(key) {
                    visit(key, &names[start..end]);
                }
                start = end + 1;
            }
        })
    })
}

/// The entries of `within` with a name of this kind that matches.
pub(crate) fn find(
    store: &Store,
    kind: NameKind,
    pattern: &Pattern,
    within: &FixedBitSet,
) -> Result<FixedBitSet> {
    let needle = pattern.needle();
    let finder = memchr::memmem::Finder::new(&needle);
    let mut found = FixedBitSet::with_capacity(within.len());
    scan(store, kind, &needle, within, |key, line| {
        found.set(
            key,
            finder.find(line).is_some() && pattern.matches_line(line, kind == NameKind::Id),
        );
    })?;
    Ok(found)
}
