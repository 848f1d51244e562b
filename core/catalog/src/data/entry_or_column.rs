//! The name of an entry, or of one of its columns.

use serde::Serialize;
use tributary_model::{ColumnPath, EntryName};

/// An entry, or one of its columns.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema)]
pub struct EntryOrColumn {
    /// The entry.
    pub entry: EntryName,
    /// The column, or the empty path for the entry itself.
    #[serde(default, skip_serializing_if = "ColumnPath::is_entry")]
    pub column: ColumnPath,
}

impl std::fmt::Display for EntryOrColumn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.entry.with_column(&self.column))
    }
}
