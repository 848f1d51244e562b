//! The client of a language model behind an OpenAI-compatible endpoint.

use std::time::Duration;

use secrecy::SecretString;
use serde_json::{Value, json};
use tributary_model::Cancel;

use crate::auth::Auth;
use crate::client::{Client, HttpMethod, HttpRequest};
use crate::error::{Advice, Error};
use crate::runtime;
use crate::service::HttpService;
use crate::settings::{HttpSettings, Timeouts};
use crate::tls::TlsSettings;

/// The most that an error quotes of the server's own message.
const QUOTED_CHARACTERS: usize = 300;

const ADVICE: Advice = Advice {
    connect_timeout_setting: None,
    request_timeout_setting: Some("insights.model.timeout"),
    on_refused_login: Some("check `api_key`"),
    on_missing_login: Some("set `api_key`"),
};

/// A language model.
pub struct Chat {
    client: Client,
    url: String,
    model: String,
}

impl Chat {
    /// The model of this name at `url`, which ends before `/chat/completions`.
    pub fn new(
        url: &str,
        model: &str,
        key: Option<SecretString>,
        tls: TlsSettings,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let base = url.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
        let settings = HttpSettings { retries: 2, ..HttpSettings::default() };
        let service = HttpService::parse(base, None, key.map(Auth::Bearer), tls, settings)
            .map_err(Error::Other)?;
        let timeouts = Timeouts { request: timeout, ..Timeouts::default() };
        Ok(Self {
            client: Client::new(&service, timeouts, ADVICE)?,
            url: format!("{}/chat/completions", service.base_url()),
            model: model.into(),
        })
    }

    /// Asks for a reply that fits `schema`, and gives its text, unchecked.
    pub fn ask(
        &self,
        instructions: &str,
        facts: &str,
        schema: &Value,
        cancel: &Cancel,
    ) -> Result<String, Error> {
        let body = json!({
            "model": self.model,
            "messages": [
                { "role": "system", "content": instructions },
                { "role": "user", "content": facts },
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "insights", "strict": true, "schema": schema },
            },
        });
        let request = HttpRequest {
            method: HttpMethod::Post,
            url: self.url.clone(),
            headers: vec![("content-type".into(), "application/json".into())],
            body: body.to_string().into(),
        };
        let response = runtime::block_on(cancel, self.client.send(request))?;
        let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        if response.status != 200 {
            return Err(Error::Other(match error_message(&reply) {
                Some(message) => format!("status {}: {message}", response.status),
                None => format!("status {}", response.status),
            }));
        }
        match reply["choices"][0]["message"]["content"].as_str() {
            Some(content) => Ok(content.into()),
            None => Err(Error::Other("its reply is no chat completion".into())),
        }
    }
}

/// The start of the server's own message. Gemini puts its error in a list.
fn error_message(reply: &Value) -> Option<String> {
    let places = [&reply["error"]["message"], &reply["error"], &reply[0]["error"]["message"]];
    let message = places.into_iter().find_map(Value::as_str)?;
    Some(message.chars().take(QUOTED_CHARACTERS).collect())
}
