//! From an edited draft to a write set: rows, events and search documents, for what changed only.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde_json::{Value, json};
use tributary_model::{
    AspectData, AspectKey, ChangeKind, ColumnPath, Derived, Diff, EntryId, LinkAspects, LinkEnd,
    Types, Writer,
};

use super::{Draft, Edit, Outcome};
use crate::change::{Author, Detail, Event, Resource};
use crate::read::{link_name, references};
use crate::record::{Head, Key, Link, LinkKey, Record, StoredLayer};
use crate::run::LinkCounts;
use crate::search::Document;

/// All that one draft changes. It commits together.
pub(crate) struct WriteSet {
    pub(crate) author: Author,
    pub(crate) time: Timestamp,
    pub(crate) entries: Vec<EntryWrite>,
    /// `None` deletes the link.
    pub(crate) links: Vec<(LinkKey, Option<Link>)>,
    pub(crate) events: Vec<Event>,
}

pub(crate) struct EntryWrite {
    pub(crate) head: Head,
    pub(crate) was_live: bool,
    /// Whether what a connector saved about it, such as an ETag, no longer describes what is stored.
    pub(crate) outdates_state: bool,
    pub(crate) put_layers: Vec<StoredLayer>,
    pub(crate) dropped_layers: Vec<(AspectKey, Writer)>,
    /// Its new search document, if it needs one.
    pub(crate) document: Option<Document>,
}

/// What a draft did, for its report.
#[derive(Default)]
pub(crate) struct Finished {
    outcomes: HashMap<Key, Outcome>,
    pub(crate) links: LinkCounts,
    pub(crate) stranded: Vec<EntryId>,
}

impl Finished {
    pub(crate) fn outcome(&self, key: Key) -> Outcome {
        self.outcomes.get(&key).cloned().unwrap_or(Outcome::Unchanged)
    }
}

impl Draft<'_> {
    pub(super) fn finish(mut self) -> (WriteSet, Finished) {
        let mut writes = WriteSet {
            author: self.author.clone(),
            time: self.now,
            entries: Vec::new(),
            links: Vec::new(),
            events: Vec::new(),
        };
        let mut finished = Finished::default();
        let old_entries = self
            .renamed_from
            .values()
            .filter_map(|old| self.entries.get(old))
            .map(|edit| &edit.after);
        finished.stranded = old_entries
            .filter(|old| old.layers.iter().any(StoredLayer::is_personal))
            .map(|old| old.head.id.clone())
            .collect();
        finished.outcomes.extend(self.redeclared.iter().map(|key| (*key, Outcome::Updated)));
        for (key, edit) in std::mem::take(&mut self.links) {
            self.finish_link(key, edit, &mut writes, &mut finished.links);
        }
        for edit in self.entries.values_mut() {
            edit.after.layers.sort_by(|a, b| slot(a).cmp(&slot(b)));
        }
        let mut events: HashMap<Key, Event> = self
            .entries
            .iter()
            .filter_map(|(key, edit)| Some((*key, self.entry_event(edit)?)))
            .collect();
        for (key, edit) in self.entries {
            let event = events.remove(&key);
            writes.entries.extend(entry_write(
                self.types,
                edit,
                event.is_some().then_some(self.now),
            ));
            if let Some(event) = event {
                let outcome = match event.detail.change {
                    ChangeKind::Create => Outcome::Created,
                    ChangeKind::Update => Outcome::Updated,
                    ChangeKind::Delete => Outcome::Removed,
                };
                finished.outcomes.insert(key, outcome);
                writes.events.push(event);
            }
        }
        // In this order, a reader of the log never meets a link without its ends.
        writes.events.sort_by_key(|event| match (event.detail.change, event.detail.resource) {
            (ChangeKind::Delete, Resource::EntryLink) => 0,
            (ChangeKind::Delete, _) => 1,
            (_, Resource::EntryLink) => 3,
            _ => 2,
        });
        (writes, finished)
    }

    fn entry_event(&self, Edit { before, after }: &Edit<Record>) -> Option<Event> {
        let key = after.head.key;
        let before = before.as_ref().filter(|record| record.head.is_live());
        let previous = self.renamed_from.get(&key).copied();
        let (change, diff) = match (before, after.head.is_live()) {
            (None, false) => return None,
            (Some(_), false) => (ChangeKind::Delete, Diff::default()),
            (None, true) => {
                let old = previous.and_then(|old| self.entries.get(&old)?.before.as_ref());
                (
                    ChangeKind::Create,
                    old.map(|old| difference(self.types, old, after)).unwrap_or_default(),
                )
            }
            (Some(before), true) if before == after && previous.is_none() => return None,
            (Some(before), true) => (ChangeKind::Update, difference(self.types, before, after)),
        };
        if change == ChangeKind::Update && diff.is_empty() && previous.is_none() {
            return None;
        }
        let full_name = |key| Some(self.name(key)?.to_string());
        let typed = before.filter(|_| change == ChangeKind::Delete).unwrap_or(after);
        let detail = Detail {
            type_name: Some(typed.head.entry_type.clone()),
            previous_name: previous.and_then(full_name),
            new_name: after.head.successor.and_then(full_name),
            diff,
            ..Detail::new(change, Resource::Entry, full_name(key)?)
        };
        Some(Event { group: after.head.group, entry: Some(key), other_entry: previous, detail })
    }

    fn finish_link(
        &self,
        key: LinkKey,
        Edit { before, mut after }: Edit<Link>,
        writes: &mut WriteSet,
        counts: &mut LinkCounts,
    ) {
        after.claims.sort_by_key(|claim| (claim.writer, claim.end));
        let derived = self.derive(&key, &after).unwrap_or_default();
        after.visible = derived.aspects;
        after.problem = derived.problem.map(|problem| problem.to_string());
        let was_visible = before.as_ref().and_then(|link| link.visible.as_ref());
        if was_visible != after.visible.as_ref() {
            after.update_time = self.now;
            let mut diff = Diff::default();
            let (change, count) = match (was_visible, &after.visible) {
                (Some(old), Some(new)) => {
                    diff.compare_aspects(&keyed(old), &keyed(new));
                    (ChangeKind::Update, &mut counts.updated)
                }
                (None, _) => (ChangeKind::Create, &mut counts.created),
                (_, None) => (ChangeKind::Delete, &mut counts.removed),
            };
            *count += 1;
            writes.events.extend(self.link_event(&key, change, diff));
        }
        if before.as_ref() != Some(&after) {
            writes.links.push((key, Some(after).filter(|link| !link.claims.is_empty())));
        }
    }

    /// `None` unless both ends are live.
    fn derive(&self, key: &LinkKey, link: &Link) -> Option<Derived> {
        let [first, second] = key.ends.each_ref().map(|(entry, path)| {
            let head = self.head(*entry).filter(|head| head.is_live())?;
            Some(LinkEnd {
                id: &head.id,
                entry_type: &head.entry_type,
                columns: &head.columns,
                path,
            })
        });
        Some(self.types.link(&key.link_type).ok()?.derive(
            self.types,
            [first?, second?],
            &link.claims,
        ))
    }

    fn link_event(&self, key: &LinkKey, change: ChangeKind, diff: Diff) -> Option<Event> {
        let [(first, _), (second, _)] = key.ends;
        let names = [self.name(first)?, self.name(second)?];
        let detail = Detail {
            type_name: Some(key.link_type.clone()),
            diff,
            ..Detail::new(change, Resource::EntryLink, link_name(key, &names))
        };
        let detail =
            Detail { entry_references: Some(references(self.types, key, names)), ..detail };
        Some(Event {
            group: self.head(first)?.group,
            entry: Some(first),
            other_entry: Some(second),
            detail,
        })
    }
}

fn slot(stored: &StoredLayer) -> (&AspectKey, Writer) {
    (&stored.layer.key, stored.layer.writer)
}

/// `logged` is the time of the entry's event, if it has one.
fn entry_write(
    types: &Types,
    Edit { before, mut after }: Edit<Record>,
    logged: Option<Timestamp>,
) -> Option<EntryWrite> {
    if let Some(time) = logged {
        after.head.update_time = time;
    }
    if before.as_ref() == Some(&after) {
        return None;
    }
    let document = (logged.is_some() && after.head.is_live())
        .then(|| Document::new(&after.head, &lasting(types, &after)));
    let mut earlier: BTreeMap<_, _> = before
        .iter()
        .flat_map(|record| &record.layers)
        .map(|stored| (slot(stored), stored))
        .collect();
    let put_layers = after
        .layers
        .iter()
        .filter(|stored| earlier.remove(&slot(stored)) != Some(stored))
        .cloned()
        .collect();
    let dropped_layers = earlier.into_keys().map(|(key, writer)| (key.clone(), writer)).collect();
    let reported = |head: &Head| (head.state, head.fingerprint);
    let outdates_state =
        before.as_ref().is_some_and(|record| reported(&record.head) != reported(&after.head));
    let was_live = before.is_some_and(|record| record.head.is_live());
    Some(EntryWrite {
        head: after.head,
        was_live,
        outdates_state,
        put_layers,
        dropped_layers,
        document,
    })
}

/// The visible aspects that the log and the index cover.
fn lasting(types: &Types, record: &Record) -> BTreeMap<AspectKey, AspectData> {
    record
        .head
        .owner(types)
        .visible(record.layers().filter(|layer| !types.is_volatile(&layer.key.aspect_type)))
}

fn difference(types: &Types, before: &Record, after: &Record) -> Diff {
    let fields = |head: &Head| -> Value {
        let mut fields = json!(head.source);
        fields["entryType"] = head.entry_type.id().into();
        fields["fullyQualifiedName"] = head.fully_qualified_name.as_str().into();
        fields["stableId"] = head.stable_id.as_deref().into();
        fields
    };
    let mut diff = Diff::default();
    diff.compare_fields(&fields(&before.head), &fields(&after.head));
    diff.compare_aspects(&lasting(types, before), &lasting(types, after));
    diff
}

fn keyed(aspects: &LinkAspects) -> BTreeMap<AspectKey, AspectData> {
    let key = |name: &tributary_model::TypeName| AspectKey {
        aspect_type: name.clone(),
        path: ColumnPath::default(),
    };
    aspects.iter().map(|(name, data)| (key(name), data.clone())).collect()
}
