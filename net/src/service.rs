//! An HTTP service: its URL, its login and its settings.

use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::auth::Auth;
use crate::outbound::host_of;
use crate::settings::HttpSettings;
use crate::text::percent_decoded;
use crate::tls::{TlsMode, TlsSettings};

/// A service that a [`Client`](crate::Client) can be made for. It prints without any secret.
#[derive(Debug, Clone)]
pub struct HttpService {
    /// Without its login.
    pub(crate) url: Url,
    pub(crate) auth: Option<Auth>,
    pub(crate) tls: TlsSettings,
    pub(crate) settings: HttpSettings,
}

impl HttpService {
    /// Reads a URL. A user in it logs in by HTTP Basic, with `password` or else the URL's own. No
    /// error quotes the URL, as a misplaced password could be any part of it.
    pub fn parse(
        url: &str,
        password: Option<SecretString>,
        auth: Option<Auth>,
        tls: TlsSettings,
        settings: HttpSettings,
    ) -> Result<Self, String> {
        let mut url = Url::parse(url).map_err(|error| format!("the URL is invalid ({error})"))?;
        // In `https://user:12/34@host`, the start of the password reads as a port.
        let has_stray_at = url.path().contains('@') && url.port().is_some();
        if url.query().is_some() || url.fragment().is_some() || has_stray_at {
            let why = "the URL may have no ? or #, and no stray @; \
                       put a connector's parameters in `options`";
            return Err(why.into());
        }
        let username = percent_decoded(url.username());
        let password = password.or_else(|| Some(percent_decoded(url.password()?).into()));
        let auth = match (auth, password) {
            (None, Some(password)) if !username.is_empty() => {
                Some(Auth::Basic { username, password })
            }
            (auth, None) if username.is_empty() => auth,
            _ => {
                let why = "give the login in `auth`, or as a user in the URL with a `password`, \
                           and not in both or by halves";
                return Err(why.into());
            }
        };
        // These fail only for a URL with no host, and every http URL has one.
        let _ = url.set_username("");
        let _ = url.set_password(None);
        match (url.scheme(), tls.mode) {
            ("https", Some(TlsMode::Disable))
            | ("http", Some(TlsMode::Require | TlsMode::VerifyCa | TlsMode::VerifyFull)) => {
                Err("`tls.mode` contradicts the URL's scheme".into())
            }
            _ => Ok(Self { url, auth, tls, settings }),
        }
    }

    /// Its URL, without a login or a final `/`.
    pub fn base_url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    /// Its host's name or address.
    pub fn host(&self) -> &str {
        host_of(&self.url)
    }

    /// The port in its URL, or its scheme's.
    pub fn port(&self) -> Option<u16> {
        self.url.port_or_known_default()
    }

    /// How requests are sent to it.
    pub fn settings(&self) -> &HttpSettings {
        &self.settings
    }

    /// The password, if it logs in by HTTP Basic.
    pub fn password(&self) -> Option<&SecretString> {
        if let Some(Auth::Basic { password, .. }) = &self.auth { Some(password) } else { None }
    }

    /// Gives an OAuth2 login the token endpoint and the scope that it lacks. The endpoint is a path
    /// under the service's URL, so this can't send the secret to another origin.
    pub fn set_oauth_defaults(&mut self, token_path: &str, scope: &str) {
        let token_url = format!("{}/{}", self.base_url(), token_path.trim_start_matches('/'));
        if let Some(Auth::OAuth2(oauth)) = &mut self.auth {
            oauth.token_url = oauth.token_url.take().or_else(|| token_url.parse().ok());
            oauth.scope.get_or_insert_with(|| scope.into());
        }
    }

    pub(crate) fn proxy(&self) -> Result<Option<reqwest::Proxy>, String> {
        let Some(url) = &self.settings.proxy else { return Ok(None) };
        match reqwest::Proxy::all(url.expose_secret()) {
            Ok(proxy) => Ok(Some(proxy)),
            Err(_) => {
                Err("`http.proxy` must be a URL such as http://proxy.example.com:3128".into())
            }
        }
    }
}

/// The URL, and who logs in.
impl fmt::Display for HttpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.auth {
            Some(auth) => write!(f, "{} as {}", self.base_url(), auth.principal()),
            None => f.write_str(self.base_url()),
        }
    }
}
