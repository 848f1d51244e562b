//! The HTTP clients through which the host reads a source's Iceberg tables, each made once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tributary_net::Client;

use crate::bindings::wit::types::Error;
use crate::grant::storage::Cloud;

/// The server that a client is for.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum StorageServer {
    /// The source itself.
    RestCatalog,
    ObjectStore {
        cloud: Cloud,
        url: String,
    },
}

/// Its clones share their clients.
#[derive(Clone, Default)]
pub(crate) struct StorageClients {
    by_server: Arc<Mutex<HashMap<StorageServer, Arc<Client>>>>,
}

impl StorageClients {
    pub(crate) fn get_or_make(
        &self,
        server: StorageServer,
        make: impl FnOnce() -> Result<Client, Error>,
    ) -> Result<Arc<Client>, Error> {
        let mut clients = self.by_server.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&server) {
            return Ok(client.clone());
        }
        let client = Arc::new(make()?);
        clients.insert(server, client.clone());
        Ok(client)
    }
}
