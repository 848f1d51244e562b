//! Finding the table that a name in a statement means.

use foldhash::HashMap;

use crate::name::is_same_but_for_case;
use crate::{Dialect, TableName};

/// The names of a source's tables.
#[derive(Default)]
pub struct TableIndex(HashMap<String, Vec<(usize, Vec<String>)>>);

impl TableIndex {
    /// Adds a table under a number of the caller's, given the names down to it.
    pub fn add(&mut self, number: usize, path: Vec<String>) {
        if let Some(leaf) = path.last() {
            self.0.entry(leaf.to_lowercase()).or_default().push((number, path));
        }
    }

    /// The table that a name means within `scope`, unless that is none or may be several. The scope
    /// is the names down to the database or the schema that the statement runs in.
    pub fn find(&self, name: &TableName, scope: &[String], dialect: Dialect) -> Option<usize> {
        let namesakes = self.0.get(&name.leaf().to_lowercase())?;
        let name = name.parts();
        // PostgreSQL never looks in another database, and others do only when told to.
        let is_confined = dialect == Dialect::Postgres || name.len() == 1;
        let rank = |path: &[String]| {
            let parts = || name.iter().rev().zip(path.iter().rev());
            let is_near = scope.first().is_none_or(|top| path.first() == Some(top));
            let fits = parts().all(|(part, own)| is_same_but_for_case(part, own))
                && (is_near || !is_confined);
            let above = &path[..path.len() - 1];
            let is_usual = dialect == Dialect::Postgres
                && above.last().is_some_and(|schema| schema == "public");
            let is_exact = parts().all(|(part, own)| part == own);
            fits.then_some((is_exact, is_usual, above == scope, is_near))
        };
        let ranked = || namesakes.iter().filter_map(|(number, path)| Some((rank(path)?, *number)));
        let (best, number) = ranked().max()?;
        (ranked().filter(|(rank, _)| *rank == best).count() == 1).then_some(number)
    }
}
