//! One exchange with a server: connections, TLS, proxies, size and time limits, and retries.

use std::sync::OnceLock;

use reqwest::header::HeaderMap;
use reqwest::{Request, StatusCode};
use url::Url;

use super::Service;
use super::pace::Pace;
use crate::outbound::{bare, is_loopback, root_cause, with_advice};
use crate::wit::types::Error;
use crate::{Limits, TlsMode};

/// After decompression.
const BODY_BYTES: usize = 64 << 20;

pub(super) struct Reply {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

/// An exchange that gave no reply, and whether another might.
struct Broken(Error, bool);

pub(super) struct Wire {
    service: Service,
    limits: Limits,
    pace: Pace,
    own: OnceLock<Result<reqwest::Client, Error>>,
    /// For token endpoints and `allow_hosts`.
    foreign: OnceLock<Result<reqwest::Client, Error>>,
}

impl Wire {
    pub(super) fn new(service: &Service, limits: Limits) -> Self {
        let pace = Pace::new(service.settings.rate_limit, service.settings.retries);
        Self {
            service: service.clone(),
            limits,
            pace,
            own: OnceLock::new(),
            foreign: OnceLock::new(),
        }
    }

    pub(super) fn service(&self) -> &Service {
        &self.service
    }

    pub(super) fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.service.url.origin()
    }

    /// Sends what `request` makes, again after a 429, a 5xx or a reset. It follows no redirect.
    pub(super) async fn exchange<F>(&self, request: impl Fn() -> F) -> Result<Reply, Error>
    where
        F: Future<Output = Result<Request, Error>>,
    {
        let mut tries = 0_u8;
        loop {
            self.pace.turn().await;
            tries = tries.saturating_add(1);
            match self.once(request().await?).await {
                Ok(reply) if is_passing(reply.status) => {
                    if !self.pace.retry(tries, Some(&reply.headers)).await {
                        return Ok(reply);
                    }
                }
                Ok(reply) => {
                    self.pace.succeeded();
                    return Ok(reply);
                }
                Err(Broken(_, true)) if self.pace.retry(tries, None).await => {}
                Err(Broken(error, _)) => return Err(error),
            }
        }
    }

    async fn once(&self, request: Request) -> Result<Reply, Broken> {
        let url = request.url().clone();
        let broken = |error: reqwest::Error| self.broken(&url, &error);
        let client = self.client(self.is_own(&url)).map_err(|error| Broken(error, false))?;
        let mut response = client.execute(request).await.map_err(broken)?;
        let too_large = || {
            Broken(
                Error::Other(format!("the reply is over the limit of {} MiB", BODY_BYTES >> 20)),
                false,
            )
        };
        if response.content_length() > Some(BODY_BYTES as u64) {
            return Err(too_large());
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if body.len() + chunk.len() > BODY_BYTES {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Reply {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }

    fn broken(&self, url: &Url, error: &reqwest::Error) -> Broken {
        let origin = url.origin().ascii_serialization();
        let Limits { connect_timeout, request_timeout, .. } = self.limits;
        let cause = with_advice(root_cause(error));
        // A server that is restarting resets connections. One that is not there, or hangs, stays so.
        let passing = !error.is_timeout() && (!error.is_connect() || cause.contains("reset"));
        let why = match (error.is_connect(), error.is_timeout()) {
            (true, true) => format!(
                "can't connect to {origin}: no answer in {connect_timeout:?} (`limits.connect_timeout`)"
            ),
            (true, false) => format!("can't connect to {origin}: {cause}"),
            (false, true) => format!(
                "{origin} gave no full reply in {request_timeout:?} (`limits.request_timeout`)"
            ),
            (false, false) => format!("the request to {origin} failed: {cause}"),
        };
        Broken(Error::Unreachable(why), passing)
    }

    fn client(&self, own: bool) -> Result<&reqwest::Client, Error> {
        let Service { url, tls, .. } = &self.service;
        let build = || {
            let tls = match url.scheme() {
                _ if !own => tls.foreign_config()?,
                "https" => tls.client_config(tls.mode(false))?,
                _ => tls.client_config(TlsMode::Disable)?,
            };
            let builder = reqwest::Client::builder()
                .tls_backend_preconfigured(tls)
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .user_agent(concat!("tributary/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(self.limits.connect_timeout)
                .timeout(self.limits.request_timeout);
            let builder = match self.service.proxy()? {
                Some(proxy) => builder.proxy(proxy),
                // The environment's proxy would reach its own loopback.
                None if own && is_loopback(bare(url.host_str().unwrap_or_default())) => {
                    builder.no_proxy()
                }
                None => builder,
            };
            builder.build().map_err(|error| root_cause(&error))
        };
        if own { &self.own } else { &self.foreign }
            .get_or_init(|| build().map_err(Error::Other))
            .as_ref()
            .map_err(Error::clone)
    }
}

fn is_passing(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS
        || status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED
}
