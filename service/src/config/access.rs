//! A source's way in: its `url`, `password`, `auth`, `tls`, `http` and `secrets`.

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use secrecy::SecretString;
use toml::Spanned;
use tributary_model::nearest;
use tributary_net::{Auth, AwsCredentials, HttpSettings, OAuth2, SigV4, TlsSettings};
use tributary_plugins::{Access, Endpoint, ObjectStore};

use super::file::{HttpTable, SettingsTable, SourceTable, TlsTable};
use super::setting::{Setting, Syntax};
use super::{Config, ConfigError, Unusable};

/// Each type of `auth`, with its keys.
const AUTH_TYPES: [(&str, &[&str]); 6] = [
    ("bearer", &["token"]),
    ("basic", &["username", "password"]),
    ("header", &["name", "value"]),
    ("oauth2", &["client_id", "client_secret", "token_url", "scope", "audience"]),
    (
        "sigv4",
        &[
            "region",
            "service",
            "access_key_id",
            "secret_access_key",
            "session_token",
            "credentials",
            "web_identity_token_file",
            "role_arn",
            "external_id",
            "sts_url",
        ],
    ),
    ("google", &["key_file", "scope"]),
];

/// The keys of `sigv4` after its region and its service.
const AWS_LOGIN: &[&str] = AUTH_TYPES[4].1.split_at(2).1;

impl Config {
    pub(super) fn endpoint(&self, table: &SourceTable) -> Result<Option<Endpoint>, Unusable> {
        if let Some(endpoint) = self.adbc(table)? {
            return Ok(Some(endpoint));
        }
        let Some(url) = &table.url else { return Ok(None) };
        let tls = self.tls(&table.tls)?;
        let parse = |access| {
            self.value(url, Syntax::Url, |text| Endpoint::parse(text, self.folder(url), access))
        };
        // A mistake in the URL is reported even where the secrets are not at hand.
        parse(Access {
            password: table.password.as_ref().map(|_| SecretString::default()),
            ..Access::default()
        })?;
        let password = table.password.as_ref().map(|password| self.secret(password)).transpose()?;
        parse(Access {
            password,
            auth: self.auth(&table.auth)?,
            tls,
            http: self.http(&table.http)?,
        })
        .map(Some)
    }

    pub(super) fn tls(&self, table: &TlsTable) -> Result<TlsSettings, Unusable> {
        Ok(TlsSettings {
            mode: self.optional(&table.mode, str::parse)?,
            ca: self.file(&table.ca)?,
            cert: self.file(&table.cert)?,
            key: self.file(&table.key)?,
        })
    }

    pub(super) fn secrets(
        &self,
        table: &SettingsTable,
    ) -> Result<BTreeMap<String, SecretString>, Unusable> {
        table
            .iter()
            .map(|(name, value)| Ok((name.get_ref().clone(), self.secret(value)?)))
            .collect()
    }

    pub(super) fn secret(&self, setting: &Setting) -> Result<SecretString, Unusable> {
        self.expand(setting.get_ref(), setting.span(), Syntax::Text).map(Into::into)
    }

    pub(super) fn within<T: TryFrom<i64>>(
        &self,
        number: &Option<Spanned<i64>>,
        key: &str,
        range: RangeInclusive<i64>,
    ) -> Result<Option<T>, ConfigError> {
        let check = |number: &Spanned<i64>| {
            let checked = Some(*number.get_ref()).filter(|number| range.contains(number));
            checked.and_then(|number| number.try_into().ok()).ok_or_else(|| {
                self.error(
                    number.span(),
                    format!("`{key}` must be from {} to {}", range.start(), range.end()),
                )
            })
        };
        number.as_ref().map(check).transpose()
    }

    pub(super) fn http(&self, table: &HttpTable) -> Result<HttpSettings, Unusable> {
        let mut settings = HttpSettings::default();
        settings.concurrency = self
            .within(&table.concurrency, "concurrency", 1..=128)?
            .and_then(NonZeroU8::new)
            .unwrap_or(settings.concurrency);
        settings.retries =
            self.within(&table.retries, "retries", 0..=20)?.unwrap_or(settings.retries);
        if let Some(rate) = &table.rate_limit {
            let checked = Some(*rate.get_ref()).filter(|rate| *rate >= 0.01);
            settings.rate_limit = Some(checked.ok_or_else(|| {
                self.error(rate.span(), "`rate_limit` is in requests a second, and at least 0.01")
            })?);
        }
        settings.allow_post = table.allow_post.unwrap_or(false);
        settings.proxy = table
            .proxy
            .as_ref()
            .map(|proxy| self.expand(proxy.get_ref(), proxy.span(), Syntax::Url))
            .transpose()?
            .map(Into::into);
        for (name, value) in &table.headers {
            self.value(value, Syntax::Text, |value| settings.add_header(name.get_ref(), value))?;
        }
        Ok(settings)
    }

    fn keys<'a>(&'a self, table: &'a SettingsTable, name: &'static str) -> Option<AuthKeys<'a>> {
        let place = table.keys().map(Spanned::span).min_by_key(|span| span.start)?;
        Some(AuthKeys { config: self, table, place, name })
    }

    /// `storage.s3`, whose login has the keys of a `sigv4` one.
    pub(super) fn s3(&self, table: &SettingsTable) -> Result<ObjectStore, Unusable> {
        let Some(keys) = self.keys(table, "storage.s3") else { return Ok(ObjectStore::default()) };
        keys.allow("storage.s3", &[&["endpoint", "region", "ca"], AWS_LOGIN].concat(), &[])?;
        let region = keys.optional("region", text)?.unwrap_or_else(|| "us-east-1".into());
        let has_login = AWS_LOGIN.iter().any(|key| table.contains_key(*key));
        keys.store(has_login.then(|| keys.sigv4(region, "s3".into())).transpose()?.map(Auth::SigV4))
    }

    pub(super) fn gcs(&self, table: &SettingsTable) -> Result<ObjectStore, Unusable> {
        let Some(keys) = self.keys(table, "storage.gcs") else { return Ok(ObjectStore::default()) };
        keys.allow("storage.gcs", &["key_file", "token", "endpoint", "ca"], &[])?;
        let scope = Some("https://www.googleapis.com/auth/devstorage.read_only".into());
        let account = keys.file("key_file")?.map(|key_file| Auth::Google { key_file, scope });
        keys.store(account.or(keys.optional("token", text)?.map(Auth::Bearer)))
    }

    pub(super) fn auth(&self, table: &SettingsTable) -> Result<Option<Auth>, Unusable> {
        let Some(keys) = self.keys(table, "auth") else { return Ok(None) };
        let types = AUTH_TYPES.map(|(name, _)| name);
        let known = |name: &str| {
            AUTH_TYPES
                .into_iter()
                .find(|(known, _)| *known == name)
                .ok_or(format!("`auth.type` must be one of {}", types.join(", ")))
        };
        let (name, allowed) = keys.required("type", known)?;
        keys.allow(name, allowed, &["type"])?;
        Ok(Some(match name {
            "bearer" => Auth::Bearer(keys.required("token", text)?),
            "basic" => Auth::Basic {
                username: keys.required("username", text)?,
                password: keys.required("password", text)?,
            },
            "header" => Auth::Header {
                name: keys.required("name", text)?,
                value: keys.required("value", text)?,
            },
            "oauth2" => Auth::OAuth2(OAuth2 {
                client_id: keys.optional("client_id", text)?,
                token_url: keys.optional("token_url", http_url)?,
                scope: keys.optional("scope", text)?,
                audience: keys.optional("audience", text)?,
                client_secret: keys.required("client_secret", text)?,
            }),
            "sigv4" => Auth::SigV4(
                keys.sigv4(keys.required("region", text)?, keys.required("service", text)?)?,
            ),
            _ => Auth::Google {
                key_file: keys
                    .file("key_file")?
                    .ok_or_else(|| keys.wrong("this `auth` needs `key_file`"))?,
                scope: keys.optional("scope", text)?,
            },
        }))
    }
}

fn text<T: From<String>>(text: &str) -> Result<T, String> {
    Ok(text.to_owned().into())
}

pub(super) fn http_url(text: &str) -> Result<url::Url, String> {
    text.parse()
        .ok()
        .filter(|url: &url::Url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| "expected an http or https URL".into())
}

struct AuthKeys<'a> {
    config: &'a Config,
    table: &'a SettingsTable,
    place: Range<usize>,
    name: &'static str,
}

impl AuthKeys<'_> {
    fn optional<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Unusable> {
        self.table
            .get(key)
            .map(|setting| self.config.value(setting, Syntax::Text, parse))
            .transpose()
    }

    fn required<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, Unusable> {
        self.optional(key, parse)?
            .ok_or_else(|| self.wrong(&format!("this `{}` needs `{key}`", self.name)))
    }

    fn file(&self, key: &str) -> Result<Option<PathBuf>, Unusable> {
        self.config.file(&self.table.get(key).cloned())
    }

    fn wrong(&self, why: &str) -> Unusable {
        self.config.error(self.place.clone(), why).into()
    }

    /// Refuses any key but the `listed` and the `unlisted` ones.
    fn allow(&self, what: &str, listed: &[&str], unlisted: &[&str]) -> Result<(), ConfigError> {
        let is_stray = |key: &&Spanned<String>| {
            !listed.iter().chain(unlisted).any(|known| known == key.get_ref())
        };
        let Some(stray) = self.table.keys().find(is_stray) else { return Ok(()) };
        let hint = nearest(stray.get_ref(), listed.iter().copied()).map_or_else(
            || format!("it takes {}", listed.join(", ")),
            |near| format!("did you mean `{near}`?"),
        );
        Err(self.config.error(stray.span(), format!("unknown key `{stray}` for {what}; {hint}")))
    }

    fn store(&self, auth: Option<Auth>) -> Result<ObjectStore, Unusable> {
        Ok(ObjectStore {
            endpoint: self.optional("endpoint", http_url)?,
            region: self.optional("region", text)?,
            ca: self.file("ca")?,
            auth,
        })
    }

    fn sigv4(&self, region: String, service: String) -> Result<SigV4, Unusable> {
        let chain = |word: &str| {
            if word == "chain" { Ok(()) } else { Err("`credentials` can only be \"chain\"".into()) }
        };
        let token_file = self.file("web_identity_token_file")?;
        let credentials = match (self.optional("access_key_id", text)?, token_file, self.optional("credentials", chain)?) {
            (Some(id), None, None) => AwsCredentials::Keys { id, secret: self.required("secret_access_key", text)?, session_token: self.optional("session_token", text)? },
            (None, Some(file), None) => self.required::<String>("role_arn", text).map(|_| AwsCredentials::WebIdentity(file))?,
            (None, None, Some(())) => AwsCredentials::Chain,
            _ => return Err(self.wrong("sigv4 needs one of `access_key_id`, `web_identity_token_file` and `credentials = \"chain\"`")),
        };
        let role_arn = self.optional("role_arn", text)?;
        let external_id = self.optional("external_id", text)?;
        Ok(SigV4 {
            region,
            service,
            credentials,
            role_arn,
            external_id,
            sts_url: self.optional("sts_url", http_url)?.map(Into::into),
        })
    }
}
