//! Putting a login on a request, and renewing it when the server refuses it.

mod sigv4;
mod token;
mod token_endpoint;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Request;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::Instant;

use self::sigv4::AwsSigner;
use self::token::Tokens;
use self::token_endpoint::TokenEndpoint;
use crate::auth::Auth;
use crate::error::Error;
use crate::settings::sensitive_header;
use crate::wire::Wire;

/// An [`Auth`] with the tokens or the keys that it has obtained so far.
pub(crate) enum Login {
    Anonymous,
    /// The same header goes with every request.
    Fixed {
        name: String,
        value: SecretString,
        /// Each form in which a server might quote the secret.
        secrets: Vec<SecretString>,
    },
    Tokens(Box<Tokens>),
    Signed(Box<AwsSigner>),
}

impl Login {
    pub(crate) fn new(auth: Option<&Auth>, wire: &Arc<Wire>) -> Result<Self, Error> {
        let Some(auth) = auth else { return Ok(Self::Anonymous) };
        let tokens_from = |endpoint| Self::Tokens(Box::new(Tokens::new(endpoint, wire)));
        Ok(match auth {
            Auth::Bearer(token) => {
                Self::authorization("Bearer", token.expose_secret().trim(), token)
            }
            Auth::Basic { username, password } => {
                let pair = format!("{username}:{}", password.expose_secret());
                Self::authorization("Basic", &BASE64_STANDARD.encode(pair), password)
            }
            Auth::Header { name, value } => Self::Fixed {
                name: name.clone(),
                value: value.clone(),
                secrets: vec![value.clone()],
            },
            Auth::OAuth2(oauth) => tokens_from(TokenEndpoint::for_client(oauth)?),
            Auth::Google { key_file, scope } => {
                tokens_from(TokenEndpoint::for_google(key_file, scope.as_deref())?)
            }
            Auth::SigV4(aws) => Self::Signed(Box::new(AwsSigner::new(aws, wire))),
        })
    }

    /// An `Authorization` header with a credential that was made from `secret`.
    fn authorization(scheme: &str, credential: &str, secret: &SecretString) -> Self {
        Self::Fixed {
            name: "authorization".into(),
            value: format!("{scheme} {credential}").into(),
            secrets: vec![credential.into(), secret.clone()],
        }
    }

    pub(crate) async fn apply(&self, request: &mut Request) -> Result<(), Error> {
        let header = match self {
            Self::Anonymous => return Ok(()),
            Self::Signed(signer) => return signer.sign(request).await,
            Self::Fixed { name, value, .. } => sensitive_header(name, value.expose_secret()),
            Self::Tokens(tokens) => {
                let token = tokens.current().await?;
                sensitive_header("authorization", &format!("Bearer {}", token.expose_secret()))
            }
        };
        let (name, value) = header.map_err(Error::Auth)?;
        request.headers_mut().insert(name, value);
        Ok(())
    }

    /// Drops the token or the keys of a request that was refused. Says whether another try would
    /// have new ones.
    pub(crate) async fn distrust(&self, sent: Instant) -> bool {
        match self {
            Self::Tokens(tokens) => tokens.distrust(sent).await,
            Self::Signed(signer) => signer.distrust(sent),
            Self::Anonymous | Self::Fixed { .. } => return false,
        }
        true
    }

    /// What a server has been sent, and so might quote.
    pub(crate) async fn secrets(&self) -> Vec<SecretString> {
        match self {
            Self::Anonymous => Vec::new(),
            Self::Fixed { secrets, .. } => secrets.clone(),
            Self::Tokens(tokens) => tokens.issued().await,
            Self::Signed(signer) => signer.session_token().await.into_iter().collect(),
        }
    }
}
