//! Walking a group's entries and links from a cursor, and finding a link by its name.

use tributary_model::{Entry, EntryId, EntryLink, EntryName, GroupName, LinkName};

use super::reader::Reader;
use crate::access::permission::{Permission, Verb};
use crate::data::record::{Head, Record};
use crate::error::{Error, Result};
use crate::store::links::LinksOf;

const BATCH: u32 = 128;

/// The digest in an id that may be a derived one. Such an id ends in 24 hex digits, and the first
/// eight of them are the digest.
fn digest_in(link_id: &str) -> Option<u32> {
    let start = link_id.len().checked_sub(24)?;
    u32::from_str_radix(link_id.get(start..start + 8)?, 16).ok()
}

/// Whose entries or links to walk.
#[derive(Debug, Clone, Copy)]
pub enum Within<'a> {
    /// Those that are kept in a group.
    Group(&'a GroupName),
    /// An entry's children in its own group, or the links that have it at either end.
    Entry(&'a EntryName),
    /// The entries whose ids start with this one's and a slash, as a glossary's parts do.
    Prefix(&'a EntryName),
}

impl Reader {
    /// Visits live entries without their aspects, in the order of their ids, until `visit` gives `false`.
    pub fn each_entry(
        &self,
        within: Within<'_>,
        after: Option<EntryId>,
        mut visit: impl FnMut(Entry) -> bool,
    ) -> Result<()> {
        let (group, parent, prefix) = match within {
            Within::Group(group) => (self.group_named(group)?.key, None, String::new()),
            Within::Prefix(name) => (self.head_named(name)?.group, None, format!("{}/", name.id)),
            Within::Entry(name) => {
                self.rights.require_read(name)?;
                // A parent need not exist yet.
                let Some(head) = self.stored_head(name)? else { return Ok(()) };
                (head.group, Some(head.key), String::new())
            }
        };
        let mut after = after.unwrap_or(EntryId::opaque(String::new()));
        loop {
            let page: Vec<Head> = self.store.live_heads(group, parent, &prefix, &after, BATCH)?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.id.clone();
            for head in page {
                if !visit(self.render(&Record { head, layers: Vec::new() })?) {
                    return Ok(());
                }
            }
        }
    }

    /// Visits the visible links after a cursor until `visit` gives `false`. Each comes with the
    /// cursor that follows it.
    pub fn each_link(
        &self,
        within: Within<'_>,
        mut after: i64,
        mut visit: impl FnMut(i64, EntryLink) -> bool,
    ) -> Result<()> {
        let of = match within {
            Within::Group(group) => LinksOf::Group(self.group_named(group)?.key),
            Within::Entry(name) | Within::Prefix(name) => LinksOf::Entry(self.live_head(name)?.key),
        };
        loop {
            let page = self.store.links_after(of, after, BATCH)?;
            let Some((last, ..)) = page.last() else { return Ok(()) };
            after = *last;
            for (cursor, key, link) in page {
                if self.visible_link(&key, &link)?.is_some_and(|link| !visit(cursor, link)) {
                    return Ok(());
                }
            }
        }
    }

    /// As [`Self::each_link`] of an entry, but with the links of its whole asset.
    pub fn each_asset_link(
        &self,
        name: &EntryName,
        after: i64,
        mut visit: impl FnMut(i64, EntryLink) -> bool,
    ) -> Result<()> {
        if !self.has_describers()? {
            return self.each_link(Within::Entry(name), after, visit);
        }
        for one in self.asset_links(self.live_head(name)?.key)? {
            if let Some(aspects) = one.link.visible.as_ref().filter(|_| one.number > after)
                && !visit(one.number, self.render_asset_link(&one, aspects)?)
            {
                break;
            }
        }
        Ok(())
    }

    /// The visible link of this name.
    pub fn link(&self, name: &LinkName) -> Result<EntryLink> {
        let group = self.groups.iter().find(|group| group.name == name.group);
        let digest = digest_in(&name.id);
        let candidates = group
            .map(|group| self.store.links_maybe_named(group.key, &name.id, digest))
            .transpose()?;
        for (key, link) in candidates.into_iter().flatten() {
            if let Some(link) = self.visible_link(&key, &link)?.filter(|link| link.name == *name) {
                return Ok(link);
            }
        }
        self.rights.require(Permission::EntryLinks(Verb::Get), &name.group)?;
        Err(Error::NotFound(format!("there is no link {name}")))
    }
}
