//! Whether the configuration is sound, and each source can be read.

use tributary_catalog::Detail;
use tributary_model::SourceName;

use crate::declarations::declare;
use crate::error::Result;
use crate::names::id_of;
use crate::service::Service;
use crate::sources::{PreparedSource, ReadySource, concurrently, refuse_former_name};

/// What a check found.
pub struct Checked {
    /// The changes that `apply` would make, if the configuration declares anything.
    pub pending: Option<Vec<Detail>>,
    /// Each source that was checked.
    pub sources: Vec<CheckedSource>,
}

/// What a check found of one source.
pub struct CheckedSource {
    /// The source.
    pub name: SourceName,
    /// What its connector found, or why it can't be synced.
    pub findings: Result<Vec<String>, String>,
}

impl Service {
    /// Checks the configuration, and the sources that are named or else the enabled ones. It writes
    /// nothing. `warn` is told of settings that are well-formed and won't do what they seem to.
    pub fn check(&self, named: &[SourceName], mut warn: impl FnMut(String)) -> Result<Checked> {
        let config = &*self.config;
        let names = config.select(named)?;
        for name in &names {
            config.group(name)?;
            config.doubts_on_insights(name).iter().for_each(|why| warn(format!("{name}: {why}")));
        }
        config.check_serving()?.into_iter().for_each(&mut warn);
        let sources = config.prepare(&names)?;
        let catalog = self.catalog()?;
        let pending = declare(config, &catalog, &self.user, true)?.changes;
        // A connector may bring a type of its own, so an id that is unknown now is no mistake yet.
        for (name, feed) in config.feeds()? {
            if let Err(why) = catalog.read()?.check_filter(&config.without_own_ids(feed.filter)) {
                warn(format!("the feed `{}` may match nothing: {why}", id_of(&name)));
            }
        }
        let check = |PreparedSource { name, ready, .. }| {
            let findings = match refuse_former_name(config, &catalog, &name) {
                Err(error) => Err(error.to_string()),
                Ok(()) if config.is_pushed(&name) => Ok(vec![format!(
                    "push to it with `tributary import --source {name}`, or through Flight"
                )]),
                Ok(()) => ready.and_then(|ReadySource { source, connector }| {
                    connector.check(&source.grant, &source.options).map_err(|why| why.to_string())
                }),
            };
            CheckedSource { name, findings }
        };
        Ok(Checked {
            pending: config.declares_anything().then_some(pending),
            sources: concurrently(sources, check),
        })
    }
}
