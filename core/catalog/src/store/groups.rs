//! Entry groups, and the names that sources had before a rename.

use tributary_model::{GroupKind, GroupName, SourceName};

use super::Store;
use super::cells::{Row, cells};
use crate::data::key::GroupKey;
use crate::data::record::Group;
use crate::error::{Error, Result};

fn group(row: &Row<'_>) -> Result<Group> {
    Ok(Group {
        key: row.get(0)?,
        name: row.get::<&str>(1)?.parse().map_err(Error::damaged)?,
        basis: row.get(2)?,
    })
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

    /// Refuses to give a source and a custom group the same short name. A command such as `purge`
    /// could not tell which is meant.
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
        self.reserve_name(name)?;
        let key = GroupKey(self.increment("groups")?);
        let source = name.source().map(|source| source.to_string());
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
        self.reserve_name(name)?;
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
        let name = |row: &Row<'_>, at| row.get::<&str>(at)?.parse().map_err(Error::damaged);
        self.all(sql, &[], |row| Ok((name(row, 0)?, name(row, 1)?)))
    }

    pub(crate) fn add_former_name(&self, key: GroupKey, source: &SourceName) -> Result<()> {
        self.execute("INSERT INTO former_names VALUES (?1, ?2)", &cells![source.as_str(), key])
    }

    /// Checks that a group may take a name, and ends that name's use as another source's former
    /// name.
    fn reserve_name(&self, name: &GroupName) -> Result<()> {
        self.refuse_namesake(name)?;
        let source = name.source().map(|source| cells![source.to_string()]);
        self.execute_each("DELETE FROM former_names WHERE source = ?1", source)
    }
}

pub(crate) fn source_group(store: &Store, source: &SourceName) -> Result<Group> {
    store
        .group_of(source)?
        .ok_or_else(|| Error::NotFound(format!("the catalog has no source `{source}`")))
}
