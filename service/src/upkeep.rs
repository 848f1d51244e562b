//! Looking after the catalog as a whole: renaming a source, purging, verifying, backing up and moving.

use std::path::Path;

use tributary_catalog::{Catalog, Documents, Found, Permission, Purge, Purged, Verb, Verified};
use tributary_model::SourceName;

use crate::config::store_at;
use crate::error::{Error, Result};
use crate::names::id_of;
use crate::service::Service;
use crate::{feeds, scans, upgrade};

/// Two stores, as people name them.
pub struct Moved {
    /// The configuration's own.
    pub from: String,
    /// The one that the catalog was copied to.
    pub to: String,
}

impl Service {
    /// The configuration's main file.
    pub fn configuration_path(&self) -> &Path {
        self.config.path()
    }

    /// Gives a source a new name, in one transaction with the feeds and the scans that name it.
    /// Gives the tables of the configuration that still have the old name, such as `[sources.shop]`.
    pub fn rename_source(&self, old: &SourceName, new: &SourceName) -> Result<Vec<String>> {
        self.rights()?.require_anywhere(Permission::Catalog(Verb::Administer))?;
        let is_enabled = self.config.is_enabled(old);
        let is_scheduled = is_enabled == Some(true)
            && self.config.schedule(old).is_ok_and(|schedule| schedule.is_some());
        if self.daemon.is_some() && is_scheduled {
            let why = format!(
                "the daemon would sync `{old}` anew at once; first set `enabled = false` in [sources.{old}]"
            );
            return Err(Error::conflict(why).misuse());
        }
        let mut tables = Vec::from_iter(is_enabled.map(|_| format!("[sources.{old}]")));
        for (name, settings) in self.config.all_addressing() {
            tables.extend(settings.is_describer_of(old).then(|| format!("[sources.{name}]")));
        }
        for (name, mut feed) in self.config.feeds()? {
            if feed.filter.follow_rename(old, new) {
                tables.push(format!("[feeds.{}]", id_of(&name)));
            }
        }
        let (from, to) = (old.clone(), new.clone());
        let follow = move |documents: &Documents<'_>| {
            upgrade::convert_documents(documents)?;
            feeds::follow_rename(documents, &from, &to)?;
            scans::follow_rename(documents, &from, &to)
        };
        self.catalog()?.rename_source(&self.user, old, new, follow)?;
        Ok(tables)
    }

    /// Says what [`Self::purge`] would erase.
    pub fn plan_purge(&self, target: &Found, what: Purge) -> Result<Purged> {
        Ok(self.catalog()?.plan_purge(target, what)?)
    }

    /// Erases entries for good. If people wrote values on any, it erases nothing unless `is_confirmed`.
    pub fn purge(&self, target: &Found, what: Purge, is_confirmed: bool) -> Result<Purged> {
        let values = self.plan_purge(target, what)?.personal_values;
        if values > 0 && !is_confirmed {
            let noun = if values == 1 { "value" } else { "values" };
            let why = format!(
                "this would erase {values} {noun} that people wrote, so nothing was purged. Look with --dry-run, then add --yes"
            );
            return Err(Error::conflict(why).misuse());
        }
        Ok(self.catalog()?.purge(&self.user, target, what, is_confirmed)?)
    }

    /// Looks for damage in the store.
    pub fn verify(&self) -> Result<Verified> {
        Ok(self.stored_catalog()?.verify()?)
    }

    /// Copies the store to a new file, and gives the store's name.
    pub fn back_up(&self, file: &Path) -> Result<String> {
        if file.to_string_lossy().contains("://") {
            return Err(Error::invalid("a backup is a file; `migrate --to` takes a URL").misuse());
        }
        self.own_store()?.back_up(file)?;
        Ok(self.config.store()?.to_string())
    }

    /// Copies the catalog into the empty store at a path or a URL. Its own then takes no more writes.
    pub fn migrate(&self, to: &str) -> Result<Moved> {
        let from = self.config.store()?;
        let to = store_at(to).map_err(|why| Error::invalid(format!("--to: {why}")).misuse())?;
        self.own_store()?.migrate(&to)?;
        Ok(Moved { from: from.to_string(), to: to.to_string() })
    }

    /// Lets the store take writes again after [`Self::migrate`].
    pub fn undo_migration(&self) -> Result<Moved> {
        let to = self.own_store()?.undo_migration()?;
        Ok(Moved { from: self.config.store()?.to_string(), to })
    }

    /// For work on the store's files, which a daemon does for nobody.
    fn own_store(&self) -> Result<Catalog> {
        if self.daemon.is_some() {
            return Err(Error::conflict("this does not go through a daemon").misuse());
        }
        self.stored_catalog()
    }

    fn stored_catalog(&self) -> Result<Catalog> {
        let catalog = self.catalog()?;
        if !catalog.is_stored() {
            let store = self.config.store()?;
            let why = format!("there is no store at {store} yet; run `tributary sync`");
            return Err(Error::not_found(why));
        }
        Ok(catalog)
    }
}
