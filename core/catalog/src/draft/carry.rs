//! How what people attached follows a rename, and goes back if the old name does.

use std::collections::HashSet;

use tributary_model::{AspectKey, Writer};

use super::Draft;
use crate::record::{Key, LinkKey, StoredLayer};

impl Draft<'_> {
    /// Whether people have attached anything to an entry that is open.
    pub(super) fn is_curated(&self, entry: Key) -> bool {
        self.entries[&entry].after.layers.iter().any(StoredLayer::is_personal)
            || self.links_of(entry).any(|(_, link)| link.is_claimed_by(Writer::Person))
    }

    /// Brings back what renames carried away from an entry that now returns.
    pub(super) fn reclaim_curation(&mut self, key: Key) {
        let mut visited = vec![key];
        while let Some(next) = visited.last().and_then(|last| self.head(*last)?.successor)
            && self.entries.contains_key(&next)
            && !visited.contains(&next)
        {
            self.carry(next, key, |trail| trail.contains(&key));
            visited.push(next);
        }
    }

    /// Moves those of people's values and links whose trails `which` picks. One that would
    /// overwrite another stays where it is.
    pub(super) fn carry(&mut self, from: Key, to: Key, which: impl Fn(&[Key]) -> bool) {
        let personal = self.record(to).layers.iter().filter(|stored| stored.is_personal());
        let taken: HashSet<AspectKey> = personal.map(|stored| stored.layer.key.clone()).collect();
        let moves = |stored: &mut StoredLayer| {
            stored.is_personal() && which(&stored.trail) && !taken.contains(&stored.layer.key)
        };
        let mut moved: Vec<StoredLayer> = self.record(from).layers.extract_if(.., moves).collect();
        moved.iter_mut().for_each(|stored| extend_trail(&mut stored.trail, from, to));
        self.record(to).layers.extend(moved);

        let claimed = self.links_of(from).filter(|(_, link)| link.is_claimed_by(Writer::Person));
        let moving = claimed.map(|(key, link)| {
            (key.clone(), [0, 1].map(|at| key.ends[at].0 == from && which(&link.trails[at])))
        });
        for (key, ends) in moving.filter(|(_, ends)| ends.contains(&true)).collect::<Vec<_>>() {
            self.carry_link(&key, ends, from, to);
        }
    }

    fn carry_link(&mut self, old: &LinkKey, moving: [bool; 2], from: Key, to: Key) {
        let ends = || (0..2).filter(|at| moving[*at]);
        let mut new = old.clone();
        ends().for_each(|at| new.ends[at].0 = to);
        let (new, flipped) = self.oriented(new);
        if self.link(&new).is_claimed_by(Writer::Person) {
            return;
        }
        let mut personal = self.link(old).take_personal();
        ends().for_each(|at| extend_trail(&mut personal.trails[at], from, to));
        if flipped {
            personal.flip();
        }
        self.link(&new).set_personal(personal);
    }
}

fn extend_trail(trail: &mut Vec<Key>, from: Key, to: Key) {
    match trail.iter().position(|earlier| *earlier == to) {
        Some(home) => trail.truncate(home),
        None => trail.push(from),
    }
}
