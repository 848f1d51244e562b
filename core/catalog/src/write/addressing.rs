//! Storing what the configuration says of addresses, and what follows from a change to that.

use std::collections::BTreeMap;

use tributary_model::{Addressing, SourceName, Types};

use crate::access::author::Author;
use crate::data::run::{LinkCounts, RunReport};
use crate::draft::address_links::set_addressing;
use crate::error::Result;
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;

type Settings = BTreeMap<SourceName, Addressing>;

impl Catalog {
    /// Takes some sources' settings, and says what became of links. Other sources keep theirs.
    pub fn apply_addressing(&self, user: &str, given: Settings) -> Result<LinkCounts> {
        if updated(&*self.pooled()?, given.clone())?.is_none() {
            return Ok(LinkCounts::default());
        }
        let author = self.author(user)?;
        self.transact(false, move |store, types| update_addressing(store, types, &author, given))
    }

    /// Counts the unresolved links in the stored report of a run again. Sources that were synced
    /// beside it may have brought their targets since it ended.
    pub fn recount_unresolved(&self, report: &mut RunReport) -> Result<()> {
        let before = (report.links.unresolved, report.unresolved.clone());
        self.unchecked().read()?.count_unresolved(report)?;
        if before == (report.links.unresolved, report.unresolved.clone()) {
            return Ok(());
        }
        let report = report.clone();
        self.write(Priority::Bulk, move |store, _| store.end_run(&report))?.wait()
    }
}

/// Takes some sources' settings, within a transaction.
pub(crate) fn update_addressing(
    store: &Store,
    types: &Types,
    author: &Author,
    given: Settings,
) -> Result<LinkCounts> {
    match updated(store, given)? {
        Some(all) => Ok(set_addressing(store, types, author, &all)?.links),
        None => Ok(LinkCounts::default()),
    }
}

/// Gives a renamed source its settings, and its describers its new name.
pub(super) fn follow_rename(
    store: &Store,
    types: &Types,
    author: &Author,
    [old, new]: [&SourceName; 2],
) -> Result<()> {
    let mut all = store.addressing()?;
    rename(&mut all, old, new);
    set_addressing(store, types, author, &all).map(drop)
}

fn rename(all: &mut Settings, old: &SourceName, new: &SourceName) {
    if let Some(own) = all.remove(old) {
        all.insert(new.clone(), own);
    }
    all.values_mut().for_each(|settings| settings.follow_rename(old, new));
}

/// The stored settings with the given ones in their place, unless that changes nothing.
fn updated(store: &Store, mut given: Settings) -> Result<Option<Settings>> {
    // The configuration may not have caught up with a `source rename` yet.
    for (old, new) in store.former_names()? {
        if !given.contains_key(&new) {
            rename(&mut given, &old, &new);
        }
    }
    let stored = store.addressing()?;
    let mut all = stored.clone();
    all.extend(given);
    all.retain(|_, settings| *settings != Addressing::default());
    Ok((all != stored).then_some(all))
}
