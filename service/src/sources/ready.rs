//! Getting configured sources ready to run.

use std::sync::Arc;

use tributary_model::{GroupName, SourceName};
use tributary_plugins::Connector;

use super::connectors::Connectors;
use crate::config::{Config, ConnectorRef, SourceAccess, Unusable, unless_wrong};
use crate::error::Result;

/// A source with its connector loaded.
#[derive(Clone)]
pub struct ReadySource {
    /// What its connector is given.
    pub source: SourceAccess,
    /// Its connector.
    pub connector: Arc<Connector>,
}

/// A source of the configuration.
pub struct PreparedSource {
    /// Its name.
    pub name: SourceName,
    /// The group that holds its entries.
    pub group: GroupName,
    /// It, or why it can't run just now.
    pub ready: Result<ReadySource, String>,
}

impl ReadySource {
    /// Changes when anything does that a connector's saved state may depend on. It is stored, and
    /// an option may be a secret, so it is too short to give one away.
    pub(super) fn basis(&self) -> String {
        let SourceAccess { grant, options } = &self.source;
        let endpoint = grant.endpoint.as_ref().map(ToString::to_string);
        let settings = format!(
            "{:?}",
            (self.connector.digest(), endpoint, &grant.path, &grant.filter, options.to_string())
        );
        format!("{:08x}", xxhash_rust::xxh3::xxh3_64(settings.as_bytes()) as u32)
    }
}

impl Config {
    /// Gets each source ready, or says why it can't run. A mistake in the file stops them all.
    pub fn prepare(&self, names: &[SourceName]) -> Result<Vec<PreparedSource>> {
        names.iter().map(|name| self.prepare_one(name)).collect()
    }

    pub(crate) fn prepare_one(&self, name: &SourceName) -> Result<PreparedSource> {
        let group = self.group(name)?;
        let connectors = Connectors::of(self)?;
        self.check_insights(name)?;
        unless_wrong(self.schedule(name)).map(drop)?;
        let addressing = unless_wrong(self.addressing(name))?;
        let ready = unless_wrong(self.ready_with(name, |connector| connectors.load(connector)))?;
        let ready = ready.and_then(|ready| addressing.map(|_| ready));
        Ok(PreparedSource { name: name.clone(), group, ready })
    }

    pub(crate) fn ready_with(
        &self,
        name: &SourceName,
        load: impl FnOnce(&ConnectorRef) -> Result<Arc<Connector>, String>,
    ) -> Result<ReadySource, Unusable> {
        let reference = self.connector(name)?;
        let source = self.source(name)?;
        let connector = load(&reference).map_err(Unusable::Unavailable)?;
        self.check_fit(name, &source, &connector)?;
        Ok(ReadySource { source, connector })
    }
}
