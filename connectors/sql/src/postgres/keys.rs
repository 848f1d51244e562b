//! PostgreSQL's unique keys and foreign keys, with what the server promises of each.

use tributary_sdk::Id;
use tributary_sdk::aspects::Schema;
use tributary_sdk::sql::Row;

use super::columns::{Column, names};
use crate::relation::{self, ForeignKeyColumn, KeyColumn};

/// A row of `KEYS`.
pub(super) struct Key {
    columns: Vec<KeyColumn>,
    /// Whether its last column is a range that is declared `WITHOUT OVERLAPS`.
    has_period: bool,
}

impl Key {
    /// The columns after the key's own are those of an INCLUDE clause.
    pub(super) fn read(row: Row<'_>, columns: &[Column]) -> Self {
        let part = |column| KeyColumn { key: row.text(1).into(), primary: row.flag(2), column };
        let own = names(row.text(3), columns).take(row.text(4).parse().unwrap_or_default());
        Self { columns: own.map(part).collect(), has_period: row.flag(5) }
    }
}

/// The period of a key is annotated with the key's other columns. A join on them all matches it by overlap.
pub(super) fn add_keys(schema: &mut Schema, keys: Vec<Key>) {
    for key in keys.iter().filter(|key| key.has_period) {
        let mut others: Vec<_> = key.columns.iter().flat_map(|part| part.column.clone()).collect();
        let period = others.pop().unwrap_or_default();
        if let Some(field) = schema.fields.iter_mut().find(|field| field.name == period) {
            field.annotate("withoutOverlaps", serde_json::Value::from(others).to_string());
        }
    }
    let columns: Vec<_> = keys.into_iter().flat_map(|key| key.columns).collect();
    relation::add_keys(schema, &columns);
}

/// Reads a row of `FOREIGN_KEYS`.
pub(super) fn foreign_key_column(row: Row<'_>, target: Id) -> ForeignKeyColumn {
    let (from, to) = (row.text(5), row.text(6));
    let mut notes = Vec::new();
    if row.flag(7) {
        notes.push(format!(
            "The periods {from} and {to} are matched by overlap (&&), not by equality."
        ));
    }
    if !row.flag(8) {
        notes
            .push("The server has not checked it on all rows, so some may refer to no row.".into());
    }
    ForeignKeyColumn {
        key: row.text(1).into(),
        name: row.text(2).into(),
        target,
        pair: (from.into(), to.into()),
        notes,
    }
}
