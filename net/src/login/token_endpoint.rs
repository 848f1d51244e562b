//! How a client proves itself to an OAuth2 token endpoint.

use std::path::Path;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use reqwest::header::HeaderValue;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;
use url::form_urlencoded::Serializer;

use crate::auth::OAuth2;
use crate::error::Error;
use crate::settings::sensitive_header;

const GOOGLE_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// The longest life that Google allows an assertion.
const ASSERTION_SECONDS: i64 = 3600;

/// A token endpoint, and what proves the client to it.
pub(super) struct TokenEndpoint {
    pub(super) url: Url,
    proof: ClientProof,
}

enum ClientProof {
    Client(OAuth2),
    Google(Box<ServiceAccount>),
}

struct ServiceAccount {
    email: String,
    key_id: Value,
    key: RsaKeyPair,
    scope: String,
}

/// Where a client's secret goes. RFC 6749 has both ways, and many servers take only one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum SecretPlace {
    #[default]
    Form,
    Basic,
}

/// A request for a token.
pub(super) struct TokenRequest {
    pub(super) form: String,
    pub(super) authorization: Option<HeaderValue>,
    /// Each form of the secret that a server might quote.
    pub(super) secrets: Vec<SecretString>,
}

fn form_encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

impl TokenEndpoint {
    pub(super) fn for_client(oauth: &OAuth2) -> Result<Self, Error> {
        let url = oauth
            .token_url
            .clone()
            .ok_or_else(|| Error::Auth("this connector needs `auth.token_url`".into()))?;
        Ok(Self { url, proof: ClientProof::Client(oauth.clone()) })
    }

    pub(super) fn for_google(key_file: &Path, scope: Option<&str>) -> Result<Self, Error> {
        let shown = key_file.display();
        let bytes = std::fs::read(key_file)
            .map_err(|error| Error::Auth(format!("can't read {shown}: {error}")))?;
        Self::from_google_key(&bytes, scope.unwrap_or(GOOGLE_SCOPE)).ok_or_else(|| {
            Error::Auth(format!("{shown} is not the JSON key of a Google service account"))
        })
    }

    fn from_google_key(json: &[u8], scope: &str) -> Option<Self> {
        let file: Value = serde_json::from_slice(json).ok()?;
        let pem = file["private_key"].as_str()?;
        let der = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).ok()?;
        let account = ServiceAccount {
            email: file["client_email"].as_str()?.into(),
            key_id: file["private_key_id"].clone(),
            key: RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok()?,
            scope: scope.into(),
        };
        let url = file["token_uri"].as_str()?.parse().ok()?;
        Some(Self { url, proof: ClientProof::Google(Box::new(account)) })
    }

    /// HTTP Basic needs a client id.
    pub(super) fn can_use_basic(&self) -> bool {
        matches!(&self.proof, ClientProof::Client(OAuth2 { client_id: Some(id), .. }) if !id.is_empty())
    }

    pub(super) fn request(&self, place: SecretPlace) -> Result<TokenRequest, Error> {
        match &self.proof {
            ClientProof::Client(client) => client_credentials_request(client, place),
            ClientProof::Google(account) => {
                let assertion = account.assertion(&self.url)?;
                let form = Serializer::new(String::new())
                    .append_pair("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
                    .append_pair("assertion", &assertion)
                    .finish();
                Ok(TokenRequest { form, authorization: None, secrets: vec![assertion.into()] })
            }
        }
    }
}

fn client_credentials_request(client: &OAuth2, place: SecretPlace) -> Result<TokenRequest, Error> {
    let OAuth2 { client_id, client_secret, scope, audience, .. } = client;
    let encoded_id = form_encoded(client_id.as_deref().unwrap_or_default());
    let encoded_secret = form_encoded(client_secret.expose_secret());
    let basic = BASE64_STANDARD.encode(format!("{encoded_id}:{encoded_secret}"));

    let mut form = Serializer::new(String::new());
    form.append_pair("grant_type", "client_credentials");
    let mut optional_fields = vec![("scope", scope), ("audience", audience)];
    let authorization = match place {
        SecretPlace::Basic => {
            let header = sensitive_header("authorization", &format!("Basic {basic}"));
            let (_, value) = header.map_err(Error::Auth)?;
            Some(value)
        }
        SecretPlace::Form => {
            form.append_pair("client_secret", client_secret.expose_secret());
            optional_fields.push(("client_id", client_id));
            None
        }
    };
    for (name, value) in optional_fields {
        if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
            form.append_pair(name, value);
        }
    }
    let secrets = vec![basic.into(), encoded_secret.into(), client_secret.clone()];
    Ok(TokenRequest { form: form.finish(), authorization, secrets })
}

impl ServiceAccount {
    /// A JWT, signed with the account's key, that asks this endpoint for a token.
    fn assertion(&self, token_url: &Url) -> Result<String, Error> {
        let now = jiff::Timestamp::now().as_second();
        let header = json!({ "alg": "RS256", "typ": "JWT", "kid": self.key_id });
        let claims = json!({
            "iss": self.email,
            "scope": self.scope,
            "aud": token_url.as_str(),
            "iat": now,
            "exp": now + ASSERTION_SECONDS,
        });
        let encoded = |part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
        let content = format!("{}.{}", encoded(header), encoded(claims));
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), content.as_bytes(), &mut signature)
            .map_err(|_| Error::Auth("the service account's key can't sign".into()))?;
        Ok(format!("{content}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}
