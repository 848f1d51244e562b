//! The `sql` capability: read-only sessions on the source's one server.

mod adbc;
mod fault;
mod mysql;
pub(crate) mod postgres;
mod postgres_text;
mod rows;
mod sqlite;

use wasmtime::component::Resource;

use crate::grant::database::{Database, Location};
pub(crate) use fault::Fault;

use crate::Grant;
use crate::failure::stop;
use crate::grant::endpoint::{Endpoint, Kind};
use crate::guest::GuestState;
use crate::wit::sql::{self, Inquiry, Parameter, Rows, Server, SqlError};
use crate::wit::types::Error;

const SESSIONS: usize = 8;
const CURSORS: usize = 64;
const BATCH_ROWS: u32 = 100_000;

/// A connector's handle on a session.
#[expect(unreachable_pub, reason = "the bindings re-export it")]
pub struct Session(Driver);

enum Driver {
    Postgres(postgres::Session),
    Mysql(mysql::Session),
    Sqlite(sqlite::Session),
    Adbc(Box<adbc::Session>),
}

/// A connector's handle on a query's rows.
#[expect(unreachable_pub, reason = "the bindings re-export it")]
pub struct Cursor(Source);

enum Source {
    Postgres(postgres::Cursor),
    Spooled(rows::Spool),
}

#[derive(Default)]
pub(crate) struct OpenCounts {
    sessions: usize,
    cursors: usize,
}

/// The outer error ends the run; the inner one is the connector's to handle.
type Answer<T> = wasmtime::Result<Result<T, SqlError>>;

fn answer<T>(result: Result<T, Fault>) -> Answer<T> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Fault::Failed(error)) => Ok(Err(error)),
        Err(Fault::Write(what)) => Err(stop(format!(
            "the connector was stopped: it may only read its source, and tried to write: {what}"
        ))),
    }
}

impl Grant {
    fn database(&self) -> Result<&Database, Error> {
        match &self.endpoint {
            Some(Endpoint(Kind::Sql(database))) => Ok(database),
            _ => Err(Error::Denied("the source's `url` names no SQL database".into())),
        }
    }

    async fn connect(&self, database: Option<&str>) -> Result<Driver, Fault> {
        let (endpoint, limits) = (self.database()?, self.limits);
        self.attempt(format_args!("opening {}", database.unwrap_or("the database")))?;
        let named = endpoint.database();
        if let (Some(asked), Some(named)) = (database, named)
            && asked != named
        {
            return Err(Error::Denied(format!(
                "the source's `url` confines it to the database {named}"
            ))
            .into());
        }
        let connect = async {
            Ok(match &endpoint.0 {
                Location::Postgres(login) => Driver::Postgres(
                    postgres::Session::open(login, database.or(named), limits).await?,
                ),
                Location::Mysql(login) => {
                    Driver::Mysql(mysql::Session::open(login, database.or(named), limits).await?)
                }
                Location::Sqlite(path) => {
                    Driver::Sqlite(sqlite::Session::open(path, limits, self.cancel.clone()).await?)
                }
                Location::Adbc(_) if database.is_some() => {
                    let why = "an ADBC driver opens only the database of the source's settings";
                    return Err(Error::Unsupported(why.into()).into());
                }
                Location::Adbc(settings) => {
                    Driver::Adbc(Box::new(adbc::Session::open(settings, limits).await?))
                }
            })
        };
        let wait = limits.connect_timeout;
        let silent = || {
            Error::Unreachable(format!(
                "can't connect to {endpoint}: no answer in {wait:?} (`limits.connect_timeout`)"
            ))
        };
        tokio::time::timeout(wait, connect).await.unwrap_or_else(|_| Err(silent().into()))
    }
}

impl GuestState {
    fn cursor(&mut self, source: Result<Source, Fault>) -> Answer<Resource<Cursor>> {
        if self.open.cursors >= CURSORS {
            return Err(stop(format!(
                "the connector was stopped at the limit of {CURSORS} open SQL cursors"
            )));
        }
        let source = match answer(source)? {
            Ok(source) => source,
            Err(error) => return Ok(Err(error)),
        };
        self.open.cursors += 1;
        Ok(Ok(self.table.push(Cursor(source))?))
    }
}

impl sql::Host for GuestState {
    async fn target(&mut self) -> wasmtime::Result<Result<Server, Error>> {
        Ok(self.grant.database().map(Database::server))
    }

    async fn open(&mut self, database: Option<String>) -> Answer<Resource<Session>> {
        if self.open.sessions >= SESSIONS {
            return Err(stop(format!(
                "the connector was stopped at the limit of {SESSIONS} open SQL sessions"
            )));
        }
        let driver = match answer(self.grant.connect(database.as_deref()).await)? {
            Ok(driver) => driver,
            Err(error) => return Ok(Err(error)),
        };
        self.open.sessions += 1;
        Ok(Ok(self.table.push(Session(driver))?))
    }
}

impl sql::HostSession for GuestState {
    async fn query(
        &mut self,
        session: Resource<Session>,
        statement: String,
        parameters: Vec<Parameter>,
        batch_rows: u32,
    ) -> Answer<Resource<Cursor>> {
        if let Err(error) = self.grant.attempt(format_args!("the query {statement}")) {
            return answer(Err(error.into()));
        }
        let query = Query {
            statement: &statement,
            parameters: &parameters,
            batch_rows: batch_rows.clamp(1, BATCH_ROWS),
        };
        // Each driver has the server refuse writes too: this check is for the clear message.
        let source = match &mut self.table.get_mut(&session)?.0 {
            Driver::Mysql(session) if mysql::is_report(&query) => {
                session.query(&query).await.map(Source::Spooled)
            }
            _ if !["select", "with", "values", "table"]
                .iter()
                .any(|word| query.starts_with(word)) =>
            {
                Err(query.as_write())
            }
            Driver::Postgres(session) => session.query(&query).await.map(Source::Postgres),
            Driver::Mysql(session) => session.query(&query).await.map(Source::Spooled),
            Driver::Sqlite(session) => session.query(&query).map(Source::Spooled),
            Driver::Adbc(session) => session.query(&query).await.map(Source::Spooled),
        };
        self.cursor(source)
    }

    async fn inquire(
        &mut self,
        session: Resource<Session>,
        inquiry: Inquiry,
    ) -> Answer<Resource<Cursor>> {
        let attempt = self.grant.attempt(format_args!("asking the driver for {inquiry:?}"));
        let source = match (attempt, &mut self.table.get_mut(&session)?.0) {
            (Err(error), _) => Err(error.into()),
            (_, Driver::Adbc(session)) => session.inquire(inquiry).await.map(Source::Spooled),
            _ => Err(Error::Unsupported("the source has no ADBC `driver`".into()).into()),
        };
        self.cursor(source)
    }

    async fn drop(&mut self, session: Resource<Session>) -> wasmtime::Result<()> {
        self.open.sessions -= 1;
        match self.table.delete(session)?.0 {
            Driver::Postgres(session) => session.close().await,
            Driver::Mysql(session) => session.close().await,
            Driver::Sqlite(_) | Driver::Adbc(_) => {}
        }
        Ok(())
    }
}

impl sql::HostCursor for GuestState {
    async fn next(&mut self, cursor: Resource<Cursor>) -> Answer<Option<Rows>> {
        if let Err(error) = self.grant.attempt(format_args!("fetching a query's rows")) {
            return answer(Err(error.into()));
        }
        answer(match &mut self.table.get_mut(&cursor)?.0 {
            Source::Postgres(cursor) => cursor.next().await,
            Source::Spooled(spool) => spool.next(),
        })
    }

    async fn drop(&mut self, cursor: Resource<Cursor>) -> wasmtime::Result<()> {
        self.open.cursors -= 1;
        if let Source::Postgres(cursor) = self.table.delete(cursor)?.0 {
            cursor.close().await;
        }
        Ok(())
    }
}

struct Query<'a> {
    statement: &'a str,
    parameters: &'a [Parameter],
    batch_rows: u32,
}

impl Query<'_> {
    /// Whether this is its first word, after any space, parentheses and line comments.
    fn starts_with(&self, keyword: &str) -> bool {
        let lines = self
            .statement
            .lines()
            .map(|line| line.trim_start_matches(|c: char| c.is_whitespace() || c == '('));
        let first = lines
            .into_iter()
            .find(|line| !line.is_empty() && !line.starts_with("-- "))
            .unwrap_or_default();
        first
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
            .is_some_and(|word| word.eq_ignore_ascii_case(keyword))
    }

    fn as_write(&self) -> Fault {
        Fault::Write(self.statement.trim().chars().take(80).collect())
    }
}
