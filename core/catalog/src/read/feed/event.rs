//! A change as other programs get it: Dataplex's feed message, and more. It holds no aspect's data.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_model::{
    ChangeKind, ColumnChange, ColumnPath, EntryReference, GroupName, Time, TypeKind,
};

use crate::data::change::{Change, Detail, Resource};

/// The most that an event's lists of columns may take together, so that every event fits in a
/// message.
const COLUMN_BYTES: usize = 256 << 10;

/// What a [`ChangeEvent`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    /// An entry, with its aspects.
    Entry,
    /// A link.
    EntryLink,
    /// A group, or a source.
    EntryGroup,
}

impl Subject {
    pub(super) fn of(resource: Resource) -> Option<Self> {
        match resource {
            Resource::Entry => Some(Self::Entry),
            Resource::EntryLink => Some(Self::EntryLink),
            Resource::EntryGroup => Some(Self::EntryGroup),
            _ => None,
        }
    }
}

/// One committed change to an entry, a link or a group.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeEvent {
    /// Its place in the order of commits.
    pub sequence: i64,
    /// When it was made.
    #[schemars(with = "Time")]
    pub time: Timestamp,
    /// What became of its subject.
    pub change_type: ChangeKind,
    /// What kind of thing that is.
    pub resource: Subject,
    /// Who made it: `source:NAME`, `user:NAME`, `insights:NAME`, `retention` or `upgrade`.
    pub actor: String,
    /// The run that made it.
    pub run: Option<i64>,
    /// The group, or the one that the entry or the link is in.
    pub entry_group: GroupName,
    /// The entry's full name at the time.
    pub entry_name: Option<String>,
    /// The entry's type.
    pub entry_type: Option<String>,
    /// The name by which other systems know the entry.
    pub fully_qualified_name: Option<String>,
    /// The link's full name at the time.
    pub entry_link_name: Option<String>,
    /// The link's type.
    pub entry_link_type: Option<String>,
    /// The link's ends.
    pub entry_references: Option<[EntryReference; 2]>,
    /// The name that it had before a rename.
    pub previous_name: Option<String>,
    /// The name that it has after a rename.
    pub new_name: Option<String>,
    /// The types of the aspects that came.
    pub created_aspects: Vec<String>,
    /// The types of those that changed.
    pub updated_aspects: Vec<String>,
    /// The types of those that went.
    pub deleted_aspects: Vec<String>,
    /// The columns that an entry gained.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_columns: Vec<ChangedColumn>,
    /// Those that it lost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_columns: Vec<ChangedColumn>,
    /// Those whose type changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retyped_columns: Vec<ChangedColumn>,
    /// Those that changed in another way, such as their nullability or their default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub updated_columns: Vec<ChangedColumn>,
    /// How many more belong in those lists, and did not fit.
    pub omitted_columns: Option<usize>,
}

/// A column that came, went or changed.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedColumn {
    /// Its path.
    pub name: ColumnPath,
    /// Its latest type.
    pub data_type: String,
    /// The type that a retyped one had.
    pub previous_data_type: Option<String>,
    /// The path that an added one had before a rename. That path is among the removed columns.
    pub previous_name: Option<ColumnPath>,
    /// What changed besides the type: `mode`, `defaultValue`, `description` or `annotations`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

impl ChangeEvent {
    pub(super) fn of(Change { sequence, time, actor, run, detail }: Change) -> Option<Self> {
        let resource = Subject::of(detail.resource)?;
        let aspects = |change| {
            let types = detail.touched_aspects().filter(|(_, how)| *how == change);
            let names: BTreeSet<_> = types.map(|(name, _)| name).collect();
            names.into_iter().map(|name| name.resource(TypeKind::Aspect)).collect()
        };
        let [created_aspects, updated_aspects, deleted_aspects] =
            [ChangeKind::Create, ChangeKind::Update, ChangeKind::Delete].map(aspects);
        let Detail { name, type_name, .. } = detail;
        let named = |subject| (resource == subject).then(|| name.clone());
        let typed = |subject, kind| {
            type_name.as_ref().filter(|_| resource == subject).map(|name| name.resource(kind))
        };
        let mut event = Self {
            sequence,
            time,
            change_type: detail.change,
            resource,
            actor,
            run,
            entry_group: group_in(&name)?,
            entry_name: named(Subject::Entry),
            entry_type: typed(Subject::Entry, TypeKind::Entry),
            fully_qualified_name: (resource == Subject::Entry)
                .then_some(detail.fully_qualified_name),
            entry_link_name: named(Subject::EntryLink),
            entry_link_type: typed(Subject::EntryLink, TypeKind::Link),
            entry_references: detail.entry_references,
            previous_name: detail.previous_name,
            new_name: detail.new_name,
            created_aspects,
            updated_aspects,
            deleted_aspects,
            added_columns: Vec::new(),
            removed_columns: Vec::new(),
            retyped_columns: Vec::new(),
            updated_columns: Vec::new(),
            omitted_columns: None,
        };
        event.list_columns(detail.diff.columns);
        Some(event)
    }

    /// The full name of what changed.
    pub fn name(&self) -> String {
        let own = self.entry_name.as_ref().or(self.entry_link_name.as_ref());
        own.cloned().unwrap_or_else(|| self.entry_group.to_string())
    }

    /// The resource name of its type. A group has none.
    pub fn type_name(&self) -> Option<&str> {
        self.entry_type.as_deref().or(self.entry_link_type.as_deref())
    }

    fn list_columns(&mut self, columns: Vec<ColumnChange>) {
        let mut bytes = 0;
        for ColumnChange { column: name, change, data_type, previous_name, fields } in columns {
            let retyping = fields.iter().find(|field| field.field == "dataType");
            let previous_data_type = retyping.and_then(|field| field.from.as_str()).map(Into::into);
            let list = match change {
                ChangeKind::Create => &mut self.added_columns,
                ChangeKind::Delete => &mut self.removed_columns,
                ChangeKind::Update if retyping.is_some() => &mut self.retyped_columns,
                ChangeKind::Update => &mut self.updated_columns,
            };
            let mut changed: Vec<_> = fields.into_iter().map(|field| field.field).collect();
            changed.retain(|field| !matches!(field.as_str(), "dataType" | "metadataType"));
            let column =
                ChangedColumn { name, data_type, previous_data_type, previous_name, changed };
            bytes += serde_json::to_vec(&column).map_or(0, |json| json.len());
            if bytes <= COLUMN_BYTES {
                list.push(column);
            } else {
                *self.omitted_columns.get_or_insert(0) += 1;
            }
        }
    }
}

/// The group that a full name is of, or is in.
pub(super) fn group_in(name: &str) -> Option<GroupName> {
    name[..name.match_indices('/').nth(5).map_or(name.len(), |(at, _)| at)].parse().ok()
}
