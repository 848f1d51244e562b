//! The `depends-on` links that lineage follows, and the record of which inherited marks are to be
//! worked out again.

use tributary_model::{AspectKey, Claim, ColumnPath, TypeName};

use super::Store;
use super::cells::{Cell, Row, cells};
use super::write_set::WriteSet;
use crate::data::key::{GroupKey, Key};
use crate::error::Result;

/// A visible `depends-on` link.
pub(crate) struct Dependency {
    pub(crate) user: (Key, ColumnPath),
    pub(crate) used: (Key, ColumnPath),
    pub(crate) claims: Vec<Claim>,
    /// The group that keeps it, if a person named it.
    pub(crate) kept_in: Option<GroupKey>,
}

/// An entry at which, or next to which, inherited marks may be wrong.
pub(crate) struct StaleMark {
    pub(crate) entry: Key,
    /// The column whose mark has changed, if that is the reason.
    pub(crate) column: ColumnPath,
    /// The number of the write.
    write: i64,
}

macro_rules! dependencies {
    ($end:literal) => {
        concat!(
            "SELECT entry_0, path_0, entry_1, path_1, claims, name_group FROM links WHERE ",
            $end,
            " IN ?1 AND link_type = 'dataplex-types.global.depends-on' AND visible IS NOT NULL"
        )
    };
}

fn dependency(row: &Row<'_>) -> Result<Dependency> {
    Ok(Dependency {
        user: (row.get(0)?, row.get(1)?),
        used: (row.get(2)?, row.get(3)?),
        claims: row.json(4)?,
        kept_in: row.get(5)?,
    })
}

/// Whether a link of this type can pass a mark of personal data on.
fn bears_on_marks(link_type: &TypeName) -> bool {
    ["depends-on", "same-as", "reads-from", "writes-to"].into_iter().any(|id| link_type.is(id))
}

impl Store {
    /// What some entries depend on.
    pub(crate) fn dependencies_of(&self, users: &[Key]) -> Result<Vec<Dependency>> {
        self.all(dependencies!("entry_0"), &[Cell::list(users.iter().copied())], dependency)
    }

    /// What depends on some entries.
    pub(crate) fn dependencies_on(&self, used: &[Key]) -> Result<Vec<Dependency>> {
        self.all(dependencies!("entry_1"), &[Cell::list(used.iter().copied())], dependency)
    }

    /// A group's live entries whose ids start with a prefix.
    pub(crate) fn live_keys_within(&self, group: GroupKey, prefix: &str) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM entries
                   WHERE entry_group = ?1 AND long(id) >= ?2 AND long(id) < ?3 AND state = 0";
        self.values(sql, &cells![group, prefix, format!("{prefix}{}", char::MAX)])
    }

    /// Those of some entries that look for an address.
    pub(crate) fn seekers_among(&self, entries: &[Key]) -> Result<Vec<Key>> {
        let sql = "SELECT DISTINCT entry FROM addresses INDEXED BY addresses_sought
                   WHERE is_sought = 1 AND entry IN ?1";
        self.values(sql, &[Cell::list(entries.iter().copied())])
    }

    /// Those of some entries that have unresolved links.
    pub(crate) fn unresolved_among(
        &self,
        groups: &[GroupKey],
        entries: &[Key],
    ) -> Result<Vec<Key>> {
        let sql = "SELECT entry FROM unresolved WHERE entry_group IN ?1 AND entry IN ?2";
        self.values(sql, &[Cell::list(groups.iter().copied()), Cell::list(entries.iter().copied())])
    }

    /// Records the entries of a stored write set at which inherited marks may now be wrong.
    pub(super) fn note_stale_marks(&self, writes: &WriteSet) -> Result<()> {
        let is_mark = |key: &AspectKey| key.aspect_type.is("sensitivity");
        let has_edges = |key: &AspectKey| key.aspect_type.is("job-lineage");
        let mut stale = Vec::new();
        for entry in &writes.entries {
            let put = entry.put_layers.iter().map(|stored| &stored.layer.key);
            let changed = put.chain(entry.dropped_layers.iter().map(|(key, _)| key));
            let bearing = changed
                .filter(|key| is_mark(key) || has_edges(key) || key.is_schema() && entry.was_live);
            stale.extend(bearing.map(|key| (entry.head.key, key.path.clone())));
        }
        let links = writes.links.iter().filter(|link| bears_on_marks(&link.key.link_type));
        stale.extend(
            links.flat_map(|link| &link.key.ends).map(|(end, _)| (*end, ColumnPath::default())),
        );
        if stale.is_empty() || !self.has_marks()? {
            return Ok(());
        }
        stale.sort_unstable();
        stale.dedup();
        let write = self.increment("outdating_writes")?;
        let sql = "INSERT INTO stale_marks VALUES (?1, ?2, ?3)
                   ON CONFLICT (entry, hashed(path)) DO UPDATE SET outdating_write = excluded.outdating_write";
        self.execute_each(sql, stale.iter().map(|(entry, path)| cells![*entry, path, write]))
    }

    fn has_marks(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM layers INDEXED BY layers_with_marks
                   WHERE aspect_type = 'dataplex-types.global.sensitivity' LIMIT 1";
        Ok(self.value(sql, &[])?.unwrap_or(false))
    }

    /// Those of some entries that have a `sensitivity` aspect.
    pub(crate) fn marked_among(&self, entries: &[Key]) -> Result<Vec<Key>> {
        let sql = "SELECT DISTINCT entry FROM layers INDEXED BY layers_with_marks
                   WHERE aspect_type = 'dataplex-types.global.sensitivity' AND entry IN ?1";
        self.values(sql, &[Cell::list(entries.iter().copied())])
    }

    /// The first of the places with stale marks.
    pub(crate) fn stale_marks(&self, limit: u32) -> Result<Vec<StaleMark>> {
        let sql = "SELECT entry, path, outdating_write FROM stale_marks ORDER BY entry LIMIT ?1";
        self.all(sql, &cells![limit], |row| {
            Ok(StaleMark { entry: row.get(0)?, column: row.get(1)?, write: row.get(2)? })
        })
    }

    /// Forgets what [`Self::stale_marks`] gave, except where there has been another write since.
    pub(crate) fn clear_stale_marks(&self, done: &[StaleMark]) -> Result<()> {
        let sql =
            "DELETE FROM stale_marks WHERE entry = ?1 AND long(path) = ?2 AND outdating_write = ?3";
        self.execute_each(sql, done.iter().map(|it| cells![it.entry, &it.column, it.write]))
    }
}
