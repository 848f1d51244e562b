//! Documents, by their resource names.

use jiff::Timestamp;

use super::Store;
use super::cells::cells;
use crate::data::clock::now;
use crate::error::Result;

impl Store {
    pub(crate) fn document(&self, name: &str) -> Result<Option<String>> {
        let sql = "SELECT data FROM documents WHERE name = ?1 AND coalesce(expire_time > ?2, true)";
        self.value(sql, &cells![name, now()])
    }

    /// Those of a collection whose names start with `prefix`.
    pub(crate) fn documents(&self, collection: &str, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT data FROM documents WHERE collection = ?1 AND name >= ?2 AND name < ?3
                   AND coalesce(expire_time > ?4, true) ORDER BY name";
        self.values(sql, &cells![collection, prefix, format!("{prefix}{}", char::MAX), now()])
    }

    /// Each document of a collection, after its name.
    pub(crate) fn named_documents(&self, collection: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT name, data FROM documents WHERE collection = ?1
                   AND coalesce(expire_time > ?2, true) ORDER BY name";
        self.all(sql, &cells![collection, now()], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn put_document(
        &self,
        name: &str,
        expires: Option<Timestamp>,
        data: &str,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO documents VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) DO UPDATE SET collection = ?2, expire_time = ?3, data = ?4",
            &cells![name, name.rsplit('/').nth(1).unwrap_or_default(), expires, data],
        )
    }

    /// With those beneath it, and its policy.
    pub(crate) fn delete_document(&self, name: &str) -> Result<()> {
        let sql = "DELETE FROM documents WHERE name = ?1 OR name > ?1 || '/' AND name < ?1 || '0'";
        self.execute(sql, &cells![name])?;
        self.drop_policy(name)
    }

    pub(crate) fn expired_documents(&self, limit: u32) -> Result<Vec<String>> {
        self.values(
            "SELECT name FROM documents WHERE expire_time <= ?1 LIMIT ?2",
            &cells![now(), limit],
        )
    }
}
