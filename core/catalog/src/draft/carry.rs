//! Carrying what people attached to another entry or column, and following an entry's rename.

use std::collections::HashSet;

use tributary_model::{AspectKey, ColumnPath, Writer, withhold_values};

use super::Draft;
use crate::data::key::Key;
use crate::data::link::LinkKey;
use crate::data::trail::Trail;

/// Decides where a value or a link moves. Given the column that it is on, it returns the new
/// column, or `None` to leave it where it is. The empty path stands for the entry itself. It also
/// gets a copy of the trail, in which to record the move.
pub(super) type Route<'a> = &'a dyn Fn(&ColumnPath, &mut Trail) -> Option<ColumnPath>;

/// What became of people's values and links.
#[derive(Default)]
pub(super) struct Carried {
    /// The values that moved, under their new keys.
    pub(super) values: Vec<AspectKey>,
    /// The links that moved or changed, under their new keys.
    pub(super) links: Vec<LinkKey>,
    /// The column of each that stayed, because it would have overwritten another.
    pub(super) blocked: Vec<ColumnPath>,
}

impl Draft<'_> {
    /// Whether people have attached anything to an entry that is open.
    pub(super) fn is_curated(&self, entry: Key) -> bool {
        self.entries[&entry].after.layers.iter().any(|stored| stored.is_personal())
            || self.links_of(entry).any(|(_, link)| link.is_claimed_by(Writer::Person))
    }

    /// When a renamed entry's old name returns, moves back the curation that the renames took from
    /// it.
    pub(super) fn reclaim_curation(&mut self, key: Key) {
        let mut visited = vec![key];
        while let Some(next) = visited.last().and_then(|last| self.head(*last)?.successor)
            && self.entries.contains_key(&next)
            && !visited.contains(&next)
        {
            self.follow_entry(next, key, |trail| trail.has_been_on(key));
            visited.push(next);
        }
    }

    /// Moves people's values and links from one entry to another, each to the column of the same
    /// name. `which` picks them by their trails.
    pub(super) fn follow_entry(&mut self, from: Key, to: Key, which: impl Fn(&Trail) -> bool) {
        self.carry(from, to, &|column, trail| {
            which(trail).then(|| {
                trail.move_between(from, to);
                column.clone()
            })
        });
    }

    /// Moves people's values and links as `route` says. `from` and `to` may be one entry.
    pub(super) fn carry(&mut self, from: Key, to: Key, route: Route<'_>) -> Carried {
        let mut carried = Carried::default();
        self.carry_values(from, to, route, &mut carried);
        let claimed = self.links_of(from).filter(|(_, link)| link.is_claimed_by(Writer::Person));
        for key in claimed.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.carry_link(&key, from, to, route, &mut carried);
        }
        carried
    }

    fn carry_values(&mut self, from: Key, to: Key, route: Route<'_>, carried: &mut Carried) {
        let personal = self.record(to).layers.iter().filter(|stored| stored.is_personal());
        let mut taken: HashSet<AspectKey> =
            personal.map(|stored| stored.layer.key.clone()).collect();
        let leaving = self.record(from).layers.extract_if(.., |stored| {
            let mut trail = stored.trail.clone();
            let old = &stored.layer.key;
            let Some(path) = stored.is_personal().then(|| route(&old.path, &mut trail)).flatten()
            else {
                return false;
            };
            let new = AspectKey { aspect_type: old.aspect_type.clone(), path };
            if !taken.insert(new.clone()) {
                carried.blocked.push(old.path.clone());
                return false;
            }
            carried.values.push(new.clone());
            stored.layer.key = new;
            stored.trail = trail;
            true
        });
        let moved: Vec<_> = leaving.collect();
        if !moved.is_empty() {
            let layers = &mut self.record(to).layers;
            layers.extend(moved);
            withhold_values(layers.iter_mut().map(|stored| &mut stored.layer));
        }
    }

    fn carry_link(
        &mut self,
        old: &LinkKey,
        from: Key,
        to: Key,
        route: Route<'_>,
        carried: &mut Carried,
    ) {
        let mut new = old.clone();
        let mut trails = self.link(old).trails.clone();
        for (end, trail) in new.ends.iter_mut().zip(&mut trails).filter(|(end, _)| end.0 == from) {
            if let Some(column) = route(&end.1, trail) {
                *end = (to, column);
            }
        }
        let Some(moving) = (0..2).find(|at| new.ends[*at] != old.ends[*at]) else { return };
        let (new, flipped) = self.stored_key(new);
        if self.link(&new).is_claimed_by(Writer::Person) {
            return carried.blocked.push(old.ends[moving].1.clone());
        }
        let mut personal = self.link(old).take_personal();
        personal.trails = trails;
        if flipped {
            personal.flip();
        }
        self.link(&new).set_personal(personal);
        carried.links.push(new);
    }
}
