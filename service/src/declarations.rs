//! Making the groups, types, glossaries and feeds that the configuration declares, and the links that
//! its `aliases` and `describes` give.

use tributary_catalog::{Catalog, Reconciled};

use crate::config::{Config, ConfigError, unless_wrong};
use crate::error::{Error, ErrorKind, Result};
use crate::feeds::declare_feeds;
use crate::service::Service;

impl Service {
    /// Makes the catalog as the configuration declares it. With `prune`, also deletes what is no
    /// longer declared.
    pub fn apply(&self, prune: bool, is_dry_run: bool) -> Result<Reconciled> {
        let config = &self.config;
        let catalog = self.catalog_to_fill(is_dry_run)?;
        for name in config.source_names() {
            unless_wrong(config.addressing(name)).map(drop)?;
        }
        let reconciled = reconcile(config, &catalog, &self.user, prune, is_dry_run)?;
        let catalog = catalog.rehearsing(is_dry_run);
        let links = catalog.apply_addressing(&self.user, config.all_addressing())?;
        Ok(Reconciled { links, ..reconciled })
    }

    /// Whether the declarations are known to be in the catalog. A daemon applies each configuration
    /// that it loads.
    pub(crate) fn is_applied(&self) -> bool {
        self.daemon.is_some()
    }
}

/// Makes and updates what a configuration declares, as a sync does first. It never deletes.
pub fn declare(
    config: &Config,
    catalog: &Catalog,
    user: &str,
    is_dry_run: bool,
) -> Result<Reconciled> {
    let mut reconciled = Reconciled::default();
    if config.declares_anything() {
        reconciled = reconcile(config, catalog, user, false, is_dry_run)?;
    }
    if !is_dry_run {
        reconciled.links = catalog.apply_addressing(user, config.all_addressing())?;
    }
    Ok(reconciled)
}

fn reconcile(
    config: &Config,
    catalog: &Catalog,
    user: &str,
    prune: bool,
    is_dry_run: bool,
) -> Result<Reconciled> {
    let declarations = config.declarations(catalog.read()?.types())?;
    let feeds: Vec<String> = config.feeds()?.into_keys().collect();
    let applied = catalog.apply(user, declarations, prune, is_dry_run, move |documents, cursor| {
        declare_feeds(documents, &feeds, cursor, prune)
    });
    applied.map_err(Error::from).map_err(|error| match error.kind() {
        ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::AlreadyExists => {
            ConfigError::new(error.to_string()).into()
        }
        _ => error,
    })
}
