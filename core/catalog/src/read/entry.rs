//! Reading one entry, with its aspects or with all that the catalog holds of it.

use tributary_model::{Descriptions, Entry, EntryLink, EntryName, Layer, LinkAspects, Relation};

use super::asset::merge::Merged;
use super::joins::RejectedJoin;
use super::reader::Reader;
use super::render::link_order;
use crate::data::record::Head;
use crate::data::unresolved::UnresolvedLink;
use crate::error::Result;

/// All that the catalog holds of an entry.
#[derive(Debug, Clone)]
pub struct Details {
    /// The entry with its visible aspects or, if it is removed, its last ones.
    pub entry: Entry,
    /// Whether it is gone from its source.
    pub removed: bool,
    /// What it was renamed to, if that is how it went.
    pub renamed_to: Option<EntryName>,
    /// Whether the last sync left it out.
    pub out_of_scope: bool,
    /// Every writer's values, but for the dormant.
    pub layers: Vec<Layer>,
    /// The values that wait for a column or a type.
    pub dormant: Vec<Layer>,
    /// What each writer says of it, and of its columns.
    pub descriptions: Descriptions,
    /// The table that it describes. Its aspects, layers and links are then those of both.
    pub describes: Option<EntryName>,
    /// The other entries that describe the same table, whose aspects, layers and links it shows too.
    pub described_by: Vec<EntryName>,
    /// What joins call it, which is the qualified SQL name of its table.
    pub sql_name: String,
    /// Whether it is a table that a query can read.
    pub is_queryable: bool,
    /// The links that it declares by address, and that do not show.
    pub unresolved: Vec<UnresolvedLink>,
    /// Its visible links.
    pub links: Vec<EntryLink>,
    /// People's links that wait for an end, or for its column.
    pub dormant_links: Vec<EntryLink>,
    /// The joins that people rejected.
    pub rejected_joins: Vec<RejectedJoin>,
    /// Whether the configuration declares it.
    pub declared: bool,
}

impl Reader {
    /// An entry, live or removed, with its visible aspects. Those that hold data which the caller
    /// may not read are empty.
    pub fn entry(&self, name: &EntryName) -> Result<Entry> {
        self.entry_of(self.head_named(name)?)
    }

    /// As [`Self::entry`], but fails if the entry is removed.
    pub fn live_entry(&self, name: &EntryName) -> Result<Entry> {
        self.entry_of(self.live_head(name)?)
    }

    fn entry_of(&self, head: Head) -> Result<Entry> {
        match self.merged(head.key, None)? {
            Some(merged) => self.render_for_caller(&merged.record),
            None => self.render_for_caller(&self.store.record(head)?),
        }
    }

    /// All that the catalog holds of an entry.
    pub fn details(&self, name: &EntryName) -> Result<Details> {
        let own = self.head_named(name)?;
        let Merged { mut record, mut descriptions, describes, described_by, sql_name } =
            match self.merged(own.key, None)? {
                Some(merged) => merged,
                None => Merged::alone(name, self.store.record(own)?),
            };
        self.describe_copies(&record, &mut descriptions)?;
        if !self.rights.sees_data(name) {
            record.layers.retain(|stored| !self.holds_data(&stored.layer.key));
        }
        let head = &record.head;
        let mut links = Vec::new();
        let mut dormant_links = Vec::new();
        let mut rejected = Vec::new();
        for one in self.asset_links(head.key)? {
            rejected.extend(self.rejections(&one.key, &one.link)?);
            match &one.link.visible {
                Some(aspects) => links.push(self.render_asset_link(&one, aspects)?),
                None if one.link.is_affirmed(&one.key) => {
                    dormant_links.push(self.render_asset_link(&one, &LinkAspects::new())?);
                }
                None => {}
            }
        }
        links.sort_by_cached_key(link_order);
        dormant_links.sort_by_cached_key(link_order);
        let owner = head.owner(self.types(), &name.group);
        let (dormant, layers) = record.layers().cloned().partition(|layer| owner.is_dormant(layer));
        Ok(Details {
            entry: self.render(&record)?,
            removed: !head.is_live(),
            renamed_to: head.successor.map(|key| self.name_of(key)).transpose()?.flatten(),
            out_of_scope: self.store.is_out_of_scope(head.group, head.key)?,
            layers,
            dormant,
            descriptions,
            describes,
            described_by,
            sql_name,
            is_queryable: self.types().is_table(&head.entry_type)
                && head.relation != Relation::Nameless,
            unresolved: self.unresolved_links(&[head.key])?,
            links,
            dormant_links,
            rejected_joins: rejected,
            declared: head.declared,
        })
    }
}
