//! Read-only storage for the `iceberg` crate: local files, S3 and GCS, over the host's own HTTP client.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use iceberg::io::{
    self, FileMetadata, FileRead, FileWrite, InputFile, OutputFile, StorageConfig, StorageFactory,
};
use iceberg::{ErrorKind, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use tributary_net::{Client, HttpMethod, HttpRequest, HttpResponse, HttpService, TlsSettings};

use crate::grant::storage::{Cloud, Location};
use crate::wit::types::Error;
use crate::{Failure, Grant};

/// The most that is read at once: a metadata file, a manifest, or the columns of a row group.
const READ_BYTES: u64 = 512 << 20;
const REQUEST_BYTES: u64 = 16 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A run's HTTP clients, by what each is for.
#[derive(Clone, Default)]
pub(crate) struct Clients(Arc<Mutex<HashMap<String, Arc<Client>>>>);

impl Clients {
    pub(super) fn get(
        &self,
        name: &str,
        make: impl FnOnce() -> std::result::Result<Client, Error>,
    ) -> std::result::Result<Arc<Client>, Error> {
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !clients.contains_key(name) {
            clients.insert(name.into(), Arc::new(make()?));
        }
        Ok(clients[name].clone())
    }
}

/// The crate wants storage to be serializable. This serializes as nothing.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Files {
    #[serde(skip)]
    grant: Arc<Grant>,
    #[serde(skip)]
    clients: Clients,
}

impl std::fmt::Debug for Files {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Files")
    }
}

fn failed(why: impl Into<String>) -> iceberg::Error {
    iceberg::Error::new(ErrorKind::Unexpected, why)
}

impl Files {
    pub(super) fn new(grant: Grant, clients: Clients) -> Self {
        Self { grant: Arc::new(grant), clients }
    }

    async fn size(&self, path: &str) -> Result<u64> {
        match self.grant.storage.locate(path).map_err(failed)? {
            Location::Local(file) => Ok(file
                .metadata()
                .map_err(|error| failed(format!("can't read {path}: {error}")))?
                .len()),
            Location::Object(cloud, segments) => {
                let HttpResponse { headers, body, .. } =
                    self.get(path, cloud, &segments, Some(0..1)).await?;
                let range = headers.iter().find(|(name, _)| name == "content-range");
                Ok(range
                    .and_then(|(_, range)| range.rsplit('/').next()?.parse().ok())
                    .unwrap_or(body.len() as u64))
            }
        }
    }

    /// All of a file, or a part of it.
    async fn bytes(&self, path: &str, range: Option<Range<u64>>) -> Result<Bytes> {
        let (cloud, segments) = match self.grant.storage.locate(path).map_err(failed)? {
            Location::Object(cloud, segments) => (cloud, segments),
            Location::Local(file) => {
                let range = within_limit(path, range.unwrap_or(0..self.size(path).await?))?;
                return local(&file, range)
                    .map_err(|error| failed(format!("can't read {path}: {error}")));
            }
        };
        let Some(range) = range else {
            return Ok(self.get(path, cloud, &segments, None).await?.body.into());
        };
        let (mut bytes, end) = (Vec::new(), range.end);
        for start in within_limit(path, range)?.step_by(REQUEST_BYTES as usize) {
            let part = start..end.min(start.saturating_add(REQUEST_BYTES));
            let HttpResponse { status, body, .. } =
                self.get(path, cloud, &segments, Some(part.clone())).await?;
            // A server may answer with the whole object.
            let skipped = if status == 206 { 0 } else { part.start as usize };
            let wanted =
                body.get(skipped..).and_then(|rest| rest.get(..(part.end - part.start) as usize));
            bytes.extend_from_slice(
                wanted
                    .ok_or_else(|| failed(format!("{path} is shorter than its manifest says")))?,
            );
        }
        Ok(bytes.into())
    }

    async fn get(
        &self,
        path: &str,
        cloud: Cloud,
        segments: &[String],
        range: Option<Range<u64>>,
    ) -> Result<HttpResponse> {
        let storage = &self.grant.storage;
        let (store, table) =
            if cloud == Cloud::S3 { (&storage.s3, "s3") } else { (&storage.gcs, "gcs") };
        let region = store.region.as_deref().unwrap_or("us-east-1");
        let (base, segments) = match (&store.endpoint, cloud) {
            (Some(endpoint), _) => (endpoint.as_str().trim_end_matches('/').into(), segments),
            (None, Cloud::Gcs) => ("https://storage.googleapis.com".into(), segments),
            // Amazon's certificate covers no bucket with a dot in its name.
            (None, Cloud::S3) if segments[0].contains('.') => {
                (format!("https://s3.{region}.amazonaws.com"), segments)
            }
            (None, Cloud::S3) => {
                (format!("https://{}.s3.{region}.amazonaws.com", segments[0]), &segments[1..])
            }
        };
        let connect = || {
            let tls = TlsSettings { ca: store.ca.clone(), ..TlsSettings::default() };
            let service =
                HttpService::parse(&base, None, store.auth.clone(), tls, storage.http.clone());
            self.grant.http_client(&service.map_err(Error::Other)?)
        };
        let url = segments.iter().fold(base.clone(), |url, segment| {
            format!("{url}/{}", utf8_percent_encode(segment, RESERVED))
        });
        let headers = Vec::from_iter(
            range.map(|range| ("range".into(), format!("bytes={}-{}", range.start, range.end - 1))),
        );
        let request = HttpRequest { method: HttpMethod::Get, url, headers, body: Vec::new() };
        let sent = match self.clients.get(&format!("{table} {base}"), connect) {
            Ok(client) => client.send(request).await.map_err(Error::from),
            Err(error) => Err(error),
        };
        let why = match sent {
            Ok(response @ HttpResponse { status: 200 | 206, .. }) => return Ok(response),
            Ok(HttpResponse { status: 403, .. }) | Err(Error::Auth(_)) => {
                format!("access is refused; check `storage.{table}`")
            }
            Ok(HttpResponse { status: 301 | 400, .. }) if cloud == Cloud::S3 => {
                "the request is refused; check `storage.s3.region`".into()
            }
            Ok(HttpResponse { status, .. }) => format!("status {status}"),
            Err(error) => Failure::from(error).0,
        };
        Err(failed(format!("can't read {path}: {why}")))
    }
}

fn within_limit(path: &str, range: Range<u64>) -> Result<Range<u64>> {
    if range.end.saturating_sub(range.start) <= READ_BYTES {
        return Ok(range);
    }
    Err(failed(format!("a part of {path} is over the limit of {} MiB", READ_BYTES >> 20)))
}

fn local(path: &Path, range: Range<u64>) -> std::io::Result<Bytes> {
    let (mut file, mut bytes) =
        (std::fs::File::open(path)?, vec![0; range.end.saturating_sub(range.start) as usize]);
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes).map(|()| bytes.into())
}

fn read_only<T>() -> Result<T> {
    Err(failed("a source is only read"))
}

#[typetag::serde]
impl StorageFactory for Files {
    fn build(&self, _: &StorageConfig) -> Result<Arc<dyn io::Storage>> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
#[typetag::serde]
impl io::Storage for Files {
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
        Ok(Box::new(OpenFile(self.clone(), path.into())))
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

struct OpenFile(Files, String);

#[async_trait]
impl FileRead for OpenFile {
    async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.0.bytes(&self.1, Some(range)).await
    }
}
