//! What a store keeps of groups and entries.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tributary_model::{
    AspectData, AspectKey, AspectSource, ColumnRename, Columns, EntryId, EntrySource, Fingerprint,
    GroupName, JobName, Layer, ObservedJob, Owner, Relation, Schema, TypeName, Types, Writer,
};

use super::key::{GroupKey, Key};
use super::trail::Trail;

/// Whether readers see an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Live,
    /// Gone from its source. It keeps its layers, in case its name returns.
    Removed,
    /// Only a name: a link or a child refers to it, but no such entry has been written.
    Awaited,
}

/// An entry without its aspects.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Head {
    pub(crate) key: Key,
    pub(crate) group: GroupKey,
    pub(crate) id: EntryId,
    pub(crate) state: State,
    pub(crate) parent: Option<Key>,
    /// The entry that this removed one was renamed to.
    pub(crate) successor: Option<Key>,
    pub(crate) entry_type: TypeName,
    pub(crate) stable_id: Option<String>,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) fully_qualified_name: String,
    pub(crate) source: EntrySource,
    /// Derived from the schema, so that checking a link need not parse one.
    pub(crate) columns: Columns,
    /// Derived from the `addresses` aspect, so that naming the sides of a join need not load that.
    pub(crate) relation: Relation,
    /// Whether a configuration declares it, which makes its own fields read-only elsewhere.
    pub(crate) declared: bool,
    pub(crate) create_time: Timestamp,
    pub(crate) update_time: Timestamp,
}

impl Head {
    pub(crate) fn awaited(key: Key, group: GroupKey, id: EntryId, now: Timestamp) -> Self {
        Self {
            key,
            group,
            id,
            state: State::Awaited,
            parent: None,
            successor: None,
            entry_type: "".into(),
            stable_id: None,
            fingerprint: Fingerprint::default(),
            fully_qualified_name: String::new(),
            source: EntrySource::default(),
            columns: Columns::default(),
            relation: Relation::Own,
            declared: false,
            create_time: now,
            update_time: now,
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub(crate) fn owner<'a>(&'a self, types: &'a Types, group: &'a GroupName) -> Owner<'a> {
        Owner { types, group, entry_type: &self.entry_type, columns: &self.columns }
    }
}

/// One writer's value of one aspect, with the renames that it has followed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredLayer {
    pub(crate) layer: Layer,
    pub(crate) trail: Trail,
    pub(crate) aspect_source: Option<Box<AspectSource>>,
}

impl StoredLayer {
    pub(crate) fn new(key: AspectKey, writer: Writer, data: AspectData) -> Self {
        Self { layer: Layer::new(key, writer, data), trail: Trail::default(), aspect_source: None }
    }

    pub(crate) fn is_personal(&self) -> bool {
        self.layer.writer == Writer::Person
    }

    /// Whether a person's removal of the aspect takes this value.
    pub(crate) fn is_removable(&self) -> bool {
        self.is_personal()
            || self.layer.writer == Writer::Insights && self.layer.key.is_shared_with_insights()
    }
}

/// An entry with every writer's values.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Record {
    pub(crate) head: Head,
    /// Sorted by key, then writer.
    pub(crate) layers: Vec<StoredLayer>,
}

impl Record {
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Layer> + Clone {
        self.layers.iter().map(|stored| &stored.layer)
    }

    /// The data of its `schema` aspect.
    pub(crate) fn schema(&self) -> Option<&AspectData> {
        self.layers().find(|layer| layer.key.is_schema()).map(|layer| &layer.data)
    }

    /// The job that it holds, if it is a live one that events have described.
    pub(crate) fn job(&self) -> Option<ObservedJob> {
        let has_graph = self.layers().any(|layer| layer.key.aspect_type.is("job-lineage"));
        let name = JobName::of_id(&self.head.id).filter(|_| has_graph && self.head.is_live())?;
        Some(ObservedJob::stored(name, self.head.source.clone(), self.layers()))
    }

    /// What SQL calls it, by its `addresses` aspect.
    pub(crate) fn relation(&self) -> Relation {
        let addresses = self.layers().find(|layer| layer.key.aspect_type.is("addresses"));
        Relation::of(addresses.map(|layer| &layer.data))
    }

    /// The columns that have other paths here than in an earlier state of this entry, or of the one
    /// that it was renamed from. A table that was made anew has new columns, whatever their ids.
    pub(crate) fn columns_renamed_since(&self, earlier: &Self) -> Vec<ColumnRename> {
        let (Some(before), Some(now)) = (earlier.schema(), self.schema()) else {
            return Vec::new();
        };
        if before == now || earlier.head.stable_id != self.head.stable_id {
            return Vec::new();
        }
        let [before, now] = [before, now].map(|data| data.read::<Schema<'_>>().unwrap_or_default());
        now.renames_since(&before)
    }

    /// The visible aspects, less the volatile ones. The change log and the search index cover only
    /// these.
    pub(crate) fn logged_aspects(&self, owner: &Owner<'_>) -> BTreeMap<AspectKey, AspectData> {
        owner
            .visible(self.layers().filter(|layer| !owner.types.is_volatile(&layer.key.aspect_type)))
    }
}

/// An entry group.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) key: GroupKey,
    pub(crate) name: GroupName,
    /// A digest of the source's settings when its connector last saved state.
    pub(crate) basis: Option<String>,
}

impl Head {
    /// Its display name, unless its id says as much.
    pub(crate) fn distinct_display_name(&self) -> Option<String> {
        let name = &self.source.display_name;
        (!name.is_empty() && *name != self.id.leaf()).then(|| name.clone())
    }
}
