//! Loading a table from its REST catalog, with the storage credentials that the catalog vends.

use std::collections::HashMap;

use iceberg::spec::TableMetadata;
use serde::Deserialize;
use serde_json::Value;
use tributary_net::{Auth, AwsCredentials, HttpMethod, HttpRequest, SigV4};

use super::object_store::DEFAULT_S3_REGION;
use crate::bindings::wit::types::Error;
use crate::capabilities::http::DELEGATION_HEADER;
use crate::grant::Grant;
use crate::grant::storage::Storage;
use crate::guest::storage_clients::{StorageClients, StorageServer};

/// Iceberg's properties, such as `s3.access-key-id`.
type FileIoProperties = HashMap<String, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct LoadTableResult {
    metadata: Box<serde_json::value::RawValue>,
    config: Option<FileIoProperties>,
    storage_credentials: Option<Vec<StorageCredential>>,
}

#[derive(Deserialize)]
struct StorageCredential {
    prefix: String,
    config: FileIoProperties,
}

pub(super) struct LoadedTable {
    pub(super) metadata: TableMetadata,
    /// The source's storage with the credentials for this table, if it sets `storage.vended`.
    pub(super) vended_storage: Option<Storage>,
}

pub(super) async fn load(
    grant: &Grant,
    clients: &StorageClients,
    url: String,
) -> Result<LoadedTable, Error> {
    let is_vended = grant.storage.vended;
    let mut headers = vec![("accept".into(), "application/json".into())];
    if is_vended {
        headers.push((DELEGATION_HEADER.into(), "vended-credentials".into()));
    }
    let make_client = || grant.http_client(grant.http_service()?);
    let client = clients.get_or_make(StorageServer::RestCatalog, make_client)?;
    let response = client
        .send(HttpRequest { method: HttpMethod::Get, url, headers, body: Vec::new() })
        .await?;
    if response.status != 200 {
        let hint =
            if is_vended { ", perhaps because `storage.vended` asks for credentials" } else { "" };
        let why = format!("the catalog refused to load it, with status {}{hint}", response.status);
        return Err(Error::Other(why));
    }
    // The parser's message could quote a credential.
    let loaded: LoadTableResult = serde_json::from_slice(&response.body)
        .map_err(|_| Error::Other("the catalog's reply holds no Iceberg table".into()))?;
    let metadata: TableMetadata = serde_json::from_str(loaded.metadata.get())
        .map_err(|error| Error::Other(format!("its metadata can't be read: {error}")))?;
    let properties = loaded.properties_for(metadata.location());
    let vended_storage = is_vended.then(|| with_credentials(grant.storage.clone(), &properties));
    Ok(LoadedTable { metadata, vended_storage })
}

impl LoadTableResult {
    /// The table's own properties, and over them the credential whose prefix fits it most closely.
    fn properties_for(self, table_location: &str) -> FileIoProperties {
        let folder = format!("{table_location}/");
        let offered = self.storage_credentials.unwrap_or_default().into_iter();
        let fitting = offered.filter(|credential| folder.starts_with(&credential.prefix));
        let mut properties = self.config.unwrap_or_default();
        if let Some(closest) = fitting.max_by_key(|credential| credential.prefix.len()) {
            properties.extend(closest.config);
        }
        properties
    }
}

/// The catalog gives the keys and the region. Where requests go stays the source's own choice.
fn with_credentials(mut storage: Storage, properties: &FileIoProperties) -> Storage {
    let text = |key: &str| properties.get(key).and_then(Value::as_str).map(str::to_owned);
    // The region becomes part of a host's name.
    let is_region = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    storage.s3.region =
        text("s3.region").or(text("client.region")).filter(is_region).or(storage.s3.region);
    if let Some((id, secret)) = text("s3.access-key-id").zip(text("s3.secret-access-key")) {
        storage.s3.auth = Some(Auth::SigV4(SigV4 {
            region: storage.s3.region.clone().unwrap_or_else(|| DEFAULT_S3_REGION.into()),
            service: "s3".into(),
            credentials: AwsCredentials::Keys {
                id,
                secret: secret.into(),
                session_token: text("s3.session-token").map(Into::into),
            },
            role_arn: None,
            external_id: None,
            sts_url: None,
        }));
    }
    storage.gcs.auth =
        text("gcs.oauth2.token").map(|token| Auth::Bearer(token.into())).or(storage.gcs.auth);
    storage
}
