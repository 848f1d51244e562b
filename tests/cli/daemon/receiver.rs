//! A webhook's receiver, and feeds to it.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;
use serde_json::Value;

use crate::fake::http::{Reply, Request, Server, reply};

pub(super) const SECRET: &str = "a-secret-of-some-length";

pub(crate) struct Receiver {
    pub(crate) server: Server,
    taken: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    pub(crate) fn start() -> Self {
        Self::refusing(|_| None)
    }

    /// It takes the changes of each request for which `refusal` has no reply.
    pub(super) fn refusing(
        refusal: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let taken = Arc::<Mutex<Vec<Value>>>::default();
        let kept = taken.clone();
        let server = Server::start(move |request| {
            refusal(request).unwrap_or_else(|| {
                kept.lock().unwrap().extend(changes_in(request));
                reply(204, "")
            })
        });
        Self { server, taken }
    }

    pub(crate) fn taken(&self) -> Vec<Value> {
        self.taken.lock().unwrap().clone()
    }

    /// A `[feeds.ID]` table.
    pub(crate) fn feed(&self, id: &str, more: &str) -> String {
        let url = &self.server.url;
        format!(
            "[feeds.{id}]\nwebhook = \"{url}/hidden?key=hidden\"\nsecret = \"{SECRET}\"\n{more}\n"
        )
    }
}

/// None, if its sender died halfway.
pub(super) fn changes_in(request: &Request) -> Vec<Value> {
    let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
    body["changes"].as_array().cloned().unwrap_or_default()
}

pub(super) fn is_signed(request: &Request, key: &[u8]) -> bool {
    let [id, time] = ["webhook-id", "webhook-timestamp"].map(|name| request.header(name));
    let signed = format!("{id}.{time}.{}", request.body);
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), signed.as_bytes());
    request.header("webhook-signature") == format!("v1,{}", BASE64_STANDARD.encode(tag))
}

/// Each as `UPDATE orders`, or as `CREATE link`.
pub(crate) fn briefly(changes: &[Value]) -> Vec<String> {
    let brief = |change: &Value| {
        let name = change["entryName"].as_str().and_then(|name| name.rsplit('/').next());
        let other = if change["resource"] == "entryLink" { "link" } else { "group" };
        format!("{} {}", change["changeType"].as_str().unwrap(), name.unwrap_or(other))
    };
    changes.iter().map(brief).collect()
}
