//! The claims that entries make by address. They follow every write, in its transaction.

use std::collections::{BTreeMap, BTreeSet};

use tributary_model::{Addressing, Claim, SourceName, Types, Writer};

use super::Draft;
use super::finish::Committed;
use crate::access::author::Author;
use crate::addresses::addressed::Addressed;
use crate::addresses::finder::{Finder, Resolved};
use crate::addresses::index::{self, AddressChange};
use crate::data::key::{GroupKey, Key};
use crate::data::link::LinkKey;
use crate::error::Result;
use crate::store::Store;

const BATCH: usize = 500;

/// Indexes some changes of addresses, and redoes the links that they bear on.
pub(super) fn follow(
    store: &Store,
    types: &Types,
    author: &Author,
    changes: Vec<AddressChange>,
) -> Result<Committed> {
    if changes.is_empty() {
        return Ok(Committed::default());
    }
    index::write(store, &changes)?;
    let mut finder = Finder::new(store, types)?;
    let affected = index::affected(store, &finder, &changes)?;
    finder.remember(changes.into_iter().filter_map(|change| change.after));
    relink(store, types, author, finder, &Vec::from_iter(affected))
}

/// Stores all sources' settings for addresses, and redoes every link that depends on any.
pub(crate) fn set_addressing(
    store: &Store,
    types: &Types,
    author: &Author,
    settings: &BTreeMap<SourceName, Addressing>,
) -> Result<Committed> {
    let mut describing = Finder::new(store, types)?.describing_groups();
    store.set_addressing(settings)?;
    let finder = Finder::new(store, types)?;
    describing.extend(finder.describing_groups());
    let mut seekers = store.seekers(&describing)?;
    seekers.sort_unstable();
    relink(store, types, author, finder, &seekers)
}

fn relink(
    store: &Store,
    types: &Types,
    author: &Author,
    mut finder: Finder<'_>,
    seekers: &[Key],
) -> Result<Committed> {
    let mut all = Committed::default();
    for batch in seekers.chunks(BATCH) {
        let mut draft = Draft::new(store, types, author.clone())?;
        let unresolved = draft.resolve_addresses(store, &mut finder, batch)?;
        store.set_unresolved(&unresolved)?;
        all.add_links(&draft.commit(store)?);
    }
    Ok(all)
}

impl Draft<'_> {
    /// The open entries whose part in addresses the rules have changed.
    pub(super) fn address_changes(&self) -> Vec<AddressChange> {
        let mut changes = Vec::new();
        for (key, edit) in &self.entries {
            let group = edit.after.head.group;
            let addressed = |record| Addressed::of(self.types, &self.groups[&group], record);
            let before = edit.before.as_ref().and_then(addressed);
            let after = addressed(&edit.after);
            // A claim by id, or a person's edit of joins, may have taken the place of one by address.
            let is_put = edit.before.as_ref().is_some_and(|before| {
                let fingerprint = edit.after.head.fingerprint;
                fingerprint != before.head.fingerprint && fingerprint != Default::default()
            });
            let has_links = after.as_ref().is_some_and(|after| !after.links.is_empty());
            if before != after || is_put && has_links {
                changes.push(AddressChange { key: *key, group, before, after });
            }
        }
        changes
    }

    /// Gives some entries the claims that their addresses now mean. Returns how many of each
    /// entry's links are unresolved.
    pub(crate) fn resolve_addresses(
        &mut self,
        store: &Store,
        finder: &mut Finder<'_>,
        keys: &[Key],
    ) -> Result<Vec<(GroupKey, Key, u64)>> {
        let seekers = finder.take(keys)?;
        finder.prepare(&seekers)?;
        let resolved: Vec<_> = seekers.iter().map(|seeker| finder.resolve(seeker)).collect();
        let targets = resolved.iter().flatten().filter_map(Resolved::found);
        self.load_heads_of(store, keys.iter().copied().chain(targets))?;
        let mut links = store.links_of_any(keys)?;
        let declared: BTreeSet<[Key; 2]> = (seekers.iter().zip(&resolved))
            .flat_map(|(seeker, all)| all.iter().filter_map(|one| Some([seeker.key, one.found()?])))
            .collect();
        links.retain(|(key, link)| {
            let [(first, _), (second, _)] = key.ends;
            let is_declared =
                declared.contains(&[first, second]) || declared.contains(&[second, first]);
            is_declared || link.claims.iter().any(|claim| claim.by_address)
        });
        self.load_links(store, links)?;
        let mut unresolved = Vec::new();
        for (seeker, all) in seekers.iter().zip(&resolved) {
            self.claim_by_address(seeker.key, all);
            let count = all.iter().filter(|one| one.found().is_none()).count();
            unresolved.push((seeker.group, seeker.key, count as u64));
        }
        Ok(unresolved)
    }

    fn claim_by_address(&mut self, entry: Key, resolved: &[Resolved<'_>]) {
        self.withdraw_claims(entry, |claim| claim.by_address);
        for one in resolved {
            let Some(target) = one.found() else { continue };
            let link = &one.link;
            let (key, is_flipped) = self.key_in_any_order(LinkKey {
                ends: [(entry, link.column.clone()), (target, link.target_column.clone())],
                link_type: link.link_type.clone(),
            });
            let claim = Claim::new(Writer::Source, is_flipped.into(), link.aspects.clone());
            let claims = &mut self.link(&key).claims;
            // The entry may have named the same target by its id, or by another address.
            if claims.iter().all(|other| (other.writer, other.end) != (claim.writer, claim.end)) {
                claims.push(Claim { by_address: true, ..claim });
            }
        }
    }

    /// As [`Self::stored_key`], but a new undirected link across groups has its ends in the order
    /// of their ids. It is then the same whichever of its ends declares it first.
    fn key_in_any_order(&self, key: LinkKey) -> (LinkKey, bool) {
        let (key, is_flipped) = self.stored_key(key);
        let is_directed = self.types.link(&key.link_type).is_ok_and(|found| found.directed);
        let [first, second] = self.end_names(&key);
        let is_backwards = (&second.id, &second.group) < (&first.id, &first.group);
        if !is_directed && is_backwards && !self.links.contains_key(&key) {
            return (key.flipped(), !is_flipped);
        }
        (key, is_flipped)
    }

    /// The loaded links whose claims by address the rules have changed. A join that a person left
    /// out of a link is not among them, as it is away only until its table is next synced.
    pub(crate) fn links_claimed_otherwise(&self) -> Vec<&LinkKey> {
        let ends = |claims: &[Claim]| -> BTreeSet<usize> {
            claims.iter().filter(|claim| claim.by_address).map(|claim| claim.end).collect()
        };
        let mut changed = Vec::new();
        for (key, edit) in &self.links {
            let before = edit.before.as_ref().map(|link| ends(&link.claims)).unwrap_or_default();
            let after = ends(&edit.after.claims);
            let is_left_out = key.link_type.is("schema-join") && before.is_subset(&after);
            changed.extend((before != after && !is_left_out).then_some(key));
        }
        changed
    }
}
