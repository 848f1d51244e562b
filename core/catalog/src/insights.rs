//! The catalog's side of insights: what a run reads, and publishing what it found.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use tributary_model::{
    AspectData, AspectKey, DirectedJoin, EntryId, EntryName, EntrySource, GroupName,
    InferenceSource, Invalid, JoinClaims, Layer, TypeName, Types,
};

use crate::change::{Author, unless_future};
use crate::draft::{Draft, Outcome};
use crate::error::Result;
use crate::record::GroupKey;
use crate::store::Store;
use crate::writer::{Pending, Priority};
use crate::{Catalog, LinkCounts, Lock, Reader};

/// A group whose published insights may be out of date, because of a sync or a person's write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutdatedGroup {
    /// The group.
    pub name: GroupName,
    pub(crate) key: GroupKey,
    /// The number of the latest such write.
    pub(crate) write: i64,
}

/// An entry's place in its group.
#[derive(Debug, Clone)]
pub struct Outlined {
    /// Its id.
    pub id: EntryId,
    /// Its parent's place in the outline.
    pub parent: Option<usize>,
    /// Its type.
    pub entry_type: TypeName,
    /// Whether it is live, and not removed.
    pub is_live: bool,
    /// Whether it is gone from its source, and live only because the guard keeps it.
    pub is_held_back: bool,
    /// Whether a person or its source has given it, or a column of it, a `sensitivity` aspect.
    pub has_rulings: bool,
    /// How it stands to its published insights.
    pub standing: Standing,
    /// Entries that are close in this order are stored together, and are cheapest to write together.
    pub order: usize,
}

/// How an entry stands to its published insights.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It has none.
    Unpublished,
    /// They are of the entry as it is.
    Current,
    /// Its source has changed or removed it since, or a person has said something that bears on them.
    Outdated,
}

/// The state in which a run found an entry.
#[derive(Debug, Clone, Copy)]
pub struct Revision(pub(crate) Option<u128>);

impl Revision {
    /// That of an entry that is gone from its source.
    pub const REMOVED: Self = Self(None);
}

/// What a run keeps of an entry for later runs. No reader sees it, and no export holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EvidenceKind {
    /// Counts and hashes of its values.
    Sample = 0,
    /// The statements that used it.
    History = 1,
    /// A language model's last reply.
    Reply = 2,
}

/// An entry, as insights read it.
#[derive(Debug)]
pub struct Studied {
    /// Whether it is live, and not removed.
    pub is_live: bool,
    /// What its source says of it.
    pub source: EntrySource,
    /// Its visible aspects.
    pub aspects: BTreeMap<AspectKey, AspectData>,
    /// Every writer's values.
    pub layers: Vec<Layer>,
    /// Whether the last sync left it out.
    pub out_of_scope: bool,
    /// Its state.
    pub revision: Revision,
    /// The two ends of each of its `schema-join` links within its group, hidden ones too, and the claims on it.
    pub joins: Vec<([EntryName; 2], JoinClaims)>,
}

/// What a run found of one entry.
#[derive(Debug)]
pub struct EntryFindings {
    /// Which entry.
    pub id: EntryId,
    /// The state that it was found in, unless only evidence is to be kept.
    pub revision: Option<Revision>,
    /// The system types of which `aspects` has all.
    pub replaced: Vec<&'static str>,
    /// Aspects, as JSON.
    pub aspects: Vec<(AspectKey, String)>,
    /// Evidence to keep. An empty text takes away what was kept.
    pub evidence: Vec<(EvidenceKind, String)>,
}

impl EntryFindings {
    /// Nothing yet, of this entry.
    pub fn of(id: EntryId) -> Self {
        Self { id, revision: None, replaced: Vec::new(), aspects: Vec::new(), evidence: Vec::new() }
    }
}

/// What a run found between two tables.
#[derive(Debug)]
pub struct JoinFindings {
    /// The tables.
    pub ends: [EntryId; 2],
    /// The joins.
    pub found: Vec<DirectedJoin>,
    /// The kinds of evidence of which `found` has all.
    pub complete: Vec<InferenceSource>,
}

/// What publishing changed.
#[derive(Debug, Default)]
pub struct Published {
    /// How many entries readers see a change in.
    pub entries: u64,
    /// What became of links.
    pub links: LinkCounts,
    /// What broke a rule, and was not written.
    pub refused: Vec<(EntryId, Invalid)>,
}

impl Reader {
    /// A group's live and removed entries.
    pub fn outline(&self, group: &GroupName) -> Result<Vec<Outlined>> {
        self.store.outline(self.group_named(group)?.key)
    }

    /// Whether insights were published for anything in a group.
    pub fn has_published(&self, group: &GroupName) -> Result<bool> {
        self.store.has_published(self.group_named(group)?.key)
    }

    /// When insights were last published for a whole group, from fresh evidence.
    pub fn last_scan(&self, group: &GroupName) -> Result<Option<Timestamp>> {
        Ok(self.store.last_scan(self.group_named(group)?.key)?.and_then(unless_future))
    }

    /// All that insights read of an entry.
    pub fn study(&self, name: &EntryName) -> Result<Studied> {
        let record = self.store.record(self.head_named(name)?)?;
        let head = &record.head;
        let mut joins = Vec::new();
        for (key, link) in self.links_of(head.key)? {
            let [first, second] = key.ends.map(|(end, _)| end);
            let end =
                |key| if key == head.key { Ok(Some(name.clone())) } else { self.name_of(key) };
            // What is published for the readers of one group must not speak of another.
            if key.link_type.is("schema-join")
                && let (Some(first_name), Some(second_name)) = (end(first)?, end(second)?)
                && first_name.group == second_name.group
            {
                joins.push((
                    [first_name, second_name],
                    JoinClaims::new(&link.claims, first == second),
                ));
            }
        }
        Ok(Studied {
            is_live: head.is_live(),
            aspects: head.owner(self.types(), &name.group).visible(record.layers()),
            out_of_scope: self.store.is_out_of_scope(head.group, head.key)?,
            revision: Revision(Some(head.fingerprint.content)),
            joins,
            source: record.head.source,
            layers: record.layers.into_iter().map(|stored| stored.layer).collect(),
        })
    }

    /// What an earlier run kept of an entry.
    pub fn evidence(&self, name: &EntryName, kind: EvidenceKind) -> Result<Option<String>> {
        self.store.evidence(self.group_named(&name.group)?.key, &name.id, kind)
    }
}

impl Catalog {
    /// The groups whose published insights are to be redone. The write that outdates a group
    /// records that in its own transaction, so no crash loses it.
    pub fn outdated_groups(&self) -> Result<Vec<OutdatedGroup>> {
        self.pooled()?.outdated_groups()
    }

    /// Records that a group's insights have been redone. It stays outdated if there has been
    /// another write since `group` was read.
    pub fn note_refreshed(&self, group: &OutdatedGroup) -> Result<()> {
        let OutdatedGroup { key, write, .. } = *group;
        self.write(Priority::Bulk, move |store, _| store.clear_outdated(key, write))?.wait()
    }

    /// Takes the right to publish a group's insights, unless another run has it. Without it, a slow
    /// run could overwrite what a later one wrote from newer facts.
    pub fn lock_insights(&self, group: &GroupName) -> Result<Option<Lock>> {
        self.note_written();
        let digest = xxhash_rust::xxh3::xxh3_64(group.to_string().as_bytes());
        self.locks()?.take(&format!("insights-{digest:016x}"))
    }

    /// Records that a whole group's insights have been published, by a run that began at `time`.
    pub fn note_scan(&self, group: &GroupName, time: Timestamp) -> Result<()> {
        let key = self.read()?.group_named(group)?.key;
        self.write(Priority::Bulk, move |store, _| store.note_scan(key, time))?.wait()
    }

    /// Writes a batch of what a run found, on behalf of `who`. What has gone since is passed over.
    pub fn publish(
        &self,
        who: &str,
        group: &GroupName,
        entries: Vec<EntryFindings>,
        joins: Vec<JoinFindings>,
    ) -> Result<Pending<Published>> {
        let (author, group) = (Author::insights(who), group.clone());
        self.write(Priority::Bulk, move |store: &Store, types: &Types| {
            let mut draft = Draft::new(store, types, author)?;
            let (group, mut published) = (draft.group(&group)?, Published::default());
            let (mut written, mut revisions, mut evidence) =
                (Vec::new(), HashMap::new(), BTreeMap::new());
            let (replacing, others): (Vec<_>, Vec<_>) =
                entries.iter().partition(|entry| !entry.replaced.is_empty());
            draft.open_all(
                store,
                group,
                &replacing.iter().map(|entry| &entry.id).collect::<Vec<_>>(),
            )?;
            let ends = joins.iter().flat_map(|link| &link.ends);
            draft.refer_all(
                store,
                group,
                &others.iter().map(|entry| &entry.id).chain(ends).collect::<Vec<_>>(),
            )?;
            for entry in entries {
                let Some(key) = draft.refer_unless_purged(store, group, &entry.id)? else {
                    continue;
                };
                let is_live = draft.head(key).is_some_and(|head| head.is_live());
                revisions.extend(entry.revision.map(|revision| (key, revision)));
                let kept = entry.evidence.into_iter().filter(|_| is_live);
                evidence.extend(kept.map(|(kind, data)| ((key, kind), data)));
                if is_live && !entry.replaced.is_empty() {
                    draft.open_key(store, key)?;
                    let refused = draft.put_findings(key, &entry.replaced, &entry.aspects);
                    published
                        .refused
                        .extend(refused.into_iter().map(|why| (entry.id.clone(), why)));
                    written.push(key);
                }
            }
            store.set_published(group, revisions).and_then(|()| store.keep_evidence(&evidence))?;
            for link in joins {
                let refused = draft.put_joins(store, group, &link)?.err();
                published.refused.extend(refused.map(|why| (link.ends[0].clone(), why)));
            }
            let finished = draft.commit(store)?;
            written.retain(|key| finished.outcome(*key) != Outcome::Unchanged);
            Ok(Published { entries: written.len() as u64, links: finished.links, ..published })
        })
    }
}
