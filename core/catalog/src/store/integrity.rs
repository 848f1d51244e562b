//! Checks of the rows themselves: that each refers to what is there.

use super::Store;
use crate::error::Result;

/// What is wrong, and a query that counts it.
macro_rules! orphans {
    ($table:literal, $column:literal, $owner:literal) => {
        (
            concat!("rows of `", $table, "` whose `", $column, "` is not in `", $owner, "`"),
            concat!(
                "SELECT count(*) FROM ",
                $table,
                " own WHERE own.",
                $column,
                " IS NOT NULL AND NOT EXISTS (SELECT 1 FROM ",
                $owner,
                " it WHERE it.key = own.",
                $column,
                ")"
            ),
        )
    };
}

const CHECKS: [(&str, &str); 20] = [
    orphans!("entries", "entry_group", "entry_groups"),
    orphans!("entries", "parent", "entries"),
    orphans!("layers", "entry", "entries"),
    orphans!("links", "entry_0", "entries"),
    orphans!("links", "entry_1", "entries"),
    orphans!("links", "name_group", "entry_groups"),
    orphans!("runs", "entry_group", "entry_groups"),
    orphans!("scope_state", "entry_group", "entry_groups"),
    orphans!("out_of_scope", "entry", "entries"),
    orphans!("held_back", "entry", "entries"),
    orphans!("former_names", "entry_group", "entry_groups"),
    orphans!("evidence", "entry", "entries"),
    orphans!("published", "entry", "entries"),
    orphans!("addresses", "entry", "entries"),
    orphans!("unresolved", "entry", "entries"),
    (
        "entries past their counter",
        "SELECT count(*) FROM entries, counters WHERE name = 'entries' AND key > value",
    ),
    (
        "groups past their counter",
        "SELECT count(*) FROM entry_groups, counters c WHERE c.name = 'groups' AND key > value",
    ),
    (
        "runs past their counter",
        "SELECT count(*) FROM runs, counters WHERE name = 'runs' AND id > value",
    ),
    ("gaps in the change log", "SELECT max(sequence) - min(sequence) + 1 - count(*) FROM changes"),
    (
        "runs that go on beside a later one of their source",
        "SELECT count(*) FROM runs own WHERE running = 1 AND id < (SELECT max(id) FROM runs WHERE entry_group = own.entry_group)",
    ),
];

impl Store {
    /// A line for each kind of thing that is wrong.
    pub(crate) fn damage(&self) -> Result<Vec<String>> {
        let mut lines = self.0.damage()?;
        for (what, sql) in CHECKS {
            let count = self.value::<u64>(sql, &[])?.filter(|count| *count > 0);
            lines.extend(count.map(|count| format!("{what}: {count}")));
        }
        Ok(lines)
    }
}
