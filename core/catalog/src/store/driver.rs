//! What the store needs from a database, and the steps that make its tables.

use super::cells::{Cell, Row};
use crate::error::Result;

/// Step `n` takes a store from format `n` to `n + 1`. A released step never changes.
pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("v1.sql"),
    include_str!("v2.sql"),
    include_str!("v3.sql"),
    include_str!("v4.sql"),
];

/// Takes a row, and says whether it wants the next.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&Row<'_>) -> Result<bool>;

/// What differs between the two kinds of database. Statements are in the form that `dialect` describes.
pub(super) trait Driver: Send {
    /// Runs statements that have no parameters.
    fn run(&self, sql: &str) -> Result<()>;
    /// Gives how many rows it changed.
    fn execute(&self, sql: &str, cells: &[Cell<'_>]) -> Result<u64>;
    /// Runs a statement for each row of parameters, in as few round trips as it can. An `INSERT` has only
    /// parameters in its `VALUES`, and no two of its rows are the same row.
    fn execute_each(&self, sql: &str, rows: &[&[Cell<'_>]]) -> Result<()>;
    /// The rows may all be held at once.
    fn query(&self, sql: &str, cells: &[Cell<'_>], visit: Visit<'_>) -> Result<()>;
    /// For any number of rows.
    fn stream(&self, sql: &str, cells: &[Cell<'_>], visit: Visit<'_>) -> Result<()>;
    /// Begins a transaction that reads one snapshot.
    fn begin_read(&self) -> Result<()>;
    /// Begins the one transaction that may write, after any other.
    fn begin_write(&self) -> Result<()>;
    fn commit(&self) -> Result<()>;
    fn roll_back(&self);
    /// The format that it has, which is 0 if the database is empty.
    fn version(&self) -> Result<usize>;
    /// Runs the steps that it lacks, in one transaction.
    fn migrate(&self, steps: &[&str]) -> Result<()>;
    /// Tells the planner that the tables are much larger than they were.
    fn note_growth(&self) -> Result<()>;
    /// What the database itself finds wrong with its files.
    fn damage(&self) -> Result<Vec<String>>;
}

/// Gives `version` back, unless it is the format of a later Tributary.
pub(super) fn check_format(version: usize, steps: &[&str]) -> std::result::Result<usize, String> {
    if version <= steps.len() {
        return Ok(version);
    }
    Err(format!(
        "the store has format version {version}, from a newer Tributary; this one reads up to {}. \
         It was left untouched: upgrade Tributary to use it",
        steps.len()
    ))
}
