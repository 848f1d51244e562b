//! Reading one entry, with its aspects or with all that the catalog holds of it.

use tributary_model::{Entry, EntryLink, EntryName, Layer, LinkAspects};

use super::joins::RejectedJoin;
use super::reader::Reader;
use super::render::link_order;
use crate::data::record::Head;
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
        self.render_for_caller(&self.store.record(head)?)
    }

    /// All that the catalog holds of an entry.
    pub fn details(&self, name: &EntryName) -> Result<Details> {
        let mut record = self.store.record(self.head_named(name)?)?;
        if !self.rights.sees_data(name) {
            record.layers.retain(|stored| !self.holds_data(&stored.layer.key));
        }
        let head = &record.head;
        let mut links = Vec::new();
        let mut dormant_links = Vec::new();
        let mut rejected = Vec::new();
        for (key, link) in self.links_of(head.key)? {
            if !self.sees_link(&key, &link)? {
                continue;
            }
            rejected.extend(self.rejections(&key, &link)?);
            let (list, aspects) = match &link.visible {
                Some(aspects) => (&mut links, aspects),
                None if link.is_affirmed(&key) => (&mut dormant_links, &LinkAspects::new()),
                None => continue,
            };
            let create_time = Some(link.create_time);
            let update_time = Some(link.update_time);
            list.push(EntryLink {
                create_time,
                update_time,
                ..self.render_link(&key, &link, aspects)?
            });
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
            links,
            dormant_links,
            rejected_joins: rejected,
            declared: head.declared,
        })
    }
}
