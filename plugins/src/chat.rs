//! The client of a language model behind an OpenAI-compatible endpoint.

use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tributary_model::Cancel;

use crate::connector::cancelled;
use crate::http::{Client, Service};
use crate::wit::http::{Method, Request};
use crate::{Access, Auth, Failure, Grant, Host, HttpSettings, Limits, TlsSettings};

const QUOTED_CHARACTERS: usize = 300;

/// A language model.
pub struct Chat {
    client: Client,
    url: String,
    model: String,
    runtime: Arc<Runtime>,
}

impl Host {
    /// The model of this name at `url`, which ends before `/chat/completions`.
    pub fn chat(
        &self,
        url: &str,
        model: &str,
        key: Option<SecretString>,
        tls: TlsSettings,
        timeout: Duration,
    ) -> Result<Chat, Failure> {
        let mut http = HttpSettings::default();
        (http.allow_post, http.retries) = (true, 2);
        let url = url.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
        let service =
            Service::parse(url, Access { auth: key.map(Auth::Bearer), tls, http, password: None })
                .map_err(Failure)?;
        let grant = Grant {
            limits: Limits { request_timeout: timeout, ..Limits::default() },
            ..Grant::default()
        };
        Ok(Chat {
            client: Client::new(&service, &grant)?,
            url: format!("{}/chat/completions", service.base()),
            model: model.into(),
            runtime: self.runtime.clone(),
        })
    }
}

impl Chat {
    /// Asks for a reply that fits `schema`, and gives its text, unchecked.
    pub fn ask(
        &self,
        instructions: &str,
        facts: &str,
        schema: &Value,
        cancel: &Cancel,
    ) -> Result<String, Failure> {
        let body = json!({
            "model": self.model,
            "messages": [{ "role": "system", "content": instructions }, { "role": "user", "content": facts }],
            "response_format": { "type": "json_schema", "json_schema": { "name": "insights", "strict": true, "schema": schema } },
        });
        let headers = vec![("content-type".into(), "application/json".into())];
        let request = Request {
            method: Method::Post,
            url: self.url.clone(),
            headers,
            body: body.to_string().into(),
        };
        // The client's advice names a source's settings.
        let reworded = |error| {
            let Failure(why) = Failure::from(error);
            let why = why.replace("limits.request_timeout", "insights.model.timeout");
            Failure(
                why.replace("the source's `auth`", "`api_key`")
                    .replace("the source needs an `auth`", "set `api_key`"),
            )
        };
        let response = self.runtime.block_on(async {
            tokio::select! {
                biased;
                stop = cancelled(cancel) => Err(stop),
                response = self.client.send(request) => response.map_err(reworded),
            }
        })?;
        let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        if response.status == 200 {
            let content = reply["choices"][0]["message"]["content"].as_str();
            return content
                .map(Into::into)
                .ok_or_else(|| Failure("its reply is no chat completion".into()));
        }
        // Gemini puts its error in a list.
        let said = [&reply["error"]["message"], &reply["error"], &reply[0]["error"]["message"]]
            .into_iter()
            .find_map(Value::as_str);
        let said = said
            .map(|said| format!(": {}", said.chars().take(QUOTED_CHARACTERS).collect::<String>()));
        Err(Failure(format!("status {}{}", response.status, said.unwrap_or_default())))
    }
}
