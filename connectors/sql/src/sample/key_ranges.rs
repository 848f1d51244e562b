//! Sampling where the server has no `TABLESAMPLE`. A small table is scanned, and its rows are chosen
//! at random. A large one gives a short run of rows from each of many ranges of its key.

use tributary_sdk::Result;

use super::{Plan, Target};

/// A table with an integer key is scanned if it has at most this many rows.
const SCANNED_WITH_KEY: u64 = 100_000;
/// Any other table is scanned up to this many. Of a larger one, only the first rows are read.
const SCANNED_WITHOUT_KEY: u64 = 1_000_000;
const RANGES: usize = 128;
/// How many keys are looked at, at each end of a range, to estimate how many rows it has.
const PROBED_KEYS: u32 = 100;

/// The keys from `low` to `high`. The table has both.
struct Range {
    low: i128,
    high: i128,
    /// Exact below `PROBED_KEYS`, and otherwise an estimate.
    rows: f64,
}

/// `find_key` gives an indexed integer column that differs in each row, if there is one. `at_random`
/// gives the clauses that choose the wanted rows by scanning a table of so many rows.
pub(super) fn plan(
    target: &Target<'_>,
    find_key: impl FnOnce() -> Result<Option<String>>,
    at_random: impl FnOnce(u64) -> Result<String>,
) -> Result<Plan> {
    let rows_up_to = |most: u64| -> Result<Option<u64>> {
        let rows = target.select("1 as one", &format!("limit {}", most + 1));
        let count = target.count(&format!("select count(*) from ({rows}) as counted"))?;
        Ok((count <= most).then_some(count))
    };
    let wanted = u64::from(target.table.rows);
    // Ranges are too coarse to choose most of a table.
    let mut rows = rows_up_to(SCANNED_WITH_KEY.max(2 * wanted))?;
    if rows.is_none() {
        if let Some(key) = find_key()? {
            return by_ranges(target, &key);
        }
        rows = rows_up_to(SCANNED_WITHOUT_KEY)?;
    }
    Ok(match rows.filter(|rows| *rows > wanted) {
        Some(rows) => Plan::spread(vec![at_random(rows)?], Some(rows)),
        None => Plan::from_the_start(target.table),
    })
}

/// Keys may have wide gaps, so ranges of equal width would not do. The range that seems to have the
/// most rows is halved, again and again, and then each range gives its share of the rows.
fn by_ranges(target: &Target<'_>, key: &str) -> Result<Plan> {
    let mut ranges = Vec::from_iter(measure(target, key, i64::MIN.into(), u64::MAX.into())?);
    for _ in 1..RANGES {
        ranges.sort_by(|a, b| a.rows.total_cmp(&b.rows));
        let Some(Range { low, high, .. }) = ranges.pop() else { break };
        let middle = low + (high - low) / 2;
        ranges.extend(measure(target, key, low, middle)?);
        ranges.extend(measure(target, key, middle + 1, high)?);
    }
    ranges.sort_by_key(|range| range.low);
    let total: f64 = ranges.iter().map(|range| range.rows).sum();
    let share_of = |rows: f64| (rows / total * f64::from(target.table.rows)).round();
    let mut queries = Vec::new();
    let mut passed = 0.0;
    for Range { low, high, rows } in ranges {
        let share = share_of(passed + rows) - share_of(passed);
        passed += rows;
        if share > 0.0 {
            queries
                .push(format!("where {key} between {low} and {high} order by {key} limit {share}"));
        }
    }
    Ok(Plan::spread(queries, Some(total as u64)))
}

/// The range of the keys that lie within these bounds, if any do.
fn measure(target: &Target<'_>, key: &str, low: i128, high: i128) -> Result<Option<Range>> {
    let end = |order: &str| {
        let clauses = format!(
            "where {key} between {low} and {high} order by {key} {order} limit {PROBED_KEYS}"
        );
        let keys = target.select(&format!("{key} as k"), &clauses);
        format!("select min(k), max(k), count(*) from ({keys}) as probed")
    };
    let sql = format!("{} union all {}", end("asc"), end("desc"));
    let ends = target.session.all(&sql, &[], |row| {
        let number = |at: usize| row.text(at).parse::<i128>().ok();
        Some(Range { low: number(0)?, high: number(1)?, rows: number(2)? as f64 })
    })?;
    let [Some(first), Some(last)] = &ends[..] else { return Ok(None) };
    let mut whole =
        Range { low: first.low.min(last.low), high: first.high.max(last.high), rows: 0.0 };
    // The denser end counts. A range that is overrated for it is halved sooner, which corrects that.
    whole.rows = whole.width() * (first.rows / first.width()).max(last.rows / last.width());
    Ok(Some(whole))
}

impl Range {
    fn width(&self) -> f64 {
        (self.high - self.low + 1) as f64
    }
}
