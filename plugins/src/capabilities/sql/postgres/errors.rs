//! Sorting the errors of PostgreSQL and of its driver into those that a connector knows.

use tokio_postgres::config::ChannelBinding;
use tributary_net::causes::{explained, root_cause, with_no_tls_advice};

use crate::bindings::wit::types::Error;
use crate::capabilities::sql::fault::SqlFault;
use crate::grant::database::login::{ServerAddress, ServerLogin};

// SQLSTATE codes.
const PROTOCOL_VIOLATION: &str = "08P01";
const INVALID_AUTHORIZATION: &str = "28000";
const NO_SUCH_DATABASE: &str = "3D000";

/// Why a connection could not be made.
pub(super) fn refused(
    login: &ServerLogin,
    address: &ServerAddress,
    error: &tokio_postgres::Error,
) -> SqlFault {
    let message = |why: &str| format!("can't connect to {address}: {why}");
    if let Some(server) = error.as_db_error() {
        let code = match server.code().code() {
            // PgBouncer has one code for all its refusals, so only its words tell them apart.
            PROTOCOL_VIOLATION if server.message().contains("authentication") => {
                INVALID_AUTHORIZATION
            }
            PROTOCOL_VIOLATION if server.message().contains("no such database") => NO_SUCH_DATABASE,
            code => code,
        };
        return classified(code, message(server.message()));
    }
    // The driver gives these three causes as plain strings, with no type or code.
    let cause = root_cause(error);
    let lacks_password = cause == "password missing";
    let lacks_tls = cause.contains("does not support TLS");
    let lacks_channel_binding = cause.contains("channel binding");

    let needs_channel_binding = login.channel_binding == ChannelBinding::Require;
    let error = if lacks_password {
        Error::Auth(message("the server wants a password; set `password`"))
    } else if needs_channel_binding && (lacks_tls || lacks_channel_binding) {
        // The usual advice, to go without TLS, would not help.
        let advice = "`channel_binding=require` needs TLS and a login by SCRAM";
        Error::Auth(message(&format!("{cause} ({advice})")))
    } else if lacks_tls {
        Error::Unreachable(message(&with_no_tls_advice(&cause)))
    } else {
        Error::Unreachable(message(&explained(error)))
    };
    error.into()
}

/// Sorts an error by its SQLSTATE, whose first two characters are its class.
fn classified(code: &str, message: String) -> SqlFault {
    let class = code.get(..2).unwrap_or_default();
    let error = match (code, class) {
        // The transaction is read-only.
        ("25006", _) => return SqlFault::Write(message),
        // A write within a cursor's query has a code that other mistakes have too.
        ("0A000" | "42P11" | "42601", _)
            if message.contains("data-modifying") || message.contains("INTO is not allowed") =>
        {
            return SqlFault::Write(message);
        }
        (_, "28") => Error::Auth(message),
        // A privilege is missing.
        ("42501", _) => Error::Denied(message),
        // There is no such database, schema or table.
        (NO_SUCH_DATABASE | "3F000" | "42P01", _) => Error::NotFound(message),
        // A lock or the statement timed out, or the transaction was rolled back.
        ("55P03" | "57014", _) | (_, "40") => Error::Retryable(message),
        // The server is full, or has ended an idle session, or the connection or the server is down.
        ("53300" | "25P03", _) | (_, "08" | "57") => Error::Unreachable(message),
        _ => Error::Other(message),
    };
    SqlFault::coded(error, code)
}

impl From<tokio_postgres::Error> for SqlFault {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            Some(server) => classified(server.code().code(), server.message().into()),
            None => Self::lost(root_cause(&error)),
        }
    }
}
