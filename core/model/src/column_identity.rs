//! Telling a renamed column from a new one, by the ids that a source gives its columns.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ColumnPath, Field, Schema};

/// The annotation that holds a field's stable id. An id need only differ from its siblings' ids.
pub const FIELD_ID: &str = "fieldId";

/// A column's old and new path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ColumnRename {
    /// The old path.
    pub from: ColumnPath,
    /// The new path.
    pub to: ColumnPath,
}

/// One level of a field's identity: its id or, if it has none, its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level<'a> {
    Id(&'a str),
    Name(&'a str),
}

/// The path of the field with each identity, or `None` if several fields share that identity.
type Identities<'a> = BTreeMap<Vec<Level<'a>>, Option<ColumnPath>>;

fn identify<'a>(
    fields: &'a [Field<'_>],
    parent_path: &ColumnPath,
    parent_identity: &[Level<'a>],
    all: &mut Identities<'a>,
) {
    for field in fields {
        let id = field.annotations.get(FIELD_ID);
        let level = id.map_or(Level::Name(&field.name), |id| Level::Id(id));
        let identity = [parent_identity, &[level]].concat();
        let path = parent_path.child(&field.name);
        identify(&field.fields, &path, &identity, all);
        all.entry(identity).and_modify(|shared| *shared = None).or_insert(Some(path));
    }
}

impl Schema<'_> {
    /// The columns that have another path here than in an earlier schema of the same table.
    /// Another column may have taken the old path.
    pub fn renames_since(&self, earlier: &Schema<'_>) -> Vec<ColumnRename> {
        let now = self.identities();
        let rename = |(identity, from): (_, Option<ColumnPath>)| {
            Some(ColumnRename { from: from?, to: now.get(&identity)?.clone()? })
        };
        let matched = earlier.identities().into_iter().filter_map(rename);
        matched.filter(|rename| rename.from != rename.to).collect()
    }

    fn identities(&self) -> Identities<'_> {
        let mut all = Identities::new();
        identify(self.fields.as_deref().unwrap_or_default(), &ColumnPath::default(), &[], &mut all);
        all
    }
}
