//! A loaded connector, and the calls to it, each under its source's limits.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tributary_model::{LoggedStatement, SampleSink, Sink};

use crate::bindings::Description;
use crate::digest::Digest;
use crate::exports::Exports;
use crate::failure::Failure;
use crate::grant::Grant;
use crate::grant::limits::Limits;
use crate::guest::GuestState;
use crate::guest::purpose::Purpose;
use crate::guest::sample::SampleRun;
use crate::native::Library;
use crate::options::{self, BadOption};
use crate::sandbox::Sandbox;

const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(10);

/// A connector that is ready to run.
pub struct Connector {
    code: ConnectorCode,
    exports: Exports,
    description: Description,
    digest: Digest,
}

pub(crate) enum ConnectorCode {
    Sandboxed(Sandbox),
    Native(Library),
}

/// What a call that went well leaves, apart from what it gave to a sink.
struct CallOutput {
    /// From a check.
    lines: Vec<String>,
    /// From a query history.
    statements: Vec<LoggedStatement>,
}

impl Connector {
    pub(crate) fn new(
        code: ConnectorCode,
        exports: Exports,
        digest: Digest,
    ) -> Result<Self, Failure> {
        let description = call_with_no_grant(async |state| match &code {
            ConnectorCode::Sandboxed(sandbox) => sandbox.describe(state).await,
            ConnectorCode::Native(library) => library.describe(state).await,
        })?;
        Ok(Self { code, exports, description, digest })
    }

    /// The digest of its file, which tells one build from another.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Whether it is a shared library, and so outside the sandbox.
    pub fn is_native(&self) -> bool {
        matches!(self.code, ConnectorCode::Native(_))
    }

    /// The version of the WIT that it was built for.
    pub fn wit_version(&self) -> String {
        self.exports.wit_version.to_string()
    }

    /// What it calls itself.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// Its own version.
    pub fn version(&self) -> &str {
        &self.description.version
    }

    /// The types that it brings, each as JSON.
    pub fn types(&self) -> &[String] {
        &self.description.types
    }

    /// The capabilities that it can't work without, such as `sql`.
    pub fn needs(&self) -> &[String] {
        &self.description.capabilities
    }

    /// The JSON Schema of its options.
    pub fn options_schema(&self) -> &str {
        &self.description.options_schema
    }

    /// Checks a source's options against the connector's schema.
    pub fn check_options(&self, options: &Value) -> Result<(), BadOption> {
        options::check(self.options_schema(), options)
    }

    /// Asks whether it can connect and read. Gives its lines for the user.
    pub fn check(&self, grant: &Grant, options: &Value) -> Result<Vec<String>, Failure> {
        let lines = self.run(grant, options, Purpose::Asking)?.lines;
        Ok(lines.into_iter().map(|line| grant.without_secrets(line)).collect())
    }

    /// Runs a sync, in which it reports its source to `sink`. It holds no reference to the sink
    /// once this returns.
    pub fn sync(
        &self,
        grant: &Grant,
        options: &Value,
        sink: Arc<Mutex<dyn Sink>>,
    ) -> Result<(), Failure> {
        self.run(grant, options, Purpose::Sync(sink)).map(drop)
    }

    /// The dialect that it wants sample queries in. It may be empty.
    pub fn sql_dialect(&self) -> &str {
        &self.description.sql_dialect
    }

    /// Whether it can give sample rows or statistics of tables.
    pub fn can_sample(&self) -> bool {
        self.exports.has_sample
    }

    /// Whether it can give a table's statistics without reading a row.
    pub fn has_statistics(&self) -> bool {
        self.description.has_statistics && self.can_sample()
    }

    /// Whether it can tell what statements its source has run.
    pub fn has_query_history(&self) -> bool {
        self.exports.has_query_history
    }

    /// Samples the tables that `sink` asks for. It holds no reference to the sink once this returns.
    pub fn sample(
        &self,
        grant: &Grant,
        options: &Value,
        time_per_table: Duration,
        sink: Arc<Mutex<dyn SampleSink>>,
    ) -> Result<(), Failure> {
        if !self.can_sample() {
            return Err(Failure::new(format!("the connector `{}` can't sample", self.name())));
        }
        let mut grant = grant.clone();
        grant.limits.query_timeout = grant.limits.query_timeout.min(time_per_table);
        self.run(&grant, options, Purpose::Sample(SampleRun::new(sink, time_per_table))).map(drop)
    }

    /// Asks for the statements that its source has run, if it is a source that can say.
    pub fn query_history(
        &self,
        grant: &Grant,
        options: &Value,
    ) -> Result<Vec<LoggedStatement>, Failure> {
        if !self.has_query_history() {
            return Ok(Vec::new());
        }
        Ok(self.run(grant, options, Purpose::History(Default::default()))?.statements)
    }

    fn run(&self, grant: &Grant, options: &Value, purpose: Purpose) -> Result<CallOutput, Failure> {
        let options = options.to_string();
        let mut grant = grant.clone();
        if let Some(endpoint) = &mut grant.endpoint
            && let Some((token_path, scope)) = &self.description.oauth_defaults
        {
            endpoint.set_oauth_defaults(token_path, scope);
        }
        let result = within_limits(&grant, purpose, async |state| {
            let (returned, mut state) = match &self.code {
                ConnectorCode::Sandboxed(sandbox) => sandbox.run(state, &options).await?,
                ConnectorCode::Native(library) => library.run(state, &options).await?,
            };
            Ok(CallOutput { lines: returned?, statements: state.purpose.take_statements() })
        });
        if let Some(trial) = &grant.trial
            && result.as_ref().is_err_and(Failure::is_crash)
        {
            trial.note_crash();
        }
        result.map_err(|failure| failure.without_secrets(&grant))
    }
}

/// For asking a connector about itself.
pub(crate) fn call_with_no_grant<T>(
    call: impl AsyncFnOnce(GuestState) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let limits = Limits { timeout: DESCRIBE_TIMEOUT, ..Limits::default() };
    within_limits(&Grant { limits, ..Grant::default() }, Purpose::Asking, call)
}

/// Makes a call that ends at the grant's time limit, or when it is cancelled. The connector's host
/// calls, and so the sink, run on this thread.
fn within_limits<T>(
    grant: &Grant,
    purpose: Purpose,
    call: impl AsyncFnOnce(GuestState) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let timeout = grant.limits.timeout;
    tributary_net::runtime::block_on(&grant.cancel, async {
        tokio::select! {
            biased;
            () = tokio::time::sleep(timeout) => Err(Failure::new(format!(
                "the connector was stopped at its time limit of {timeout:?} (`limits.timeout`)"
            ))),
            outcome = call(GuestState::new(grant.clone(), purpose)) => outcome,
        }
    })
}
