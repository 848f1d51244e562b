//! `[catalog]`'s `store` and `lease`.

use std::path::Path;
use std::time::Duration;

use secrecy::ExposeSecret;
use tributary_catalog::{Location, PostgresLogin};
use tributary_plugins::{Access, Endpoint};

use super::setting::Syntax;
use super::source::duration;
use super::{Config, Unusable};

const LEASE: Duration = Duration::from_secs(15);

enum Store {
    File(Location),
    /// With its URL, less the password.
    Postgres(String, Box<PostgresLogin>),
}

fn parse(text: &str, folder: &Path) -> Result<Store, String> {
    let only = "a store is the path of a file, or postgres://USER@HOST/DATABASE";
    let start = text.split('/').next().unwrap_or_default();
    if !start.contains(['@', ':', '=']) && !text.contains("://") {
        let path = std::path::absolute(folder.join(text)).map_err(|_| only)?;
        return Ok(Store::File(Location::file(path)));
    }
    let is_url = text.contains("://") && start.to_ascii_lowercase().contains("postgres");
    let is_keywords = start.contains('=') && text.contains("dbname");
    if !is_url && !is_keywords {
        return Err(format!("{only}; if this is a file, start it with ./"));
    }
    let endpoint = Endpoint::parse(text, folder, Access::default())?;
    let (mut config, tls) = endpoint.postgres().ok_or(only)??;
    if let Some((password, _)) = endpoint.ambient_password() {
        config.password(password.expose_secret());
    }
    Ok(Store::Postgres(endpoint.to_string(), Box::new(PostgresLogin { config, tls })))
}

/// The store that an argument names.
pub(crate) fn store_at(text: &str) -> Result<Location, String> {
    if text.contains("${") {
        return Err(
            "`${…}` is filled in only in the configuration; give the password in PGPASSWORD".into(),
        );
    }
    Ok(match parse(text, Path::new(""))? {
        Store::File(location) => location,
        Store::Postgres(label, login) => Location::postgres(label, *login, LEASE, || None),
    })
}

impl Config {
    pub(crate) fn store(&self) -> Result<Location, Unusable> {
        let lease = |text: &str| match duration(text)? {
            term if term < Duration::from_secs(1) => Err("a lease is at least \"1s\""),
            term => Ok(term),
        };
        let lease = self.optional(&self.catalog.lease, lease)?.unwrap_or(LEASE);
        let path = self.path().to_owned();
        // The password may have been rotated.
        let renew = move || match Self::load(&path).ok()?.parsed_store().ok()? {
            Store::Postgres(_, login) => Some(*login),
            Store::File(_) => None,
        };
        Ok(match self.parsed_store()? {
            Store::File(location) => location,
            Store::Postgres(label, login) => Location::postgres(label, *login, lease, renew),
        })
    }

    fn parsed_store(&self) -> Result<Store, Unusable> {
        let folder = &self.documents[0].folder;
        let Some(setting) = &self.catalog.store else {
            let given = std::env::var("TRIBUTARY_STORE").ok().filter(|text| !text.is_empty());
            return parse(given.as_deref().unwrap_or(".tributary/catalog.db"), folder)
                .map_err(|why| Unusable::Unavailable(format!("TRIBUTARY_STORE: {why}")));
        };
        let syntax = if setting.get_ref().contains("://") { Syntax::Url } else { Syntax::Text };
        self.value(setting, syntax, |text| parse(text, folder))
    }
}
