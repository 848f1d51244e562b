//! The one transaction of a PostgreSQL session, with its cursors and their savepoints.

use std::time::Duration;

use tokio_postgres::Client;
use tokio_postgres::types::{ToSql, Type};

use super::connect::PostgresConnection;
use super::encoding::ServerEncoding;
use super::fetch::fetch_as_text;
use crate::bindings::wit::sql::Parameter;
use crate::capabilities::sql::fault::SqlFault;
use crate::capabilities::sql::query::SqlQuery;
use crate::capabilities::sql::rows::RowBatch;
use crate::grant::limits::Limits;

/// The server's own time limit gives the better message, so ours is this much longer.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct ReadOnlyTransaction {
    /// Or why the connection is gone.
    connection: Result<PostgresConnection, SqlFault>,
    /// The time limit of one exchange with the server.
    wait: Duration,
    /// Innermost last.
    savepoints: Vec<CursorSavepoint>,
    cursors_declared: u64,
    /// The database's, unless that is UTF-8.
    encoding: Option<ServerEncoding>,
}

/// The savepoint `sN`, which was made just before the cursor `cN` was declared.
struct CursorSavepoint {
    number: u64,
    is_cursor_open: bool,
}

impl ReadOnlyTransaction {
    pub(super) async fn begin(
        connection: PostgresConnection,
        limits: Limits,
    ) -> Result<Self, SqlFault> {
        let mut transaction = Self {
            encoding: connection.encoding.as_deref().and_then(ServerEncoding::named),
            connection: Ok(connection),
            wait: limits.query_timeout + GRACE,
            savepoints: Vec::new(),
            cursors_declared: 0,
        };
        let milliseconds =
            limits.query_timeout.min(limits.timeout).as_millis().clamp(1, i32::MAX as u128);
        // With a fixed search path and styles, types and defaults print the same for every role.
        // With the default `work_mem`, grouping a large catalog spills to disk.
        let begin = format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
             SET LOCAL statement_timeout = {milliseconds}; SET LOCAL lock_timeout = '5s';
             SET LOCAL search_path = pg_catalog, public; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC;
             SET LOCAL extra_float_digits = 1; SET LOCAL cursor_tuple_fraction = 1;
             SELECT set_config('jit', 'off', true) WHERE current_setting('jit', true) = 'on';
             SELECT set_config('work_mem', '32MB', true) WHERE current_setting('work_mem') = '4MB'"
        );
        transaction.execute(&begin).await?;
        Ok(transaction)
    }

    /// Rolls back before it disconnects, so that a pooler can keep its connection to the server.
    pub(super) async fn end(&mut self) {
        self.wait = GRACE;
        drop(self.execute("ROLLBACK").await);
        let closed = Err(SqlFault::lost("the session was closed"));
        if let Ok(mut connection) = std::mem::replace(&mut self.connection, closed) {
            // Once the client is dropped, the task says goodbye to the server, and ends.
            drop(connection.client);
            drop(tokio::time::timeout(GRACE, connection.socket_task.join_next()).await);
        }
    }

    /// Gives the cursor's number.
    pub(super) async fn declare_cursor(&mut self, query: &SqlQuery<'_>) -> Result<u64, SqlFault> {
        self.cursors_declared += 1;
        let number = self.cursors_declared;
        let wrapped = self.encoding.as_ref().map(|_| ServerEncoding::wrap(query.statement));
        let statement = wrapped.as_deref().unwrap_or(query.statement);
        let savepoint = format!("SAVEPOINT s{number}");
        let declare = format!("DECLARE c{number} NO SCROLL CURSOR FOR {statement}");
        let parameters: Vec<_> = query.parameters.iter().map(typed).collect();
        let both_in_one_round_trip = async |client: &Client| {
            let (saved, declared) = tokio::join!(
                biased;
                client.batch_execute(&savepoint),
                client.execute_typed(&declare, &parameters),
            );
            Ok(saved.and(declared)?)
        };
        if let Err(fault) = self.timed(both_in_one_round_trip).await {
            self.roll_back_to(number).await?;
            return Err(fault);
        }
        self.savepoints.push(CursorSavepoint { number, is_cursor_open: true });
        Ok(number)
    }

    pub(super) async fn fetch(&mut self, cursor: u64, rows: u32) -> Result<RowBatch, SqlFault> {
        let sql = format!("SAVEPOINT fetching; FETCH {rows} FROM c{cursor}");
        let mut encoding = self.encoding.take();
        let read = async |client: &Client| match &mut encoding {
            Some(encoding) => encoding.read(client, &sql).await,
            None => fetch_as_text(client, &sql).await,
        };
        let batch = self.timed(read).await;
        self.encoding = encoding;
        self.execute("ROLLBACK TO fetching; RELEASE fetching").await?;
        batch
    }

    /// Rolling back to a cursor's savepoint also lets go of the locks that it took. That would close
    /// every later cursor too, so it waits until those are closed.
    pub(super) async fn close_cursor(&mut self, cursor: u64) -> Result<(), SqlFault> {
        if let Some(savepoint) = self.savepoints.iter_mut().find(|saved| saved.number == cursor) {
            savepoint.is_cursor_open = false;
        }
        let mut outermost_unused = None;
        while let Some(savepoint) = self.savepoints.pop_if(|saved| !saved.is_cursor_open) {
            outermost_unused = Some(savepoint.number);
        }
        match outermost_unused {
            Some(savepoint) => self.roll_back_to(savepoint).await,
            None => self.execute(&format!("CLOSE c{cursor}")).await,
        }
    }

    async fn roll_back_to(&mut self, savepoint: u64) -> Result<(), SqlFault> {
        self.execute(&format!("ROLLBACK TO s{savepoint}; RELEASE s{savepoint}")).await
    }

    async fn execute(&mut self, sql: &str) -> Result<(), SqlFault> {
        self.timed(async |client| Ok(client.batch_execute(sql).await?)).await
    }

    /// Runs work under the time limit. Once the connection is lost or silent, all later work fails.
    async fn timed<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, SqlFault>,
    ) -> Result<T, SqlFault> {
        let client = &self.connection.as_ref().map_err(SqlFault::clone)?.client;
        let result = tokio::time::timeout(self.wait, work(client))
            .await
            .unwrap_or_else(|_| Err(SqlFault::silent(self.wait)));
        if let Err(fault) = &result
            && fault.is_lost()
        {
            self.connection = Err(fault.clone());
        }
        result
    }
}

fn typed(parameter: &Parameter) -> (&(dyn ToSql + Sync), Type) {
    match parameter {
        Parameter::Null => (&None::<&str>, Type::TEXT),
        Parameter::Integer(number) => (number, Type::INT8),
        Parameter::Real(number) => (number, Type::FLOAT8),
        Parameter::Text(text) => (text, Type::TEXT),
    }
}
