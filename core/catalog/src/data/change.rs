//! The change log's events.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_model::{ChangeKind, Diff, EntryReference, TypeName};

use super::key::{GroupKey, Key};

/// One change to what readers see.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// Its place in the log, which is the order of commits.
    pub sequence: i64,
    /// When it was made.
    pub time: Timestamp,
    /// Who made it: `source:NAME`, `user:NAME`, `retention`, `upgrade`, or `insights:NAME` for whoever had them published.
    pub actor: String,
    /// The run that made it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<i64>,
    /// What changed, and how.
    #[serde(flatten)]
    pub detail: Detail,
}

impl Change {
    /// Whether one run, or one write of a person's, made both.
    pub fn is_of_same_write(&self, other: &Self) -> bool {
        (&self.actor, self.run) == (&other.actor, other.run)
            && (self.run.is_some() || self.time == other.time)
    }
}

/// The kinds of thing that change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Resource {
    /// An entry, with its aspects.
    Entry,
    /// A link.
    EntryLink,
    /// An entry group.
    EntryGroup,
    /// An aspect type.
    AspectType,
    /// An entry type.
    EntryType,
    /// A link type.
    EntryLinkType,
    /// The policy of the resource that is named.
    IamPolicy,
    /// A scan.
    DataScan,
    /// A feed.
    MetadataFeed,
}

/// What a [`Change`] did. A rename is a deletion and a creation that name each other.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    /// What became of it.
    pub change: ChangeKind,
    /// What kind of thing it is.
    pub resource: Resource,
    /// Its full name at the time.
    pub name: String,
    /// Its entry type or link type.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_name: Option<TypeName>,
    /// The name by which other systems know an entry.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub fully_qualified_name: String,
    /// What people called an entry that was deleted, unless its id says as much.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// The types of the aspects that it came with, or went with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aspect_types: Vec<TypeName>,
    /// The name that it had before a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_name: Option<String>,
    /// The name that it has after a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_name: Option<String>,
    /// A link's ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry_references: Option<[EntryReference; 2]>,
    /// What differs. A plain creation or deletion has none.
    #[serde(default, skip_serializing_if = "Diff::is_empty")]
    pub diff: Diff,
}

impl Detail {
    /// A change with no details but its kind and its subject's name.
    pub fn new(change: ChangeKind, resource: Resource, name: String) -> Self {
        Self {
            change,
            resource,
            name,
            type_name: None,
            fully_qualified_name: String::new(),
            display_name: None,
            aspect_types: Vec::new(),
            previous_name: None,
            new_name: None,
            entry_references: None,
            diff: Diff::default(),
        }
    }

    /// The type of each aspect that was created, updated or deleted. After a rename, all of the
    /// entry's aspects count as created under the new name.
    pub(crate) fn touched_aspects(&self) -> impl Iterator<Item = (&TypeName, ChangeKind)> {
        let changed = self.diff.aspects.iter().filter(|_| self.change == ChangeKind::Update);
        let whole = self.aspect_types.iter().map(|name| (name, self.change));
        whole.chain(changed.map(|aspect| (&aspect.key.aspect_type, aspect.change)))
    }
}

/// An event to append, with the keys that it is found by.
pub(crate) struct Event {
    /// A type has none.
    pub(crate) group: Option<GroupKey>,
    pub(crate) entry: Option<Key>,
    /// A link's other end, or the entry that a created one was renamed from.
    pub(crate) other_entry: Option<Key>,
    pub(crate) detail: Detail,
}
