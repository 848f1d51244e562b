//! Any database that has an ADBC driver. A driver's calls block, so each is made on a thread that
//! the run can leave behind.

mod answers;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::grant::database::adbc::{AdbcDatabase, AdbcDriver};
use adbc_core::error::{Error as DriverError, Status};
use adbc_core::options::{AdbcVersion, InfoCode, ObjectDepth, OptionConnection};
use adbc_core::{
    CancelHandle, Connection, Database, Driver, LOAD_FLAG_DEFAULT, Optionable, Statement,
};
use adbc_driver_manager::{ManagedConnection, ManagedDriver};
use secrecy::ExposeSecret;

use super::fault::SqlFault;
use super::query::SqlQuery;
use super::rows::RowSpool;
use crate::bindings::wit::sql::{Inquiry, SqlError};
use crate::bindings::wit::types::Error;
use crate::grant::limits::Limits;

const INQUIRY_ROWS: u32 = 500;
const CANCEL_WAIT: Duration = Duration::from_secs(5);

pub(super) struct AdbcSession {
    /// `None` once a call has run past its time limit, as that call may still be using it.
    connection: Option<Arc<Mutex<ManagedConnection>>>,
    canceller: Arc<dyn CancelHandle>,
    database: AdbcDatabase,
    query_timeout: Duration,
}

impl AdbcSession {
    pub(super) async fn open(database: &AdbcDatabase, limits: Limits) -> Result<Self, SqlFault> {
        if let Some(file) = database.file.as_ref().filter(|file| !file.is_file()) {
            return Err(
                Error::NotFound(format!("the file {} does not exist", file.display())).into()
            );
        }
        let for_thread = database.clone();
        let connection = on_own_thread(database, move || connect(&for_thread)).await?;
        Ok(Self {
            canceller: connection.get_cancel_handle().into(),
            connection: Some(Arc::new(Mutex::new(connection))),
            database: database.clone(),
            query_timeout: limits.query_timeout,
        })
    }

    pub(super) async fn query(&mut self, query: &SqlQuery<'_>) -> Result<RowSpool, SqlFault> {
        let sql = query.statement.to_owned();
        let parameters = query.parameters.to_vec();
        self.spool(query.batch_rows, move |connection, spool| {
            let mut statement = connection.new_statement()?;
            statement.set_sql_query(sql)?;
            if !parameters.is_empty() {
                statement.bind(answers::parameters(&parameters)?)?;
            }
            answers::rows(statement.execute()?, spool)
        })
        .await
    }

    pub(super) async fn inquire(&mut self, inquiry: Inquiry) -> Result<RowSpool, SqlFault> {
        self.spool(INQUIRY_ROWS, move |connection, spool| {
            let objects = |depth, catalog: Option<String>, schema: Option<String>| {
                connection.get_objects(
                    depth,
                    catalog.as_deref(),
                    schema.as_deref(),
                    None,
                    None,
                    None,
                )
            };
            match inquiry {
                Inquiry::Vendor => {
                    let codes = HashSet::from([InfoCode::VendorName, InfoCode::VendorVersion]);
                    answers::vendor(connection.get_info(Some(codes))?, spool)
                }
                Inquiry::Schemas => {
                    answers::objects(objects(ObjectDepth::Schemas, None, None)?, spool)
                }
                Inquiry::Tables((catalog, schema)) => {
                    answers::objects(objects(ObjectDepth::All, catalog, schema)?, spool)
                }
                Inquiry::Columns((catalog, schema, table)) => answers::columns(
                    &connection.get_table_schema(catalog.as_deref(), schema.as_deref(), &table)?,
                    spool,
                ),
            }
        })
        .await
    }

    /// Has `fill` write a result to a spool, under the time limit of a query.
    async fn spool(
        &mut self,
        batch_rows: u32,
        fill: impl FnOnce(&mut ManagedConnection, &mut RowSpool) -> Result<(), SqlFault>
        + Send
        + 'static,
    ) -> Result<RowSpool, SqlFault> {
        let wait = self.query_timeout;
        let shared = self.connection.take().ok_or_else(|| SqlFault::silent(wait))?;
        let for_thread = shared.clone();
        let work = move || {
            let mut connection = for_thread.lock().unwrap_or_else(PoisonError::into_inner);
            let mut spool = RowSpool::new(batch_rows);
            let filled = fill(&mut connection, &mut spool);
            // This undoes whatever a query wrote, and ends a transaction that a failure has spoilt.
            drop(connection.rollback());
            filled.and_then(|()| spool.finish())
        };
        let outcome = tokio::time::timeout(wait, on_own_thread(&self.database, work)).await;
        if let Ok(outcome) = outcome {
            self.connection = Some(shared);
            return outcome;
        }
        // Unless the query is cancelled, the server goes on with it, and may charge for it.
        let canceller = self.canceller.clone();
        let cancelling = tokio::task::spawn_blocking(move || canceller.try_cancel());
        drop(tokio::time::timeout(CANCEL_WAIT, cancelling).await);
        Err(SqlFault::silent(wait))
    }
}

/// Makes blocking calls to the driver on another thread, and masks the secrets in their error.
async fn on_own_thread<T: Send + 'static>(
    database: &AdbcDatabase,
    work: impl FnOnce() -> Result<T, SqlFault> + Send + 'static,
) -> Result<T, SqlFault> {
    let mut outcome =
        tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(SqlFault::lost(error)));
    if let Err(SqlFault::Failed(SqlError { error, .. })) = &mut outcome {
        let message = error.message_mut();
        *message = database.without_secrets(message);
    }
    outcome
}

fn connect(database: &AdbcDatabase) -> Result<ManagedConnection, SqlFault> {
    let AdbcDriver { library, entrypoint, options } = &database.driver;
    let entrypoint = entrypoint.as_deref().map(str::as_bytes);
    let load = |version| {
        ManagedDriver::load_from_name(library, entrypoint, version, LOAD_FLAG_DEFAULT, None)
    };
    // A driver refuses a version that it does not have.
    let mut driver =
        load(AdbcVersion::V110).or_else(|_| load(AdbcVersion::V100)).map_err(|error| {
            // The driver manager gives the loader's error only as text.
            let advice = if error.message.contains("symbol") {
                "; if it is an ADBC driver, name its initialising function in `driver.entrypoint`"
            } else {
                ""
            };
            Error::Other(format!(
                "can't load the driver {}: {}{advice}",
                library.display(),
                error.message
            ))
        })?;
    let options =
        options.iter().map(|(name, value)| (name.as_str().into(), value.expose_secret().into()));
    let opened = driver.new_database_with_opts(options).and_then(|opened| opened.new_connection());
    let mut connection = opened.map_err(|error| DriverError {
        message: format!("can't connect to {database}: {}", error.message),
        ..error
    })?;
    // ADBC leaves both of these to the driver, and many have neither.
    drop(connection.set_option(OptionConnection::ReadOnly, "true".into()));
    drop(connection.set_option(OptionConnection::AutoCommit, "false".into()));
    Ok(connection)
}

impl From<DriverError> for SqlFault {
    fn from(DriverError { message, status, sqlstate, .. }: DriverError) -> Self {
        let error = match status {
            Status::Unauthenticated => Error::Auth(message),
            Status::Unauthorized => Error::Denied(message),
            Status::NotFound => Error::NotFound(message),
            Status::IO => Error::Unreachable(message),
            Status::Timeout | Status::Cancelled => Error::Retryable(message),
            Status::NotImplemented => Error::Unsupported(message),
            _ => Error::Other(message),
        };
        let code = sqlstate.map(|byte| char::from(byte as u8));
        Self::coded(error, code.iter().filter(|c| c.is_ascii_alphanumeric()).collect::<String>())
    }
}
