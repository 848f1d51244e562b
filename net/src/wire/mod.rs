//! One exchange with a server: connections, TLS, proxies, size and time limits, and retries.

pub(crate) mod aws_error;
mod pace;
mod reply;

use std::io::ErrorKind;
use std::net::IpAddr;
use std::sync::OnceLock;

use reqwest::{Request, StatusCode};
use url::Url;

use self::pace::{Pace, Tries};
pub(crate) use self::reply::RawReply;
use crate::causes::{explained, has_io_error, root_cause};
use crate::error::{Advice, Error};
use crate::outbound::{host_of, is_loopback};
use crate::service::HttpService;
use crate::settings::Timeouts;
use crate::tls::TlsMode;

/// The largest body of a reply, after decompression.
const MAX_BODY_BYTES: usize = 64 << 20;

/// Why a try got no reply.
enum NoReply {
    /// Another try may get one.
    Transient(Error),
    Permanent(Error),
}

/// Where a request goes. Each has a client of its own, as they differ in TLS and in the use of a proxy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Peer {
    /// The service's own origin.
    Own,
    /// A token endpoint, STS, or one of `allow_hosts`.
    Foreign,
    /// As `Foreign`, at an address that a proxy would take for its own: see [`is_local`].
    Local,
}

/// Sends requests as they are. It adds no login, and does not check where they go.
pub(crate) struct Wire {
    service: HttpService,
    timeouts: Timeouts,
    advice: Advice,
    pace: Pace,
    /// One for each [`Peer`], made when it is first needed.
    clients: [OnceLock<Result<reqwest::Client, Error>>; 3],
}

impl Wire {
    pub(crate) fn new(service: &HttpService, timeouts: Timeouts, advice: Advice) -> Self {
        let pace = Pace::new(service.settings.rate_limit, service.settings.retries);
        Self { service: service.clone(), timeouts, advice, pace, clients: Default::default() }
    }

    pub(crate) fn service(&self) -> &HttpService {
        &self.service
    }

    pub(crate) fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.service.url.origin()
    }

    /// Sends a request, and a new one after a 429, a 5xx or a reset. It follows no redirect.
    pub(crate) async fn exchange<F>(&self, make_request: impl Fn() -> F) -> Result<RawReply, Error>
    where
        F: Future<Output = Result<Request, Error>>,
    {
        let mut tries = Tries::default();
        loop {
            self.pace.wait_for_turn().await;
            match self.try_once(make_request().await?).await {
                Ok(reply) if is_transient(reply.status) => {
                    if !self.pace.retry(&mut tries, Some(&reply)).await {
                        return Ok(reply);
                    }
                }
                Ok(reply) => {
                    self.pace.succeeded();
                    return Ok(reply);
                }
                Err(NoReply::Transient(_)) if self.pace.retry(&mut tries, None).await => {}
                Err(NoReply::Transient(error) | NoReply::Permanent(error)) => return Err(error),
            }
        }
    }

    async fn try_once(&self, request: Request) -> Result<RawReply, NoReply> {
        let url = request.url().clone();
        let no_reply = |error: reqwest::Error| self.no_reply(&url, &error);
        let client = self.client(self.peer(&url)).map_err(NoReply::Permanent)?;
        let mut response = client.execute(request).await.map_err(no_reply)?;
        let too_large = || {
            let why = format!("the reply is over the limit of {} MiB", MAX_BODY_BYTES >> 20);
            NoReply::Permanent(Error::Other(why))
        };
        if response.content_length() > Some(MAX_BODY_BYTES as u64) {
            return Err(too_large());
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(no_reply)? {
            if body.len() + chunk.len() > MAX_BODY_BYTES {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        let mut reply = RawReply { status: response.status(), headers, body };
        // AWS may throttle with status 400, which a caller would take for a bad request.
        if aws_error::is_throttling(&reply) {
            reply.status = StatusCode::TOO_MANY_REQUESTS;
        }
        Ok(reply)
    }

    fn no_reply(&self, url: &Url, error: &reqwest::Error) -> NoReply {
        let origin = url.origin().ascii_serialization();
        let Timeouts { connect, request } = self.timeouts;
        let naming = |setting: Option<&str>| match setting {
            Some(setting) => format!(" (`{setting}`)"),
            None => String::new(),
        };
        let why = match (error.is_connect(), error.is_timeout()) {
            (true, true) => {
                let setting = naming(self.advice.connect_timeout_setting);
                format!("can't connect to {origin}: no answer in {connect:?}{setting}")
            }
            (false, true) => {
                let setting = naming(self.advice.request_timeout_setting);
                format!("{origin} gave no full reply in {request:?}{setting}")
            }
            (true, false) => format!("can't connect to {origin}: {}", explained(error)),
            (false, false) => format!("the request to {origin} failed: {}", explained(error)),
        };
        // A server that is restarting resets connections. One that is not there, or hangs, stays so.
        let is_absent = error.is_connect() && !has_io_error(error, ErrorKind::ConnectionReset);
        if is_absent || error.is_timeout() {
            NoReply::Permanent(Error::Unreachable(why))
        } else {
            NoReply::Transient(Error::Unreachable(why))
        }
    }

    fn peer(&self, url: &Url) -> Peer {
        if self.is_own(url) {
            Peer::Own
        } else if is_local(url) {
            Peer::Local
        } else {
            Peer::Foreign
        }
    }

    fn client(&self, peer: Peer) -> Result<&reqwest::Client, Error> {
        let build = || self.build_client(peer).map_err(Error::Other);
        self.clients[peer as usize].get_or_init(build).as_ref().map_err(Error::clone)
    }

    fn build_client(&self, peer: Peer) -> Result<reqwest::Client, String> {
        let HttpService { url, tls, .. } = &self.service;
        let tls = match peer {
            Peer::Own if url.scheme() == "https" => tls.client_config(tls.mode_or_verify())?,
            Peer::Own => tls.client_config(TlsMode::Disable)?,
            Peer::Foreign | Peer::Local => tls.foreign_config()?,
        };
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(concat!("tributary/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(self.timeouts.connect)
            .timeout(self.timeouts.request);
        let builder = match (peer, self.service.proxy()?) {
            (Peer::Local, _) => builder.no_proxy(),
            (_, Some(proxy)) => builder.proxy(proxy),
            (Peer::Own, None) if is_local(url) => builder.no_proxy(),
            // reqwest takes the proxy that the environment names.
            (_, None) => builder,
        };
        builder.build().map_err(|error| root_cause(&error))
    }
}

fn is_transient(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS
        || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
}

/// Whether a URL's host is this machine, or on its own link. The services that give an instance or a
/// container its AWS credentials are, and what they send must never pass through a proxy.
fn is_local(url: &Url) -> bool {
    let host = host_of(url);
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
