//! What each setting of a login means, in the spellings of libpq, MySQL, JDBC and the common drivers.
//!
//! A setting is honoured, or is known to make no difference to a sync, or is refused by name. So none
//! that asks for safety is ignored.

use std::path::Path;

use secrecy::SecretString;
use tokio_postgres::config::{ChannelBinding, TargetSessionAttrs};
use tributary_net::{TlsMode, TlsSettings};

use super::harmless::is_harmless;
use super::text::LoginSetting;
use super::{ServerAddress, ServerLogin, ServerProduct};

/// The login that settings describe. Paths are relative to `folder`. `password` and `tls` win over
/// the settings.
pub(crate) fn read_login(
    settings: Vec<LoginSetting>,
    product: ServerProduct,
    folder: &Path,
    password: Option<SecretString>,
    tls: TlsSettings,
) -> Result<ServerLogin, String> {
    let mut builder = LoginBuilder::default();
    for setting in settings {
        builder.set(setting, product, folder)?;
    }
    builder.finish(product, password, tls)
}

/// A setting that demands TLS without naming a mode.
struct TlsDemand {
    /// The weakest mode that satisfies it.
    least: TlsMode,
    label: String,
}

/// The settings that have been read so far.
#[derive(Default)]
struct LoginBuilder {
    hosts: String,
    ports: String,
    user: Option<String>,
    password: Option<SecretString>,
    database: Option<String>,
    options: Option<String>,
    tls: TlsSettings,
    strictest_demand: Option<TlsDemand>,
    /// Whether a setting says that the server's certificate need not be checked, if TLS is demanded.
    trusts_any_server: bool,
    channel_binding: Option<ChannelBinding>,
    server_kind: Option<TargetSessionAttrs>,
    forbids_cleartext: bool,
}

impl LoginBuilder {
    fn set(
        &mut self,
        setting: LoginSetting,
        product: ServerProduct,
        folder: &Path,
    ) -> Result<(), String> {
        let LoginSetting { name, value, label } = setting;
        // As in libpq, an empty value names no file.
        let file = (!value.is_empty()).then(|| folder.join(&value));
        match name.as_str() {
            "host" | "socket" | "unixsocket" => self.hosts = value,
            "port" => self.ports = value,
            "user" | "username" => self.user = Some(value),
            "password" => self.password = Some(value.into()),
            "dbname" | "database" => self.database = Some(value),
            "options" => self.options = Some(value),
            "sslrootcert" | "sslca" if value == "system" => {
                self.demand(TlsMode::VerifyFull, &label)
            }
            "sslrootcert" | "sslca" | "serversslcert" => self.tls.ca = file,
            "sslcert" => self.tls.cert = file,
            "sslmode" if ["no-verify", "trust"].contains(&value.to_ascii_lowercase().as_str()) => {
                self.tls.mode = Some(TlsMode::Require);
            }
            "sslmode" => self.tls.mode = Some(value.parse()?),
            "sslkey" => self.tls.key = file,
            "sslcrl" | "sslcrldir" | "sslpassword" | "passfile" | "requireauth" | "requirepeer"
                if value.is_empty() => {}
            _ if is_harmless(&name) => {}
            _ => {
                let choice = value.to_ascii_lowercase().replace('_', "-").replace(' ', "");
                let is_taken = self.set_tls(&name, &choice, &label)
                    || product == ServerProduct::Postgres
                        && self.set_postgres(&name, &choice, &label)
                    || product == ServerProduct::Mysql && self.set_mysql(&name, &choice, &label);
                if !is_taken {
                    return Err(format!(
                        "the URL's {label} is unknown, or has a value that Tributary can't honour; correct it, or take it out"
                    ));
                }
            }
        }
        Ok(())
    }

    fn demand(&mut self, least: TlsMode, label: &str) {
        if self.strictest_demand.as_ref().is_none_or(|demand| least > demand.least) {
            self.strictest_demand = Some(TlsDemand { least, label: label.into() });
        }
    }

    /// Takes one of the many spellings of TLS settings. Says whether the setting is one.
    fn set_tls(&mut self, name: &str, choice: &str, label: &str) -> bool {
        match (name, flag(choice), choice) {
            ("ssl" | "usessl" | "tls" | "requiressl", Some(true), _) => {
                self.demand(TlsMode::Require, label)
            }
            ("ssl" | "usessl" | "tls", Some(false), _) | ("ssldisabled", Some(true), _) => {
                self.tls.mode.get_or_insert(TlsMode::Disable);
            }
            ("tls", _, "skip-verify")
            | ("sslaccept", _, "accept-invalid-certs")
            | ("ssl", _, r#"{"rejectunauthorized":false}"#)
            | ("sslfactory", _, "org.postgresql.ssl.nonvalidatingfactory") => {
                self.tls.mode.get_or_insert(TlsMode::Require);
            }
            ("verifyservercertificate" | "sslverifycert", Some(true), _) => {
                self.demand(TlsMode::VerifyCa, label);
            }
            ("sslverifyidentity" | "sslverifyservercert" | "sslcheckhostname", Some(true), _)
            | ("sslaccept", _, "strict")
            | ("ssl", _, r#"{"rejectunauthorized":true}"#)
            | ("sslfactory", _, "org.postgresql.ssl.defaultjavasslfactory") => {
                self.demand(TlsMode::VerifyFull, label);
            }
            (
                "verifyservercertificate" | "sslverifycert" | "sslverifyservercert",
                Some(false),
                _,
            )
            | ("trustservercertificate", Some(true), _) => self.trusts_any_server = true,
            ("ssl" | "tls", ..) => {
                let Ok(mode) = choice.parse() else { return false };
                self.tls.mode = Some(mode);
            }
            // These ask for no more than is done anyway. TLS is never older than 1.2.
            ("requiressl" | "ssldisabled" | "trustservercertificate", Some(false), _)
            | ("sslverifyidentity" | "sslcheckhostname", Some(false), _)
            | ("sslsni", Some(true), _)
            | ("sslminprotocolversion", _, "tlsv1" | "tlsv1.1" | "tlsv1.2") => {}
            (
                "enabledtlsprotocols" | "enabledsslprotocolsuites" | "tlsversions" | "tlsversion",
                ..,
            ) => {
                return choice.split(',').any(|version| version == "tlsv1.2");
            }
            _ => return false,
        }
        true
    }

    /// Says whether the setting is one of PostgreSQL's own, with a value that can be honoured.
    fn set_postgres(&mut self, name: &str, choice: &str, label: &str) -> bool {
        match (name, choice) {
            ("channelbinding", "require") => {
                self.channel_binding = Some(ChannelBinding::Require);
                self.demand(TlsMode::Require, label);
            }
            ("channelbinding", "disable") => self.channel_binding = Some(ChannelBinding::Disable),
            ("targetsessionattrs" | "targetservertype", "read-write" | "primary" | "master") => {
                self.server_kind = Some(TargetSessionAttrs::ReadWrite);
            }
            (
                "targetsessionattrs" | "targetservertype",
                "read-only" | "standby" | "secondary" | "slave",
            ) => {
                self.server_kind = Some(TargetSessionAttrs::ReadOnly);
            }
            ("targetsessionattrs" | "targetservertype", _) => {
                return choice == "any" || choice.starts_with("prefer");
            }
            ("sslnegotiation", "direct") => self.demand(TlsMode::Require, label),
            ("channelbinding", "prefer")
            | ("gssencmode", "disable" | "allow" | "prefer")
            | ("sslnegotiation", "postgres") => {}
            _ => return false,
        }
        true
    }

    /// Says whether the setting is one of MySQL's own, with a value that can be honoured.
    fn set_mysql(&mut self, name: &str, choice: &str, label: &str) -> bool {
        match (name, flag(choice)) {
            // Without TLS, the driver would ask the server for its key.
            ("allowpublickeyretrieval", Some(false)) => self.demand(TlsMode::Require, label),
            ("allowcleartextpasswords" | "enablecleartextplugin", Some(is_allowed)) => {
                self.forbids_cleartext = !is_allowed;
            }
            // These only permit something.
            ("allowpublickeyretrieval" | "allownativepasswords", Some(true)) => {}
            // No file is ever offered to the server, no value is run as code, and the password
            // hash of before MySQL 4.1 is never sent.
            (
                "allowloadlocalinfile"
                | "localinfile"
                | "allowlocalinfile"
                | "allowurlinlocalinfile",
                Some(_),
            )
            | ("allowallfiles" | "autodeserialize" | "allowoldpasswords" | "secureauth", Some(_)) =>
                {}
            _ => return false,
        }
        true
    }

    /// `password` and `tls` win over the settings.
    fn finish(
        mut self,
        product: ServerProduct,
        password: Option<SecretString>,
        tls: TlsSettings,
    ) -> Result<ServerLogin, String> {
        let addresses = self.addresses(product)?;
        let user = self.user.filter(|user| !user.is_empty()).or_else(|| product.default_user());
        let least = self.strictest_demand.as_ref().map_or(TlsMode::Disable, |demand| demand.least);
        if self.trusts_any_server && least == TlsMode::Require {
            self.tls.mode.get_or_insert(TlsMode::Require);
        }
        let in_url = TlsSettings { ca: tls.ca.or(self.tls.ca), ..self.tls };
        if let Some(TlsDemand { label, .. }) = &self.strictest_demand
            && tls.mode.is_none()
            && in_url.mode.is_some()
            && in_url.mode_or_verify() < least
        {
            return Err(format!(
                "the URL's {label} asks for more of TLS than its other parameters allow"
            ));
        }
        Ok(ServerLogin {
            addresses,
            user: user.ok_or("the URL names no user; write USER@ before the host")?,
            password: password.or(self.password),
            database: self.database.filter(|name| !name.is_empty()),
            options: self.options,
            least_tls: if tls.mode.is_some() { TlsMode::Disable } else { least },
            tls: TlsSettings {
                mode: tls.mode.or(in_url.mode),
                ca: in_url.ca,
                cert: tls.cert.or(in_url.cert),
                key: tls.key.or(in_url.key),
            },
            channel_binding: self.channel_binding.unwrap_or(ChannelBinding::Prefer),
            server_kind: self.server_kind.unwrap_or(TargetSessionAttrs::Any),
            allows_cleartext: !self.forbids_cleartext,
        })
    }

    /// Pairs the hosts with the ports. A single port is for all the hosts.
    fn addresses(&self, product: ServerProduct) -> Result<Vec<ServerAddress>, String> {
        let port = |text: &str| match text {
            "" => Ok(product.default_port()),
            _ => text.parse().map_err(|_| "the URL's `port` is not a port number"),
        };
        let ports = self.ports.split(',').map(port).collect::<Result<Vec<u16>, _>>()?;
        let hosts: Vec<_> = self.hosts.split(',').collect();
        if ports.len() != 1 && ports.len() != hosts.len() {
            return Err(format!("the URL has {} ports for {} hosts", ports.len(), hosts.len()));
        }
        let address = |(host, port): (&str, u16)| ServerAddress {
            host: if host.is_empty() { "localhost" } else { host }.into(),
            port,
        };
        Ok(hosts.into_iter().zip(ports.into_iter().cycle()).map(address).collect())
    }
}

fn flag(choice: &str) -> Option<bool> {
    match choice {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}
