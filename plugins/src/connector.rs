//! A loaded connector, and the calls to it, each under its source's limits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use secrecy::SecretString;
use serde_json::Value;
use tributary_model::{Cancel, Filter, LoggedStatement, SampleSink, Sink};
use tributary_net::HostPattern;

use crate::bindings::Description;
use crate::capabilities::evidence::Sampling;
use crate::exports::Exports;
use crate::grant::endpoint::Kind;
use crate::guest::{GuestState, Purpose};
use crate::native::Library;
use crate::sandbox::Sandbox;
use crate::{BadOption, Digest, Endpoint, Failure, Limits, Storage, Trial, options};

const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(10);

/// All that a source lets its connector reach and use.
#[derive(Debug, Clone, Default)]
pub struct Grant {
    /// The source itself, which `sql`, `http` or `tcp` leads to.
    pub endpoint: Option<Endpoint>,
    /// Other hosts that `http` and `tcp` may reach, with no credentials.
    pub allow_hosts: Vec<HostPattern>,
    /// The secrets that the connector may see, by name.
    pub secrets: BTreeMap<String, SecretString>,
    /// The folder or the file that `files` may read.
    pub path: Option<PathBuf>,
    /// Where `iceberg` may read files.
    pub storage: Storage,
    /// Which entries are in scope.
    pub filter: Filter,
    /// The limits.
    pub limits: Limits,
    /// Stops the connector wherever it is.
    pub cancel: Cancel,
    /// Counts its calls to the source, and may fail one.
    pub trial: Option<Arc<Trial>>,
}

/// A connector that is ready to run.
pub struct Connector {
    code: Code,
    exports: Exports,
    description: Description,
    digest: Digest,
}

pub(crate) enum Code {
    Sandboxed(Sandbox),
    Native(Library),
}

impl Connector {
    pub(crate) fn new(code: Code, exports: Exports, digest: Digest) -> Result<Self, Failure> {
        let description = ask(async |state| match &code {
            Code::Sandboxed(sandbox) => sandbox.describe(state).await,
            Code::Native(library) => library.describe(state).await,
        })?;
        Ok(Self { code, exports, description, digest })
    }

    /// The digest of its file, which tells one build from another.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Whether it is a shared library, and so outside the sandbox.
    pub fn is_native(&self) -> bool {
        matches!(self.code, Code::Native(_))
    }

    /// The version of the WIT that it was built for.
    pub fn wit_version(&self) -> String {
        self.exports.wit.to_string()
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
        let (lines, _) = self.run(grant, options, Purpose::Asking)?;
        Ok(lines.into_iter().map(|line| grant.without_secrets(line)).collect())
    }

    /// Has it report its source to `sink`. The sink is let go of before this returns.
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

    /// Whether it can tell of tables' values.
    pub fn can_sample(&self) -> bool {
        self.exports.sample
    }

    /// Whether it can do so without reading a row.
    pub fn has_statistics(&self) -> bool {
        self.description.has_statistics && self.can_sample()
    }

    /// Whether it can tell what statements its source has run.
    pub fn has_query_history(&self) -> bool {
        self.exports.query_history
    }

    /// Has it tell `sink` of the tables that the sink asks for, spending up to `each` on one. The
    /// sink is let go of before this returns.
    pub fn sample(
        &self,
        grant: &Grant,
        options: &Value,
        each: Duration,
        sink: Arc<Mutex<dyn SampleSink>>,
    ) -> Result<(), Failure> {
        if !self.can_sample() {
            return Err(Failure(format!("the connector `{}` can't sample", self.name())));
        }
        let mut grant = grant.clone();
        grant.limits.query_timeout = grant.limits.query_timeout.min(each);
        self.run(&grant, options, Purpose::Sample(Sampling::new(sink, each))).map(drop)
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
        Ok(self.run(grant, options, Purpose::History(Default::default()))?.1)
    }

    /// Gives the lines of a check, and the statements of a history.
    fn run(
        &self,
        grant: &Grant,
        options: &Value,
        purpose: Purpose,
    ) -> Result<(Vec<String>, Vec<LoggedStatement>), Failure> {
        let (mut grant, options) = (grant.clone(), options.to_string());
        if let (Some(Endpoint(Kind::Http(service))), Some((path, scope))) =
            (&mut grant.endpoint, &self.description.oauth_defaults)
        {
            service.set_oauth_defaults(path, scope);
        }
        let result = within_limits(&grant, purpose, async |state| {
            let (returned, mut state) = match &self.code {
                Code::Sandboxed(sandbox) => sandbox.run(state, &options).await,
                Code::Native(library) => library.run(state, &options).await,
            }?;
            Ok((returned?, state.take_statements()))
        });
        result.map_err(|Failure(why)| Failure(grant.without_secrets(why)))
    }
}

/// Asks a connector about itself, granting it nothing.
pub(crate) fn ask<T>(
    question: impl AsyncFnOnce(GuestState) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let limits = Limits { timeout: DESCRIBE_TIMEOUT, ..Limits::default() };
    within_limits(&Grant { limits, ..Grant::default() }, Purpose::Asking, question)
}

/// Blocks this thread, on which the host's side of the call and the sink then run.
fn within_limits<T>(
    grant: &Grant,
    purpose: Purpose,
    call: impl AsyncFnOnce(GuestState) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let timeout = grant.limits.timeout;
    tributary_net::runtime::block_on(&grant.cancel, async {
        tokio::select! {
            biased;
            () = tokio::time::sleep(timeout) => Err(Failure(format!(
                "the connector was stopped at its time limit of {timeout:?} (`limits.timeout`)"
            ))),
            outcome = call(GuestState::new(grant.clone(), purpose)) => outcome,
        }
    })
}
