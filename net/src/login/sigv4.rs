//! AWS Signature Version 4, with keys, roles, web identity or, if asked for, the usual chain.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use reqsign_aws_v4::{
    AssumeRoleCredentialProvider, AssumeRoleWithWebIdentityCredentialProvider, Credential,
    DefaultCredentialProvider, PercentEncodingMode, RequestSigner, StaticCredentialProvider,
};
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, FileRead, HttpSend, OsEnv};
use reqwest::Request;
use ring::{digest, hmac};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::Instant;

use crate::auth::{AwsCredentials, SigV4};
use crate::error::Error;
use crate::wire::Wire;

const SESSION_NAME: &str = "tributary";

/// A signer that fetches credentials when it is first used, and again as they near a known expiry.
fn new_session(aws: &SigV4, wire: &Arc<Wire>) -> reqsign_core::Signer<Credential> {
    let context = Context::new()
        .with_crypto(Ring)
        .with_file_read(Outside(wire.clone()))
        .with_http_send(Outside(wire.clone()));
    // Only the chain sees the environment.
    let context = if matches!(aws.credentials, AwsCredentials::Chain) {
        context.with_env(OsEnv)
    } else {
        context
    };
    // Every service but S3 encodes an encoded path once more before it signs.
    let signing = |service: &str| {
        let mode =
            if service == "s3" { PercentEncodingMode::Single } else { PercentEncodingMode::Double };
        RequestSigner::new(service, &aws.region).with_percent_encoding_mode(mode)
    };
    let role = aws.role_arn.clone();
    let first_service = if role.is_some() { "sts" } else { &aws.service };
    macro_rules! at_sts {
        ($provider:expr) => {{
            let provider = $provider
                .with_region(aws.region.clone())
                .with_regional_sts_endpoint()
                .with_role_session_name(SESSION_NAME.into());
            match &aws.sts_url {
                Some(url) => provider.with_sts_endpoint(url),
                None => provider,
            }
        }};
    }
    let first = match &aws.credentials {
        AwsCredentials::WebIdentity(file) => {
            let provider = at_sts!(AssumeRoleWithWebIdentityCredentialProvider::with_config(
                role.unwrap_or_default(),
                file.clone()
            ));
            return reqsign_core::Signer::new(context, provider, signing(&aws.service));
        }
        AwsCredentials::Chain => reqsign_core::Signer::new(
            context.clone(),
            DefaultCredentialProvider::new(),
            signing(first_service),
        ),
        AwsCredentials::Keys { id, secret, session_token } => {
            let keys = StaticCredentialProvider::new(id, secret.expose_secret());
            let keys = session_token
                .iter()
                .fold(keys, |keys, token| keys.with_session_token(token.expose_secret()));
            reqsign_core::Signer::new(context.clone(), keys, signing(first_service))
        }
    };
    let Some(role) = role else { return first };
    let provider = aws
        .external_id
        .iter()
        .fold(at_sts!(AssumeRoleCredentialProvider::new(role, first)), |provider, id| {
            provider.with_external_id(id.clone())
        });
    reqsign_core::Signer::new(context, provider, signing(&aws.service))
}

pub(crate) struct Signer {
    aws: SigV4,
    wire: Arc<Wire>,
    session: Mutex<Session>,
}

struct Session {
    signer: reqsign_core::Signer<Credential>,
    /// When it replaced one whose credentials were refused.
    renewed: Option<Instant>,
}

impl Signer {
    pub(super) fn new(aws: &SigV4, wire: &Arc<Wire>) -> Self {
        let session = Mutex::new(Session { signer: new_session(aws, wire), renewed: None });
        Self { aws: aws.clone(), wire: wire.clone(), session }
    }

    fn current(&self) -> reqsign_core::Signer<Credential> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner).signer.clone()
    }

    /// Drops the credentials, unless another request has done so since the refused one began.
    pub(super) fn distrust(&self, sent: Instant) {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        if session.renewed.is_none_or(|renewed| renewed <= sent) {
            let signer = new_session(&self.aws, &self.wire);
            *session = Session { signer, renewed: Some(Instant::now()) };
        }
    }

    pub(super) async fn sign(&self, request: &mut Request) -> Result<(), Error> {
        let failed = |why: &dyn std::fmt::Display| {
            Error::Auth(format!("can't sign the request for AWS: {why}"))
        };
        let (mut parts, ()) = http::Request::new(()).into_parts();
        parts.method = request.method().clone();
        parts.uri = request.url().as_str().parse().map_err(|error| failed(&error))?;
        parts.headers = std::mem::take(request.headers_mut());
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        let payload =
            reqsign_core::hash::hex_sha256(&Ring, body).map_err(|error| failed(&error))?;
        parts
            .headers
            .insert("x-amz-content-sha256", payload.parse().map_err(|error| failed(&error))?);
        self.current().sign(&mut parts, None).await.map_err(|error| failed(&error))?;
        *request.url_mut() = parts.uri.to_string().parse().map_err(|error| failed(&error))?;
        *request.headers_mut() = parts.headers;
        Ok(())
    }

    /// AWS quotes it when it explains a signature that does not match.
    pub(super) async fn session_token(&self) -> Option<SecretString> {
        self.current().credential_for(None).await.ok()?.session_token.map(Into::into)
    }
}

/// The signer's way to files and to STS.
struct Outside(Arc<Wire>);

impl std::fmt::Debug for Outside {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Outside")
    }
}

fn unexpected(why: impl ToString) -> reqsign_core::Error {
    reqsign_core::Error::unexpected(why.to_string())
}

impl FileRead for Outside {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        std::fs::read(path).map_err(|error| unexpected(format!("can't read {path}: {error}")))
    }
}

impl HttpSend for Outside {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> reqsign_core::Result<http::Response<Bytes>> {
        let request = || async {
            Request::try_from(request.clone())
                .map_err(|error| Error::Other(error.without_url().to_string()))
        };
        let reply = self.0.exchange(request).await.map_err(unexpected)?;
        let mut response = http::Response::new(reply.body.into());
        (*response.status_mut(), *response.headers_mut()) = (reply.status, reply.headers);
        Ok(response)
    }
}

/// The signer's hashes, from the library that TLS already uses.
#[derive(Debug)]
struct Ring;

fn sized<const N: usize>(bytes: impl AsRef<[u8]>) -> reqsign_core::Result<[u8; N]> {
    bytes.as_ref().try_into().map_err(unexpected)
}

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}
