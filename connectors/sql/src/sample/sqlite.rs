//! Choosing SQLite's rows.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use tributary_sdk::Result;
use tributary_sdk::sql::Parameter;

use super::key_ranges::{self, Key, Range, Sampler};
use super::{ALIAS, Plan, Target};

const KIND: &str = "select type, wr from pragma_table_list(?) where schema = 'main'";
/// SQLite has no seeded random numbers, so each row's number is scrambled modulo a prime.
const SHUFFLED: &str = "(row_number() over () * 1103515245 % 2147483647)
                        * (row_number() over () * 48271 % 2147483647) % 2147483647";
/// A range with fewer rows than this is counted, and not estimated.
const FEW_ROWS: u64 = 500;

pub(super) fn plan(target: &Target<'_>) -> Result<Plan> {
    let (kind, _) = kind_and_has_rowid(target)?;
    match kind.as_str() {
        "virtual" if !target.table.foreign => Ok(Plan::nothing()),
        "virtual" | "view" => Ok(Plan::from_the_start(target.table)),
        _ => key_ranges::plan::<Sqlite>(target),
    }
}

fn kind_and_has_rowid(target: &Target<'_>) -> Result<(String, bool)> {
    let name = target.names.last().map_or("", String::as_str);
    let mut kinds = target
        .session
        .all(KIND, &[Parameter::Text(name)], |row| (row.text(0).to_owned(), !row.flag(1)))?;
    Ok(kinds.pop().unwrap_or_default())
}

struct Sqlite;

impl Sampler for Sqlite {
    /// An estimate sees only one path through its range, so many are needed. A file answers quickly.
    const FIRST_HALVINGS: u32 = 9;

    /// The rowid has three names, each of which a column may have taken.
    fn key_column(target: &Target<'_>) -> Result<Option<String>> {
        let (_, has_rowid) = kind_and_has_rowid(target)?;
        let columns = &target.table.columns;
        let is_free =
            |name: &&str| columns.iter().all(|column| !column.name.eq_ignore_ascii_case(name));
        let name = ["rowid", "_rowid_", "oid"].into_iter().find(is_free).filter(|_| has_rowid);
        Ok(name.map(|name| format!("{ALIAS}.{name}")))
    }

    fn at_random(target: &Target<'_>, _: u64) -> Result<String> {
        Ok(format!("order by {SHUFFLED} limit {}", target.table.rows))
    }

    /// SQLite has no estimates of ranges. A half with few rows is counted. Where both halves have
    /// many, one is chosen at random to stand for both, as in Knuth's estimate of a tree's size.
    fn estimate(key: &Key<'_>, range: Range) -> Result<f64> {
        let mut rows = 0.0;
        let mut large = Vec::new();
        for half in key.halves(range)? {
            match key.count_up_to(half, FEW_ROWS)? {
                FEW_ROWS => large.push(half),
                few => rows += few as f64,
            }
        }
        if !large.is_empty() {
            let draw = BuildHasherDefault::<DefaultHasher>::new().hash_one((range.low, range.high));
            rows += large.len() as f64 * Self::estimate(key, large[draw as usize % large.len()])?;
        }
        Ok(rows)
    }
}
