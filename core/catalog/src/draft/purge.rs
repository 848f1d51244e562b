//! The rules of erasing: what of people's an entry would lose, and the erasing itself.

use jiff::Timestamp;
use tributary_model::{AspectKey, GroupName, Owner, Writer};

use super::Draft;
use crate::data::key::Key;
use crate::data::link::{Link, LinkKey};
use crate::data::record::{Head, Record, State};
use crate::error::Result;
use crate::store::Store;

/// The values and links of people's that a purge erases.
pub(crate) struct Loss {
    pub(crate) values: Vec<AspectKey>,
    pub(crate) links: Vec<LinkKey>,
}

/// All that people attached to an entry or, unless `whole`, only what lies dormant on it.
pub(crate) fn losses<'a>(
    owner: &Owner<'_>,
    record: &Record,
    links: impl Iterator<Item = (&'a LinkKey, &'a Link)>,
    whole: bool,
) -> Loss {
    let values = record
        .layers()
        .filter(|layer| layer.writer == Writer::Person && (whole || owner.is_dormant(layer)));
    let lacks_column = |key: &LinkKey| {
        key.ends.iter().any(|(end, path)| *end == record.head.key && !owner.columns.has(path))
    };
    let links = links
        .filter(|(key, link)| link.is_claimed_by(Writer::Person) && (whole || lacks_column(key)));
    Loss {
        values: values.map(|layer| layer.key.clone()).collect(),
        links: links.map(|(key, _)| key.clone()).collect(),
    }
}

impl Draft<'_> {
    /// Erases an entry that was removed before a time, unless people's values wait on it or would
    /// come back to it. Says whether it did.
    pub(crate) fn expire(&mut self, store: &Store, entry: Key, before: Timestamp) -> Result<bool> {
        let mut chain = Vec::new();
        let mut next = Some(entry);
        while let Some(key) = next.filter(|key| !chain.contains(key))
            && self.load_head(store, key)?.is_some()
        {
            self.open_key(store, key)?;
            chain.push(key);
            next = self.record(key).head.successor;
        }
        let is_due = self
            .head(entry)
            .is_some_and(|head| head.state == State::Removed && head.update_time < before);
        if !is_due || chain.iter().any(|key| self.is_curated(*key)) {
            return Ok(false);
        }
        self.purge(entry, true);
        Ok(true)
    }

    /// Erases all of a group's entries, and the links that are kept in it.
    pub(crate) fn empty_group(mut self, store: &Store, name: &GroupName) -> Result<()> {
        let group = self.group(name)?;
        for key in store.links_in(group)? {
            self.load_between(store, key.ends[0].0, key.ends[1].0)?;
            self.link(&key).take_personal();
        }
        store.each_page(group, "", |page| {
            for head in page {
                self.open_key(store, head.key)?;
                self.purge(head.key, true);
            }
            self.flush(store).map(drop)
        })?;
        self.commit(store).map(drop)
    }

    /// Erases an entry or, unless `whole`, only what lies dormant on it. Its name stays awaited for
    /// as long as another entry's link or child refers to it.
    pub(crate) fn purge(&mut self, entry: Key, whole: bool) -> Loss {
        let record = &self.entries[&entry].after;
        let loss = losses(&self.owner(&record.head), record, self.links_of(entry), whole);
        for key in &loss.links {
            self.link(key).take_personal();
        }
        if whole {
            self.withdraw_claims(entry, |_| true);
            for key in self.links_by_entry.get(&entry).cloned().unwrap_or_default() {
                self.link(&key).claims.retain(|claim| claim.writer != Writer::Insights);
            }
            let now = self.now;
            let record = self.record(entry);
            *record = Record {
                head: Head::awaited(entry, record.head.group, record.head.id.clone(), now),
                layers: Vec::new(),
            };
        } else {
            self.record(entry).layers.retain(|stored| {
                !stored.is_personal() || loss.values.binary_search(&stored.layer.key).is_err()
            });
        }
        loss
    }
}
