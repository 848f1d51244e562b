//! The `iceberg` capability: a table's manifests and data files, read on the host under the
//! source's `storage` prefixes.

mod files;
mod manifests;
mod object_store;
mod rows;
mod vended;

use std::sync::Arc;

use iceberg::io::{FileIO, FileIOBuilder};
use iceberg::spec::TableMetadata;
use iceberg::table::Table;
use iceberg::{Runtime, TableIdent};
use tributary_net::causes::root_cause;

use self::files::GrantedFiles;
use self::vended::LoadedTable;
use crate::bindings::wit::evidence::Extent;
use crate::bindings::wit::iceberg as wit;
use crate::bindings::wit::types::Error;
use crate::grant::Grant;
use crate::guest::GuestState;
use crate::guest::sample::SampledTable;
use crate::guest::storage_clients::StorageClients;

impl wit::Host for GuestState {
    async fn granted(&mut self) -> wasmtime::Result<bool> {
        Ok(!self.grant.storage.prefixes.is_empty())
    }

    async fn read(&mut self, table: wit::Table) -> wasmtime::Result<Result<Extent, Error>> {
        let sample = self.purpose.sample_run()?.table()?;
        let deadline = sample.deadline.into();
        let reading = read(&self.grant, &self.storage_clients, table, sample);
        Ok(match tokio::time::timeout_at(deadline, reading).await {
            Ok(outcome) => outcome,
            Err(_) if sample.rows_taken > 0 => Ok(Extent::First),
            Err(_) => Err(Error::Retryable("its time is up".into())),
        })
    }
}

/// Gives the sample a table's statistics, and its rows if any are asked for.
async fn read(
    grant: &Grant,
    clients: &StorageClients,
    table: wit::Table,
    sample: &mut SampledTable,
) -> Result<Extent, Error> {
    if grant.storage.prefixes.is_empty() {
        let why = "the source has no `storage`, which says where its files may be read";
        return Err(Error::Denied(why.into()));
    }
    let table = open(grant, clients, table).await?;
    sample.add_statistics(manifests::statistics(&table).await?);
    if sample.request.rows == 0 { Ok(Extent::None) } else { rows::read(&table, sample).await }
}

async fn open(grant: &Grant, clients: &StorageClients, table: wit::Table) -> Result<Table, Error> {
    let mut files = file_io(grant.clone(), clients.clone());
    let metadata = match table {
        wit::Table::MetadataFile(location) => TableMetadata::read_from(&files, location).await?,
        wit::Table::Rest(url) => {
            let LoadedTable { metadata, vended_storage } =
                vended::load(grant, clients, url).await?;
            if let Some(storage) = vended_storage {
                // The credentials are for this table alone, so it shares no client with another.
                files = file_io(Grant { storage, ..grant.clone() }, StorageClients::default());
            }
            metadata
        }
    };
    let builder = Table::builder()
        .file_io(files)
        .metadata(metadata)
        .identifier(TableIdent::from_strs(["source", "table"])?)
        .runtime(Runtime::current())
        .readonly(true);
    Ok(builder.build()?)
}

fn file_io(grant: Grant, clients: StorageClients) -> FileIO {
    FileIOBuilder::new(Arc::new(GrantedFiles::new(grant, clients))).build()
}

/// The crate wraps the errors of [`GrantedFiles`] in its own, so the innermost cause is added.
impl From<iceberg::Error> for Error {
    fn from(error: iceberg::Error) -> Self {
        Self::Other(match std::error::Error::source(&error) {
            Some(source) => format!("{}: {}", error.message(), root_cause(source)),
            None => error.message().into(),
        })
    }
}
