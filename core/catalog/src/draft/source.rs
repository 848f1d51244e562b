//! The rules of a source's writes: putting, removing and renaming its entries.

use std::collections::BTreeMap;

use tributary_model::{
    AspectData, AspectKey, CheckedEntry, CheckedLink, Claim, ColumnPath, Invalid, Layer, Writer,
};

use super::{Draft, Edit};
use crate::record::{GroupKey, Key, Link, LinkKey, State, StoredLayer};

impl Draft<'_> {
    /// Replaces the source's values of an entry, and no one else's.
    pub(crate) fn put(&mut self, group: GroupKey, entry: CheckedEntry) -> Result<Key, Invalid> {
        let layers = self.source_layers(self.key_of(group, &entry.id), &entry)?;
        let parent = entry.id.parent().map(|parent| self.key_or_await(group, &parent));
        let key = self.key_or_await(group, &entry.id);
        self.reclaim_curation(key);
        let now = self.now;
        let record = self.record(key);
        record.layers.retain(|stored| stored.layer.writer != Writer::Source);
        record.layers.extend(layers);
        let head = &mut record.head;
        if head.state == State::Awaited {
            head.create_time = now;
        }
        head.state = State::Live;
        head.parent = parent;
        head.successor = None;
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
        Ok(key)
    }

    /// What the connector gave, with the stored value wherever it said to keep that.
    fn source_layers(
        &self,
        key: Option<Key>,
        entry: &CheckedEntry,
    ) -> Result<Vec<StoredLayer>, Invalid> {
        let stored = key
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
                    self.types.aspect(&key.aspect_type)?.check(&key.path, "{}")?
                }
                None => continue,
            };
            layers.push(StoredLayer {
                layer: Layer { key: key.clone(), writer: Writer::Source, data },
                trail: Vec::new(),
            });
        }
        Ok(layers)
    }

    /// Replaces the set of links that the source declares on an entry.
    fn declare(&mut self, group: GroupKey, key: Key, links: Vec<CheckedLink>) {
        let earlier = self.withdraw(key, |claim| claim.writer == Writer::Source);
        let mut declared = BTreeMap::new();
        for link in links {
            let target = self.key_or_await(group, &link.target);
            let mut ends = [(key, link.path), (target, link.target_path)];
            let directed =
                self.types.link(&link.link_type).is_ok_and(|link_type| link_type.directed);
            let order = |(key, path): &(Key, ColumnPath)| {
                (self.head(*key).map(|head| &head.id), path.clone())
            };
            let flipped = !directed && order(&ends[1]) < order(&ends[0]);
            if flipped {
                ends.reverse();
            }
            let claim =
                Claim { writer: Writer::Source, end: flipped.into(), aspects: link.aspects };
            declared.insert(LinkKey { ends, link_type: link.link_type }, claim);
        }
        if declared != earlier {
            self.redeclared.insert(key);
        }
        for (link_key, claim) in declared {
            if let Some(edit) = self.links.get_mut(&link_key) {
                edit.after.claims.push(claim);
            } else {
                let after = Link {
                    claims: vec![claim],
                    visible: None,
                    problem: None,
                    create_time: self.now,
                    update_time: self.now,
                };
                self.add_link(link_key, Edit { before: None, after });
            }
        }
    }

    /// Takes back those of an entry's own claims that `which` picks.
    pub(super) fn withdraw(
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
        self.source_layers(self.key_of(group, &entry.id), &entry)?;
        let new = self.key_or_await(group, &entry.id);
        self.rename(old, new);
        self.put(group, entry)
    }

    /// Removes `old`, and moves its curation to `new` unless that has its own.
    pub(crate) fn rename(&mut self, old: Key, new: Key) {
        self.remove(old);
        self.record(old).head.successor = Some(new);
        self.renamed_from.insert(new, old);
        if !self.record(new).layers.iter().any(StoredLayer::is_personal) {
            self.carry(old, new, |_| true);
        }
    }

    /// Brings back what renames carried away from an entry that now returns.
    fn reclaim_curation(&mut self, key: Key) {
        let mut visited = vec![key];
        while let Some(next) = visited.last().and_then(|last| self.head(*last)?.successor)
            && self.entries.contains_key(&next)
            && !visited.contains(&next)
        {
            self.carry(next, key, |stored| stored.trail.contains(&key));
            visited.push(next);
        }
    }

    /// Moves people's values between entries. One that would overwrite another stays where it is.
    fn carry(&mut self, from: Key, to: Key, which: impl Fn(&StoredLayer) -> bool) {
        let personal = self.record(to).layers.iter().filter(|stored| stored.is_personal());
        let taken: std::collections::HashSet<AspectKey> =
            personal.map(|stored| stored.layer.key.clone()).collect();
        let moves = |stored: &mut StoredLayer| {
            stored.is_personal() && which(stored) && !taken.contains(&stored.layer.key)
        };
        let mut moved: Vec<StoredLayer> = self.record(from).layers.extract_if(.., moves).collect();
        for stored in &mut moved {
            match stored.trail.iter().position(|earlier| *earlier == to) {
                Some(home) => stored.trail.truncate(home),
                None => stored.trail.push(from),
            }
        }
        self.record(to).layers.extend(moved);
    }
}
