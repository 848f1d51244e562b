//! A login in the form that the PostgreSQL driver takes.

use std::time::Duration;

use secrecy::ExposeSecret;
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;
use tributary_net::TlsMode;

use super::login::{ServerAddress, ServerLogin};

/// How long the store waits for one of several hosts before it tries the next.
const WAIT_FOR_EACH_HOST: Duration = Duration::from_secs(3);

/// How the driver reaches one of a server's databases, at the first of these addresses that answers.
pub(crate) fn for_addresses(
    login: &ServerLogin,
    addresses: &[ServerAddress],
    database: &str,
) -> Result<(Config, MakeRustlsConnect), String> {
    let mode =
        addresses.iter().map(|address| login.tls_mode(address)).fold(TlsMode::Disable, Ord::max);
    let mut config = Config::new();
    for address in addresses {
        config.host(&address.host).port(address.port);
    }
    config
        .user(&login.user)
        .dbname(database)
        .application_name("tributary")
        .channel_binding(login.channel_binding)
        .target_session_attrs(login.server_kind);
    if let Some(password) = &login.password {
        config.password(password.expose_secret());
    }
    if let Some(options) = &login.options {
        config.options(options);
    }
    config.ssl_mode(match mode {
        TlsMode::Disable => SslMode::Disable,
        TlsMode::Prefer => SslMode::Prefer,
        _ => SslMode::Require,
    });
    Ok((config, MakeRustlsConnect::new(login.tls.client_config(mode)?)))
}

/// A store writes, so of several hosts it needs the primary.
pub(super) fn for_store(
    login: &ServerLogin,
    database: &str,
) -> Result<(Config, MakeRustlsConnect), String> {
    let (mut config, tls) = for_addresses(login, &login.addresses, database)?;
    if login.addresses.len() > 1 {
        config
            .connect_timeout(WAIT_FOR_EACH_HOST)
            .target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    Ok((config, tls))
}
