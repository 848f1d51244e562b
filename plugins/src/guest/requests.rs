//! The HTTP requests that a connector has started and not yet collected, and the limits on them.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tributary_net::Client;

use crate::bindings::wit::http::{Method, Request, Response};
use crate::bindings::wit::types::Error;
use crate::failure::stop;
use crate::grant::Grant;

const MAX_UNFINISHED: usize = 1000;
/// Of all the unfinished requests together.
const MAX_BYTES: usize = 32 << 20;

pub(crate) type HttpOutcome = Result<Response, Error>;

/// Dropping it cancels the requests.
#[derive(Default)]
pub(crate) struct Requests {
    /// Made for the first request.
    client: Option<Result<BoundedClient, Error>>,
    unfinished: JoinSet<EndedRequest>,
    unfinished_bytes: usize,
    last_handle: u64,
}

/// The source's client, with a permit for each request that may be in flight at once.
#[derive(Clone)]
pub(crate) struct BoundedClient {
    client: Arc<Client>,
    in_flight: Arc<Semaphore>,
}

struct EndedRequest {
    handle: u64,
    request_bytes: usize,
    outcome: HttpOutcome,
    /// Kept until the connector collects the outcome, which bounds how many bodies the host holds.
    _permit: Option<OwnedSemaphorePermit>,
}

impl Requests {
    pub(crate) fn client(&mut self, grant: &Grant) -> Result<BoundedClient, Error> {
        let make = || {
            let service = grant.http_service()?;
            let concurrency = service.settings().concurrency.get();
            Ok(BoundedClient {
                client: Arc::new(grant.http_client(service)?),
                in_flight: Arc::new(Semaphore::new(concurrency.into())),
            })
        };
        self.client.get_or_insert_with(make).clone()
    }

    /// Starts a request, and gives its handle.
    pub(crate) fn send(
        &mut self,
        client: BoundedClient,
        request: Request,
    ) -> wasmtime::Result<u64> {
        let request_bytes = size(&request);
        let handle = self.admit(request_bytes)?;
        self.unfinished.spawn(async move {
            let permit = client.in_flight.acquire_owned().await.ok();
            let outcome = exchange(&client.client, request).await;
            EndedRequest { handle, request_bytes, outcome, _permit: permit }
        });
        Ok(handle)
    }

    /// Gives a request its outcome without sending it. The connector collects it like any other.
    pub(crate) fn end_unsent(
        &mut self,
        request: &Request,
        outcome: HttpOutcome,
    ) -> wasmtime::Result<u64> {
        let request_bytes = size(request);
        let handle = self.admit(request_bytes)?;
        let ended = EndedRequest { handle, request_bytes, outcome, _permit: None };
        self.unfinished.spawn(std::future::ready(ended));
        Ok(handle)
    }

    /// The handle and the outcome of the next request to end, or `None` if none is unfinished.
    pub(crate) async fn wait_any(&mut self) -> wasmtime::Result<Option<(u64, HttpOutcome)>> {
        let Some(ended) = self.unfinished.join_next().await.transpose()? else { return Ok(None) };
        self.unfinished_bytes -= ended.request_bytes;
        Ok(Some((ended.handle, ended.outcome)))
    }

    /// Gives a new request its handle, or ends the run if the request is over a limit.
    fn admit(&mut self, request_bytes: usize) -> wasmtime::Result<u64> {
        self.unfinished_bytes += request_bytes;
        if self.unfinished.len() >= MAX_UNFINISHED || self.unfinished_bytes > MAX_BYTES {
            let mebibytes = MAX_BYTES >> 20;
            return Err(stop(format!(
                "the connector was stopped at the limit of {MAX_UNFINISHED} unfinished requests, \
                 or {mebibytes} MiB of them"
            )));
        }
        self.last_handle += 1;
        Ok(self.last_handle)
    }
}

fn size(request: &Request) -> usize {
    let headers: usize = request.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
    request.url.len() + headers + request.body.len()
}

async fn exchange(client: &Client, request: Request) -> HttpOutcome {
    let Request { method, url, headers, body } = request;
    let method = match method {
        Method::Get => tributary_net::HttpMethod::Get,
        Method::Head => tributary_net::HttpMethod::Head,
        Method::Post => tributary_net::HttpMethod::Post,
    };
    let response = client.send(tributary_net::HttpRequest { method, url, headers, body }).await?;
    Ok(Response { status: response.status, headers: response.headers, body: response.body })
}
