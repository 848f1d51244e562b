//! How a client sends its requests: how many at once, through which proxy, and how long it waits.

use std::num::NonZeroU8;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use secrecy::SecretString;

const DEFAULT_CONCURRENCY: NonZeroU8 = NonZeroU8::new(16).unwrap();

/// How long a client waits.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For a connection.
    pub connect: Duration,
    /// For the whole reply to one request.
    pub request: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { connect: Duration::from_secs(10), request: Duration::from_secs(30) }
    }
}

/// A source's `http` table.
#[derive(Debug, Clone)]
pub struct HttpSettings {
    /// Requests in flight at once.
    pub concurrency: NonZeroU8,
    /// Requests a second, if they are limited.
    pub rate_limit: Option<f64>,
    /// How often a request is sent again after a 429, a 5xx or a reset.
    pub retries: u8,
    /// The proxy's URL, in place of the environment's. It may hold a login.
    pub proxy: Option<SecretString>,
    /// Whether the connector may POST.
    pub allow_post: bool,
    pub(crate) headers: HeaderMap,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            concurrency: DEFAULT_CONCURRENCY,
            rate_limit: None,
            retries: 4,
            proxy: None,
            allow_post: false,
            headers: HeaderMap::new(),
        }
    }
}

impl HttpSettings {
    /// Adds a header for the source's own origin.
    pub fn add_header(&mut self, name: &str, value: &str) -> Result<(), String> {
        let (name, value) = sensitive_header(name, value)?;
        self.headers.insert(name, value);
        Ok(())
    }
}

/// A header whose value does not print, and which no error quotes.
pub(crate) fn sensitive_header(
    name: &str,
    value: &str,
) -> Result<(HeaderName, HeaderValue), String> {
    let name = HeaderName::try_from(name)
        .map_err(|_| "a header's name may hold only letters, digits and hyphens")?;
    let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
        format!("the value for the header {name} holds a line break or a control character")
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}
