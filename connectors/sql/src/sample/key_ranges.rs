//! Sampling where the server has no `TABLESAMPLE`. A small table is scanned, and its rows are chosen
//! at random. A large one gives many short runs of rows, in the order of its key.

use tributary_sdk::Result;

use super::{Plan, Target};

/// A table with an integer key is scanned if it has at most this many rows.
const SCANNED_WITH_KEY: u64 = 100_000;
/// No statement passes over more rows than this, unless the sample itself is that large.
const COUNTED: u64 = 1_000_000;
const RUNS: u32 = 128;

/// An indexed integer column that differs in each row.
pub(super) struct Key<'a> {
    pub(super) target: &'a Target<'a>,
    pub(super) column: String,
}

/// The keys from `low` to `high`. The table has both.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) low: i128,
    pub(super) high: i128,
}

/// What sampling by key needs of a dialect.
pub(super) trait Sampler {
    /// How often the keys are halved before any estimate is trusted.
    const FIRST_HALVINGS: u32;

    /// An indexed integer column that differs in each row, if there is one.
    fn key_column(target: &Target<'_>) -> Result<Option<String>>;

    /// The clauses that choose the wanted rows by scanning a table of so many rows.
    fn at_random(target: &Target<'_>, rows: u64) -> Result<String>;

    /// Roughly how many rows a range has, however its keys are clumped. It is only fit to compare ranges.
    fn estimate(key: &Key<'_>, range: Range) -> Result<f64>;
}

pub(super) fn plan<S: Sampler>(target: &Target<'_>) -> Result<Plan> {
    let wanted = u64::from(target.table.rows);
    let rows_up_to = |most: u64| -> Result<Option<u64>> {
        // Runs are too coarse to choose most of a table.
        let most = most.max(2 * wanted);
        Ok(Some(count_up_to(target, "", most + 1)?).filter(|rows| *rows <= most))
    };
    let mut rows = rows_up_to(SCANNED_WITH_KEY)?;
    if rows.is_none() {
        let key = S::key_column(target)?.map(|column| Key { target, column });
        let is_huge = target.table.estimated_rows.is_some_and(|rows| rows > 2 * COUNTED);
        if key.is_none() || !is_huge {
            rows = rows_up_to(COUNTED)?;
        }
        if let Some(key) = key {
            let runs = match rows {
                Some(rows) => key.runs_by_position(rows)?,
                None => key.runs_by_estimate::<S>()?,
            };
            return Ok(Plan::spread(runs, rows));
        }
    }
    Ok(match rows.filter(|rows| *rows > wanted) {
        Some(rows) => Plan::spread(vec![S::at_random(target, rows)?], Some(rows)),
        None => Plan::from_the_start(target.table),
    })
}

fn count_up_to(target: &Target<'_>, filter: &str, most: u64) -> Result<u64> {
    let rows = target.select("1 as one", &format!("{filter} limit {most}"));
    target.count(&format!("select count(*) from ({rows}) as counted"))
}

/// How many of a part's `spare` rows come before its run. Each part has another fraction, or a table
/// of equal parts would give only the start of each.
fn rows_before_run(part: u32, spare: u64) -> u64 {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    ((f64::from(part) * GOLDEN_RATIO).fract() * spare as f64) as u64
}

impl Key<'_> {
    /// One run from each of `RUNS` parts with equal numbers of rows. Finding them takes one pass over the key.
    fn runs_by_position(&self, rows: u64) -> Result<Vec<String>> {
        let column = &self.column;
        let wanted = u64::from(self.target.table.rows);
        let parts = RUNS.min(self.target.table.rows);
        let before = |part: u32, total: u64| total * u64::from(part) / u64::from(parts);
        let mut runs = Vec::new();
        let mut from_last_run = String::new();
        let mut last_position = 0;
        for part in 0..parts {
            let size = before(part + 1, rows) - before(part, rows);
            let share = before(part + 1, wanted) - before(part, wanted);
            let position = before(part, rows) + rows_before_run(part, size.saturating_sub(share));
            let step = position - last_position;
            let clauses = format!("{from_last_run} order by {column} limit 1 offset {step}");
            let Some([start]) = self.find([clauses])? else { break };
            from_last_run = format!("where {column} >= {start}");
            last_position = position;
            runs.push(format!("{from_last_run} order by {column} limit {share}"));
        }
        Ok(runs)
    }

    /// One run from each range, in proportion to the rows that the range seems to have.
    fn runs_by_estimate<S: Sampler>(&self) -> Result<Vec<String>> {
        let ranges = self.estimated_ranges::<S>()?;
        let total: f64 = ranges.iter().map(|(_, rows)| rows).sum();
        let wanted = f64::from(self.target.table.rows);
        let share_of = |rows: f64| (rows / total * wanted).round() as u64;
        let mut runs = Vec::new();
        let mut passed = 0.0;
        for (part, (range, rows)) in (0..).zip(&ranges) {
            let share = share_of(passed + rows) - share_of(passed);
            passed += rows;
            if share > 0 {
                let reach = self.count_up_to(*range, COUNTED / ranges.len() as u64)?;
                let offset = rows_before_run(part, reach.saturating_sub(share));
                let (filter, column) = (self.within(*range), &self.column);
                runs.push(format!("{filter} order by {column} limit {share} offset {offset}"));
            }
        }
        Ok(runs)
    }

    /// All of the keys, in order. They may have wide gaps, so ranges of equal width would not do. The
    /// range that seems to have the most rows is halved, again and again.
    fn estimated_ranges<S: Sampler>(&self) -> Result<Vec<(Range, f64)>> {
        let ends = ["asc", "desc"].map(|order| format!("order by {} {order} limit 1", self.column));
        let mut first = Vec::from_iter(self.find(ends)?.map(|[low, high]| Range { low, high }));
        for _ in 0..S::FIRST_HALVINGS {
            let halves = first.into_iter().map(|range| self.halves(range));
            first = halves.collect::<Result<Vec<_>>>()?.concat();
        }
        let estimated = |range| Ok((range, S::estimate(self, range)?));
        let mut ranges = first.into_iter().map(estimated).collect::<Result<Vec<_>>>()?;
        for _ in 1..RUNS {
            ranges.sort_by(|(_, a), (_, b)| a.total_cmp(b));
            let Some((largest, _)) = ranges.pop() else { break };
            for half in self.halves(largest)? {
                ranges.push(estimated(half)?);
            }
        }
        ranges.sort_by_key(|(range, _)| range.low);
        Ok(ranges)
    }

    /// The keys on each side of a range's middle, or the range itself if it can't be halved.
    pub(super) fn halves(&self, range: Range) -> Result<Vec<Range>> {
        let Range { low, high } = range;
        let (column, middle) = (&self.column, low + (high - low) / 2);
        let inner_ends = self.find([
            format!("where {column} between {low} and {middle} order by {column} desc limit 1"),
            format!("where {column} > {middle} and {column} <= {high} order by {column} limit 1"),
        ])?;
        Ok(match inner_ends {
            Some([below, above]) => vec![Range { low, high: below }, Range { low: above, high }],
            None => vec![range],
        })
    }

    pub(super) fn within(&self, Range { low, high }: Range) -> String {
        format!("where {} between {low} and {high}", self.column)
    }

    pub(super) fn count_up_to(&self, range: Range, most: u64) -> Result<u64> {
        count_up_to(self.target, &self.within(range), most)
    }

    /// The key of the row that each of these clauses chooses, unless one of them chooses none.
    fn find<const N: usize>(&self, clauses: [String; N]) -> Result<Option<[i128; N]>> {
        let items = clauses.map(|each| format!("({})", self.target.select(&self.column, &each)));
        let sql = format!("select {}", items.join(", "));
        let mut found = self.target.session.all(&sql, &[], |row| {
            let keys: Option<Vec<i128>> = (0..N).map(|at| row.text(at).parse().ok()).collect();
            keys?.try_into().ok()
        })?;
        Ok(found.pop().flatten())
    }
}
