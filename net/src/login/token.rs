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

use super::grantor::{Grantor, SecretPlace, TokenRequest};
use crate::error::Error;
use crate::text::masked;
use crate::wire::{Reply, Wire};

/// What a token is good for if its server does not say, and the most that it is trusted for.
const USUAL_LIFE: Duration = Duration::from_secs(3600);
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 3600);
/// How many of the latest tokens an error is searched for.
const REMEMBERED: usize = 4;

struct Token {
    value: SecretString,
    obtained: Instant,
    renew: Instant,
    expires: Instant,
}

#[derive(Default)]
struct Held {
    /// Newest first.
    tokens: VecDeque<Token>,
    /// When the last renewal failed, and why.
    failure: Option<(Instant, Error)>,
    /// The way that last gave a token.
    secret_place: SecretPlace,
}

pub(crate) struct Tokens {
    grantor: Grantor,
    wire: Arc<Wire>,
    /// Locked through a renewal, so that many requests cause one.
    held: Mutex<Held>,
}

impl Tokens {
    pub(super) fn new(grantor: Grantor, wire: &Arc<Wire>) -> Self {
        Self { grantor, wire: wire.clone(), held: Mutex::default() }
    }

    pub(super) async fn current(&self) -> Result<SecretString, Error> {
        let asked = Instant::now();
        let mut held = self.held.lock().await;
        if let Some(token) = held.tokens.front().filter(|token| asked < token.renew) {
            return Ok(token.value.clone());
        }
        // Requests that waited on a failed renewal share its error; a later one tries again.
        let failure = held.failure.take().filter(|(when, _)| *when > asked);
        let (when, error) = match failure {
            Some(failure) => failure,
            None => match self.fetch(&mut held.secret_place).await {
                Ok(token) => {
                    let value = token.value.clone();
                    held.tokens.push_front(token);
                    held.tokens.truncate(REMEMBERED);
                    return Ok(value);
                }
                Err(error) => (Instant::now(), error),
            },
        };
        held.failure = Some((when, error.clone()));
        held.tokens
            .front()
            .filter(|token| Instant::now() < token.expires)
            .map(|token| token.value.clone())
            .ok_or(error)
    }

    /// Expires the token, unless another request has renewed it since the refused one began.
    pub(super) async fn distrust(&self, sent: Instant) {
        let mut held = self.held.lock().await;
        let only = held.tokens.len() == 1;
        if let Some(token) = held.tokens.front_mut().filter(|token| only || token.obtained <= sent)
        {
            (token.renew, token.expires) = (token.obtained, token.obtained);
        }
    }

    pub(super) async fn issued(&self) -> Vec<SecretString> {
        self.held.lock().await.tokens.iter().map(|token| token.value.clone()).collect()
    }

    /// If the endpoint refuses the secret in the form, this tries HTTP Basic, and remembers what worked.
    async fn fetch(&self, place: &mut SecretPlace) -> Result<Token, Error> {
        let request = self.grantor.request(*place)?;
        let reply = self.post(&request).await?;
        let is_refused = matches!(reply.status.as_u16(), 400 | 401 | 403);
        let outcome = self.read(&reply, &request.secrets);
        match outcome {
            Err(Error::Auth(by_form))
                if is_refused && *place == SecretPlace::Form && self.grantor.can_use_basic() =>
            {
                let request = self.grantor.request(SecretPlace::Basic)?;
                match self.read(&self.post(&request).await?, &request.secrets) {
                    Err(Error::Auth(by_basic)) if by_basic != by_form => Err(Error::Auth(format!(
                        "{by_form}; with the secret sent by HTTP Basic, {by_basic}"
                    ))),
                    outcome => outcome.inspect(|_| *place = SecretPlace::Basic),
                }
            }
            outcome => outcome,
        }
    }

    async fn post(
        &self,
        TokenRequest { form, authorization, .. }: &TokenRequest,
    ) -> Result<Reply, Error> {
        let url = &self.grantor.url;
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

    fn read(&self, reply: &Reply, secrets: &[SecretString]) -> Result<Token, Error> {
        let url = &self.grantor.url;
        let (answer, obtained): (Value, _) =
            (serde_json::from_slice(&reply.body).unwrap_or_default(), Instant::now());
        if let Some(value) = answer["access_token"].as_str().filter(|_| reply.status.is_success()) {
            let seconds = answer["expires_in"]
                .as_f64()
                .or_else(|| answer["expires_in"].as_str()?.parse().ok());
            let life = seconds
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .filter(|life| !life.is_zero());
            let life = life.unwrap_or(USUAL_LIFE).min(LONGEST_LIFE);
            return Ok(Token {
                value: value.into(),
                obtained,
                renew: obtained + life.mul_f64(0.75),
                expires: obtained + life,
            });
        }
        let said = [&answer["error"], &answer["error_description"], &answer["error"]["message"]]
            .map(Value::as_str);
        let said: String = said.into_iter().flatten().map(|text| format!(": {text}")).collect();
        let place = format!("{}{}", url.origin().ascii_serialization(), url.path());
        let why = format!(
            "the token endpoint {place} gave no token, with status {}{}",
            reply.status.as_u16(),
            masked(said, secrets)
        );
        Err(if reply.status.is_server_error() || reply.status.as_u16() == 429 {
            Error::Unreachable(why)
        } else {
            Error::Auth(why)
        })
    }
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
        let (tokens, now) = (Tokens::new(Grantor::client(&client).unwrap(), &wire), Instant::now());
        let due =
            Token { value: "old".into(), obtained: now, renew: now, expires: now + USUAL_LIFE };
        tokens.held.lock().await.tokens.push_front(due);

        assert_eq!(tokens.current().await.unwrap().expose_secret(), "old");
        assert!(tokens.held.lock().await.failure.is_some(), "no renewal was tried");
        tokens.held.lock().await.tokens[0].expires = now;
        assert!(matches!(tokens.current().await, Err(Error::Unreachable(_))));
    }
}
