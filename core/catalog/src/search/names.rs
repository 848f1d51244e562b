//! Search by substring. Names are kept in blocks of keys, each with a Bloom filter of its trigrams:
//! a rare substring reads few blocks, and a common one is checked at the speed of memory.

use fixedbitset::FixedBitSet;

use crate::draft::EntryWrite;
use crate::error::Result;
use crate::sqlite::Store;

const BLOCK: usize = 64;
const FILTER_BYTES: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NameKind {
    Id,
    DisplayName,
    Qualified,
    Columns,
}

impl NameKind {
    pub(super) const ALL: [Self; 4] = [Self::Id, Self::DisplayName, Self::Qualified, Self::Columns];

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

/// `writes` are in the order of their keys.
pub(super) fn write(store: &Store, writes: &[&EntryWrite]) -> Result<()> {
    for kind in NameKind::ALL {
        let block_of = |write: &EntryWrite| kind.block(write.head.key.index());
        for writes in writes.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let block = block_of(writes[0]);
            let old = store
                .with_names(block, |names| String::from_utf8_lossy(names).into_owned())?
                .unwrap_or_default();
            let mut lines: Vec<&str> = old.split('\n').collect();
            lines.resize(BLOCK, "");
            for write in writes {
                lines[write.head.key.index() % BLOCK] =
                    write.document.as_ref().map_or("", |document| &document.names[kind as usize]);
            }
            let new = lines.join("\n");
            if new != old {
                let mut filter = [0; FILTER_BYTES];
                bits(new.as_bytes()).for_each(|(byte, bit)| filter[byte] |= bit);
                store.set_names(block, &new, &filter)?;
            }
        }
    }
    Ok(())
}

/// Visits the line of each entry of `within` whose block may hold `needle`.
pub(super) fn scan(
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
    let (first, last) = (kind.block(first), kind.block(last));
    let blocks = if wanted.is_empty() {
        (first..=last).collect()
    } else {
        store.blocks(first, last, may_hold)?
    };
    for block in blocks {
        let base = (block - kind.block(0)) as usize * BLOCK;
        if !within.contains_any_in_range(base..within.len().min(base + BLOCK)) {
            continue;
        }
        store.with_names(block, |names| {
            let mut start = 0;
            for (key, end) in (base..).zip(memchr::memchr_iter(b'\n', names).chain([names.len()])) {
                if within.contains(key) {
                    visit(key, &names[start..end]);
                }
                start = end + 1;
            }
        })?;
    }
    Ok(())
}

/// The entries of `within` that have `needle` in a name of this kind.
pub(super) fn find(
    store: &Store,
    kind: NameKind,
    needle: &str,
    within: &FixedBitSet,
) -> Result<FixedBitSet> {
    let (finder, mut found) =
        (memchr::memmem::Finder::new(needle), FixedBitSet::with_capacity(within.len()));
    scan(store, kind, needle, within, |key, line| found.set(key, finder.find(line).is_some()))?;
    Ok(found)
}
