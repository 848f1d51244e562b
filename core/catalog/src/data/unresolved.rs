//! A link by address that does not show.

use serde::{Deserialize, Serialize};
use tributary_model::{AddressLink, ColumnPath, EntryName};

/// A link whose address does not mean exactly one live entry, or that breaks a rule of its type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct UnresolvedLink {
    /// The dotted name of the entry that declares it, without its source.
    pub entry: String,
    /// That entry's column, if the link is on one.
    #[serde(default, skip_serializing_if = "ColumnPath::is_entry")]
    #[schemars(with = "String")]
    pub column: ColumnPath,
    /// The id of its type.
    #[serde(rename = "type")]
    pub link_type: String,
    /// The address of its target.
    pub address: String,
    /// Why it does not show.
    pub reason: String,
    /// The change to the configuration that would settle it, if one would.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl UnresolvedLink {
    /// With a reason that says nothing of other entries.
    pub(crate) fn new(entry: &EntryName, link: &AddressLink) -> Self {
        Self {
            entry: entry.id.dotted(),
            column: link.column.clone(),
            link_type: link.link_type.id().into(),
            address: link.target.to_string(),
            reason: "it leads to no entry that you may read".into(),
            fix: None,
        }
    }
}
