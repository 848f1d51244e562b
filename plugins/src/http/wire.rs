//! One exchange with a server: connections, TLS, proxies, size and time limits, and retries.

use std::net::IpAddr;
use std::sync::OnceLock;

use reqwest::header::HeaderMap;
use reqwest::{Request, StatusCode};
use url::Url;

use super::pace::{Pace, Tries};
use super::{Service, aws_error};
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

/// Each has a client of its own, as they differ in TLS and in the use of a proxy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Own,
    /// A token endpoint, STS, or one of `allow_hosts`.
    Foreign,
    /// As `Foreign`, at an address that a proxy would take for its own: see [`is_local`].
    Local,
}

pub(super) struct Wire {
    service: Service,
    limits: Limits,
    pace: Pace,
    /// By [`Route`].
    clients: [OnceLock<Result<reqwest::Client, Error>>; 3],
}

impl Wire {
    pub(super) fn new(service: &Service, limits: Limits) -> Self {
        let pace = Pace::new(service.settings.rate_limit, service.settings.retries);
        Self { service: service.clone(), limits, pace, clients: Default::default() }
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
        let mut tries = Tries::default();
        loop {
            self.pace.turn().await;
            match self.once(request().await?).await {
                Ok(reply) if is_passing(reply.status) => {
                    if !self.pace.retry(&mut tries, Some(&reply)).await {
                        return Ok(reply);
                    }
                }
                Ok(reply) => {
                    self.pace.succeeded();
                    return Ok(reply);
                }
                Err(Broken(_, true)) if self.pace.retry(&mut tries, None).await => {}
                Err(Broken(error, _)) => return Err(error),
            }
        }
    }

    async fn once(&self, request: Request) -> Result<Reply, Broken> {
        let url = request.url().clone();
        let broken = |error: reqwest::Error| self.broken(&url, &error);
        let client = self.client(self.route(&url)).map_err(|error| Broken(error, false))?;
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
        let headers = std::mem::take(response.headers_mut());
        let mut reply = Reply { status: response.status(), headers, body };
        // So that no connector takes it for a bad request.
        if aws_error::is_throttling(&reply) {
            reply.status = StatusCode::TOO_MANY_REQUESTS;
        }
        Ok(reply)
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

    fn route(&self, url: &Url) -> Route {
        if self.is_own(url) {
            Route::Own
        } else if is_local(url) {
            Route::Local
        } else {
            Route::Foreign
        }
    }

    fn client(&self, route: Route) -> Result<&reqwest::Client, Error> {
        let Service { url, tls, .. } = &self.service;
        let build = || {
            let tls = match url.scheme() {
                _ if route != Route::Own => tls.foreign_config()?,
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
                _ if route == Route::Local => builder.no_proxy(),
                Some(proxy) => builder.proxy(proxy),
                None if route == Route::Own && is_local(url) => builder.no_proxy(),
                None => builder,
            };
            builder.build().map_err(|error| root_cause(&error))
        };
        self.clients[route as usize]
            .get_or_init(|| build().map_err(Error::Other))
            .as_ref()
            .map_err(Error::clone)
    }
}

fn is_passing(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS
        || status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED
}

/// Whether a URL's host is this machine, or on its own link. The services that give an instance or a
/// container its AWS credentials are, and what they send must never pass through a proxy.
fn is_local(url: &Url) -> bool {
    let host = bare(url.host_str().unwrap_or_default());
    match host.parse() {
        _ if is_loopback(host) => true,
        Ok(IpAddr::V4(address)) => address.is_link_local(),
        // AWS has those services in fd00:ec2::/32.
        Ok(IpAddr::V6(address)) => {
            address.is_unicast_link_local() || address.segments().starts_with(&[0xfd00, 0xec2])
        }
        Err(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_and_link_local_hosts_are_local() {
        for (host, expected) in [
            ("localhost", true),
            ("169.254.0.1", true),
            ("[fd00:ec2::1]", true),
            ("[fd00:ec3::1]", false),
            ("192.0.2.1", false),
            ("169.254.0.1.example.com", false),
        ] {
            assert_eq!(is_local(&format!("http://{host}/").parse().unwrap()), expected, "{host}");
        }
    }
}
