//! The rules of a source's writes: putting, removing and renaming its entries.

use std::collections::BTreeMap;

use tributary_model::{
    AspectData, AspectKey, CheckedEntry, CheckedLink, Claim, Columns, Invalid, LinkAspects, Writer,
    mask_credentials,
};

use super::Draft;
use crate::data::key::{GroupKey, Key};
use crate::data::link::LinkKey;
use crate::data::record::{Record, State, StoredLayer};

impl Draft<'_> {
    /// Replaces the source's values of an entry, and no one else's.
    pub(crate) fn put(&mut self, group: GroupKey, entry: CheckedEntry) -> Result<Key, Invalid> {
        let layers = self.source_layers(group, &entry)?;
        let parent = entry.id.parent().map(|parent| self.key_or_await(group, &parent));
        let key = self.key_or_await(group, &entry.id);
        self.reclaim_curation(key);
        let earlier = self.is_curated(key).then(|| self.record(key).clone());
        let with_marks = self.with_inherited_marks(key);
        let record = self.revive(key);
        record.layers.retain(|stored| stored.layer.writer != Writer::Source);
        record.layers.extend(layers);
        let head = &mut record.head;
        head.parent = parent;
        head.entry_type = entry.entry_type;
        head.stable_id = entry.stable_id;
        head.fingerprint = entry.fingerprint;
        head.fully_qualified_name = entry.fully_qualified_name;
        head.source = entry.source;
        if let Some(columns) = entry.columns {
            head.columns = columns;
        }
        if let Some(links) = entry.links {
            self.declare(group, key, links);
        }
        earlier.iter().for_each(|earlier| self.follow_columns(key, earlier));
        with_marks.iter().for_each(|earlier| self.keep_inherited_marks(key, earlier));
        Ok(key)
    }

    /// The source's new layers: what the connector gave, and the stored value wherever it said to
    /// keep that.
    fn source_layers(
        &self,
        group: GroupKey,
        entry: &CheckedEntry,
    ) -> Result<Vec<StoredLayer>, Invalid> {
        let stored = self
            .key_of(group, &entry.id)
            .and_then(|key| self.entries.get(&key))
            .into_iter()
            .flat_map(|edit| edit.after.layers());
        let stored: BTreeMap<&AspectKey, &AspectData> = stored
            .filter(|layer| layer.writer == Writer::Source)
            .map(|layer| (&layer.key, &layer.data))
            .collect();
        let required = &self.types.entry(&entry.entry_type)?.required_aspects;
        let mut layers = Vec::with_capacity(entry.aspects.len());
        for (key, given) in &entry.aspects {
            let data = match given.as_ref().or_else(|| stored.get(key).copied()) {
                Some(data) => data.clone(),
                // A table whose columns were never readable is listed, with an unknown schema.
                None if key.path.is_entry() && required.contains(&key.aspect_type) => {
                    self.types.check_aspect(self.groups[&group].home(), key, "{}")?
                }
                None => continue,
            };
            layers.push(StoredLayer::new(key.clone(), Writer::Source, data));
        }
        Ok(layers)
    }

    /// Replaces the set of links that the source declares on an entry.
    fn declare(&mut self, group: GroupKey, key: Key, links: Vec<CheckedLink>) {
        let mut claim = |link: CheckedLink| {
            let target = self.key_or_await(group, &link.target);
            (
                LinkKey {
                    ends: [(key, link.path), (target, link.target_path)],
                    link_type: link.link_type,
                },
                link.aspects,
            )
        };
        let links = links.into_iter().map(&mut claim).collect();
        self.declare_links(key, links);
    }

    /// Replaces the links that an entry declares, and is the first end of.
    pub(super) fn declare_links(&mut self, key: Key, links: Vec<(LinkKey, LinkAspects)>) {
        let is_by_id = |claim: &Claim| claim.writer == Writer::Source && !claim.by_address;
        let earlier = self.withdraw_claims(key, is_by_id);
        let claim = |(link_key, aspects)| {
            let (link_key, flipped) = self.stored_key(link_key);
            (link_key, Claim::new(Writer::Source, flipped.into(), aspects))
        };
        let declared: BTreeMap<_, _> = links.into_iter().map(claim).collect();
        if declared != earlier {
            self.redeclared.insert(key);
        }
        for (link_key, claim) in declared {
            let claims = &mut self.link(&link_key).claims;
            claims.retain(|other| !other.by_address || other.end != claim.end);
            claims.push(claim);
        }
    }

    /// Removes the claims that an entry itself makes on its links, as far as `which` picks them,
    /// and returns them.
    pub(super) fn withdraw_claims(
        &mut self,
        key: Key,
        which: impl Fn(&Claim) -> bool,
    ) -> BTreeMap<LinkKey, Claim> {
        let mut withdrawn = BTreeMap::new();
        for link_key in self.links_by_entry.get(&key).into_iter().flatten() {
            if let Some(edit) = self.links.get_mut(link_key) {
                let own = |claim: &mut Claim| {
                    link_key.ends.get(claim.end).is_some_and(|end| end.0 == key) && which(claim)
                };
                withdrawn.extend(
                    edit.after.claims.extract_if(.., own).map(|claim| (link_key.clone(), claim)),
                );
            }
        }
        withdrawn
    }

    /// Makes an entry live, whether it was removed or only awaited.
    pub(super) fn revive(&mut self, key: Key) -> &mut Record {
        let now = self.now;
        let record = self.record(key);
        if record.head.state == State::Awaited {
            record.head.create_time = now;
        }
        record.head.state = State::Live;
        record.head.successor = None;
        record
    }

    /// Masks the credentials in all that a source or insights wrote of an entry.
    pub(crate) fn mask_credentials(&mut self, key: Key) {
        let Record { head, layers } = self.record(key);
        head.source.mask_credentials();
        for stored in layers.iter_mut().filter(|stored| !stored.is_personal()) {
            let layer = &mut stored.layer;
            let mut json = layer.data.as_str().to_owned();
            mask_credentials(&layer.key.aspect_type, &mut json);
            if json == layer.data.as_str() {
                continue;
            }
            let masked = AspectData::stored(&json);
            if layer.key.is_schema() {
                // Two columns' names may have differed only in a credential.
                let Ok(columns) = Columns::of(&masked) else { continue };
                head.columns = columns;
            }
            layer.data = masked;
        }
    }

    /// Hides an entry and its links. Every value stays.
    pub(crate) fn remove(&mut self, key: Key) {
        let head = &mut self.record(key).head;
        if head.is_live() {
            head.state = State::Removed;
        }
    }

    /// Removes `old`, and puts its successor with `old`'s curation.
    pub(crate) fn rename_to_new(
        &mut self,
        group: GroupKey,
        old: Key,
        entry: CheckedEntry,
    ) -> Result<Key, Invalid> {
        // Checked first, so that a refusal leaves `old` alone.
        self.source_layers(group, &entry)?;
        let new = self.key_or_await(group, &entry.id);
        let with_marks = self.with_inherited_marks(old);
        let earlier = self.hand_over(old, new);
        self.put(group, entry)?;
        with_marks.iter().for_each(|earlier| self.keep_inherited_marks(new, earlier));
        earlier.iter().for_each(|earlier| self.follow_columns(new, earlier));
        Ok(new)
    }

    /// Removes `old`, and moves its curation to `new` unless that has its own.
    pub(crate) fn rename(&mut self, old: Key, new: Key) {
        if let Some(earlier) = self.with_inherited_marks(old) {
            self.keep_inherited_marks(new, &earlier);
        }
        if let Some(earlier) = self.hand_over(old, new) {
            self.follow_columns(new, &earlier);
        }
    }

    /// Removes `old`, and moves its curation to the columns of the same names in `new`. If any
    /// moved, returns `old` as it was, so that the caller can follow renamed columns.
    fn hand_over(&mut self, old: Key, new: Key) -> Option<Record> {
        self.remove(old);
        self.record(old).head.successor = Some(new);
        self.renamed_from.insert(new, old);
        self.carry_history(old, new);
        if self.is_curated(new) || !self.is_curated(old) {
            return None;
        }
        let earlier = self.record(old).clone();
        self.follow_entry(old, new, |_| true);
        Some(earlier)
    }
}
