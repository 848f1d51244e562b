//! The PostgreSQL driver.
//!
//! A session is one read-only, repeatable-read transaction with no named prepared statement and no
//! session setting, so it works through a pooler in transaction mode. A query is a cursor, which
//! the server declares only for a SELECT. Savepoints let the transaction outlive a failed one.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use secrecy::ExposeSecret;
use tokio::sync::Mutex;
use tokio::task::JoinSet;
use tokio_postgres::config::{ChannelBinding, SslMode, TargetSessionAttrs};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;
use tributary_net::TlsMode;
use tributary_net::causes::{explained, root_cause, with_no_tls_advice};

use super::postgres_text::Encoding;
use super::rows::Batch;
use super::{Fault, Query};
use crate::Limits;
use crate::grant::database::login::{Address, Login};
use crate::wit::sql::{Parameter, Rows, SqlError};
use crate::wit::types::Error;

/// The server's own time limit gives the better message, so it is given this long to speak first.
const GRACE: Duration = Duration::from_secs(2);

/// How long the store waits for each of several hosts.
const NEXT_HOST: Duration = Duration::from_secs(3);

/// Stands in for a value that is not UTF-8, whose bytes the driver does not give. A database's name
/// or comment may have been written in the encoding of another.
const NOT_UTF8: &str = "\u{fffd}";

pub(super) struct Session(Arc<Mutex<Transaction>>);

struct Transaction {
    /// The client with the task that drives its socket, or why they are gone.
    link: Result<(Client, JoinSet<()>), Fault>,
    wait: Duration,
    /// Each cursor's savepoint, innermost last, and whether the cursor is still open.
    cursors: Vec<(u64, bool)>,
    declared: u64,
    /// The database's, unless that is UTF-8.
    encoding: Option<Encoding>,
}

impl Session {
    pub(super) async fn open(
        login: &Login,
        database: Option<&str>,
        limits: Limits,
    ) -> Result<Self, Fault> {
        let connect = |database| {
            login.connect(limits.connect_timeout, move |address| connect(login, address, database))
        };
        let mut link = connect(database.unwrap_or("postgres")).await;
        // Listing a server's databases takes a session on any one of them.
        for usual in [login.user.as_str(), "template1"].into_iter().filter(|_| database.is_none()) {
            if matches!(
                &link,
                Err(Fault::Failed(SqlError { error: Error::NotFound(_) | Error::Denied(_), .. }))
            ) && let Ok(other) = connect(usual).await
            {
                link = Ok(other);
            }
        }
        let milliseconds =
            limits.query_timeout.min(limits.timeout).as_millis().clamp(1, i32::MAX as u128);
        let Link { client, driver, encoding } = link?;
        let mut transaction = Transaction {
            link: Ok((client, driver)),
            encoding,
            wait: limits.query_timeout + GRACE,
            cursors: Vec::new(),
            declared: 0,
        };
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
        transaction.command(&begin).await?;
        Ok(Self(Arc::new(Mutex::new(transaction))))
    }

    pub(super) async fn query(&self, query: &Query<'_>) -> Result<Cursor, Fault> {
        let number = self.0.lock().await.declare(query).await?;
        let mut cursor = Cursor {
            transaction: self.0.clone(),
            number,
            batch_rows: query.batch_rows,
            ahead: JoinSet::new(),
        };
        cursor.fetch_ahead();
        Ok(cursor)
    }

    /// Ends the transaction, so that a pooler can keep its connection to the server.
    pub(super) async fn close(self) {
        let mut transaction = self.0.lock().await;
        transaction.wait = GRACE;
        drop(transaction.command("ROLLBACK").await);
        if let Ok((client, mut driver)) =
            std::mem::replace(&mut transaction.link, Err(Fault::lost("the session was closed")))
        {
            drop(client);
            drop(tokio::time::timeout(GRACE, driver.join_next()).await);
        }
    }
}

/// How the driver reaches one of a server's databases, at the first of these addresses that answers.
fn dialing(
    login: &Login,
    addresses: &[Address],
    database: &str,
) -> Result<(Config, MakeRustlsConnect), String> {
    let mode =
        addresses.iter().map(|address| login.tls_mode(address)).fold(TlsMode::Disable, Ord::max);
    let mut config = Config::new();
    for address in addresses {
        config.host(&address.host).port(address.port);
    }
    config
        .user(&login.user)
        .dbname(database)
        .application_name("tributary")
        .channel_binding(login.channel_binding)
        .target_session_attrs(login.server_kind);
    if let Some(password) = &login.password {
        config.password(password.expose_secret());
    }
    if let Some(options) = &login.options {
        config.options(options);
    }
    config.ssl_mode(match mode {
        TlsMode::Disable => SslMode::Disable,
        TlsMode::Prefer => SslMode::Prefer,
        _ => SslMode::Require,
    });
    Ok((config, MakeRustlsConnect::new(login.tls.client_config(mode)?)))
}

/// For a store. Of several hosts it needs the primary.
pub(crate) fn dialing_to_write(
    login: &Login,
    database: &str,
) -> Result<(Config, MakeRustlsConnect), String> {
    let (mut config, tls) = dialing(login, &login.addresses, database)?;
    if login.addresses.len() > 1 {
        config.connect_timeout(NEXT_HOST).target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    Ok((config, tls))
}

struct Link {
    client: Client,
    driver: JoinSet<()>,
    encoding: Option<Encoding>,
}

async fn connect(login: &Login, address: &Address, database: &str) -> Result<Link, Fault> {
    let (mut config, tls) =
        dialing(login, std::slice::from_ref(address), database).map_err(Error::Other)?;
    let mut connected = config.connect(tls.clone()).await;
    if login.tls_mode(address) == TlsMode::Prefer
        && connected.as_ref().is_err_and(|error| error.to_string().contains("TLS handshake"))
    {
        connected = config.ssl_mode(SslMode::Disable).connect(tls).await;
    }
    let (client, connection) = connected.map_err(|error| refused(login, address, &error))?;
    let encoding = connection.parameter("server_encoding").and_then(Encoding::named);
    let mut driver = JoinSet::new();
    // The client's calls report whatever ends the connection.
    driver.spawn(async move { drop(connection.await) });
    Ok(Link { client, driver, encoding })
}

impl Transaction {
    /// Runs work under the time limit. Once the connection is lost or silent, all later work fails.
    async fn timed<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (client, _) = self.link.as_ref().map_err(Fault::clone)?;
        let result = tokio::time::timeout(self.wait, work(client))
            .await
            .unwrap_or_else(|_| Err(Fault::silent(self.wait)));
        if let Err(fault) = &result
            && fault.is_lost()
        {
            self.link = Err(fault.clone());
        }
        result
    }

    async fn command(&mut self, sql: &str) -> Result<(), Fault> {
        self.timed(async |client| Ok(client.batch_execute(sql).await?)).await
    }

    async fn declare(&mut self, query: &Query<'_>) -> Result<u64, Fault> {
        self.declared += 1;
        let number = self.declared;
        let wrapped = self.encoding.as_ref().map(|_| Encoding::wrap(query.statement));
        let statement = wrapped.as_deref().unwrap_or(query.statement);
        let savepoint = format!("SAVEPOINT s{number}");
        let declare = format!("DECLARE c{number} NO SCROLL CURSOR FOR {statement}");
        let parameters: Vec<_> = query.parameters.iter().map(typed).collect();
        let both = async |client: &Client| {
            let (saved, declared) = tokio::join!(biased; client.batch_execute(&savepoint), client.execute_typed(&declare, &parameters));
            Ok(saved.and(declared)?)
        };
        if let Err(fault) = self.timed(both).await {
            self.command(&format!("ROLLBACK TO s{number}; RELEASE s{number}")).await?;
            return Err(fault);
        }
        self.cursors.push((number, true));
        Ok(number)
    }

    async fn fetch(&mut self, number: u64, count: u32) -> Result<Batch, Fault> {
        let sql = format!("SAVEPOINT fetching; FETCH {count} FROM c{number}");
        let mut encoding = self.encoding.take();
        let read = async |client: &Client| match &mut encoding {
            Some(encoding) => encoding.read(client, &sql).await,
            None => fetch_as_text(client, &sql).await,
        };
        let batch = self.timed(read).await;
        self.encoding = encoding;
        self.command("ROLLBACK TO fetching; RELEASE fetching").await?;
        batch
    }

    /// Rolling back to a cursor's savepoint also lets go of the locks that it took.
    async fn close(&mut self, number: u64) -> Result<(), Fault> {
        self.cursors
            .iter_mut()
            .filter(|(other, _)| *other == number)
            .for_each(|(_, open)| *open = false);
        let mut outermost = None;
        while let Some((closed, _)) = self.cursors.pop_if(|(_, open)| !*open) {
            outermost = Some(closed);
        }
        match outermost {
            Some(closed) => {
                self.command(&format!("ROLLBACK TO s{closed}; RELEASE s{closed}")).await
            }
            None => self.command(&format!("CLOSE c{number}")).await,
        }
    }
}

/// The simple protocol has the server print each value, whatever its type.
pub(super) async fn fetch_as_text(client: &Client, sql: &str) -> Result<Batch, Fault> {
    let mut messages = pin!(client.simple_query_raw(sql).await?);
    let mut batch = Batch::new();
    while let Some(message) = messages.try_next().await? {
        if let SimpleQueryMessage::Row(row) = message {
            batch
                .push((0..row.len()).map(|column| row.try_get(column).unwrap_or(Some(NOT_UTF8))))?;
        }
    }
    Ok(batch)
}

/// The next batch is fetched while the connector works on this one.
pub(super) struct Cursor {
    transaction: Arc<Mutex<Transaction>>,
    number: u64,
    batch_rows: u32,
    ahead: JoinSet<Result<Batch, Fault>>,
}

impl Cursor {
    fn fetch_ahead(&mut self) {
        let (transaction, number, count) = (self.transaction.clone(), self.number, self.batch_rows);
        self.ahead.spawn(async move { transaction.lock().await.fetch(number, count).await });
    }

    pub(super) async fn next(&mut self) -> Result<Option<Rows>, Fault> {
        let Some(fetched) = self.ahead.join_next().await else { return Ok(None) };
        let batch =
            fetched.unwrap_or_else(|error| Err(Fault::lost(error))).inspect_err(|fault| {
                // Asked again, it must fail again: an error never reads as the end of the rows.
                self.ahead.spawn(std::future::ready(Err(fault.clone())));
            })?;
        if batch.rows() == self.batch_rows as usize {
            self.fetch_ahead();
        }
        Ok(batch.finish())
    }

    pub(super) async fn close(mut self) {
        self.ahead.join_next().await;
        // If this fails, so does the session's next query, which has someone to tell.
        drop(self.transaction.lock().await.close(self.number).await);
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

fn refused(login: &Login, address: &Address, error: &tokio_postgres::Error) -> Fault {
    let say = |why: &str| format!("can't connect to {address}: {why}");
    match error.as_db_error().map(|server| (server.code().code(), server.message())) {
        // PgBouncer has one code for all its refusals.
        Some(("08P01", message)) if message.contains("authentication") => {
            classified("28000", say(message))
        }
        Some(("08P01", message)) if message.contains("no such database") => {
            classified("3D000", say(message))
        }
        Some((code, message)) => classified(code, say(message)),
        None if root_cause(error) == "password missing" => {
            Error::Auth(say("the server wants a password; set `password`")).into()
        }
        // The usual advice, to go without TLS, would not help.
        None if login.channel_binding == ChannelBinding::Require
            && ["channel binding", "does not support TLS"]
                .iter()
                .any(|cause| root_cause(error).contains(cause)) =>
        {
            let why = "`channel_binding=require` needs TLS and a login by SCRAM";
            Error::Auth(say(&format!("{} ({why})", root_cause(error)))).into()
        }
        None if root_cause(error).contains("does not support TLS") => {
            Error::Unreachable(say(&with_no_tls_advice(&root_cause(error)))).into()
        }
        None => Error::Unreachable(say(&explained(error))).into(),
    }
}

fn classified(code: &str, message: String) -> Fault {
    let error = match (code, code.get(..2).unwrap_or_default()) {
        ("25006", _) => return Fault::Write(message),
        ("0A000" | "42P11" | "42601", _)
            if message.contains("data-modifying") || message.contains("INTO is not allowed") =>
        {
            return Fault::Write(message);
        }
        (_, "28") => Error::Auth(message),
        ("42501", _) => Error::Denied(message),
        ("3D000" | "3F000" | "42P01", _) => Error::NotFound(message),
        ("55P03" | "57014", _) | (_, "40") => Error::Retryable(message),
        ("53300" | "25P03", _) | (_, "08" | "57") => Error::Unreachable(message),
        _ => Error::Other(message),
    };
    Fault::coded(error, code)
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            Some(server) => classified(server.code().code(), server.message().into()),
            None => Self::lost(root_cause(&error)),
        }
    }
}
