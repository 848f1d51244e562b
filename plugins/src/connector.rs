//! A loaded connector, and the calls to it, each in a fresh instance under its limits.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::runtime::Runtime;
use tributary_model::{Filter, Sink};
use wasmtime::{Store, Trap};

use crate::bindings::GuestPre;
use crate::bindings::exports::tributary::connector::connector::{Description, Guest as Exports};
use crate::guest::GuestState;
use crate::limits::{CALL_BYTES, HANDLES};
use crate::{BadOption, Endpoint, Failure, Limits, options};

const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(10);

/// All that a source lets its connector reach and use.
#[derive(Debug, Clone, Default)]
pub struct Grant {
    /// The one database server that `sql` leads to.
    pub endpoint: Option<Endpoint>,
    /// Which entries are in scope.
    pub filter: Filter,
    /// The limits.
    pub limits: Limits,
}

/// A compiled connector.
pub struct Connector {
    sandbox: Sandbox,
    description: Description,
    digest: u128,
}

struct Sandbox {
    linked: GuestPre<GuestState>,
    runtime: Arc<Runtime>,
}

impl Connector {
    pub(crate) fn new(
        linked: GuestPre<GuestState>,
        runtime: Arc<Runtime>,
        digest: u128,
    ) -> Result<Self, Failure> {
        let sandbox = Sandbox { linked, runtime };
        let grant = Grant {
            limits: Limits { timeout: DESCRIBE_TIMEOUT, ..Limits::default() },
            ..Grant::default()
        };
        let description = sandbox
            .call(&grant, None, async |exports, store| exports.call_describe(store).await)?;
        Ok(Self { sandbox, description, digest })
    }

    /// A digest of its bytes, which tells one build from another.
    pub fn digest(&self) -> u128 {
        self.digest
    }

    /// Whether it can't work without a capability, such as `sql`.
    pub fn needs(&self, capability: &str) -> bool {
        self.description.capabilities.iter().any(|needed| needed == capability)
    }

    /// Checks a source's options against the connector's schema.
    pub fn check_options(&self, options: &Value) -> Result<(), BadOption> {
        options::check(&self.description.options_schema, options)
    }

    /// Asks whether it can connect and read. Gives its lines for the user.
    pub fn check(&self, grant: &Grant, options: &Value) -> Result<Vec<String>, Failure> {
        let options = options.to_string();
        Ok(self.sandbox.call(grant, None, async |exports, store| {
            exports.call_check(store, &options).await
        })??)
    }

    /// Has it report its source to `sink`. The sink is let go of before this returns.
    pub fn sync(
        &self,
        grant: &Grant,
        options: &Value,
        sink: Arc<Mutex<dyn Sink>>,
    ) -> Result<(), Failure> {
        let options = options.to_string();
        Ok(self.sandbox.call(grant, Some(sink), async |exports, store| {
            exports.call_sync(store, &options).await
        })??)
    }
}

impl Sandbox {
    /// Blocks this thread, on which the guest and the sink then run.
    fn call<T>(
        &self,
        grant: &Grant,
        sink: Option<Arc<Mutex<dyn Sink>>>,
        export: impl AsyncFnOnce(&Exports, &mut Store<GuestState>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        let timeout = grant.limits.timeout;
        self.runtime.block_on(async {
            let mut store = Store::new(self.linked.engine(), GuestState::new(grant.clone(), sink));
            store.limiter(|state| &mut state.memory);
            store.set_hostcall_fuel(CALL_BYTES);
            store.set_max_component_handles(HANDLES);
            store.set_epoch_deadline(1);
            store.epoch_deadline_async_yield_and_update(1);
            let call = async {
                let guest = self.linked.instantiate_async(&mut store).await?;
                export(guest.tributary_connector_connector(), &mut store).await
            };
            match tokio::time::timeout(timeout, call).await {
                Ok(result) => {
                    result.map_err(|error| explain(&error, store.data().last_words.as_deref()))
                }
                Err(_) => Err(Failure(format!(
                    "the connector was stopped at its time limit of {timeout:?} (`limits.timeout`)"
                ))),
            }
        })
    }
}

fn explain(error: &wasmtime::Error, last_words: Option<&str>) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    let cause = error.root_cause().to_string();
    Failure(match (last_words, error.downcast_ref::<Trap>()) {
        (Some(words), _) => format!("the connector crashed: {words}"),
        (None, Some(trap)) => format!("the connector crashed: {trap}"),
        // The type of this error is private to wasmtime.
        _ if cause.contains("fuel allocated for hostcalls") => {
            format!(
                "the connector was stopped: it handed over more than the limit of {} MiB in one call",
                CALL_BYTES >> 20
            )
        }
        _ => format!("the connector was stopped: {cause}"),
    })
}
