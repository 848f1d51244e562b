//! The PostgreSQL store's driver.
//!
//! One transaction writes at a time, under a lock on the table `format`. So rules see a snapshot that
//! stays true until they commit, and sequence numbers are in the order of commits.

mod session;
mod values;

use std::cell::RefCell;
use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio_postgres::{SimpleQueryMessage, Statement};

use super::cells::Cell;
use super::dialect::POSTGRES;
use super::driver::{Driver, MIGRATIONS, Visit, check_format};
use super::location::PostgresServer;
use crate::error::{Error, Result};
use session::Session;
use values::parameters;

const OLDEST_SERVER: u32 = 14;
/// A stream's first fetch is small, as many are soon left. Each later one is twice as large, up to this.
const FETCHES: [usize; 2] = [128, 1024];

/// What only this kind of store has.
const PRELUDE: &str = "
    CREATE TABLE format (version BIGINT NOT NULL);
    INSERT INTO format VALUES (0);
    CREATE TABLE leases (
      name TEXT COLLATE \"C\" PRIMARY KEY,
      process TEXT NOT NULL,
      token BIGINT NOT NULL,
      expire_time TIMESTAMPTZ NOT NULL,
      note TEXT NOT NULL DEFAULT '',
      stopped_by TEXT
    ) WITH (fillfactor = 50)";

pub(super) struct Postgres {
    server: Arc<PostgresServer>,
    /// Made anew when it is lost, but never within a transaction.
    session: RefCell<Option<Session>>,
    transaction: RefCell<Transaction>,
    cursors: std::cell::Cell<usize>,
}

#[derive(Clone)]
enum Transaction {
    None,
    Open,
    /// The server would take a commit for a rollback, and not say so.
    Failed(Error),
}

impl Postgres {
    pub(super) fn open(server: Arc<PostgresServer>) -> Result<Self> {
        let session = RefCell::new(Some(Session::open(&server)?));
        Ok(Self { server, session, transaction: Transaction::None.into(), cursors: 0.into() })
    }

    /// Outside a transaction, work that finds an idle session to be lost is done again on a new one.
    fn in_session<T>(&self, work: impl Fn(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.session.borrow_mut();
        let mut transaction = self.transaction.borrow_mut();
        let mut outcome = session.as_mut().map(&work);
        if matches!(outcome, Some(Err(Error::Unavailable(_)))) {
            *session = None;
        }
        if session.is_none() && matches!(*transaction, Transaction::None) {
            outcome = Some(work(session.insert(Session::open(&self.server)?)));
        }
        match (outcome, &*transaction) {
            (Some(Err(error)), Transaction::Open) => {
                *transaction = Transaction::Failed(error.clone());
                Err(error)
            }
            (Some(Err(_)) | None, Transaction::Failed(first)) => Err(first.clone()),
            (outcome, _) => outcome
                .unwrap_or(Err(Error::Unavailable("the connection to the store was lost".into()))),
        }
    }

    /// The cells of the last row that some statements give, as text.
    fn ask(&self, sql: &str) -> Result<Vec<String>> {
        let messages =
            self.in_session(|session| session.wait(async |client| client.simple_query(sql).await))?;
        let row = messages
            .iter()
            .rev()
            .find_map(|it| if let SimpleQueryMessage::Row(row) = it { Some(row) } else { None });
        Ok(row
            .iter()
            .flat_map(|row| (0..row.len()).map(|at| row.get(at).unwrap_or_default().into()))
            .collect())
    }

    fn begin(&self, sql: &str) -> Result<Vec<String>> {
        let begun = self.ask(sql);
        self.transaction.replace(Transaction::Open);
        begun.inspect_err(|_| self.roll_back())
    }

    fn fetch_all(&self, cursor: &str, visit: Visit<'_>) -> Result<()> {
        let [mut size, most] = FETCHES;
        loop {
            let fetch = format!("FETCH {size} FROM {cursor}");
            let rows = self.in_session(|session| {
                session.wait(async |client| client.query_typed(&fetch, &[]).await)
            })?;
            for row in &rows {
                if !visit(row)? {
                    return Ok(());
                }
            }
            if rows.len() < size {
                return Ok(());
            }
            size = most.min(2 * size);
        }
    }
}

fn prepared(session: &mut Session, sql: &str) -> Result<Statement> {
    if let Some(statement) = session.statements.get(sql) {
        return Ok(statement.clone());
    }
    let statement = session.wait(async |client| client.prepare(&POSTGRES.render(sql)).await)?;
    Ok(session.statements.entry(sql.into()).or_insert(statement).clone())
}

/// An `INSERT` of one row, as one that takes an array for each column.
fn in_bulk(session: &mut Session, sql: &str) -> Result<Option<Statement>> {
    let parts =
        sql.split_once("VALUES (").and_then(|(start, rest)| Some((start, rest.split_once(')')?.1)));
    let Some((start, end)) = parts else { return Ok(None) };
    let single = prepared(session, sql)?;
    let arrays: Vec<_> =
        single.params().iter().zip(1..).map(|(kind, at)| format!("?{at}::{kind}[]")).collect();
    prepared(session, &format!("{start}SELECT * FROM unnest({}){end}", arrays.join(", "))).map(Some)
}

impl Driver for Postgres {
    fn run(&self, sql: &str) -> Result<()> {
        self.ask(sql)?;
        // In a failed transaction, only a rollback to a savepoint succeeds.
        self.transaction.replace_with(|old| {
            if let Transaction::None = old { Transaction::None } else { Transaction::Open }
        });
        Ok(())
    }

    fn execute(&self, sql: &str, cells: &[Cell<'_>]) -> Result<u64> {
        self.in_session(|session| {
            let statement = prepared(session, sql)?;
            session.wait(async |client| client.execute_raw(&statement, cells).await)
        })
    }

    fn execute_each(&self, sql: &str, rows: &[&[Cell<'_>]]) -> Result<()> {
        self.in_session(|session| {
            if let Some(statement) = in_bulk(session, sql)? {
                let column = |at| rows.iter().map(|row| &row[at]).collect::<Vec<&Cell<'_>>>();
                let columns: Vec<_> = (0..statement.params().len()).map(column).collect();
                return session
                    .wait(async |client| client.execute_raw(&statement, &columns).await)
                    .map(drop);
            }
            let statement = prepared(session, sql)?;
            session
                .wait(async |client| {
                    try_join_all(rows.iter().map(|row| client.execute_raw(&statement, *row))).await
                })
                .map(drop)
        })
    }

    fn query(&self, sql: &str, cells: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        let rows = self.in_session(|session| {
            let statement = prepared(session, sql)?;
            session.wait(async |client| client.query(&statement, &parameters(cells)).await)
        })?;
        rows.iter()
            .map(|row| visit(row))
            .find(|more| !matches!(more, Ok(true)))
            .unwrap_or(Ok(true))
            .map(drop)
    }

    fn stream(&self, sql: &str, cells: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        if matches!(*self.transaction.borrow(), Transaction::None) {
            return self.query(sql, cells, visit);
        }
        let cursor = format!("stream_{}", self.cursors.replace(self.cursors.get() + 1));
        let streamed = self
            .execute(&format!("DECLARE {cursor} NO SCROLL CURSOR FOR {sql}"), cells)
            .and_then(|_| {
                let fetched = self.fetch_all(&cursor, visit);
                fetched.and(self.ask(&format!("CLOSE {cursor}")).map(drop))
            });
        self.cursors.set(self.cursors.get() - 1);
        streamed
    }

    fn begin_read(&self) -> Result<()> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY").map(drop)
    }

    fn begin_write(&self) -> Result<()> {
        let row = self.begin(
            "BEGIN ISOLATION LEVEL READ COMMITTED; LOCK TABLE format IN EXCLUSIVE MODE; SELECT version FROM format",
        )?;
        // A newer daemon may have migrated the store since it was opened.
        let version = check_format(row.concat().parse().unwrap_or(usize::MAX), MIGRATIONS);
        version.map(drop).map_err(Error::Store).inspect_err(|_| self.roll_back())
    }

    fn commit(&self) -> Result<()> {
        if let Transaction::Failed(error) = &*self.transaction.borrow() {
            return Err(error.clone());
        }
        self.ask("COMMIT").map_err(|error| match error {
            Error::Unavailable(why) => {
                Error::Unavailable(format!("{why}; the write may still have taken effect"))
            }
            other => other,
        })?;
        self.transaction.replace(Transaction::None);
        Ok(())
    }

    fn roll_back(&self) {
        if !matches!(self.transaction.replace(Transaction::None), Transaction::None) {
            self.session.borrow_mut().take_if(|session| {
                session.wait(async |client| client.batch_execute("ROLLBACK").await).is_err()
            });
        }
    }

    fn version(&self) -> Result<usize> {
        let facts = self.ask(
            "SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
                    to_regclass('tributary.format') IS NOT NULL,
                    EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, to_regnamespace('tributary')) AND deptype = 'n')",
        )?;
        let refusal = match facts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [server, ..] if server.parse().is_ok_and(|server: u32| server < OLDEST_SERVER) => {
                format!("the server is PostgreSQL {server}; a store needs {OLDEST_SERVER} or later")
            }
            [_, "UTF8", "t", _] => {
                return Ok(self
                    .ask("SELECT version FROM format")?
                    .concat()
                    .parse()
                    .unwrap_or(usize::MAX));
            }
            [_, "UTF8", _, "f"] => return Ok(0),
            [_, "UTF8", ..] => {
                "its schema `tributary` is not a Tributary store, and was left untouched".into()
            }
            _ => "a store needs a database whose encoding is UTF8".into(),
        };
        Err(Error::Store(refusal))
    }

    fn migrate(&self, steps: &[&str]) -> Result<()> {
        let has_schema = self.begin(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('tributary'));
             SELECT count(*) FROM pg_namespace WHERE nspname = 'tributary'",
        )?;
        let migrate = || {
            // Even `IF NOT EXISTS` takes the right to make schemas, which the schema's owner may lack.
            if has_schema == ["0"] {
                self.run("CREATE SCHEMA tributary")?;
            }
            // Another process may have got here first.
            let version = check_format(self.version()?, steps).map_err(Error::Store)?;
            self.run(if version == 0 { PRELUDE } else { "LOCK TABLE format IN EXCLUSIVE MODE" })?;
            steps[version..].iter().try_for_each(|step| self.run(&POSTGRES.render(step)))?;
            self.run(&format!("UPDATE format SET version = {}", steps.len()))?;
            self.commit()
        };
        migrate().inspect_err(|_| self.roll_back())
    }

    /// Autovacuum comes a minute later, and never sees the rows of a long import.
    fn note_growth(&self) -> Result<()> {
        self.run(
            "ANALYZE (SKIP_LOCKED) entries (entry_group, parent, state), layers (entry), links (entry_0, entry_1),
               changes (entry), search_terms (segment)",
        )
    }

    /// The server checks its pages as it reads them.
    fn damage(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
