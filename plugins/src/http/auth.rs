//! The ways to log in to an HTTP source, and putting one on a request.

use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Request;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::Instant;
use url::Url;

use super::grantor::Grantor;
use super::service::header;
use super::sigv4::{SigV4, Signer};
use super::token::Tokens;
use super::wire::Wire;
use crate::wit::types::Error;

/// A source's `auth`.
#[derive(Debug, Clone)]
pub enum Auth {
    /// A fixed bearer token.
    Bearer(SecretString),
    /// HTTP Basic.
    Basic {
        /// The user.
        username: String,
        /// The password.
        password: SecretString,
    },
    /// A header of the server's choosing.
    Header {
        /// Its name.
        name: String,
        /// Its value.
        value: SecretString,
    },
    /// OAuth2 client credentials.
    OAuth2(OAuth2),
    /// AWS Signature Version 4.
    SigV4(SigV4),
    /// A Google service account.
    Google {
        /// Its JSON key.
        key_file: PathBuf,
        /// The scope, if not all of Google Cloud.
        scope: Option<String>,
    },
}

/// OAuth2 client credentials.
#[derive(Debug, Clone)]
pub struct OAuth2 {
    /// The client, which some servers do without.
    pub client_id: Option<String>,
    /// It goes to the token endpoint, and nowhere else.
    pub client_secret: SecretString,
    /// The token endpoint, if not the connector's usual one.
    pub token_url: Option<Url>,
    /// The scope, if not the connector's usual one. An empty one is not sent.
    pub scope: Option<String>,
    /// The audience, which some servers ask for.
    pub audience: Option<String>,
}

impl Auth {
    /// Who logs in, as far as that is no secret.
    pub(super) fn principal(&self) -> String {
        match self {
            Self::Bearer(_) => "a bearer".into(),
            Self::Basic { username: name, .. } | Self::Header { name, .. } => name.clone(),
            Self::OAuth2(oauth) => format!("{:?} for {:?}", oauth.client_id, oauth.scope),
            Self::SigV4(aws) => aws.principal(),
            Self::Google { key_file, .. } => key_file.display().to_string(),
        }
    }
}

/// An [`Auth`] at work.
pub(super) enum Login {
    Anonymous,
    /// A header's name and value, and each form in which a server might quote it.
    Fixed(String, SecretString, Vec<SecretString>),
    Tokens(Box<Tokens>),
    Signed(Box<Signer>),
}

impl Login {
    pub(super) fn new(auth: Option<&Auth>, wire: &Arc<Wire>) -> Result<Self, Error> {
        let authorization = |scheme: &str, credential: String, also: &SecretString| {
            Self::Fixed(
                "authorization".into(),
                format!("{scheme} {credential}").into(),
                vec![credential.into(), also.clone()],
            )
        };
        Ok(match auth {
            None => Self::Anonymous,
            Some(Auth::Bearer(token)) => {
                authorization("Bearer", token.expose_secret().trim().into(), token)
            }
            Some(Auth::Basic { username, password }) => authorization(
                "Basic",
                BASE64_STANDARD.encode(format!("{username}:{}", password.expose_secret())),
                password,
            ),
            Some(Auth::Header { name, value }) => {
                Self::Fixed(name.clone(), value.clone(), vec![value.clone()])
            }
            Some(Auth::OAuth2(oauth)) => {
                Self::Tokens(Box::new(Tokens::new(Grantor::client(oauth)?, wire)))
            }
            Some(Auth::Google { key_file, scope }) => Self::Tokens(Box::new(Tokens::new(
                Grantor::google(key_file, scope.as_deref())?,
                wire,
            ))),
            Some(Auth::SigV4(aws)) => Self::Signed(Box::new(Signer::new(aws, wire))),
        })
    }

    pub(super) async fn apply(&self, request: &mut Request) -> Result<(), Error> {
        let (name, value) = match self {
            Self::Anonymous => return Ok(()),
            Self::Signed(signer) => return signer.sign(request).await,
            Self::Fixed(name, value, _) => header(name, value.expose_secret()),
            Self::Tokens(tokens) => header(
                "authorization",
                &format!("Bearer {}", tokens.current().await?.expose_secret()),
            ),
        }
        .map_err(Error::Auth)?;
        request.headers_mut().insert(name, value);
        Ok(())
    }

    /// Takes word that a request begun at `sent` was refused. Says whether another try would differ.
    pub(super) async fn distrust(&self, sent: Instant) -> bool {
        match self {
            Self::Tokens(tokens) => tokens.distrust(sent).await,
            Self::Signed(signer) => signer.distrust(sent),
            Self::Anonymous | Self::Fixed(..) => return false,
        }
        true
    }

    /// What a server has been sent, and so might quote.
    pub(super) async fn secrets(&self) -> Vec<SecretString> {
        match self {
            Self::Anonymous => Vec::new(),
            Self::Fixed(_, _, forms) => forms.clone(),
            Self::Tokens(tokens) => tokens.issued().await,
            Self::Signed(signer) => signer.session_token().await.into_iter().collect(),
        }
    }
}
