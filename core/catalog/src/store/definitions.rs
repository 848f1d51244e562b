//! Custom groups and types, and what uses a type.

use std::collections::BTreeSet;

use tributary_model::{Claim, TypeKind, TypeName};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Store;
use super::cells::{Cell, Row, cells};
use crate::data::clock::now;
use crate::data::definition::{DatedDefinition, Defined};
use crate::data::key::Key;
use crate::error::{Error, Result};

fn dated(row: &Row<'_>) -> Result<DatedDefinition> {
    let defined = Defined { origin: row.json(1)?, definition: row.json(2)? };
    Ok(DatedDefinition { defined, times: Some([row.get(3)?, row.get(4)?]) })
}

impl Store {
    /// Equal digests mean equal definitions, even across a rollback.
    pub(crate) fn definitions_digest(&self) -> Result<i64> {
        self.counter("definitions")
    }

    /// Gives the digest a value that it has never had.
    pub(super) fn change_digest(&self, change: &str) -> Result<()> {
        let digest =
            xxh3_64_with_seed(change.as_bytes(), self.definitions_digest()?.cast_unsigned());
        self.execute("UPDATE counters SET value = ?1 WHERE name = 'definitions'", &cells![digest])
    }

    /// In the order of their names.
    pub(crate) fn definitions(&self) -> Result<Vec<Defined>> {
        Ok(self.dated_definitions()?.into_iter().map(|one| one.defined).collect())
    }

    pub(crate) fn dated_definitions(&self) -> Result<Vec<DatedDefinition>> {
        self.all("SELECT * FROM definitions ORDER BY name", &[], dated)
    }

    pub(crate) fn definition(&self, name: &str) -> Result<Option<DatedDefinition>> {
        self.first("SELECT * FROM definitions WHERE name = ?1", &cells![name], dated)
    }

    /// `None` deletes it, with its policy.
    pub(crate) fn write_definition(&self, name: &str, defined: Option<&Defined>) -> Result<()> {
        match defined {
            Some(Defined { definition, origin }) => self.execute(
                "INSERT INTO definitions VALUES (?1, ?2, ?3, ?4, ?4)
                 ON CONFLICT (name) DO UPDATE SET origin = ?2, definition = ?3, update_time = ?4",
                &cells![name, Cell::json(origin), Cell::json(definition), now()],
            ),
            None => self.drop_policy(name).and_then(|()| {
                self.execute("DELETE FROM definitions WHERE name = ?1", &cells![name])
            }),
        }?;
        self.change_digest(&format!("{name} {defined:?}"))
    }

    /// The entries that use any of these types, themselves or as the first end of a link.
    pub(crate) fn users_of(&self, kind: TypeKind, names: &[&TypeName]) -> Result<Vec<Key>> {
        let sql = match kind {
            _ if names.is_empty() => return Ok(Vec::new()),
            TypeKind::Entry => "SELECT key FROM entries WHERE entry_type IN ?1 AND state <> 2",
            TypeKind::Link => "SELECT DISTINCT entry_0 FROM links WHERE link_type IN ?1",
            TypeKind::Aspect => "SELECT DISTINCT entry FROM layers WHERE aspect_type IN ?1",
        };
        let mut users =
            BTreeSet::from_iter(self.values(sql, &[Cell::list(names.iter().copied())])?);
        if kind == TypeKind::Aspect {
            let sql = "SELECT entry_0, claims FROM links WHERE link_type <> 'dataplex-types.global.schema-join'";
            self.stream(sql, &[], |row| {
                let uses =
                    |claim: &Claim| names.iter().any(|name| claim.aspects.contains_key(name));
                users.extend(
                    row.json::<Vec<Claim>>(1)?.iter().any(uses).then_some(row.get::<Key>(0)?),
                );
                Ok::<_, Error>(true)
            })?;
        }
        Ok(users.into_iter().collect())
    }
}
