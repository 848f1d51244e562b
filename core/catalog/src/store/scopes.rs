//! What a source's runs remember of its scopes: the connector's saved state, and the entries that
//! the source's settings leave out.

use tributary_model::EntryId;

use super::Store;
use super::cells::cells;
use crate::data::key::{GroupKey, Key};
use crate::error::Result;

fn scope_name(scope: Option<&EntryId>) -> &str {
    scope.map_or("", EntryId::as_str)
}

impl Store {
    pub(crate) fn state(
        &self,
        group: GroupKey,
        scope: Option<&EntryId>,
    ) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT value FROM scope_state WHERE entry_group = ?1 AND long(scope) = ?2";
        self.first(sql, &cells![group, scope_name(scope)], |row| row.get(0).map(<[u8]>::to_vec))
    }

    /// Saves scopes' state, or drops it where there is no value.
    pub(crate) fn set_states(
        &self,
        group: GroupKey,
        states: &[(Option<EntryId>, Option<Vec<u8>>)],
    ) -> Result<()> {
        let states =
            || states.iter().map(|(scope, value)| (scope_name(scope.as_ref()), value.as_deref()));
        self.drop_states(
            group,
            states().filter(|(_, value)| value.is_none()).map(|(scope, _)| scope),
        )?;
        let sql = "INSERT INTO scope_state VALUES (?1, ?2, ?3) ON CONFLICT (entry_group, hashed(scope)) DO UPDATE SET value = excluded.value";
        self.execute_each(
            sql,
            states().filter_map(|(scope, value)| Some(cells![group, scope, value?])),
        )
    }

    pub(super) fn drop_states<'a>(
        &self,
        group: GroupKey,
        scopes: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        self.execute_each(
            "DELETE FROM scope_state WHERE entry_group = ?1 AND long(scope) = ?2",
            scopes.map(|scope| cells![group, scope]),
        )
    }

    pub(super) fn has_state(&self, group: GroupKey) -> Result<bool> {
        Ok(self
            .value("SELECT 1 FROM scope_state WHERE entry_group = ?1 LIMIT 1", &cells![group])?
            .unwrap_or(false))
    }

    pub(crate) fn clear_state(&self, group: GroupKey) -> Result<()> {
        self.execute("DELETE FROM scope_state WHERE entry_group = ?1", &cells![group])
    }

    pub(crate) fn is_out_of_scope(&self, group: GroupKey, entry: Key) -> Result<bool> {
        let sql = "SELECT 1 FROM out_of_scope WHERE entry_group = ?1 AND entry = ?2";
        Ok(self.value(sql, &cells![group, entry])?.unwrap_or(false))
    }

    /// The first of the entries that are out of scope and whose parents are not.
    pub(crate) fn outermost_out_of_scope(
        &self,
        group: GroupKey,
        limit: u32,
    ) -> Result<Vec<EntryId>> {
        let sql = "SELECT id FROM out_of_scope o CROSS JOIN entries WHERE key = o.entry AND o.entry_group = ?1
                   AND NOT EXISTS (SELECT 1 FROM out_of_scope WHERE entry_group = ?1 AND entry = parent)
                   ORDER BY id LIMIT ?2";
        self.values(sql, &cells![group, limit])
    }

    pub(crate) fn add_out_of_scope(&self, group: GroupKey, ids: &[EntryId]) -> Result<()> {
        let keys = self.live_keys(group, ids)?;
        let sql = "INSERT INTO out_of_scope VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.execute_each(sql, keys.into_iter().map(|key| cells![group, key]))
    }

    pub(crate) fn clear_out_of_scope(&self, group: GroupKey) -> Result<()> {
        self.execute("DELETE FROM out_of_scope WHERE entry_group = ?1", &cells![group])
    }
}
