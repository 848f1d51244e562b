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

/// The two providers that ask STS have these methods, but share no trait.
macro_rules! at_sts {
    ($provider:expr, $aws:expr) => {{
        let provider = $provider
            .with_region($aws.region.clone())
            .with_regional_sts_endpoint()
            .with_role_session_name(SESSION_NAME.into());
        match &$aws.sts_url {
            Some(url) => provider.with_sts_endpoint(url),
            None => provider,
        }
    }};
}

/// A signer that fetches credentials when it is first used, and again as they near a known expiry.
fn new_signer(aws: &SigV4, wire: &Arc<Wire>) -> reqsign_core::Signer<Credential> {
    let mut context = Context::new()
        .with_crypto(Ring)
        .with_file_read(SignerIo(wire.clone()))
        .with_http_send(SignerIo(wire.clone()));
    // Only the chain sees the environment.
    if matches!(aws.credentials, AwsCredentials::Chain) {
        context = context.with_env(OsEnv);
    }
    let for_service = signing_for(&aws.service, &aws.region);
    // With a role, the first credentials sign only the request to assume it.
    let first_service = if aws.role_arn.is_some() { "sts" } else { &aws.service };
    let for_first_service = signing_for(first_service, &aws.region);
    let first_signer = match &aws.credentials {
        // STS takes the token with no signature, and gives the role's credentials at once.
        AwsCredentials::WebIdentity(file) => {
            let role = aws.role_arn.clone().unwrap_or_default();
            let provider =
                AssumeRoleWithWebIdentityCredentialProvider::with_config(role, file.clone());
            return reqsign_core::Signer::new(context, at_sts!(provider, aws), for_service);
        }
        AwsCredentials::Chain => {
            let chain = DefaultCredentialProvider::new();
            reqsign_core::Signer::new(context.clone(), chain, for_first_service)
        }
        AwsCredentials::Keys { id, secret, session_token } => {
            let mut keys = StaticCredentialProvider::new(id, secret.expose_secret());
            if let Some(token) = session_token {
                keys = keys.with_session_token(token.expose_secret());
            }
            reqsign_core::Signer::new(context.clone(), keys, for_first_service)
        }
    };
    let Some(role) = aws.role_arn.clone() else { return first_signer };
    let mut provider = at_sts!(AssumeRoleCredentialProvider::new(role, first_signer), aws);
    if let Some(id) = &aws.external_id {
        provider = provider.with_external_id(id.clone());
    }
    reqsign_core::Signer::new(context, provider, for_service)
}

/// Every service but S3 encodes an encoded path once more before it signs.
fn signing_for(service: &str, region: &str) -> RequestSigner {
    let mode =
        if service == "s3" { PercentEncodingMode::Single } else { PercentEncodingMode::Double };
    RequestSigner::new(service, region).with_percent_encoding_mode(mode)
}

/// Signs requests, and fetches new credentials after a refusal.
pub(crate) struct AwsSigner {
    aws: SigV4,
    wire: Arc<Wire>,
    session: Mutex<AwsSession>,
}

struct AwsSession {
    signer: reqsign_core::Signer<Credential>,
    /// When it replaced one whose credentials were refused.
    renewed: Option<Instant>,
}

impl AwsSigner {
    pub(super) fn new(aws: &SigV4, wire: &Arc<Wire>) -> Self {
        let session = Mutex::new(AwsSession { signer: new_signer(aws, wire), renewed: None });
        Self { aws: aws.clone(), wire: wire.clone(), session }
    }

    fn current(&self) -> reqsign_core::Signer<Credential> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner).signer.clone()
    }

    /// Drops the credentials, unless another request has done so since the refused one began.
    pub(super) fn distrust(&self, sent: Instant) {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        if session.renewed.is_none_or(|renewed| renewed <= sent) {
            let signer = new_signer(&self.aws, &self.wire);
            *session = AwsSession { signer, renewed: Some(Instant::now()) };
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

/// How reqsign reads files and reaches STS: with the client's own TLS, proxy and time limits.
struct SignerIo(Arc<Wire>);

impl std::fmt::Debug for SignerIo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("SignerIo")
    }
}

fn unexpected(why: impl ToString) -> reqsign_core::Error {
    reqsign_core::Error::unexpected(why.to_string())
}

impl FileRead for SignerIo {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        std::fs::read(path).map_err(|error| unexpected(format!("can't read {path}: {error}")))
    }
}

impl HttpSend for SignerIo {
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
        *response.status_mut() = reply.status;
        *response.headers_mut() = reply.headers;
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
