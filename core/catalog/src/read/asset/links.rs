//! The links of an asset. Those of all its entries count as the entry's own, and a link to a
//! describer counts as one to its table.

use std::collections::{BTreeMap, HashMap};

use tributary_model::{
    ColumnPath, EntryLink, EntryName, JoinClaims, LinkAspects, LinkEnd, Relation, Writer,
};

use crate::data::key::Key;
use crate::data::link::{Link, LinkKey, references};
use crate::data::record::Head;
use crate::error::{Error, Result};
use crate::read::reader::Reader;
use crate::store::links::LinksOf;

/// A link as an entry shows it. It may stand for several stored links.
pub(crate) struct AssetLink {
    /// Its ends, as they are shown.
    pub(crate) key: LinkKey,
    /// The first stored link, with the claims of all and what those give.
    pub(crate) link: Link,
    /// The first stored link's key, which gives it its name.
    pub(super) stored: LinkKey,
    /// The first stored link's place in listings.
    pub(crate) number: i64,
    /// The stored link that people's part of it is on.
    pub(super) personal: Option<LinkKey>,
    /// Whether any of it is stored with other ends.
    pub(crate) is_moved: bool,
}

impl AssetLink {
    fn as_stored((number, key, link): (i64, LinkKey, Link)) -> Self {
        let personal = link.is_claimed_by(Writer::Person).then(|| key.clone());
        Self { stored: key.clone(), key, link, number, personal, is_moved: false }
    }

    /// Moves an end to another entry of the same asset, unless that lacks the end's column.
    fn move_end(&mut self, at: usize, to: &Head) {
        let Some(column) = to.columns.matching(&self.key.ends[at].1) else { return };
        if self.key.link_type.is("schema-join") {
            let [first, second] = &self.stored.ends;
            let mut claims = JoinClaims::new(&self.link.claims, first == second);
            claims.respell_columns(at, |column| to.columns.matching(column));
            self.link.claims = claims.into_claims();
        }
        self.key.ends[at] = (to.key, column);
        self.is_moved = true;
    }

    /// Takes in another that has the same ends, in either order.
    fn absorb(&mut self, mut other: Self) {
        if other.key.ends != self.key.ends {
            other.link.claims.iter_mut().for_each(|claim| claim.end = 1 - claim.end);
        }
        self.link.claims.append(&mut other.link.claims);
        if let Some((shown, more)) = self.link.visible.as_mut().zip(other.link.visible) {
            more.into_iter().for_each(|(name, data)| _ = shown.entry(name).or_insert(data));
        }
        self.personal = self.personal.take().or(other.personal);
        self.is_moved = true;
    }
}

impl Reader {
    /// The links that an entry shows, hidden ones too, in the order of listings.
    pub(crate) fn asset_links(&self, entry: Key) -> Result<Vec<AssetLink>> {
        let members = self.members_of(entry)?;
        let links = self.stored_links(&members)?;
        let ends: Vec<Key> = links.iter().flat_map(|one| &one.key.ends).map(|end| end.0).collect();
        let mut shown_as = self.tables_of(&ends)?;
        shown_as.extend(members.iter().map(|member| (*member, entry)));
        shown_as.remove(&entry);
        if shown_as.is_empty() {
            return Ok(links);
        }
        let is_moving =
            |one: &&AssetLink| one.key.ends.iter().any(|end| shown_as.contains_key(&end.0));
        let ends = links.iter().filter(is_moving).flat_map(|one| &one.key.ends).map(|end| end.0);
        let heads = self.store.heads(ends.chain(shown_as.values().copied()))?;
        let heads: HashMap<Key, Head> = heads.into_iter().map(|head| (head.key, head)).collect();

        let mut moved: Vec<AssetLink> =
            links.into_iter().filter_map(|one| moved(one, entry, &shown_as, &heads)).collect();
        // A link that is stored as it shows gives the name.
        moved.sort_by_key(|one| (one.link.visible.is_none(), one.is_moved));
        let mut by_ends = BTreeMap::<LinkKey, AssetLink>::new();
        for one in moved {
            let mut ends = one.key.clone();
            if !self.types().link(&ends.link_type).is_ok_and(|found| found.directed) {
                ends.ends.sort();
            }
            match by_ends.get_mut(&ends) {
                Some(first) => first.absorb(one),
                None => _ = by_ends.insert(ends, one),
            }
        }
        let mut all: Vec<AssetLink> = by_ends.into_values().collect();
        for one in all.iter_mut().filter(|one| one.is_moved && one.key.link_type.is("schema-join"))
        {
            one.link.visible = self.joins_shown(one, &heads)?;
        }
        all.sort_by_key(|one| one.number);
        Ok(all)
    }

    /// The links of some entries that the caller may read, as they are stored.
    pub(crate) fn stored_links(&self, entries: &[Key]) -> Result<Vec<AssetLink>> {
        let mut stored = BTreeMap::new();
        for entry in entries {
            let links = self.store.links_after(LinksOf::Entry(*entry), 0, u32::MAX)?;
            stored.extend(links.into_iter().map(|one| (one.0, AssetLink::as_stored(one))));
        }
        self.cache_names(stored.values().flat_map(|one| &one.key.ends).map(|end| end.0))?;
        let mut links = Vec::new();
        for one in stored.into_values() {
            links.extend(self.sees_link(&one.key, &one.link)?.then_some(one));
        }
        Ok(links)
    }

    /// What the claims on a join give between the tables that it is shown on.
    fn joins_shown(
        &self,
        one: &AssetLink,
        heads: &HashMap<Key, Head>,
    ) -> Result<Option<LinkAspects>> {
        // A join's sides have the names that SQL takes, which are those of the physical tables.
        let side = |at: usize| {
            let head = heads.get(&one.key.ends[at].0).ok_or_else(lost_end)?;
            let table = heads.get(&self.table_of(head.key)?).unwrap_or(head);
            let names = table.relation.names(&self.name(table.group, table.id.clone())?);
            let name = self.name(head.group, head.id.clone())?;
            Ok::<_, Error>((head, name, Relation::Other(names)))
        };
        let sides = [side(0)?, side(1)?];
        let whole = ColumnPath::default();
        let ends = sides.each_ref().map(|(head, name, relation)| LinkEnd {
            name,
            entry_type: &head.entry_type,
            relation,
            columns: &head.columns,
            path: &whole,
        });
        let link_type = self.types().link(&one.key.link_type)?;
        Ok(link_type
            .derive(self.types(), ends[0].name.group.home(), &ends, &one.link.claims)
            .aspects)
    }

    /// The link with these aspects, under the name that it is stored by.
    pub(crate) fn render_asset_link(
        &self,
        one: &AssetLink,
        aspects: &LinkAspects,
    ) -> Result<EntryLink> {
        let mut link = self.render_link(&one.stored, &one.link, aspects)?;
        link.create_time = Some(one.link.create_time);
        link.update_time = Some(one.link.update_time);
        if one.is_moved {
            link.entry_references = references(self.types(), &one.key, self.end_names(&one.key)?);
        }
        Ok(link)
    }

    pub(crate) fn end_names(&self, key: &LinkKey) -> Result<[EntryName; 2]> {
        let end = |at: usize| self.name_of(key.ends[at].0)?.ok_or_else(lost_end);
        Ok([end(0)?, end(1)?])
    }
}

fn lost_end() -> Error {
    Error::damaged("a link has lost an end")
}

/// A stored link with its ends where `entry` shows them. `None` if `entry` does not show it.
fn moved(
    mut one: AssetLink,
    entry: Key,
    shown_as: &HashMap<Key, Key>,
    heads: &HashMap<Key, Head>,
) -> Option<AssetLink> {
    let ends = one.key.ends.each_ref().map(|(end, _)| *end);
    let shown = ends.map(|end| *shown_as.get(&end).unwrap_or(&end));
    // A link between two entries of one asset would become a link to itself.
    let is_within_asset = ends[0] != ends[1] && shown[0] == shown[1];
    let are_live = ends.iter().all(|end| heads.get(end).is_some_and(Head::is_live));
    let shows = one.link.visible.is_some() || one.key.link_type.is("schema-join");
    if are_live && shows && !is_within_asset {
        for at in (0..2).filter(|at| shown[*at] != ends[*at]) {
            one.move_end(at, heads.get(&shown[at])?);
        }
    }
    one.key.ends.iter().any(|(end, _)| *end == entry).then_some(one)
}
