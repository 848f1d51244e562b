//! Loading a table from its REST catalog, with the storage credentials that the catalog vends.

use std::collections::HashMap;

use iceberg::spec::TableMetadata;
use serde::Deserialize;
use serde_json::Value;
use tributary_net::{Auth, AwsCredentials, HttpMethod, HttpRequest, SigV4};

use super::{Clients, Storage};
use crate::Grant;
use crate::capabilities::http::DELEGATION;
use crate::wit::types::Error;

type Settings = HashMap<String, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Loaded {
    metadata: Box<serde_json::value::RawValue>,
    config: Option<Settings>,
    storage_credentials: Option<Vec<Credential>>,
}

#[derive(Deserialize)]
struct Credential {
    prefix: String,
    config: Settings,
}

/// The table's metadata and, if the source opts in, its storage with the credentials for this table.
pub(super) async fn load(
    grant: &Grant,
    clients: &Clients,
    url: String,
) -> Result<(TableMetadata, Option<Storage>), Error> {
    let mut headers = vec![("accept".into(), "application/json".into())];
    headers.extend(grant.storage.vended.then(|| (DELEGATION.into(), "vended-credentials".into())));
    let client = clients.get("catalog", || grant.http_client(grant.http()?))?;
    let response = client
        .send(HttpRequest { method: HttpMethod::Get, url, headers, body: Vec::new() })
        .await?;
    if response.status != 200 {
        let hint = if grant.storage.vended {
            ", perhaps because `storage.vended` asks for credentials"
        } else {
            ""
        };
        return Err(Error::Other(format!(
            "the catalog refused to load it, with status {}{hint}",
            response.status
        )));
    }
    // The parser's message could quote a credential.
    let loaded: Loaded = serde_json::from_slice(&response.body)
        .map_err(|_| Error::Other("the catalog's reply holds no Iceberg table".into()))?;
    let metadata: TableMetadata = serde_json::from_str(loaded.metadata.get())
        .map_err(|error| Error::Other(format!("its metadata can't be read: {error}")))?;
    let mut settings = loaded.config.unwrap_or_default();
    let offered = loaded.storage_credentials.into_iter().flatten();
    let fitting =
        offered.filter(|one| format!("{}/", metadata.location()).starts_with(&one.prefix));
    settings
        .extend(fitting.max_by_key(|one| one.prefix.len()).into_iter().flat_map(|one| one.config));
    Ok((metadata, grant.storage.vended.then(|| with_credentials(grant.storage.clone(), &settings))))
}

/// The catalog gives the keys and the region. Where requests go stays the source's own choice.
fn with_credentials(mut storage: Storage, settings: &Settings) -> Storage {
    let text = |key: &str| settings.get(key).and_then(Value::as_str).map(str::to_owned);
    let is_region = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    storage.s3.region =
        text("s3.region").or(text("client.region")).filter(is_region).or(storage.s3.region);
    if let Some((id, secret)) = text("s3.access-key-id").zip(text("s3.secret-access-key")) {
        storage.s3.auth = Some(Auth::SigV4(SigV4 {
            region: storage.s3.region.clone().unwrap_or_else(|| "us-east-1".into()),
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
