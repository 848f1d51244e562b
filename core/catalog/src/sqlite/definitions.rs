//! Custom groups and types, and what uses a type.

use rusqlite::params;
use tributary_model::{Definition, TypeKind, TypeName};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Store;
use super::cells::Json;
use crate::define::Defined;
use crate::error::Result;
use crate::record::Key;

impl Store {
    /// Equal digests mean equal definitions, even across a rollback.
    pub(crate) fn definitions_digest(&self) -> Result<i64> {
        Ok(self.first("SELECT digest FROM definitions_digest", [], |row| row.get(0))?.unwrap_or(0))
    }

    /// In the order of their names.
    pub(crate) fn definitions(&self) -> Result<Vec<Defined>> {
        self.all("SELECT definition, origin FROM definitions ORDER BY name", [], |row| {
            Ok(Defined {
                definition: row.get::<_, Json<Definition>>(0)?.0,
                origin: row.get::<_, Json<_>>(1)?.0,
            })
        })
    }

    /// `None` deletes it.
    pub(crate) fn write_definition(&self, name: &str, defined: Option<&Defined>) -> Result<()> {
        match defined {
            Some(Defined { definition, origin }) => self.execute(
                "REPLACE INTO definitions VALUES (?, ?, ?)",
                params![name, Json(origin), Json(definition)],
            ),
            None => self.execute("DELETE FROM definitions WHERE name = ?", [name]),
        }?;
        let change = format!("{name} {defined:?}");
        let digest =
            xxh3_64_with_seed(change.as_bytes(), self.definitions_digest()?.cast_unsigned());
        self.execute("UPDATE definitions_digest SET digest = ?", [digest.cast_signed()]).map(drop)
    }

    /// The entries that use any of these types, themselves or as the first end of a link.
    pub(crate) fn users_of(&self, kind: TypeKind, names: &[&TypeName]) -> Result<Vec<Key>> {
        let sql = match kind {
            _ if names.is_empty() => return Ok(Vec::new()),
            TypeKind::Entry => "SELECT key FROM entries WHERE entry_type IN (SELECT value FROM json_each(?1)) AND state <> 2",
            TypeKind::Link => "SELECT DISTINCT entry_0 FROM links WHERE link_type IN (SELECT value FROM json_each(?1))",
            TypeKind::Aspect => {
                "SELECT entry FROM layers WHERE aspect_type IN (SELECT value FROM json_each(?1))
                 UNION SELECT entry_0 FROM links WHERE link_type <> 'dataplex-types.global.schema-join'
                   AND EXISTS (SELECT 1 FROM json_tree(claims) WHERE key IN (SELECT value FROM json_each(?1)))"
            }
        };
        self.all(sql, [Json(names)], |row| row.get(0))
    }
}
