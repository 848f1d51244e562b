//! The PostgreSQL store, on a server of its own that syncs each commit to disk.

use anyhow::Result;
use tempfile::TempDir;

use super::postgres::psql;
use crate::process::output;
use crate::servers::Server;

pub(super) struct SharedStore {
    server: Server,
    _folder: TempDir,
}

impl SharedStore {
    pub(super) fn start() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tributary-bench-store-").tempdir()?;
        let settings = ["".as_ref(), "-c fsync=on".as_ref()];
        Ok(Self { server: Server::start("postgres", folder.path(), &settings)?, _folder: folder })
    }

    /// Empties it, and gives its line for `[catalog]`.
    pub(super) fn fresh(&self) -> Result<String> {
        let steps = ["drop database if exists store", "create database store", "checkpoint"];
        output(
            psql(&format!("{}/postgres", self.server.url))
                .args(steps.iter().flat_map(|sql| ["-c", sql])),
        )?;
        Ok(format!("store = '{}/store'", self.server.url))
    }
}
