//! Bearer tokens from an OAuth2 endpoint, renewed ahead of their expiry.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Request};
use secrecy::SecretString;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::token_endpoint::{SecretPlace, TokenEndpoint, TokenRequest};
use crate::error::Error;
use crate::text::masked;
use crate::wire::{RawReply, Wire};

/// How long a token is taken to last if its server does not say.
const USUAL_LIFE: Duration = Duration::from_secs(3600);
/// The longest that a token is used, whatever its server says.
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 3600);
/// The part of its life after which a token is renewed.
const RENEW_AFTER: f64 = 0.75;
/// How many of the latest tokens are kept, to be masked if a server quotes one.
const TOKENS_KEPT: usize = 4;

struct AccessToken {
    value: SecretString,
    obtained: Instant,
    renew: Instant,
    expires: Instant,
}

struct FailedRenewal {
    at: Instant,
    error: Error,
}

#[derive(Default)]
struct TokenCache {
    /// Newest first.
    tokens: VecDeque<AccessToken>,
    last_failure: Option<FailedRenewal>,
    /// Where the client's secret was when the endpoint last gave a token.
    secret_place: SecretPlace,
}

pub(crate) struct Tokens {
    endpoint: TokenEndpoint,
    wire: Arc<Wire>,
    /// Locked during a renewal, so that many requests cause one.
    cache: Mutex<TokenCache>,
}

impl Tokens {
    pub(super) fn new(endpoint: TokenEndpoint, wire: &Arc<Wire>) -> Self {
        Self { endpoint, wire: wire.clone(), cache: Mutex::default() }
    }

    /// A token, renewed if that is due. If the renewal fails, the old one serves until it expires.
    pub(super) async fn current(&self) -> Result<SecretString, Error> {
        let asked = Instant::now();
        let mut cache = self.cache.lock().await;
        if let Some(token) = cache.tokens.front().filter(|token| asked < token.renew) {
            return Ok(token.value.clone());
        }
        // Requests that waited on a failed renewal share its error; a later one tries again.
        let failure = match cache.last_failure.take() {
            Some(failure) if failure.at > asked => failure,
            _ => match self.fetch(&mut cache.secret_place).await {
                Ok(token) => {
                    let value = token.value.clone();
                    cache.tokens.push_front(token);
                    cache.tokens.truncate(TOKENS_KEPT);
                    return Ok(value);
                }
                Err(error) => FailedRenewal { at: Instant::now(), error },
            },
        };
        let error = failure.error.clone();
        cache.last_failure = Some(failure);
        match cache.tokens.front() {
            Some(token) if Instant::now() < token.expires => Ok(token.value.clone()),
            _ => Err(error),
        }
    }

    /// Expires the token, unless another request has renewed it since the refused one began.
    pub(super) async fn distrust(&self, sent: Instant) {
        let mut cache = self.cache.lock().await;
        // The first token is obtained after its request began, but is no renewal.
        let is_first = cache.tokens.len() == 1;
        if let Some(token) = cache.tokens.front_mut()
            && (is_first || token.obtained <= sent)
        {
            token.renew = token.obtained;
            token.expires = token.obtained;
        }
    }

    pub(super) async fn issued(&self) -> Vec<SecretString> {
        self.cache.lock().await.tokens.iter().map(|token| token.value.clone()).collect()
    }

    /// If the endpoint refuses the secret in the form, this tries HTTP Basic, and remembers what worked.
    async fn fetch(&self, place: &mut SecretPlace) -> Result<AccessToken, Error> {
        let request = self.endpoint.request(*place)?;
        let reply = self.post(&request).await?;
        let basic_may_work = matches!(reply.status.as_u16(), 400 | 401 | 403)
            && *place == SecretPlace::Form
            && self.endpoint.can_use_basic();
        let by_form = match self.read_token(&reply, &request.secrets) {
            Err(Error::Auth(why)) if basic_may_work => why,
            outcome => return outcome,
        };
        let request = self.endpoint.request(SecretPlace::Basic)?;
        let reply = self.post(&request).await?;
        match self.read_token(&reply, &request.secrets) {
            Ok(token) => {
                *place = SecretPlace::Basic;
                Ok(token)
            }
            Err(Error::Auth(by_basic)) if by_basic != by_form => Err(Error::Auth(format!(
                "{by_form}; with the secret sent by HTTP Basic, {by_basic}"
            ))),
            Err(error) => Err(error),
        }
    }

    async fn post(
        &self,
        TokenRequest { form, authorization, .. }: &TokenRequest,
    ) -> Result<RawReply, Error> {
        let url = &self.endpoint.url;
        let request = || async {
            let mut request = Request::new(Method::POST, url.clone());
            if self.wire.is_own(url) {
                request.headers_mut().extend(self.wire.service().settings.headers.clone());
            }
            request.headers_mut().insert(
                CONTENT_TYPE,
                HeaderValue::from_static("application/x-www-form-urlencoded"),
            );
            request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
            request.headers_mut().extend(authorization.clone().map(|value| (AUTHORIZATION, value)));
            *request.body_mut() = Some(form.clone().into());
            Ok(request)
        };
        self.wire.exchange(request).await
    }

    fn read_token(&self, reply: &RawReply, secrets: &[SecretString]) -> Result<AccessToken, Error> {
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        if reply.status.is_success()
            && let Some(value) = answer["access_token"].as_str()
        {
            let obtained = Instant::now();
            let life = stated_life(&answer["expires_in"]).unwrap_or(USUAL_LIFE).min(LONGEST_LIFE);
            return Ok(AccessToken {
                value: value.into(),
                obtained,
                renew: obtained + life.mul_f64(RENEW_AFTER),
                expires: obtained + life,
            });
        }
        let fields = [&answer["error"], &answer["error_description"], &answer["error"]["message"]];
        let reasons = fields.into_iter().filter_map(Value::as_str).map(|text| format!(": {text}"));
        let url = &self.endpoint.url;
        let why = format!(
            "the token endpoint {}{} gave no token, with status {}{}",
            url.origin().ascii_serialization(),
            url.path(),
            reply.status.as_u16(),
            masked(reasons.collect(), secrets)
        );
        if reply.status.is_server_error() || reply.status.as_u16() == 429 {
            Err(Error::Unreachable(why))
        } else {
            Err(Error::Auth(why))
        }
    }
}

/// Some servers give the seconds as a string.
fn stated_life(expires_in: &Value) -> Option<Duration> {
    let seconds = expires_in.as_f64().or_else(|| expires_in.as_str()?.parse().ok())?;
    Duration::try_from_secs_f64(seconds).ok().filter(|life| !life.is_zero())
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;
    use crate::{Advice, HttpService, HttpSettings, OAuth2, Timeouts, TlsSettings};

    #[tokio::test]
    async fn a_token_that_is_due_is_renewed_and_serves_on_if_that_fails() {
        // An endpoint that hangs up on everyone.
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move { while listener.accept().await.is_ok() {} });
        let http = HttpSettings { retries: 0, ..HttpSettings::default() };
        let service = HttpService::parse(&url, None, None, TlsSettings::default(), http).unwrap();
        let client = OAuth2 {
            client_id: None,
            client_secret: "secret".into(),
            token_url: url.parse().ok(),
            scope: None,
            audience: None,
        };
        let wire = Arc::new(Wire::new(&service, Timeouts::default(), Advice::default()));
        let tokens = Tokens::new(TokenEndpoint::for_client(&client).unwrap(), &wire);
        let now = Instant::now();
        let due = AccessToken {
            value: "old".into(),
            obtained: now,
            renew: now,
            expires: now + USUAL_LIFE,
        };
        tokens.cache.lock().await.tokens.push_front(due);

        assert_eq!(tokens.current().await.unwrap().expose_secret(), "old");
        assert!(tokens.cache.lock().await.last_failure.is_some(), "no renewal was tried");
        tokens.cache.lock().await.tokens[0].expires = now;
        assert!(matches!(tokens.current().await, Err(Error::Unreachable(_))));
    }
}
