//! Checking a whole store: that what is derived and indexed is what its entries, links and log give.

use std::collections::{BTreeSet, HashMap};

use fixedbitset::FixedBitSet;
use serde::Serialize;
use tributary_model::{ChangeKind, Columns, Invalid, Writer};

use crate::access::author::Author;
use crate::access::permission::ADMINISTER;
use crate::addresses::addressed::Addressed;
use crate::addresses::finder::Finder;
use crate::data::change::Resource;
use crate::data::key::Key;
use crate::data::record::{Record, State};
use crate::data::search_document::SearchDocument;
use crate::draft::Draft;
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::index;
use crate::index::postings::SEGMENT;
use crate::read::reader::Reader;

const PROBLEMS_KEPT: usize = 100;

/// What a check of a store found.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verified {
    /// How many live entries it has.
    pub entries: u64,
    /// How many visible links.
    pub links: u64,
    /// How many changes in its log.
    pub changes: u64,
    /// The first things that are wrong.
    pub problems: Vec<String>,
    /// How many more there are.
    pub more_problems: u64,
}

impl Verified {
    fn note(&mut self, problem: String) {
        if self.problems.len() < PROBLEMS_KEPT {
            self.problems.push(problem);
        } else {
            self.more_problems += 1;
        }
    }
}

/// What the change log says, replayed.
struct Replay {
    is_whole: bool,
    mentioned: FixedBitSet,
    live: FixedBitSet,
    links: i64,
}

impl Catalog {
    /// Checks one snapshot, and changes nothing.
    pub fn verify(&self) -> Result<Verified> {
        let reader = self.read()?;
        let mut found = Verified::default();
        reader.rights.require_anywhere(ADMINISTER)?;
        reader.store.damage()?.into_iter().for_each(|problem| found.note(problem));
        // The rest follows references, which must be sound.
        if !found.problems.is_empty() {
            return Ok(found);
        }
        reader.verify_addresses(&mut found)?;
        let end = reader.store.next_key()?.index();
        let log = reader.replay(end, &mut found)?;
        for first in (0..end).step_by(SEGMENT) {
            reader.verify_segment(first, &log, &mut found)?;
        }
        if log.is_whole && log.links != found.links.cast_signed() {
            found.note(format!(
                "{} links are visible, but the change log leaves {}",
                found.links, log.links
            ));
        }
        Ok(found)
    }
}

impl Reader {
    fn replay(&self, keys: usize, found: &mut Verified) -> Result<Replay> {
        let none = FixedBitSet::with_capacity(keys);
        let mut log = Replay {
            is_whole: self.store.first_sequence()? == 1,
            mentioned: none.clone(),
            live: none,
            links: 0,
        };
        self.store.each_change_after(0, |logged| {
            found.changes += 1;
            let logged = match logged {
                Ok(logged) => logged,
                Err(unreadable) => {
                    found.note(format!("change {}: {}", unreadable.sequence, unreadable.why));
                    return Ok(true);
                }
            };
            match (logged.change.detail.resource, logged.change.detail.change, logged.entries[0]) {
                (Resource::Entry, change, Some(key)) if key.index() < keys => {
                    log.mentioned.insert(key.index());
                    log.live.set(key.index(), change != ChangeKind::Delete);
                }
                (Resource::EntryLink, ChangeKind::Create, _) => log.links += 1,
                (Resource::EntryLink, ChangeKind::Delete, _) => log.links -= 1,
                _ => {}
            }
            Ok(true)
        })?;
        Ok(log)
    }

    fn verify_segment(&self, first: usize, log: &Replay, found: &mut Verified) -> Result<()> {
        let keys: Vec<Key> = (first..first + SEGMENT).map(Key::at).collect();
        let mut documents = Vec::new();
        self.store.with_layers(
            self.store.heads(keys.iter().copied())?,
            None,
            |record| -> Result<()> {
                let head = &record.head;
                let name = self.name(record.head.group, record.head.id.clone())?;
                let is_known = log.is_whole || log.mentioned.contains(head.key.index());
                if is_known && log.live.contains(head.key.index()) != head.is_live() {
                    found.note(format!(
                        "{}: the change log disagrees on whether it is there",
                        name.dotted()
                    ));
                }
                if let Err(why) = self.verify_entry(&record) {
                    found.note(format!("{}: {why}", name.dotted()));
                }
                if head.is_live() {
                    found.entries += 1;
                    documents.push((
                        head.key,
                        SearchDocument::of(&head.owner(self.types(), &name.group), &record),
                    ));
                }
                Ok(())
            },
        )?;
        index::verify(&self.store, first, &documents)?
            .into_iter()
            .for_each(|problem| found.note(problem));
        let mut draft = Draft::new(&self.store, self.types(), Author::retention())?;
        let mut links = self.store.links_of_any(&keys)?;
        links.retain(|(key, _)| key.ends[0].0.index() / SEGMENT == first / SEGMENT);
        found.links += links.iter().filter(|(_, link)| link.visible.is_some()).count() as u64;
        draft.load_links(&self.store, links)?;
        for [first, second] in draft.links_out_of_date() {
            found.note(format!(
                "a link between {} and {} does not show what its claims say",
                first.dotted(),
                second.dotted()
            ));
        }
        Ok(())
    }

    /// Checks the index of addresses, and then the links and the counts that follow from it.
    fn verify_addresses(&self, found: &mut Verified) -> Result<()> {
        let store = &*self.store;
        let mut finder = Finder::new(store, self.types())?;
        let mut counts = HashMap::new();
        for group in &self.groups {
            counts.extend(store.unresolved(group.key)?);
        }
        let mut row_count = 0;
        for first in (0..store.next_key()?.index()).step_by(SEGMENT) {
            let keys: Vec<Key> = (first..first + SEGMENT).map(Key::at).collect();
            let rows: Vec<_> = finder.read(&keys)?.iter().flat_map(Addressed::rows).collect();
            let digests: Vec<i64> = rows.iter().map(|row| row.digest).collect();
            let stored = BTreeSet::from_iter(store.address_rows(&digests)?);
            row_count += rows.len() as u64;
            let lacking = rows.iter().filter(|row| !stored.contains(row)).count();
            if lacking > 0 {
                found
                    .note(format!("the index of addresses lacks rows from key {first}: {lacking}"));
            }
            let mut draft = Draft::new(store, self.types(), Author::retention())?;
            for (_, key, count) in draft.resolve_addresses(store, &mut finder, &keys)? {
                if counts.remove(&key).unwrap_or(0) != count {
                    let name = draft.name(key).dotted();
                    found.note(format!("{name}: its unresolved links are miscounted"));
                }
            }
            for key in draft.links_claimed_otherwise() {
                let [first, second] = draft.end_names(key).map(|name| name.dotted());
                found.note(format!(
                    "a link between {first} and {second} is not what their addresses give"
                ));
            }
        }
        let strays = store.count_address_rows()?.saturating_sub(row_count) + counts.len() as u64;
        if strays > 0 {
            found.note(format!("rows of addresses that no entry gives: {strays}"));
        }
        Ok(())
    }

    fn verify_entry(&self, record: &Record) -> std::result::Result<(), Invalid> {
        let head = &record.head;
        let types = self.types();
        let Ok(name) = self.name(head.group, head.id.clone()) else { return Ok(()) };
        match head.state {
            State::Awaited if record.layers().any(|layer| layer.writer == Writer::Source) => {
                return Err(Invalid::new("it is only a name, but has a source's values"));
            }
            State::Awaited | State::Removed => return Ok(()),
            State::Live => {}
        }
        if head.relation != record.relation() {
            return Err(Invalid::new("its SQL name is not that of its addresses"));
        }
        let visible = head.owner(types, &name.group).visible(record.layers());
        for (key, data) in &visible {
            types.check_aspect(name.group.home(), key, data.as_str())?;
        }
        let has = |required: &_| {
            visible.keys().any(|key| key.aspect_type == *required && key.path.is_entry())
        };
        types.entry(&head.entry_type)?.check_required(has)?;
        let columns =
            visible.iter().find(|(key, _)| key.is_schema()).map(|(_, data)| Columns::of(data));
        match columns.transpose()?.unwrap_or_default() == head.columns {
            true => Ok(()),
            false => Err(Invalid::new("its columns are not those of its schema")),
        }
    }
}
