//! How a client proves itself to an OAuth2 token endpoint.

use std::path::Path;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use reqwest::header::HeaderValue;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use crate::auth::OAuth2;
use crate::error::Error;
use crate::settings::sensitive_header;

const GOOGLE_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// A token endpoint, and what proves the client to it.
pub(super) struct Grantor {
    pub(super) url: Url,
    proof: Proof,
}

enum Proof {
    Client(OAuth2),
    Google { email: String, key_id: Value, key: Box<RsaKeyPair>, scope: String },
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

impl Grantor {
    pub(super) fn client(oauth: &OAuth2) -> Result<Self, Error> {
        let url = oauth
            .token_url
            .clone()
            .ok_or_else(|| Error::Auth("this connector needs `auth.token_url`".into()))?;
        Ok(Self { url, proof: Proof::Client(oauth.clone()) })
    }

    pub(super) fn google(key_file: &Path, scope: Option<&str>) -> Result<Self, Error> {
        let bytes = std::fs::read(key_file)
            .map_err(|error| Error::Auth(format!("can't read {}: {error}", key_file.display())))?;
        let read = || {
            let file: Value = serde_json::from_slice(&bytes).ok()?;
            let key = PrivatePkcs8KeyDer::from_pem_slice(file["private_key"].as_str()?.as_bytes())
                .ok()?;
            let key = Box::new(RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok()?);
            let (email, scope) =
                (file["client_email"].as_str()?.into(), scope.unwrap_or(GOOGLE_SCOPE).into());
            Some(Self {
                url: file["token_uri"].as_str()?.parse().ok()?,
                proof: Proof::Google { email, key_id: file["private_key_id"].clone(), key, scope },
            })
        };
        read().ok_or_else(|| {
            Error::Auth(format!(
                "{} is not the JSON key of a Google service account",
                key_file.display()
            ))
        })
    }

    /// HTTP Basic needs a client id.
    pub(super) fn can_use_basic(&self) -> bool {
        matches!(&self.proof, Proof::Client(OAuth2 { client_id: Some(id), .. }) if !id.is_empty())
    }

    pub(super) fn request(&self, place: SecretPlace) -> Result<TokenRequest, Error> {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let mut authorization = None;
        let secrets = match &self.proof {
            Proof::Client(OAuth2 { client_id, client_secret, scope, audience, .. }) => {
                let encoded = form_encoded(client_secret.expose_secret());
                let id = form_encoded(client_id.as_deref().unwrap_or_default());
                let basic = BASE64_STANDARD.encode(format!("{id}:{encoded}"));
                form.append_pair("grant_type", "client_credentials");
                let mut optional = vec![("scope", scope), ("audience", audience)];
                if place == SecretPlace::Basic {
                    let (_, value) = sensitive_header("authorization", &format!("Basic {basic}"))
                        .map_err(Error::Auth)?;
                    authorization = Some(value);
                } else {
                    form.append_pair("client_secret", client_secret.expose_secret());
                    optional.push(("client_id", client_id));
                }
                form.extend_pairs(optional.into_iter().filter_map(|(name, value)| {
                    Some((name, value.as_ref().filter(|value| !value.is_empty())?))
                }));
                vec![basic.into(), encoded.into(), client_secret.clone()]
            }
            Proof::Google { email, key_id, key, scope } => {
                let now = jiff::Timestamp::now().as_second();
                let claims = json!({"iss": email, "scope": scope, "aud": self.url.as_str(), "iat": now, "exp": now + 3600});
                let signed = [json!({"alg": "RS256", "typ": "JWT", "kid": key_id}), claims]
                    .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
                    .join(".");
                let mut signature = vec![0; key.public().modulus_len()];
                key.sign(
                    &RSA_PKCS1_SHA256,
                    &ring::rand::SystemRandom::new(),
                    signed.as_bytes(),
                    &mut signature,
                )
                .map_err(|_| Error::Auth("the service account's key can't sign".into()))?;
                let assertion = format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature));
                form.append_pair("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
                    .append_pair("assertion", &assertion);
                vec![assertion.into()]
            }
        };
        Ok(TokenRequest { form: form.finish(), authorization, secrets })
    }
}
