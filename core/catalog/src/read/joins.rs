//! Reading joins: those of one table, the best-connected tables, and rejections.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use tributary_model::{ColumnPairs, ColumnPath, EntryId, EntryName, Join, LinkEnd, Relation};

use super::asset::chain_end;
use super::asset::links::AssetLink;
use super::reader::Reader;
use super::resolve::Found;
use crate::data::key::{GroupKey, Key};
use crate::data::link::{Link, LinkKey};
use crate::error::Result;
use crate::store::links::JoinedPair;

/// A [`Network`] lists the rejected joins of at most this many links.
const REJECTIONS: usize = 200;

/// A join that a person rejected.
#[derive(Debug, Clone, Serialize)]
pub struct RejectedJoin {
    /// Its two tables.
    pub entries: [EntryName; 2],
    /// Pairs of a column of the first and one of the second.
    pub columns: ColumnPairs,
}

/// The best-connected tables among those that the joins of a table, a namespace or a source touch.
#[derive(Debug, Clone)]
pub struct Network {
    /// The best-connected table comes first. Each later one is the best connected of those that join
    /// an earlier one.
    pub tables: Vec<EntryName>,
    /// How many tables those joins touch.
    pub total: usize,
    /// The first of the joins there that people rejected.
    pub rejected: Vec<RejectedJoin>,
}

/// A join, seen from one of its two tables.
#[derive(Debug, Clone)]
pub struct TableJoin {
    /// The table at the other end.
    pub other: EntryName,
    /// Whether this table is the join's source side, which refers to the other's key.
    pub refers: bool,
    /// Whether a query can read the other table.
    pub is_queryable: bool,
    /// The join.
    pub join: Join,
}

impl Reader {
    /// Up to `count` of the tables that the joins of something touch.
    pub fn network(&self, of: &Found, count: usize) -> Result<Network> {
        let of = &match of {
            Found::Entry(name, column) => Found::Entry(self.physical(name)?, column.clone()),
            Found::Group(_) => of.clone(),
        };
        let (group, root) = self.keys_of(of)?;
        let seen = self.groups.iter().filter(|group| self.rights.sees_group(&group.name));
        let seen: BTreeSet<GroupKey> = seen.map(|group| group.key).collect();
        let mut neighbours = BTreeMap::<Key, Vec<Key>>::new();
        let mut disputed = BTreeSet::new();
        let described = self.all_described()?;
        let mut add = |pair: JoinedPair| {
            if seen.contains(&pair.far_group) {
                disputed.extend(pair.may_have_rejections.then_some(pair.ends));
                let [first, second] =
                    pair.ends.map(|end| chain_end(&described, end).unwrap_or(end));
                for [near, far] in [[first, second], [second, first]] {
                    if pair.is_visible {
                        neighbours.entry(near).or_default().push(far);
                    }
                }
            }
        };
        self.store.each_join(group, root, &mut add)?;
        let describers = self.describers_within(of, &described)?;
        for group in describers.values().collect::<BTreeSet<_>>() {
            self.store.each_join(*group, None, |pair| {
                if pair.ends.iter().any(|end| describers.contains_key(end)) {
                    add(pair);
                }
            })?;
        }
        let mut rejected = Vec::new();
        for [first, second] in disputed.into_iter().take(REJECTIONS) {
            for (key, link) in self.store.links_between(first, second)? {
                if self.sees_link(&key, &link)? {
                    rejected.extend(self.rejections(&key, &link)?);
                }
            }
        }
        let total = neighbours.len();
        let names = best_connected(neighbours, root).take(count).map(|key| self.name_of(key));
        Ok(Network {
            tables: names.filter_map(Result::transpose).collect::<Result<_>>()?,
            total,
            rejected,
        })
    }

    /// Each describer that the caller may read, with the entry that it describes.
    fn all_described(&self) -> Result<HashMap<Key, Key>> {
        let pairs = if self.has_describers()? { self.store.all_same_as()? } else { Vec::new() };
        Ok(self.readable(pairs)?.into_iter().collect())
    }

    /// The describers of the tables in a group, or at or beneath an entry, each with its group.
    fn describers_within(
        &self,
        scope: &Found,
        described: &HashMap<Key, Key>,
    ) -> Result<HashMap<Key, GroupKey>> {
        let (group, _) = self.keys_of(scope)?;
        let is_within = |id: &EntryId| match scope {
            Found::Group(_) => true,
            Found::Entry(root, _) => *id == root.id || id.ancestors().any(|above| above == root.id),
        };
        let places = self.store.groups_and_ids(&Vec::from_iter(described.values().copied()))?;
        let tables = places.into_iter().filter(|(_, own, id)| *own == group && is_within(id));
        let tables: BTreeSet<Key> = tables.map(|(key, ..)| key).collect();
        let is_wanted =
            |key: &Key| chain_end(described, *key).is_some_and(|it| tables.contains(&it));
        let describers: Vec<Key> = described.keys().copied().filter(is_wanted).collect();
        let places = self.store.groups_and_ids(&describers)?;
        Ok(places.into_iter().map(|(key, group, _)| (key, group)).collect())
    }

    pub(crate) fn rejections(&self, key: &LinkKey, link: &Link) -> Result<Vec<RejectedJoin>> {
        let mut all = Vec::new();
        for claim in link.claims.iter().filter(|claim| !claim.rejected.is_empty()) {
            let ends = self.end_names(key)?;
            let entries = [claim.end, 1 - claim.end].map(|at| ends[at].clone());
            let columns = claim.rejected.iter().cloned();
            all.extend(columns.map(|columns| RejectedJoin { entries: entries.clone(), columns }));
        }
        Ok(all)
    }

    /// A table's visible joins on top-level columns, by the other table's name.
    pub fn joins(&self, name: &EntryName) -> Result<Vec<TableJoin>> {
        let own = self.live_head(name)?;
        let mut all = Vec::new();
        let table = self.store.head(self.table_of(own.key)?)?.unwrap_or_else(|| own.clone());
        let own_relation =
            Relation::Other(table.relation.names(&self.name(table.group, table.id)?));
        for AssetLink { key, link, .. } in self.asset_links(own.key)? {
            let aspect = link.visible.as_ref().and_then(|all| all.get(&"schema-join".into()));
            let here = usize::from(key.ends[0].0 != own.key);
            let (Some(data), Some(far)) = (aspect, self.store.head(key.ends[1 - here].0)?) else {
                continue;
            };
            let other = self.name(far.group, far.id.clone())?;
            let whole = ColumnPath::default();
            let mut ends = [(name, &own), (&other, &far)].map(|(name, head)| LinkEnd {
                name,
                entry_type: &head.entry_type,
                relation: &head.relation,
                columns: &head.columns,
                path: &whole,
            });
            ends[0].relation = &own_relation;
            ends.swap(0, here);
            for join in Join::all_in(data) {
                let source = join.source_end(ends.each_ref());
                let is_plain = [(&join.source, source), (&join.target, 1 - source)].iter().all(
                    |(side, end)| {
                        side.fields
                            .iter()
                            .all(|name| ends[*end].columns.has(&ColumnPath::of([name])))
                    },
                );
                if is_plain {
                    all.push(TableJoin {
                        other: other.clone(),
                        refers: source == here,
                        is_queryable: far.relation != Relation::Nameless,
                        join,
                    });
                }
            }
        }
        all.sort_by(|a, b| a.other.cmp(&b.other));
        Ok(all)
    }
}

/// A table's place in the order of [`Network::tables`]. The least comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TableRank {
    is_root: Reverse<bool>,
    neighbours: Reverse<usize>,
    key: Key,
}

/// Every table, in the order of [`Network::tables`], but starting with `root` if that is one of them.
fn best_connected(
    mut neighbours: BTreeMap<Key, Vec<Key>>,
    root: Option<Key>,
) -> impl Iterator<Item = Key> {
    for list in neighbours.values_mut() {
        list.sort_unstable();
        list.dedup();
    }
    let rank = move |key: Key, list: &[Key]| TableRank {
        is_root: Reverse(Some(key) == root),
        neighbours: Reverse(list.len()),
        key,
    };
    let mut unlisted: BTreeSet<_> = neighbours.iter().map(|(key, list)| rank(*key, list)).collect();
    // The unlisted tables that join a listed one.
    let mut frontier = BTreeSet::new();
    std::iter::from_fn(move || {
        let next = frontier.pop_first().or_else(|| unlisted.first().copied())?;
        unlisted.remove(&next);
        let joined = neighbours[&next.key].iter().map(|key| rank(*key, &neighbours[key]));
        frontier.extend(joined.filter(|other| unlisted.contains(other)));
        Some(next.key)
    })
}
