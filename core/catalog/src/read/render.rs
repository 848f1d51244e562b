//! Turning stored entries and links into what a caller may see of them.

use std::collections::BTreeMap;

use tributary_model::{
    Aspect, AspectData, AspectKey, Entry, EntryLink, LinkAspects, LinkName, TypeName,
};

use super::reader::Reader;
use crate::access::permission::READ;
use crate::data::link::{Link, LinkKey, references};
use crate::data::record::Record;
use crate::error::Result;

impl Reader {
    /// An entry for this caller. Aspects that hold data are emptied unless the caller may read the
    /// data.
    pub(crate) fn render_for_caller(&self, record: &Record) -> Result<Entry> {
        let mut entry = self.render(record)?;
        if !self.rights.sees_data(&entry.name) {
            for (_, aspect) in entry.aspects.iter_mut().filter(|(key, _)| self.holds_data(key)) {
                aspect.data = AspectData::stored("{}");
            }
        }
        Ok(entry)
    }

    /// Whether an aspect holds an entry's data. One whose type was deleted might, so it counts.
    pub(crate) fn holds_data(&self, key: &AspectKey) -> bool {
        self.types().aspect(&key.aspect_type).ok().is_none_or(|found| found.holds_data())
    }

    /// An entry with its visible aspects, including those that hold data.
    pub(crate) fn render(&self, record: &Record) -> Result<Entry> {
        let head = &record.head;
        let name = self.name(head.group, head.id.clone())?;
        let visible = head.owner(self.types(), &name.group).visible(record.layers());
        let mut aspects: BTreeMap<_, _> =
            visible.into_iter().map(|(key, data)| (key.clone(), Aspect::new(&key, data))).collect();
        for stored in record.layers.iter().filter(|stored| stored.aspect_source.is_some()) {
            aspects
                .entry(stored.layer.key.clone())
                .and_modify(|aspect| aspect.aspect_source.clone_from(&stored.aspect_source));
        }
        Ok(Entry {
            name,
            entry_type: head.entry_type.clone(),
            create_time: Some(head.create_time),
            update_time: Some(head.update_time),
            parent_entry: head
                .parent
                .map(|key| self.name_of(key))
                .transpose()?
                .flatten()
                .filter(|parent| self.rights.sees(parent)),
            fully_qualified_name: head.fully_qualified_name.clone(),
            entry_source: head.source.clone(),
            aspects,
        })
    }

    /// The link, without its times.
    pub(crate) fn render_link(
        &self,
        key: &LinkKey,
        link: &Link,
        aspects: &LinkAspects,
    ) -> Result<EntryLink> {
        let names = self.end_names(key)?;
        let sees_data = names.iter().all(|end| self.rights.sees_data(end));
        let aspect = |(name, data): (&TypeName, &AspectData)| {
            let key = AspectKey::of(name);
            let data = if sees_data || !self.holds_data(&key) {
                data.clone()
            } else {
                AspectData::stored("{}")
            };
            (name.clone(), Aspect::new(&key, data))
        };
        let given = link.name.as_ref().and_then(|(key, id)| {
            Some(LinkName {
                group: self.groups.iter().find(|group| group.key == *key)?.name.clone(),
                id: id.clone(),
            })
        });
        Ok(EntryLink {
            name: given.unwrap_or_else(|| key.derived_name(&names)),
            entry_link_type: key.link_type.clone(),
            create_time: None,
            update_time: None,
            entry_references: references(self.types(), key, names),
            aspects: aspects.iter().map(aspect).collect(),
        })
    }
}

/// A key that sorts links by names alone, and so in the same order in any catalog.
pub(crate) fn link_order(link: &EntryLink) -> impl Ord + use<> {
    (link.entry_link_type.clone(), link.entry_references.clone().map(|end| (end.name, end.path)))
}

impl Reader {
    /// A link as the caller sees it, unless it is hidden or the caller may not read it.
    pub(crate) fn visible_link(&self, key: &LinkKey, link: &Link) -> Result<Option<EntryLink>> {
        let Some(aspects) = &link.visible else { return Ok(None) };
        if !self.sees_link(key, link)? {
            return Ok(None);
        }
        let create_time = Some(link.create_time);
        let update_time = Some(link.update_time);
        Ok(Some(EntryLink { create_time, update_time, ..self.render_link(key, link, aspects)? }))
    }

    /// Whether the caller may read both ends of a link, and the group that stores it.
    pub(crate) fn sees_link(&self, key: &LinkKey, link: &Link) -> Result<bool> {
        if self.rights.may_anywhere(READ) {
            return Ok(true);
        }
        let [Some(first), Some(second)] =
            [self.name_of(key.ends[0].0)?, self.name_of(key.ends[1].0)?]
        else {
            return Ok(false);
        };
        let kept_in = link
            .name
            .as_ref()
            .and_then(|(key, _)| self.groups.iter().find(|group| group.key == *key));
        let is_open = kept_in.is_none_or(|group| {
            [&first.group, &second.group].contains(&&group.name)
                || self.rights.sees_group(&group.name)
        });
        Ok(is_open && self.rights.sees(&first) && self.rights.sees(&second))
    }
}
