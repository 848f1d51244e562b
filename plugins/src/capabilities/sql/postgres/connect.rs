//! Connecting to a PostgreSQL server.

use std::io::ErrorKind;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_postgres::Client;
use tokio_postgres::config::SslMode;
use tributary_net::TlsMode;
use tributary_net::causes::{has_io_error, tls_error};

use super::errors::refused;
use crate::bindings::wit::types::Error;
use crate::capabilities::sql::failover::first_that_answers;
use crate::capabilities::sql::fault::SqlFault;
use crate::grant::database::login::{ServerAddress, ServerLogin};
use crate::grant::database::postgres_config;

pub(super) struct PostgresConnection {
    pub(super) client: Client,
    /// The one task that reads and writes the socket. Dropping it closes the socket.
    pub(super) socket_task: JoinSet<()>,
    /// As the server names it.
    pub(super) encoding: Option<String>,
}

pub(super) async fn to_database(
    login: &ServerLogin,
    database: &str,
    wait: Duration,
) -> Result<PostgresConnection, SqlFault> {
    first_that_answers(login, wait, |address| to_address(login, address, database)).await
}

/// For listing a server's databases, which takes a session on any one of them. If the usual ones
/// all fail, the error is that of `postgres`.
pub(super) async fn to_any_database(
    login: &ServerLogin,
    wait: Duration,
) -> Result<PostgresConnection, SqlFault> {
    let first = to_database(login, "postgres", wait).await;
    if let Err(SqlFault::Failed(failure)) = &first
        && matches!(failure.error, Error::NotFound(_) | Error::Denied(_))
    {
        for database in [login.user.as_str(), "template1"] {
            if let Ok(connection) = to_database(login, database, wait).await {
                return Ok(connection);
            }
        }
    }
    first
}

async fn to_address(
    login: &ServerLogin,
    address: &ServerAddress,
    database: &str,
) -> Result<PostgresConnection, SqlFault> {
    let (mut config, tls) =
        postgres_config::for_addresses(login, std::slice::from_ref(address), database)
            .map_err(Error::Other)?;
    let mut connected = config.connect(tls.clone()).await;
    if login.tls_mode(address) == TlsMode::Prefer && connected.as_ref().is_err_and(may_be_from_tls)
    {
        connected = config.ssl_mode(SslMode::Disable).connect(tls).await;
    }
    let (client, socket) = connected.map_err(|error| refused(login, address, &error))?;
    let encoding = socket.parameter("server_encoding").map(String::from);
    let mut socket_task = JoinSet::new();
    // The client's calls report whatever ends the connection.
    socket_task.spawn(async move { drop(socket.await) });
    Ok(PostgresConnection { client, socket_task, encoding })
}

/// A handshake fails with an error of TLS, or because the server hangs up on it, or because the
/// host's name is not one that TLS can send.
fn may_be_from_tls(error: &tokio_postgres::Error) -> bool {
    let kinds = [ErrorKind::UnexpectedEof, ErrorKind::ConnectionReset, ErrorKind::InvalidInput];
    tls_error(error).is_some() || kinds.into_iter().any(|kind| has_io_error(error, kind))
}
