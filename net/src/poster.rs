//! The client of a feed's receiver, with the logins and the TLS that a source may have.

use tributary_model::Cancel;
use url::Url;

use crate::auth::Auth;
use crate::client::Client;
use crate::error::{Advice, Error};
use crate::runtime;
use crate::service::HttpService;
use crate::settings::{HttpSettings, Timeouts};
use crate::tls::TlsSettings;

/// Posts to one URL. It follows no redirect, and retries nothing.
pub struct Poster {
    client: Client,
    url: Url,
}

impl Poster {
    /// A client that posts to `url`.
    pub fn new(url: Url, auth: Option<Auth>, tls: TlsSettings) -> Result<Self, Error> {
        let origin = url.origin().ascii_serialization();
        let settings = HttpSettings { retries: 0, ..HttpSettings::default() };
        let service =
            HttpService::parse(&origin, None, auth, tls, settings).map_err(Error::Other)?;
        // A feed that was made through the API has no settings that advice could name.
        let client = Client::new(&service, Timeouts::default(), Advice::default())?;
        Ok(Self { client, url })
    }

    /// Gives the status and the body of the answer.
    pub fn post(
        &self,
        headers: &[(&str, String)],
        body: &[u8],
        cancel: &Cancel,
    ) -> Result<(u16, Vec<u8>), Error> {
        let sent = self.client.post_without_redirects(&self.url, headers, body);
        let response = runtime::block_on(cancel, sent)?;
        Ok((response.status, response.body))
    }
}
