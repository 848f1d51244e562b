//! Links, with their claims.

use rusqlite::{Row, params};
use tributary_model::{ColumnPath, EntryId, TypeName};

use super::Store;
use super::cells::{Cell, Json};
use crate::error::{Error, Result};
use crate::record::{GroupKey, Key, Link, LinkKey};

fn link(row: &Row<'_>) -> rusqlite::Result<(LinkKey, Link)> {
    let end =
        |at: usize| Ok::<_, rusqlite::Error>((row.get(at)?, ColumnPath::stored(row.get(at + 1)?)));
    let key = LinkKey { ends: [end(0)?, end(2)?], link_type: row.get_ref(4)?.as_str()?.into() };
    let link = Link {
        claims: row.get::<_, Json<_>>(5)?.0,
        visible: row.get::<_, Option<Json<_>>>(6)?.map(|aspects| aspects.0),
        problem: row.get(7)?,
        create_time: row.get::<_, Cell<_>>(8)?.0,
        update_time: row.get::<_, Cell<_>>(9)?.0,
        name: row.get::<_, Option<_>>(10)?.zip(row.get(11)?),
        trails: row.get::<_, Option<Json<_>>>(12)?.map(|trails| trails.0).unwrap_or_default(),
    };
    Ok((key, link))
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
    /// Visits the `schema-join` links of each live entry in a group, or at or beneath one entry.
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
        let [from_first, from_second] = [[0, 1], [1, 0]].map(|[near, far]| format!(
            "SELECT entry_0, entry_1, far.entry_group, visible IS NOT NULL, claims LIKE '%\"rejected\":[[%'
             FROM scope CROSS JOIN links CROSS JOIN entries far
             WHERE entry_{near} = scope.key AND far.key = entry_{far} AND link_type = 'dataplex-types.global.schema-join'"
        ));
        let sql =
            format!("WITH RECURSIVE scope (key) AS ({scope}) {from_first} UNION ALL {from_second}");
        self.each(&sql, [owner], |row| {
            visit(JoinedPair {
                ends: [row.get(0)?, row.get(1)?],
                far_group: row.get(2)?,
                is_visible: row.get(3)?,
                may_have_rejections: row.get(4)?,
            });
            Ok(true)
        })
    }

    /// The first links after a cursor, each with its own.
    pub(crate) fn links_after(
        &self,
        of: LinksOf,
        after: i64,
        limit: u32,
    ) -> Result<Vec<(i64, LinkKey, Link)>> {
        let (sql, owner) = match of {
            LinksOf::Group(group) => ("SELECT links.*, links.rowid FROM links CROSS JOIN entries ON key = entry_0
                WHERE coalesce(name_group, entry_group) = ?1 AND links.rowid > ?2 ORDER BY links.rowid LIMIT ?3", group.0),
            LinksOf::Entry(entry) => ("SELECT *, rowid FROM links
                WHERE (entry_0 = ?1 OR entry_1 = ?1) AND +rowid > ?2 ORDER BY +rowid LIMIT ?3", entry.0),
        };
        self.all(sql, params![owner, after, limit], |row| {
            link(row).and_then(|(key, link)| Ok((row.get(14)?, key, link)))
        })
    }

    pub(crate) fn each_visible_link<E: From<Error>>(
        &self,
        mut visit: impl FnMut(LinkKey, Link) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each("SELECT * FROM links WHERE visible IS NOT NULL", [], |row| {
            let (key, link) = link(row).map_err(Error::from)?;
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
            "SELECT * FROM links WHERE name_group = ? AND name_id = ? OR digest = ?",
            params![group, id, digest],
            link,
        )
    }

    /// The links that have this entry at either end.
    pub(crate) fn links_of(&self, entry: Key) -> Result<Vec<(LinkKey, Link)>> {
        self.all("SELECT * FROM links WHERE entry_0 = ?1 OR entry_1 = ?1", [entry], link)
    }

    /// The links from one entry to another, of any type and on any column.
    pub(crate) fn links_between(&self, first: Key, second: Key) -> Result<Vec<(LinkKey, Link)>> {
        self.all("SELECT * FROM links WHERE entry_0 = ? AND entry_1 = ?", [first, second], link)
    }

    /// The link that a person gave this name.
    pub(crate) fn link_named(&self, group: GroupKey, id: &str) -> Result<Option<LinkKey>> {
        let found = self.first(
            "SELECT * FROM links WHERE name_group = ? AND name_id = ?",
            params![group, id],
            link,
        )?;
        Ok(found.map(|(key, _)| key))
    }

    /// The links that are kept in a group.
    pub(crate) fn links_in(&self, group: GroupKey) -> Result<Vec<LinkKey>> {
        let sql = "SELECT links.* FROM links CROSS JOIN entries ON key = entry_0 WHERE coalesce(name_group, entry_group) = ?";
        self.all(sql, [group], |row| Ok(link(row)?.0))
    }

    /// The other ends of a term's visible `definition` and `synonym` links.
    pub(crate) fn meanings(&self, term: Key) -> Result<Vec<Key>> {
        let sql = "SELECT entry_0 + entry_1 - ?1 FROM links WHERE (entry_0 = ?1 OR entry_1 = ?1) AND visible IS NOT NULL
                   AND link_type IN ('dataplex-types.global.definition', 'dataplex-types.global.synonym')";
        self.all(sql, [term], |row| row.get(0))
    }

    /// Visits each link of a group that is hidden in whole or in part, though both ends are live.
    pub(crate) fn each_link_problem(
        &self,
        group: GroupKey,
        mut visit: impl FnMut(TypeName, [EntryId; 2], String),
    ) -> Result<()> {
        let sql = "SELECT link_type, a.id, b.id, problem FROM links INDEXED BY links_with_problems
                   CROSS JOIN entries a ON a.key = entry_0 CROSS JOIN entries b ON b.key = entry_1
                   WHERE problem IS NOT NULL AND a.entry_group = ?";
        self.each(sql, [group], |row| {
            let (link_type, first, second, problem) =
                <(String, String, String, String)>::try_from(row)?;
            visit(link_type.into(), [first, second].map(EntryId::opaque), problem);
            Ok(true)
        })
    }

    pub(super) fn write_link(&self, key: &LinkKey, link: Option<&Link>, digest: u32) -> Result<()> {
        let [(entry_0, path_0), (entry_1, path_1)] = &key.ends;
        let (path_0, path_1, link_type) =
            (path_0.as_str(), path_1.as_str(), key.link_type.as_str());
        match link {
            None => self.execute(
                "DELETE FROM links WHERE entry_0 = ? AND path_0 = ? AND entry_1 = ? AND path_1 = ? AND link_type = ?",
                params![entry_0, path_0, entry_1, path_1, link_type],
            ),
            Some(link) => self.execute(
                "INSERT INTO links VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
                 ON CONFLICT DO UPDATE SET claims = ?6, visible = ?7, problem = ?8, update_time = ?10,
                   name_group = ?11, name_id = ?12, trails = ?13",
                params![
                    entry_0,
                    path_0,
                    entry_1,
                    path_1,
                    link_type,
                    Json(&link.claims),
                    link.visible.as_ref().map(Json),
                    link.problem,
                    Cell(link.create_time),
                    Cell(link.update_time),
                    link.name.as_ref().map(|(group, _)| group),
                    link.name.as_ref().map(|(_, id)| id),
                    link.trails.iter().any(|trail| !trail.is_empty()).then_some(Json(&link.trails)),
                    digest,
                ],
            ),
        }
        .map(drop)
    }
}
