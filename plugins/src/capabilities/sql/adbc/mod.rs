//! Any database that has an ADBC driver. A driver's calls block, so each is made on a thread that
//! the run can leave behind.

mod answers;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::grant::database::adbc::{AdbcDriver, Settings};
use adbc_core::error::{Error as DriverError, Status};
use adbc_core::options::{AdbcVersion, InfoCode, ObjectDepth, OptionConnection};
use adbc_core::{
    CancelHandle, Connection, Database, Driver, LOAD_FLAG_DEFAULT, Optionable, Statement,
};
use adbc_driver_manager::{ManagedConnection, ManagedDriver};
use secrecy::ExposeSecret;

use super::rows::Spool;
use super::{Fault, Query};
use crate::Limits;
use crate::wit::sql::{Inquiry, SqlError};
use crate::wit::types::Error;

const INQUIRY_ROWS: u32 = 500;
const CANCEL_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Session {
    /// `None` once a call has been left behind in it.
    connection: Option<Arc<Mutex<ManagedConnection>>>,
    canceller: Arc<dyn CancelHandle>,
    settings: Settings,
    query_timeout: Duration,
}

impl Session {
    pub(super) async fn open(settings: &Settings, limits: Limits) -> Result<Self, Fault> {
        if let Some(file) = settings.file.as_ref().filter(|file| !file.is_file()) {
            return Err(
                Error::NotFound(format!("the file {} does not exist", file.display())).into()
            );
        }
        let own = settings.clone();
        let connection = aside(settings, move || connect(&own)).await?;
        Ok(Self {
            canceller: connection.get_cancel_handle().into(),
            connection: Some(Arc::new(Mutex::new(connection))),
            settings: settings.clone(),
            query_timeout: limits.query_timeout,
        })
    }

    pub(super) async fn query(&mut self, query: &Query<'_>) -> Result<Spool, Fault> {
        let (sql, parameters) = (query.statement.to_owned(), query.parameters.to_vec());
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

    pub(super) async fn inquire(&mut self, inquiry: Inquiry) -> Result<Spool, Fault> {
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

    async fn spool(
        &mut self,
        batch_rows: u32,
        fill: impl FnOnce(&mut ManagedConnection, &mut Spool) -> Result<(), Fault> + Send + 'static,
    ) -> Result<Spool, Fault> {
        let wait = self.query_timeout;
        let shared = self.connection.take().ok_or_else(|| Fault::silent(wait))?;
        let own = shared.clone();
        let work = move || {
            let mut connection = own.lock().unwrap_or_else(PoisonError::into_inner);
            let mut spool = Spool::new(batch_rows);
            let filled = fill(&mut connection, &mut spool);
            // This undoes whatever a query wrote, and ends a transaction that a failure has spoilt.
            drop(connection.rollback());
            filled.and_then(|()| spool.finish())
        };
        let outcome = tokio::time::timeout(wait, aside(&self.settings, work)).await;
        if let Ok(outcome) = outcome {
            self.connection = Some(shared);
            return outcome;
        }
        // Or the server would go on with it, perhaps at a price.
        let canceller = self.canceller.clone();
        drop(
            tokio::time::timeout(
                CANCEL_WAIT,
                tokio::task::spawn_blocking(move || canceller.try_cancel()),
            )
            .await,
        );
        Err(Fault::silent(wait))
    }
}

async fn aside<T: Send + 'static>(
    settings: &Settings,
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    let mut outcome =
        tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(Fault::lost(error)));
    if let Err(Fault::Failed(SqlError { error, .. })) = &mut outcome {
        *error.message() = settings.without_secrets(error.message());
    }
    outcome
}

fn connect(settings: &Settings) -> Result<ManagedConnection, Fault> {
    let AdbcDriver { library, entrypoint, options } = &settings.driver;
    let entrypoint = entrypoint.as_deref().map(str::as_bytes);
    let load = |version| {
        ManagedDriver::load_from_name(library, entrypoint, version, LOAD_FLAG_DEFAULT, None)
    };
    // A driver refuses a version that it does not have.
    let mut driver =
        load(AdbcVersion::V110).or_else(|_| load(AdbcVersion::V100)).map_err(|error| {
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
    let opened =
        driver.new_database_with_opts(options).and_then(|database| database.new_connection());
    let mut connection = opened.map_err(|error| DriverError {
        message: format!("can't connect to {settings}: {}", error.message),
        ..error
    })?;
    // ADBC leaves both of these to the driver, and many have neither.
    drop(connection.set_option(OptionConnection::ReadOnly, "true".into()));
    drop(connection.set_option(OptionConnection::AutoCommit, "false".into()));
    Ok(connection)
}

impl From<DriverError> for Fault {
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
