//! The SQLite driver. The file is opened read-only, and no other can be attached.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::limits::Limit;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};
use tributary_model::Cancel;

use super::fault::SqlFault;
use super::query::SqlQuery;
use super::rows::RowSpool;
use crate::bindings::wit::sql::Parameter;
use crate::bindings::wit::types::Error;
use crate::grant::limits::Limits;

const MAX_VALUE_BYTES: i32 = 32 << 20;
/// How many of SQLite's instructions run between two looks at the deadline.
const STEPS_PER_CHECK: i32 = 10_000;
/// A locked file is tried again this often. SQLite's own waiting would block the thread, and the
/// run could not be cancelled.
const RETRY: Duration = Duration::from_millis(20);

pub(super) struct SqliteSession {
    connection: Connection,
    query_timeout: Duration,
    /// A query blocks this thread, so the run's own timer can't end it.
    deadline: Instant,
    cancel: Cancel,
}

impl SqliteSession {
    pub(super) async fn open(
        path: &Path,
        limits: Limits,
        cancel: Cancel,
    ) -> Result<Self, SqlFault> {
        let shown = path.display();
        match path.metadata() {
            Ok(found) if found.is_file() => {}
            Ok(_) => return Err(Error::Other(format!("{shown} is not a file")).into()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err(
                    Error::NotFound(format!("the SQLite file {shown} does not exist")).into()
                );
            }
            Err(error) => return Err(Error::Denied(format!("can't read {shown}: {error}")).into()),
        }
        let open = || {
            let connection = Connection::open_with_flags(
                path,
                OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )?;
            connection.busy_timeout(Duration::ZERO)?;
            connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
            connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
            connection.execute_batch("PRAGMA query_only = ON; BEGIN")?;
            // The first read takes the snapshot, and finds a file that is no database.
            connection.query_row("SELECT count(*) FROM sqlite_master", [], |_| Ok(()))?;
            Ok(connection)
        };
        let is_locked =
            |error: &rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        // It gives up before the caller's timer does, to say that the file is locked.
        let last_try = Instant::now() + limits.connect_timeout.mul_f64(0.9);
        let mut opened = open();
        while opened.as_ref().is_err_and(is_locked) && Instant::now() < last_try {
            tokio::time::sleep(RETRY).await;
            opened = open();
        }
        let connection = opened.map_err(|error| {
            Error::Other(format!("can't read the SQLite file {shown}: {}", message(&error)))
        })?;
        Ok(Self {
            connection,
            query_timeout: limits.query_timeout,
            deadline: Instant::now() + limits.timeout,
            cancel,
        })
    }

    pub(super) fn query(&mut self, query: &SqlQuery<'_>) -> Result<RowSpool, SqlFault> {
        let deadline = self.deadline.min(Instant::now() + self.query_timeout);
        let cancel = self.cancel.clone();
        self.connection.progress_handler(
            STEPS_PER_CHECK,
            Some(move || Instant::now() > deadline || cancel.is_asked()),
        )?;
        let mut statement = match self.connection.prepare_cached(query.statement) {
            Err(rusqlite::Error::MultipleStatement) => {
                return Err(Error::Denied("a query must be one statement".into()).into());
            }
            prepared => prepared?,
        };
        if !statement.readonly() {
            return Err(query.refused_as_write());
        }
        let width = statement.column_count();
        let mut spool = RowSpool::new(query.batch_rows);
        let mut rows = statement.query(params_from_iter(query.parameters.iter().map(value)))?;
        while let Some(row) = rows.next()? {
            spool.push((0..width).map(|column| row.get_ref(column).ok().and_then(text)))?;
        }
        spool.finish()
    }
}

fn value(parameter: &Parameter) -> Value {
    match parameter {
        Parameter::Null => Value::Null,
        Parameter::Integer(number) => Value::Integer(*number),
        Parameter::Real(number) => Value::Real(*number),
        Parameter::Text(text) => Value::Text(text.clone()),
    }
}

fn text(cell: ValueRef<'_>) -> Option<Cow<'_, str>> {
    match cell {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string().into()),
        ValueRef::Real(number) => Some(number.to_string().into()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes)),
    }
}

fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

impl From<rusqlite::Error> for SqlFault {
    fn from(error: rusqlite::Error) -> Self {
        let why = message(&error);
        let kind = match error.sqlite_error_code() {
            Some(ErrorCode::ReadOnly) => return Self::Write(why),
            Some(ErrorCode::OperationInterrupted) => {
                Error::Retryable("a query ran past its time limit (`limits.query_timeout`)".into())
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Error::Retryable(why),
            _ => Error::Other(why),
        };
        let code = error.sqlite_error().map(|error| error.extended_code.to_string());
        Self::coded(kind, code.unwrap_or_default())
    }
}
