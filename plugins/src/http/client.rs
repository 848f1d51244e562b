//! A connector's request on its way: the check of each hop, the credentials, and what comes back.

use std::sync::Arc;

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Method, Request};
use secrecy::SecretString;
use url::Url;

use super::auth::Login;
use super::service::header;
use super::wire::{Reply, Wire};
use super::{Service, aws_error};
use crate::outbound::{self, Destination, bare};
use crate::secrets::masked;
use crate::wit::http;
use crate::wit::types::Error;
use crate::{Grant, HostPattern};

const REDIRECTS: usize = 5;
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

pub(crate) struct Client {
    wire: Arc<Wire>,
    login: Login,
    allow_hosts: Vec<HostPattern>,
}

impl Client {
    pub(crate) fn new(service: &Service, grant: &Grant) -> Result<Self, Error> {
        let wire = Arc::new(Wire::new(service, grant.limits));
        Ok(Self {
            login: Login::new(service.auth.as_ref(), &wire)?,
            wire,
            allow_hosts: grant.allow_hosts.clone(),
        })
    }

    pub(crate) async fn send(&self, request: http::Request) -> Result<http::Response, Error> {
        let mut method = match request.method {
            http::Method::Get => Method::GET,
            http::Method::Head => Method::HEAD,
            http::Method::Post if self.wire.service().settings.allow_post => Method::POST,
            http::Method::Post => {
                return Err(Error::Denied(
                    "a POST is denied unless the source sets `http.allow_post`".into(),
                ));
            }
        };
        let mut headers = HeaderMap::new();
        for (name, value) in &request.headers {
            let (name, value) = header(name, value).map_err(Error::Other)?;
            if HOST_HEADERS.contains(&name.as_str()) {
                return Err(Error::Denied(format!("a connector may not set the header {name}")));
            }
            headers.try_append(name, value).map_err(|error| Error::Other(error.to_string()))?;
        }
        let base = if request.url.starts_with('/') { self.wire.service().base() } else { "" };
        let mut url = Url::parse(&format!("{base}{}", request.url))
            .map_err(|error| Error::Other(format!("a request's URL is invalid: {error}")))?;
        for _ in 0..=REDIRECTS {
            let body = if method == Method::POST { &request.body[..] } else { &[] };
            let reply = self.hop(&method, &url, &headers, body).await?;
            let location = reply
                .headers
                .get(LOCATION)
                .and_then(|location| url.join(location.to_str().ok()?).ok());
            match (reply.status.as_u16(), location) {
                (307 | 308, Some(next)) => url = next,
                (301..=303, Some(next)) => {
                    (url, method) =
                        (next, if method == Method::POST { Method::GET } else { method })
                }
                _ => return Ok(self.response(reply).await),
            }
        }
        Err(Error::Other(format!("the server redirected a request more than {REDIRECTS} times")))
    }

    /// One request of the host's own, which follows no redirect.
    pub(crate) async fn post(
        &self,
        url: &Url,
        headers: &[(&str, String)],
        body: &[u8],
    ) -> Result<http::Response, Error> {
        let headers = headers.iter().map(|(name, value)| header(name, value));
        let headers = headers.collect::<Result<_, _>>().map_err(Error::Other)?;
        Ok(self.response(self.hop(&Method::POST, url, &headers, body).await?).await)
    }

    async fn hop(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Reply, Error> {
        if !matches!(url.scheme(), "http" | "https")
            || !url.username().is_empty()
            || url.password().is_some()
        {
            return Err(Error::Denied(
                "a request's URL must be http or https, with no login in it".into(),
            ));
        }
        let (host, port) = (
            bare(url.host_str().unwrap_or_default()),
            url.port_or_known_default().unwrap_or_default(),
        );
        let own = outbound::check(self.wire.is_own(url), host, port, &self.allow_hosts)?
            == Destination::Own;
        let request = || async {
            let mut request = Request::new(method.clone(), url.clone());
            *request.headers_mut() = headers.clone();
            *request.body_mut() = (method == Method::POST).then(|| body.to_vec().into());
            if own {
                request.headers_mut().extend(self.wire.service().settings.headers.clone());
                self.login.apply(&mut request).await?;
            }
            Ok(request)
        };
        let is_refusal = |reply: &Reply| {
            own && (matches!(reply.status.as_u16(), 401 | 419)
                || aws_error::refused_login(reply).is_some())
        };
        let sent = tokio::time::Instant::now();
        let mut reply = self.wire.exchange(request).await?;
        if is_refusal(&reply) && self.login.distrust(sent).await {
            reply = self.wire.exchange(request).await?;
        }
        if !is_refusal(&reply) {
            return Ok(reply);
        }
        let advice = if self.wire.service().auth.is_some() {
            "check the source's `auth`"
        } else {
            "the source needs an `auth`"
        };
        let code = aws_error::refused_login(&reply).map(|code| format!(" ({code})"));
        Err(Error::Auth(format!(
            "{} refused the login with status {}{}; {advice}",
            url.origin().ascii_serialization(),
            reply.status.as_u16(),
            code.unwrap_or_default()
        )))
    }

    /// A server may quote the credentials in an error, or set a cookie that is as good as them.
    async fn response(&self, Reply { status, headers, mut body }: Reply) -> http::Response {
        if !status.is_success() && !body.is_empty() {
            let extra = self
                .wire
                .service()
                .settings
                .headers
                .values()
                .filter_map(|value| value.to_str().ok());
            // A short value, such as a realm, is no secret and may be part of any word.
            let extra: Vec<SecretString> =
                extra.filter(|value| value.len() >= 16).map(Into::into).collect();
            body = masked(
                String::from_utf8_lossy(&body).into_owned(),
                self.login.secrets().await.iter().chain(&extra),
            )
            .into_bytes();
        }
        let shown = headers.iter().filter(|(name, _)| *name != "set-cookie");
        let headers = shown
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
            .collect();
        http::Response { status: status.as_u16(), headers, body }
    }
}
