//! Loading connectors, each once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::ensure;
use tributary_plugins::{Connector, Digest, Failure, Host};

use crate::config::{Config, ConnectorRef, Place};

const FILE_BYTES: u64 = 512 << 20;

/// The process's one sandbox, with the connectors that it has compiled.
pub(crate) struct Connectors {
    host: Host,
    loaded: Mutex<HashMap<ConnectorRef, (u64, Arc<Connector>)>>,
}

impl Connectors {
    pub(crate) fn of(config: &Config) -> anyhow::Result<&'static Self> {
        static SHARED: OnceLock<Result<Connectors, Failure>> = OnceLock::new();
        let folder = config.cache_dir()?;
        let start = || Ok(Self { host: Host::new(folder.as_deref())?, loaded: Mutex::default() });
        Ok(SHARED.get_or_init(start).as_ref().map_err(Failure::clone)?)
    }

    /// A file is compiled again once it has changed.
    pub(crate) fn load(&self, connector: &ConnectorRef) -> Result<Arc<Connector>, String> {
        let stamp = stamp(connector.place.file());
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = loaded.get(connector).filter(|(then, _)| *then == stamp) {
            return Ok(known.clone());
        }
        let new = self
            .read(connector)
            .map_err(|error| format!("can't load the connector {}: {error}", connector.place))?;
        loaded.insert(connector.clone(), (stamp, new.clone()));
        Ok(new)
    }

    /// Nothing of a file is compiled or run unless it has the digest that it is pinned to.
    fn read(&self, ConnectorRef { place, pin }: &ConnectorRef) -> anyhow::Result<Arc<Connector>> {
        let bytes: Cow<'_, [u8]> = match place {
            Place::Bundled(_, wasm) => (*wasm).into(),
            Place::Component(path) | Place::Library(path) => {
                let is_there = path.try_exists()?;
                ensure!(
                    is_there,
                    "there is no such file; a project's is made by `tributary connector build`"
                );
                let file = path.metadata()?;
                ensure!(file.is_file(), "it is not a file");
                ensure!(
                    file.len() <= FILE_BYTES,
                    "it is over the limit of {} MiB",
                    FILE_BYTES >> 20
                );
                std::fs::read(path)?.into()
            }
        };
        if let Some((pin, digest)) = pin.map(|pin| (pin, Digest::of(&bytes))) {
            ensure!(
                pin == digest,
                "its sha256 is {digest}, and the source pins {pin}; if this is the build that you mean, change `sha256`"
            );
        }
        Ok(Arc::new(match place {
            Place::Library(path) => self.host.load_native(path, Digest::of(&bytes)),
            _ => self.host.load(&bytes),
        }?))
    }
}

/// Differs once any of these files has been written, or its path leads to another.
pub(crate) fn stamp(paths: impl IntoIterator<Item: AsRef<Path>>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        let path = path.as_ref();
        (
            path.canonicalize().ok(),
            path.metadata().ok().map(|file| (file.len(), file.modified().ok())),
        )
            .hash(&mut hasher);
    }
    hasher.finish()
}
