//! The `iceberg` capability: a table's manifests and data files, read on the host under the
//! source's `storage` prefixes.

mod files;
mod manifests;
mod rows;
mod vended;

use std::sync::Arc;

use iceberg::io::FileIOBuilder;
use iceberg::spec::TableMetadata;
use iceberg::table::Table;
use iceberg::{Runtime, TableIdent};

use crate::Storage;
pub(crate) use files::Clients;
use files::Files;

use crate::Grant;
use crate::capabilities::evidence::Current;
use crate::guest::GuestState;
use crate::wit::evidence::Extent;
use crate::wit::iceberg as wit;
use crate::wit::types::Error;

impl wit::Host for GuestState {
    async fn granted(&mut self) -> wasmtime::Result<bool> {
        Ok(!self.grant.storage.prefixes.is_empty())
    }

    async fn read(&mut self, table: wit::Table) -> wasmtime::Result<Result<Extent, Error>> {
        let current = self.purpose.sampling()?.current()?;
        let deadline = current.deadline.into();
        Ok(
            match tokio::time::timeout_at(deadline, read(&self.grant, &self.files, table, current))
                .await
            {
                Ok(outcome) => outcome,
                Err(_) if current.taken > 0 => Ok(Extent::First),
                Err(_) => Err(Error::Retryable("its time is up".into())),
            },
        )
    }
}

async fn read(
    grant: &Grant,
    clients: &Clients,
    table: wit::Table,
    out: &mut Current,
) -> Result<Extent, Error> {
    if grant.storage.prefixes.is_empty() {
        return Err(Error::Denied(
            "the source has no `storage`, which says where its files may be read".into(),
        ));
    }
    let io =
        |grant: Grant, clients| FileIOBuilder::new(Arc::new(Files::new(grant, clients))).build();
    let (metadata, files) = match table {
        wit::Table::MetadataFile(location) => {
            let files = io(grant.clone(), clients.clone());
            (TableMetadata::read_from(&files, location).await?, files)
        }
        wit::Table::Rest(url) => match vended::load(grant, clients, url).await? {
            (metadata, Some(storage)) => {
                (metadata, io(Grant { storage, ..grant.clone() }, Clients::default()))
            }
            (metadata, None) => (metadata, io(grant.clone(), clients.clone())),
        },
    };
    let name = TableIdent::from_strs(["source", "table"])?;
    let table = Table::builder()
        .file_io(files)
        .metadata(metadata)
        .identifier(name)
        .runtime(Runtime::current())
        .readonly(true)
        .build()?;
    out.statistics(manifests::statistics(&table).await?);
    if out.request.rows == 0 { Ok(Extent::None) } else { rows::read(&table, out).await }
}

/// The innermost cause says what happened, and a refusal of ours is found there.
impl From<iceberg::Error> for Error {
    fn from(error: iceberg::Error) -> Self {
        let (outer, inner) = (
            error.message(),
            std::error::Error::source(&error).map(tributary_net::causes::root_cause),
        );
        Self::Other(inner.map_or_else(|| outer.into(), |inner| format!("{outer}: {inner}")))
    }
}
