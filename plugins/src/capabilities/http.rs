//! The `http` capability: many requests in flight, to the source's own origin, with credentials
//! that the connector never sees.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tributary_net::{Advice, Client, HttpService, Timeouts};

use crate::failure::stop;
use crate::grant::endpoint::Kind;
use crate::guest::GuestState;
use crate::wit::http::{self, Request, Response};
use crate::wit::types::Error;
use crate::{Endpoint, Grant};

/// Asks an Iceberg catalog for storage credentials, which only the host may hold.
pub(crate) const DELEGATION: &str = "x-iceberg-access-delegation";

/// With these a connector could send its request, and the credentials, somewhere else or as something else.
const HOST_HEADERS: [&str; 8] = [
    "host",
    "connection",
    "upgrade",
    "content-length",
    "transfer-encoding",
    "proxy-authorization",
    "x-http-method-override",
    "x-method-override",
];

const ADVICE: Advice = Advice {
    connect_timeout_setting: Some("limits.connect_timeout"),
    request_timeout_setting: Some("limits.request_timeout"),
    on_refused_login: Some("check the source's `auth`"),
    on_missing_login: Some("the source needs an `auth`"),
};

const UNFINISHED: usize = 1000;
/// Of all the unfinished requests together.
const REQUEST_BYTES: usize = 32 << 20;

type Ended = (u64, Result<Response, Error>);

/// The client, and the places for requests in flight.
type Sender = (Arc<Client>, Arc<Semaphore>);

/// A run's requests. Dropping it cancels them.
#[derive(Default)]
pub(crate) struct Requests {
    /// Made by the first request.
    client: Option<Result<Sender, Error>>,
    /// A request keeps its place in flight until it is collected, which bounds the bodies held.
    started: JoinSet<(Ended, usize, Option<OwnedSemaphorePermit>)>,
    bytes: usize,
    handles: u64,
}

impl Grant {
    pub(crate) fn http(&self) -> Result<&HttpService, Error> {
        match &self.endpoint {
            Some(Endpoint(Kind::Http(service))) => Ok(service),
            _ => Err(Error::Denied("the source's `url` names no HTTP service".into())),
        }
    }

    /// A client of `service` that keeps to the source's time limits and its `allow_hosts`.
    pub(crate) fn http_client(&self, service: &HttpService) -> Result<Client, Error> {
        let timeouts =
            Timeouts { connect: self.limits.connect_timeout, request: self.limits.request_timeout };
        Ok(Client::new(service, timeouts, ADVICE)?.allowing(self.allow_hosts.clone()))
    }
}

/// Denies the methods and the headers that a connector may not send.
fn check_request(request: &Request, service: &HttpService) -> Result<(), Error> {
    if matches!(request.method, http::Method::Post) && !service.settings().allow_post {
        let why = "a POST is denied unless the source sets `http.allow_post`";
        return Err(Error::Denied(why.into()));
    }
    for (name, _) in &request.headers {
        if let Some(name) = HOST_HEADERS.iter().find(|own| own.eq_ignore_ascii_case(name)) {
            return Err(Error::Denied(format!("a connector may not set the header {name}")));
        }
    }
    Ok(())
}

async fn send(client: &Client, request: Request) -> Result<Response, Error> {
    let Request { method, url, headers, body } = request;
    let method = match method {
        http::Method::Get => tributary_net::HttpMethod::Get,
        http::Method::Head => tributary_net::HttpMethod::Head,
        http::Method::Post => tributary_net::HttpMethod::Post,
    };
    let response = client.send(tributary_net::HttpRequest { method, url, headers, body }).await?;
    Ok(Response { status: response.status, headers: response.headers, body: response.body })
}

impl http::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<http::Service, Error>> {
        Ok(self.grant.http().map(|service| http::Service {
            url: service.base_url().into(),
            host: service.host().into(),
            concurrency: service.settings().concurrency.get().into(),
        }))
    }

    async fn start(&mut self, request: Request) -> wasmtime::Result<u64> {
        let (grant, requests) = (&self.grant, &mut self.http);
        let bytes = request.url.len()
            + request.body.len()
            + request.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        requests.bytes += bytes;
        if requests.started.len() >= UNFINISHED || requests.bytes > REQUEST_BYTES {
            let mebibytes = REQUEST_BYTES >> 20;
            return Err(stop(format!(
                "the connector was stopped at the limit of {UNFINISHED} unfinished requests, or {mebibytes} MiB of them"
            )));
        }
        let client = requests.client.get_or_insert_with(|| {
            let service = grant.http()?;
            Ok((
                Arc::new(grant.http_client(service)?),
                Arc::new(Semaphore::new(service.settings().concurrency.get().into())),
            ))
        });
        requests.handles += 1;
        let handle = requests.handles;
        let mut client = client.clone().and_then(|client| {
            check_request(&request, grant.http()?)?;
            Ok(client)
        });
        if request.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(DELEGATION)) {
            client = Err(Error::Denied("a connector may not ask for storage credentials".into()));
        }
        let injected = grant.injected(format_args!("requesting {}", request.url));
        requests.started.spawn(async move {
            if let Some(how) = injected {
                return ((handle, how.response()), bytes, None);
            }
            match client {
                Ok((client, places)) => {
                    let place = places.acquire_owned().await.ok();
                    ((handle, send(&client, request).await), bytes, place)
                }
                Err(error) => ((handle, Err(error)), bytes, None),
            }
        });
        Ok(handle)
    }

    async fn wait_any(&mut self) -> wasmtime::Result<Option<Ended>> {
        let Some((ended, bytes, _place)) = self.http.started.join_next().await.transpose()? else {
            return Ok(None);
        };
        self.http.bytes -= bytes;
        Ok(Some(ended))
    }
}
