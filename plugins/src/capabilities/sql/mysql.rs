//! The MySQL and MariaDB driver. Statements are prepared, which admits one at a time.

use std::borrow::Cow;
use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, SslOpts, Value};
use secrecy::ExposeSecret;
use tributary_net::TlsMode;
use tributary_net::causes::{explained, root_cause, tls_error, with_no_tls_advice};

use super::rows::Spool;
use super::{Fault, Query};
use crate::Limits;
use crate::grant::database::login::{Address, Login};
use crate::wit::sql::Parameter;
use crate::wit::types::Error;

pub(super) struct Session {
    /// Taken for the length of a query, so that one which is cut off leaves nothing to reuse.
    connection: Option<Conn>,
    query_timeout: Duration,
}

impl Session {
    pub(super) async fn open(
        login: &Login,
        database: Option<&str>,
        limits: Limits,
    ) -> Result<Self, Fault> {
        let mut connection = login
            .connect(limits.connect_timeout, |address| connect(login, address, database))
            .await?;
        let seconds = limits.query_timeout.min(limits.timeout).as_secs() + 1;
        // The servers differ in the name and the unit of their time limit, and each skips the other's.
        let limit = format!("/*M!100101 , max_statement_time = {seconds} */");
        // A TIMESTAMP is printed in the session's zone, and without it.
        connection
            .query_drop(format!(
                "SET NAMES utf8mb4, time_zone = '+00:00', lock_wait_timeout = 5 {limit}"
            ))
            .await?;
        if !connection
            .query_first("SELECT version()")
            .await?
            .is_some_and(|version: String| version.contains("MariaDB"))
        {
            connection.query_drop(format!("SET max_execution_time = {seconds}000")).await?;
        }
        connection.query_drop("SET SESSION TRANSACTION READ ONLY").await?;
        connection.query_drop("START TRANSACTION READ ONLY").await?;
        Ok(Self { connection: Some(connection), query_timeout: limits.query_timeout })
    }

    pub(super) async fn query(&mut self, query: &Query<'_>) -> Result<Spool, Fault> {
        let mut connection =
            self.connection.take().ok_or_else(|| Fault::lost("an earlier query broke it"))?;
        let wait = self.query_timeout;
        let result = tokio::time::timeout(wait, run(&mut connection, query))
            .await
            .unwrap_or_else(|_| Err(Fault::silent(wait)));
        if !result.as_ref().is_err_and(Fault::is_lost) {
            self.connection = Some(connection);
        }
        result
    }

    /// Saying goodbye keeps an "aborted connection" out of the server's log.
    pub(super) async fn close(self) {
        if let Some(connection) = self.connection {
            drop(tokio::time::timeout(Duration::from_secs(1), connection.disconnect()).await);
        }
    }
}

async fn connect(login: &Login, address: &Address, database: Option<&str>) -> Result<Conn, Fault> {
    let mode = login.tls_mode(address);
    let tls = tls_options(login, mode).map_err(Error::Other)?;
    // Logins by token, PAM or LDAP send the password itself, so the server must have proved who it is.
    let is_proven = mode >= TlsMode::VerifyCa || address.is_socket();
    let options = OptsBuilder::default()
        .ip_or_hostname(address.host.as_str())
        .tcp_port(address.port)
        .socket(address.is_socket().then_some(address.host.as_str()))
        .prefer_socket(false)
        .user(Some(login.user.as_str()))
        .pass(login.password.as_ref().map(ExposeSecret::expose_secret))
        .enable_cleartext_plugin(login.allows_cleartext && is_proven)
        .db_name(database);
    let connect = |tls: Option<SslOpts>| Conn::new(options.clone().ssl_opts(tls));
    let mut connected = connect(tls.clone()).await;
    if let Err(error) = &connected {
        if mode == TlsMode::Prefer && is_tls_failure(error) {
            connected = connect(None).await;
        } else if mode == TlsMode::VerifyCa
            && let Some(name) = presented_name(error)
        {
            // The driver can't skip the check of the name, so it is given one that the server has.
            connected =
                connect(tls.map(|tls| tls.with_danger_tls_hostname_override(Some(name)))).await;
        }
    }
    connected.map_err(|error| refused(address, mode, &error))
}

/// Whether it only has the server describe something. This form of EXPLAIN never runs its query.
pub(super) fn is_report(query: &Query<'_>) -> bool {
    query.starts_with("show") || query.statement.starts_with("explain format=traditional select ")
}

async fn run(connection: &mut Conn, query: &Query<'_>) -> Result<Spool, Fault> {
    let statement = connection.prep(query.statement).await?;
    // SELECT … INTO OUTFILE is allowed in a read-only transaction. It gives no columns.
    if statement.num_columns() == 0 && !is_report(query) {
        return Err(query.as_write());
    }
    let mut spool = Spool::new(query.batch_rows);
    let mut rows = connection
        .exec_iter(&statement, query.parameters.iter().map(value).collect::<Vec<_>>())
        .await?;
    while let Some(row) = rows.next().await? {
        spool.push((0..row.len()).map(|column| row.as_ref(column).and_then(text)))?;
    }
    spool.finish()
}

fn tls_options(login: &Login, mode: TlsMode) -> Result<Option<SslOpts>, String> {
    if mode == TlsMode::Disable {
        return Ok(None);
    }
    let mut options = SslOpts::default().with_danger_accept_invalid_certs(mode < TlsMode::VerifyCa);
    if mode >= TlsMode::VerifyCa {
        let trusted =
            login.tls.trusted()?.iter().map(|certificate| certificate.to_vec().into()).collect();
        options =
            options.with_root_certs(trusted).with_disable_built_in_roots(login.tls.ca.is_some());
    }
    // Read here first, for the errors that name the setting.
    login.tls.identity()?;
    let identity = login.tls.cert.clone().zip(login.tls.key.clone());
    Ok(Some(options.with_client_identity(
        identity.map(|(cert, key)| ClientIdentity::new(cert.into(), key.into())),
    )))
}

fn is_tls_failure(error: &mysql_async::Error) -> bool {
    matches!(error, mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
        || tls_error(error).is_some()
}

/// A name on a certificate whose signature was good, but which is not for the host that was asked for.
fn presented_name(error: &mysql_async::Error) -> Option<String> {
    let rustls::Error::InvalidCertificate(rustls::CertificateError::NotValidForNameContext {
        presented,
        ..
    }) = tls_error(error)?
    else {
        return None;
    };
    let (_, name) = presented
        .iter()
        .find(|name| name.starts_with("DnsName(") || name.starts_with("IpAddress("))?
        .split_once('(')?;
    Some(name.trim_matches(['"', ')']).replace('*', "any"))
}

fn refused(address: &Address, mode: TlsMode, error: &mysql_async::Error) -> Fault {
    let say = |why: &str| format!("can't connect to {address}: {why}");
    let cause = match error {
        mysql_async::Error::Server(server) => return classified(server.code, say(&server.message)),
        mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer) => with_no_tls_advice("the server does not support TLS"),
        mysql_async::Error::Driver(DriverError::CleartextPluginDisabled) => {
            let why = "the server asks for the password in clear text, which is sent only to a server whose \
                       certificate was verified, and only if the URL does not forbid it; \
                       set `tls = { mode = \"verify-full\", ca = \"FILE\" }`";
            return Error::Auth(say(why)).into();
        }
        other => match root_cause(other) {
            cause if mode == TlsMode::VerifyCa && cause.contains("not valid for name") => {
                "the server's certificate has no subjectAltName, which `verify-ca` needs on MySQL and MariaDB; \
                 give it one, or set `tls = { mode = \"require\" }`"
                    .into()
            }
            _ => explained(other),
        },
    };
    Error::Unreachable(say(&cause)).into()
}

fn classified(code: u16, message: String) -> Fault {
    let error = match code {
        1792 => return Fault::Write(message),
        1045 | 1130 | 1698 | 3159 => Error::Auth(message),
        1044 | 1142 | 1143 | 1227 => Error::Denied(message),
        1049 | 1146 => Error::NotFound(message),
        1205 | 1213 | 1317 | 1969 | 3024 => Error::Retryable(message),
        1040 | 1053 | 1927 | 4031 => Error::Unreachable(message),
        _ => Error::Other(message),
    };
    Fault::coded(error, code)
}

impl From<mysql_async::Error> for Fault {
    fn from(error: mysql_async::Error) -> Self {
        match error {
            mysql_async::Error::Server(server) => classified(server.code, server.message),
            mysql_async::Error::Driver(error @ DriverError::StmtParamsMismatch { .. }) => {
                Error::Other(error.to_string()).into()
            }
            other => Self::lost(root_cause(&other)),
        }
    }
}

fn value(parameter: &Parameter) -> Value {
    match parameter {
        Parameter::Null => Value::NULL,
        Parameter::Integer(number) => Value::Int(*number),
        Parameter::Real(number) => Value::Double(*number),
        Parameter::Text(text) => text.into(),
    }
}

fn text(cell: &Value) -> Option<Cow<'_, str>> {
    match cell {
        Value::NULL => None,
        Value::Bytes(bytes) => Some(String::from_utf8_lossy(bytes)),
        other => Some(other.as_sql(true).trim_matches('\'').to_owned().into()),
    }
}
