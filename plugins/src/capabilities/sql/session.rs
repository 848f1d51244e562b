//! A session and a cursor of any driver.

use super::adbc::AdbcSession;
use super::fault::SqlFault;
use super::mysql::{self, MysqlSession};
use super::postgres::{PostgresCursor, PostgresSession};
use super::query::SqlQuery;
use super::rows::RowSpool;
use super::sqlite::SqliteSession;
use crate::bindings::wit::sql::{Inquiry, Rows};
use crate::bindings::wit::types::Error;
use crate::grant::Grant;
use crate::grant::database::Database;

pub(super) enum SqlSession {
    Postgres(PostgresSession),
    Mysql(MysqlSession),
    Sqlite(SqliteSession),
    Adbc(Box<AdbcSession>),
}

pub(super) enum SqlCursor {
    Postgres(PostgresCursor),
    Spooled(RowSpool),
}

impl SqlSession {
    /// Opens the database of this name, or else the one that the source's URL names.
    pub(super) async fn open(grant: &Grant, asked: Option<&str>) -> Result<Self, SqlFault> {
        let database = grant.database()?;
        grant.fail_if_injected(format_args!("opening {}", asked.unwrap_or("the database")))?;
        if let Some(only) = database.confined_to()
            && asked.is_some_and(|asked| asked != only)
        {
            let why = format!("the source's `url` confines it to the database {only}");
            return Err(Error::Denied(why).into());
        }
        let name = asked.or(database.confined_to());
        let limits = grant.limits;
        let connect = async {
            Ok(match database {
                Database::Postgres(login) => {
                    Self::Postgres(PostgresSession::open(login, name, limits).await?)
                }
                Database::Mysql(login) => {
                    Self::Mysql(MysqlSession::open(login, name, limits).await?)
                }
                Database::Sqlite(path) => {
                    Self::Sqlite(SqliteSession::open(path, limits, grant.cancel.clone()).await?)
                }
                Database::Adbc(_) if asked.is_some() => {
                    let why = "an ADBC driver opens only the database of the source's settings";
                    return Err(Error::Unsupported(why.into()).into());
                }
                Database::Adbc(adbc) => {
                    Self::Adbc(Box::new(AdbcSession::open(adbc, limits).await?))
                }
            })
        };
        let wait = limits.connect_timeout;
        tokio::time::timeout(wait, connect).await.unwrap_or_else(|_| {
            let why = format!("no answer in {wait:?} (`limits.connect_timeout`)");
            Err(Error::Unreachable(format!("can't connect to {database}: {why}")).into())
        })
    }

    pub(super) async fn query(&mut self, query: &SqlQuery<'_>) -> Result<SqlCursor, SqlFault> {
        // Each driver has the server refuse writes too: this check is for the clear message.
        let is_mysql_report = matches!(self, Self::Mysql(_)) && mysql::is_report(query);
        if !is_mysql_report && !query.looks_like_a_read() {
            return Err(query.refused_as_write());
        }
        match self {
            Self::Postgres(session) => session.query(query).await.map(SqlCursor::Postgres),
            Self::Mysql(session) => session.query(query).await.map(SqlCursor::Spooled),
            Self::Sqlite(session) => session.query(query).map(SqlCursor::Spooled),
            Self::Adbc(session) => session.query(query).await.map(SqlCursor::Spooled),
        }
    }

    pub(super) async fn inquire(&mut self, inquiry: Inquiry) -> Result<SqlCursor, SqlFault> {
        match self {
            Self::Adbc(session) => session.inquire(inquiry).await.map(SqlCursor::Spooled),
            _ => Err(Error::Unsupported("the source has no ADBC `driver`".into()).into()),
        }
    }

    pub(super) async fn close(self) {
        match self {
            Self::Postgres(session) => session.close().await,
            Self::Mysql(session) => session.close().await,
            Self::Sqlite(_) | Self::Adbc(_) => {}
        }
    }
}

impl SqlCursor {
    pub(super) async fn next(&mut self) -> Result<Option<Rows>, SqlFault> {
        match self {
            Self::Postgres(cursor) => cursor.next().await,
            Self::Spooled(spool) => spool.next(),
        }
    }

    pub(super) async fn close(self) {
        if let Self::Postgres(cursor) = self {
            cursor.close().await;
        }
    }
}
