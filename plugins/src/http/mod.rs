//! The `http` capability: many requests in flight, to the source's own origin, with credentials
//! that the connector never sees.

mod auth;
mod aws_error;
mod client;
mod grantor;
mod pace;
mod service;
mod sigv4;
mod token;
mod wire;

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

pub use auth::{Auth, OAuth2};
pub(crate) use client::Client;
pub use service::HttpSettings;
pub(crate) use service::Service;
pub use sigv4::{AwsCredentials, SigV4};

use crate::endpoint::Kind;
use crate::failure::stop;
use crate::guest::GuestState;
use crate::wit::http::{self, Request, Response};
use crate::wit::types::Error;
use crate::{Endpoint, Grant};

/// Asks an Iceberg catalog for storage credentials, which only the host may hold.
pub(crate) const DELEGATION: &str = "x-iceberg-access-delegation";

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
    pub(crate) fn http(&self) -> Result<&Service, Error> {
        match &self.endpoint {
            Some(Endpoint(Kind::Http(service))) => Ok(service),
            _ => Err(Error::Denied("the source's `url` names no HTTP service".into())),
        }
    }
}

impl http::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<http::Service, Error>> {
        Ok(self.grant.http().map(Service::describe))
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
                Arc::new(Client::new(service, grant)?),
                Arc::new(Semaphore::new(service.settings.concurrency.get().into())),
            ))
        });
        requests.handles += 1;
        let (mut client, handle) = (client.clone(), requests.handles);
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
                    ((handle, client.send(request).await), bytes, place)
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
