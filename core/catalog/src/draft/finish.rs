//! From an edited draft to a write set: rows, events and search documents, for what changed only.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use tributary_model::{
    AspectData, AspectKey, ChangeKind, ColumnPath, Derived, Diff, EntryId, EntryName, GroupKind,
    LineageClaim, LinkAspects, LinkEnd, Writer,
};

use super::{Draft, Edit, Outcome};
use crate::data::change::{Detail, Event, Resource};
use crate::data::key::Key;
use crate::data::link::{Link, LinkKey, references};
use crate::data::record::{Head, Record, StoredLayer};
use crate::data::run::LinkCounts;
use crate::data::search_document::SearchDocument;
use crate::store::write_set::{EntryWrite, LinkWrite, WriteSet};

/// What a draft did, for its report.
#[derive(Default)]
pub(crate) struct Committed {
    outcomes: HashMap<Key, Outcome>,
    pub(crate) links: LinkCounts,
    /// The part of `links` whose ends are in two groups.
    pub(crate) links_across: LinkCounts,
    pub(crate) stranded: Vec<(EntryId, ColumnPath)>,
}

impl Committed {
    pub(super) fn add_links(&mut self, other: &Self) {
        self.links += other.links;
        self.links_across += other.links_across;
    }

    pub(crate) fn outcome(&self, key: Key) -> Outcome {
        self.outcomes.get(&key).cloned().unwrap_or(Outcome::Unchanged)
    }
}

impl Draft<'_> {
    pub(super) fn finish(mut self) -> (WriteSet, Committed) {
        let mut writes = WriteSet {
            author: self.author.clone(),
            time: self.now,
            entries: Vec::new(),
            links: Vec::new(),
            events: Vec::new(),
            outdated: self
                .outdated
                .iter()
                .filter_map(|key| Some((self.head(*key)?.group, *key)))
                .collect(),
        };
        let mut finished = Committed { stranded: self.stranded(), ..Committed::default() };
        finished.outcomes.extend(self.redeclared.iter().map(|key| (*key, Outcome::Updated)));
        for Edit { after, .. } in self.entries.values_mut() {
            after.head.relation = after.relation();
        }
        for (key, edit) in std::mem::take(&mut self.links) {
            let [first, second] =
                key.ends.each_ref().map(|(end, _)| self.head(*end).map(|it| it.group));
            let mut counts = LinkCounts::default();
            self.finish_link(key, edit, &mut writes, &mut counts);
            finished.links += counts;
            if first != second {
                finished.links_across += counts;
            }
        }
        for edit in self.entries.values_mut() {
            edit.after.layers.sort_by(|a, b| slot(a).cmp(&slot(b)));
        }
        let logged = |(key, edit): (&Key, &Edit<Record>)| Some((*key, self.entry_event(edit)?));
        let mut events: HashMap<Key, Event> = self.entries.iter().filter_map(logged).collect();
        for (key, edit) in std::mem::take(&mut self.entries) {
            let event = events.remove(&key);
            writes.entries.extend(self.entry_write(edit, event.is_some()));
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

    /// The renamed entries and columns whose curation had to stay under the old name.
    fn stranded(&self) -> Vec<(EntryId, ColumnPath)> {
        let entries = self.renamed_from.values().filter(|old| self.is_curated(**old));
        let entries = entries.map(|old| (*old, ColumnPath::default()));
        let all = entries.chain(self.stranded_columns.iter().cloned());
        all.map(|(key, column)| (self.name(key).id, column)).collect()
    }

    /// The event for an entry, unless readers see no change in it.
    fn entry_event(&self, Edit { before, after }: &Edit<Record>) -> Option<Event> {
        let key = after.head.key;
        let before = before.as_ref().filter(|record| record.head.is_live());
        let previous = self.renamed_from.get(&key).copied();
        let (change, diff) = match (before, after.head.is_live()) {
            (None, false) => return None,
            (Some(_), false) => (ChangeKind::Delete, Diff::default()),
            (None, true) => {
                let old = previous.and_then(|old| self.entries.get(&old)?.before.as_ref());
                (ChangeKind::Create, old.map(|old| self.difference(old, after)).unwrap_or_default())
            }
            (Some(before), true)
                if before == after && previous.is_none() && self.earlier.is_none() =>
            {
                return None;
            }
            (Some(before), true) => (ChangeKind::Update, self.difference(before, after)),
        };
        if change == ChangeKind::Update && diff.is_empty() && previous.is_none() {
            return None;
        }
        let full_name = |key| self.head(key).map(|_| self.name(key).to_string());
        let typed = before.filter(|_| change == ChangeKind::Delete).unwrap_or(after);
        let mut aspect_types = Vec::new();
        if change != ChangeKind::Update {
            let aspects = typed.logged_aspects(&self.owner(&typed.head));
            aspect_types.extend(aspects.into_keys().map(|key| key.aspect_type));
            aspect_types.dedup();
        }
        let detail = Detail {
            type_name: Some(typed.head.entry_type.clone()),
            fully_qualified_name: typed.head.fully_qualified_name.clone(),
            display_name: typed
                .head
                .distinct_display_name()
                .filter(|_| change == ChangeKind::Delete),
            aspect_types,
            previous_name: previous.and_then(full_name),
            new_name: after.head.successor.and_then(full_name),
            // An upgrade masks credentials, and the old values would put them in the log.
            diff: if self.author.is_upgrade() { Diff::default() } else { diff },
            ..Detail::new(change, Resource::Entry, full_name(key)?)
        };
        Some(Event {
            group: Some(after.head.group),
            entry: Some(key),
            other_entry: previous,
            detail,
        })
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
        // People's links wait for their columns as their aspects do, which is no problem.
        let problem = derived.problem.filter(|_| after.is_claimed_by(Writer::Source));
        after.problem = problem.map(|problem| problem.to_string());
        let was_visible = before.as_ref().and_then(|link| link.visible.as_ref());
        if was_visible != after.visible.as_ref() {
            after.update_time = self.now;
            let mut diff = Diff::default();
            let (change, count) = match (was_visible, &after.visible) {
                (Some(old), Some(new)) => {
                    // The log keeps no copy of data, nor of the edges between columns.
                    let in_detail = |key: &AspectKey| {
                        !self.holds_data(key) && !key.aspect_type.is(LineageClaim::ASPECT)
                    };
                    diff.compare_aspects(&keyed(old), &keyed(new), in_detail);
                    (ChangeKind::Update, &mut counts.updated)
                }
                (None, _) => (ChangeKind::Create, &mut counts.created),
                (_, None) => (ChangeKind::Delete, &mut counts.removed),
            };
            *count += 1;
            let named = before.as_ref().filter(|_| change == ChangeKind::Delete).unwrap_or(&after);
            writes.events.push(self.link_event(&key, named, change, diff));
        }
        if before.as_ref().map_or(!after.claims.is_empty(), |before| *before != after) {
            let digest = key.digest(self.end_names(&key).each_ref().map(|end| &end.id));
            let link = Some(after).filter(|link| !link.claims.is_empty());
            writes.links.push(LinkWrite { key, link, digest });
        }
    }

    /// The ends of each loaded link that does not show what its claims give.
    pub(crate) fn links_out_of_date(&self) -> Vec<[EntryName; 2]> {
        let is_current = |key: &LinkKey, link: &Link| {
            !link.claims.is_empty()
                && link.visible == self.derive(key, link).and_then(|derived| derived.aspects)
        };
        let wrong = self.links.iter().filter(|(key, edit)| !is_current(key, &edit.after));
        wrong.map(|(key, _)| self.end_names(key)).collect()
    }

    /// What readers see of a link, given its claims. `None` unless both ends are live.
    fn derive(&self, key: &LinkKey, link: &Link) -> Option<Derived> {
        let link_type = self.types.link(&key.link_type).ok()?;
        self.with_ends(key, |ends| {
            let group =
                link.name.as_ref().map_or(&ends[0].name.group, |(group, _)| &self.groups[group]);
            link_type.derive(self.types, group.home(), ends, &link.claims)
        })
    }

    /// Calls `rule` with the ends of a link, if both are live.
    pub(super) fn with_ends<T>(
        &self,
        key: &LinkKey,
        rule: impl FnOnce(&[LinkEnd<'_>; 2]) -> T,
    ) -> Option<T> {
        let [first, second] =
            key.ends.each_ref().map(|(entry, _)| self.head(*entry).filter(|head| head.is_live()));
        let heads = [first?, second?];
        let names = heads.map(|head| self.name(head.key));
        Some(rule(&[0, 1].map(|at| LinkEnd {
            name: &names[at],
            entry_type: &heads[at].entry_type,
            relation: &heads[at].relation,
            columns: &heads[at].columns,
            path: &key.ends[at].1,
        })))
    }

    fn link_event(&self, key: &LinkKey, link: &Link, change: ChangeKind, diff: Diff) -> Event {
        let [(first, _), (second, _)] = key.ends;
        let name = self.link_name(key, link);
        let aspects = link.visible.iter().filter(|_| change != ChangeKind::Update);
        let detail = Detail {
            aspect_types: aspects.flat_map(LinkAspects::keys).cloned().collect(),
            type_name: Some(key.link_type.clone()),
            entry_references: Some(references(self.types, key, self.end_names(key))),
            diff,
            ..Detail::new(change, Resource::EntryLink, name.to_string())
        };
        Event {
            group: self.group(&name.group).ok(),
            entry: Some(first),
            other_entry: Some(second),
            detail,
        }
    }

    fn entry_write(
        &self,
        Edit { before, mut after }: Edit<Record>,
        logged: bool,
    ) -> Option<EntryWrite> {
        if logged {
            after.head.update_time = self.now;
        } else if before.as_ref() == Some(&after) {
            return None;
        }
        let document = (logged && after.head.is_live())
            .then(|| SearchDocument::of(&self.owner(&after.head), &after));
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
        let dropped_layers =
            earlier.into_keys().map(|(key, writer)| (key.clone(), writer)).collect();
        let reported = |head: &Head| (head.state, head.fingerprint);
        let outdates_state = before
            .as_ref()
            .map_or(after.head.is_live(), |record| reported(&record.head) != reported(&after.head));
        let was_live = before.is_some_and(|record| record.head.is_live());
        Some(EntryWrite {
            is_glossary_part: self.groups[&after.head.group].kind() == GroupKind::Glossaries,
            head: after.head,
            was_live,
            outdates_state,
            put_layers,
            dropped_layers,
            document,
        })
    }

    /// Whether an aspect holds an entry's data. Its type may have just been deleted, so the earlier
    /// types count too.
    fn holds_data(&self, key: &AspectKey) -> bool {
        let mut all = self.earlier.iter().map(|earlier| earlier.types).chain([self.types]);
        all.any(|types| types.aspect(&key.aspect_type).is_ok_and(|found| found.holds_data()))
    }

    fn difference(&self, before: &Record, after: &Record) -> Diff {
        let fields = |head: &Head| -> Value {
            let mut fields = json!(head.source);
            fields["entryType"] = head.entry_type.id().into();
            fields["fullyQualifiedName"] = head.fully_qualified_name.as_str().into();
            fields["stableId"] = head.stable_id.as_deref().into();
            fields
        };
        let mut owner = self.owner(&before.head);
        if let Some(earlier) = self.earlier {
            owner.types = earlier.types;
            owner.group = earlier
                .group
                .filter(|(key, _)| *key == before.head.group)
                .map_or(owner.group, |(_, name)| name);
        }
        let mut diff = Diff::default();
        diff.compare_fields(&fields(&before.head), &fields(&after.head));
        if before.head.key == after.head.key && before.head.parent != after.head.parent {
            let parent = |head: &Head| {
                let loaded = head.parent.filter(|key| self.head(*key).is_some());
                json!({ "parentEntry": loaded.map(|key| self.name(key)) })
            };
            diff.compare_fields(&parent(&before.head), &parent(&after.head));
        }
        // The log keeps no copy of an entry's data, nor of generated text. Nor does it copy all of a
        // job's datasets whenever the job gains one.
        let is_job = owner.group.kind() == GroupKind::Jobs;
        let in_detail = |key: &AspectKey| {
            let is_generated = self.author.is_insights() && key.is_shared_with_insights();
            let lists_datasets = is_job && key.aspect_type.lists_addresses();
            !self.holds_data(key) && !is_generated && !lists_datasets
        };
        diff.compare_aspects(
            &before.logged_aspects(&owner),
            &after.logged_aspects(&self.owner(&after.head)),
            in_detail,
        );
        diff.note_renames(after.columns_renamed_since(before));
        diff
    }
}

/// What identifies a layer within its entry.
fn slot(stored: &StoredLayer) -> (&AspectKey, Writer) {
    (&stored.layer.key, stored.layer.writer)
}

fn keyed(aspects: &LinkAspects) -> BTreeMap<AspectKey, AspectData> {
    aspects.iter().map(|(name, data)| (AspectKey::of(name), data.clone())).collect()
}
