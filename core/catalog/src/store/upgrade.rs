//! What an upgrade asks of a store, once its tables are of the current format.

use super::Store;
use crate::data::key::Key;
use crate::error::Result;

impl Store {
    pub(crate) fn is_upgrading(&self) -> Result<bool> {
        Ok(self.counter("upgrading")? > 0)
    }

    pub(crate) fn lacks_addresses(&self) -> Result<bool> {
        Ok(self.counter("unaddressed")? > 0)
    }

    pub(crate) fn note_addresses_indexed(&self) -> Result<()> {
        self.execute("DELETE FROM counters WHERE name = 'unaddressed'", &[])
    }

    pub(crate) fn note_upgraded(&self) -> Result<()> {
        self.execute("DELETE FROM counters WHERE name = 'upgrading'", &[])
    }

    /// The entries whose `descriptions`, `queries` or joins may hold a person's text in the layer of insights.
    pub(crate) fn entries_maybe_edited(&self) -> Result<Vec<Key>> {
        let sql = r#"
            SELECT entry FROM layers WHERE writer = 2
            AND aspect_type IN ('dataplex-types.global.descriptions', 'dataplex-types.global.queries')
            AND (data NOT LIKE '%"job":{%' OR entry IN (SELECT entry FROM changes WHERE actor LIKE 'user:%'))
            UNION
            SELECT entry_0 FROM links
            WHERE link_type = 'dataplex-types.global.schema-join' AND claims LIKE '%"description":%'"#;
        self.values(sql, &[])
    }
}
