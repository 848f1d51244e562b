//! Entry groups, and what a source's runs leave in one: scope state and the out-of-scope list.

use tributary_model::{EntryId, GroupKind, GroupName, SourceName};

use super::Store;
use super::cells::{Row, cells, damaged};
use crate::error::{Error, Result};
use crate::record::{GroupKey, Key};

#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) key: GroupKey,
    pub(crate) name: GroupName,
    pub(crate) basis: Option<String>,
}

fn group(row: &Row<'_>) -> Result<Group> {
    Ok(Group {
        key: row.get(0)?,
        name: row.get::<&str>(1)?.parse().map_err(damaged)?,
        basis: row.get(2)?,
    })
}

fn scope_name(scope: Option<&EntryId>) -> &str {
    scope.map_or("", EntryId::as_str)
}

impl Store {
    pub(crate) fn groups(&self) -> Result<Vec<Group>> {
        self.all(
            "SELECT key, name, basis FROM entry_groups ORDER BY source NULLS FIRST, name",
            &[],
            group,
        )
    }

    pub(crate) fn group_of(&self, source: &SourceName) -> Result<Option<Group>> {
        self.first(
            "SELECT key, name, basis FROM entry_groups WHERE source = ?1",
            &cells![source.as_str()],
            group,
        )
    }

    /// A short name must say which of the two it means, above all to `purge`.
    fn refuse_namesake(&self, name: &GroupName) -> Result<()> {
        let clashes = |other: &Group| {
            other.name.short() == name.short()
                && matches!(
                    [name.kind(), other.name.kind()],
                    [GroupKind::Source, GroupKind::Custom] | [GroupKind::Custom, GroupKind::Source]
                )
        };
        if self.groups()?.iter().any(clashes) {
            return Err(Error::Conflict(format!(
                "a source and an entry group can't both be named `{}`",
                name.short()
            )));
        }
        Ok(())
    }

    pub(crate) fn create_group(&self, name: &GroupName) -> Result<Group> {
        self.claim_name(name)?;
        let (key, source) =
            (GroupKey(self.count("groups")?), name.source().map(|source| source.to_string()));
        self.execute(
            "INSERT INTO entry_groups (key, name, source) VALUES (?1, ?2, ?3)",
            &cells![key, name.to_string(), source],
        )?;
        Ok(Group { key, name: name.clone(), basis: None })
    }

    fn group_name(&self, key: GroupKey) -> Result<String> {
        Ok(self
            .value("SELECT name FROM entry_groups WHERE key = ?1", &cells![key])?
            .unwrap_or_default())
    }

    pub(crate) fn name_group(&self, key: GroupKey, name: &GroupName) -> Result<()> {
        self.claim_name(name)?;
        let source = name.source().map(|source| source.to_string());
        self.move_policy(&self.group_name(key)?, &name.to_string())?;
        self.execute(
            "UPDATE entry_groups SET name = ?1, source = ?2 WHERE key = ?3",
            &cells![name.to_string(), source, key],
        )
    }

    /// Deletes a group and its runs, unless it holds entries or links. Says whether it did.
    pub(crate) fn delete_group_if_empty(&self, key: GroupKey) -> Result<bool> {
        let sql = "DELETE FROM entry_groups WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM entries WHERE entry_group = ?1)
                   AND NOT EXISTS (SELECT 1 FROM links WHERE name_group = ?1 AND name_id IS NOT NULL)";
        let name = self.group_name(key)?;
        if self.0.execute(sql, &cells![key])? == 0 {
            return Ok(false);
        }
        self.drop_policy(&name)?;
        self.execute("DELETE FROM runs WHERE entry_group = ?1", &cells![key])?;
        self.execute("DELETE FROM former_names WHERE entry_group = ?1", &cells![key])?;
        self.execute("DELETE FROM outdated WHERE entry_group = ?1", &cells![key])?;
        self.clear_state(key)?;
        Ok(true)
    }

    pub(crate) fn set_basis(&self, key: GroupKey, basis: &str) -> Result<()> {
        self.execute("UPDATE entry_groups SET basis = ?1 WHERE key = ?2", &cells![basis, key])
    }

    /// Each name that a source had before a rename, with its name now.
    pub(crate) fn former_names(&self) -> Result<Vec<(SourceName, SourceName)>> {
        let sql = "SELECT former.source, now.source FROM former_names former
                   JOIN entry_groups now ON now.key = former.entry_group";
        let name = |row: &Row<'_>, at| row.get::<&str>(at)?.parse().map_err(damaged);
        self.all(sql, &[], |row| Ok((name(row, 0)?, name(row, 1)?)))
    }

    pub(crate) fn add_former_name(&self, key: GroupKey, source: &SourceName) -> Result<()> {
        self.execute("INSERT INTO former_names VALUES (?1, ?2)", &cells![source.as_str(), key])
    }

    /// Readies a name for a group that is about to take it.
    fn claim_name(&self, name: &GroupName) -> Result<()> {
        self.refuse_namesake(name)?;
        let source = name.source().map(|source| cells![source.to_string()]);
        self.execute_each("DELETE FROM former_names WHERE source = ?1", source)
    }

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
