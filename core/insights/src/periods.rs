//! Keys that end in a period, as PostgreSQL's `WITHOUT OVERLAPS` declares them.

use crate::Table;

impl Table {
    /// If these columns hold such a key, the one that is its period. A row is found by overlap with
    /// that column, and not by equality.
    pub fn period_among(&self, columns: &[usize]) -> Option<usize> {
        let completes_a_key = |at: usize| {
            let others = self.columns[at].annotations.get("withoutOverlaps")?;
            let others: Vec<String> = serde_json::from_str(others).ok()?;
            self.places(&others)?.iter().all(|other| columns.contains(other)).then_some(at)
        };
        columns.iter().copied().find_map(completes_a_key)
    }
}
