//! Groups' entries and links, in an order that depends on names alone.

use std::io::Write;

use foldhash::HashMap;
use serde::Serialize;
use tributary_model::{EntryLink, GroupName, LinkAspects};

use crate::access::permission::{Permission, READ, READ_DATA, Verb};
use crate::data::key::Key;
use crate::data::link::Link;
use crate::data::record::{Group, Head, Record, State};
use crate::error::{Error, Result};
use crate::read::reader::Reader;
use crate::read::render::link_order;

/// The layers or the links of this many entries are in memory at once.
const BATCH: usize = 64;

impl Reader {
    fn each_batch<E: From<Error>>(
        &self,
        groups: &[&Group],
        mut visit: impl FnMut(Vec<Head>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        groups.iter().try_for_each(|group| {
            self.store.each_page(group.key, "", |mut page| {
                while !page.is_empty() {
                    visit(page.drain(..BATCH.min(page.len())).collect())?;
                }
                Ok(())
            })
        })
    }

    /// Visits the live and removed entries of some groups.
    pub(super) fn walk_entries<E: From<Error>>(
        &self,
        groups: &[&Group],
        mut visit: impl FnMut(Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_batch(groups, |mut heads| {
            heads.retain(|head| head.state != State::Awaited);
            heads.sort_by_key(|head| head.key);
            let mut records = Vec::new();
            self.store.with_layers(heads, None, |record| {
                records.push(record);
                Ok::<_, Error>(())
            })?;
            records.sort_by(|a, b| a.head.id.as_str().cmp(b.head.id.as_str()));
            records.into_iter().try_for_each(&mut visit)
        })
    }

    /// Visits the links of some groups' entries, hidden ones too. Each is visited once, with the
    /// first of its ends that is in `groups`.
    pub(super) fn walk_links<E: From<Error>>(
        &self,
        groups: &[&Group],
        mut visit: impl FnMut(EntryLink, Link) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_batch(groups, |heads| {
            let keys: Vec<Key> = heads.iter().map(|head| head.key).collect();
            let links = self.store.links_of_any(&keys)?;
            self.cache_end_names(&links)?;
            let mut owned = HashMap::<Key, Vec<_>>::default();
            for (key, link) in links {
                let first = self.name_of(key.ends[0].0)?;
                let is_outside =
                    first.is_some_and(|first| groups.iter().all(|it| it.name != first.group));
                let owner = key.ends[usize::from(is_outside)].0;
                if keys.contains(&owner) {
                    let rendered = self.render_link(
                        &key,
                        &link,
                        link.visible.as_ref().unwrap_or(&LinkAspects::new()),
                    )?;
                    owned.entry(owner).or_default().push((rendered, link));
                }
            }
            keys.iter().filter_map(|key| owned.remove(key)).try_for_each(|mut links| {
                links.sort_by_cached_key(|(rendered, _)| link_order(rendered));
                links.into_iter().try_for_each(|(rendered, link)| visit(rendered, link))
            })
        })
    }
}

impl Reader {
    /// The groups of these names, or all if there are none. Refuses unless the caller may export
    /// everything.
    pub(super) fn groups_to_export(&self, names: &[GroupName]) -> Result<Vec<&Group>> {
        // An export holds every layer, and the links to other groups.
        for permission in [Permission::EntryGroups(Verb::Export), READ, READ_DATA] {
            self.rights.require_anywhere(permission)?;
        }
        names.iter().try_for_each(|name| self.group_named(name).map(drop))?;
        Ok(self
            .groups
            .iter()
            .filter(|group| names.is_empty() || names.contains(&group.name))
            .collect())
    }
}

pub(super) fn write_line(out: &mut impl Write, line: &impl Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}
