//! Purging: the one operation that erases what people attached.

use std::collections::HashSet;

use serde::Serialize;
use tributary_model::{
    AspectKey, EntryId, EntryLink, EntryName, GroupKind, Invalid, LinkAspects, Types,
};

use crate::access::permission::ADMINISTER;
use crate::data::definition::DECLARED;
use crate::data::link::LinkKey;
use crate::data::record::{Head, State};
use crate::draft::Draft;
use crate::draft::purge::{Loss, losses};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::lock::Lock;
use crate::handle::writer::Priority;
use crate::read::reader::Reader;
use crate::read::resolve::Found;
use crate::store::Store;

/// Which entries to purge, of a source or of an entry and all beneath it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Purge {
    /// Removed entries, and values that wait for a column.
    pub removed: bool,
    /// Entries that the last sync found to be out of scope.
    pub out_of_scope: bool,
    /// Every entry. Of a source, its runs and its group too.
    pub all: bool,
}

/// What a purge erases.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Purged {
    /// How many entries.
    pub entries: u64,
    /// How many values and links that people wrote.
    pub personal_values: u64,
    /// The first entries that it touches; more of those that lose people's values than of the rest.
    pub examples: Vec<PurgedEntry>,
}

const EXAMPLES: usize = 20;
const EXAMPLES_WITH_VALUES: usize = 500;

/// An entry that a purge erases, in whole or in part.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PurgedEntry {
    /// The entry.
    pub name: EntryName,
    /// Whether the entry itself is erased. If not, only its dormant values are.
    pub whole: bool,
    /// The values of people's that go.
    pub personal_values: Vec<AspectKey>,
    /// The links of people's that go.
    pub personal_links: Vec<EntryLink>,
}

impl Catalog {
    /// Says what [`Self::purge`] would erase.
    pub fn plan_purge(&self, target: &Found, what: Purge) -> Result<Purged> {
        self.rights()?.require_anywhere(ADMINISTER)?;
        self.read()?.each_to_purge(target, what, |_| Ok(()))
    }

    /// Erases entries for good. Unless `personal_values` is set, it stops at a value of a person's.
    pub fn purge(
        &self,
        user: &str,
        target: &Found,
        what: Purge,
        personal_values: bool,
    ) -> Result<Purged> {
        self.rights()?.require_anywhere(ADMINISTER)?;
        let source = target.group().source();
        let lock = source.as_ref().map(|source| self.locks()?.source(source)).transpose()?;
        let catalog = self.fenced_by(lock.as_ref().unwrap_or(&Lock::default()));
        let reader = self.read()?;
        let group = reader.group_named(target.group())?.key;
        let purged = reader.each_to_purge(target, what, |to_purge| {
            let author = self.author(user)?;
            let erase = move |store: &Store, types: &Types| {
                let mut draft = Draft::new(store, types, author)?;
                for PurgedEntry { name, whole, .. } in to_purge {
                    let Some(key) = draft.open(store, group, &name.id)? else { continue };
                    let Loss { values, links } = draft.purge(key, whole);
                    if values.len() + links.len() > 0 && !personal_values {
                        return Err(Error::Conflict(format!(
                            "{} holds values that people wrote",
                            name.dotted()
                        )));
                    }
                }
                // With its saved state, the connector would skip what it believes to be stored.
                store.clear_state(group)?;
                draft.commit(store).map(drop)
            };
            catalog.write(Priority::Bulk, erase)?.wait()
        })?;
        let whole_source = what.all && source.is_some() && matches!(target, Found::Group(_));
        let tidy = move |store: &Store, _: &Types| {
            store.delete_unused_names(group)?;
            if whole_source { store.delete_group_if_empty(group).map(drop) } else { Ok(()) }
        };
        catalog.write(Priority::Bulk, tidy)?.wait()?;
        Ok(purged)
    }
}

impl Reader {
    /// Visits the entries that a purge would touch, a page at a time, and counts them.
    fn each_to_purge(
        &self,
        target: &Found,
        what: Purge,
        mut visit: impl FnMut(Vec<PurgedEntry>) -> Result<()>,
    ) -> Result<Purged> {
        let root = match target {
            Found::Group(_) => None,
            Found::Entry(name, column) if column.is_entry() => Some(&name.id),
            Found::Entry(..) => {
                return Err(Invalid::new(
                    "purge takes a source or an entry; for a column, use `aspect rm`",
                )
                .into());
            }
        };
        let prefix = root.map_or("", EntryId::as_str);
        // The prefix `tables/a` also finds `tables/ab`.
        let within = |head: &Head| {
            let rest = &head.id.as_str()[prefix.len()..];
            root.is_none() || rest.is_empty() || rest.starts_with('/')
        };
        if what.all && target.group().kind() == GroupKind::Glossaries {
            self.refuse_glossary_purge(target, root)?;
        }
        let mut purged = Purged::default();
        let mut counted = HashSet::new();
        self.store.each_page(self.group_named(target.group())?.key, prefix, |page| {
            let mut to_purge = Vec::new();
            for head in page.into_iter().filter(within) {
                to_purge.extend(self.loss_of(head, what, &mut counted)?);
            }
            for one in &to_purge {
                let personal = one.personal_values.len() + one.personal_links.len();
                purged.entries += u64::from(one.whole);
                purged.personal_values += personal as u64;
                let most_examples = if personal == 0 { EXAMPLES } else { EXAMPLES_WITH_VALUES };
                if purged.examples.len() < most_examples {
                    purged.examples.push(one.clone());
                }
            }
            if to_purge.is_empty() { Ok(()) } else { visit(to_purge) }
        })?;
        Ok(purged)
    }

    /// Refuses `--all` on a category or a term, which `glossary rm` deletes, and on a glossary that
    /// the configuration declares.
    fn refuse_glossary_purge(&self, target: &Found, root: Option<&EntryId>) -> Result<()> {
        let group = self.group_named(target.group())?.key;
        if root.is_some_and(|id| id.names().len() > 3) {
            return Err(Error::invalid("a live category or term is deleted by `glossary rm`"));
        }
        let within = |head: &Head| {
            head.group == group
                && root
                    .is_none_or(|root| head.id == *root || head.id.parent().as_ref() == Some(root))
        };
        if self.store.declared()?.iter().any(within) {
            Err(Error::Conflict(DECLARED.into()))
        } else {
            Ok(())
        }
    }

    /// What a purge would erase of one entry, if anything. `counted` has the links that were
    /// already counted at their other ends.
    fn loss_of(
        &self,
        head: Head,
        what: Purge,
        counted: &mut HashSet<LinkKey>,
    ) -> Result<Option<PurgedEntry>> {
        let whole = match head.state {
            State::Awaited => return Ok(None),
            State::Removed => what.all || what.removed,
            State::Live => {
                what.all || what.out_of_scope && self.store.is_out_of_scope(head.group, head.key)?
            }
        };
        if !whole && !what.removed {
            return Ok(None);
        }
        let name = self.name(head.group, head.id.clone())?;
        let links = self.store.links_of(head.key)?;
        let record = self.store.record(head)?;
        let loss = losses(
            &record.head.owner(self.types(), &name.group),
            &record,
            links.iter().map(|(key, link)| (key, link)),
            whole,
        );
        let lost: HashSet<&LinkKey> =
            loss.links.iter().filter(|key| counted.insert((*key).clone())).collect();
        let personal_links = links
            .iter()
            .filter(|(key, _)| lost.contains(key))
            .map(|(key, link)| self.render_link(key, link, &LinkAspects::new()));
        let personal_links: Vec<EntryLink> = personal_links.collect::<Result<_>>()?;
        let loses = whole || !loss.values.is_empty() || !personal_links.is_empty();
        Ok(loses.then_some(PurgedEntry {
            name,
            whole,
            personal_values: loss.values,
            personal_links,
        }))
    }
}
