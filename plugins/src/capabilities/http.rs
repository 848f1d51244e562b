//! The `http` capability: many requests in flight, to the source's own origin, with credentials
//! that the connector never sees.

use crate::bindings::wit::http::{self, Method, Request};
use crate::bindings::wit::types::Error;
use crate::guest::GuestState;
use crate::guest::requests::{BoundedClient, HttpOutcome};

/// Asks an Iceberg catalog for storage credentials, which only the host may hold.
pub(super) const DELEGATION_HEADER: &str = "x-iceberg-access-delegation";

/// With these, a connector could send its request and the credentials to another server, or have
/// the server take the request for one of another method.
const DENIED_HEADERS: [&str; 8] = [
    "host",
    "connection",
    "upgrade",
    "content-length",
    "transfer-encoding",
    "proxy-authorization",
    "x-http-method-override",
    "x-method-override",
];

impl http::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<http::Service, Error>> {
        Ok(self.grant.http_service().map(|service| http::Service {
            url: service.base_url().into(),
            host: service.host().into(),
            concurrency: service.settings().concurrency.get().into(),
        }))
    }

    async fn start(&mut self, request: Request) -> wasmtime::Result<u64> {
        if let Some(failure) =
            self.grant.injected_failure(format_args!("requesting {}", request.url))
        {
            return self.requests.end_unsent(&request, failure.http_outcome());
        }
        match client_if_allowed(self, &request) {
            Ok(client) => self.requests.send(client, request),
            Err(error) => self.requests.end_unsent(&request, Err(error)),
        }
    }

    async fn wait_any(&mut self) -> wasmtime::Result<Option<(u64, HttpOutcome)>> {
        self.requests.wait_any().await
    }
}

/// Denies the methods and headers that a connector may not send. The client checks the host.
fn client_if_allowed(state: &mut GuestState, request: &Request) -> Result<BoundedClient, Error> {
    let has_header =
        |wanted: &str| request.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
    if has_header(DELEGATION_HEADER) {
        return Err(Error::Denied("a connector may not ask for storage credentials".into()));
    }
    let client = state.requests.client(&state.grant)?;
    if request.method == Method::Post && !state.grant.http_service()?.settings().allow_post {
        let why = "a POST is denied unless the source sets `http.allow_post`";
        return Err(Error::Denied(why.into()));
    }
    if let Some(name) = DENIED_HEADERS.into_iter().find(|name| has_header(name)) {
        return Err(Error::Denied(format!("a connector may not set the header {name}")));
    }
    Ok(client)
}
