//! Putting a login on a request, and renewing it when the server refuses it.

mod grantor;
mod sigv4;
mod token;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Request;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::Instant;

use self::grantor::Grantor;
use self::sigv4::Signer;
use self::token::Tokens;
use crate::auth::Auth;
use crate::error::Error;
use crate::settings::sensitive_header;
use crate::wire::Wire;

/// An [`Auth`] at work.
pub(crate) enum Login {
    Anonymous,
    /// A header's name and value, and each form in which a server might quote it.
    Fixed(String, SecretString, Vec<SecretString>),
    Tokens(Box<Tokens>),
    Signed(Box<Signer>),
}

impl Login {
    pub(crate) fn new(auth: Option<&Auth>, wire: &Arc<Wire>) -> Result<Self, Error> {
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

    pub(crate) async fn apply(&self, request: &mut Request) -> Result<(), Error> {
        let (name, value) = match self {
            Self::Anonymous => return Ok(()),
            Self::Signed(signer) => return signer.sign(request).await,
            Self::Fixed(name, value, _) => sensitive_header(name, value.expose_secret()),
            Self::Tokens(tokens) => sensitive_header(
                "authorization",
                &format!("Bearer {}", tokens.current().await?.expose_secret()),
            ),
        }
        .map_err(Error::Auth)?;
        request.headers_mut().insert(name, value);
        Ok(())
    }

    /// Takes word that a request begun at `sent` was refused. Says whether another try would differ.
    pub(crate) async fn distrust(&self, sent: Instant) -> bool {
        match self {
            Self::Tokens(tokens) => tokens.distrust(sent).await,
            Self::Signed(signer) => signer.distrust(sent),
            Self::Anonymous | Self::Fixed(..) => return false,
        }
        true
    }

    /// What a server has been sent, and so might quote.
    pub(crate) async fn secrets(&self) -> Vec<SecretString> {
        match self {
            Self::Anonymous => Vec::new(),
            Self::Fixed(_, _, forms) => forms.clone(),
            Self::Tokens(tokens) => tokens.issued().await,
            Self::Signed(signer) => signer.session_token().await.into_iter().collect(),
        }
    }
}
