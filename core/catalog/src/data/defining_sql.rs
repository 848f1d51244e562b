//! The SQL that defines views and models, on its way to becoming lineage.

use std::collections::BTreeSet;

use tributary_model::{Address, EntryId, EntrySource, LineageClaim, Relation};

/// A live table that SQL may name.
#[derive(Debug, Clone)]
pub struct SqlTable {
    /// Its number in the catalog.
    pub number: usize,
    /// Its entry.
    pub id: EntryId,
    /// What SQL calls it.
    pub relation: Relation,
}

/// The digest of a table's name, of which only the last two parts count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameDigest(pub(crate) i64);

impl NameDigest {
    /// That of a name with its schema, or of a name that has none.
    pub fn of(names: &[String]) -> Self {
        Self(Address::digest_of_names(names))
    }

    /// That of the same name without its schema.
    pub fn of_leaf(names: &[String]) -> Self {
        Self::of(&names[names.len().saturating_sub(1)..])
    }
}

impl SqlTable {
    /// The names down to it.
    pub fn names(&self) -> Vec<String> {
        match &self.relation {
            Relation::Other(names) => names.clone(),
            _ if !self.id.as_str().contains('/') => vec![self.id.leaf()],
            Relation::Own | Relation::Nameless => {
                self.id.names().into_iter().map(Into::into).collect()
            }
        }
    }
}

/// An entry whose lineage has yet to be worked out.
pub struct StaleSql {
    /// The entry.
    pub table: SqlTable,
    /// Its own fields, which name its system.
    pub source: EntrySource,
    /// Its SQL and the name of the dialect, unless it no longer has any.
    pub definition: Option<(String, String)>,
    /// The tables that its source says it depends on.
    pub declared: Vec<SqlTable>,
}

/// What was worked out from one entry's SQL.
pub struct TracedSql {
    /// The entry.
    pub table: SqlTable,
    /// What it is made from.
    pub inputs: Vec<(EntryId, LineageClaim)>,
    /// It becomes stale again when a table of one of these names changes, appears or goes.
    pub names: BTreeSet<NameDigest>,
    /// Why its SQL could not be followed in full.
    pub gaps: Option<String>,
}
