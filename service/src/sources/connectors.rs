//! Loading connectors, each once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use tributary_model::SourceName;
use tributary_plugins::{Connector, Digest, Host};

use crate::config::{Config, ConnectorLocation, ConnectorRef, unless_wrong};
use crate::error::{Error, Result};
use crate::mutex::lock;

const FILE_BYTES: u64 = 512 << 20;

/// The process's one sandbox, with the connectors that it has compiled.
pub(crate) struct Connectors {
    host: Host,
    loaded: Mutex<HashMap<ConnectorRef, Loaded>>,
}

struct Loaded {
    /// Of its file, when that was read.
    stamp: u64,
    connector: Arc<Connector>,
}

impl Config {
    /// Loads a connector, with this configuration's cache of compiled code.
    pub fn load_connector(&self, connector: &ConnectorRef) -> Result<Arc<Connector>> {
        Connectors::of(self)?.load(connector).map_err(Error::conflict)
    }

    /// The connector that a source names, or why that can't be told just now.
    pub fn connector_of(&self, source: &SourceName) -> Result<Result<ConnectorRef, String>> {
        unless_wrong(self.connector(source))
    }
}

impl Connectors {
    pub(crate) fn of(config: &Config) -> Result<&'static Self> {
        static SHARED: OnceLock<Result<Connectors>> = OnceLock::new();
        let folder = config.cache_dir()?;
        let start = || {
            let host =
                Host::new(folder.as_deref()).map_err(|why| Error::conflict(why.to_string()))?;
            Ok(Self { host, loaded: Mutex::default() })
        };
        SHARED.get_or_init(start).as_ref().map_err(Error::clone)
    }

    /// A file is compiled again once it has changed.
    pub(crate) fn load(&self, wanted: &ConnectorRef) -> Result<Arc<Connector>, String> {
        let stamp = files_stamp(wanted.location.file());
        let mut loaded = lock(&self.loaded);
        if let Some(known) = loaded.get(wanted).filter(|known| known.stamp == stamp) {
            return Ok(known.connector.clone());
        }
        let connector = self
            .read(wanted)
            .map_err(|why| format!("can't load the connector {}: {why}", wanted.location))?;
        loaded.insert(wanted.clone(), Loaded { stamp, connector: connector.clone() });
        Ok(connector)
    }

    /// Nothing of a file is compiled or run unless it has the digest that it is pinned to.
    fn read(
        &self,
        ConnectorRef { location, pin }: &ConnectorRef,
    ) -> Result<Arc<Connector>, String> {
        let bytes: Cow<'_, [u8]> = match location {
            ConnectorLocation::Bundled(_, wasm) => (*wasm).into(),
            ConnectorLocation::Component(path) | ConnectorLocation::Library(path) => {
                read_file(path).map_err(|error| error.to_string())?.into()
            }
        };
        if let Some(pin) = pin {
            let digest = Digest::of(&bytes);
            if digest != *pin {
                return Err(format!(
                    "its sha256 is {digest}, and the source pins {pin}; if this is the build that you mean, change `sha256`"
                ));
            }
        }
        let connector = match location {
            ConnectorLocation::Library(path) => self.host.load_native(path, Digest::of(&bytes)),
            _ => self.host.load(&bytes),
        };
        connector.map(Arc::new).map_err(|failure| failure.to_string())
    }
}

fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    let refuse = |why: &str| Err(std::io::Error::other(why));
    if !path.try_exists()? {
        return refuse("there is no such file; a project's is made by `tributary connector build`");
    }
    let file = path.metadata()?;
    if !file.is_file() {
        return refuse("it is not a file");
    }
    if file.len() > FILE_BYTES {
        return refuse(&format!("it is over the limit of {} MiB", FILE_BYTES >> 20));
    }
    std::fs::read(path)
}

/// A number that differs once any of these files has been written, or its path leads to another.
pub(crate) fn files_stamp(paths: impl IntoIterator<Item: AsRef<Path>>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        let path = path.as_ref();
        path.canonicalize().ok().hash(&mut hasher);
        path.metadata().ok().map(|file| (file.len(), file.modified().ok())).hash(&mut hasher);
    }
    hasher.finish()
}
