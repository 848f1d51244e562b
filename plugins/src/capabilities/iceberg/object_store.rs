//! Getting an object, or a range of its bytes, from S3 or GCS.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tributary_net::{HttpMethod, HttpRequest, HttpResponse, HttpService, TlsSettings};

use crate::bindings::wit::types::Error;
use crate::failure::Failure;
use crate::grant::Grant;
use crate::grant::storage::{Cloud, ObjectName, ObjectStore};
use crate::guest::storage_clients::{StorageClients, StorageServer};

pub(super) const DEFAULT_S3_REGION: &str = "us-east-1";
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

struct ObjectUrl {
    server: String,
    /// The server's URL with the object's path.
    whole: String,
}

/// Gives a response with status 200 or 206, or else the reason for the user.
pub(super) async fn get(
    grant: &Grant,
    clients: &StorageClients,
    name: &ObjectName,
    range: Option<Range<u64>>,
) -> Result<HttpResponse, String> {
    let (store, setting) = match name.cloud {
        Cloud::S3 => (&grant.storage.s3, "storage.s3"),
        Cloud::Gcs => (&grant.storage.gcs, "storage.gcs"),
    };
    let url = url_of(name, store);
    let make_client = || {
        let tls = TlsSettings { ca: store.ca.clone(), ..TlsSettings::default() };
        let settings = grant.storage.http.clone();
        let service = HttpService::parse(&url.server, None, store.auth.clone(), tls, settings);
        grant.http_client(&service.map_err(Error::Other)?)
    };
    let mut headers = Vec::new();
    if let Some(range) = range {
        headers.push(("range".into(), format!("bytes={}-{}", range.start, range.end - 1)));
    }
    let server = StorageServer::ObjectStore { cloud: name.cloud, url: url.server.clone() };
    let outcome = match clients.get_or_make(server, make_client) {
        Ok(client) => {
            let request =
                HttpRequest { method: HttpMethod::Get, url: url.whole, headers, body: Vec::new() };
            client.send(request).await.map_err(Error::from)
        }
        Err(error) => Err(error),
    };
    match outcome {
        Ok(response @ HttpResponse { status: 200 | 206, .. }) => Ok(response),
        Ok(HttpResponse { status: 403, .. }) | Err(Error::Auth(_)) => {
            Err(format!("access is refused; check `{setting}`"))
        }
        Ok(HttpResponse { status: 301 | 400, .. }) if name.cloud == Cloud::S3 => {
            Err("the request is refused; check `storage.s3.region`".into())
        }
        Ok(HttpResponse { status, .. }) => Err(format!("status {status}")),
        Err(error) => Err(Failure::from(error).to_string()),
    }
}

fn url_of(name: &ObjectName, store: &ObjectStore) -> ObjectUrl {
    let region = store.region.as_deref().unwrap_or(DEFAULT_S3_REGION);
    // Amazon's certificate covers no host with a dot in the bucket's name.
    let is_bucket_in_host =
        store.endpoint.is_none() && name.cloud == Cloud::S3 && !name.bucket.contains('.');
    let server = match (&store.endpoint, name.cloud) {
        _ if is_bucket_in_host => format!("https://{}.s3.{region}.amazonaws.com", name.bucket),
        (Some(endpoint), _) => endpoint.as_str().trim_end_matches('/').into(),
        (None, Cloud::S3) => format!("https://s3.{region}.amazonaws.com"),
        (None, Cloud::Gcs) => "https://storage.googleapis.com".into(),
    };
    let bucket_in_path = (!is_bucket_in_host).then_some(&name.bucket);
    let mut whole = server.clone();
    for segment in bucket_in_path.into_iter().chain(&name.key) {
        whole.push('/');
        whole.extend(utf8_percent_encode(segment, ESCAPED_IN_PATH));
    }
    ObjectUrl { server, whole }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bucket_is_in_the_host_only_where_amazons_certificate_covers_it() {
        for (cloud, bucket, endpoint, url) in [
            (Cloud::S3, "lake", None, "https://lake.s3.us-east-1.amazonaws.com/t/a%20b"),
            (Cloud::S3, "my.lake", None, "https://s3.us-east-1.amazonaws.com/my.lake/t/a%20b"),
            (Cloud::S3, "lake", Some("http://minio:9000/"), "http://minio:9000/lake/t/a%20b"),
            (Cloud::Gcs, "lake", None, "https://storage.googleapis.com/lake/t/a%20b"),
        ] {
            let key = vec!["t".into(), "a b".into()];
            let name = ObjectName { cloud, bucket: bucket.into(), key };
            let endpoint = endpoint.map(|text| text.parse().unwrap());
            let store = ObjectStore { endpoint, ..ObjectStore::default() };
            assert_eq!(url_of(&name, &store).whole, url);
        }
    }
}
