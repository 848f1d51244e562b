//! The MySQL and MariaDB driver. Statements are prepared, which admits one at a time.

use std::borrow::Cow;
use std::time::Duration;

use mysql_async::prelude::Queryable;
use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, SslOpts, Value};
use rustls::CertificateError;
use secrecy::ExposeSecret;
use tributary_net::TlsMode;
use tributary_net::causes::{
    certificate_error, explained, root_cause, tls_error, with_no_tls_advice,
};

use super::failover::first_that_answers;
use super::fault::SqlFault;
use super::query::SqlQuery;
use super::rows::RowSpool;
use crate::bindings::wit::sql::Parameter;
use crate::bindings::wit::types::Error;
use crate::grant::database::login::{ServerAddress, ServerLogin};
use crate::grant::limits::Limits;

pub(super) struct MysqlSession {
    /// Taken for the length of a query, so that one which is cut off leaves nothing to reuse.
    connection: Option<Conn>,
    query_timeout: Duration,
}

impl MysqlSession {
    pub(super) async fn open(
        login: &ServerLogin,
        database: Option<&str>,
        limits: Limits,
    ) -> Result<Self, SqlFault> {
        let connect_to = |address| connect(login, address, database);
        let mut connection = first_that_answers(login, limits.connect_timeout, connect_to).await?;
        let seconds = limits.query_timeout.min(limits.timeout).as_secs() + 1;
        // The servers differ in the name and the unit of their time limit. Only MariaDB runs what
        // is in this comment.
        let mariadb_limit = format!("/*M!100101 , max_statement_time = {seconds} */");
        // A TIMESTAMP is printed in the session's zone, and without it.
        connection
            .query_drop(format!(
                "SET NAMES utf8mb4, time_zone = '+00:00', lock_wait_timeout = 5 {mariadb_limit}"
            ))
            .await?;
        let version: Option<String> = connection.query_first("SELECT version()").await?;
        if !version.is_some_and(|version| version.contains("MariaDB")) {
            connection.query_drop(format!("SET max_execution_time = {seconds}000")).await?;
        }
        connection.query_drop("SET SESSION TRANSACTION READ ONLY").await?;
        connection.query_drop("START TRANSACTION READ ONLY").await?;
        Ok(Self { connection: Some(connection), query_timeout: limits.query_timeout })
    }

    pub(super) async fn query(&mut self, query: &SqlQuery<'_>) -> Result<RowSpool, SqlFault> {
        let mut connection =
            self.connection.take().ok_or_else(|| SqlFault::lost("an earlier query broke it"))?;
        let wait = self.query_timeout;
        let result = tokio::time::timeout(wait, run(&mut connection, query))
            .await
            .unwrap_or_else(|_| Err(SqlFault::silent(wait)));
        if !result.as_ref().is_err_and(SqlFault::is_lost) {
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

async fn connect(
    login: &ServerLogin,
    address: &ServerAddress,
    database: Option<&str>,
) -> Result<Conn, SqlFault> {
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
pub(super) fn is_report(query: &SqlQuery<'_>) -> bool {
    query.starts_with("show") || query.statement.starts_with("explain format=traditional select ")
}

async fn run(connection: &mut Conn, query: &SqlQuery<'_>) -> Result<RowSpool, SqlFault> {
    let statement = connection.prep(query.statement).await?;
    // SELECT … INTO OUTFILE is allowed in a read-only transaction. It gives no columns.
    if statement.num_columns() == 0 && !is_report(query) {
        return Err(query.refused_as_write());
    }
    let mut spool = RowSpool::new(query.batch_rows);
    let mut rows = connection
        .exec_iter(&statement, query.parameters.iter().map(value).collect::<Vec<_>>())
        .await?;
    while let Some(row) = rows.next().await? {
        spool.push((0..row.len()).map(|column| row.as_ref(column).and_then(text)))?;
    }
    spool.finish()
}

fn tls_options(login: &ServerLogin, mode: TlsMode) -> Result<Option<SslOpts>, String> {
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

/// The names on a certificate whose signature was good, but which is not for the host.
fn names_on_wrong_certificate(error: &mysql_async::Error) -> Option<&[String]> {
    match certificate_error(error)? {
        CertificateError::NotValidForNameContext { presented, .. } => Some(presented),
        _ => None,
    }
}

/// A host's name that such a certificate is for. rustls lists each as `DnsName("NAME")`.
fn presented_name(error: &mysql_async::Error) -> Option<String> {
    let name = names_on_wrong_certificate(error)?.iter().find_map(|name| {
        name.strip_prefix("DnsName(").or_else(|| name.strip_prefix("IpAddress("))
    })?;
    Some(name.trim_matches(['"', ')']).replace('*', "any"))
}

fn refused(address: &ServerAddress, mode: TlsMode, error: &mysql_async::Error) -> SqlFault {
    let message = |why: &str| format!("can't connect to {address}: {why}");
    let cause = match error {
        mysql_async::Error::Server(server) => {
            return classified(server.code, message(&server.message));
        }
        mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer) => {
            with_no_tls_advice("the server does not support TLS")
        }
        mysql_async::Error::Driver(DriverError::CleartextPluginDisabled) => {
            let why = "the server asks for the password in clear text, which is sent only to a \
                       server whose certificate was verified, and only if the URL does not forbid it; \
                       set `tls = { mode = \"verify-full\", ca = \"FILE\" }`";
            return Error::Auth(message(why)).into();
        }
        _ if mode == TlsMode::VerifyCa && names_on_wrong_certificate(error).is_some() => {
            let why = "the server's certificate has no subjectAltName, which `verify-ca` needs on \
                       MySQL and MariaDB; give it one, or set `tls = { mode = \"require\" }`";
            why.into()
        }
        _ => explained(error),
    };
    Error::Unreachable(message(&cause)).into()
}

/// Sorts the error numbers of MySQL and MariaDB.
fn classified(code: u16, message: String) -> SqlFault {
    let error = match code {
        // The transaction is read-only.
        1792 => return SqlFault::Write(message),
        // The user, the host or a connection without TLS is refused.
        1045 | 1130 | 1698 | 3159 => Error::Auth(message),
        // A privilege is missing on a database, a table, a column or the server.
        1044 | 1142 | 1143 | 1227 => Error::Denied(message),
        // There is no such database or table.
        1049 | 1146 => Error::NotFound(message),
        // A lock, a deadlock, an interruption, or either server's time limit.
        1205 | 1213 | 1317 | 1969 | 3024 => Error::Retryable(message),
        // The server is full or shutting down, or has ended the connection.
        1040 | 1053 | 1927 | 4031 => Error::Unreachable(message),
        _ => Error::Other(message),
    };
    SqlFault::coded(error, code)
}

impl From<mysql_async::Error> for SqlFault {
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
