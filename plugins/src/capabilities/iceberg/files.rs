//! Read-only storage for the `iceberg` crate: the local files and objects under a source's prefixes.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use iceberg::io::{
    self, FileMetadata, FileRead, FileWrite, InputFile, OutputFile, StorageConfig, StorageFactory,
};
use iceberg::{ErrorKind, Result};
use serde::{Deserialize, Serialize};
use tributary_net::HttpResponse;

use super::object_store;
use crate::grant::Grant;
use crate::grant::storage::{FileLocation, ObjectName};
use crate::guest::storage_clients::StorageClients;

/// The most that is read at once: a metadata file, a manifest, or the columns of a row group.
const MAX_READ_BYTES: u64 = 512 << 20;
/// A larger range of an object is fetched in several requests.
const BYTES_PER_REQUEST: u64 = 16 << 20;

/// The crate wants storage to be serializable. This serializes as nothing.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct GrantedFiles {
    #[serde(skip)]
    grant: Arc<Grant>,
    #[serde(skip)]
    clients: StorageClients,
}

impl std::fmt::Debug for GrantedFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("GrantedFiles")
    }
}

fn failed(why: impl Into<String>) -> iceberg::Error {
    iceberg::Error::new(ErrorKind::Unexpected, why)
}

fn unreadable(path: &str, why: impl std::fmt::Display) -> iceberg::Error {
    failed(format!("can't read {path}: {why}"))
}

impl GrantedFiles {
    pub(super) fn new(grant: Grant, clients: StorageClients) -> Self {
        Self { grant: Arc::new(grant), clients }
    }

    async fn size(&self, path: &str) -> Result<u64> {
        match self.grant.storage.locate(path).map_err(failed)? {
            FileLocation::Local(file) => {
                let metadata = file.metadata().map_err(|error| unreadable(path, error))?;
                Ok(metadata.len())
            }
            FileLocation::Object(name) => {
                // The header reads `bytes 0-0/SIZE`. A server that ignores ranges sends the whole object.
                let HttpResponse { headers, body, .. } = self.get(path, &name, Some(0..1)).await?;
                let range = headers.iter().find(|(name, _)| name == "content-range");
                let size = range.and_then(|(_, range)| range.rsplit('/').next()?.parse().ok());
                Ok(size.unwrap_or(body.len() as u64))
            }
        }
    }

    /// All of a file, or a part of it.
    async fn bytes(&self, path: &str, range: Option<Range<u64>>) -> Result<Bytes> {
        match (self.grant.storage.locate(path).map_err(failed)?, range) {
            (FileLocation::Local(file), range) => {
                let range = within_limit(path, range.unwrap_or(0..self.size(path).await?))?;
                read_local(&file, range).map_err(|error| unreadable(path, error))
            }
            (FileLocation::Object(name), Some(range)) => {
                self.get_in_parts(path, &name, range).await
            }
            (FileLocation::Object(name), None) => {
                Ok(self.get(path, &name, None).await?.body.into())
            }
        }
    }

    async fn get_in_parts(
        &self,
        path: &str,
        name: &ObjectName,
        range: Range<u64>,
    ) -> Result<Bytes> {
        let range = within_limit(path, range)?;
        let mut bytes = Vec::new();
        for start in range.clone().step_by(BYTES_PER_REQUEST as usize) {
            let end = range.end.min(start.saturating_add(BYTES_PER_REQUEST));
            let HttpResponse { status, body, .. } = self.get(path, name, Some(start..end)).await?;
            // A server that ignores ranges sends the whole object, with status 200.
            let offset = if status == 206 { 0 } else { start as usize };
            let part = body.get(offset..).and_then(|rest| rest.get(..(end - start) as usize));
            let too_short = || failed(format!("{path} is shorter than its manifest says"));
            bytes.extend_from_slice(part.ok_or_else(too_short)?);
        }
        Ok(bytes.into())
    }

    async fn get(
        &self,
        path: &str,
        name: &ObjectName,
        range: Option<Range<u64>>,
    ) -> Result<HttpResponse> {
        let response = object_store::get(&self.grant, &self.clients, name, range).await;
        response.map_err(|why| unreadable(path, why))
    }
}

fn within_limit(path: &str, range: Range<u64>) -> Result<Range<u64>> {
    if range.end.saturating_sub(range.start) <= MAX_READ_BYTES {
        return Ok(range);
    }
    Err(failed(format!("a part of {path} is over the limit of {} MiB", MAX_READ_BYTES >> 20)))
}

fn read_local(path: &Path, range: Range<u64>) -> std::io::Result<Bytes> {
    let mut file = std::fs::File::open(path)?;
    let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes.into())
}

fn read_only<T>() -> Result<T> {
    Err(failed("a source is only read"))
}

#[typetag::serde]
impl StorageFactory for GrantedFiles {
    fn build(&self, _: &StorageConfig) -> Result<Arc<dyn io::Storage>> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
#[typetag::serde]
impl io::Storage for GrantedFiles {
    async fn exists(&self, path: &str) -> Result<bool> {
        self.size(path).await.map(|_| true)
    }

    async fn metadata(&self, path: &str) -> Result<FileMetadata> {
        self.size(path).await.map(|size| FileMetadata { size })
    }

    async fn read(&self, path: &str) -> Result<Bytes> {
        self.bytes(path, None).await
    }

    async fn reader(&self, path: &str) -> Result<Box<dyn FileRead>> {
        Ok(Box::new(RangeReader { files: self.clone(), path: path.into() }))
    }

    async fn write(&self, _: &str, _: Bytes) -> Result<()> {
        read_only()
    }

    async fn writer(&self, _: &str) -> Result<Box<dyn FileWrite>> {
        read_only()
    }

    async fn delete(&self, _: &str) -> Result<()> {
        read_only()
    }

    async fn delete_prefix(&self, _: &str) -> Result<()> {
        read_only()
    }

    async fn delete_stream(&self, _: BoxStream<'static, String>) -> Result<()> {
        read_only()
    }

    fn new_input(&self, path: &str) -> Result<InputFile> {
        Ok(InputFile::new(Arc::new(self.clone()), path.into()))
    }

    fn new_output(&self, _: &str) -> Result<OutputFile> {
        read_only()
    }
}

struct RangeReader {
    files: GrantedFiles,
    path: String,
}

#[async_trait]
impl FileRead for RangeReader {
    async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.files.bytes(&self.path, Some(range)).await
    }
}
