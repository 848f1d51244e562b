//! The `sql` capability: read-only sessions on the source's one server.

mod adbc;
mod failover;
mod fault;
mod mysql;
mod postgres;
mod query;
mod rows;
mod session;
mod sqlite;

use wasmtime::component::Resource;

use self::fault::SqlFault;
use self::query::SqlQuery;
use self::session::{SqlCursor, SqlSession};
use crate::bindings::wit::sql::{
    self, Cursor, Inquiry, Parameter, Rows, Server, Session, SqlError,
};
use crate::bindings::wit::types::Error;
use crate::failure::stop;
use crate::grant::database::Database;
use crate::guest::GuestState;
use crate::guest::handles::{HostResource, check_room};

const MAX_SESSIONS: usize = 8;
const MAX_CURSORS: usize = 64;
const MAX_BATCH_ROWS: u32 = 100_000;

impl HostResource for SqlSession {
    type Wit = Session;
}

impl HostResource for SqlCursor {
    type Wit = Cursor;
}

type SqlAnswer<T> = wasmtime::Result<Result<T, SqlError>>;

/// An attempt to write ends the run. Any other fault is the connector's to handle.
fn answer<T>(result: Result<T, SqlFault>) -> SqlAnswer<T> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(SqlFault::Failed(error)) => Ok(Err(error)),
        Err(SqlFault::Write(what)) => Err(stop(format!(
            "the connector was stopped: it may only read its source, and tried to write: {what}"
        ))),
    }
}

impl sql::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<Server, Error>> {
        Ok(self.grant.database().map(describe))
    }

    async fn open(&mut self, database: Option<String>) -> SqlAnswer<Resource<Session>> {
        check_room(self.open.sql_sessions, MAX_SESSIONS, "SQL sessions")?;
        let session = match SqlSession::open(&self.grant, database.as_deref()).await {
            Ok(session) => session,
            Err(fault) => return answer(Err(fault)),
        };
        self.open.sql_sessions += 1;
        Ok(Ok(self.handles.insert(session)?))
    }
}

impl sql::HostSession for GuestState {
    async fn query(
        &mut self,
        handle: Resource<Session>,
        statement: String,
        parameters: Vec<Parameter>,
        batch_rows: u32,
    ) -> SqlAnswer<Resource<Cursor>> {
        if let Err(error) = self.grant.fail_if_injected(format_args!("the query {statement}")) {
            return answer(Err(error.into()));
        }
        let query = SqlQuery {
            statement: &statement,
            parameters: &parameters,
            batch_rows: batch_rows.clamp(1, MAX_BATCH_ROWS),
        };
        let cursor = self.handles.get::<SqlSession>(&handle)?.query(&query).await;
        hand_over(self, cursor)
    }

    async fn inquire(
        &mut self,
        handle: Resource<Session>,
        inquiry: Inquiry,
    ) -> SqlAnswer<Resource<Cursor>> {
        let injected =
            self.grant.fail_if_injected(format_args!("asking the driver for {inquiry:?}"));
        let session = self.handles.get::<SqlSession>(&handle)?;
        let cursor = match injected {
            Ok(()) => session.inquire(inquiry).await,
            Err(error) => Err(error.into()),
        };
        hand_over(self, cursor)
    }

    async fn drop(&mut self, handle: Resource<Session>) -> wasmtime::Result<()> {
        let session = self.handles.remove::<SqlSession>(handle)?;
        self.open.sql_sessions -= 1;
        session.close().await;
        Ok(())
    }
}

impl sql::HostCursor for GuestState {
    async fn next(&mut self, handle: Resource<Cursor>) -> SqlAnswer<Option<Rows>> {
        if let Err(error) = self.grant.fail_if_injected(format_args!("fetching a query's rows")) {
            return answer(Err(error.into()));
        }
        answer(self.handles.get::<SqlCursor>(&handle)?.next().await)
    }

    async fn drop(&mut self, handle: Resource<Cursor>) -> wasmtime::Result<()> {
        let cursor = self.handles.remove::<SqlCursor>(handle)?;
        self.open.sql_cursors -= 1;
        cursor.close().await;
        Ok(())
    }
}

/// Gives the connector a handle on a query's rows, or the reason that there are none.
fn hand_over(
    state: &mut GuestState,
    cursor: Result<SqlCursor, SqlFault>,
) -> SqlAnswer<Resource<Cursor>> {
    check_room(state.open.sql_cursors, MAX_CURSORS, "SQL cursors")?;
    let cursor = match cursor {
        Ok(cursor) => cursor,
        Err(fault) => return answer(Err(fault)),
    };
    state.open.sql_cursors += 1;
    Ok(Ok(state.handles.insert(cursor)?))
}

/// What a connector may know of its database.
fn describe(database: &Database) -> Server {
    let (dialect, host) = match database {
        Database::Postgres(login) => ("postgresql", login.addresses[0].name().into()),
        Database::Mysql(login) => ("mysql", login.addresses[0].name().into()),
        Database::Sqlite(path) => {
            ("sqlite", path.file_name().unwrap_or_default().to_string_lossy().into())
        }
        Database::Adbc(database) => ("adbc", database.host.clone()),
    };
    Server { dialect: dialect.into(), host, database: database.confined_to().map(Into::into) }
}
