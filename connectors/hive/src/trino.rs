//! The views and materialized views of Trino and Presto.
//!
//! Their stored comment and their one column, `dummy`, are placeholders. The real definition is JSON,
//! in base64, inside a SQL comment that stands for the view's text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use crate::metastore::{Column, Table};

const VIEW: &str = "Presto View";
const MATERIALIZED_VIEW: &str = "Presto Materialized View";

pub(crate) struct TrinoView {
    pub(crate) sql: String,
    pub(crate) comment: String,
    /// With Trino's types. Presto's materialized views have none here, and store real ones.
    pub(crate) columns: Option<Vec<Column>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Definition {
    original_sql: String,
    comment: Option<String>,
    columns: Option<Vec<DefinedColumn>>,
}

#[derive(Deserialize)]
struct DefinedColumn {
    name: String,
    r#type: String,
    comment: Option<String>,
}

/// What follows the marker in the view's text, if it has that marker.
fn after_marker<'a>(table: &'a Table, marker: &str) -> Option<&'a str> {
    table.original_text.trim().strip_prefix("/* ")?.strip_prefix(marker)?.strip_prefix(':')
}

impl TrinoView {
    /// `None` for a table, or a view of another engine.
    pub(crate) fn of(table: &Table) -> Option<Result<Self, String>> {
        let encoded =
            after_marker(table, VIEW).or_else(|| after_marker(table, MATERIALIZED_VIEW))?;
        let view = Self::decode(table, encoded.trim_end_matches("*/").trim());
        Some(view.map_err(|why| format!("Trino's definition of the view is damaged: {why}")))
    }

    pub(crate) fn is_materialized(table: &Table) -> bool {
        after_marker(table, MATERIALIZED_VIEW).is_some()
    }

    fn decode(table: &Table, encoded: &str) -> Result<Self, String> {
        let json = BASE64_STANDARD.decode(encoded).map_err(|error| error.to_string())?;
        let definition: Definition =
            serde_json::from_slice(&json).map_err(|error| error.to_string())?;
        let stored_comment = match table.parameter("comment") {
            VIEW | MATERIALIZED_VIEW => "",
            comment => comment,
        };
        let column = |column: DefinedColumn| Column {
            name: column.name,
            data_type: column.r#type,
            comment: column.comment.unwrap_or_default(),
        };
        Ok(Self {
            sql: definition.original_sql,
            comment: definition.comment.unwrap_or_else(|| stored_comment.into()),
            columns: definition.columns.map(|all| all.into_iter().map(column).collect()),
        })
    }
}
