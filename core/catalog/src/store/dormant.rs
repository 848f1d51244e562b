//! The entries that dormant curation may move between.

use super::Store;
use super::cells::cells;
use super::entries::{head, heads};
use crate::data::record::Head;
use crate::error::Result;

impl Store {
    /// The latest removed entries of an entry's group that are older than it, and hold curation.
    pub(crate) fn removed_with_curation(&self, newer: &Head, limit: u32) -> Result<Vec<Head>> {
        let sql = heads!(
            r#"WHERE key IN (SELECT key FROM entries INDEXED BY entries_removed
                 WHERE entry_group = ?1 AND state = 1 AND create_time < ?2 ORDER BY update_time DESC LIMIT ?3)
               AND (EXISTS (SELECT 1 FROM layers WHERE entry = entries.key AND writer = 0)
                 OR EXISTS (SELECT 1 FROM links WHERE entry_0 = entries.key AND claims LIKE '%"writer":"person"%')
                 OR EXISTS (SELECT 1 FROM links WHERE entry_1 = entries.key AND claims LIKE '%"writer":"person"%'))
               ORDER BY key"#
        );
        self.all(sql, &cells![newer.group, newer.create_time, limit], head)
    }

    /// The newest live entries of an entry's group that a later run than its own first found.
    pub(crate) fn live_from_later_runs(&self, older: &Head, limit: u32) -> Result<Vec<Head>> {
        let sql = heads!(
            "WHERE entry_group = ?1 AND state = 0
             AND create_time >= (SELECT min(start_time) FROM runs WHERE entry_group = ?1 AND start_time > ?2)
             ORDER BY key DESC LIMIT ?3"
        );
        self.all(sql, &cells![older.group, older.create_time, limit], head)
    }
}
