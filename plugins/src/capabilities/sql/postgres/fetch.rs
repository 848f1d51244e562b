//! Fetching a batch of rows as text.

use std::pin::pin;

use futures_util::TryStreamExt;
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::capabilities::sql::fault::SqlFault;
use crate::capabilities::sql::rows::RowBatch;

/// Stands in for a value that is not UTF-8, whose bytes the driver does not give. A database's name
/// or comment may have been written in the encoding of another.
const NOT_UTF8: &str = "\u{fffd}";

/// The simple protocol has the server print each value, whatever its type.
pub(super) async fn fetch_as_text(client: &Client, sql: &str) -> Result<RowBatch, SqlFault> {
    let mut messages = pin!(client.simple_query_raw(sql).await?);
    let mut batch = RowBatch::new();
    while let Some(message) = messages.try_next().await? {
        if let SimpleQueryMessage::Row(row) = message {
            batch
                .push((0..row.len()).map(|column| row.try_get(column).unwrap_or(Some(NOT_UTF8))))?;
        }
    }
    Ok(batch)
}
