//! What a feed delivers, where to, and the key that it signs with.

use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;
use serde::{Deserialize, Serialize};
use tributary_catalog::ChangeFilter;
use tributary_model::{Invalid, limits};
use url::Url;

const URL_BYTES: usize = 2000;
const SECRET_PREFIX: &str = "whsec_";
const SHORTEST_KEY: usize = 16;

/// What a feed delivers, and where to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FeedSettings {
    /// Its receiver.
    pub target: FeedTarget,
    /// The changes that it delivers.
    pub filter: ChangeFilter,
}

/// A feed's receiver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FeedTarget {
    /// A URL to post to.
    Webhook(String),
    /// A Pub/Sub topic, as `projects/P/topics/T`.
    Topic(String),
}

impl FeedTarget {
    /// Reads a webhook's URL.
    pub fn url(text: &str) -> Result<Url, Invalid> {
        limits::at_most("the URL", text.len(), URL_BYTES, "bytes")?;
        let url =
            Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        match url {
            None => Err(Invalid::new("expected an http or https URL")),
            Some(url) if !url.username().is_empty() || url.password().is_some() => {
                Err(Invalid::new("a webhook's URL holds no login"))
            }
            Some(url) => Ok(url),
        }
    }

    /// Reads a topic's name.
    pub fn topic(text: &str) -> Result<Self, Invalid> {
        let is_id = |id: &str, signs: &str| {
            id.len() <= 255
                && id.starts_with(|c: char| c.is_ascii_alphanumeric())
                && id.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
        };
        match text.trim().split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "topics", topic]
                if is_id(project, "-.:") && is_id(topic, "-_.~+%") =>
            {
                Ok(Self::Topic(text.trim().into()))
            }
            _ => Err(Invalid::new("expected a topic's name: projects/PROJECT/topics/TOPIC")),
        }
    }

    /// The same receiver without the path and the query of its URL, which may hold a secret.
    pub(crate) fn without_secrets(self) -> Self {
        match self {
            Self::Webhook(url) => Self::Webhook(
                Self::url(&url).map(|url| url.origin().ascii_serialization()).unwrap_or_default(),
            ),
            topic => topic,
        }
    }
}

/// A key for HMAC-SHA256, with which a webhook's messages are signed.
pub(crate) struct SigningKey(hmac::Key);

impl FromStr for SigningKey {
    type Err = String;

    fn from_str(secret: &str) -> Result<Self, String> {
        let bytes = match secret.trim().strip_prefix(SECRET_PREFIX) {
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|_| {
                format!("what follows `{SECRET_PREFIX}` in a secret must be Base64")
            })?,
            None => secret.trim().into(),
        };
        if bytes.len() < SHORTEST_KEY {
            return Err(format!(
                "a secret is at least {SHORTEST_KEY} bytes; `echo {SECRET_PREFIX}$(openssl rand -base64 32)` makes one"
            ));
        }
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &bytes)))
    }
}

impl SigningKey {
    /// The secret of the feed with this uid, which was made through the API. It is derived, so the
    /// store holds none.
    pub(crate) fn secret_of(&self, uid: &str) -> String {
        format!("{SECRET_PREFIX}{}", self.sign(&[uid.as_bytes()]))
    }

    /// The signature of the parts together, in Base64.
    pub(crate) fn sign(&self, parts: &[&[u8]]) -> String {
        let mut context = hmac::Context::with_key(&self.0);
        parts.iter().for_each(|part| context.update(part));
        BASE64_STANDARD.encode(context.sign())
    }
}
