//! The HTTP client. It follows redirects, checks where each goes, and logs in at its own origin only.

use std::sync::Arc;

use reqwest::header::{HeaderMap, LOCATION};
use secrecy::SecretString;
use tokio::time::Instant;
use url::Url;

use crate::error::{Advice, Error};
use crate::login::Login;
use crate::outbound::{self, Destination, HostPattern};
use crate::service::HttpService;
use crate::settings::{Timeouts, sensitive_header};
use crate::text::masked;
use crate::wire::{RawReply, Wire, aws_error};

const MAX_REDIRECTS: usize = 5;
/// A shorter value of a header, such as a realm, is no secret and may be part of any word.
const SHORTEST_SECRET_HEADER: usize = 16;

/// The HTTP methods that Tributary sends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HttpMethod {
    /// GET.
    Get,
    /// HEAD.
    Head,
    /// POST.
    Post,
}

/// A request, without the login, which the client adds.
pub struct HttpRequest {
    /// Its method.
    pub method: HttpMethod,
    /// A whole URL, or a path that starts with `/` and is added to the service's URL.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// Only a POST sends it.
    pub body: Vec<u8>,
}

/// A response, with no cookie and, if it is an error, with the credentials masked.
pub struct HttpResponse {
    /// Its status.
    pub status: u16,
    /// Names, in lower case, and values.
    pub headers: Vec<(String, String)>,
    /// Decompressed.
    pub body: Vec<u8>,
}

/// The client of one service.
pub struct Client {
    wire: Arc<Wire>,
    login: Login,
    advice: Advice,
    allow_hosts: Vec<HostPattern>,
}

impl Client {
    /// A client that reaches only the service's own origin.
    pub fn new(service: &HttpService, timeouts: Timeouts, advice: Advice) -> Result<Self, Error> {
        let wire = Arc::new(Wire::new(service, timeouts, advice));
        let login = Login::new(service.auth.as_ref(), &wire)?;
        Ok(Self { wire, login, advice, allow_hosts: Vec::new() })
    }

    /// Lets it reach these hosts too. They get no credentials.
    pub fn allowing(self, allow_hosts: Vec<HostPattern>) -> Self {
        Self { allow_hosts, ..self }
    }

    /// Sends a request, and follows its redirects.
    pub async fn send(&self, request: HttpRequest) -> Result<HttpResponse, Error> {
        let headers = header_map(&request.headers)?;
        let base = if request.url.starts_with('/') { self.wire.service().base_url() } else { "" };
        let mut url = Url::parse(&format!("{base}{}", request.url))
            .map_err(|error| Error::Other(format!("a request's URL is invalid: {error}")))?;
        let mut method = request.method;
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send_to(method, &url, &headers, &request.body).await?;
            let location = reply.headers.get(LOCATION).and_then(|value| value.to_str().ok());
            let next_url = location.and_then(|location| url.join(location).ok());
            match (reply.status.as_u16(), next_url) {
                (307 | 308, Some(next_url)) => url = next_url,
                (301..=303, Some(next_url)) => {
                    url = next_url;
                    if method == HttpMethod::Post {
                        method = HttpMethod::Get;
                    }
                }
                _ => return Ok(self.without_credentials(reply).await),
            }
        }
        let why = format!("the server redirected a request more than {MAX_REDIRECTS} times");
        Err(Error::Other(why))
    }

    pub(crate) async fn post_without_redirects(
        &self,
        url: &Url,
        headers: &[(&str, String)],
        body: &[u8],
    ) -> Result<HttpResponse, Error> {
        let reply = self.send_to(HttpMethod::Post, url, &header_map(headers)?, body).await?;
        Ok(self.without_credentials(reply).await)
    }

    /// Sends to one URL. If the login is refused and can be renewed, it sends once more.
    async fn send_to(
        &self,
        method: HttpMethod,
        url: &Url,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<RawReply, Error> {
        let is_own = self.destination(url)? == Destination::Own;
        let make_request = || async {
            let mut request = reqwest::Request::new(method.for_reqwest(), url.clone());
            *request.headers_mut() = headers.clone();
            *request.body_mut() = (method == HttpMethod::Post).then(|| body.to_vec().into());
            if is_own {
                request.headers_mut().extend(self.wire.service().settings.headers.clone());
                self.login.apply(&mut request).await?;
            }
            Ok(request)
        };
        let sent_at = Instant::now();
        let mut reply = self.wire.exchange(make_request).await?;
        if is_own && refuses_login(&reply) && self.login.distrust(sent_at).await {
            reply = self.wire.exchange(make_request).await?;
        }
        if is_own && refuses_login(&reply) {
            return Err(self.refused_login(url, &reply));
        }
        Ok(reply)
    }

    fn destination(&self, url: &Url) -> Result<Destination, Error> {
        let has_login = !url.username().is_empty() || url.password().is_some();
        if !matches!(url.scheme(), "http" | "https") || has_login {
            let why = "a request's URL must be http or https, with no login in it";
            return Err(Error::Denied(why.into()));
        }
        let port = url.port_or_known_default().unwrap_or_default();
        outbound::check(self.wire.is_own(url), outbound::host_of(url), port, &self.allow_hosts)
    }

    fn refused_login(&self, url: &Url, reply: &RawReply) -> Error {
        let origin = url.origin().ascii_serialization();
        let mut why = format!("{origin} refused the login with status {}", reply.status.as_u16());
        if let Some(code) = aws_error::refused_login(reply) {
            why += &format!(" ({code})");
        }
        let advice = match self.wire.service().auth {
            Some(_) => self.advice.on_refused_login,
            None => self.advice.on_missing_login,
        };
        if let Some(advice) = advice {
            why += &format!("; {advice}");
        }
        Error::Auth(why)
    }

    /// A server may quote the credentials in an error, or set a cookie that is as good as them.
    async fn without_credentials(&self, reply: RawReply) -> HttpResponse {
        let RawReply { status, headers, mut body } = reply;
        if !status.is_success() && !body.is_empty() {
            let text = String::from_utf8_lossy(&body).into_owned();
            body = masked(text, &self.secrets().await).into_bytes();
        }
        let headers = headers
            .iter()
            .filter(|(name, _)| *name != "set-cookie")
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
            .collect();
        HttpResponse { status: status.as_u16(), headers, body }
    }

    /// The login's secrets, and the values of the configured headers that may be secrets.
    async fn secrets(&self) -> Vec<SecretString> {
        let mut secrets = self.login.secrets().await;
        let configured = self.wire.service().settings.headers.values();
        let values = configured.filter_map(|value| value.to_str().ok());
        secrets
            .extend(values.filter(|value| value.len() >= SHORTEST_SECRET_HEADER).map(Into::into));
        secrets
    }
}

impl HttpMethod {
    fn for_reqwest(self) -> reqwest::Method {
        match self {
            Self::Get => reqwest::Method::GET,
            Self::Head => reqwest::Method::HEAD,
            Self::Post => reqwest::Method::POST,
        }
    }
}

fn header_map(headers: &[(impl AsRef<str>, String)]) -> Result<HeaderMap, Error> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let (name, value) = sensitive_header(name.as_ref(), value).map_err(Error::Other)?;
        map.try_append(name, value).map_err(|error| Error::Other(error.to_string()))?;
    }
    Ok(map)
}

/// Iceberg's REST catalogs answer 419 to a token that has expired.
fn refuses_login(reply: &RawReply) -> bool {
    matches!(reply.status.as_u16(), 401 | 419) || aws_error::refused_login(reply).is_some()
}
