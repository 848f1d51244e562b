//! One connection to PostgreSQL, used from a thread that blocks.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use foldhash::HashMap;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::{Client, Statement};

use crate::error::{Error, Result};
use crate::store::location::{PostgresLogin, PostgresServer};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that stays silent is probed this often, and given up after three probes.
const PROBE: Duration = Duration::from_secs(10);

/// Every statement is written to use an index, and a new store has no statistics to say so. A plan
/// for any value suits a source that the statistics don't know yet.
/// Timeouts are the role's, and would cut off an import or an export.
const SETTINGS: &str = "SET search_path = tributary; SET enable_seqscan = off; SET jit = off;
    SET plan_cache_mode = force_generic_plan;
    SET max_parallel_workers_per_gather = 0; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
    SET lock_timeout = '10min'; SET client_min_messages = error;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// It only watches the sockets: each connection is driven by the thread that waits for it.
static REACTOR: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());

type Outcome<T> = std::result::Result<T, tokio_postgres::Error>;

pub(super) struct Session {
    /// Dropped first, which tells the connection to end.
    client: Client,
    connection: Socket,
    pub(super) statements: HashMap<String, Statement>,
}

/// What drives the socket, until that ends.
struct Socket(Option<Pin<Box<dyn Future<Output = Outcome<()>> + Send>>>);

/// The caller may itself be within a task, as a connector's host calls are.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(tokio::task::unconstrained(future))
}

fn cause(error: &tokio_postgres::Error) -> String {
    let chain =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let root = || chain.last().map(ToString::to_string).unwrap_or_default();
    error.as_db_error().map_or_else(root, |refusal| match refusal.hint() {
        Some(hint) => format!("{} ({})", refusal.message(), hint.trim_end_matches('.')),
        None => refusal.message().into(),
    })
}

impl Session {
    pub(super) fn open(server: &PostgresServer) -> Result<Self> {
        let reactor = REACTOR.as_ref().map_err(|error| Error::Store(error.to_string()))?;
        let _within = reactor.enter();
        let dial = |PostgresLogin { mut config, tls }| {
            config
                .application_name(&server.process)
                .keepalives_idle(PROBE)
                .keepalives_interval(PROBE);
            config.keepalives_retries(3).tcp_user_timeout(4 * PROBE);
            block_on(tokio::time::timeout(CONNECT_TIMEOUT, config.connect(tls)))
        };
        let mut dialed = dial(server.login());
        let is_refused =
            matches!(&dialed, Ok(Err(error)) if error.code() == Some(&SqlState::INVALID_PASSWORD));
        if let Some(login) = is_refused.then(|| server.renewed_login()).flatten() {
            dialed = dial(login);
        }
        let (client, connection) = dialed
            .map_err(|_| format!("no answer within {CONNECT_TIMEOUT:?}"))
            .and_then(|dialed| dialed.map_err(|error| cause(&error)))
            .map_err(|why| {
                Error::Unavailable(format!("can't connect to the store {}: {why}", server.label))
            })?;
        let mut session = Self {
            client,
            connection: Socket(Some(Box::pin(connection))),
            statements: HashMap::default(),
        };
        session.wait(async |client| client.batch_execute(SETTINGS).await)?;
        Ok(session)
    }

    /// Sends a request, and drives the socket until the reply comes. After [`Error::Unavailable`],
    /// the session is of no more use.
    pub(super) fn wait<T>(
        &mut self,
        request: impl AsyncFnOnce(&Client) -> Outcome<T>,
    ) -> Result<T> {
        let mut request = pin!(request(&self.client));
        let connection = &mut self.connection.0;
        let mut end = None;
        let outcome = block_on(poll_fn(|context| {
            if let Poll::Ready(outcome) = request.as_mut().poll(context) {
                return Poll::Ready(outcome);
            }
            if let Some(Poll::Ready(ended)) =
                connection.as_mut().map(|it| it.as_mut().poll(context))
            {
                *connection = None;
                end = ended.err();
            }
            request.as_mut().poll(context)
        }));
        outcome.map_err(|error| {
            let is_fatal =
                error.as_db_error().is_some_and(|it| it.parsed_severity() != Some(Severity::Error));
            match error.is_closed() || is_fatal || connection.is_none() {
                true => Error::Unavailable(format!(
                    "the connection to the store was lost: {}",
                    cause(&end.unwrap_or(error))
                )),
                false => Error::Store(format!("the store failed: {}", cause(&error))),
            }
        })
    }
}

impl Drop for Socket {
    /// Says goodbye if that takes no wait, or the server would log a lost connection.
    fn drop(&mut self) {
        drop(self.0.as_mut().map(|it| it.as_mut().poll(&mut Context::from_waker(Waker::noop()))));
    }
}
