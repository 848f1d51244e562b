//! Links, with their claims.

use tributary_model::{EntryId, TypeName};

use super::cells::{Cell, Row, cells};
use super::write_set::LinkWrite;
use super::{Store, number_after};
use crate::data::key::{GroupKey, Key};
use crate::data::link::{Link, LinkKey};
use crate::error::{Error, Result};

fn link(row: &Row<'_>) -> Result<(LinkKey, Link)> {
    let key = LinkKey {
        ends: [(row.get(0)?, row.get(1)?), (row.get(2)?, row.get(3)?)],
        link_type: row.get(4)?,
    };
    let link = Link {
        claims: row.json(5)?,
        visible: row.json(6)?,
        problem: row.get(7)?,
        create_time: row.get(8)?,
        update_time: row.get(9)?,
        name: row.get::<Option<_>>(10)?.zip(row.get(11)?),
        trails: row.json::<Option<_>>(12)?.unwrap_or_default(),
    };
    if link.claims.iter().any(|claim| claim.end > 1) {
        return Err(Error::damaged("a claim is on an end that its link does not have"));
    }
    Ok((key, link))
}

/// `number` orders links for paging. A link that is already stored keeps its own.
fn link_row<'a>(write: &'a LinkWrite, link: &'a Link, number: i64) -> [Cell<'a>; 15] {
    let [(entry_0, path_0), (entry_1, path_1)] = &write.key.ends;
    let has_trails = link.trails.iter().any(|trail| !trail.is_empty());
    cells![
        *entry_0,
        path_0,
        *entry_1,
        path_1,
        &write.key.link_type,
        Cell::json(&link.claims),
        link.visible.as_ref().map(Cell::json),
        link.problem.as_ref(),
        link.create_time,
        link.update_time,
        link.name.as_ref().map(|(group, _)| *group),
        link.name.as_ref().map(|(_, id)| id),
        has_trails.then(|| Cell::json(&link.trails)),
        write.digest,
        number,
    ]
}

/// Whose links to walk.
#[derive(Clone, Copy)]
pub(crate) enum LinksOf {
    /// Those that are kept in a group.
    Group(GroupKey),
    /// Those that have an entry at either end.
    Entry(Key),
}

/// A `schema-join` link, without its joins.
pub(crate) struct JoinedPair {
    pub(crate) ends: [Key; 2],
    /// The group of the end that it was not found by.
    pub(crate) far_group: GroupKey,
    pub(crate) is_visible: bool,
    pub(crate) may_have_rejections: bool,
}

impl Store {
    /// Visits the `schema-join` links of each entry in a group, or at or beneath one entry.
    pub(crate) fn each_join(
        &self,
        group: GroupKey,
        root: Option<Key>,
        mut visit: impl FnMut(JoinedPair),
    ) -> Result<()> {
        let (scope, owner) = match root {
            None => ("SELECT key FROM entries WHERE entry_group = ?1", group.0),
            Some(root) => (
                "SELECT key FROM entries WHERE key = ?1
                 UNION SELECT child.key FROM scope JOIN entries child ON child.parent = scope.key",
                root.0,
            ),
        };
        let [from_first, from_second] = [[0, 1], [1, 0]].map(|[near, far]| {
            format!(
                "SELECT entry_0, entry_1, (SELECT entry_group FROM entries WHERE entries.key = entry_{far}),
                        visible IS NOT NULL, claims LIKE '%\"rejected\":[[%'
                 FROM scope CROSS JOIN links WHERE entry_{near} = scope.key AND link_type = 'dataplex-types.global.schema-join'"
            )
        });
        let sql =
            format!("WITH RECURSIVE scope (key) AS ({scope}) {from_first} UNION ALL {from_second}");
        self.stream(&sql, &cells![owner], |row| {
            let ends = [row.get(0)?, row.get(1)?];
            visit(JoinedPair {
                ends,
                far_group: row.get(2)?,
                is_visible: row.get(3)?,
                may_have_rejections: row.get(4)?,
            });
            Ok(true)
        })
    }

    /// The first links after a cursor, each with the cursor that follows it.
    pub(crate) fn links_after(
        &self,
        of: LinksOf,
        after: i64,
        limit: u32,
    ) -> Result<Vec<(i64, LinkKey, Link)>> {
        let (sql, owner) = match of {
            LinksOf::Group(group) => (
                "SELECT * FROM links WHERE coalesce(name_group, (SELECT entry_group FROM entries WHERE key = entry_0)) = ?1
                 AND number > ?2 ORDER BY number LIMIT ?3",
                group.0,
            ),
            LinksOf::Entry(entry) => (
                "SELECT * FROM links WHERE (entry_0 = ?1 OR entry_1 = ?1) AND +number > ?2 ORDER BY +number LIMIT ?3",
                entry.0,
            ),
        };
        self.all(sql, &cells![owner, after, limit], |row| {
            link(row).and_then(|(key, link)| Ok((row.get(14)?, key, link)))
        })
    }

    pub(crate) fn each_visible_link<E: From<Error>>(
        &self,
        mut visit: impl FnMut(LinkKey, Link) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.stream("SELECT * FROM links WHERE visible IS NOT NULL ORDER BY number", &[], |row| {
            let (key, link) = link(row)?;
            visit(key, link).map(|()| true)
        })
    }

    /// The link that a person gave this name, and those whose derived names have this digest.
    pub(crate) fn links_maybe_named(
        &self,
        group: GroupKey,
        id: &str,
        digest: Option<u32>,
    ) -> Result<Vec<(LinkKey, Link)>> {
        self.all(
            "SELECT * FROM links WHERE name_group = ?1 AND name_id = ?2 OR digest = ?3",
            &cells![group, id, digest],
            link,
        )
    }

    /// The links that have this entry at either end.
    pub(crate) fn links_of(&self, entry: Key) -> Result<Vec<(LinkKey, Link)>> {
        self.all(
            "SELECT * FROM links WHERE entry_0 = ?1 OR entry_1 = ?1 ORDER BY +number",
            &cells![entry],
            link,
        )
    }

    /// The links that have any of these at either end.
    pub(crate) fn links_of_any(&self, entries: &[Key]) -> Result<Vec<(LinkKey, Link)>> {
        let sql = "SELECT * FROM links WHERE entry_0 IN ?1 OR entry_1 IN ?1 ORDER BY +number";
        self.all(sql, &[Cell::list(entries.iter().copied())], link)
    }

    /// The links of one type that start from any of these.
    pub(crate) fn links_from(
        &self,
        entries: &[Key],
        of: &TypeName,
    ) -> Result<Vec<(LinkKey, Link)>> {
        let sql = "SELECT * FROM links WHERE entry_0 IN ?1 AND link_type = ?2";
        self.all(sql, &[Cell::list(entries.iter().copied()), of.into()], link)
    }

    /// The links from one entry to another, of any type and on any column.
    pub(crate) fn links_between(&self, first: Key, second: Key) -> Result<Vec<(LinkKey, Link)>> {
        self.all(
            "SELECT * FROM links WHERE entry_0 = ?1 AND entry_1 = ?2",
            &cells![first, second],
            link,
        )
    }

    /// The link that a person gave this name.
    pub(crate) fn link_named(&self, group: GroupKey, id: &str) -> Result<Option<LinkKey>> {
        self.first(
            "SELECT * FROM links WHERE name_group = ?1 AND name_id = ?2",
            &cells![group, id],
            |row| Ok(link(row)?.0),
        )
    }

    /// The links that are kept in a group.
    pub(crate) fn links_in(&self, group: GroupKey) -> Result<Vec<LinkKey>> {
        let sql = "SELECT links.* FROM links CROSS JOIN entries WHERE key = entry_0 AND coalesce(name_group, entry_group) = ?1 ORDER BY number";
        self.all(sql, &cells![group], |row| Ok(link(row)?.0))
    }

    /// The other ends of a term's visible `definition` and `synonym` links.
    pub(crate) fn linked_by_meaning(&self, term: Key) -> Result<Vec<Key>> {
        let sql = "SELECT entry_0 + entry_1 - ?1 FROM links WHERE (entry_0 = ?1 OR entry_1 = ?1) AND visible IS NOT NULL
                   AND link_type IN ('dataplex-types.global.definition', 'dataplex-types.global.synonym')";
        self.values(sql, &cells![term])
    }

    /// Visits each link within a group that is hidden in whole or in part, though both ends are live.
    pub(crate) fn each_link_problem(
        &self,
        group: GroupKey,
        mut visit: impl FnMut(TypeName, [EntryId; 2], String),
    ) -> Result<()> {
        let sql = "SELECT link_type, a.id, b.id, problem FROM links INDEXED BY links_with_problems CROSS JOIN entries a CROSS JOIN entries b
                   WHERE a.key = entry_0 AND b.key = entry_1 AND problem IS NOT NULL AND a.entry_group = ?1 AND b.entry_group = ?1
            ORDER BY entry_0, number";
        self.stream(sql, &cells![group], |row| {
            visit(row.get(0)?, [row.get(1)?, row.get(2)?], row.get(3)?);
            Ok(true)
        })
    }

    /// The links between a group and another that are hidden in whole or in part, though both ends are live.
    pub(crate) fn problems_across(&self, group: GroupKey) -> Result<Vec<(LinkKey, Link)>> {
        let sql = "SELECT links.* FROM links INDEXED BY links_with_problems CROSS JOIN entries a CROSS JOIN entries b
            WHERE a.key = entry_0 AND b.key = entry_1 AND problem IS NOT NULL AND a.entry_group <> b.entry_group
            AND (a.entry_group = ?1 OR b.entry_group = ?1) ORDER BY entry_0, number";
        self.all(sql, &cells![group], link)
    }

    pub(super) fn write_links(&self, writes: &[LinkWrite]) -> Result<()> {
        let deleted = writes.iter().filter(|write| write.link.is_none()).map(|write| {
            let [(entry_0, path_0), (entry_1, path_1)] = &write.key.ends;
            cells![*entry_0, path_0, *entry_1, path_1, &write.key.link_type]
        });
        let sql = "DELETE FROM links WHERE entry_0 = ?1 AND path_0 = ?2 AND entry_1 = ?3 AND path_1 = ?4 AND link_type = ?5";
        self.execute_each(sql, deleted)?;

        let stored: Vec<_> =
            writes.iter().filter_map(|write| Some((write, write.link.as_ref()?))).collect();
        if stored.is_empty() {
            return Ok(());
        }
        let last_number: i64 = self.value("SELECT max(number) FROM links", &[])?.unwrap_or(0);
        // Links without names go first, so that a name which moves from one link to another is free.
        for is_named in [false, true] {
            let rows = stored
                .iter()
                .zip(number_after(last_number)?..)
                .filter(|((_, link), _)| link.name.is_some() == is_named)
                .map(|((write, link), number)| link_row(write, link, number));
            self.execute_each(
                "INSERT INTO links VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
                 ON CONFLICT (entry_0, entry_1, link_type, hashed(path_0), hashed(path_1)) DO UPDATE SET
                   claims = excluded.claims, visible = excluded.visible, problem = excluded.problem, update_time = excluded.update_time,
                   name_group = excluded.name_group, name_id = excluded.name_id, trails = excluded.trails",
                rows,
            )?;
        }
        Ok(())
    }
}
