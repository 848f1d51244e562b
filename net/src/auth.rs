//! The ways to log in to an HTTP service, as the configuration gives them.

use std::path::PathBuf;

use secrecy::SecretString;
use url::Url;

/// The `auth` of a source, an object store or a feed.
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
    pub(crate) fn principal(&self) -> String {
        match self {
            Self::Bearer(_) => "a bearer".into(),
            Self::Basic { username: name, .. } | Self::Header { name, .. } => name.clone(),
            Self::OAuth2(oauth) => format!("{:?} for {:?}", oauth.client_id, oauth.scope),
            Self::SigV4(aws) => aws.principal(),
            Self::Google { key_file, .. } => key_file.display().to_string(),
        }
    }
}

/// How to sign for AWS.
#[derive(Debug, Clone)]
pub struct SigV4 {
    /// The region.
    pub region: String,
    /// The signing name, such as `glue`.
    pub service: String,
    /// Where the keys come from.
    pub credentials: AwsCredentials,
    /// A role to assume with them.
    pub role_arn: Option<String>,
    /// The external id that the role asks for.
    pub external_id: Option<String>,
    /// STS's endpoint, if not the region's.
    pub sts_url: Option<String>,
}

/// Where AWS keys come from.
#[derive(Debug, Clone)]
pub enum AwsCredentials {
    /// The configuration.
    Keys {
        /// The access key's id.
        id: String,
        /// The secret access key.
        secret: SecretString,
        /// The session token, if they are temporary.
        session_token: Option<SecretString>,
    },
    /// STS, for the token in this file and the role.
    WebIdentity(PathBuf),
    /// The environment, the profile, the container or the instance.
    Chain,
}

impl SigV4 {
    fn principal(&self) -> String {
        let id = if let AwsCredentials::Keys { id, .. } = &self.credentials { id } else { "" };
        format!("{id} {}", self.role_arn.as_deref().unwrap_or_default())
    }
}
