//! Turning a table's rows into a sample: each column's tally, and what columns show together.

use foldhash::HashSet;
use tributary_model::{Cell, Extent, TableStatistics};
use xxhash_rust::xxh3::xxh3_64;

use super::tally::{KEY_HASHES, OTHER_HASHES, Tally};
use super::{Sample, Sketch};
use crate::Table;
use crate::joins::looks_like_key;
use crate::table::Class;

/// A key is looked for among so many of the first columns.
const LEADING: usize = 6;
const KEY_COLUMNS: usize = 4;
/// Pairs are kept among so many columns that are named like keys.
const PAIRED: usize = 8;

/// Takes one table's rows, and keeps none.
pub struct Profiler {
    tallies: Vec<Tally>,
    leading: Vec<usize>,
    named: Vec<usize>,
    declared: Vec<usize>,
    scanned: u64,
    statistics: TableStatistics,
}

impl Profiler {
    /// Begins on a table.
    pub fn new(table: &Table) -> Self {
        let places = || 0..table.columns.len();
        let may_be_key = |at: &usize| {
            !matches!(table.columns[*at].class, Class::Boolean | Class::Bytes | Class::Compound)
        };
        let leading: Vec<usize> = places().take(LEADING).take_while(may_be_key).collect();
        let is_named =
            |at: &usize| table.primary_key.contains(at) || looks_like_key(&table.columns[*at]);
        let named: Vec<usize> = places().filter(may_be_key).filter(is_named).take(PAIRED).collect();
        let tally =
            |at| Tally::new(&table.columns[at], leading.contains(&at) || named.contains(&at));
        Self {
            tallies: places().map(tally).collect(),
            declared: table.primary_key.clone(),
            leading,
            named,
            scanned: 0,
            statistics: TableStatistics::default(),
        }
    }

    /// Takes a row. A cell that it lacks is null.
    pub fn row(&mut self, cells: &mut dyn Iterator<Item = Option<Cell<'_>>>) {
        self.scanned += 1;
        self.tallies.iter_mut().for_each(|tally| tally.add(cells.next().flatten()));
    }

    /// Takes what the source knows of the whole table.
    pub fn statistics(&mut self, statistics: TableStatistics) {
        self.statistics = statistics;
    }

    /// Ends the table.
    pub fn finish(self, extent: Extent) -> Sample {
        let key =
            if self.declared.is_empty() { self.composite_key() } else { self.declared.clone() };
        let name = |at: &usize| self.tallies[*at].name().to_owned();
        let mut pairs = Vec::new();
        for (first, second) in
            self.named.iter().flat_map(|a| self.named.iter().map(move |b| (a, b)))
        {
            // A key's pairs are kept in both orders, to meet those of any other table.
            let in_key = key.contains(first) && key.contains(second);
            if (first < second || in_key && first != second)
                && !self.is_unique(&[*first])
                && !self.is_unique(&[*second])
            {
                let size = if in_key { KEY_HASHES } else { OTHER_HASHES / 4 };
                pairs.push((
                    name(first),
                    name(second),
                    Sketch::new(self.pair_hashes(*first, *second), size),
                ));
            }
        }
        let key = key.iter().map(name).collect();
        let Self { tallies, scanned, statistics, .. } = self;
        let is_whole = extent == Extent::All;
        let column = |tally: Tally| {
            let known =
                statistics.columns.iter().find(|known| known.name == tally.name() && !is_whole);
            tally.finish(scanned, known.map(|known| (known, statistics.rows)))
        };
        let rows = if is_whole { Some(scanned) } else { statistics.rows };
        Sample {
            extent,
            scanned,
            rows,
            columns: tallies.into_iter().map(column).collect(),
            key,
            pairs,
        }
    }

    /// The fewest first columns that are unique together or, failing that, two that are named like keys.
    fn composite_key(&self) -> Vec<usize> {
        let starts =
            (1..=self.leading.len().min(KEY_COLUMNS)).map(|count| self.leading[..count].to_vec());
        let named = &self.named;
        let pairs = (0..named.len()).flat_map(|b| (0..b).map(move |a| vec![named[a], named[b]]));
        let mut tries: Vec<Vec<usize>> = starts.chain(pairs).collect();
        tries.sort_by_key(|columns| columns.len() > 3);
        let key = tries.into_iter().find(|columns| self.is_unique(columns));
        key.filter(|columns| columns.len() > 1).unwrap_or_default()
    }

    fn is_unique(&self, columns: &[usize]) -> bool {
        let tallies = || columns.iter().map(|at| &self.tallies[*at]);
        let combinations =
            tallies().fold(1_u64, |all, tally| all.saturating_mul(tally.distinct() as u64));
        if tallies().any(Tally::has_nulls) || combinations < self.scanned || self.scanned == 0 {
            return false;
        }
        let mut seen = HashSet::default();
        let row = |at: usize| {
            let places = tallies().filter_map(|tally| tally.rows.as_ref()?[at]);
            places.fold(0_u128, |row, place| row << 32 | u128::from(place))
        };
        columns.len() == 1 || (0..self.scanned as usize).all(|at| seen.insert(row(at)))
    }

    fn pair_hashes(&self, first: usize, second: usize) -> Vec<u32> {
        let hashes = |at: usize| {
            let tally = &self.tallies[at];
            tally.rows.iter().flatten().map(|place| tally.hash_at(*place))
        };
        let pair = |(a, b): (Option<u32>, Option<u32>)| {
            Some(xxh3_64(&(u64::from(a?) << 32 | u64::from(b?)).to_le_bytes()) as u32)
        };
        hashes(first).zip(hashes(second)).filter_map(pair).collect()
    }
}
