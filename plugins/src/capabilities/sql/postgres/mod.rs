//! The PostgreSQL driver.
//!
//! A session is one read-only, repeatable-read transaction with no named prepared statement and no
//! session setting, so it works through a pooler in transaction mode. A query is a cursor, which
//! the server declares only for a SELECT. Savepoints let the transaction outlive a failed query.

mod connect;
mod encoding;
mod errors;
mod fetch;
mod transaction;

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::task::JoinSet;

use self::transaction::ReadOnlyTransaction;
use super::fault::SqlFault;
use super::query::SqlQuery;
use super::rows::RowBatch;
use crate::bindings::wit::sql::Rows;
use crate::grant::database::login::ServerLogin;
use crate::grant::limits::Limits;

pub(super) struct PostgresSession {
    transaction: Arc<Mutex<ReadOnlyTransaction>>,
}

impl PostgresSession {
    pub(super) async fn open(
        login: &ServerLogin,
        database: Option<&str>,
        limits: Limits,
    ) -> Result<Self, SqlFault> {
        let connection = match database {
            Some(database) => connect::to_database(login, database, limits.connect_timeout).await?,
            None => connect::to_any_database(login, limits.connect_timeout).await?,
        };
        let transaction = ReadOnlyTransaction::begin(connection, limits).await?;
        Ok(Self { transaction: Arc::new(Mutex::new(transaction)) })
    }

    pub(super) async fn query(&self, query: &SqlQuery<'_>) -> Result<PostgresCursor, SqlFault> {
        let number = self.transaction.lock().await.declare_cursor(query).await?;
        let mut cursor = PostgresCursor {
            transaction: self.transaction.clone(),
            number,
            batch_rows: query.batch_rows,
            next_batch: JoinSet::new(),
        };
        cursor.fetch_ahead();
        Ok(cursor)
    }

    pub(super) async fn close(self) {
        self.transaction.lock().await.end().await;
    }
}

/// The next batch is fetched while the connector works on this one.
pub(super) struct PostgresCursor {
    transaction: Arc<Mutex<ReadOnlyTransaction>>,
    number: u64,
    batch_rows: u32,
    /// One task, or none after the last batch.
    next_batch: JoinSet<Result<RowBatch, SqlFault>>,
}

impl PostgresCursor {
    fn fetch_ahead(&mut self) {
        let Self { number, batch_rows, .. } = *self;
        let transaction = self.transaction.clone();
        let fetch = async move { transaction.lock().await.fetch(number, batch_rows).await };
        self.next_batch.spawn(fetch);
    }

    pub(super) async fn next(&mut self) -> Result<Option<Rows>, SqlFault> {
        let Some(joined) = self.next_batch.join_next().await else { return Ok(None) };
        match joined.unwrap_or_else(|error| Err(SqlFault::lost(error))) {
            Ok(batch) => {
                if batch.row_count() == self.batch_rows as usize {
                    self.fetch_ahead();
                }
                Ok(batch.finish())
            }
            Err(fault) => {
                // Asked again, it must fail again: an error never reads as the end of the rows.
                self.next_batch.spawn(std::future::ready(Err(fault.clone())));
                Err(fault)
            }
        }
    }

    pub(super) async fn close(mut self) {
        self.next_batch.join_next().await;
        // If this fails, so does the session's next query, which has someone to tell.
        drop(self.transaction.lock().await.close_cursor(self.number).await);
    }
}
